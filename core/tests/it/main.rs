//! The runtime against real sockets. Each test asserts on what the server saw and the caller got.

mod authority;
mod batch_journal;
mod batches;
mod connections;
mod credentials;
mod dpop;
mod envelope;
mod files;
mod fixtures;
mod job;
mod journal;
mod journal_files;
mod keys;
mod load;
mod long_running;
#[cfg(target_os = "linux")]
mod memory;
mod mock;
mod networks;
mod observability;
mod outcomes;
mod pacing;
mod paging;
mod panics;
mod patience;
mod processes;
mod proofs;
mod regions;
mod rig;
mod routing;
mod secrets;
mod sessions;
mod stored;
mod streams;
mod support;
mod test_mode;
