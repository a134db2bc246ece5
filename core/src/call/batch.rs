//! What the loop does for a batch: it sends fewer items each round, and leaves only those that are
//! in doubt in the journal.

use std::sync::Arc;

use bytes::Bytes;
use surefoot_rules::{BatchClosing, Doubt, Ending, Refusal, Settlement};

use super::{Call, Setback, Setup, Success};
use crate::contract::{CodeRole, KeyPlacement};
use crate::flows::batch::Tally;
use crate::util::sync::lock;
use crate::util::{digest, hex};
use crate::values::intent::{Data, Message};
use crate::wire::{encode, json};
use crate::{BatchResults, Error, ErrorKind, Failure, Intent, Invalid, Response};

impl Call {
    /// Gives every item its key, before the bytes become part of the intent.
    pub(super) fn open_tally(&mut self) -> Result<(), Invalid> {
        let Some(batch) = &self.operation.batch else { return Ok(()) };
        if !self.operation.kind.writes() {
            return Err(Invalid("a batch is made of writes; declare it as a mutation".into()));
        }
        let body = self.message.payload.as_bytes().filter(|_| !self.role.streams);
        let Some((body, key)) = body.zip(self.key.as_ref()) else {
            return Err(Invalid("a batch is sent and answered as JSON in memory".into()));
        };
        let tally = Tally::new(batch, body, &key.text, self.ledger.situation(false))?;
        Arc::make_mut(&mut self.message).payload = tally.open_items(body)?.into();
        self.tally = Some(Box::new(tally));
        Ok(())
    }

    /// Reads the items' results from a successful reply. If some are worth another attempt, that
    /// is a setback, and the next attempt has only those.
    pub(super) fn take_results(
        &mut self,
        setup: &mut Setup,
        (opened, body): Success,
        redirected: bool,
    ) -> Result<Success, Setback> {
        let Some(tally) = &mut self.tally else { return Ok((opened, body)) };
        let reply = Response::new(opened.meta.clone(), body);
        let again = tally.read(&reply, self.client.contract(), redirected);
        let (status, is_waiting) = (opened.meta.status, tally.is_only_waiting());
        self.begin_anew(self.entry.as_ref().map(|entry| &entry.intent));
        let Some(failure) = again else { return Ok((opened, reply.body)) };
        let running =
            Refusal { status: 409, role: Some(CodeRole::InProgress), ..Refusal::default() };
        // The items' ledgers have their results. This ending only decides the next round.
        let (ending, failure) = match self.next_round(setup) {
            Ok(()) if is_waiting => (Ending::Refused(running), failure),
            Ok(()) => (Ending::Spoiled { status, retryable: true }, failure),
            Err(obstacle) => (Ending::Spoiled { status, retryable: false }, obstacle),
        };
        Err(Setback { ending, failure, remedy: None })
    }

    /// A round is a request of its own, which follows the last and so presents its state token.
    fn next_round(&mut self, setup: &mut Setup) -> Result<(), Box<Failure>> {
        self.message = self.with_items(Tally::open_items)?;
        let given = self.client.options.state_token.as_deref();
        let mut presented = lock(&self.client.session).present(&setup.route.place, None, given)?;
        let may_replay = self.tally.as_ref().is_some_and(|tally| tally.may_replay());
        match setup.presented.as_ref().filter(|_| may_replay) {
            Some(last) => presented.mark = presented.mark.replaying(last.mark),
            None => self.ledger.begin_round(),
        }
        setup.presented = Some(presented);
        setup.headers = self.shared_headers(setup.presented.as_ref(), &setup.url)?.0;
        Ok(())
    }

    /// The request with some of its items. Where it has a key of its own, that would only bring
    /// back the stored reply, so it gets another. The items' keys are what protect them.
    fn with_items(
        &self,
        select: fn(&Tally, &[u8]) -> Result<Bytes, Invalid>,
    ) -> Result<Arc<Message>, Box<Failure>> {
        let Some((tally, body)) = self.tally.as_ref().zip(self.message.payload.as_bytes()) else {
            return Ok(self.message.clone());
        };
        let (mut message, mut body) = (Message::clone(&self.message), select(tally, body)?);
        if let Some(idempotency) = &self.operation.idempotency {
            let key = self.client.mint()?;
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
        let ending = match self.drive().await {
            Ok(_) => Failure::new(ErrorKind::Decode, "the reply has no results"),
            Err(failure) => failure,
        };
        let intent = self.close_batch_entry().await;
        self.panics().around(self.close_item_keys(intent.as_ref())).await;
        self.begin_anew(intent.as_ref());
        // The reply is read only for items that were applied, so it has the request's verdict.
        let (verdict, settled) = (self.ledger.verdict(), self.undelivered.clone());
        let error = self.conclude(ending, intent.clone());
        let results = self.tally.take().zip(error.intent().or(intent.as_ref()));
        let results = results.and_then(|(tally, intent)| tally.into_results(&error, intent));
        let mut results = results.ok_or(error)?;
        (results.response.meta.verdict, results.response.meta.settled) = (verdict, settled);
        Ok(results)
    }

    /// The batch's own token must not count as a later write's when it, or the rest of it, is
    /// resumed.
    fn begin_anew(&self, intent: Option<&Intent>) {
        if let Some(intent) = intent.filter(|_| self.tally.iter().any(|tally| tally.has_results()))
        {
            let mut session = lock(&self.client.session);
            let mark = session.view.present(None).mark;
            session.begin(intent.0.id.clone(), mark);
        }
    }

    /// Returns the write that the caller is left with.
    async fn close_batch_entry(&mut self) -> Option<Intent> {
        let (tally, entry) = (self.tally.as_ref()?, self.entry.as_ref()?);
        let whole = entry.intent.clone();
        let closing = BatchClosing {
            outcome: self.outcome(),
            was_sent: self.attempts.made() > 0,
            is_partial: tally.has_results() && tally.is_mixed(),
            is_unlisted: entry.foreign || entry.was_applied(),
        };
        let left = match closing.settlement() {
            Settlement::Pending => Some(whole.clone()),
            Settlement::Settled { applied } => {
                self.settle_entry(applied).await.then(|| whole.clone())
            }
            Settlement::Split { settles_whole } => match self.set_aside_unknown(&whole).await {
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
            self.doubt(Doubt::StillPending);
        }
        left.or(Some(whole))
    }

    /// Makes the unknown items a pending intent of their own.
    async fn set_aside_unknown(&self, whole: &Intent) -> Result<Intent, Box<Failure>> {
        let message = self.with_items(Tally::unknown_items)?;
        let journal = &self.client.shared.journal;
        // An entry without its body cannot be resumed, only settled by the same id.
        if journal.is_durable() && whole.storable().is_redacted() {
            return Ok(Intent(Arc::new(Data { message: Some(message), ..Data::clone(&whole.0) })));
        }
        let id = digest::of(&[whole.id(), &hex::encode(&message.payload.fingerprint())]).into();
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
