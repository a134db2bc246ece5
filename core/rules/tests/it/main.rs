//! The rules as tables. Each expected value comes from the written behaviour, not from the code.

mod attempt;
mod budget;
mod empty_pages;
mod gateway;
mod journal_entry;
mod keying;
mod ledger;
mod pacer;
mod recent_writes;
mod redirect;
mod remedy;
mod resend;
mod retry;
mod session_tokens;
mod support;
mod token_source;
