//! The description of an API: all that the middleware enforces, as plain data.

mod codes;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use surefoot_contract::{self as contract, Contract, EnvelopeField, KeyPlacement, SecurityScheme};

use crate::problem::Problem;
use crate::{Client, Role};

/// An API, as its document declares it.
pub struct Api {
    /// Its name in `WWW-Authenticate`.
    pub realm: String,
    /// What it promises of every operation.
    pub contract: Contract,
    /// How credentials travel, by the names that operations use.
    pub security: BTreeMap<String, SecurityScheme>,
    /// Every scope that a token can have.
    pub scopes: BTreeMap<String, Scope>,
    /// The OAuth clients that it starts with.
    pub clients: BTreeMap<String, Client>,
    /// Limits and policies.
    pub limits: Limits,
    /// In the order of [`Operation::index`].
    pub operations: Vec<Arc<Operation>>,
    /// A credential that the server did not issue is a caller of its own, with every scope.
    pub accepts_any_credential: bool,
    /// Its promises can be [broken](crate::Conditions::broken).
    pub is_breakable: bool,
}

/// What binds every operation.
pub struct Limits {
    /// For a body that is not an upload.
    pub max_body_bytes: u64,
    /// For a body that is or holds a file.
    pub max_upload_bytes: u64,
    /// How long the archive keeps a request.
    pub archive_retention: Duration,
    /// The `Cache-Control` of operations that declare none.
    pub cache: String,
}

/// What holding a scope means.
pub struct Scope {
    /// The scopes that come with it.
    pub implies: Vec<String>,
    /// Who may pass it on in a token exchange.
    pub granted_by: Vec<Role>,
}

/// An operation's descriptor, and what only its server needs to know.
pub struct Operation {
    /// Its place among the API's operations.
    pub index: usize,
    /// What its clients are told.
    pub descriptor: contract::Operation,
    /// The status of its success.
    pub status: u16,
    /// Its `x-surefoot.server`.
    pub server: Rules,
}

/// The costs and policies of one operation.
#[derive(Default)]
pub struct Rules {
    /// What a call costs.
    pub work: Work,
    /// The items in a page, unless the caller asks for another number.
    pub default_page: Option<u64>,
    /// The most items that a caller may ask for.
    pub max_page: Option<u64>,
    /// For a batch: the name of the operation that each item is.
    pub each: Option<String>,
    /// A result uses up some of the subscription's allowance.
    pub metered: bool,
    /// The `Cache-Control` of its replies.
    pub cache: Option<String>,
    /// When it was deprecated.
    pub deprecated_since: Option<SystemTime>,
    /// When it is to stop working.
    pub sunset: Option<SystemTime>,
}

/// The cost of a call, in units of work.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Work {
    /// For each call.
    pub base: u64,
    /// For each item that it gives or takes.
    pub per_item: u64,
    /// The most that one call may cost.
    pub max: Option<u64>,
}

impl Api {
    /// The operation with a dotted name.
    pub fn operation(&self, name: &str) -> Option<&Operation> {
        self.operations.iter().find(|operation| operation.name == name).map(Arc::deref)
    }

    /// The header that carries a field, if the API has the field.
    pub fn header(&self, field: EnvelopeField) -> Option<&str> {
        self.contract.header(field)
    }

    /// The path that names a client's region. Without one, the base URL is a region's.
    pub(crate) fn discovery_path(&self) -> Option<&str> {
        self.contract.discovery.as_ref()?.path.as_deref()
    }

    /// The longest retention that is declared, which keeps every operation's promise.
    pub(crate) fn key_retention(&self) -> Duration {
        let keys = self.operations.iter().filter_map(|operation| operation.idempotency.as_ref());
        let declared = keys.filter_map(|keys| Some(keys.retention?.0)).max();
        declared.unwrap_or(Duration::from_secs(24 * 60 * 60))
    }

    /// The declared scopes among these, and all that they imply.
    pub(crate) fn expand<'a>(
        &'a self,
        scopes: impl IntoIterator<Item = &'a str>,
    ) -> BTreeSet<String> {
        let (mut all, mut pending) = (BTreeSet::new(), Vec::from_iter(scopes));
        while let Some(name) = pending.pop() {
            if let Some(scope) = self.scopes.get(name)
                && all.insert(name.to_owned())
            {
                pending.extend(scope.implies.iter().map(String::as_str));
            }
        }
        all
    }
}

impl Deref for Operation {
    type Target = contract::Operation;

    fn deref(&self) -> &Self::Target {
        &self.descriptor
    }
}

impl Operation {
    /// Whether a call can change anything.
    pub fn writes(&self) -> bool {
        self.kind.writes()
    }

    pub(crate) fn key_header(&self) -> Option<&str> {
        match self.idempotency.as_ref()?.placement() {
            KeyPlacement::Header(name) => Some(name),
            KeyPlacement::Body(_) => None,
        }
    }

    /// The work that a call with this many items is expected to take, unless that is too much.
    pub fn estimate(&self, items: u64) -> Result<u64, Problem> {
        let Work { base, per_item, max } = self.server.work;
        let estimate = per_item.saturating_mul(items).saturating_add(base);
        match max {
            Some(max) if estimate > max && per_item > 0 => {
                let most = max.saturating_sub(base) / per_item;
                Err(Problem::new("request_too_large", format!("Ask for at most {most} items."))
                    .with("estimated_cost", estimate)
                    .with("limit", max))
            }
            _ => Ok(estimate),
        }
    }
}
