//! The runtime under every Surefoot SDK: an API client that never repeats a write by accident,
//! and always says whether it happened.
//!
//! A generated SDK gives it typed methods. It also works without a document:
//!
//! ```no_run
//! use surefoot::{Client, Error, contract::Contract};
//!
//! # async fn pay() -> Result<(), Error> {
//! let client =
//!     Client::builder(Contract::standard()).base_url("http://127.0.0.1:8400").token("…").build()?;
//! let payment = serde_json::json!({ "amount": 2500, "currency": "usd" });
//! let reply = match client.request("POST", "/payments").json(&payment).await {
//!     // The server may have done it. This sends the same key and bytes, now or later.
//!     Err(Error::UnknownOutcome(unknown)) => client.resume(&unknown.intent).await?,
//!     other => other?,
//! };
//! println!("{} after {} attempts", reply.status(), reply.meta().attempts());
//! # Ok(()) }
//! ```

#![warn(missing_docs)]
// WebAssembly has one thread, and shares the code that other hosts run on many.
#![cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]

mod call;
mod client;
mod flows;
mod host;
mod observe;
mod state;
pub mod testing;
mod util;
mod values;
mod wire;

pub use call::batch::{BatchItem, BatchResults};
pub use call::request::Request;
#[cfg(target_family = "wasm")]
pub use call::writes;
pub use client::{Client, ClientBuilder, Failover};
pub use flows::download::Download;
pub use flows::long_running::{OperationHandle, OperationStatus, SavedOperation, Watch};
pub use flows::paging::{Items, Page, Pages};
pub use flows::streams::EventStream;
#[cfg(feature = "native")]
pub use host::native;
pub use host::{platform, transport};
pub use observe::event::Event;
#[cfg(feature = "native")]
#[doc(hidden)]
pub use observe::redaction::Redaction;
pub use observe::{log, trace};
pub use state::auth::Credential;
pub use state::cancel::Cancel;
pub use state::options::{Direction, Options, Progress};
pub use state::{auth, journal};
pub use surefoot_contract as contract;
pub use surefoot_rules::{BudgetPolicy, ErrorClass, ErrorKind, Outcome, RetryPolicy, StopReason};
pub use util::invalid::Invalid;
pub use values::cursor::Cursor;
pub use values::error::{Error, Failure, UnknownOutcomeError};
pub use values::intent::Intent;
pub use values::meta::Meta;
pub use values::region::Region;
pub use values::response::{Decode, Decoder, Response};
pub use values::violation::Violation;
pub use wire::body::Body;
pub use wire::envelope::Identity;
pub use wire::events::StreamEvent;
pub use wire::fields;
pub use wire::payload::Source;
pub use wire::url::Url;

/// Property tests take the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
