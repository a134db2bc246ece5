//! The promises that a mock can be told to break, so that a client or an audit meets each alone.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use surefoot_contract::{EnvelopeField, Idempotency, KeyScope, PagingStyle, Requirement};

use crate::api::{Api, Operation};
use crate::{Conditions, Error};

macro_rules! promises {
    ($(#[doc = $breach:literal] $variant:ident = $name:literal,)*) => {
        /// Something that a document promises. Each variant says what happens when it is broken.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Promise {
            $(#[doc = $breach] #[serde(rename = $name)] $variant,)*
        }

        impl Promise {
            /// Every promise that can be broken.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in conditions and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// What happens when it is broken.
            pub fn breach(self) -> &'static str {
                match self { $(Self::$variant => $breach.trim_ascii()),* }
            }
        }
    };
}

promises! {
    /// Keys are ignored, so a write runs each time that it arrives.
    Replay = "replay",
    /// A write runs once, but its replay has another body.
    ReplayBody = "replay-body",
    /// A replay lacks the declared marker.
    ReplayMarker = "replay-marker",
    /// A changed request under a used key gets the first reply.
    KeyReuse = "key-reuse",
    /// The same JSON with its members in another order counts as a changed request.
    KeyOrder = "key-order",
    /// A key is not locked while its request runs, so copies that arrive meanwhile run too.
    KeyLock = "key-lock",
    /// A write whose client has hung up commits, and its key is forgotten.
    LostReply = "lost-reply",
    /// A key is known only with the token that first sent it.
    KeyScope = "key-scope",
    /// A key is shared by all callers, so one gets another's reply.
    KeyIsolation = "key-isolation",
    /// A key that is in progress is refused as if its request had changed.
    Conflict = "conflict",
    /// The keys of a batch's items are ignored.
    BatchKeys = "batch-keys",
    /// The last page leads back to the first.
    PagingEnd = "paging-end",
    /// A listing ends after its first page.
    PagingShort = "paging-short",
    /// An item is skipped between pages.
    PagingGap = "paging-gap",
    /// The last item of a page is also the first of the next.
    PagingRepeat = "paging-repeat",
    /// A listing's total is one too many.
    PagingTotal = "paging-total",
    /// A page size above the declared maximum is accepted.
    PageLimit = "page-limit",
    /// A success does not fit its schema.
    ReplySchema = "reply-schema",
    /// An error does not fit its schema.
    ErrorSchema = "error-schema",
    /// A declared error code comes with another status.
    ErrorStatus = "error-status",
    /// Replies have no request id header.
    RequestId = "request-id",
    /// Replies have no state token.
    StateToken = "state-token",
    /// A state token that the server did not issue is accepted.
    StateTokenCheck = "state-token-check",
    /// State tokens are ignored, and reads are at least two seconds behind.
    ReadYourWrites = "read-your-writes",
    /// Replies name another region than discovery does.
    Region = "region",
    /// A deprecated operation's replies lack its dates.
    Deprecation = "deprecation",
    /// A stream starts again from its beginning, whatever `Last-Event-ID` says.
    StreamResume = "stream-resume",
    /// A long-running operation goes back to its first state.
    OperationStates = "operation-states",
    /// The header that provokes a failure is ignored.
    TestFailures = "test-failures",
    /// A request with no credential is served.
    Authentication = "authentication",
    /// Scopes are not checked.
    Scopes = "scopes",
}

/// A promise that is broken, for one operation or for all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Broken {
    /// Which promise.
    pub promise: Promise,
    /// An operation's name, such as `payments.create`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
}

impl Promise {
    /// Whether the API makes this promise of an operation.
    pub fn is_made(self, api: &Api, operation: &Operation) -> bool {
        let keys = |has: fn(&Idempotency) -> bool| operation.idempotency.as_ref().is_some_and(has);
        let has = |field| api.header(field).is_some();
        let paging = operation.paging.as_ref();
        let security = operation.security.as_deref().unwrap_or_default();
        match self {
            Self::Replay | Self::ReplayBody | Self::KeyReuse | Self::KeyOrder => keys(|_| true),
            Self::LostReply | Self::KeyIsolation | Self::Conflict => keys(|_| true),
            Self::ReplayMarker => keys(|keys| keys.replay_marker.is_some()),
            Self::KeyLock => keys(|keys| keys.overlap != Some(false)),
            Self::KeyScope => keys(|keys| keys.scope == KeyScope::Principal),
            Self::BatchKeys => operation.batch.is_some(),
            Self::PagingEnd | Self::PagingShort | Self::PagingGap | Self::PagingRepeat => {
                paging.is_some_and(|paging| paging.style != PagingStyle::Feed)
            }
            Self::PagingTotal => paging.is_some_and(|paging| paging.total.is_some()),
            Self::PageLimit => paging.is_some() && operation.server.max_page.is_some(),
            Self::ReplySchema => !operation.returns_nothing && !operation.download,
            Self::ErrorSchema => true,
            Self::ErrorStatus => api.contract.errors.codes.values().any(|it| it.status.is_some()),
            Self::RequestId => has(EnvelopeField::RequestId),
            Self::StateToken | Self::StateTokenCheck | Self::ReadYourWrites => {
                has(EnvelopeField::StateToken)
            }
            Self::Region => has(EnvelopeField::Region),
            Self::Deprecation => {
                operation.server.deprecated_since.or(operation.server.sunset).is_some()
            }
            Self::StreamResume => operation.stream.as_ref().is_some_and(|stream| stream.resume),
            Self::OperationStates => {
                operation.long_running.as_ref().is_some_and(|it| it.lifecycle.states.len() > 2)
            }
            Self::TestFailures => api.contract.test_mode.is_some(),
            Self::Authentication => {
                !security.is_empty() && !security.iter().any(Requirement::is_empty)
            }
            Self::Scopes => security.iter().flatten().any(|(_, scopes)| !scopes.is_empty()),
        }
    }
}

impl fmt::Display for Promise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl From<Promise> for Broken {
    fn from(promise: Promise) -> Self {
        Self { promise, operation: None }
    }
}

/// Reads `NAME` or `NAME=OPERATION`.
impl FromStr for Broken {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, operation) = text.split_once('=').map_or((text, None), |it| (it.0, Some(it.1)));
        let Some(&promise) = Promise::ALL.iter().find(|promise| promise.name() == name) else {
            let known: Vec<_> = Promise::ALL.iter().map(|promise| promise.name()).collect();
            return Err(Error::Invalid(format!(
                "no promise is `{name}`; use {}",
                known.join(", ")
            )));
        };
        Ok(Self { promise, operation: operation.map(str::to_owned) })
    }
}

impl Broken {
    /// Breaking a promise that was never made would rehearse nothing, and say nothing.
    pub(crate) fn check(&self, api: &Api) -> Result<(), Error> {
        let Self { promise, operation } = self;
        let mut named = api.operations.iter().filter(|known| self.covers(Some(known)));
        let message = match operation {
            _ if !api.is_breakable => {
                "the sandbox keeps every promise; serve its document with `surefoot mock` to break one"
                    .into()
            }
            _ if named.any(|operation| promise.is_made(api, operation)) => return Ok(()),
            Some(name) => format!("`{name}` does not promise `{promise}`, so it cannot break it"),
            None => format!("the document does not promise `{promise}`; declare it in an overlay"),
        };
        Err(Error::Invalid(message))
    }

    fn covers(&self, operation: Option<&Operation>) -> bool {
        self.operation.as_ref().is_none_or(|name| operation.is_some_and(|it| it.name == *name))
    }
}

impl Conditions {
    /// Whether a promise is broken for a request, which may have reached no operation.
    pub fn breaks(&self, promise: Promise, operation: Option<&Operation>) -> bool {
        self.broken.iter().any(|broken| broken.promise == promise && broken.covers(operation))
    }
}
