//! Reads the standard header fields of a reply. What is malformed is passed over, never an error.
//!
//! A moment is a [`Duration`](std::time::Duration) since the Unix epoch.

mod deprecation;
mod limits;
mod list;
mod support;
mod time;
mod timing;
mod trace;

pub use deprecation::Deprecation;
pub(crate) use deprecation::deprecation;
pub use limits::RateLimit;
pub(crate) use limits::rate_limits;
pub(crate) use list::link;
pub(crate) use support::client_support;
pub use support::{ClientSupport, SupportStatus};
pub(crate) use time::{any_seconds, retry_after};
pub use timing::Timing;
pub(crate) use timing::{cost, server_timing};
pub use trace::TraceParent;

#[cfg(test)]
mod tests;
