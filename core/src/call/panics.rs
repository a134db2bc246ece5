//! Keeps a panic from taking a write's outcome with it, where the caller cannot unwind.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use futures_util::FutureExt;

use super::Call;
use crate::Event;

/// The panic's own message is left out, because it may quote a secret.
pub(super) const MESSAGE: &str = "the runtime panicked; please report this";

/// See [`ClientBuilder::contain_panics`](crate::ClientBuilder::contain_panics).
#[derive(Clone, Copy)]
pub(super) struct Panics {
    are_contained: bool,
}

impl Panics {
    /// `None` if `work` panicked.
    pub(super) fn around<F: Future>(self, work: F) -> impl Future<Output = Option<F::Output>> {
        AssertUnwindSafe(work).catch_unwind().map(move |ended| self.caught(ended))
    }

    fn caught<T>(self, ended: Result<T, Box<dyn Any + Send>>) -> Option<T> {
        match ended {
            Err(panic) if !self.are_contained => resume_unwind(panic),
            ended => ended.ok(),
        }
    }
}

impl Call {
    pub(super) fn panics(&self) -> Panics {
        Panics { are_contained: self.context.shared.contains_panics }
    }

    /// Emits an event as the call ends. A listener that panics must not replace the call's result.
    pub(super) fn report(&self, event: impl FnOnce() -> Event) {
        self.panics().caught(catch_unwind(AssertUnwindSafe(|| self.context.emit(event))));
    }
}
