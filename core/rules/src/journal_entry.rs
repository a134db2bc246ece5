//! What becomes of a write's entry in the journal when its call ends.

use crate::Outcome;

/// Whether two requests under one key are the same write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestMatch {
    /// They are the same write, so the outcome of one is the outcome of the other.
    Same,
    /// They cannot be compared, or differ only in headers or principal.
    Uncertain,
    /// The URL or the body differs.
    Different,
}

/// How a call ended, as far as its entry is concerned.
#[derive(Clone, Copy, Debug)]
pub struct CallEnd {
    /// The call's final outcome.
    pub outcome: Outcome,
    /// The caller gets the result. It does not when the call was dropped.
    pub is_delivered: bool,
    /// The entry is of another request with this key.
    pub is_foreign: bool,
}

/// What sets the end of a batch apart.
#[derive(Clone, Copy, Debug)]
pub struct BatchEnd {
    /// The outcome of the batch as a whole.
    pub outcome: Outcome,
    /// The call made at least one attempt.
    pub was_sent: bool,
    /// The items have results, and they differ.
    pub is_partial: bool,
    /// The entry is an earlier call's, which is settled already or has other items.
    pub is_unlisted: bool,
}

/// What the journal is to do with an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settlement {
    /// Keep it, for somebody to resume or dismiss.
    Pending,
    /// Record that the outcome is known.
    Settled {
        /// Whether the write happened.
        applied: bool,
    },
    /// The items of a batch that are in doubt become a pending write of their own. The caller may
    /// send the refused items again under new keys, so a `resume` must no longer include them.
    Split {
        /// The entry of the whole batch is then settled as applied.
        settles_whole: bool,
    },
}

impl CallEnd {
    /// What becomes of the entry.
    pub fn settlement(&self) -> Settlement {
        match self.outcome {
            // An applied write whose result nobody received stays pending, so that it can be found.
            Outcome::Applied if self.is_delivered => Settlement::Settled { applied: true },
            // A refusal of this request must not settle the entry of a different one.
            Outcome::NotApplied if !self.is_foreign => Settlement::Settled { applied: false },
            _ => Settlement::Pending,
        }
    }
}

impl BatchEnd {
    /// What becomes of the entry.
    pub fn settlement(&self) -> Settlement {
        match self.outcome {
            Outcome::Unknown if self.was_sent && (self.is_partial || self.is_unlisted) => {
                Settlement::Split { settles_whole: self.is_partial }
            }
            Outcome::Unknown => Settlement::Pending,
            known => Settlement::Settled { applied: known == Outcome::Applied },
        }
    }
}
