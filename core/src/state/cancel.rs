//! Stopping a wait: by cancellation, or by the clock.

use std::future::{Future, pending, poll_fn};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use futures_util::future::select_all;

use crate::host::platform::Clock;
use crate::{ErrorKind, Failure, StopReason};

/// Cancels the calls that were given it, from any task or thread.
///
/// Dropping a call's future cancels it too, but only this way does the call return an error that
/// says whether its write happened.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    raised: AtomicBool,
    listeners: event_listener::Event,
}

impl Cancel {
    /// A handle that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels the calls that have this handle or a clone, now and in future.
    pub fn cancel(&self) {
        self.0.raised.store(true, Ordering::SeqCst);
        self.0.listeners.notify(usize::MAX);
    }

    /// Whether [`cancel`](Self::cancel) has been called on it or a clone.
    pub fn is_cancelled(&self) -> bool {
        self.0.raised.load(Ordering::SeqCst)
    }

    /// Completes once [`cancel`](Self::cancel) has been called.
    pub async fn cancelled(&self) {
        let listener = self.0.listeners.listen();
        if !self.is_cancelled() {
            listener.await;
        }
    }
}

/// Why a wait ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interrupt {
    Timeout,
    Cancelled,
}

impl Interrupt {
    /// `doing` completes "timed out …", as in "waiting for the reply".
    pub(crate) fn failure(self, doing: &str) -> Box<Failure> {
        match self {
            Self::Timeout => Failure::new(ErrorKind::Timeout, format!("timed out {doing}"))
                .stopped(StopReason::Deadline),
            Self::Cancelled => {
                Failure::new(ErrorKind::Cancelled, format!("cancelled while {doing}"))
                    .stopped(StopReason::Cancelled)
            }
        }
    }
}

/// Runs `work` until the clock reaches `limit`, or one of `cancels` is raised.
pub(crate) async fn within<T>(
    cancels: &[Cancel],
    clock: &dyn Clock,
    limit: Option<Duration>,
    work: impl Future<Output = T>,
) -> Result<T, Interrupt> {
    let mut work = pin!(work);
    let mut cancelled = pin!(async {
        match cancels {
            [] => pending().await,
            [only] => only.cancelled().await,
            all => drop(select_all(all.iter().map(|one| Box::pin(one.cancelled()))).await),
        }
    });
    // Most work is ready at once, and then needs no timer.
    let mut timer = None;
    poll_fn(|cx| {
        if cancels.iter().any(Cancel::is_cancelled) {
            return Poll::Ready(Err(Interrupt::Cancelled));
        }
        if let Poll::Ready(value) = work.as_mut().poll(cx) {
            return Poll::Ready(Ok(value));
        }
        if cancelled.as_mut().poll(cx).is_ready() {
            return Poll::Ready(Err(Interrupt::Cancelled));
        }
        let Some(limit) = limit else { return Poll::Pending };
        let timer = timer.get_or_insert_with(|| clock.sleep_until(limit));
        timer.as_mut().poll(cx).map(|()| Err(Interrupt::Timeout))
    })
    .await
}
