//! `x-surefoot.server`: promises that bind the server and change nothing in a client.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_contract::Period;

/// Limits and policies that the server enforces. Clients do not read them.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ApiFacts {
    /// What a unit of work is, and who pays for it.
    work_unit: Option<String>,
    max_body_bytes: Option<u64>,
    max_upload_bytes: Option<u64>,
    /// How long a request can be looked up by its id.
    archive_retention: Option<Period>,
    /// The `Cache-Control` of operations that declare none.
    cache: Option<String>,
    scopes: BTreeMap<String, Scope>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Scope {
    /// What it allows, for people.
    grants: Option<String>,
    /// The scopes that come with it.
    implies: Vec<String>,
    /// The kinds of principal that may grant it.
    granted_by: Vec<String>,
}

/// The costs and limits of one operation. Clients do not read them.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OperationFacts {
    work: Option<Work>,
    page: Option<PageSize>,
    /// For a batch, the operation that each item performs.
    each: Option<String>,
    /// A result uses up some of the subscription's allowance.
    metered: bool,
    /// The `Cache-Control` of its replies.
    cache: Option<String>,
    deprecation: Option<Deprecation>,
}

/// The cost of a call, in units of work.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Work {
    base: Option<u64>,
    per_item: Option<u64>,
    max: Option<u64>,
}

/// The number of items in a page.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct PageSize {
    default: Option<u64>,
    max: Option<u64>,
}

/// RFC 3339 times, for the `Deprecation` and `Sunset` headers.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Deprecation {
    since: Option<String>,
    sunset: Option<String>,
}
