//! A durable journal, over the host's store.

use std::time::Duration;

use surefoot_bridge::Intent;
use surefoot_bridge::core::journal::{Begun, Hold, Journal, JournalError, Record};
use surefoot_bridge::core::platform::BoxFuture;
use wasm_bindgen::JsValue;

use crate::host;
use crate::tasks::Wait;

pub struct HostJournal(pub host::Store);

struct HostHold {
    lease: host::Lease,
    sent: Intent,
    first: Intent,
}

/// A promise cannot be dropped, so every result reaches its caller, and no entry need be restored.
impl Journal for HostJournal {
    fn begin(&self, intent: Intent) -> BoxFuture<'_, Result<Begun, JournalError>> {
        Box::pin(async move {
            let first_sent_ms = intent.first_sent().as_secs_f64() * 1000.0;
            let lease = self.0.begin(intent.id(), &intent.export(), first_sent_ms);
            let mut hold = Box::new(HostHold { lease, first: intent.clone(), sent: intent });
            let Some(stored) = await_store(hold.lease.earlier()).await?.as_string() else {
                return Ok(Begun { hold, earlier: None });
            };
            hold.first = import(&stored)?;
            let (applied, running) = (hold.lease.applied(), hold.lease.running());
            let earlier = Some(Record { intent: hold.first.clone(), applied, running });
            Ok(Begun { hold, earlier })
        })
    }

    fn pending(&self) -> BoxFuture<'_, Result<Vec<Intent>, JournalError>> {
        Box::pin(async move {
            let stored = host::to_texts(&await_store(self.0.pending()).await?).unwrap_or_default();
            stored.iter().map(|json| import(json)).collect()
        })
    }

    fn dismiss<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<bool, JournalError>> {
        Box::pin(async move { Ok(await_store(self.0.dismiss(id)).await?.is_truthy()) })
    }

    fn forget_settled(&self, before: Duration) -> BoxFuture<'_, Result<usize, JournalError>> {
        Box::pin(async move {
            let count = await_store(self.0.forget_before(before.as_secs_f64() * 1000.0)).await?;
            Ok(count.as_f64().unwrap_or_default() as usize)
        })
    }
}

impl Hold for HostHold {
    fn settle(self: Box<Self>, applied: bool) -> BoxFuture<'static, Result<(), JournalError>> {
        // Keep the request that succeeded, with the time at which its key was first used.
        let settled =
            applied.then(|| self.sent.sent_since(self.first.first_sent()).redacted().export());
        let recorded = await_store(self.lease.settle(settled, self.first.has_caller_key()));
        Box::pin(async move { recorded.await.map(drop) })
    }
}

impl Drop for HostHold {
    fn drop(&mut self) {
        self.lease.release();
    }
}

async fn await_store(answer: JsValue) -> Result<JsValue, JournalError> {
    Wait::on(&answer).await.map_err(JournalError)
}

fn import(json: &str) -> Result<Intent, JournalError> {
    Intent::import(json).map_err(|error| {
        JournalError(["an entry of the journal cannot be read: ", &error.message].concat())
    })
}
