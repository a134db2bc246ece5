//! The write that each task is making, for the error that it gets if the module traps.

use std::cell::{Cell, RefCell};

use surefoot_bridge as bridge;
use wasm_bindgen::prelude::*;

use crate::client::Intent;

thread_local! {
    static RUNNING: Cell<usize> = const { Cell::new(0) };
    static WRITES: RefCell<Vec<Option<bridge::Intent>>> = const { RefCell::new(Vec::new()) };
}

pub fn enter(task: u32) {
    RUNNING.set(task as usize);
}

pub fn record(intent: &bridge::Intent) {
    WRITES.with_borrow_mut(|writes| {
        let task = RUNNING.get();
        writes.resize(writes.len().max(task + 1), None);
        writes[task] = Some(intent.clone());
    });
}

pub fn forget(task: u32) {
    WRITES.with_borrow_mut(|writes| writes.get_mut(task as usize).and_then(Option::take));
}

/// Safe to call after a trap, since an intent never changes.
#[wasm_bindgen(js_name = intentOfTask)]
pub fn intent_of_task(task: u32) -> Option<Intent> {
    WRITES.with_borrow(|writes| writes.get(task as usize)?.clone().map(Intent))
}
