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

// WebAssembly has one thread, and shares the code that other hosts run on many.
#![cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]

pub mod auth;
mod batch;
mod body;
mod budget;
mod call;
mod cancel;
mod client;
mod cursor;
mod digest;
mod download;
mod encode;
mod envelope;
mod error;
mod event;
pub mod fields;
mod hex;
mod intent;
mod invalid;
pub mod journal;
mod json;
pub mod log;
mod long_running;
mod meta;
mod millis;
#[cfg(feature = "typed")]
pub mod model;
#[cfg(feature = "native")]
pub mod native;
mod options;
mod pacing;
mod paging;
mod payload;
pub mod platform;
mod problem;
mod process;
mod reconnect;
mod region;
mod request;
mod response;
mod saved;
mod session;
mod streams;
mod sync;
pub mod testing;
pub mod trace;
pub mod transport;
#[cfg(feature = "typed")]
pub mod typed;
mod uri;

pub use auth::Credential;
pub use batch::{BatchItem, BatchResults};
pub use body::{Body, Source};
pub use cancel::Cancel;
pub use client::{Client, ClientBuilder};
pub use cursor::Cursor;
pub use download::Download;
pub use envelope::Identity;
pub use error::{Error, Failure, UnknownOutcomeError};
pub use event::Event;
pub use intent::Intent;
pub use invalid::Invalid;
pub use long_running::{OperationHandle, OperationStatus, SavedOperation, Watch};
pub use meta::Meta;
pub use options::{Direction, Options, Progress};
pub use paging::{Items, Page, Pages};
pub use region::{Failover, Region};
pub use request::Request;
pub use response::Response;
pub use streams::{EventStream, StreamEvent};
pub use surefoot_contract as contract;
pub use surefoot_rules::{BudgetPolicy, ErrorKind, Outcome, RetryPolicy, StopReason};
pub use uri::Url;

/// Property tests take the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
