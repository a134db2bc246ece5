//! Short ways to write the rows of a table.

use std::time::Duration;

use surefoot_contract::{CodeRole, RetryClass};
use surefoot_rules::{AttemptResult, Ledger, Refusal, Situation};

/// The first attempt of a write with a minted key.
pub const FIRST: Situation = Situation {
    writes: true,
    class: RetryClass::Keyed,
    deletes: false,
    caller_key: false,
    sent_before: false,
    overlapped: false,
    resent_unseen: false,
    feed: false,
    conflict: None,
};
pub const RESENT: Situation = Situation { sent_before: true, ..FIRST };
pub const CALLERS_KEY: Situation = Situation { caller_key: true, ..RESENT };
pub const BROWSER: Situation = Situation { resent_unseen: true, ..RESENT };
pub const SAFE: Situation = Situation { class: RetryClass::Safe, ..FIRST };
pub const UNPROTECTED: Situation = Situation { class: RetryClass::Unprotected, ..FIRST };

pub const UNSENT: AttemptResult = AttemptResult::Unsent { retryable: true };
pub const LOST: AttemptResult = AttemptResult::Lost { retryable: true };
pub const CUT: AttemptResult = AttemptResult::UnusableReply { status: 201, retryable: true };
pub const CREATED: AttemptResult = AttemptResult::Accepted { status: 201 };

/// A write's ledger after attempts that went one at a time.
pub fn after(situation: Situation, endings: &[AttemptResult]) -> Ledger {
    let mut ledger = Ledger::new(situation);
    endings.iter().for_each(|result| ledger.record(result, false));
    ledger
}

pub fn refused(code: u16) -> AttemptResult {
    AttemptResult::Refused(status(code))
}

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
