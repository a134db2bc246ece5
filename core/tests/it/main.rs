//! The runtime against real sockets. Each test asserts on what the server saw and the caller got.

mod envelope;
mod keys;
mod load;
mod outcomes;
mod regions;
mod routing;
mod sessions;
mod support;
