//! Tells a WebAssembly host of each write before it is sent. A trap there runs no destructor, so
//! afterwards the host could not find out which writes were in flight.

use std::cell::Cell;

use crate::Intent;

thread_local!(static OBSERVER: Cell<fn(&Intent)> = const { Cell::new(|_| {}) });

/// `observer` runs within the call, before the write's first attempt.
pub fn observe(observer: fn(&Intent)) {
    OBSERVER.set(observer);
}

pub(super) fn announce(intent: &Intent) {
    OBSERVER.get()(intent);
}
