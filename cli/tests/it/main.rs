//! The real `surefoot` binary, against real servers on loopback.

mod bad_input;
mod calls;
#[cfg(unix)]
mod conform;
mod documents;
mod outcomes;
mod outside;
mod servers;
mod support;
