//! The decisions of Surefoot's runtime, as plain functions and small state machines.
//!
//! Nothing here waits, reads a clock, draws a random number or touches a connection.
//! Moments are passed in as a [`Duration`](std::time::Duration) since a fixed start. The
//! `surefoot` crate drives these rules and re-exports what applications need of them.

mod budget;
mod empty_pages;
mod ending;
mod entry;
mod gateway;
mod keying;
mod kind;
mod ledger;
mod pacer;
mod recent_writes;
mod redirect;
mod remedy;
mod resend;
mod retry;
mod sighting;
mod verdict;
mod view;

pub use budget::{Budget, BudgetPolicy, BudgetWait, InFlight};
pub use empty_pages::EmptyPages;
pub use ending::{Advice, Ending, Refusal, Situation};
pub use entry::{BatchClosing, Closing, Likeness, Settlement};
pub use gateway::Expected;
pub use keying::{DeclaredKey, KeyRequest, Keying};
pub use kind::{ErrorClass, ErrorKind, StopReason};
pub use ledger::Ledger;
pub use pacer::{Admission, Allowance, Pacer, Signal, Ticket};
pub use redirect::{Hop, Redirect};
pub use remedy::{Remedies, Remedy};
pub use resend::{Place, retention_left};
pub use retry::{Attempts, Cost, RetryPolicy, SlowAttempt};
pub use sighting::{EarlierCall, TokenReply};
pub use verdict::{Doubt, Outcome, Verdict};
pub use view::{Mark, Presented, Sighting, View};
