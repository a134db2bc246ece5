//! The result of an attempt, and what it means.

use surefoot_contract::{CodeRole, Conflict, RetryClass};

use crate::ErrorKind;

/// What is known of a call when one of its attempts ends.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    /// The call can change something.
    pub writes: bool,
    /// When the call may be sent again.
    pub class: RetryClass,
    /// The method is DELETE, for which a retry's 404 may mean success.
    pub deletes: bool,
    /// The key is the caller's own, so an earlier run may have used it.
    pub caller_key: bool,
    /// The server may have seen this key before this attempt.
    pub sent_before: bool,
    /// Another attempt of the call was open beside this one.
    pub overlapped: bool,
    /// The transport may have sent this very attempt twice, as browsers do.
    pub resent_unseen: bool,
    /// The call reads a change feed, whose 410 is about the checkpoint.
    pub feed: bool,
    /// What the contract says that a 409 means.
    pub conflict: Option<Conflict>,
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttemptResult {
    /// Nothing left this machine.
    Unsent {
        /// Another attempt could succeed.
        retryable: bool,
    },
    /// The request may have arrived, and no status came back.
    Lost {
        /// Another attempt could succeed.
        retryable: bool,
    },
    /// A 2xx came with a page that is plainly not the API's.
    GatewayPage,
    /// The server accepted the request.
    Accepted {
        /// The status by which it did so.
        status: u16,
    },
    /// The server accepted the request, but no usable reply came.
    UnusableReply {
        /// The status by which it did so.
        status: u16,
        /// Another attempt could succeed.
        retryable: bool,
    },
    /// The server found nothing to change, and the document gives that as a result.
    NotModified,
    /// Any other status came.
    Refused(Refusal),
}

/// What an error reply says, and what the contract says of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Refusal {
    /// The reply's HTTP status.
    pub status: u16,
    /// The contract lists the reply's code, with a role or without.
    pub declared: bool,
    /// The role that the contract gives the reply's code.
    pub role: Option<CodeRole>,
    /// Whether the server or the contract advises a retry.
    pub advice: Advice,
    /// The server marked it as a stored reply.
    pub replayed: bool,
    /// It asks for a wait, in a header or in its body.
    pub has_retry_after: bool,
    /// It has a declared code or a JSON body. A gateway's is HTML, plain text or empty.
    pub is_api_error: bool,
    /// It came after a redirect had been followed.
    pub redirected: bool,
    /// It names another region than the one that the session is pinned to.
    pub from_other_region: bool,
}

/// Whether to retry, by each source that can say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Advice {
    /// The contract's entry for the error code.
    pub contract: Option<bool>,
    /// A field of the reply's body.
    pub body: Option<bool>,
    /// The header that the contract names for this.
    pub header: Option<bool>,
}

impl Advice {
    /// If any source says not to retry, that wins.
    fn combined(self) -> Option<bool> {
        [self.contract, self.body, self.header].into_iter().flatten().min()
    }
}

impl Refusal {
    /// The declared role, or the one that the status implies.
    pub fn role_in(&self, situation: &Situation) -> Option<CodeRole> {
        let about_the_key =
            situation.class == RetryClass::Keyed && !self.declared && !self.replayed;
        let was_sent = situation.sent_before;
        match self.status {
            _ if self.role.is_some() => self.role,
            403 if self.has_retry_after => Some(CodeRole::Quota),
            410 if situation.feed => Some(CodeRole::Resynchronise),
            410 if about_the_key && was_sent && !situation.deletes => Some(CodeRole::ReplayExpired),
            409 if about_the_key => {
                // A proxy may have sent even a fresh key twice.
                let in_progress = match situation.conflict {
                    Some(Conflict::KeyReused) => return was_sent.then_some(CodeRole::KeyReused),
                    Some(Conflict::Ordinary) => false,
                    Some(Conflict::InProgress) => true,
                    None => was_sent || self.has_retry_after,
                };
                (in_progress && self.advice.combined() != Some(false))
                    .then_some(CodeRole::InProgress)
            }
            _ => None,
        }
    }

    /// The kind of error to report.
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
            (_, 408 | 499) => ErrorKind::Timeout,
            (_, 409) => ErrorKind::Conflict,
            (_, 400..=499) => ErrorKind::BadRequest,
            _ => ErrorKind::Server,
        }
    }

    /// Whether the contract itself says that this means "in progress", which is worth waiting out.
    pub fn is_declared_progress(&self, situation: &Situation) -> bool {
        self.role_in(situation) == Some(CodeRole::InProgress)
            && (self.role.is_some() || situation.conflict == Some(Conflict::InProgress))
    }

    /// Whether the wait that it asks for holds back other calls too.
    pub fn signals_limit(&self, situation: &Situation) -> bool {
        matches!(self.status, 503 | 529)
            || matches!(self.kind(situation), ErrorKind::RateLimited | ErrorKind::Overloaded)
    }

    pub(crate) fn retryable(&self, situation: &Situation) -> bool {
        let by_default = match self.role_in(situation) {
            _ if self.from_other_region => return false,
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
                matches!(self.status, 408 | 425 | 429 | 499 | 500 | 502..=504 | 520..=524 | 529)
            }
        };
        self.advice.combined().unwrap_or(by_default)
    }
}

impl AttemptResult {
    /// What a status means before any body is read, unless it is a refusal. `results` are the
    /// other statuses than 2xx that the document gives as results.
    pub fn of_status(status: u16, writes: bool, results: &[u16]) -> Option<Self> {
        let is_result = writes && results.contains(&status);
        match status {
            200..=299 => Some(Self::Accepted { status }),
            302 | 303 if is_result => Some(Self::Accepted { status }),
            304 if is_result || !writes => Some(Self::NotModified),
            _ => None,
        }
    }

    /// The result of an attempt that was given up. It is unsent only if it was still connecting.
    pub fn interrupted(was_connecting: bool, retryable: bool) -> Self {
        if was_connecting { Self::Unsent { retryable } } else { Self::Lost { retryable } }
    }

    /// Whether another attempt could end differently. The call's class may still forbid one.
    pub fn retryable(&self, situation: &Situation) -> bool {
        match self {
            Self::Unsent { retryable }
            | Self::Lost { retryable }
            | Self::UnusableReply { retryable, .. } => *retryable,
            Self::GatewayPage => true,
            Self::Accepted { .. } | Self::NotModified => false,
            Self::Refused(refusal) => refusal.retryable(situation),
        }
    }

    /// Whether this suggests that the region is down, and not just busy or refusing the request.
    pub fn suggests_outage(&self) -> bool {
        match self {
            Self::Unsent { retryable } | Self::Lost { retryable } => *retryable,
            Self::GatewayPage => true,
            Self::Accepted { .. } | Self::UnusableReply { .. } | Self::NotModified => false,
            Self::Refused(refusal) => {
                refusal.role.is_none() && matches!(refusal.status, 502..=504 | 520..=524)
            }
        }
    }

    /// What the result of a batch's whole request means for each of its items. `None` if the items
    /// have results of their own.
    pub fn for_items(&self) -> Option<Self> {
        match *self {
            Self::Accepted { .. } => None,
            Self::UnusableReply { retryable, .. } => Some(Self::Lost { retryable }),
            // What is stored under the request's key says nothing of what is under an item's.
            Self::Refused(refusal) => Some(Self::Refused(Refusal {
                replayed: false,
                role: refusal.role.filter(|role| *role != CodeRole::Stored),
                ..refusal
            })),
            other => Some(other),
        }
    }
}
