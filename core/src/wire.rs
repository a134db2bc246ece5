//! Reads and writes URLs, JSON, header fields and bodies. It keeps no state and sends nothing.

pub(crate) mod body;
pub(crate) mod charset;
pub(crate) mod encode;
pub(crate) mod envelope;
pub(crate) mod events;
pub mod fields;
pub(crate) mod json;
pub(crate) mod payload;
pub(crate) mod secrets;
pub(crate) mod url;
pub(crate) mod versioned;
