//! Handles a reply: its region, state token, limits and notices, and then its body.

use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use surefoot_rules::{AttemptResult, ExpectedReply, Refusal};

use super::body_reader::{BodyReader, Collected, OpenReply};
use super::in_flight::Attempt;
use super::{AttemptError, Call, Setup, Success};
use crate::contract::{Pointer, Profile};
use crate::host::transport::ByteStream;
use crate::state::auth::ResolvedAuth;
use crate::values::error_body::{ErrorBody, answered};
use crate::values::meta::MAX_ERROR_BYTES;
use crate::wire::fields::SupportStatus;
use crate::wire::json;
use crate::wire::secrets::Scrubber;
use crate::{ErrorKind, Event, Failure, Meta};

/// An error's body only explains its status, so it gets little time.
const ERROR_BODY_TIME: Duration = Duration::from_secs(5);

impl Call {
    /// A `cross_origin` reply came from another origin, which knows nothing of the contract.
    pub(super) async fn receive(
        &self,
        setup: &Setup,
        attempt: &mut Attempt<'_>,
        mut meta: Meta,
        body: ByteStream,
        cross_origin: bool,
    ) -> Result<Success, AttemptError> {
        let writes = self.operation.kind.writes();
        let result = AttemptResult::of_status(meta.status, writes, &self.operation.results);
        let in_session = !cross_origin && !self.mode.bootstrap;
        if in_session && let Some(region) = meta.region() {
            if let Err(failure) = self.context.region.check(&self.context.shared, region) {
                return Err(wrong_region(failure, meta, result));
            }
            if meta.place.region.is_none() {
                meta.place = self.context.region.place().unwrap_or(meta.place);
            }
        }
        if in_session {
            self.report_notices(&meta);
            if self.ledgers.batch().is_none()
                && (result.is_some() || (meta.status == 404 && !writes))
            {
                self.adopt_token(
                    setup,
                    &meta,
                    attempt.overlapped || self.ledgers.request().may_have_run(),
                );
            }
        }

        let opened = OpenReply { meta, reader: self.reader(attempt, body) };
        attempt.permit.take_if(|_| cross_origin);
        let Some(result) = result else {
            return Err(self.refused(attempt, opened, cross_origin).await);
        };
        if let Some(permit) = attempt.permit.take() {
            permit.finish(&opened.meta, None);
        }
        if !cross_origin {
            attempt.auth.observe(&opened.meta, &[]);
        }
        self.read_body(result, opened).await
    }

    pub(super) fn reader(&self, attempt: &Attempt<'_>, stream: ByteStream) -> BodyReader {
        let streams = self.mode.streams;
        BodyReader {
            context: self.context.clone(),
            stream,
            deadline: if streams { self.deadline } else { self.attempt_limit(attempt.started) },
            idle: (self.uploads || streams).then(|| self.context.options.idle_limit()),
        }
    }

    async fn read_body(
        &self,
        result: AttemptResult,
        mut opened: OpenReply,
    ) -> Result<Success, AttemptError> {
        let status = opened.meta.status;
        // What comes with a redirect is a note for a browser, and not the result.
        let is_read = !self.mode.streams && status < 300;
        let Collected { body, failure } = match is_read {
            true => opened.reader.collect(self.context.options.reply_limit()).await,
            false => Default::default(),
        };
        let (result, failure) = match failure {
            _ if self.is_gateway_page(&opened.meta, &body, is_read && failure.is_none()) => {
                let message = format!(
                    "{} with an HTML page, which is a gateway's and not the API's; if the API \
                     does answer in HTML, declare or accept `text/html`",
                    answered(status, &None)
                );
                (AttemptResult::GatewayPage, Failure::new(ErrorKind::Protocol, message))
            }
            Some(failure) => {
                let retryable = matches!(failure.kind, ErrorKind::Connection | ErrorKind::Timeout);
                (AttemptResult::UnusableReply { status, retryable }, failure)
            }
            None => {
                if !self.mode.bootstrap {
                    self.context.region.budget.record_success(self.context.now());
                    self.context.region.note_health(&self.context.shared, false);
                }
                return Ok(Success { result, reply: opened, body });
            }
        };
        let excerpt = opened.meta.excerpt(&body);
        Err(AttemptError::new(result, failure.with_reply(opened.meta, excerpt)))
    }

    fn is_gateway_page(&self, reply: &Meta, start: &[u8], is_whole: bool) -> bool {
        let sent = |name| self.message.headers.get(name).and_then(|value| value.to_str().ok());
        let expected = ExpectedReply {
            writes: self.operation.kind.writes(),
            accept: sent(ACCEPT),
            is_machine_api: self.operation.returns_nothing
                || self.context.contract().profile == Profile::Standard
                || sent(CONTENT_TYPE).is_some_and(|sent| sent.contains("json")),
        };
        // A streamed query is exempt, since its body is not read here and no write is at stake. So
        // are discovery and token requests, whose own checks give better advice.
        let is_exempt = self.mode.bootstrap || (self.mode.streams && !expected.writes);
        let is_judged = reply.status < 300 && !is_exempt;
        let content_type = reply.header(CONTENT_TYPE).unwrap_or_default();
        is_judged && expected.is_gateway_page(content_type, start, is_whole)
    }

    pub(super) fn scrubber(&self, auth: &ResolvedAuth) -> Scrubber {
        let mut scrubber = auth.scrubber();
        scrubber.add_headers(&self.message.headers);
        self.mode.secrets.iter().chain(&self.message.secrets).for_each(|s| scrubber.add(s));
        scrubber
    }

    async fn refused(
        &self,
        attempt: &mut Attempt<'_>,
        OpenReply { meta, mut reader }: OpenReply,
        cross_origin: bool,
    ) -> AttemptError {
        let soon = self.context.shared.moment_in(ERROR_BODY_TIME);
        reader.deadline = Some(reader.deadline.map_or(soon, |deadline| deadline.min(soon)));
        let body = reader.collect(MAX_ERROR_BYTES).await.body;
        let body = meta.to_utf8(&body).unwrap_or(body);
        let remedy = if cross_origin { None } else { attempt.auth.observe(&meta, &body) };

        let contract = self.context.contract();
        let ErrorBody { mut refusal, mut failure, .. } =
            ErrorBody::read(contract, meta.status, &body, &meta.scrubber);
        let advice = contract.errors.retry_header.as_ref().and_then(|name| meta.header(name));
        refusal.advice.header = advice.and_then(|advice| advice.to_ascii_lowercase().parse().ok());
        refusal.replayed = meta.replayed();
        refusal.redirected = attempt.followed > 0;
        failure.retry_after = failure.retry_after.max(meta.retry_after());
        refusal.has_retry_after = failure.retry_after.is_some();

        let situation = self.ledgers.situation(attempt.overlapped);
        failure.kind = refusal.kind(&situation);
        if failure.kind == ErrorKind::Resynchronise {
            let declared =
                self.operation.paging.as_ref().and_then(|p| p.resynchronise_from.clone());
            let at = declared.unwrap_or_else(|| Pointer::to(["params", "release"]));
            failure.release = json::text_at(&body, &at);
        }
        if let Some(permit) = attempt.permit.take() {
            permit.finish(&meta, failure.retry_after.filter(|_| refusal.signals_limit(&situation)));
        }
        let in_body = failure.request_id.take().filter(|_| meta.given_request_id().is_none());
        let body = meta.scrubber.bytes(body);
        let mut failure = failure.with_reply(meta, body);
        failure.request_id = in_body.or(failure.request_id);
        AttemptError { result: AttemptResult::Refused(refusal), failure, remedy }
    }

    fn report_notices(&self, meta: &Meta) {
        if !self.context.shared.observers.are_listening() {
            return;
        }
        let (operation, notice) = (&self.operation.name, meta.deprecation());
        if notice.is_some() || self.operation.deprecated {
            let event = || Event::Deprecation { operation: operation.clone(), notice };
            self.context.shared.emit_once(&self.topic(), event);
        }
        if let Some(support) = meta.client_support()
            && support.status != SupportStatus::Supported
        {
            let topic = format!("client {}", json::write(&support.status));
            self.context.shared.emit_once(&topic, || Event::ClientUnsupported { support });
        }
    }
}

/// The error for a reply from another region. `result` is what its status would otherwise mean, or
/// `None` for an error status.
fn wrong_region(failure: Box<Failure>, meta: Meta, result: Option<AttemptResult>) -> AttemptError {
    let status = meta.status;
    let result = match result {
        Some(AttemptResult::Accepted { .. }) => {
            AttemptResult::UnusableReply { status, retryable: false }
        }
        _ => AttemptResult::Refused(Refusal {
            status,
            declared: true,
            from_other_region: true,
            ..Refusal::default()
        }),
    };
    AttemptError::new(result, failure.with_reply(meta, Default::default()))
}
