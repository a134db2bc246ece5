//! The journal's memory of keys that the caller puts on a batch's items.
//!
//! A later run may send such a key in another batch, so each has an entry of its own, which says
//! when and where it was first sent. It is not a write to resolve, and is never listed as pending.

use std::sync::Arc;

use futures_util::future::join_all;

use crate::call::journal_entry::resend_refused;
use crate::call::{Call, Setup, journal_wait};
use crate::contract::RetryClass;
use crate::state::journal::{Begun, Hold};
use crate::values::intent::{Data, ITEM_KEY, Key};
use crate::{Failure, Intent, Outcome, StopReason};

pub(crate) struct ItemKey {
    index: usize,
    hold: Box<dyn Hold>,
    /// An earlier call may have sent it.
    pub is_known: bool,
}

impl Call {
    /// Stores the keys, and refuses the batch if the server might execute an item a second time.
    pub(in crate::call) async fn open_item_keys(
        &mut self,
        whole: &Intent,
        setup: &Setup,
    ) -> Result<(), Box<Failure>> {
        let journal = self.context.shared.journal.clone();
        let is_kept = journal.is_durable() && self.operation.retry == RetryClass::Keyed;
        let Some(batch) = self.ledgers.batch().filter(|_| is_kept) else { return Ok(()) };
        let storing = join_all(batch.given_keys().map(|(index, text)| {
            let begun = journal.begin(Intent(Arc::new(Data {
                id: [ITEM_KEY, &self.id_for(&setup.route.place.api, text)].concat().into(),
                key: Some(Key { text: text.into(), from_caller: true }),
                message: None,
                ..Data::clone(&whole.0)
            })));
            async move { (index, begun.await) }
        }));
        // If this is interrupted, entries may be left behind. That is safe: their keys only look
        // older than they are.
        let stored = self.context.within(Some(self.limit()), storing).await;
        let stored = stored.map_err(|interrupt| interrupt.failure("waiting for the journal"))?;

        let mut allowed = Ok(());
        for (index, begun) in stored {
            let checked =
                begun.map_err(journal_wait::not_sent).and_then(|Begun { hold, earlier }| {
                    self.item_keys.push(ItemKey { index, hold, is_known: earlier.is_some() });
                    earlier.map_or(Ok(()), |record| {
                        self.check_earlier_key(index, &record.intent, setup)
                    })
                });
            allowed = allowed.and(checked);
        }
        allowed
    }

    /// Checks an item's key that an earlier call stored. For retention, the batch counts as first
    /// sent when its oldest key was.
    fn check_earlier_key(
        &mut self,
        index: usize,
        earlier: &Intent,
        setup: &Setup,
    ) -> Result<(), Box<Failure>> {
        self.ledgers.doubt_item(index);
        self.first_sent = self.first_sent.min(earlier.first_sent());
        self.check_context(earlier, setup)?;
        self.check_retention().map_err(|_| {
            let key = earlier.key().unwrap_or_default().escape_default();
            let remedy = format!("ask the server about the item `{key}`, and leave it out");
            resend_refused(StopReason::RetentionExpired, &remedy)
        })
    }

    /// Keeps the keys that the server may have executed, or may when the batch is resumed.
    pub(super) async fn close_item_keys(&mut self, stored: Option<&Intent>) {
        let keys = std::mem::take(&mut self.item_keys);
        let Some(batch) = self.ledgers.batch().filter(|_| !keys.is_empty()) else { return };
        // In a resumed batch every key looks like the caller's. The caller's real ones have entries
        // already, so only those are kept.
        let is_first =
            stored.is_some() && self.resumed.as_ref().is_none_or(|r| r.place().is_none());
        let settling: Vec<_> = keys
            .into_iter()
            .map(|ItemKey { index, hold, is_known }| {
                let is_used = batch.outcome_of(index) != Outcome::NotApplied;
                hold.settle(is_used && (is_known || is_first))
            })
            .collect();
        // At worst the keys are kept, which is safe, so the call need not be late for this.
        drop(self.context.within(Some(self.limit()), join_all(settling)).await);
    }
}
