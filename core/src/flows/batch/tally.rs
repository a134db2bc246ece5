//! The outcome of each item of a batch, across the attempts of one call.

use bytes::Bytes;
use surefoot_rules::{Doubt, Ending, Ledger, Refusal, Situation, Verdict};

use super::items::{self, Answer, Item};
use crate::contract::{Batch, Contract};
use crate::values::error_body::Problem;
use crate::{BatchItem, BatchResults, Error, ErrorKind, Failure, Intent, Invalid, Outcome};
use crate::{Meta, Response};

pub(crate) struct Tally {
    batch: Batch,
    lines: Vec<Line>,
    /// The last reply that had a result in it.
    reply: Option<Response>,
}

struct Line {
    item: Item,
    ledger: Ledger,
    /// It goes with the next attempt.
    open: bool,
    /// Its last result was an "in progress" that the contract declares.
    is_running: bool,
    answer: Option<Answer>,
    /// Its own failure, unless the whole request has failed since.
    failure: Option<Box<Failure>>,
}

impl Tally {
    pub fn new(batch: &Batch, body: &Bytes, key: &str, call: Situation) -> Result<Self, Invalid> {
        let line = |item: Item| {
            let caller_key = call.caller_key || item.given;
            let ledger = Ledger::new(Situation { caller_key, deletes: false, ..call });
            Line { item, ledger, open: true, is_running: false, answer: None, failure: None }
        };
        let lines = items::keyed(batch, body, key)?.into_iter().map(line).collect();
        Ok(Self { batch: batch.clone(), lines, reply: None })
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of_batch(self.ledgers().map(Ledger::verdict))
    }

    /// Whether items differ in their outcomes.
    pub fn is_mixed(&self) -> bool {
        let whole = self.verdict().outcome();
        self.ledgers().any(|ledger| ledger.outcome() != whole)
    }

    pub fn ledgers(&self) -> impl Iterator<Item = &Ledger> {
        self.lines.iter().map(|line| &line.ledger)
    }

    pub fn has_results(&self) -> bool {
        self.reply.is_some()
    }

    /// Puts whatever has not been applied in doubt.
    pub fn doubt(&mut self, why: Doubt) {
        self.lines.iter_mut().for_each(|line| line.ledger.doubt(why));
    }

    /// The keys that came with their items, each with the item's place.
    pub fn given_keys(&self) -> impl Iterator<Item = (usize, &str)> {
        let given = self.lines.iter().enumerate().filter(|(_, line)| line.item.given);
        given.map(|(place, line)| (place, line.item.key.as_str()))
    }

    pub fn outcome_of(&self, place: usize) -> Outcome {
        self.lines[place].ledger.outcome()
    }

    /// An earlier call may have sent this item.
    pub fn doubt_item(&mut self, place: usize) {
        self.lines[place].ledger.doubt(Doubt::EarlierCall);
    }

    /// Takes in how an attempt ended as a whole.
    pub fn record(&mut self, ending: &Ending, overlapped: bool) {
        let Some(ending) = ending.for_items() else { return };
        for line in self.lines.iter_mut().filter(|line| line.open) {
            line.ledger.record(&ending, overlapped);
            line.failure = None;
        }
    }

    pub fn record_redirect(&mut self) {
        let sent = self.lines.iter_mut().filter(|line| line.open);
        sent.for_each(|line| line.ledger.record_redirect());
    }

    /// Takes in the reply that was accepted. Returns the reason to send some items again, if any.
    pub fn read(
        &mut self,
        reply: &Response,
        contract: &Contract,
        redirected: bool,
    ) -> Option<Box<Failure>> {
        let mut sent: Vec<_> = self.lines.iter_mut().filter(|line| line.open).collect();
        let keys: Vec<_> = sent.iter().map(|line| line.item.key.as_str()).collect();
        let answers = items::answers(&self.batch, reply.utf8().unwrap_or(&reply.body), &keys);
        if answers.iter().any(Option::is_some) {
            self.reply = Some(reply.clone());
        }
        for (line, answer) in sent.iter_mut().zip(answers) {
            let failure = match &answer {
                Some(answer) => line.judge(answer, contract, &reply.meta, redirected),
                None => {
                    line.ledger.doubt(Doubt::NoResult);
                    line.is_running = false;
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

    /// Whether a reply's body has a failure for every item that was sent.
    pub fn all_failed_in(&self, body: &Bytes) -> bool {
        let sent = self.lines.iter().filter(|line| line.open);
        let keys: Vec<_> = sent.map(|line| line.item.key.as_str()).collect();
        let answers = items::answers(&self.batch, body, &keys);
        answers.iter().all(|answer| answer.as_ref().is_some_and(|answer| answer.status >= 300))
    }

    /// Whether the next attempt has an item that may have been executed already.
    pub fn may_replay(&self) -> bool {
        self.lines.iter().any(|line| line.open && line.ledger.outcome() == Outcome::Unknown)
    }

    /// Whether the next attempt would only ask about items that the server is still running.
    pub fn is_only_waiting(&self) -> bool {
        self.lines.iter().filter(|line| line.open).all(|line| line.is_running)
    }

    /// The request's body with only the items of the next attempt.
    pub fn open_items(&self, body: &[u8]) -> Result<Bytes, Invalid> {
        self.only(body, |line| line.open)
    }

    pub fn unknown_items(&self, body: &[u8]) -> Result<Bytes, Invalid> {
        self.only(body, |line| line.ledger.outcome() == Outcome::Unknown)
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
    fn judge(
        &mut self,
        answer: &Answer,
        contract: &Contract,
        meta: &Meta,
        redirected: bool,
    ) -> Option<Box<Failure>> {
        let Answer { status, replayed, ref content, .. } = *answer;
        if status < 300 {
            self.ledger.record(&Ending::Accepted { status }, false);
            self.open = false;
            return None;
        }
        let Problem { refusal, mut failure, .. } =
            Problem::read(contract, status, content, &meta.scrubber);
        let refusal = Refusal { replayed, redirected, is_api_error: true, ..refusal };
        let (ending, situation) = (Ending::Refused(refusal), self.ledger.situation(false));
        self.ledger.record(&ending, false);
        self.open = ending.retryable(&situation);
        self.is_running = refusal.is_declared_progress(&situation);
        (failure.kind, failure.body) = (refusal.kind(&situation), meta.excerpt(content));
        Some(failure)
    }

    fn into_item(self, ending: &Failure, intent: &Intent) -> BatchItem {
        let Self { item: Item { key, .. }, ledger, open, answer, failure, .. } = self;
        let outcome = ledger.outcome();
        let replayed = answer.as_ref().is_some_and(|answer| answer.replayed);
        if let Some(answer) = answer.filter(|_| outcome == Outcome::Applied) {
            return BatchItem { key, replayed, result: Ok(answer.content) };
        }
        let mut failure = failure.unwrap_or_else(|| ending.clone().into()).judged(ledger.verdict());
        failure.operation.clone_from(&ending.operation);
        failure.attempts =
            failure.meta.as_ref().filter(|_| !open).map_or(ending.attempts, |m| m.attempts);
        failure.idempotency_key = Some(key.clone());
        if open {
            failure.stop = ending.stop;
        }
        let error = match outcome {
            Outcome::Unknown => failure.in_doubt(intent.clone()),
            _ => Error::Failed(failure),
        };
        BatchItem { key, replayed, result: Err(error) }
    }
}
