//! The bridge as a Python extension module. `python/surefoot/_native.pyi` describes it.
//!
//! A call's future is polled by the Python thread that waits for it. The one thread of our own
//! only moves bytes and wakes callers: it never needs the GIL, so it cannot hang an interpreter
//! that is exiting. Whatever the core wants of Python is queued for the caller; see [`callbacks`].

mod body;
mod call;
mod callbacks;
mod client;
mod credentials;
mod exchange;
mod failure;
mod handles;
mod json;
mod loop_waker;
mod runtime;
mod task;
mod tracer;
mod transport;

/// Python's threads take the core's locks only while attached to the interpreter, and no other is
/// attached while one forks: the GIL sees to that, and a free-threaded Python stops the others.
#[pyo3::pymodule(gil_used = false)]
mod _native {
    #[pymodule_export]
    use crate::{
        body::Body,
        call::{Call, Cancel, Descriptor, check_format},
        callbacks::Invocation,
        client::{Client, Mock},
        credentials::{Credential, Dpop},
        exchange::Exchange,
        failure::{hint, set_error_factory},
        handles::{Batch, BatchItem, Intent, Item, Operation, Reply, Sequence},
        json::{has_long_fraction, split_list, to_json},
        loop_waker::LoopWaker,
        runtime::start,
        task::Task,
        transport::Transport,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
