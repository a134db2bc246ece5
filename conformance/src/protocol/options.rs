//! Settings that a driver hands to the SDK. What is absent keeps the SDK's default.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
    /// The journal's path, or where there are no files, its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_reply_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_event_bytes: Option<usize>,
    /// Fail on a value that departs from its schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict: Option<bool>,
    /// A further certificate authority to trust, as PEM.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_certificate: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attempts: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_reserve: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_window_ms: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CallOptions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt_timeout_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_timeout_ms: Option<u64>,
    /// `safe`, `keyed` or `unprotected`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_parent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_state: Option<String>,
    /// The failure to provoke in test mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provoke: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Credential {
    None {},
    Bearer {
        token: String,
    },
    /// A callback that gives the next of these tokens each time that it is asked, then the last.
    Callback {
        tokens: Vec<String>,
    },
    /// The OAuth client-credentials grant.
    Oauth {
        client_id: String,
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
        client_id: String,
        client_secret: String,
        subject_token: String,
        actor_token: String,
    },
}
