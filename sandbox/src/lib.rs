//! A payments API in two regions that keeps the whole of Surefoot's contract.
//!
//! The contract is middleware that reads the API's [document](DOCUMENT); handlers see only
//! payloads. No decision is shared with the client runtime, so that each checks the other.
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

mod archive;
mod conditions;
mod controls;
mod cors;
mod document;
mod error;
mod exporter;
mod handlers;
mod identity;
mod ledger;
mod listener;
mod middleware;
mod problem;
mod quota;
mod replica;
mod routes;
mod sandbox;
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
pub use sandbox::{Info, RegionInfo, Sandbox, Settings};
pub use surefoot_contract::{Kind, StateTokens};
pub use surefoot_payments_api::DOCUMENT;

/// The regions' names, in the order of [`Info::regions`].
pub const REGIONS: [&str; 2] = ["eu-west", "us-east"];
