//! The kinds of error, their classes, and the reasons to stop retrying.
//!
//! Every binding's copy is generated from these tables, comments included. After a change, run
//! `SUREFOOT_UPDATE=1 cargo test --test tables`.

use serde::{Deserialize, Serialize};

/// Declares an enum that can list its variants. `=> Class` puts a variant in an [`ErrorClass`].
macro_rules! table {
    ($(#[$meta:meta])* $name:ident {
        $(#[doc = $doc:literal] $variant:ident $(=> $class:ident)?,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $doc] $variant,)*
        }

        impl $name {
            /// Each variant with its comment, for generating the bindings.
            #[doc(hidden)]
            pub const ALL: &[(Self, &str)] = &[$((Self::$variant, $doc.trim_ascii()),)*];

            /// The class that it is directly in, for generating the bindings.
            #[doc(hidden)]
            pub fn parent(self) -> Option<ErrorClass> {
                match self {
                    $(Self::$variant => None $(.or(Some(ErrorClass::$class)))?,)*
                }
            }
        }
    };
}

table! {
    /// What went wrong last. Whether the write happened is a separate question: see
    /// [`Outcome`](crate::Outcome).
    ErrorKind {
        /// An argument or a setting was refused.
        InvalidInput => InvalidInput,
        /// No connection could be made, or it broke.
        Connection => ConnectionFailed,
        /// A TLS certificate was refused.
        Certificate => Certificate,
        /// Time ran out, here or at the server (408 or 499).
        Timeout => TimedOut,
        /// The application cancelled the call.
        Cancelled => CallCancelled,
        /// No credential could be obtained.
        Credentials => Credentials,
        /// The write could not be stored in the journal, or the journal could not be read.
        Journal => Journal,
        /// Discovery gave an unusable answer.
        Discovery => Region,
        /// The reply was a 4xx with no more specific kind.
        BadRequest => BadRequest,
        /// The reply was a 401.
        Unauthenticated => Authentication,
        /// The reply was a 403.
        PermissionDenied => PermissionDenied,
        /// The reply was a 404 or a 410.
        NotFound => NotFound,
        /// The reply was a 409 that is not about the idempotency key.
        Conflict => Conflict,
        /// The caller's allowance is spent.
        RateLimited => RateLimit,
        /// The server is shedding load.
        Overloaded => Overloaded,
        /// The reply was a 5xx with no more specific kind.
        Server => Server,
        /// A redirect was not followed.
        Redirect => Redirect,
        /// An earlier attempt with this key is still running.
        InProgress => Idempotency,
        /// The key was used with a different request.
        KeyReused => Idempotency,
        /// The server no longer has the reply that it stored under this key.
        ReplayExpired => Idempotency,
        /// The key's result belongs to an earlier subscription period.
        PeriodChanged => Idempotency,
        /// The server refused the session's state token.
        StateTokenRejected => StateTokenRejected,
        /// A change feed's checkpoint is past retention.
        Resynchronise => Resynchronise,
        /// Another region answered, or discovery now names another.
        RegionChanged => Region,
        /// The region keeps failing. The error names the alternates.
        RegionUnavailable => Region,
        /// A handle or session belongs to another region or API.
        ForeignRegion => Region,
        /// The write was not sent again, because the server might execute it again.
        ResendRefused => Idempotency,
        /// A reply or event is larger than the limit.
        TooLarge => Protocol,
        /// A reply does not have the declared shape.
        Decode => Decode,
        /// A reply breaks the contract, as with a repeated cursor or a link to another origin.
        Protocol => Protocol,
        /// A long-running operation settled without success.
        OperationFailed => OperationFailed,
        /// Surefoot itself failed. Rust callers get the panic instead.
        Internal => InternalFailure,
    }
}

table! {
    /// A group of [kinds](ErrorKind) that are handled alike. In Python, TypeScript and Kotlin, each
    /// is a class of exception.
    ErrorClass {
        /// An argument or a setting was refused.
        InvalidInput,
        /// No connection could be made, or it broke.
        ConnectionFailed,
        /// A TLS certificate was refused.
        Certificate => ConnectionFailed,
        /// Time ran out, here or at the server.
        TimedOut,
        /// The call was cancelled. `outcome` says whether its write happened first.
        CallCancelled,
        /// No credential could be obtained.
        Credentials,
        /// The write could not be stored in the journal, or the journal could not be read.
        Journal,
        /// The server answered with a failure, so there is always a `status`.
        Status,
        /// The reply was a 4xx that has no more specific class.
        BadRequest => Status,
        /// The reply was a 401.
        Authentication => Status,
        /// The reply was a 403.
        PermissionDenied => Status,
        /// The reply was a 404 or a 410.
        NotFound => Status,
        /// The reply was a 409 that is not about the idempotency key.
        Conflict => Status,
        /// A redirect was not followed.
        Redirect => Status,
        /// The server refused the session's state token. Reset the session to go on without it.
        StateTokenRejected => Status,
        /// A change feed's checkpoint is past retention. Start again from `release`.
        Resynchronise => Status,
        /// The server failed, usually with a 5xx.
        Server => Status,
        /// The server is shedding load.
        Overloaded => Server,
        /// The caller's allowance is spent. There is no `status` if the client held the call back.
        RateLimit,
        /// The key is in use, belongs to another request, or is too old to be sent again.
        Idempotency,
        /// Discovery failed, the region changed or keeps failing, or a handle is another region's.
        Region,
        /// A reply is unusable. `outcome` says whether it answered a write that was applied.
        Protocol,
        /// A reply, an item or an event is not JSON, or does not fit its type.
        Decode => Protocol,
        /// A long-running operation settled without success.
        OperationFailed,
        /// Surefoot itself failed. If `outcome` is unknown, look for the write in `pending`.
        InternalFailure,
    }
}

table! {
    /// Why no further attempt was made.
    StopReason {
        /// Trying again would not help.
        NotRetryable,
        /// The write has no key and may have been applied.
        Unprotected,
        /// The body cannot be produced again.
        NotReplayable,
        /// The retry policy allows no more attempts.
        AttemptsExhausted,
        /// The client's retry budget is spent.
        BudgetExhausted,
        /// The deadline passed, or the next wait would outlast it.
        Deadline,
        /// The application cancelled the call.
        Cancelled,
        /// The server may have forgotten the key.
        RetentionExpired,
        /// The API, region, tenant or principal is not the intent's own.
        ContextChanged,
        /// Another call is working on the same intent.
        Locked,
    }
}

impl ErrorKind {
    /// Whether this kind is in `class`, or in a class within it. That says nothing of the write, so
    /// check the error's outcome first.
    pub fn is_in(self, class: ErrorClass) -> bool {
        std::iter::successors(self.parent(), |inner| inner.parent()).any(|outer| outer == class)
    }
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
