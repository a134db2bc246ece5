//! Who is calling, for whom, and with what authority.

mod claims;
mod dpop;
mod endpoint;

use std::collections::{BTreeMap, BTreeSet};

use axum::http::header;
use axum::http::request::Parts;
use serde::{Deserialize, Serialize};

pub use self::claims::Claims;
pub use self::dpop::Proofs;
use self::dpop::Rejection;
pub use self::endpoint::token_endpoint;
use crate::Conditions;
use crate::document::API;
use crate::problem::Problem;
use crate::routes::Site;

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
    pub(crate) fn built_in() -> BTreeMap<String, Self> {
        let all: Vec<&str> = API.server.scopes.keys().map(String::as_str).collect();
        let clients = [
            ("merchant", TENANT, Role::Merchant, &*all, false),
            ("merchant-test", TENANT, Role::Merchant, &all, true),
            ("agent", TENANT, Role::Agent, &["payments:write"], false),
            ("auditor", TENANT, Role::Agent, &["payments:read", "requests:read"], false),
            ("other", "ten_ZZZZZZ", Role::Merchant, &all, false),
        ];
        BTreeMap::from(clients.map(|(id, tenant, role, scopes, test)| {
            let scopes = scopes.iter().map(|&scope| scope.into()).collect();
            (id.into(), Self { secrets: Vec::new(), tenant: tenant.into(), role, scopes, test })
        }))
    }

    fn authority(&self) -> BTreeSet<&'static str> {
        API.expand(self.scopes.iter().map(String::as_str))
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
    scopes: BTreeSet<&'static str>,
}

impl Caller {
    pub fn authenticate(
        site: &Site,
        conditions: &Conditions,
        head: &Parts,
    ) -> Result<Self, Problem> {
        let credential = head.headers.get(header::AUTHORIZATION).and_then(|it| it.to_str().ok());
        let Some((scheme, token)) = credential.and_then(|it| it.split_once(' ')) else {
            return Err(challenge(None, "Send an access token in `Authorization`."));
        };
        let token = token.trim();
        let invalid = |detail| challenge(Some("invalid_token"), detail);
        let claims = Claims::verify(&site.shared, token).map_err(invalid)?;
        match (scheme.to_ascii_lowercase().as_str(), &claims.cnf) {
            ("bearer", None) if !conditions.require_dpop => {}
            ("dpop", Some(bound)) => match dpop::verify(site, conditions, head, Some(token)) {
                Ok(thumbprint) if thumbprint == bound.jkt => {}
                Ok(_) => return Err(invalid("The token is bound to another key.")),
                Err(Rejection { error, detail }) => return Err(challenge(Some(error), detail)),
            },
            (_, Some(_)) => return Err(invalid("The token is bound to a key. Send it as `DPoP`.")),
            ("bearer", None) => return Err(invalid("Only a token bound by DPoP is accepted.")),
            (_, None) => return Err(invalid("The token is not bound. Send it as `Bearer`.")),
        }
        Ok(Self::from_claims(&claims, conditions))
    }

    /// A link that is unknown, or may not act as it claims, leaves the chain with no authority.
    fn from_claims(claims: &Claims, conditions: &Conditions) -> Self {
        let principals = claims.chain();
        let mut scopes = API.expand(claims.scope.split(' '));
        for (index, id) in principals.iter().enumerate() {
            let link = conditions.clients.get(id).filter(|link| {
                link.tenant == claims.tenant && (index == 0 || link.role == Role::Agent)
            });
            scopes = &scopes & &link.map(Client::authority).unwrap_or_default();
        }
        Self { principals, tenant: claims.tenant.clone(), test: claims.test, scopes }
    }

    pub fn require(&self, scopes: &[String]) -> Result<(), Problem> {
        let Some(missing) = scopes.iter().find(|it| !self.scopes.contains(it.as_str())) else {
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

pub fn challenge(error: Option<&str>, detail: &str) -> Problem {
    let schemes = match error {
        Some("invalid_token") => {
            r#"Bearer error="invalid_token", DPoP error="invalid_token", algs="ES256""#.into()
        }
        Some(error) => format!(r#"DPoP error="{error}", algs="ES256""#),
        None => r#"Bearer realm="payments", DPoP algs="ES256""#.into(),
    };
    Problem::new("unauthenticated", detail).with_header("www-authenticate", schemes)
}
