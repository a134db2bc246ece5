//! The outcome of each item of a batch, across the attempts of one call.

use bytes::Bytes;
use surefoot_rules::{Ending, Refusal, Situation};

use super::items::{self, Answer, Item};
use crate::contract::{Batch, CodeRole, Contract};
use crate::problem::Problem;
use crate::{BatchItem, BatchResults, Error, ErrorKind, Failure, Intent, Invalid, Outcome};
use crate::{Response, UnknownOutcomeError};

pub(crate) struct Tally {
    batch: Batch,
    lines: Vec<Line>,
    /// The last reply that had a result in it.
    reply: Option<Response>,
}

struct Line {
    item: Item,
    outcome: Outcome,
    /// The outcome before the attempt whose reply is being read.
    before: Outcome,
    /// It goes with the next attempt.
    open: bool,
    answer: Option<Answer>,
    /// Its own failure, unless the whole request has failed since.
    failure: Option<Box<Failure>>,
}

impl Tally {
    pub fn new(batch: &Batch, body: &Bytes, call_key: &str) -> Result<Self, Invalid> {
        let outcome = Outcome::NotApplied;
        let line =
            |item| Line { item, outcome, before: outcome, open: true, answer: None, failure: None };
        let lines = items::keyed(batch, body, call_key)?.into_iter().map(line).collect();
        Ok(Self { batch: batch.clone(), lines, reply: None })
    }

    /// Of the batch as a whole: unknown while any item is.
    pub fn outcome(&self) -> Outcome {
        let any = |outcome: &Outcome| self.lines.iter().any(|line| line.outcome == *outcome);
        [Outcome::Unknown, Outcome::Applied].into_iter().find(any).unwrap_or(Outcome::NotApplied)
    }

    /// Whether items differ in their outcomes.
    pub fn is_mixed(&self) -> bool {
        let whole = self.outcome();
        self.lines.iter().any(|line| line.outcome != whole)
    }

    pub fn has_results(&self) -> bool {
        self.reply.is_some()
    }

    /// Another call may have sent, or may yet send, whatever has not been applied.
    pub fn doubt(&mut self) {
        for line in self.lines.iter_mut().filter(|line| line.outcome == Outcome::NotApplied) {
            line.outcome = Outcome::Unknown;
        }
    }

    /// The keys that came with their items, each with the item's place.
    pub fn given_keys(&self) -> impl Iterator<Item = (usize, &str)> {
        let given = self.lines.iter().enumerate().filter(|(_, line)| line.item.given);
        given.map(|(place, line)| (place, line.item.key.as_str()))
    }

    pub fn outcome_of(&self, place: usize) -> Outcome {
        self.lines[place].outcome
    }

    /// An earlier call may have sent this item.
    pub fn doubt_item(&mut self, place: usize) {
        self.lines[place].outcome = Outcome::Unknown;
    }

    /// A 2xx status has come. Until an item's result is read, anything may have happened to it.
    pub fn accept(&mut self) {
        for line in self.lines.iter_mut().filter(|line| line.open) {
            line.before = std::mem::replace(&mut line.outcome, Outcome::Unknown);
            line.failure = None;
        }
    }

    /// The request failed as a whole.
    pub fn record(&mut self, ending: &Ending, call: &Situation) {
        let ending = match *ending {
            Ending::Spoiled { .. } => return,
            // What is stored under the request's key says nothing of what is under an item's.
            Ending::Refused(refusal) => Ending::Refused(Refusal {
                replayed: false,
                role: refusal.role.filter(|role| *role != CodeRole::Stored),
                ..refusal
            }),
            other => other,
        };
        for line in self.lines.iter_mut().filter(|line| line.open) {
            line.outcome = line.outcome.after(&ending, &line.situation(line.outcome, call));
            line.failure = None;
        }
    }

    /// Takes in the reply that was accepted. Returns the reason to send some items again, if any.
    pub fn read(
        &mut self,
        reply: &Response,
        contract: &Contract,
        call: &Situation,
        scrub: impl Fn(Bytes) -> Bytes,
    ) -> Option<Box<Failure>> {
        let mut sent: Vec<_> = self.lines.iter_mut().filter(|line| line.open).collect();
        let keys: Vec<_> = sent.iter().map(|line| line.item.key.as_str()).collect();
        let answers = items::answers(&self.batch, &reply.body, &keys);
        if answers.iter().any(Option::is_some) {
            self.reply = Some(reply.clone());
        }
        for (line, answer) in sent.iter_mut().zip(answers) {
            let failure = match &answer {
                Some(answer) => line.judge(answer, contract, call, &scrub),
                None => {
                    Some(Failure::new(ErrorKind::Decode, "the reply has no result for the item"))
                }
            };
            line.failure = failure.map(|mut failure| {
                failure.retry_after = failure.retry_after.max(reply.meta.retry_after());
                failure.request_id = reply.meta.request_id().map(str::to_owned);
                failure.meta = Some(reply.meta.clone());
                failure
            });
            line.answer = answer;
        }
        let again = sent.iter().filter(|line| line.open).filter_map(|line| line.failure.as_ref());
        again.rev().max_by_key(|failure| failure.retry_after).cloned()
    }

    /// The request's body with only the items of the next attempt.
    pub fn open_items(&self, body: &[u8]) -> Result<Bytes, Invalid> {
        self.only(body, |line| line.open)
    }

    pub fn unknown_items(&self, body: &[u8]) -> Result<Bytes, Invalid> {
        self.only(body, |line| line.outcome == Outcome::Unknown)
    }

    fn only(&self, body: &[u8], wanted: fn(&&Line) -> bool) -> Result<Bytes, Invalid> {
        let items = self.lines.iter().filter(wanted).map(|line| &line.item.json);
        items::with_list(body, &self.batch.items, items)
    }

    /// `ending` is why the call stopped with items still open, and `intent` resumes those that
    /// are unknown. `None` if no result was ever read.
    pub fn into_results(self, ending: &Failure, intent: &Intent) -> Option<BatchResults> {
        let mut response = self.reply?;
        let null = Bytes::from_static(b"null");
        let results = self.lines.iter().map(|line| line.answer.as_ref().map_or(&null, |a| &a.json));
        response.body = items::with_list(&response.body, &self.batch.results, results).ok()?;
        let items = self.lines.into_iter().map(|line| line.into_item(ending, intent)).collect();
        Some(BatchResults { items, response })
    }
}

impl Line {
    fn situation(&self, outcome: Outcome, call: &Situation) -> Situation {
        let caller_key = call.caller_key || self.item.given;
        // The call's own `sent_before` would count the other items.
        let sent_before = caller_key || call.resent_unseen || outcome == Outcome::Unknown;
        Situation { caller_key, sent_before, deletes: false, ..*call }
    }

    fn judge(
        &mut self,
        answer: &Answer,
        contract: &Contract,
        call: &Situation,
        scrub: impl Fn(Bytes) -> Bytes,
    ) -> Option<Box<Failure>> {
        if answer.status < 300 {
            (self.outcome, self.open) = (Outcome::Applied, false);
            return None;
        }
        let body = scrub(answer.content.clone());
        let Problem { refusal, mut failure, .. } = Problem::read(contract, answer.status, &body);
        let refusal = Refusal { replayed: answer.replayed, ..refusal };
        let (ending, situation) = (Ending::Refused(refusal), self.situation(self.before, call));
        self.outcome = self.before.after(&ending, &situation);
        self.open = ending.retryable(&situation);
        (failure.kind, failure.body) = (refusal.kind(&situation), body);
        Some(failure)
    }

    fn into_item(self, ending: &Failure, intent: &Intent) -> BatchItem {
        let Self { item: Item { key, .. }, outcome, open, answer, failure, .. } = self;
        let replayed = answer.as_ref().is_some_and(|answer| answer.replayed);
        if let Some(answer) = answer.filter(|_| outcome == Outcome::Applied) {
            return BatchItem { key, replayed, result: Ok(answer.content) };
        }
        let mut failure = failure.map_or_else(|| ending.clone(), |failure| *failure);
        failure.outcome = outcome;
        failure.operation.clone_from(&ending.operation);
        failure.attempts =
            failure.meta.as_ref().filter(|_| !open).map_or(ending.attempts, |m| m.attempts);
        failure.idempotency_key = Some(key.clone());
        if open {
            failure.stop = ending.stop;
        }
        let error = match outcome {
            Outcome::Unknown => Error::UnknownOutcome(Box::new(UnknownOutcomeError {
                intent: intent.clone(),
                failure,
            })),
            _ => Error::Failed(Box::new(failure)),
        };
        BatchItem { key, replayed, result: Err(error) }
    }
}
