//! Stopping a wait: by cancellation, or by the clock.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use event_listener::EventListener;
use pin_project_lite::pin_project;

use crate::host::platform::{BoxFuture, Clock};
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
pub(crate) fn within<'a, F: Future>(
    cancels: &'a [Cancel],
    clock: &'a dyn Clock,
    limit: Option<Duration>,
    work: F,
) -> Within<'a, F> {
    Within {
        work,
        interrupts: Interrupts { cancels, clock, limit, listeners: Vec::new(), timer: None },
    }
}

pin_project! {
    /// An `async fn` would hold its work twice, and be compiled whole for each type of work.
    pub(crate) struct Within<'a, F> {
        #[pin]
        work: F,
        interrupts: Interrupts<'a>,
    }
}

/// Most work is ready at once, so the listeners and the timer are made only when it has to wait.
struct Interrupts<'a> {
    cancels: &'a [Cancel],
    clock: &'a dyn Clock,
    limit: Option<Duration>,
    listeners: Vec<EventListener>,
    timer: Option<BoxFuture<'static, ()>>,
}

impl<F: Future> Future for Within<'_, F> {
    type Output = Result<F::Output, Interrupt>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        if this.interrupts.is_cancelled() {
            return Poll::Ready(Err(Interrupt::Cancelled));
        }
        match this.work.poll(cx) {
            Poll::Ready(value) => Poll::Ready(Ok(value)),
            Poll::Pending => this.interrupts.poll(cx).map(Err),
        }
    }
}

impl Interrupts<'_> {
    fn is_cancelled(&self) -> bool {
        self.cancels.iter().any(Cancel::is_cancelled)
    }

    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Interrupt> {
        for cancel in &self.cancels[self.listeners.len()..] {
            self.listeners.push(cancel.0.listeners.listen());
        }
        // A handle that was raised before its listener was made will not notify it.
        if self.is_cancelled()
            || self.listeners.iter_mut().any(|listener| Pin::new(listener).poll(cx).is_ready())
        {
            return Poll::Ready(Interrupt::Cancelled);
        }
        let Some(limit) = self.limit else { return Poll::Pending };
        let timer = self.timer.get_or_insert_with(|| self.clock.sleep_until(limit));
        timer.as_mut().poll(cx).map(|()| Interrupt::Timeout)
    }
}
