//! The end of an attempt: its result goes into the ledger, which says whether the call is over.

use bytes::Bytes;
use surefoot_rules::{AttemptResult, Doubt};

use super::body_reader::OpenReply;
use super::in_flight::{Attempt, Exchange, OpenAttempts};
use super::{AttemptError, Call, Setup, Success};
use crate::state::context::Context;
use crate::util::parts::{Batches, Part};
use crate::values::error_body::answered;
use crate::{ErrorKind, Event, Failure, Meta, Outcome};

impl Call {
    /// Handles the answer to one request. Returns `None` if the attempt goes on after a redirect.
    pub(super) async fn finish_attempt<'a>(
        &mut self,
        context: &'a Context,
        setup: &mut Setup,
        mut attempt: Attempt<'a>,
        Exchange { url, id, hop, reply }: Exchange,
        open: &mut OpenAttempts<'a>,
    ) -> Result<Option<Success>, AttemptError> {
        let received = match reply {
            Err(mut error) => {
                error.failure.request_id = id.and_then(|id| Some(id.to_str().ok()?.to_owned()));
                Err(error)
            }
            Ok(reply) => {
                let meta = Meta {
                    status: reply.status,
                    headers: reply.headers,
                    attempts: self.retries.attempts_made(),
                    key: self.key.as_ref().map(|key| key.text.clone()),
                    sent_request_id: id,
                    url,
                    base_url: setup.base_url.clone(),
                    place: setup.route.place.clone(),
                    operation: self.operation.clone(),
                    envelope: context.shared.envelope.clone(),
                    received: context.shared.clock.wall(),
                    scrubber: self.scrubber(&attempt.auth).into(),
                    verdict: Doubt::Undecided.into(),
                    settled: None,
                };
                match self.redirect(setup, &attempt, &meta, hop).await {
                    Ok(None) => {
                        self.receive(setup, &mut attempt, meta, reply.body, hop.cross_origin).await
                    }
                    Err(failure) => {
                        Err(AttemptError::new(AttemptResult::Lost { retryable: false }, failure))
                    }
                    Ok(Some(outgoing)) => {
                        attempt.followed += 1;
                        let request = self.transmit(context, setup, outgoing, attempt.started);
                        open.add(attempt, request);
                        return Ok(None);
                    }
                }
            }
        };
        let ended = self.attempt_ended(&attempt, &received);
        let judged = self.record_result(setup, &attempt, received, open);
        self.ledgers.close_attempt(attempt.number);
        if let Some(event) = ended {
            context.emit(|| event);
        }
        judged.map(Some)
    }

    /// Records an attempt's result in the ledger, and returns whether the call has succeeded.
    fn record_result(
        &mut self,
        setup: &mut Setup,
        attempt: &Attempt<'_>,
        received: Result<Success, AttemptError>,
        open: &mut OpenAttempts<'_>,
    ) -> Result<Success, AttemptError> {
        let Success { result, reply, body } = match received {
            Ok(success) => success,
            Err(error) => {
                self.describe_write(setup, error.failure.meta.as_ref(), &[]);
                return self.record_error(attempt, error);
            }
        };
        let retried = attempt.overlapped || self.ledgers.request().may_have_run();
        self.record(&result, attempt.overlapped);
        let is_open = self.ledgers.outcome() == Outcome::Unknown || !open.is_empty();
        if result == AttemptResult::NotModified && self.operation.kind.writes() && is_open {
            let failure = Failure::new(ErrorKind::Redirect, answered(reply.meta.status, &None));
            return Err(AttemptError::new(result, failure.with_reply(reply.meta, body)));
        }
        // Any other open attempt is dropped. It may have run items that this one did not.
        open.clear();
        self.ledgers.abandon_attempts(Some(attempt.number));
        // A batch adopts its state token only now, with the whole body read. Had the body been cut
        // off, the session would keep this token over the retry's fresher one. If every item
        // failed, the token may be no fresher than the one sent, so it is ignored.
        let has_token = reply.meta.state_token().is_some();
        if self
            .ledgers
            .batch()
            .is_some_and(|batch| has_token && !Batches::run(|| batch.all_failed_in(&body)))
        {
            self.adopt_token(setup, &reply.meta, retried);
        }
        self.describe_write(setup, Some(&reply.meta), &body);
        let success = Success { result, reply, body };
        match self.ledgers.batch() {
            Some(_) => Batches::run(|| self.take_results(setup, success, attempt.followed > 0)),
            None => Ok(success),
        }
    }

    pub(super) fn record(&mut self, result: &AttemptResult, overlapped: bool) {
        self.ledgers.record(result, overlapped);
        // The journal says that an earlier call applied some of these items, but not which.
        if let Some(batch) = self.ledgers.batch_mut()
            && matches!(result, AttemptResult::Refused(_))
            && self.entry.as_ref().is_some_and(|entry| entry.was_applied() && !entry.foreign)
        {
            batch.doubt(Doubt::EarlierCall);
        }
    }

    fn record_error(
        &mut self,
        attempt: &Attempt<'_>,
        error: AttemptError,
    ) -> Result<Success, AttemptError> {
        let was_applied = self.ledgers.outcome() == Outcome::Applied;
        self.record(&error.result, attempt.overlapped);
        let resent_unseen = self.context.shared.transport.may_resend();
        if let Some(revealed) = error.remedy.and_then(|remedy| remedy.reveals(resent_unseen)) {
            self.record(&revealed, attempt.overlapped);
        }
        // A retried DELETE that finds the resource gone has succeeded.
        let is_done = matches!(error.result, AttemptResult::Refused(_))
            && self.operation.returns_nothing
            && !was_applied
            && self.ledgers.outcome() == Outcome::Applied;
        match error.failure.meta.clone().filter(|_| is_done) {
            Some(meta) => {
                let reader = self.reader(attempt, Box::pin(futures_util::stream::empty()));
                Ok(Success {
                    result: error.result,
                    reply: OpenReply { meta, reader },
                    body: Bytes::new(),
                })
            }
            None => Err(error),
        }
    }

    fn attempt_ended(
        &self,
        attempt: &Attempt<'_>,
        received: &Result<Success, AttemptError>,
    ) -> Option<Event> {
        let (status, error, request_id) = match received {
            _ if !self.context.shared.observers.are_listening() => return None,
            Ok(Success { reply: OpenReply { meta, .. }, .. }) => {
                (Some(meta.status), None, meta.request_id_to_show())
            }
            Err(AttemptError { failure, .. }) => {
                (failure.status, Some(failure.kind), failure.request_id.clone())
            }
        };
        Some(Event::AttemptEnded {
            operation: self.operation.name.clone(),
            attempt: attempt.number,
            status,
            error,
            request_id,
            elapsed: self.context.now().saturating_sub(attempt.started),
        })
    }
}
