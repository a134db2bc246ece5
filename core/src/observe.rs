//! Events, logs and spans.

pub(crate) mod event;
pub mod log;
pub mod trace;
