//! The journal's memory of keys that the caller puts on a batch's items.
//!
//! A later run may send such a key in another batch, so each has an entry of its own, which says
//! when and where it was first sent. It is not a write to resolve, and is never listed as pending.

use std::sync::Arc;

use futures_util::future::join_all;
use surefoot_rules::Doubt;

use super::journal_entry::refusal;
use super::{Call, Setup, journal_wait};
use crate::contract::RetryClass;
use crate::state::journal::{Begun, Hold};
use crate::values::intent::{Data, ITEM_KEY, Key};
use crate::{Failure, Intent, Outcome, StopReason};

pub(super) struct ItemKey {
    /// The item's place in the batch.
    line: usize,
    hold: Box<dyn Hold>,
    /// An earlier call may have sent it.
    pub is_known: bool,
}

impl Call {
    /// Stores the keys, and refuses the batch if the server might execute an item a second time.
    pub(super) async fn open_item_keys(
        &mut self,
        whole: &Intent,
        setup: &Setup,
    ) -> Result<(), Box<Failure>> {
        let journal = self.client.shared.journal.clone();
        let is_kept = journal.is_durable() && self.operation.retry == RetryClass::Keyed;
        let Some(tally) = self.tally.as_ref().filter(|_| is_kept) else { return Ok(()) };
        let storing = join_all(tally.given_keys().map(|(line, text)| {
            let begun = journal.begin(Intent(Arc::new(Data {
                id: [ITEM_KEY, &self.id_for(&setup.route.place.api, text)].concat().into(),
                key: Some(Key { text: text.into(), from_caller: true }),
                message: None,
                ..Data::clone(&whole.0)
            })));
            async move { (line, begun.await) }
        }));
        // An entry that this leaves behind only makes its key look older than it is.
        let stored = self.client.within(Some(self.limit()), storing).await;
        let stored = stored.map_err(|interrupt| interrupt.failure("waiting for the journal"))?;

        let mut allowed = Ok(());
        for (line, begun) in stored {
            let checked =
                begun.map_err(journal_wait::not_sent).and_then(|Begun { hold, earlier }| {
                    self.item_keys.push(ItemKey { line, hold, is_known: earlier.is_some() });
                    earlier.map_or(Ok(()), |record| self.meet_item_key(line, &record.intent, setup))
                });
            allowed = allowed.and(checked);
        }
        allowed
    }

    /// The batch is as old as its oldest key.
    fn meet_item_key(
        &mut self,
        line: usize,
        earlier: &Intent,
        setup: &Setup,
    ) -> Result<(), Box<Failure>> {
        if let Some(tally) = &mut self.tally {
            tally.doubt_item(line);
        }
        self.ledger.doubt(Doubt::EarlierCall);
        self.first_sent = self.first_sent.min(earlier.first_sent());
        self.check_context(earlier, setup)?;
        self.check_retention().map_err(|_| {
            let key = earlier.key().unwrap_or_default().escape_debug();
            let remedy = format!("ask the server about the item `{key}`, and leave it out");
            refusal(StopReason::RetentionExpired, &remedy)
        })
    }

    /// Keeps the keys that the server may have executed, or may when the batch is resumed.
    pub(super) async fn close_item_keys(&mut self, stored: Option<&Intent>) {
        let keys = std::mem::take(&mut self.item_keys);
        let Some(tally) = self.tally.as_ref().filter(|_| !keys.is_empty()) else { return };
        // In a resumed batch even derived keys look like the caller's, whose own are known.
        let is_first =
            stored.is_some() && self.resumed.as_ref().is_none_or(|r| r.place().is_none());
        let settling: Vec<_> = keys
            .into_iter()
            .map(|ItemKey { line, hold, is_known }| {
                let is_used = tally.outcome_of(line) != Outcome::NotApplied;
                hold.settle(is_used && (is_known || is_first))
            })
            .collect();
        // At worst the keys are kept, which is safe, so the call need not be late for this.
        drop(self.client.within(Some(self.limit()), join_all(settling)).await);
    }
}
