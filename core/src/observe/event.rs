//! What a client tells its application as it works. No event holds a URL, a body or a credential.

use std::time::Duration;

use serde::Serialize;

use crate::util::millis;
use crate::wire::fields::{ClientSupport, Deprecation};
use crate::{ErrorKind, Region};

/// Something that a client did or noticed. `operation` is the name of the call's operation, `key`
/// its idempotency key, and `from` and `to` are names of regions.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described above")]
pub enum Event {
    /// An attempt is about to be sent. The first is number 1.
    Attempt { operation: String, attempt: u32, key: Option<String> },
    /// An attempt has its reply, or has failed.
    AttemptEnded {
        operation: String,
        attempt: u32,
        status: Option<u16>,
        /// `None` if it succeeded.
        error: Option<ErrorKind>,
        request_id: Option<String>,
        #[serde(rename = "elapsed_ms", serialize_with = "millis::serialize")]
        elapsed: Duration,
    },
    /// `attempt` failed, and another is planned after `wait`.
    Retry {
        operation: String,
        attempt: u32,
        reason: ErrorKind,
        status: Option<u16>,
        #[serde(rename = "wait_ms", serialize_with = "millis::serialize")]
        wait: Duration,
        /// The retries left in the budget, before this one.
        budget: u64,
    },
    /// A retry was not made, because the client's budget is spent.
    BudgetExhausted { operation: String },
    /// An attempt was held back to stay within the server's limit.
    Paced {
        operation: String,
        #[serde(rename = "wait_ms", serialize_with = "millis::serialize")]
        wait: Duration,
    },
    /// A write ended, or was dropped, without its outcome being known.
    OutcomeUnknown { operation: String, intent_id: String, key: Option<String> },
    /// An unresolved intent left the in-memory list to make room.
    IntentEvicted { operation: String, intent_id: String, key: Option<String> },
    /// The journal could not record how a write ended, so it is still pending there.
    JournalFailed { operation: String, intent_id: String, message: String },
    /// A token could not be renewed ahead of its expiry. The old one is still in use.
    RenewalFailed { message: String },
    /// Another region answered, or discovery named another. The client has not moved.
    RegionChanged { from: Option<String>, to: Option<String> },
    /// The region keeps failing. The client has not moved.
    RegionUnavailable { region: Option<String>, alternates: Vec<Region> },
    /// The application asked for a new session in another region.
    Failover { from: Option<String>, to: Option<String> },
    /// Reported once for each operation.
    Deprecation { operation: String, notice: Option<Deprecation> },
    /// The server says that this version of the SDK is deprecated or unsupported. Reported once.
    ClientUnsupported { support: ClientSupport },
    /// A value in a reply departs from its schema.
    Misfit { operation: String, path: String, message: String },
}
