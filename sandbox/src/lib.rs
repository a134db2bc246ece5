//! A payments API in two regions that keeps the whole of Surefoot's contract.
//!
//! The contract is middleware that follows the API's [document](DOCUMENT); handlers see only
//! payloads. No decision is shared with the client runtime, so that each checks the other.
//! [`server`] puts other handlers behind the same middleware.
//!
//! ```
//! use surefoot_sandbox::{Sandbox, Settings};
//!
//! let sandbox = Sandbox::start(Settings::default())?;
//! sandbox.configure(|conditions| conditions.replica_lag_ms = 500)?;
//! sandbox.stop_region("us-east")?;
//! // Call `sandbox.info().url` with `sandbox.info().token`, then see what really happened:
//! assert!(sandbox.ledger()?.payments.is_empty());
//! # Ok::<(), surefoot_sandbox::Error>(())
//! ```

#![warn(missing_docs)]

mod api;
mod archive;
mod conditions;
mod controls;
mod cors;
mod error;
mod identity;
mod ledger;
mod listener;
mod middleware;
mod payments;
mod problem;
mod promise;
mod quota;
mod replica;
mod routes;
mod sandbox;
mod service;
mod shared;
mod signing;
mod store;
mod tasks;
mod time;

pub use archive::ArchivedRequest;
pub use conditions::{ClientSupport, Conditions, Quota, Switch};
pub use controls::Controls;
pub use error::Error;
pub use identity::{Client, Role};
pub use ledger::{Execution, Ledger, LedgerPayment, RegionUsage};
pub use promise::{Broken, Promise};
pub use sandbox::{Info, RegionInfo, Sandbox, Settings};
pub use surefoot_contract::{Kind, StateTokens};
pub use surefoot_payments_api::DOCUMENT;

/// What it takes to serve another API through the middleware: its description, an
/// [`Api`](server::Api), and its handlers, a [`Service`](server::Service). Give both to
/// [`Sandbox::serve`].
pub mod server {
    pub use crate::api::{Api, Limits, Operation, Rules, Scope, Work};
    pub use crate::problem::{ErrorReply, Failure, Problem};
    pub use crate::service::{Content, Context, Event, Incoming, Payload, Service, Source};
    pub use crate::service::{put, take};
    pub use crate::store::{Queries, json_in};
}

/// The regions' names, in the order of [`Info::regions`].
pub const REGIONS: [&str; 2] = ["eu-west", "us-east"];
