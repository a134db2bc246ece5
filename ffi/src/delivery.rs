//! Hands a call's result to the host. If the caller is cancelled between a write's success and the
//! result's arrival, nobody learns of it, so the write is put back among the pending ones.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use surefoot_bridge::{self as bridge, Pending, Reply};

use crate::CoreCancel;
use crate::failure::Result;
use crate::runtime::run;

/// One call's result on its way to the host.
#[derive(Default)]
pub(crate) struct Delivery(Mutex<State>);

#[derive(Default)]
struct State {
    /// The reply to a call that succeeded, even if its body was then of no use.
    reply: Option<Reply>,
    /// The caller may never get the result.
    is_abandoned: bool,
}

/// What a call gives when it succeeds.
pub(crate) trait HasReply: Send + 'static {
    fn reply(&self) -> Option<Reply>;
}

/// Runs a call that may be a write. If this is dropped before it returns, the write stays pending.
pub(crate) async fn deliver<T: HasReply>(
    client: &bridge::Client,
    work: Pending<T>,
    cancel: Option<Arc<CoreCancel>>,
) -> Result<T> {
    let delivery = cancel.map(|cancel| cancel.delivery.clone()).unwrap_or_default();
    let mut guard = KeepPendingOnDrop(Some(delivery.clone()));
    let client = client.clone();
    let recorded = async move {
        let result = work.await;
        let reply = result.as_ref().map_or_else(|error| client.accepting_reply(error), T::reply);
        delivery.change(|state| state.reply = reply);
        result
    };
    let result = run(Box::pin(recorded)).await;
    guard.0 = None;
    result
}

impl Delivery {
    pub(crate) fn reply(&self) -> Option<Reply> {
        self.state().reply.clone()
    }

    /// Makes the write pending again: now if the call has ended, and otherwise when it does.
    pub(crate) fn keep_pending(&self) {
        self.change(|state| state.is_abandoned = true);
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        let abandoned = if state.is_abandoned { state.reply.take() } else { None };
        // Unlock first, because the core may call a listener that comes back here.
        drop(state);
        if let Some(reply) = abandoned {
            reply.keep_pending();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct KeepPendingOnDrop(Option<Arc<Delivery>>);

impl Drop for KeepPendingOnDrop {
    fn drop(&mut self) {
        if let Some(delivery) = &self.0 {
            delivery.keep_pending();
        }
    }
}

impl HasReply for Reply {
    fn reply(&self) -> Option<Reply> {
        Some(self.clone())
    }
}

impl HasReply for bridge::Sequence {
    fn reply(&self) -> Option<Reply> {
        self.reply()
    }
}

impl HasReply for bridge::Batch {
    fn reply(&self) -> Option<Reply> {
        Some(self.reply.clone())
    }
}

impl HasReply for bridge::Operation {
    fn reply(&self) -> Option<Reply> {
        Some(self.status().reply)
    }
}
