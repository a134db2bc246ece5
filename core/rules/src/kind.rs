//! The words in which a failure is reported. They are the same in every language.

use serde::{Deserialize, Serialize};

/// What went wrong last. Whether the write happened is a separate question: see
/// [`Outcome`](crate::Outcome).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or setting was refused locally.
    InvalidInput,
    /// No connection could be made, or it broke.
    Connection,
    /// A TLS certificate was refused.
    Certificate,
    /// Time ran out, here or at the server (408 or 499).
    Timeout,
    Cancelled,
    /// No credential could be obtained.
    Credentials,
    /// The intent could not be stored, or the journal could not be read.
    Journal,
    /// Discovery gave an unusable answer.
    Discovery,
    /// A 4xx with no more specific kind.
    BadRequest,
    /// 401.
    Unauthenticated,
    /// 403.
    PermissionDenied,
    /// 404 or 410.
    NotFound,
    /// A 409 that is not about the key.
    Conflict,
    /// The caller's allowance is spent.
    RateLimited,
    /// The server is shedding load.
    Overloaded,
    /// A 5xx with no more specific kind.
    Server,
    /// A redirect that was not followed.
    Redirect,
    /// An earlier attempt with this key is still running.
    InProgress,
    /// The key was used with a different request.
    KeyReused,
    /// The server no longer has the reply that it stored under this key.
    ReplayExpired,
    /// The key's result belongs to an earlier subscription period.
    PeriodChanged,
    /// The server refused the session's state token. Reset the session to go on without it.
    StateTokenRejected,
    /// A change feed's checkpoint is past retention.
    Resynchronise,
    /// Another region answered, or discovery now names another.
    RegionChanged,
    /// The region keeps failing. The error names the alternates.
    RegionUnavailable,
    /// A handle or session belongs to another region or API.
    ForeignRegion,
    /// The intent was not sent again, because the server might execute it again.
    ResendRefused,
    /// A reply or event is larger than the limit.
    TooLarge,
    /// A reply does not have the declared shape.
    Decode,
    /// A reply breaks the contract, as with a repeated cursor or a link to another origin.
    Protocol,
    /// A long-running operation settled without success.
    OperationFailed,
    /// Surefoot itself failed. Rust callers get the panic instead.
    Internal,
}

/// Why no further attempt was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// Trying again would not help.
    NotRetryable,
    /// The write has no key and may have been applied.
    Unprotected,
    /// The body cannot be produced again.
    NotReplayable,
    AttemptsExhausted,
    BudgetExhausted,
    /// The deadline passed, or the next wait would outlast it.
    Deadline,
    Cancelled,
    /// The server may have forgotten the key.
    RetentionExpired,
    /// The API, region, tenant or principal is not the intent's own.
    ContextChanged,
    /// Another call is working on the same intent.
    Locked,
}

impl StopReason {
    /// A clause for error messages.
    pub fn explain(self) -> &'static str {
        match self {
            Self::NotRetryable => "not retryable",
            Self::Unprotected => "not retried, as the write has no idempotency key",
            Self::NotReplayable => "not retried, as the body cannot be sent again",
            Self::AttemptsExhausted => "no attempts left",
            Self::BudgetExhausted => "the retry budget is spent",
            Self::Deadline => "no time left before the deadline",
            Self::Cancelled => "cancelled",
            Self::RetentionExpired => "the server may have forgotten the key",
            Self::ContextChanged => "the key would mean nothing to the server",
            Self::Locked => "another call is working on it",
        }
    }
}
