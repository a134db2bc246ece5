//! Batches: several writes in one request, each with its own key and outcome.
//!
//! A batch is one call, with one deadline, budget and intent. Each round sends again only the items
//! that are worth retrying, and only those in doubt stay in the journal.

mod items;
mod keys;
mod ledger;
mod results;

use std::sync::Arc;

use bytes::Bytes;
use surefoot_rules::{AttemptResult, BatchEnd, Doubt, Ledger, Refusal, Settlement};

pub(super) use self::items::first_given_key;
pub(super) use self::keys::ItemKey;
pub(super) use self::ledger::BatchLedger;
pub use self::results::{BatchItem, BatchResults};
use super::{AttemptError, Call, Setup, Success};
use crate::contract::{CodeRole, KeyPlacement, Operation};
use crate::util::digest;
use crate::util::parts::{Batches, Part};
use crate::util::sync::lock;
use crate::values::intent::{Data, Key, Message};
use crate::wire::{encode, json};
use crate::{Error, ErrorKind, Failure, Intent, Invalid, Response};

/// If the call is a batch, gives every item its key before the bytes become part of the intent.
pub(super) fn open(
    operation: &Operation,
    message: &mut Arc<Message>,
    key: Option<&Key>,
    streams: bool,
    request: &Ledger,
) -> Result<Option<Box<BatchLedger>>, Invalid> {
    let Some(batch) = &operation.batch else { return Ok(None) };
    if !operation.kind.writes() {
        return Err(Invalid("a batch is made of writes; declare it as a mutation".into()));
    }
    let Some((body, key)) = message.payload.as_bytes().filter(|_| !streams).zip(key) else {
        return Err(Invalid("a batch is sent and answered as JSON in memory".into()));
    };
    let (ledger, items) = Batches::run(|| {
        let ledger = BatchLedger::new(batch, body, &key.text, request.situation(false))?;
        ledger.open_items(body).map(|items| (Box::new(ledger), items))
    })?;
    Arc::make_mut(message).payload = items.into();
    Ok(Some(ledger))
}

impl Call {
    /// Reads the items' results from a successful reply. If some are worth retrying, the attempt
    /// counts as failed, and the next has only those.
    pub(super) fn take_results(
        &mut self,
        setup: &mut Setup,
        success: Success,
        redirected: bool,
    ) -> Result<Success, AttemptError> {
        let Some(batch) = self.ledgers.batch_mut() else { return Ok(success) };
        let reply = Response::new(success.reply.meta.clone(), success.body.clone());
        let again = batch.read(&reply, self.context.contract(), redirected);
        let (status, is_waiting) = (reply.meta.status, batch.is_only_waiting());
        self.mark_as_begun_now(self.entry.as_ref().map(|entry| &entry.intent));
        let Some(failure) = again else { return Ok(success) };
        let running =
            Refusal { status: 409, role: Some(CodeRole::InProgress), ..Refusal::default() };
        // The items' results are already in their ledgers. This one only tells the retry rules how
        // to schedule the next round.
        let (result, failure) = match self.next_round(setup) {
            Ok(()) if is_waiting => (AttemptResult::Refused(running), failure),
            Ok(()) => (AttemptResult::UnusableReply { status, retryable: true }, failure),
            Err(obstacle) => (AttemptResult::UnusableReply { status, retryable: false }, obstacle),
        };
        Err(AttemptError::new(result, failure))
    }

    /// Prepares the request for the items that are left. It presents the state token from the round
    /// before.
    fn next_round(&mut self, setup: &mut Setup) -> Result<(), Box<Failure>> {
        self.message = self.with_items(BatchLedger::open_items)?;
        let given = self.context.options.state_token.as_deref();
        let mut presented = lock(&self.context.session).present(&setup.route.place, None, given)?;
        let may_replay = self.ledgers.batch().is_some_and(|batch| batch.may_replay());
        match setup.presented.as_ref().filter(|_| may_replay) {
            Some(last) => presented.mark = presented.mark.replaying(last.mark),
            None => self.ledgers.begin_round(),
        }
        setup.presented = Some(presented);
        setup.headers = self.shared_headers(setup.presented.as_ref(), &setup.url)?.0;
        Ok(())
    }

    /// The request with only some of its items. If the request has a key of its own it gets a new
    /// one, since the old would only replay the stored reply. The items' keys prevent repeats.
    fn with_items(
        &self,
        select: fn(&BatchLedger, &[u8]) -> Result<Bytes, Invalid>,
    ) -> Result<Arc<Message>, Box<Failure>> {
        let Some((batch, body)) = self.ledgers.batch().zip(self.message.payload.as_bytes()) else {
            return Ok(self.message.clone());
        };
        let (mut message, mut body) = (Message::clone(&self.message), select(batch, body)?);
        if let Some(idempotency) = &self.operation.idempotency {
            let key = self.context.shared.new_uuid()?;
            match idempotency.placement() {
                KeyPlacement::Body(at) => body = json::set(&body, at, &json::quote(&key))?.into(),
                KeyPlacement::Header(name) => {
                    encode::set_key_header(&mut message.headers, name, idempotency, &key)?;
                }
            }
        }
        message.payload = body.into();
        Ok(Arc::new(message))
    }

    pub(crate) async fn run_batch(mut self) -> Result<BatchResults, Error> {
        let last = match self.drive().await {
            Ok(_) => Failure::new(ErrorKind::Decode, "the reply has no results"),
            Err(failure) => failure,
        };
        let intent = self.close_batch_entry().await;
        self.panics().around(self.close_item_keys(intent.as_ref())).await;
        self.mark_as_begun_now(intent.as_ref());
        // The response is used only to decode applied items, so it gets the request's verdict and
        // not the items' combined one.
        let (verdict, settled) = (self.ledgers.request().verdict(), self.undelivered.clone());
        let error = self.conclude(last, intent.clone());
        let results = self.ledgers.take_batch().zip(error.intent().or(intent.as_ref()));
        let results = results.and_then(|(batch, intent)| batch.into_results(&error, intent));
        let mut results = results.ok_or(error)?;
        (results.response.meta.verdict, results.response.meta.settled) = (verdict, settled);
        Ok(results)
    }

    /// Notes that the write begins here in the session's history. Otherwise, on a resume, the token
    /// from this batch's own reply would look like that of a later write, and the new token would
    /// be ignored.
    fn mark_as_begun_now(&self, intent: Option<&Intent>) {
        if let Some(intent) =
            intent.filter(|_| self.ledgers.batch().is_some_and(BatchLedger::has_results))
        {
            let mut session = lock(&self.context.session);
            let mark = session.view.present(None).mark;
            session.begin(intent.0.id.clone(), mark);
        }
    }

    /// Tells the journal how the batch ended. Returns the intent to resume: the whole batch, or
    /// only its unknown items.
    async fn close_batch_entry(&mut self) -> Option<Intent> {
        let (batch, entry) = (self.ledgers.batch()?, self.entry.as_ref()?);
        let whole = entry.intent.clone();
        let end = BatchEnd {
            outcome: self.ledgers.outcome(),
            was_sent: self.retries.attempts_made() > 0,
            is_partial: batch.has_results() && batch.is_mixed(),
            is_unlisted: entry.foreign || entry.was_applied(),
        };
        let left = match end.settlement() {
            Settlement::Pending => Some(whole.clone()),
            Settlement::Settled { applied } => {
                self.settle_entry(applied).await.then(|| whole.clone())
            }
            Settlement::Split { settles_whole } => match self.split_off_unknown(&whole).await {
                Ok(rest) if !settles_whole || rest.id() == whole.id() => Some(rest),
                Ok(rest) => self.settle_entry(true).await.then_some(rest),
                Err(failure) => {
                    self.report_journal_fault(&whole, failure.message);
                    None
                }
            },
        };
        self.entry = None;
        if left.is_none() {
            self.ledgers.doubt(Doubt::StillPending);
        }
        left.or(Some(whole))
    }

    /// Makes the unknown items a pending intent of their own.
    async fn split_off_unknown(&self, whole: &Intent) -> Result<Intent, Box<Failure>> {
        let message = self.with_items(BatchLedger::unknown_items)?;
        let journal = &self.context.shared.journal;
        // A redacted entry has no body to narrow, so the remaining items keep its id and nothing
        // new is stored.
        if journal.is_durable() && whole.storable().is_redacted() {
            return Ok(Intent(Arc::new(Data { message: Some(message), ..Data::clone(&whole.0) })));
        }
        let id = digest::of(&[whole.id(), &hex::encode(message.payload.fingerprint())]).into();
        let rest = Intent(Arc::new(Data { id, message: Some(message), ..Data::clone(&whole.0) }));
        self.recorded(async { journal.begin(rest.clone()).await }).await?;
        Ok(rest)
    }

    /// Returns false if the entry is still pending with this call's items.
    async fn settle_entry(&mut self, applied: bool) -> bool {
        match self.entry.take().filter(|entry| !entry.foreign) {
            Some(entry) => self.settle_as(entry, applied).await,
            None => true,
        }
    }
}
