//! Small tools that know nothing of HTTP.

pub(crate) mod digest;
pub(crate) mod invalid;
pub(crate) mod millis;
pub mod parts;
pub(crate) mod process;
pub(crate) mod sorted;
pub(crate) mod sync;
pub(crate) mod threads;
