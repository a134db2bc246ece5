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
mod failure;
mod handles;
mod json;
mod loop_waker;
mod runtime;
mod task;
mod tracer;

/// The GIL keeps every other thread out of the core's locks while one forks.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::body::Body;
    #[pymodule_export]
    use crate::call::{Call, Cancel, Descriptor, check_format};
    #[pymodule_export]
    use crate::callbacks::Invocation;
    #[pymodule_export]
    use crate::client::{Client, Mock};
    #[pymodule_export]
    use crate::credentials::{Credential, Dpop};
    #[pymodule_export]
    use crate::failure::set_error_factory;
    #[pymodule_export]
    use crate::handles::{Batch, BatchItem, Intent, Item, Operation, Reply, Sequence};
    #[pymodule_export]
    use crate::json::{has_long_fraction, split_list, to_json};
    #[pymodule_export]
    use crate::loop_waker::LoopWaker;
    #[pymodule_export]
    use crate::runtime::start;
    #[pymodule_export]
    use crate::task::Task;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
