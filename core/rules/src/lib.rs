//! The decisions of Surefoot's runtime, as plain functions and small state machines.
//!
//! Nothing here waits, reads a clock, draws a random number or knows of HTTP beyond status codes.
//! Moments are passed in as a [`Duration`](std::time::Duration) since a fixed start. The
//! `surefoot` crate drives these rules and re-exports what applications need of them.

mod budget;
mod ending;
mod kind;
mod outcome;
mod pacer;
mod redirect;
mod resend;
mod retry;
mod view;

pub use budget::{Budget, BudgetPolicy};
pub use ending::{Ending, Refusal, Situation};
pub use kind::{ErrorKind, StopReason};
pub use outcome::Outcome;
pub use pacer::{Admission, Allowance, Pacer, Signal, Ticket};
pub use redirect::{Hop, Redirect};
pub use resend::{Place, within_retention};
pub use retry::RetryPolicy;
pub use view::{Mark, Presented, Sighting, View};
