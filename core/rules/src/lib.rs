//! The decisions of the runtime.
