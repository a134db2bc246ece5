//! Events, logs and spans.

pub(crate) mod event;
pub mod log;
pub(crate) mod observers;
pub mod trace;
