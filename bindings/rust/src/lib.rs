//! The Rust binding, which generated Rust SDKs stand on.
//!
//! [`model`] reads and writes their types, and [`typed`] gives those types to the core's calls.
//! All of the core is exported here too, so an SDK has one dependency, which it calls `surefoot`.

#![warn(missing_docs)]

pub mod model;
pub mod typed;

pub use surefoot::*;
