use std::collections::BTreeMap;

use axum::http::Uri;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use surefoot_contract::{EnvelopeField, Kind, StateTokens};

use crate::api::Api;
use crate::shared::Region;
use crate::{Broken, Client, Error, REGIONS, payments};

/// The most operations that an error names.
const MAX_LISTED: usize = 30;

/// How the sandbox behaves. All of it can be changed while it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    /// How long a write takes to reach the replica that answers queries.
    pub replica_lag_ms: u64,
    /// Refuse a state token that is ahead of the replica, in place of catching up with it.
    pub refuse_when_behind: bool,
    /// Which form of state tokens it uses.
    pub state_tokens: StateTokens,
    /// The rate limit.
    pub quota: Quota,
    /// A region sheds requests beyond this many at once. Zero sheds all.
    pub max_in_flight: usize,
    /// The metered results that a tenant gets in each region and subscription period.
    pub allowance: Option<u64>,
    /// How long a key's reply is kept.
    pub key_retention_ms: u64,
    /// How long the change feed keeps an event.
    pub feed_retention_ms: u64,
    /// The requests that are turned off.
    pub switches: Vec<Switch>,
    /// The promises that a mock breaks. The payments sandbox breaks none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<Broken>,
    /// A wait before executing, during which the request's key is in progress.
    pub execution_delay_ms: u64,
    /// A wait between committing a write and replying.
    pub reply_delay_ms: u64,
    /// This many more writes commit and then lose their connection. It counts down.
    pub lose_replies: u64,
    /// The time between an export's steps, of which there are five.
    pub export_step_ms: u64,
    /// Refuse a write with no key, in place of executing it each time that it arrives.
    pub require_keys: bool,
    /// Refuse a request that does not name its tenant.
    pub require_tenant: bool,
    /// Refuse bearer tokens, the ready ones included.
    pub require_dpop: bool,
    /// Ask for a nonce in DPoP proofs.
    pub dpop_nonces: bool,
    /// How long an access token is valid.
    pub token_lifetime_seconds: u32,
    /// How long a client may keep what discovery told it.
    pub session_ttl_seconds: u32,
    /// OAuth clients by id. One that has no secret when the sandbox starts is given two.
    pub clients: BTreeMap<String, Client>,
    /// What clients are told about their versions.
    pub client_support: ClientSupport,
    /// The region that the front door names, whether or not it is running.
    pub home_region: String,
    /// The URL that discovery gives for a region, when a proxy stands in front of it.
    pub advertise: BTreeMap<String, String>,
}

/// What one subject may spend in one region in a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quota {
    /// The number of requests.
    pub requests: u64,
    /// The units of work.
    pub work: u64,
    /// The window's length.
    pub window_seconds: u32,
}

/// Turns off the requests that match every field given. With no field, it turns off all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Switch {
    /// An operation's name, such as `payments.create`.
    pub operation: Option<String>,
    /// A kind of operation, such as `mutation`.
    pub kind: Option<Kind>,
    /// A region's name.
    pub region: Option<String>,
    /// A tenant's name.
    pub tenant: Option<String>,
    /// Any party in the principal chain.
    pub principal: Option<String>,
    /// Requests whose estimated work is at least this.
    pub min_work: Option<u64>,
}

/// Which versions of a client are supported, as semantic versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClientSupport {
    /// The newest version.
    pub current: String,
    /// Older versions are told that they are deprecated.
    pub deprecated_below: Option<String>,
    /// Older versions are told that they are unsupported.
    pub unsupported_below: Option<String>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self::of(&payments::API)
    }
}

impl Default for Quota {
    fn default() -> Self {
        Self { requests: 100_000, work: 100_000_000, window_seconds: 1 }
    }
}

impl Default for ClientSupport {
    fn default() -> Self {
        Self { current: "1.0.0".into(), deprecated_below: None, unsupported_below: None }
    }
}

impl Conditions {
    /// The conditions in which an API behaves as it declares.
    pub fn of(api: &Api) -> Self {
        Self {
            // Without state tokens, a client has no way to ask for its own writes.
            replica_lag_ms: api.header(EnvelopeField::StateToken).map_or(0, |_| 250),
            refuse_when_behind: false,
            state_tokens: api.contract.state_tokens,
            quota: Quota::default(),
            max_in_flight: 1024,
            allowance: None,
            key_retention_ms: api.key_retention().as_millis().try_into().unwrap_or(u64::MAX),
            feed_retention_ms: 24 * 60 * 60 * 1000,
            switches: Vec::new(),
            broken: Vec::new(),
            execution_delay_ms: 0,
            reply_delay_ms: 0,
            lose_replies: 0,
            export_step_ms: 100,
            require_keys: false,
            require_tenant: false,
            require_dpop: false,
            dpop_nonces: true,
            token_lifetime_seconds: 3600,
            session_ttl_seconds: 3600,
            clients: api.clients.clone(),
            client_support: ClientSupport::default(),
            home_region: REGIONS[0].into(),
            advertise: BTreeMap::new(),
        }
    }

    /// Applies a JSON Merge Patch (RFC 7396). A condition that is removed returns to its default.
    pub fn patch(&mut self, api: &Api, patch: Map<String, Value>) -> serde_json::Result<()> {
        let (mut merged, mut complete) = (json!(self), json!(Self::of(api)));
        merge(&mut merged, patch.into());
        for (name, value) in merged.as_object_mut().into_iter().flatten() {
            complete[name] = value.take();
        }
        *self = serde_json::from_value(complete)?;
        Ok(())
    }

    /// A misspelt name would otherwise rehearse nothing, and say nothing.
    pub(crate) fn check(&self, api: &Api) -> Result<(), Error> {
        let invalid = |message: String| Err(Error::Invalid(message));
        if self.quota.window_seconds == 0 {
            return invalid("`quota.window_seconds` must be at least 1".into());
        }
        let switched = self.switches.iter().filter_map(|switch| switch.region.as_ref());
        for name in switched.chain(self.advertise.keys()).chain([&self.home_region]) {
            Region::named(name)?;
        }
        let switched = self.switches.iter().filter_map(|switch| switch.operation.as_ref());
        for name in switched.chain(self.broken.iter().filter_map(|it| it.operation.as_ref())) {
            if api.operation(name).is_none() {
                let known: Vec<_> = api.operations.iter().map(|known| &*known.name).collect();
                let known = match known.len() {
                    ..=MAX_LISTED => known.join(", "),
                    _ => "a name that `surefoot inspect` shows".into(),
                };
                return invalid(format!("no operation is `{name}`; use {known}"));
            }
        }
        self.broken.iter().try_for_each(|broken| broken.check(api))?;
        for url in self.advertise.values() {
            if !url.parse::<Uri>().is_ok_and(|url| url.scheme().is_some()) {
                return invalid(format!("`advertise` needs a URL with its scheme, not `{url}`"));
            }
        }
        for (id, client) in &self.clients {
            let known = &api.scopes;
            if let Some(scope) = client.scopes.iter().find(|scope| !known.contains_key(*scope)) {
                return invalid(format!("client `{id}` has `{scope}`, which is no declared scope"));
            }
        }
        let ClientSupport { current, deprecated_below, unsupported_below } = &self.client_support;
        for version in deprecated_below.iter().chain(unsupported_below).chain([current]) {
            if Version::parse(version).is_err() {
                return invalid(format!("`client_support` needs `1.2.3`, not `{version}`"));
            }
        }
        Ok(())
    }
}

fn merge(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(target), Value::Object(patch)) => {
            for (name, value) in patch {
                match value {
                    Value::Null => drop(target.remove(&name)),
                    value => merge(target.entry(name).or_insert(json!({})), value),
                }
            }
        }
        (target, patch) => *target = patch,
    }
}

impl ClientSupport {
    /// The support header for a client's version. An unreadable version gets none.
    pub(crate) fn status_of(&self, version: &str) -> Option<String> {
        let version = Version::parse(version).ok()?;
        let below = |limit: &Option<String>| {
            limit.as_deref().and_then(|limit| limit.parse().ok()).is_some_and(|at| version < at)
        };
        let (status, upgrade) = if below(&self.unsupported_below) {
            ("unsupported", "required")
        } else if below(&self.deprecated_below) {
            ("deprecated", "optional")
        } else {
            ("supported", "optional")
        };
        Some(format!("{status};current=\"{}\";upgrade={upgrade}", self.current))
    }
}
