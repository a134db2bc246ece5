//! Takes in a reply: its region, token, limits and notices, and then its body.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use surefoot_rules::{Doubt, EarlierCall, Ending, Expected, Refusal, Situation, TokenReply};

use super::flight::{Answered, Flight, Flights};
use super::{Call, Setback, Setup, Success};
use crate::auth::{Grants, Scrubber};
use crate::contract::{Pointer, Profile, StateTokens};
use crate::fields::SupportStatus;
use crate::meta::LARGEST_ERROR;
use crate::problem::{Problem, answered};
use crate::response::{BodyReader, Opened};
use crate::session::naming;
use crate::sync::lock;
use crate::transport::ByteStream;
use crate::{Client, ErrorKind, Event, Failure, Meta, Outcome, json};

/// An error's body only explains its status, so it gets little time.
const ERROR_BODY_TIME: Duration = Duration::from_secs(5);

type Received = Result<(Ending, Success), Setback>;

impl Call {
    /// Takes in the answer to one request. Returns `None` if the attempt goes on after a redirect,
    /// and with a setback what was known of the call when it came.
    pub(super) async fn land<'a>(
        &mut self,
        client: &'a Client,
        setup: &mut Setup,
        mut flight: Flight<'a>,
        Answered { url, id, hop, reply }: Answered,
        flights: &mut Flights<'a>,
    ) -> Option<Result<Success, (Setback, Situation)>> {
        let situation = self.ledger.situation(flight.overlapped);
        let unanswered = |ending, failure| Err(Setback { ending, failure, remedy: None });
        let received = match reply {
            Err((ending, mut failure)) => {
                failure.request_id = id.and_then(|id| Some(id.to_str().ok()?.to_owned()));
                unanswered(ending, failure)
            }
            Ok(reply) => {
                let meta = Meta {
                    status: reply.status,
                    headers: reply.headers,
                    attempts: self.attempts.made(),
                    key: self.key.as_ref().map(|key| key.text.clone()),
                    sent_request_id: id,
                    url,
                    place: setup.route.place.clone(),
                    operation: self.operation.clone(),
                    envelope: client.shared.envelope.clone(),
                    received: client.shared.clock.wall(),
                    scrubber: self.scrubber(&flight.grants).into(),
                    verdict: Doubt::Undecided.into(),
                    settled: None,
                };
                match self.redirect(setup, &flight, (&meta, hop)).await {
                    None => self.receive(setup, &mut flight, meta, reply.body, hop.bare).await,
                    Some(Err(failure)) => unanswered(Ending::Lost { retryable: false }, failure),
                    Some(Ok(outgoing)) => {
                        flight.followed += 1;
                        let request = self.transmit(client, setup, outgoing, flight.started);
                        flights.add(flight, request);
                        return None;
                    }
                }
            }
        };
        let ended = self.attempt_ended(&flight, &received);
        let judged = self.judge(setup, &flight, received, flights);
        self.unrecorded.retain(|(number, _)| *number != flight.number);
        if let Some(event) = ended {
            client.emit(|| event);
        }
        Some(judged.map_err(|setback| (setback, situation)))
    }

    /// Enters an attempt's ending in the ledger, which then says whether the call has succeeded.
    fn judge(
        &mut self,
        setup: &mut Setup,
        flight: &Flight<'_>,
        received: Received,
        flights: &mut Flights<'_>,
    ) -> Result<Success, Setback> {
        let (ending, (opened, body)) = match received {
            Ok(accepted) => accepted,
            Err(setback) => {
                self.describe_write(setup, setback.failure.meta.as_ref(), &[]);
                return self.judge_setback(flight, setback);
            }
        };
        let retried = flight.overlapped || self.ledger.may_have_run();
        self.record(&ending, flight.overlapped);
        let is_open = self.outcome() == Outcome::Unknown || !flights.is_empty();
        if ending == Ending::NotModified && self.operation.kind.writes() && is_open {
            let failure = Failure::new(ErrorKind::Redirect, answered(opened.meta.status, &None));
            return Err(Setback {
                ending,
                failure: failure.with_reply(opened.meta, body),
                remedy: None,
            });
        }
        // An attempt beside this one is dropped, and may have run any item that this one did not.
        flights.clear();
        let own = self.unrecorded.iter().position(|(number, _)| *number == flight.number);
        let own = own.map(|place| self.unrecorded.swap_remove(place));
        self.abandon_attempts();
        self.unrecorded.extend(own);
        // A batch's token waits for its results. That of a cut reply would displace the next one's.
        // One that wrote nothing may be no fresher than what it presented, so it is no write's.
        let has_token = opened.meta.state_token().is_some();
        if self.tally.as_ref().is_some_and(|tally| has_token && !tally.all_failed_in(&body)) {
            self.adopt_token(setup, &opened.meta, retried);
        }
        self.describe_write(setup, Some(&opened.meta), &body);
        self.take_results(setup, (opened, body), flight.followed > 0)
    }

    fn judge_setback(&mut self, flight: &Flight<'_>, setback: Setback) -> Result<Success, Setback> {
        let was_applied = self.outcome() == Outcome::Applied;
        self.record(&setback.ending, flight.overlapped);
        let resent_unseen = self.client.shared.transport.may_resend();
        if let Some(revealed) = setback.remedy.and_then(|remedy| remedy.reveals(resent_unseen)) {
            self.record(&revealed, flight.overlapped);
        }
        // A DELETE that has found its work done has all that its caller wanted.
        let is_done = matches!(setback.ending, Ending::Refused(_))
            && self.operation.returns_nothing
            && !was_applied
            && self.outcome() == Outcome::Applied;
        match setback.failure.meta.clone().filter(|_| is_done) {
            Some(meta) => {
                let reader = self.reader(flight, Box::pin(futures_util::stream::empty()));
                Ok((Opened { meta, reader }, Bytes::new()))
            }
            None => Err(setback),
        }
    }

    fn attempt_ended(&self, flight: &Flight<'_>, received: &Received) -> Option<Event> {
        let (status, error, request_id) = match received {
            _ if !self.client.is_observed() => return None,
            Ok((_, (Opened { meta, .. }, _))) => (Some(meta.status), None, meta.request_id()),
            Err(Setback { failure, .. }) => {
                (failure.status, Some(failure.kind), failure.request_id.as_deref())
            }
        };
        Some(Event::AttemptEnded {
            operation: self.operation.name.clone(),
            attempt: flight.number,
            status,
            error,
            request_id: request_id.map(str::to_owned),
            elapsed: self.client.now().saturating_sub(flight.started),
        })
    }

    /// A `bare` reply came from another origin, which knows nothing of the contract.
    async fn receive(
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

    fn reader(&self, flight: &Flight<'_>, stream: ByteStream) -> BodyReader {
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

    fn scrubber(&self, grants: &Grants) -> Scrubber {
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

    /// The call was `retried` if another of its attempts may have been executed.
    pub(super) fn adopt_token(&self, setup: &Setup, meta: &Meta, retried: bool) {
        let Some((token, presented)) = meta.state_token().zip(setup.presented.as_ref()) else {
            return;
        };
        let session = &mut *lock(&self.client.session);
        let record = self.entry.as_ref().and_then(|entry| entry.earlier.as_ref());
        let earlier = match self.resumed.as_ref().or(record.map(|record| &record.intent)) {
            _ if record.is_some_and(|record| record.applied) => Some(EarlierCall::Applied),
            intent => intent.map(|intent| EarlierCall::InDoubt(session.began(intent.id()))),
        };
        let (keys, tally) = (self.operation.idempotency.as_ref(), self.tally.as_ref());
        let Situation { writes, caller_key, resent_unseen, .. } = self.ledger.situation(false);
        let reply = TokenReply {
            writes,
            not_found: meta.status == 404,
            later_page: self.role.later_page,
            caller_key,
            marks_replays: keys.is_some_and(|keys| keys.replay_marker.is_some()),
            replayed: meta.replayed(),
            resent_unseen,
            retried,
            mixes_results: tally.is_some_and(|tally| tally.has_results() || self.resumed.is_none()),
            earlier,
        };
        session.view.observe(token, presented, reply.sighting());
    }

    /// Lets a later read that names what this call wrote present the reply's token.
    fn describe_write(&self, setup: &Setup, reply: Option<&Meta>, body: &[u8]) {
        if self.operation.kind.writes()
            && self.client.contract().state_tokens == StateTokens::One
            && let Some(reply) = reply.filter(|reply| reply.status < 400)
            && let Some(token) = reply.state_token()
        {
            let ids = naming::ids(&self.operation.path, &self.message.target, reply, body);
            lock(&self.client.session).view.describe_write(token, &naming::path(&setup.url), &ids);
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
