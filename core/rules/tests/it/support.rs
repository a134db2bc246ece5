//! Short ways to write the rows of a table.

use std::time::Duration;

use surefoot_contract::{CodeRole, Conflict, RetryClass};
use surefoot_rules::{Ending, Refusal, Situation};

/// The first attempt of a write with a minted key.
pub const FIRST: Situation = Situation {
    class: RetryClass::Keyed,
    deletes: false,
    caller_key: false,
    sent_before: false,
    resent_unseen: false,
    feed: false,
    conflict: Conflict::InProgress,
};
pub const RESENT: Situation = Situation { sent_before: true, ..FIRST };
pub const CALLERS_KEY: Situation = Situation { caller_key: true, ..RESENT };
pub const BROWSER: Situation = Situation { resent_unseen: true, ..RESENT };
pub const SAFE: Situation = Situation { class: RetryClass::Safe, ..FIRST };
pub const UNPROTECTED: Situation = Situation { class: RetryClass::Unprotected, ..FIRST };

pub const UNSENT: Ending = Ending::Unsent { retryable: true };
pub const LOST: Ending = Ending::Lost { retryable: true };
pub const CUT: Ending = Ending::Spoiled { retryable: true };

pub fn status(status: u16) -> Refusal {
    Refusal { status, ..Refusal::default() }
}

pub fn coded(status: u16, role: CodeRole) -> Refusal {
    Refusal { status, declared: true, role: Some(role), ..Refusal::default() }
}

pub fn replayed(refusal: Refusal) -> Refusal {
    Refusal { replayed: true, ..refusal }
}

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}
