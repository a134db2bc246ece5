//! The one loop that makes a call. It waits and sends; `surefoot_rules` decides.

mod attempt;
mod batch;
mod entry;
mod headers;
mod item_keys;
mod panics;
mod prepare;
mod reply;
mod span;
mod storing;
mod upload;

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Method;
use surefoot_rules::{Ending, Place, Presented, Situation};

use self::entry::Entry;
use self::item_keys::ItemKey;
use crate::auth::{Grants, Remedy};
use crate::batch::Tally;
use crate::contract::{Operation, PagingStyle, RetryClass};
use crate::fields::TraceParent;
use crate::intent::{Key, Message};
use crate::region::Route;
use crate::response::Opened;
use crate::transport::Connecting;
use crate::{Client, Credential, Error, ErrorKind, Event, Failure, Intent, Outcome};
use crate::{Region, Response, StopReason, UnknownOutcomeError, Url};

/// What sets a call apart from an ordinary one.
#[derive(Clone, Default)]
pub(crate) struct Role {
    /// The reply's body is left for the caller to read.
    pub streams: bool,
    pub later_page: bool,
    /// The request's key was minted for it just now, so no earlier run has used it.
    pub key_is_new: bool,
    /// See [`Client::bootstrap`].
    pub bootstrap: bool,
    /// The place that a cursor or an id in the request came from.
    pub bound: Option<Arc<Place>>,
    /// Replaces the client's credentials.
    pub credential: Option<Credential>,
    /// Credentials and sensitive values in the body, which an error reply may echo.
    pub secrets: Vec<Box<str>>,
}

pub(crate) struct Call {
    client: Client,
    operation: Arc<Operation>,
    method: Method,
    message: Arc<Message>,
    key: Option<Key>,
    role: Role,
    /// `None` for a transfer, which has an idle timeout.
    deadline: Option<Duration>,
    /// The request's body is sent in pieces, so that its progress can be followed.
    uploads: bool,
    /// By the wall clock, when the key was first used.
    first_sent: Duration,
    attempts: u32,
    /// The attempts and the redirects that they followed.
    requests: u32,
    /// The operation's path is a document's template, and so holds nothing of the caller's.
    has_template: bool,
    /// The remedies that have had their resend.
    remedies: Vec<Remedy>,
    outcome: Outcome,
    /// The outcome of this call's own attempts, whatever an earlier run did with the key.
    own_outcome: Outcome,
    /// The attempt that is on its way.
    in_flight: Option<Connecting>,
    /// What `resume` was given.
    resumed: Option<Intent>,
    entry: Option<Entry>,
    /// The items of a batch, whose outcomes make up the call's.
    tally: Option<Box<Tally>>,
    item_keys: Vec<ItemKey>,
}

/// What is settled before the first attempt.
struct Setup {
    route: Arc<Route>,
    url: Url,
    /// The fields of the envelope that every attempt shares.
    headers: headers::Fields,
    presented: Option<Presented>,
    trace: Option<TraceParent>,
    principal: Option<Arc<str>>,
    grants: Grants,
    granted_at: Duration,
}

/// An attempt that did not succeed.
struct Setback {
    ending: Ending,
    failure: Box<Failure>,
    remedy: Option<Remedy>,
}

impl Call {
    /// Makes the call and reads the whole reply.
    pub(crate) async fn respond(self) -> Result<Response, Error> {
        if self.tally.is_some() {
            return Box::pin(self.run_batch()).await?.into_response();
        }
        let (opened, body) = self.run().await?;
        Ok(Response { meta: opened.meta, body })
    }

    /// Returns the reply, and its body unless the call streams.
    pub(crate) async fn run(mut self) -> Result<(Opened, Bytes), Error> {
        let result = self.drive().await;
        let intent = self.close_entry().await;
        result.map_err(|failure| self.conclude(failure, intent))
    }

    async fn drive(&mut self) -> Result<(Opened, Bytes), Box<Failure>> {
        let panics = self.panics();
        let driven = panics.around(pin!(self.set_up_and_attempt())).await;
        driven.unwrap_or_else(|| {
            // It may have come between a reply and the note of what that meant.
            self.in_flight = None;
            self.record(&match self.attempts {
                0 => Ending::Unsent { retryable: false },
                _ => Ending::Lost { retryable: false },
            });
            Err(Failure::new(ErrorKind::Internal, panics::MESSAGE))
        })
    }

    async fn set_up_and_attempt(&mut self) -> Result<(Opened, Bytes), Box<Failure>> {
        let result = match self.set_up().await {
            Ok(mut setup) => self.attempt_until_done(&mut setup).await,
            Err(failure) => Err(failure),
        };
        if self.attempts == 0
            && let Err(failure) = &result
            && failure.kind != ErrorKind::InvalidInput
        {
            self.record(&Ending::Unsent { retryable: false });
        }
        result
    }

    async fn attempt_until_done(
        &mut self,
        setup: &mut Setup,
    ) -> Result<(Opened, Bytes), Box<Failure>> {
        let mut last: Option<Box<Failure>> = None;
        let mut from_budget = false;
        loop {
            let attempted = match self.attempt(setup, from_budget).await {
                Ok(attempted) => attempted,
                Err(obstacle) => return Err(after(last, obstacle)),
            };
            let setback = match attempted.and_then(|success| self.take_results(setup, success)) {
                Ok(success) => return Ok(success),
                Err(setback) => setback,
            };
            let Setback { ending, mut failure, remedy } = setback;
            let situation = self.situation();
            self.record(&ending);
            if let Some(alternates) = self.note_health(&ending, &failure) {
                blame_region(&mut failure, alternates);
            }

            from_budget = !remedy.is_some_and(|remedy| self.take_remedy(remedy));
            let wait = match from_budget {
                true => self.plan_retry(&ending, &situation, &failure),
                false => Ok(Duration::ZERO),
            };
            let wait = match wait {
                Ok(wait) => wait,
                Err(stop) => return Err(failure.stopped(stop)),
            };
            self.client.emit(|| Event::Retry {
                operation: self.operation.name.clone(),
                attempt: self.attempts,
                reason: failure.kind,
                status: failure.status,
                wait,
                budget: self.client.retry_budget(),
            });
            if let Err(interrupt) = self.client.sleep(wait).await {
                return Err(interrupt.failure("waiting to retry"));
            }
            last = Some(failure);
        }
    }

    /// How long to wait before the next attempt, if there is to be one.
    fn plan_retry(
        &self,
        ending: &Ending,
        situation: &Situation,
        failure: &Failure,
    ) -> Result<Duration, StopReason> {
        if failure.kind == ErrorKind::Cancelled {
            return Err(StopReason::Cancelled);
        }
        let (policy, attempts) = (self.client.options.retry_policy(), self.counted_attempts());
        let replayable = self.message.payload.is_replayable();
        policy.permits(ending, situation, self.outcome, replayable, attempts)?;
        let left = self.limit().saturating_sub(self.client.now());
        let wait = policy.wait(attempts, failure.retry_after, left, self.client.chance())?;
        // The budget is debited as the retry is sent. This only spares a pointless sleep.
        if self.client.retry_budget() == 0 {
            self.client.emit(|| Event::BudgetExhausted { operation: self.operation.name.clone() });
            return Err(StopReason::BudgetExhausted);
        }
        Ok(wait)
    }

    /// Whether the call may be sent again at once, outside the budget.
    fn take_remedy(&mut self, remedy: Remedy) -> bool {
        // A proof that was seen before means that a browser's unseen first send arrived.
        if remedy == Remedy::Proof && self.client.shared.transport.may_resend() {
            self.record(&Ending::Lost { retryable: true });
        }
        let is_for_token = |remedy: &Remedy| *remedy == Remedy::Token;
        let allowed = !self.remedies.iter().any(|had| is_for_token(had) == is_for_token(&remedy))
            && self.message.payload.is_replayable()
            && (self.operation.retry != RetryClass::Unprotected
                || self.outcome == Outcome::NotApplied);
        if allowed {
            self.remedies.push(remedy);
        }
        allowed
    }

    fn note_health(&self, ending: &Ending, failure: &Failure) -> Option<Vec<Region>> {
        if self.role.bootstrap || failure.kind == ErrorKind::Cancelled {
            return None;
        }
        self.client.note_health(ending.suggests_outage())
    }

    fn situation(&self) -> Situation {
        let class = self.operation.retry;
        let caller_key =
            class == RetryClass::Keyed && self.key.as_ref().is_some_and(|k| k.from_caller);
        Situation {
            class,
            deletes: self.method == Method::DELETE,
            caller_key,
            sent_before: caller_key
                || self.outcome != Outcome::NotApplied
                || self.client.shared.transport.may_resend(),
            resent_unseen: self.client.shared.transport.may_resend(),
            feed: self.operation.paging.as_ref().is_some_and(|p| p.style == PagingStyle::Feed),
            conflict: self.operation.idempotency.as_ref().map(|i| i.conflict).unwrap_or_default(),
        }
    }

    fn record(&mut self, ending: &Ending) {
        let situation = self.situation();
        if let Some(tally) = &mut self.tally {
            tally.record(ending, &situation);
            self.outcome = tally.outcome();
            // Items that are sent again are a new request, which nothing has executed yet.
            if matches!(ending, Ending::Spoiled { .. }) {
                return;
            }
        } else {
            self.outcome = self.outcome.after(ending, &situation);
        }
        self.own_outcome =
            self.own_outcome.after(ending, &Situation { caller_key: false, ..situation });
    }

    /// Ends the attempt in flight, once its future is gone and nothing more can be sent.
    fn abandon_flight(&mut self, retryable: bool) -> Option<Ending> {
        let unsent = self.in_flight.take()?.get();
        Some(if unsent { Ending::Unsent { retryable } } else { Ending::Lost { retryable } })
    }

    /// Tells operations apart, for limits and notices. Without a document that takes the path,
    /// less the segments that look like ids, so it must not be shown.
    fn topic(&self) -> Cow<'_, str> {
        let Operation { name, method, .. } = &*self.operation;
        if name != method {
            return name.into();
        }
        let segments = self.message.target.split('?').next().unwrap_or_default().split('/');
        let is_id = |segment: &str| segment.bytes().any(|byte| byte.is_ascii_digit());
        let shape: Vec<_> = segments.map(|part| if is_id(part) { "*" } else { part }).collect();
        format!("{method} {}", shape.join("/")).into()
    }

    fn counted_attempts(&self) -> u32 {
        self.attempts - self.remedies.len() as u32
    }

    /// The moment by which any wait that starts now must end.
    fn limit(&self) -> Duration {
        let idle = || self.client.now().saturating_add(self.client.options.idle_limit());
        self.deadline.unwrap_or_else(idle)
    }

    fn conclude(&self, mut failure: Box<Failure>, intent: Option<Intent>) -> Error {
        failure.operation.clone_from(&self.operation.name);
        failure.attempts = self.attempts;
        failure.idempotency_key = self.key.as_ref().map(|key| key.text.to_string());
        failure.outcome =
            if self.operation.kind.writes() { self.outcome } else { Outcome::NotApplied };
        if failure.outcome != Outcome::Unknown {
            return Error::Failed(failure);
        }
        if self.own_outcome == Outcome::NotApplied
            && self.resumed.is_none()
            && self.situation().caller_key
        {
            failure.message +=
                "; this call wrote nothing, but an earlier one may have used its key";
        }
        let intent =
            intent.or_else(|| self.resumed.clone()).unwrap_or_else(|| self.unplaced_intent());
        self.report_unknown(&intent);
        Error::UnknownOutcome(Box::new(UnknownOutcomeError { intent, failure: *failure }))
    }

    fn report_unknown(&self, intent: &Intent) {
        self.report(|| Event::OutcomeUnknown {
            operation: intent.operation().to_owned(),
            intent_id: intent.id().to_owned(),
            key: intent.key().map(str::to_owned),
        });
    }
}

/// When only time, the budget or the key's age stops a retry, the last attempt's failure is the
/// one to show.
fn after(last: Option<Box<Failure>>, obstacle: Box<Failure>) -> Box<Failure> {
    use ErrorKind::{RateLimited, ResendRefused, Timeout};
    match last {
        Some(mut last) if matches!(obstacle.kind, Timeout | RateLimited | ResendRefused) => {
            last.retry_after = obstacle.retry_after.or(last.retry_after);
            last.stopped(obstacle.stop)
        }
        _ => obstacle,
    }
}

fn blame_region(failure: &mut Failure, alternates: Vec<Region>) {
    let names: Vec<_> = alternates.iter().map(|region| region.name.as_str()).collect();
    failure.kind = ErrorKind::RegionUnavailable;
    failure.message =
        format!("the region keeps failing (alternates: {}): {}", names.join(", "), failure.message);
    failure.alternates = alternates;
}
