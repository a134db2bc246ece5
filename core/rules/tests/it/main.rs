//! The rules as tables. Each expected value comes from the written behaviour, not from the code.

mod budget;
mod empty_pages;
mod ending;
mod entry;
mod gateway;
mod keying;
mod ledger;
mod pacer;
mod recent_writes;
mod redirect;
mod remedy;
mod resend;
mod retry;
mod sighting;
mod support;
mod view;
