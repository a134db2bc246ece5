//! Whether a write happened, and how that is known.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Whether a write happened. A query's outcome is always `NotApplied`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It did not happen, and will not.
    NotApplied,
    /// It happened, even if the reply was unusable.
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
}

/// An outcome with its reason, which is what it prints as. `Applied` and `NotApplied` are claims,
/// so only this crate can make one from what a server said: see [`Ledger`](crate::Ledger).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict(Reason);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reason {
    Proof(Proof),
    Doubt(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Proof {
    NoWrite,
    NeverSent,
    Refused(u16),
    /// The refusal came from the key's record, so it answers for every attempt.
    Recorded(u16),
    NotModified,
    Accepted(u16),
    /// What a DELETE in doubt was to remove is gone.
    Gone(u16),
    /// The journal has the same request as applied.
    Journalled,
    Started,
}

/// Why an outcome is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Nothing has decided the outcome. Every failure starts so.
    Undecided,
    /// The request may have been sent, and no status came back.
    NoReply,
    /// The status proves nothing either way.
    Inconclusive(u16),
    /// A 2xx came with a page that is not the API's.
    GatewayPage,
    /// The write may have run before the server redirected it.
    Redirected,
    /// The server said that a request with this key was still running.
    InProgress,
    /// This call wrote nothing, but an earlier run may have used the caller's key.
    CallersKey,
    /// The host may have sent the request twice, and only the second copy have got this status.
    UnseenResend(u16),
    /// An earlier call is known to have used the key.
    EarlierCall,
    /// The journal could not record a refusal, so somebody may yet resume the write.
    StillPending,
    /// A batch's reply has no result for the item.
    NoResult,
    /// The server has not shown the operation with this id, which may have run and expired.
    Unconfirmed,
}

impl Verdict {
    /// For a query, and for anything else that cannot write.
    pub const NO_WRITE: Self = Self(Reason::Proof(Proof::NoWrite));
    /// For a refusal that is made before any write exists, as of a client's settings.
    pub const NEVER_SENT: Self = Self(Reason::Proof(Proof::NeverSent));
    /// For a failure to follow an operation that the server has started.
    pub const STARTED: Self = Self(Reason::Proof(Proof::Started));

    /// The outcome alone, without its reason.
    pub fn outcome(self) -> Outcome {
        use Proof::*;
        match self.0 {
            Reason::Doubt(_) => Outcome::Unknown,
            Reason::Proof(Accepted(_) | Gone(_) | Journalled | Started) => Outcome::Applied,
            Reason::Proof(NoWrite | NeverSent | Refused(_) | Recorded(_) | NotModified) => {
                Outcome::NotApplied
            }
        }
    }

    /// Of a batch as a whole: unknown while any item is, and otherwise applied if any item was.
    pub fn of_batch(items: impl Iterator<Item = Self>) -> Self {
        let weight = |item: &Self| match item.outcome() {
            Outcome::Unknown => 0,
            Outcome::Applied => 1,
            Outcome::NotApplied => 2,
        };
        items.min_by_key(weight).unwrap_or(Self::NO_WRITE)
    }
}

impl From<Proof> for Verdict {
    fn from(proof: Proof) -> Self {
        Self(Reason::Proof(proof))
    }
}

impl From<Doubt> for Verdict {
    fn from(doubt: Doubt) -> Self {
        Self(Reason::Doubt(doubt))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (words, status) = match self.0 {
            Reason::Proof(proof) => proof.words(),
            Reason::Doubt(doubt) => doubt.words(),
        };
        f.write_str(words)?;
        status.map_or(Ok(()), |status| write!(f, " {status}"))
    }
}

impl Proof {
    fn words(self) -> (&'static str, Option<u16>) {
        match self {
            Self::NoWrite => ("not a write", None),
            Self::NeverSent => ("never sent", None),
            Self::Refused(status) => ("refused with", Some(status)),
            Self::Recorded(status) => ("stored under its key as refused with", Some(status)),
            Self::NotModified => ("not modified", None),
            Self::Accepted(status) => ("accepted with", Some(status)),
            Self::Gone(status) => ("found to be gone by a later", Some(status)),
            Self::Journalled => ("recorded as applied in the journal", None),
            Self::Started => ("the operation was started", None),
        }
    }
}

impl Doubt {
    fn words(self) -> (&'static str, Option<u16>) {
        match self {
            Self::Undecided => ("nothing shows what became of it", None),
            Self::NoReply => ("sent, and no reply came", None),
            Self::Inconclusive(status) => ("nothing is proved by a", Some(status)),
            Self::GatewayPage => ("answered by a page that is not the API's", None),
            Self::Redirected => ("it may have run before it was redirected", None),
            Self::InProgress => ("a request with its key was still running", None),
            Self::CallersKey => {
                ("this call wrote nothing, but an earlier one may have used its key", None)
            }
            Self::UnseenResend(status) => {
                ("the host may have sent it twice, and shown only the second", Some(status))
            }
            Self::EarlierCall => ("an earlier call may have sent it", None),
            Self::StillPending => ("the journal still has it, so it may yet be resumed", None),
            Self::NoResult => ("the reply has no result for it", None),
            Self::Unconfirmed => ("the server has not confirmed the operation", None),
        }
    }
}
