//! The bridge as a WebAssembly module. `src/` wraps it as the npm package.
//!
//! JavaScript supplies what WebAssembly lacks (the network, timers, storage, signing) through the
//! imports in [`host`]. Every handle is freed by the TypeScript that took it, or by its finaliser.

#![cfg(target_family = "wasm")]

mod call;
mod client;
mod credentials;
mod entropy;
mod host;
mod in_flight;
mod journal;
mod mock;
mod results;
mod setup;
mod tasks;
mod transport;
