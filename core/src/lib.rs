//! The runtime under every Surefoot SDK.

mod body;
mod encode;
pub mod fields;
mod hex;
mod invalid;
mod json;
#[cfg(feature = "typed")]
pub mod model;
#[cfg(feature = "native")]
pub mod native;
mod payload;
pub mod platform;
mod streams;
pub mod transport;
mod uri;

pub use body::{Body, Source};
pub use invalid::Invalid;
pub use surefoot_contract as contract;
pub use uri::Url;

/// Property tests take the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
