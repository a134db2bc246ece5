//! Whether a write happened.

use serde::{Deserialize, Serialize};
use surefoot_contract::{CodeRole, RetryClass};

use crate::{Ending, Refusal, Situation};

/// Whether a write happened. A query's outcome is always `NotApplied`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    NotApplied,
    Applied,
    /// The server may have done it, or may yet.
    Unknown,
}

impl Outcome {
    /// As it is written in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotApplied => "not_applied",
            Self::Applied => "applied",
            Self::Unknown => "unknown",
        }
    }

    /// The outcome of an intent after one more failed attempt.
    ///
    /// `Applied` is final. `Unknown` is sticky, because a later refusal says nothing of an
    /// earlier attempt unless it comes from the key's own record.
    #[must_use]
    pub fn after(self, ending: &Ending, situation: &Situation) -> Self {
        match (self, ending) {
            (Self::Applied, _) | (_, Ending::Spoiled { .. }) => Self::Applied,
            (_, Ending::Lost { .. }) => Self::Unknown,
            (_, Ending::Unsent { .. }) if situation.caller_key => Self::Unknown,
            (_, Ending::Unsent { .. }) => self,
            (_, Ending::Refused(refusal)) => self.after_refusal(refusal, situation),
        }
    }

    fn after_refusal(self, refusal: &Refusal, situation: &Situation) -> Self {
        let role = refusal.role_in(situation);
        let status = refusal.status;
        let turned_away = matches!(role, Some(CodeRole::Quota | CodeRole::Overload));
        let client_error = matches!(status, 400..=499) && status != 408;

        if matches!(
            role,
            Some(CodeRole::InProgress | CodeRole::ReplayExpired | CodeRole::PeriodChanged)
        ) {
            return Self::Unknown;
        }
        let keyed = situation.class == RetryClass::Keyed;
        let from_the_record = keyed && (refusal.replayed || role == Some(CodeRole::Stored));
        if client_error && from_the_record && !turned_away && status != 429 {
            return Self::NotApplied;
        }
        if self == Self::Unknown && situation.deletes && matches!(status, 404 | 410) {
            return Self::Applied;
        }
        if !(client_error || turned_away || role == Some(CodeRole::Refused)) {
            return Self::Unknown;
        }
        let before_the_record = turned_away
            || role == Some(CodeRole::StateTokenRejected)
            || matches!(status, 401 | 403 | 408 | 409 | 425 | 429 | 500..);
        let maybe_used = situation.caller_key || (keyed && situation.resent_unseen);
        if maybe_used && before_the_record { Self::Unknown } else { self }
    }
}
