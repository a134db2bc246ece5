//! What a client's calls share: options, credentials, the session, the region, limits and the
//! journal.

pub mod auth;
pub(crate) mod budget;
pub(crate) mod cancel;
pub(crate) mod context;
pub mod journal;
pub(crate) mod options;
pub(crate) mod pacing;
pub(crate) mod region;
pub(crate) mod session;
pub(crate) mod shared;
