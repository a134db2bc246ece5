use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{CodeRole, EnvelopeField, ErrorCode, ErrorShape, Idempotency, OrFalse, Pointer};
use crate::{is_default, record, words};

/// An API's promises: a profile, and where the API departs from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    /// The defaults for all that is not declared.
    #[serde(skip_serializing_if = "is_default")]
    pub profile: Profile,
    /// How mutations take a key, or `false` if they take none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency: Option<OrFalse<Idempotency>>,
    /// The header name of each envelope field, or `false` to leave the field out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub envelope: BTreeMap<EnvelopeField, OrFalse<String>>,
    /// How many state tokens the server accepts in one request.
    #[serde(skip_serializing_if = "is_default")]
    pub state_tokens: StateTokens,
    /// How a client learns its region. Without it, every call goes to the base URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discovery: Option<Discovery>,
    /// Where an error reply keeps its facts, and what its codes mean.
    #[serde(skip_serializing_if = "is_default")]
    pub errors: ErrorShape,
    /// How the server signals its limits.
    #[serde(skip_serializing_if = "is_default")]
    pub pacing: Pacing,
    /// How a client can provoke failures, if it can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_mode: Option<TestMode>,
}

record! {
    Contract;
    required:;
    optional: profile, idempotency, envelope, state_tokens, discovery, errors, pacing, test_mode;
    others: Refused;
}

/// A set of defaults for a contract.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// Only HTTP: no keys and no envelope, beyond what is declared.
    #[default]
    Plain,
    /// Every mutation takes a key, and the whole envelope is in use.
    Standard,
}

/// How many state tokens the server accepts in one request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StateTokens {
    /// Only one, so after writes that overlap, a client has to choose.
    #[default]
    One,
    /// Up to 64, separated by commas. The view served is as fresh as each of them.
    List,
}

/// How a client learns its region.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Discovery {
    /// The path, under the base URL, that answers a GET with the region. Without it, the region
    /// is expected in the token endpoint's reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The object in the reply with `endpoint`, `region`, `session_ttl_seconds` and `alternates`.
    /// Default: the reply itself.
    #[serde(skip_serializing_if = "is_default")]
    pub at: Pointer,
}

record! {
    Discovery;
    required:;
    optional: path, at;
    others: Refused;
}

/// How the server signals its limits, beyond `Retry-After` and `RateLimit`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Pacing {
    /// Which calls share one limit.
    #[serde(skip_serializing_if = "is_default")]
    pub scope: PacingScope,
    /// A header with the size of the allowance, such as `X-RateLimit-Limit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
    /// A header with the requests left, such as `X-RateLimit-Remaining`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining: Option<String>,
    /// A header that says when the allowance returns, such as `X-RateLimit-Reset`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset: Option<String>,
    /// How to read the `reset` header.
    #[serde(skip_serializing_if = "is_default")]
    pub reset_unit: ResetUnit,
}

record! {
    Pacing;
    required:;
    optional: scope, limit, remaining, reset, reset_unit;
    others: Refused;
}

/// Which calls share one limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum PacingScope {
    /// Calls to one operation, for one tenant and principal.
    #[default]
    Operation,
    /// Every call for one tenant and principal.
    Tenant,
    /// Every call by one principal.
    Principal,
}

/// The unit of a header that says when an allowance returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ResetUnit {
    /// Seconds from now.
    #[default]
    Seconds,
    /// Milliseconds from now.
    Milliseconds,
    /// Unix time, in seconds.
    EpochSeconds,
    /// An HTTP date or an RFC 3339 time.
    Date,
}

/// How a test credential provokes a declared failure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TestMode {
    /// The header that names the failure.
    pub header: String,
    /// What can be provoked besides the declared error codes, each with its description.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub failures: BTreeMap<String, String>,
}

record! {
    TestMode;
    required: header;
    optional: failures;
    others: Refused;
}

impl Contract {
    /// A contract that assumes only HTTP's own rules.
    pub fn plain() -> Self {
        Self::default()
    }

    /// A contract under which every mutation takes a key, and the whole envelope is in use.
    pub fn standard() -> Self {
        Self { profile: Profile::Standard, ..Self::default() }
    }

    /// How mutations take a key, unless an operation says otherwise.
    pub fn default_idempotency(&self) -> Option<Idempotency> {
        match &self.idempotency {
            Some(declared) => declared.value().cloned(),
            None => (self.profile == Profile::Standard).then(Idempotency::default),
        }
    }

    /// The header that carries a field, if the API has the field.
    pub fn header(&self, field: EnvelopeField) -> Option<&str> {
        match self.envelope.get(&field) {
            Some(declared) => declared.value().map(String::as_str),
            None => (self.profile == Profile::Standard).then(|| field.standard_name()),
        }
    }

    /// What is known of an error code. The `standard` profile fills in the codes that it names.
    pub fn code(&self, code: &str) -> ErrorCode {
        let mut known = self.errors.codes.get(code).cloned().unwrap_or_default();
        if self.profile == Profile::Standard {
            let (role, retryable) = match code {
                "idempotency_in_progress" => (CodeRole::InProgress, true),
                "idempotency_key_reused" => (CodeRole::KeyReused, false),
                "quota_exceeded" => (CodeRole::Quota, true),
                "request_too_large" => (CodeRole::Refused, false),
                _ => return known,
            };
            known.role.get_or_insert(role);
            known.retryable.get_or_insert(retryable);
        }
        known
    }
}

words!(Profile::Plain, StateTokens::One, PacingScope::Operation, ResetUnit::Seconds);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::KeyPlacement;

    #[test]
    fn plain_assumes_nothing() {
        let plain = Contract::plain();
        assert_eq!(plain.default_idempotency(), None);
        assert_eq!(plain.header(EnvelopeField::RequestId), None);
        assert_eq!(plain.code("quota_exceeded").role, None);
    }

    #[test]
    fn declarations_override_the_profile() {
        let contract: Contract = serde_json::from_str(
            r#"{"profile":"standard","envelope":{"tenant":"Acme-Org","deadline":false}}"#,
        )
        .unwrap();
        assert_eq!(contract.header(EnvelopeField::Tenant), Some("Acme-Org"));
        assert_eq!(contract.header(EnvelopeField::Deadline), None);
        assert_eq!(contract.header(EnvelopeField::Region), Some("X-Region"));
        let keys = contract.default_idempotency().unwrap();
        assert_eq!(keys.placement(), KeyPlacement::Header("Idempotency-Key"));
    }

    #[test]
    fn a_stray_key_is_named_even_inside_an_optional_setting() {
        let error = serde_json::from_str::<Contract>(r#"{"idempotency":{"heder":"K"}}"#);
        assert!(error.unwrap_err().to_string().contains("unknown field `heder`"));
    }
}
