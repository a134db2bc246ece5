//! How an attempt failed, and what that means.

use surefoot_contract::{CodeRole, Conflict, RetryClass};

use crate::ErrorKind;

/// What is known of a call when one of its attempts ends.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub class: RetryClass,
    pub deletes: bool,
    /// The key is the caller's own, so an earlier run may have used it.
    pub caller_key: bool,
    /// The server may have seen this key before this attempt.
    pub sent_before: bool,
    /// The transport may have sent this very attempt twice, as browsers do.
    pub resent_unseen: bool,
    /// The call reads a change feed, whose 410 is about the checkpoint.
    pub feed: bool,
    pub conflict: Conflict,
}

/// How an attempt failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Nothing left this machine.
    Unsent { retryable: bool },
    /// The request may have arrived, and no status came back.
    Lost { retryable: bool },
    /// A 2xx status line came, but no usable reply.
    Spoiled { retryable: bool },
    /// Any other status came.
    Refused(Refusal),
}

/// What an error reply says, and what the contract says of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Refusal {
    pub status: u16,
    /// The contract lists the reply's code, with a role or without.
    pub declared: bool,
    pub role: Option<CodeRole>,
    /// Whether to retry, by the contract, the body and the header.
    pub advice: [Option<bool>; 3],
    /// The server marked it as a stored reply.
    pub replayed: bool,
}

impl Refusal {
    /// Any "no" wins.
    fn advised(&self) -> Option<bool> {
        self.advice.into_iter().flatten().reduce(|all, one| all && one)
    }

    /// The declared role, or the one that the status implies for a key sent before.
    pub fn role_in(&self, situation: &Situation) -> Option<CodeRole> {
        if self.role.is_some() {
            return self.role;
        }
        if self.status == 410 && situation.feed {
            return Some(CodeRole::Resynchronise);
        }
        let about_the_key = situation.class == RetryClass::Keyed
            && situation.sent_before
            && !self.declared
            && !self.replayed;
        match (about_the_key, self.status, situation.conflict) {
            (true, 409, Conflict::InProgress) if self.advised() != Some(false) => {
                Some(CodeRole::InProgress)
            }
            (true, 409, Conflict::KeyReused) => Some(CodeRole::KeyReused),
            (true, 410, _) if !situation.deletes => Some(CodeRole::ReplayExpired),
            _ => None,
        }
    }

    pub fn kind(&self, situation: &Situation) -> ErrorKind {
        match (self.role_in(situation), self.status) {
            (Some(CodeRole::InProgress), _) => ErrorKind::InProgress,
            (Some(CodeRole::KeyReused), _) => ErrorKind::KeyReused,
            (Some(CodeRole::ReplayExpired), _) => ErrorKind::ReplayExpired,
            (Some(CodeRole::PeriodChanged), _) => ErrorKind::PeriodChanged,
            (Some(CodeRole::Overload), _) => ErrorKind::Overloaded,
            (Some(CodeRole::StateTokenRejected), _) => ErrorKind::StateTokenRejected,
            (Some(CodeRole::Resynchronise), _) => ErrorKind::Resynchronise,
            (Some(CodeRole::Quota), _) | (_, 429) => ErrorKind::RateLimited,
            (_, 300..=399) => ErrorKind::Redirect,
            (_, 401) => ErrorKind::Unauthenticated,
            (_, 403) => ErrorKind::PermissionDenied,
            (_, 404 | 410) => ErrorKind::NotFound,
            (_, 408) => ErrorKind::Timeout,
            (_, 409) => ErrorKind::Conflict,
            (_, 400..=499) => ErrorKind::BadRequest,
            _ => ErrorKind::Server,
        }
    }

    fn retryable(&self, situation: &Situation) -> bool {
        let by_default = match self.role_in(situation) {
            // The same request can only get the same answer, whatever the advice.
            Some(
                CodeRole::KeyReused
                | CodeRole::ReplayExpired
                | CodeRole::PeriodChanged
                | CodeRole::StateTokenRejected
                | CodeRole::Resynchronise,
            ) => return false,
            Some(CodeRole::InProgress | CodeRole::Quota | CodeRole::Overload) => true,
            Some(CodeRole::Refused | CodeRole::Stored) | None => {
                matches!(self.status, 408 | 425 | 429 | 500 | 502 | 503 | 504)
            }
        };
        self.advised().unwrap_or(by_default)
    }
}

impl Ending {
    /// Whether another attempt could end differently. The call's class may still forbid one.
    pub fn retryable(&self, situation: &Situation) -> bool {
        match self {
            Self::Unsent { retryable } | Self::Lost { retryable } | Self::Spoiled { retryable } => {
                *retryable
            }
            Self::Refused(refusal) => refusal.retryable(situation),
        }
    }

    /// Whether this is how a region looks when it is down, as against busy or displeased.
    pub fn suggests_outage(&self) -> bool {
        match self {
            Self::Unsent { retryable } | Self::Lost { retryable } => *retryable,
            Self::Spoiled { .. } => false,
            Self::Refused(refusal) => refusal.role.is_none() && matches!(refusal.status, 502..=504),
        }
    }
}
