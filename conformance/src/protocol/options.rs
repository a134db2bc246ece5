//! Settings that a driver hands to the SDK. What is absent keeps the SDK's default.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A client's settings. What is absent keeps the SDK's default.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClientOptions {
    /// Where a case gives none, the runner sends `${home}`, or with a `contract`, `${api}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// Use the runtime without a document: `standard`, `plain` or a whole contract.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract: Option<Value>,
    /// Where a case gives none, the runner sends the bearer token `s3cret-token`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential: Option<Credential>,
    /// The tenant that calls are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// When and how often calls are retried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
    /// The journal's path, or where there are no files, its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal: Option<String>,
    /// The largest reply that is read whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_reply_bytes: Option<usize>,
    /// The largest event of a stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_event_bytes: Option<usize>,
    /// Fail on a value that departs from its schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict: Option<bool>,
    /// A further certificate authority to trust, as PEM.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_certificate: Option<String>,
}

/// The retry policy and budget.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    /// The most attempts in a call, the first included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attempts: Option<u32>,
    /// The backoff before the first retry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_ms: Option<u64>,
    /// The longest backoff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap_ms: Option<u64>,
    /// The retries that the budget allows beyond those that calls have earned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_reserve: Option<u32>,
    /// The period that the budget covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_window_ms: Option<u64>,
}

/// Settings for one call, or for a copy of a client.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CallOptions {
    /// The caller's own key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// The time for the whole call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_ms: Option<u64>,
    /// The time for one attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt_timeout_ms: Option<u64>,
    /// The longest pause within a body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_timeout_ms: Option<u64>,
    /// `safe`, `keyed` or `unprotected`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_class: Option<String>,
    /// The tenant that the call is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// A state token to present.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_token: Option<String>,
    /// The caller's `traceparent`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_parent: Option<String>,
    /// The caller's `tracestate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_state: Option<String>,
    /// The failure to provoke in test mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provoke: Option<String>,
    /// More headers to send.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
}

/// How a client authenticates.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Credential {
    /// It does not.
    None {},
    /// A fixed bearer token.
    Bearer {
        /// The token.
        token: String,
    },
    /// A callback that gives the next of these tokens each time that it is asked, then the last.
    Callback {
        /// The tokens, in turn.
        tokens: Vec<String>,
    },
    /// The OAuth client-credentials grant.
    Oauth {
        /// The OAuth client's id.
        client_id: String,
        /// Its secret.
        client_secret: String,
        /// Default: the document's token endpoint.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        token_url: Option<String>,
        /// Bind the token to a new key.
        #[serde(default)]
        dpop: bool,
    },
    /// Token exchange (RFC 8693) of two access tokens, at the document's token endpoint.
    Exchange {
        /// The OAuth client's id.
        client_id: String,
        /// Its secret.
        client_secret: String,
        /// The token of the party that is acted for.
        subject_token: String,
        /// The token of the party that acts.
        actor_token: String,
    },
}
