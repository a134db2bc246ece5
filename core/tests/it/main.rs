//! The runtime against real sockets. Each test asserts on what the server saw and the caller got.

mod batch_journal;
mod batches;
mod envelope;
mod files;
mod keys;
mod load;
mod long_running;
#[cfg(target_os = "linux")]
mod memory;
mod outcomes;
mod paging;
mod regions;
mod rig;
mod routing;
mod sessions;
mod streams;
mod support;
mod test_mode;
