//! The conformance kit: cases as data, and the runner that judges a client by them.
//!
//! A [`Case`] scripts servers and lists steps. The runner plays the servers and sends each step to a
//! *driver*, a small program around the SDK under test that speaks the [`protocol`]. Drivers only
//! report; every verdict is reached here. This crate does not link the Surefoot runtime.

#![warn(missing_docs)]

pub mod case;
mod driver;
mod judge;
mod pattern;
pub mod protocol;
pub mod report;
mod run;
mod runner;
mod servers;
mod suite;
mod variables;
mod vector;

pub use case::Case;
pub use driver::{Driver, DriverCommand, DriverError};
pub use report::{CaseResult, Failure, Report, Verdict};
pub use run::{Settings, run};
pub use suite::{Requirement, Suite, SuiteError};

/// The document from which the SDK under test is generated.
pub const OPENAPI: &str = include_str!("../openapi.yaml");
