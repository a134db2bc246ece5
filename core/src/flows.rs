//! What is made of several calls: pages, streams, downloads and long-running operations.

pub(crate) mod download;
pub(crate) mod long_running;
pub(crate) mod paging;
pub(crate) mod reconnect;
pub(crate) mod streams;
