//! The decisions of Surefoot's runtime, as plain functions and small state machines.
//!
//! Nothing here waits, reads a clock, draws a random number or touches a connection.
//! Moments are passed in as a [`Duration`](std::time::Duration) since a fixed start. The
//! `surefoot` crate drives these rules and re-exports what applications need of them.

#![warn(missing_docs)]

mod attempt;
mod budget;
mod empty_pages;
mod gateway;
mod journal_entry;
mod keying;
mod kind;
mod ledger;
mod pacer;
mod recent_writes;
mod redirect;
mod remedy;
mod resend;
mod retry;
mod session_tokens;
mod token_source;
mod verdict;

pub use attempt::{Advice, AttemptResult, Refusal, Situation};
pub use budget::{Budget, BudgetPolicy, BudgetWait, InFlight};
pub use empty_pages::EmptyPages;
pub use gateway::ExpectedReply;
pub use journal_entry::{BatchEnd, CallEnd, RequestMatch, Settlement};
pub use keying::{DeclaredKey, KeyRequest, Keying};
pub use kind::{ErrorClass, ErrorKind, StopReason};
pub use ledger::Ledger;
pub use pacer::{Admission, Allowance, Pacer, Signal, Ticket};
pub use redirect::{Hop, Redirect};
pub use remedy::{Remedies, Remedy};
pub use resend::{Place, retention_left};
pub use retry::{AttemptKind, Attempts, RetryPolicy, SlowAttempt};
pub use session_tokens::{Mark, Presented, SessionTokens, TokenSource};
pub use token_source::{EarlierCall, TokenReply};
pub use verdict::{Doubt, Outcome, Verdict};
