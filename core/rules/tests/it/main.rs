//! The rules as tables. Each expected value comes from the written behaviour, not from the code.

mod budget;
mod ending;
mod outcome;
mod pacer;
mod redirect;
mod resend;
mod retry;
mod support;
mod view;
