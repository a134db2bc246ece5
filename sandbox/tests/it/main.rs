//! The sandbox over real sockets, through a plain HTTP client that knows nothing of the contract.

mod batches;
mod crashes;
mod data;
mod dpop;
mod exports;
mod feed;
mod files;
mod identity;
mod malformed;
mod metering;
mod mutations;
mod operations;
mod paging;
mod quota;
mod regions;
mod remote;
mod state_tokens;
mod support;
