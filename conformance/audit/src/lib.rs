//! Asks a live server whether its document is true.
//!
//! A *probe* sends requests and judges the replies, and an *observer* judges every reply that any
//! probe gets. Each verdict is filed under a *check*. To add one, name it in `check.rs`, write the
//! probe or the observer, and call it from `probes.rs` or `observers.rs`.
//!
//! No probe has to be careful. The core encodes its requests, `arguments` gives a write only
//! objects that the audit made, and `gate` is the one way to the network.

#![warn(missing_docs)]

mod arguments;
mod check;
mod exchange;
mod findings;
mod gate;
mod identity;
mod inputs;
mod ledger;
mod mend;
mod observers;
mod operation;
mod plan;
mod probes;
mod random;
mod report;
mod secrets;
mod session;
mod settings;

pub use inputs::Inputs;
pub use plan::{Audit, Invalid};
pub use report::{Exchange, Finding, Made, Message, Report, Verdict, junit, text};
pub use settings::{Credentials, Limits, Progress, Settings};
