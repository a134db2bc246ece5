//! The end of an attempt: its ending goes into the ledger, which says whether the call is over.

use bytes::Bytes;
use surefoot_rules::{Doubt, Ending, Situation};

use super::in_flight::{Answered, Flight, Flights};
use super::reply::Received;
use super::{Call, Setback, Setup, Success};
use crate::values::error_body::answered;
use crate::values::response::Opened;
use crate::{Client, ErrorKind, Event, Failure, Meta, Outcome};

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
}
