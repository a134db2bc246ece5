//! Writes whose outcome is not known, and how they are resolved.

use std::time::Duration;

use crate::call::Call;
use crate::util::parts::{Batches, Part};
use crate::values::intent::ITEM_KEY;
use crate::{BatchResults, Client, Error, ErrorKind, Intent, Meta, Response};

impl Client {
    /// Sends a write again, with the same key and bytes, to learn its outcome.
    ///
    /// Nothing is sent if the server might execute it a second time: when the write has no key,
    /// the key may have been forgotten, or the API, region, tenant or principal is another.
    pub async fn resume(&self, intent: &Intent) -> Result<Response, Error> {
        Call::resuming(self.0.clone(), intent).await?.respond().await
    }

    /// As [`resume`](Self::resume), with a result for each item of the intent.
    pub async fn resume_batch(&self, intent: &Intent) -> Result<BatchResults, Error> {
        if !intent.is_batch() {
            let message = "the intent is not of a batch; use `resume`";
            return Err(Error::not_resumed(intent, ErrorKind::InvalidInput, message));
        }
        let call = Call::resuming(self.0.clone(), intent).await?;
        Batches::run_async(|| call.run_batch()).await
    }

    /// The unresolved writes that no call is working on, oldest first. A client that came from
    /// failover lists only those of its own region.
    pub async fn pending(&self) -> Result<Vec<Intent>, Error> {
        let mut intents = self.0.shared.journal.pending().await?;
        intents.retain(|intent| !intent.id().starts_with(ITEM_KEY));
        if let Some(here) = self.0.region.chosen_place() {
            intents.retain(|intent| intent.place().is_none_or(|place| place.is_same(&here)));
        }
        Ok(intents)
    }

    /// Forgets an unresolved write, once its outcome has been found some other way. Returns false
    /// if it is not pending.
    pub async fn dismiss(&self, intent_id: &str) -> Result<bool, Error> {
        Ok(self.0.shared.journal.dismiss(intent_id).await?)
    }

    /// Makes the journal forget applied writes that were first sent over `age` ago, and says how
    /// many. Nothing then stops one of their keys from being sent after the server has forgotten
    /// it too.
    pub async fn forget_settled(&self, age: Duration) -> Result<usize, Error> {
        let before = self.0.shared.clock.wall().saturating_sub(age);
        Ok(self.0.shared.journal.forget_settled(before).await?)
    }

    /// Puts the write that got this reply back among the pending ones. It is for a binding that
    /// could not hand the result over, as when its caller was cancelled just as the reply came.
    pub fn keep_pending(&self, reply: &Meta) {
        if let Some(intent) = &reply.settled {
            self.0.shared.journal.restore(self.0.shared.for_journal(intent));
        }
    }
}
