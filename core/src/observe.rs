//! Events, logs and spans.

pub(crate) mod event;
pub(crate) mod exchange;
pub mod log;
pub(crate) mod observers;
#[cfg(feature = "native")]
pub(crate) mod redaction;
pub mod trace;
