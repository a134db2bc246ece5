//! Takes in a reply: its region, token, limits and notices, and then its body.

use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use surefoot_rules::{Ending, Expected, Refusal};

use super::in_flight::Flight;
use super::{Call, Setback, Setup, Success};
use crate::contract::{Pointer, Profile};
use crate::host::transport::ByteStream;
use crate::state::auth::{Grants, Scrubber};
use crate::values::error_body::{Problem, answered};
use crate::values::meta::LARGEST_ERROR;
use crate::values::response::{BodyReader, Opened};
use crate::wire::fields::SupportStatus;
use crate::wire::json;
use crate::{ErrorKind, Event, Failure, Meta};

/// An error's body only explains its status, so it gets little time.
const ERROR_BODY_TIME: Duration = Duration::from_secs(5);

pub(super) type Received = Result<(Ending, Success), Setback>;

impl Call {
    /// A `bare` reply came from another origin, which knows nothing of the contract.
    pub(super) async fn receive(
        &self,
        setup: &Setup,
        flight: &mut Flight<'_>,
        mut meta: Meta,
        body: ByteStream,
        bare: bool,
    ) -> Received {
        let writes = self.operation.kind.writes();
        let ending = Ending::of_status(meta.status, writes, &self.operation.results);
        let in_session = !bare && !self.role.bootstrap;
        if in_session && let Some(region) = meta.region() {
            if let Err(failure) = self.client.check_region(region) {
                return Err(wrong_region(failure, meta, ending));
            }
            if meta.place.region.is_none() {
                meta.place = self.client.regional.place().unwrap_or(meta.place);
            }
        }
        if in_session {
            self.pass_on_notices(&meta);
            if self.tally.is_none() && (ending.is_some() || (meta.status == 404 && !writes)) {
                self.adopt_token(setup, &meta, flight.overlapped || self.ledger.may_have_run());
            }
        }

        let opened = Opened { meta, reader: self.reader(flight, body) };
        flight.pass.take_if(|_| bare);
        let Some(ending) = ending else { return Err(self.refused(flight, opened, bare).await) };
        if let Some(pass) = flight.pass.take() {
            pass.finish(&opened.meta, None);
        }
        if !bare {
            flight.grants.observe(&opened.meta, &[]);
        }
        self.read_body(ending, opened).await
    }

    pub(super) fn reader(&self, flight: &Flight<'_>, stream: ByteStream) -> BodyReader {
        let streams = self.role.streams;
        BodyReader {
            client: self.client.clone(),
            stream,
            deadline: if streams { self.deadline } else { self.attempt_limit(flight.started) },
            idle: (self.uploads || streams).then(|| self.client.options.idle_limit()),
        }
    }

    async fn read_body(&self, ending: Ending, mut opened: Opened) -> Received {
        let status = opened.meta.status;
        // What comes with a redirect is a note for a browser, and not the result.
        let is_read = !self.role.streams && status < 300;
        let (body, failure) = match is_read {
            true => opened.reader.collect(self.client.options.reply_limit()).await,
            false => Default::default(),
        };
        let (ending, failure) = match failure {
            _ if self.is_gateway_page(&opened.meta, &body, is_read && failure.is_none()) => {
                let message = format!(
                    "{} with an HTML page, which is a gateway's and not the API's; if the API \
                     does answer in HTML, declare or accept `text/html`",
                    answered(status, &None)
                );
                (Ending::GatewayPage, Failure::new(ErrorKind::Protocol, message))
            }
            Some(failure) => {
                let retryable = matches!(failure.kind, ErrorKind::Connection | ErrorKind::Timeout);
                (Ending::Spoiled { status, retryable }, failure)
            }
            None => {
                if !self.role.bootstrap {
                    self.client.regional.budget.record_success(self.client.now());
                    self.client.note_health(false);
                }
                return Ok((ending, (opened, body)));
            }
        };
        let excerpt = opened.meta.excerpt(&body);
        Err(Setback { ending, failure: failure.with_reply(opened.meta, excerpt), remedy: None })
    }

    fn is_gateway_page(&self, reply: &Meta, start: &[u8], is_whole: bool) -> bool {
        let sent = |name| self.message.headers.get(name).and_then(|value| value.to_str().ok());
        let expected = Expected {
            writes: self.operation.kind.writes(),
            accept: sent(ACCEPT),
            is_machine_api: self.operation.returns_nothing
                || self.client.contract().profile == Profile::Standard
                || sent(CONTENT_TYPE).is_some_and(|sent| sent.contains("json")),
        };
        // A stream's body is not seen here, and a query loses nothing by trusting it. Discovery
        // and token endpoints have their replies checked, with better advice.
        let is_exempt = self.role.bootstrap || (self.role.streams && !expected.writes);
        let is_judged = reply.status < 300 && !is_exempt;
        let content_type = reply.header(CONTENT_TYPE).unwrap_or_default();
        is_judged && expected.is_gateway_page(content_type, start, is_whole)
    }

    pub(super) fn scrubber(&self, grants: &Grants) -> Scrubber {
        let mut scrubber = grants.scrubber();
        scrubber.add_headers(&self.message.headers);
        self.role.secrets.iter().chain(&self.message.secrets).for_each(|s| scrubber.add(s));
        scrubber
    }

    async fn refused(
        &self,
        flight: &mut Flight<'_>,
        Opened { meta, mut reader }: Opened,
        bare: bool,
    ) -> Setback {
        let soon = self.client.now().saturating_add(ERROR_BODY_TIME);
        reader.deadline = Some(reader.deadline.map_or(soon, |deadline| deadline.min(soon)));
        let (body, _) = reader.collect(LARGEST_ERROR).await;
        let body = meta.to_utf8(&body).unwrap_or(body);
        let remedy = if bare { None } else { flight.grants.observe(&meta, &body) };

        let contract = self.client.contract();
        let Problem { mut refusal, mut failure, .. } =
            Problem::read(contract, meta.status, &body, &meta.scrubber);
        let advice = contract.errors.retry_header.as_ref().and_then(|name| meta.header(name));
        refusal.advice.header = advice.and_then(|advice| advice.to_ascii_lowercase().parse().ok());
        refusal.replayed = meta.replayed();
        refusal.redirected = flight.followed > 0;
        failure.retry_after = failure.retry_after.max(meta.retry_after());
        refusal.has_retry_after = failure.retry_after.is_some();

        let situation = self.ledger.situation(flight.overlapped);
        failure.kind = refusal.kind(&situation);
        if failure.kind == ErrorKind::Resynchronise {
            let declared =
                self.operation.paging.as_ref().and_then(|p| p.resynchronise_from.clone());
            let at = declared.unwrap_or_else(|| Pointer::to(["params", "release"]));
            failure.release = json::text_at(&body, &at);
        }
        if let Some(pass) = flight.pass.take() {
            pass.finish(&meta, failure.retry_after.filter(|_| refusal.signals_limit(&situation)));
        }
        let in_body = failure.request_id.take().filter(|_| meta.given_request_id().is_none());
        let body = meta.scrubber.bytes(body);
        let mut failure = failure.with_reply(meta, body);
        failure.request_id = in_body.or(failure.request_id);
        Setback { ending: Ending::Refused(refusal), failure, remedy }
    }

    fn pass_on_notices(&self, meta: &Meta) {
        if !self.client.is_observed() {
            return;
        }
        let (operation, notice) = (&self.operation.name, meta.deprecation());
        if notice.is_some() || self.operation.deprecated {
            let event = || Event::Deprecation { operation: operation.clone(), notice };
            self.client.emit_once(&self.topic(), event);
        }
        if let Some(support) = meta.client_support()
            && support.status != SupportStatus::Supported
        {
            let topic = format!("client {:?}", support.status);
            self.client.emit_once(&topic, || Event::ClientUnsupported { support });
        }
    }
}

/// `ending` is what the status would mean in the session's own region, unless it is a refusal.
fn wrong_region(failure: Box<Failure>, meta: Meta, ending: Option<Ending>) -> Setback {
    let status = meta.status;
    let ending = match ending {
        Some(Ending::Accepted { .. }) => Ending::Spoiled { status, retryable: false },
        _ => Ending::Refused(Refusal {
            status,
            declared: true,
            from_other_region: true,
            ..Refusal::default()
        }),
    };
    Setback { ending, failure: failure.with_reply(meta, Default::default()), remedy: None }
}
