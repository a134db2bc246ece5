//! Who is calling, for whom, and with what authority.

mod claims;
mod credential;
mod dpop;
mod endpoint;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use surefoot_contract::Requirement;

pub use self::claims::Claims;
pub use self::credential::Applicant;
pub use self::dpop::Proofs;
pub use self::endpoint::token_endpoint;
use crate::Conditions;
use crate::api::Api;
use crate::problem::Problem;

/// The tenant of the ready tokens.
pub const TENANT: &str = "ten_7Q2XW9";

/// An OAuth client, which is also a principal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Client {
    /// All are valid at once, so that rotation can overlap.
    #[serde(default)]
    pub secrets: Vec<String>,
    /// The tenant that it belongs to.
    pub tenant: String,
    /// Whom it may act for.
    pub role: Role,
    /// The most that it can do, alone or in a chain. A change applies to tokens already issued.
    pub scopes: Vec<String>,
    /// Its tokens select test mode.
    #[serde(default)]
    pub test: bool,
}

/// Whom a [`Client`] may act for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Acts only for itself.
    Merchant,
    /// May act for another party in its tenant.
    Agent,
}

impl Client {
    /// The five usual clients, given every scope, the agent's and the auditor's.
    pub fn built_in(all: &[&str], agent: &[&str], auditor: &[&str]) -> BTreeMap<String, Self> {
        let clients = [
            ("merchant", TENANT, Role::Merchant, all, false),
            ("merchant-test", TENANT, Role::Merchant, all, true),
            ("agent", TENANT, Role::Agent, agent, false),
            ("auditor", TENANT, Role::Agent, auditor, false),
            ("other", "ten_ZZZZZZ", Role::Merchant, all, false),
        ];
        BTreeMap::from(clients.map(|(id, tenant, role, scopes, test)| {
            let scopes = scopes.iter().map(|&scope| scope.into()).collect();
            (id.into(), Self { secrets: Vec::new(), tenant: tenant.into(), role, scopes, test })
        }))
    }

    /// Whoever shows a credential that the server did not issue. One such as `sk_test_1` selects
    /// test mode.
    fn stranger(api: &Api, credential: &str) -> Self {
        let mut words = credential.split(|letter: char| !letter.is_ascii_alphanumeric());
        let test = api.contract.test_mode.is_some() && words.any(|word| word == "test");
        let scopes = api.scopes.keys().cloned().collect();
        Self { secrets: Vec::new(), tenant: TENANT.into(), role: Role::Merchant, scopes, test }
    }

    fn authority(&self, api: &Api) -> BTreeSet<String> {
        api.expand(self.scopes.iter().map(String::as_str))
    }
}

/// An authenticated principal chain.
#[derive(Clone)]
pub struct Caller {
    /// The subject, then each party acting for it.
    pub principals: Vec<String>,
    pub tenant: String,
    pub test: bool,
    /// What the token and every party in the chain all allow.
    scopes: BTreeSet<String>,
    /// A digest of the credential that it showed.
    pub credential: String,
    /// It is none of the server's own clients.
    pub is_stranger: bool,
}

impl Caller {
    /// A link that is unknown, or may not act as it claims, leaves the chain with no authority.
    fn from_claims(api: &Api, claims: &Claims, conditions: &Conditions) -> Self {
        let principals = claims.chain();
        let mut scopes = api.expand(claims.scope.split(' '));
        let is_stranger =
            api.accepts_any_credential && !conditions.clients.contains_key(&claims.sub);
        for (index, id) in principals.iter().enumerate().skip(is_stranger.into()) {
            let link = conditions.clients.get(id).filter(|link| {
                link.tenant == claims.tenant && (index == 0 || link.role == Role::Agent)
            });
            scopes = &scopes & &link.map(|link| link.authority(api)).unwrap_or_default();
        }
        let (tenant, credential) = (claims.tenant.clone(), String::new());
        Self { principals, tenant, test: claims.test, scopes, credential, is_stranger }
    }

    pub fn require(&self, requirement: &Requirement) -> Result<(), Problem> {
        // A token lists its scopes between spaces, so it can hold no scope that has one.
        let mut needed = requirement.values().flatten().filter(|scope| !scope.contains(' '));
        let Some(missing) = needed.find(|scope| !self.scopes.contains(*scope)) else {
            return Ok(());
        };
        let detail = format!("The token, and every party in its chain, needs the scope {missing}.");
        Err(Problem::new("permission_denied", detail).with("scope", missing.as_str()))
    }

    /// The subject pays, since it can see and limit what is done in its name.
    pub fn payer(&self) -> String {
        format!("{} {} {}", self.test, self.tenant, self.principals[0])
    }

    /// The chain as it is stored.
    pub fn chain(&self) -> String {
        serde_json::json!(self.principals).to_string()
    }
}

pub fn challenge(api: &Api, error: Option<&str>, detail: &str) -> Problem {
    let schemes = match error {
        Some("invalid_token") => {
            r#"Bearer error="invalid_token", DPoP error="invalid_token", algs="ES256""#.into()
        }
        Some(error) => format!(r#"DPoP error="{error}", algs="ES256""#),
        None => format!(r#"Bearer realm="{}", DPoP algs="ES256""#, api.realm),
    };
    Problem::new("unauthenticated", detail).with_header("www-authenticate", schemes)
}
