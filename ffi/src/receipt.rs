//! A write that has ended, on its way to a caller who may no longer be there.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use surefoot_bridge::{self as bridge, Pending, Reply};

use crate::CoreCancel;
use crate::failure::Result;
use crate::runtime::run;

#[derive(Default)]
pub(crate) struct Receipt(Mutex<State>);

#[derive(Default)]
struct State {
    /// The reply to a call that succeeded, even if its body was then of no use.
    reply: Option<Reply>,
    is_lost: bool,
}

/// What a call gives when it succeeds.
pub(crate) trait Answer: Send + 'static {
    fn reply(&self) -> Option<Reply>;
}

/// Runs a call that may be a write. If this is dropped before it returns, the write stays pending.
pub(crate) async fn deliver<T: Answer>(
    client: &bridge::Client,
    work: Pending<T>,
    cancel: Option<Arc<CoreCancel>>,
) -> Result<T> {
    let receipt = cancel.map(|cancel| cancel.receipt.clone()).unwrap_or_default();
    let mut in_transit = InTransit(Some(receipt.clone()));
    let client = client.clone();
    let noted = async move {
        let result = work.await;
        let reply = result.as_ref().map_or_else(|error| client.accepting_reply(error), T::reply);
        receipt.change(|state| state.reply = reply);
        result
    };
    let result = run(Box::pin(noted)).await;
    in_transit.0 = None;
    result
}

impl Receipt {
    pub(crate) fn reply(&self) -> Option<Reply> {
        self.state().reply.clone()
    }

    /// It takes effect now, or else as soon as the call has ended.
    pub(crate) fn keep_pending(&self) {
        self.change(|state| state.is_lost = true);
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        let lost = if state.is_lost { state.reply.take() } else { None };
        // The core may now call a listener, which may do anything.
        drop(state);
        if let Some(reply) = lost {
            reply.keep_pending();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct InTransit(Option<Arc<Receipt>>);

impl Drop for InTransit {
    fn drop(&mut self) {
        if let Some(receipt) = &self.0 {
            receipt.keep_pending();
        }
    }
}

impl Answer for Reply {
    fn reply(&self) -> Option<Reply> {
        Some(self.clone())
    }
}

impl Answer for bridge::Sequence {
    fn reply(&self) -> Option<Reply> {
        self.reply()
    }
}

impl Answer for bridge::Batch {
    fn reply(&self) -> Option<Reply> {
        Some(self.reply.clone())
    }
}

impl Answer for bridge::Operation {
    fn reply(&self) -> Option<Reply> {
        Some(self.status().reply)
    }
}
