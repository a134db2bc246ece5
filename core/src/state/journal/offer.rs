//! Settles the race between a journal that is about to store an intent and a call that gives up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Only one side can take it: the journal, to store the intent, or the call, to withdraw it.
#[derive(Clone, Default)]
pub struct Offer(Arc<AtomicBool>);

impl Offer {
    /// True only for the first to ask.
    pub(crate) fn take(&self) -> bool {
        !self.0.swap(true, Ordering::SeqCst)
    }
}
