//! What becomes of a write's entry in the journal when its call ends.

use crate::Outcome;

/// Whether two requests under one key are the same write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// Only then is the outcome of one the outcome of the other.
    Same,
    Uncertain,
    Different,
}

/// How a call ended, as far as its entry is concerned.
#[derive(Clone, Copy, Debug)]
pub struct Closing {
    pub outcome: Outcome,
    /// The caller gets the result. It does not when the call was dropped.
    pub is_delivered: bool,
    /// The entry is of another request with this key.
    pub is_foreign: bool,
}

/// What sets the end of a batch apart.
#[derive(Clone, Copy, Debug)]
pub struct BatchClosing {
    pub outcome: Outcome,
    pub was_sent: bool,
    /// The items have results, and they differ.
    pub is_partial: bool,
    /// The entry is an earlier call's, which is settled already or has other items.
    pub is_unlisted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settlement {
    Pending,
    Settled {
        applied: bool,
    },
    /// The items of a batch that are in doubt become a pending write of their own. The caller may
    /// send the refused ones under new keys, so from then on no `resume` may have those.
    Split {
        settles_whole: bool,
    },
}

impl Closing {
    pub fn settlement(&self) -> Settlement {
        match self.outcome {
            // Otherwise nobody would know of it.
            Outcome::Applied if self.is_delivered => Settlement::Settled { applied: true },
            // A refusal of this request says nothing of another.
            Outcome::NotApplied if !self.is_foreign => Settlement::Settled { applied: false },
            _ => Settlement::Pending,
        }
    }
}

impl BatchClosing {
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
