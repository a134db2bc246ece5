//! The generator, from documents on disk to SDKs that run.

mod rust_sdk;
