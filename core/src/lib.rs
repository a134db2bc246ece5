//! The runtime under every Surefoot SDK.

mod invalid;
pub mod platform;
pub mod transport;

pub use invalid::Invalid;
pub use surefoot_contract as contract;
