//! What the core needs from its surroundings: a transport, a clock and randomness.

#[cfg(feature = "native")]
pub mod native;
pub mod platform;
pub mod transport;
