//! Takes in a reply: its region, token, limits and notices, and then its body.

use std::time::Duration;

use surefoot_rules::{Ending, Refusal, Sighting};

use super::attempt::{Arrived, Attempted};
use super::{Call, Setback, Setup};
use crate::auth::Scrubber;
use crate::contract::Pointer;
use crate::fields::SupportStatus;
use crate::meta::LARGEST_ERROR;
use crate::pacing::Pass;
use crate::problem::Problem;
use crate::response::{BodyReader, Opened};
use crate::session::Session;
use crate::sync::lock;
use crate::{ErrorKind, Event, Failure, Meta, Outcome, json};

/// An error's body only explains its status, so it gets little time.
const ERROR_BODY_TIME: Duration = Duration::from_secs(5);

impl Call {
    pub(super) async fn receive(
        &mut self,
        setup: &Setup,
        Arrived { mut meta, body, bare }: Arrived,
        pass: Option<Pass<'_>>,
        started: Duration,
    ) -> Attempted {
        let writes = self.operation.kind.writes();
        let succeeded = matches!(meta.status, 200..=299) || (meta.status == 304 && !writes);
        if let Some(tally) = self.tally.as_mut().filter(|_| succeeded) {
            tally.accept();
        }
        let in_session = !bare && !self.role.bootstrap;
        if in_session && let Some(region) = meta.region() {
            if let Err(failure) = self.client.check_region(region) {
                self.in_flight = None;
                return Err(self.wrong_region(failure, meta, succeeded));
            }
            if meta.place.region.is_none() {
                meta.place = self.client.regional.place().unwrap_or(meta.place);
            }
        }
        if in_session {
            self.pass_on_notices(&meta);
            if self.tally.is_none() && (succeeded || (meta.status == 404 && !writes)) {
                self.adopt_token(setup, &meta);
            }
        }

        let reader = BodyReader {
            client: self.client.clone(),
            stream: body,
            deadline: if self.role.streams { self.deadline } else { self.body_limit(started) },
            idle: (self.uploads || self.role.streams).then(|| self.client.options.idle_limit()),
        };
        let pass = pass.filter(|_| !bare);
        if !succeeded {
            return Err(self.refused(setup, Opened { meta, reader }, pass, bare).await);
        }

        (self.outcome, self.own_outcome, self.in_flight) =
            (Outcome::Applied, Outcome::Applied, None);
        if let Some(pass) = pass {
            pass.finish(&meta, None);
        }
        if !bare {
            setup.grants.observe(&meta, &[]);
        }
        self.read_body(Opened { meta, reader }).await
    }

    async fn read_body(&self, mut opened: Opened) -> Attempted {
        let (body, failure) = match self.role.streams {
            true => Default::default(),
            false => opened.reader.collect(self.client.options.reply_limit()).await,
        };
        let Some(failure) = failure else {
            if !self.role.bootstrap {
                lock(&self.client.regional.budget).record_success(self.client.now());
                self.client.note_health(false);
            }
            return Ok((opened, body));
        };
        let retryable = matches!(failure.kind, ErrorKind::Connection | ErrorKind::Timeout);
        let excerpt = opened.meta.excerpt(&body);
        let failure = failure.with_reply(opened.meta, excerpt);
        Err(Setback { ending: Ending::Spoiled { retryable }, failure, remedy: None })
    }

    pub(super) fn scrubber(&self, setup: &Setup) -> Scrubber {
        let mut scrubber = setup.grants.scrubber();
        scrubber.add_headers(&self.message.headers);
        self.role.secrets.iter().for_each(|secret| scrubber.add_however_short(secret));
        scrubber
    }

    async fn refused(
        &mut self,
        setup: &Setup,
        Opened { mut meta, mut reader }: Opened,
        pass: Option<Pass<'_>>,
        bare: bool,
    ) -> Setback {
        let soon = self.client.now().saturating_add(ERROR_BODY_TIME);
        reader.deadline = Some(reader.deadline.map_or(soon, |deadline| deadline.min(soon)));
        let (body, _) = reader.collect(LARGEST_ERROR).await;
        self.in_flight = None;
        let remedy = if bare { None } else { setup.grants.observe(&meta, &body) };

        meta.scrubber.headers(&mut meta.headers);
        let body = meta.scrubber.bytes(body);

        let contract = self.client.contract();
        let Problem { mut refusal, mut failure, .. } = Problem::read(contract, meta.status, &body);
        let advice = contract.errors.retry_header.as_ref().and_then(|name| meta.header(name));
        refusal.advice[2] = advice.and_then(|advice| advice.to_ascii_lowercase().parse().ok());
        refusal.replayed = meta.replayed();

        failure.kind = refusal.kind(&self.situation());
        failure.retry_after = failure.retry_after.max(meta.retry_after());
        if failure.kind == ErrorKind::Resynchronise {
            let declared =
                self.operation.paging.as_ref().and_then(|p| p.resynchronise_from.clone());
            let at = declared.unwrap_or_else(|| Pointer::to(["params", "release"]));
            failure.release = json::text_at(&body, &at);
        }
        if let Some(pass) = pass {
            let is_limit = meta.status == 503
                || matches!(failure.kind, ErrorKind::RateLimited | ErrorKind::Overloaded);
            pass.finish(&meta, failure.retry_after.filter(|_| is_limit));
        }
        let in_body = failure.request_id.take().filter(|_| meta.given_request_id().is_none());
        let mut failure = failure.with_reply(meta, body);
        failure.request_id = in_body.or(failure.request_id);
        Setback { ending: Ending::Refused(refusal), failure, remedy }
    }

    /// Another region's refusal says nothing of what an earlier attempt did in this one.
    fn wrong_region(&self, failure: Box<Failure>, meta: Meta, succeeded: bool) -> Setback {
        let ending = if succeeded {
            Ending::Spoiled { retryable: false }
        } else if self.outcome == Outcome::Unknown || self.situation().caller_key {
            Ending::Lost { retryable: false }
        } else {
            let advice = [Some(false), None, None];
            Ending::Refused(Refusal {
                status: meta.status,
                declared: true,
                advice,
                ..Refusal::default()
            })
        };
        Setback { ending, failure: failure.with_reply(meta, Default::default()), remedy: None }
    }

    pub(super) fn adopt_token(&self, setup: &Setup, meta: &Meta) {
        if let Some((token, presented)) = meta.state_token().zip(setup.presented.as_ref()) {
            let session = &mut *lock(&self.client.session);
            let sighting = self.sighting(meta, session);
            session.view.observe(token, presented, sighting);
        }
    }

    /// How old the state behind a reply may be.
    fn sighting(&self, meta: &Meta, session: &Session) -> Sighting {
        let keys = self.operation.idempotency.as_ref();
        let marks_replays = keys.is_some_and(|keys| keys.replay_marker.is_some());
        let maybe_repeated = self.situation().caller_key && (meta.replayed() || !marks_replays);

        if !self.operation.kind.writes() {
            return match meta.status {
                _ if self.role.later_page || maybe_repeated => Sighting::Stale,
                404 => Sighting::Absence,
                _ => Sighting::Read,
            };
        }
        let retried = self.own_outcome != Outcome::NotApplied
            || (meta.replayed() && self.client.shared.transport.may_resend());
        let earlier = self.entry.as_ref().and_then(|entry| entry.earlier.as_ref());
        // One reply to a batch may have both stored results and new ones.
        if self.tally.as_ref().is_some_and(|tally| tally.has_results() || self.resumed.is_none()) {
            Sighting::MaybeRepeated { retried }
        } else if earlier.is_some_and(|record| record.applied) {
            Sighting::Stale
        } else if let Some(intent) = self.resumed.as_ref().or(earlier.map(|record| &record.intent))
        {
            let executed_now = marks_replays && !meta.replayed();
            if executed_now {
                Sighting::Write
            } else {
                Sighting::Resumed(session.began(intent.id()))
            }
        } else if maybe_repeated && meta.replayed() && !retried {
            Sighting::Stale
        } else if maybe_repeated {
            Sighting::MaybeRepeated { retried }
        } else if retried {
            Sighting::Retried
        } else {
            Sighting::Write
        }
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
