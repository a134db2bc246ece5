//! What the call's ledgers are told, and how their verdict reaches the caller.

use std::sync::Arc;

use futures_util::FutureExt;
use surefoot_rules::{Doubt, Ending, Ledger, Situation, Verdict};

use super::{Call, prepare};
use crate::contract::{Operation, PagingStyle, RetryClass};
use crate::flows::batch::first_given_key;
use crate::values::intent::{self, Data, Key};
use crate::wire::encode;
use crate::{Client, Error, ErrorKind, Event, Failure, Intent, Meta, Outcome, Request};

/// What is known of a call before its first attempt.
pub(super) fn situation(client: &Client, operation: &Operation, key: Option<&Key>) -> Situation {
    Situation {
        writes: operation.kind.writes(),
        class: operation.retry,
        deletes: operation.method == "DELETE",
        caller_key: operation.retry == RetryClass::Keyed && key.is_some_and(|key| key.from_caller),
        sent_before: false,
        overlapped: false,
        resent_unseen: client.shared.transport.may_resend(),
        feed: operation.paging.as_ref().is_some_and(|paging| paging.style == PagingStyle::Feed),
        conflict: client.key_terms(operation).and_then(|keys| keys.conflict),
    }
}

/// The error of a request that was refused before it became a call.
pub(crate) fn refuse(mut request: Request, mut failure: Box<Failure>) -> Error {
    prepare::settle_class(&mut request);
    // No earlier run can have sent a key that is itself unusable.
    let is_usable = |key: &Key| !key.text.trim().is_empty() && !key.text.contains(char::is_control);
    let key = prepare::given_key(&request).filter(is_usable);
    // Making a batch again would give its other items new keys, unless the call has its own.
    let is_whole = key.is_some();
    let key = key.or_else(|| {
        let text =
            first_given_key(request.operation.batch.as_ref()?, encode::fields(&request.body)?)?;
        Some(Key { text: text.into(), from_caller: true })
    });
    let Request { client, operation, .. } = request;
    let ledger = Ledger::new(situation(&client, &operation, key.as_ref()));
    failure.operation.clone_from(&operation.name);
    let mut failure = failure.judged(ledger.verdict());
    let Some(key) = key.filter(|_| failure.outcome == Outcome::Unknown) else {
        return Error::Failed(failure);
    };
    failure.idempotency_key = Some(key.text.to_string());
    failure.catchable_by_kind =
        is_whole && ledger.is_catchable_as(failure.kind) && is_unused(&client, &key.text);
    let (api, tenant) = (client.shared.base_url.as_str(), client.options.tenant.clone());
    let scope = tenant.as_deref().unwrap_or_default();
    failure.in_doubt(Intent(Arc::new(Data {
        id: intent::id_for_key(api, &operation.method, &operation.path, scope, &key.text).into(),
        operation,
        key: Some(key),
        tenant,
        origin: None,
        first_sent: client.shared.clock.wall(),
        message: None,
        fingerprints: Default::default(),
    })))
}

/// Whether a call that never reached the journal can tell that no earlier one used its key. A
/// durable journal also has settled keys, which it does not list.
fn is_unused(client: &Client, key: &str) -> bool {
    let journal = &client.shared.journal;
    let pending = (!journal.is_durable()).then(|| journal.pending().now_or_never()?.ok());
    pending.flatten().is_some_and(|all| all.iter().all(|intent| intent.key() != Some(key)))
}

impl Call {
    /// A batch's is made up of its items'.
    pub(super) fn verdict(&self) -> Verdict {
        self.tally.as_ref().map_or_else(|| self.ledger.verdict(), |tally| tally.verdict())
    }

    pub(super) fn outcome(&self) -> Outcome {
        self.verdict().outcome()
    }

    pub(super) fn record(&mut self, ending: &Ending, overlapped: bool) {
        self.ledger.record(ending, overlapped);
        if let Some(tally) = &mut self.tally {
            tally.record(ending, overlapped);
            // The journal says that an earlier call applied some of these items, but not which.
            let was_applied = self.entry.as_ref().is_some_and(|e| e.was_applied() && !e.foreign);
            if was_applied && matches!(ending, Ending::Refused(_)) {
                tally.doubt(Doubt::EarlierCall);
            }
        }
    }

    pub(super) fn record_redirect(&mut self) {
        self.ledger.record_redirect();
        if let Some(tally) = &mut self.tally {
            tally.record_redirect();
        }
    }

    pub(super) fn doubt(&mut self, why: Doubt) {
        self.ledger.doubt(why);
        if let Some(tally) = &mut self.tally {
            tally.doubt(why);
        }
    }

    /// Ends the attempts that were given up, once their futures are gone and they can send no more.
    pub(super) fn abandon_attempts(&mut self) {
        while let Some((_, connecting)) = self.unrecorded.pop() {
            self.record(&super::in_flight::interrupted(&connecting, false), false);
        }
    }

    /// The call is about to return this reply, by itself or within an error.
    pub(super) fn deliver(&mut self, reply: &mut Meta) {
        (reply.verdict, reply.settled) = (self.verdict(), self.undelivered.take());
    }

    pub(super) fn conclude(&mut self, failure: Box<Failure>, intent: Option<Intent>) -> Error {
        let mut failure = failure.judged(self.verdict());
        failure.operation.clone_from(&self.operation.name);
        failure.attempts = self.attempts.made();
        if self.tally.is_none() {
            failure.kind = self.ledger.reported_kind(failure.kind);
        }
        failure.idempotency_key = self.key.as_ref().map(|key| key.text.to_string());
        match &mut failure.meta {
            Some(reply) => self.deliver(reply),
            None => self.undelivered = None,
        }
        if failure.outcome != Outcome::Unknown {
            return Error::Failed(failure);
        }
        failure.catchable_by_kind = self.is_catchable_as(failure.kind);
        let intent =
            intent.or_else(|| self.resumed.clone()).unwrap_or_else(|| self.unplaced_intent());
        self.report_unknown(&intent);
        failure.in_doubt(intent)
    }

    fn is_catchable_as(&self, kind: ErrorKind) -> bool {
        // Making a batch again would give its other items new keys, unless the call's is the same.
        let is_catchable = self.ledger.is_catchable_as(kind)
            && self.tally.iter().flat_map(|tally| tally.ledgers()).all(|l| l.is_catchable_as(kind));
        is_catchable
            && (self.journal_was_read
                || self.key.as_ref().is_some_and(|key| is_unused(&self.client, &key.text)))
    }

    pub(super) fn report_unknown(&self, intent: &Intent) {
        self.report(|| Event::OutcomeUnknown {
            operation: intent.operation().to_owned(),
            intent_id: intent.id().to_owned(),
            key: intent.key().map(str::to_owned),
        });
    }
}
