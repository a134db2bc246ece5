use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Pointer, record, words};

/// Where an error reply keeps its facts. The defaults are those of problem details (RFC 9457).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ErrorShape {
    /// The stable error code. Default `/code`, then `/error/code` and `/type`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Pointer>,
    /// Text for people. Default `/detail`, then `/title`, `/message` and `/error/message`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<Pointer>,
    /// The server's advice on retrying, a boolean. Default `/retryable`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retryable: Option<Pointer>,
    /// A header with that advice as `true` or `false`, such as `Stripe-Should-Retry`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_header: Option<String>,
    /// Seconds to wait, for servers that put them in the body and not in `Retry-After`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait: Option<Pointer>,
    /// Whose fault it was. Default `/fault`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<Pointer>,
    /// Structured details. Default `/params`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub params: Option<Pointer>,
    /// The request id, used when no header gives it. Default `/request_id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_id: Option<Pointer>,
    /// What each code means.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub codes: BTreeMap<String, ErrorCode>,
}

record! {
    ErrorShape;
    required:;
    optional: code, message, retryable, retry_header, wait, fault, params, request_id, codes;
    others: Refused;
}

/// What the contract says of one error code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ErrorCode {
    /// What the code means for keys, limits and the write's outcome.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<CodeRole>,
    /// Whether to retry. Default: by the role, or else the status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retryable: Option<bool>,
    /// Whose fault it is, unless the reply itself says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// The status that it comes with. For documentation and servers; clients do not rely on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// For the SDK's documentation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

record! {
    ErrorCode;
    required:;
    optional: role, retryable, fault, status, description;
    others: Refused;
}

/// The part that an error code plays in the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum CodeRole {
    /// An earlier attempt with this key is still running.
    InProgress,
    /// The key was used with a different request.
    KeyReused,
    /// The key is known, but its stored reply is gone.
    ReplayExpired,
    /// The key's result belongs to an earlier subscription period.
    PeriodChanged,
    /// The caller's allowance is spent; refused before execution.
    Quota,
    /// The server is shedding load; refused before execution.
    Overload,
    /// Refused before execution for another reason, even when the status is 5xx.
    Refused,
    /// The result of executing the request, stored under its key and replayed to every retry.
    Stored,
    /// The state token is malformed, expired or from another region.
    StateTokenRejected,
    /// A change feed's checkpoint is past retention.
    Resynchronise,
}

/// Whose fault an error is, as the server or the contract says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// The request must change.
    Client,
    /// The API itself failed.
    Server,
    /// A service that the API depends on failed.
    Upstream,
}

impl Fault {
    /// As it is written in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Server => "server",
            Self::Upstream => "upstream",
        }
    }
}

words!(CodeRole::Refused, Fault::Server);
