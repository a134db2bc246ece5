//! A write's entry in the journal, from before its first byte until the call ends or is dropped.

use std::sync::Arc;
use std::time::Duration;

use surefoot_rules::{CallEnd, Doubt, RequestMatch, Settlement, retention_left};

use super::{Call, Setup};
use crate::contract::RetryClass;
use crate::state::journal::{Begun, Hold, Record};
use crate::state::region::Route;
use crate::util::parts::{Batches, Part};
use crate::util::sync::lock;
use crate::values::intent::{self, Data, Origin};
use crate::{ErrorKind, Event, Failure, Intent, Outcome, StopReason};

pub(super) struct Entry {
    pub intent: Intent,
    pub hold: Box<dyn Hold>,
    /// What an earlier call left under this key.
    pub earlier: Option<Record>,
    /// The entry belongs to a different request with the same key, so a refusal of this request
    /// must not settle it.
    pub foreign: bool,
}

impl Call {
    /// Stores the intent, and refuses to go on if the server might execute it a second time.
    pub(super) async fn open_entry(&mut self, setup: &Setup) -> Result<(), Box<Failure>> {
        let intent = match self.resumed.clone() {
            Some(resumed) => {
                self.check_context(&resumed, setup)?;
                match resumed.0.origin {
                    Some(_) => resumed,
                    None => self.placed_intent(setup)?,
                }
            }
            None => self.placed_intent(setup)?,
        };

        if self.ledgers.batch().is_some() {
            Batches::run_async(|| self.open_item_keys(&intent, setup)).await?;
        }
        let intent = intent.sent_since(self.first_sent);
        let Begun { hold, earlier } = self.store(&intent).await?;
        let request = earlier.as_ref().map(|record| record.intent.compare(&intent));
        self.journal_was_read = true;
        let foreign = request == Some(RequestMatch::Different);
        let entry = self.entry.insert(Entry { intent, hold, earlier: earlier.clone(), foreign });
        let Some(record) = earlier else {
            let is_new = self.resumed.as_ref().is_none_or(|resumed| resumed.0.origin.is_none());
            if let Some(presented) = setup.presented.as_ref().filter(|_| is_new) {
                lock(&self.context.session).begin(entry.intent.0.id.clone(), presented.mark);
            }
            return Ok(());
        };

        self.first_sent = self.first_sent.min(record.intent.first_sent());
        entry.intent = entry.intent.sent_since(self.first_sent);
        let request = match request {
            Some(RequestMatch::Same) if !self.has_own_credential() => RequestMatch::Same,
            _ if foreign => RequestMatch::Different,
            _ => RequestMatch::Uncertain,
        };
        self.ledgers.record_earlier_call(request, record.applied);
        let allowed = match self.resumed.is_some() && record.running {
            true => Err(resend_refused(StopReason::Locked, "wait for that call to end")),
            false => {
                self.check_context(&record.intent, setup).and_then(|()| self.check_retention())
            }
        };
        if allowed.is_err()
            && let Some(entry) = &mut self.entry
        {
            // The error must carry the earlier call's intent, which has the region and principal to
            // resume with.
            entry.intent = record.intent;
            self.ledgers.doubt(Doubt::EarlierCall);
        }
        allowed
    }

    /// Handles a token change where the server scopes keys by credential. If the write has
    /// certainly not run, its entry is made again under the new token.
    pub(super) async fn follow_credential(
        &mut self,
        setup: &mut Setup,
    ) -> Result<(), Box<Failure>> {
        let is_fresh = self.ledgers.outcome() == Outcome::NotApplied
            && !self.ledgers.has_open_attempts()
            && self.entry.as_ref().is_none_or(|entry| entry.earlier.is_none());
        let is_same_caller = setup.auth.principal == setup.principal;
        if setup.auth.key_owner == setup.key_owner || !is_fresh || !is_same_caller {
            return Ok(());
        }
        if let Some(entry) = self.entry.take() {
            // If the old entry cannot be removed, the error must carry that intent.
            self.resumed = Some(entry.intent.clone());
            if !self.settle_as(entry, false).await {
                self.ledgers.doubt(Doubt::StillPending);
                return Ok(());
            }
            self.resumed = None;
        }
        setup.key_owner.clone_from(&setup.auth.key_owner);
        match self.operation.kind.writes() {
            true => self.open_entry(setup).await,
            false => Ok(()),
        }
    }

    /// Whether the call has a credential in its own headers. That is neither stored nor part of the
    /// principal, so the journal cannot tell whether an earlier call had the same.
    fn has_own_credential(&self) -> bool {
        let defaults = &self.context.options.headers;
        self.message.headers.iter().any(|(name, value)| {
            let is_this = |(held, text): &(String, String)| name == held.as_str() && value == text;
            value.is_sensitive() && !defaults.iter().any(is_this)
        })
    }

    /// How much longer the key may be sent. `None` if there is no key for a server to forget.
    pub(super) fn time_to_resend(&self) -> Option<Duration> {
        if self.operation.retry != RetryClass::Keyed {
            return None;
        }
        let keys = self.operation.idempotency.as_ref();
        let keys = keys.or_else(|| self.context.contract().idempotency.as_ref()?.value());
        let retention = keys.and_then(|keys| keys.retention).map(|period| period.0);
        let now = self.context.shared.clock.wall();
        Some(retention_left(self.first_sent, now, retention).unwrap_or_default())
    }

    /// Whether the server may have seen the key already.
    pub(super) fn is_resend(&self) -> bool {
        let found_earlier = self.entry.as_ref().is_some_and(|entry| entry.earlier.is_some())
            || self.item_keys.iter().any(|key| key.is_known);
        self.requests > 0 || self.resumed.is_some() || found_earlier
    }

    /// Refuses a resend of a key that the server may have forgotten.
    pub(super) fn check_retention(&self) -> Result<(), Box<Failure>> {
        if self.time_to_resend().is_none_or(|left| !left.is_zero()) {
            return Ok(());
        }
        let earlier = self.entry.as_ref().and_then(|entry| entry.earlier.as_ref());
        let remedy = match self.ledgers.outcome() {
            Outcome::Applied => "a new write needs a new key",
            _ if earlier.is_some_and(|record| record.applied) => {
                "a write with this key was applied; ask the server whether it was this one"
            }
            _ => "ask the server whether the write happened, then dismiss the intent",
        };
        Err(resend_refused(StopReason::RetentionExpired, remedy))
    }

    pub(super) fn check_context(
        &self,
        earlier: &Intent,
        setup: &Setup,
    ) -> Result<(), Box<Failure>> {
        let remedy = match &earlier.0.origin {
            _ if earlier.0.tenant != self.context.options.tenant => {
                "the write was for another tenant; use a client for that one".to_owned()
            }
            Some(Origin { place, .. }) if !place.is_same(&setup.route.place) => {
                let there = place.region.as_ref().map(|region| format!(" in `{region}`"));
                let there = there.unwrap_or_default();
                format!("the write went to {}{there}; use a client for that", place.endpoint)
            }
            Some(Origin { principal, .. }) if *principal != setup.key_owner => {
                match setup.key_owner == setup.principal {
                    true => "the write was by another principal; use its credential, or the same `principal`",
                    false => "the server knows the key only with the token that first sent it; use that",
                }
                .to_owned()
            }
            _ => return Ok(()),
        };
        Err(resend_refused(StopReason::ContextChanged, &remedy))
    }

    fn placed_intent(&self, setup: &Setup) -> Result<Intent, Box<Failure>> {
        let place = &setup.route.place;
        let id = match self.id_for_key(&place.api) {
            Some(id) => id,
            None => self.context.shared.new_uuid()?,
        };
        let origin = Origin { place: place.clone(), principal: setup.key_owner.clone() };
        Ok(Intent(Arc::new(Data { origin: Some(origin), ..self.intent_data(id) })))
    }

    /// The intent of a call that failed before it had a region and a credential, and is in doubt
    /// only because an earlier run may have used the caller's key.
    pub(super) fn unplaced_intent(&self) -> Intent {
        let base = &self.context.shared.base_url;
        let id = self.id_for_key(&Route::new(base, base.clone(), None).place.api);
        Intent(Arc::new(self.intent_data(id.unwrap_or_default())))
    }

    fn id_for_key(&self, api: &str) -> Option<String> {
        let key = self.key.as_ref().filter(|_| self.operation.retry == RetryClass::Keyed)?;
        Some(self.id_for(api, &key.text))
    }

    pub(super) fn id_for(&self, api: &str, key: &str) -> String {
        let tenant = self.context.options.tenant.as_deref().unwrap_or_default();
        intent::id_for_key(api, self.method.as_str(), &self.message.target, tenant, key)
    }

    fn intent_data(&self, id: String) -> Data {
        Data {
            id: id.into(),
            operation: self.operation.clone(),
            key: self.key.clone(),
            tenant: self.context.options.tenant.clone(),
            origin: None,
            first_sent: self.first_sent,
            message: Some(self.message.clone()),
            fingerprints: Default::default(),
        }
    }

    /// Tells the journal how the write ended, and returns its intent.
    pub(super) async fn close_entry(&mut self) -> Option<Intent> {
        let entry = self.entry.take()?;
        let intent = entry.intent.clone();
        if let Settlement::Settled { applied } = entry.settlement(self.ledgers.outcome(), true)
            && !self.settle_as(entry, applied).await
        {
            self.ledgers.doubt(Doubt::StillPending);
        }
        Some(intent)
    }

    /// Returns false if the entry is still pending.
    pub(super) async fn settle_as(&mut self, entry: Entry, applied: bool) -> bool {
        if applied {
            self.undelivered = Some(entry.intent.clone());
        }
        let settled = self.settle(entry.hold, applied).await;
        settled.map_err(|error| self.report_journal_fault(&entry.intent, error.0)).is_ok()
    }

    pub(super) fn report_journal_fault(&self, intent: &Intent, message: String) {
        self.report(|| Event::JournalFailed {
            operation: intent.operation().to_owned(),
            intent_id: intent.id().to_owned(),
            message,
        });
    }
}

impl Entry {
    /// An earlier call settled it as applied.
    pub(super) fn was_applied(&self) -> bool {
        self.earlier.as_ref().is_some_and(|record| record.applied)
    }

    fn settlement(&self, outcome: Outcome, is_delivered: bool) -> Settlement {
        CallEnd { outcome, is_delivered, is_foreign: self.foreign }.settlement()
    }
}

/// A call whose future is dropped leaves its write pending, unless that certainly did not happen.
impl Drop for Call {
    fn drop(&mut self) {
        if let Some(intent) = self.undelivered.take() {
            self.context.shared.journal.restore(self.context.shared.for_journal(&intent));
            self.report_unknown(&intent);
        }
        let Some(entry) = self.entry.take() else { return };
        self.ledgers.abandon_attempts(None);
        match entry.settlement(self.ledgers.outcome(), false) {
            Settlement::Settled { applied } => drop(entry.hold.settle(applied)),
            _ if entry.was_applied() && self.ledgers.outcome() == Outcome::Applied => {}
            _ => {
                drop(entry.hold);
                self.report_unknown(&entry.intent);
            }
        }
    }
}

pub(super) fn resend_refused(stop: StopReason, remedy: &str) -> Box<Failure> {
    Failure::new(ErrorKind::ResendRefused, format!("nothing was sent: {remedy}")).stopped(stop)
}
