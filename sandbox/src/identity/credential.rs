//! Finds a request's credential by the schemes that its operation declares.

use axum::http::header;
use axum::http::request::Parts;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use surefoot_contract::{KeyLocation, Requirement, SecurityScheme};

use super::dpop::{self, Rejection};
use super::{Caller, Claims, challenge};
use crate::api::Operation;
use crate::problem::Problem;
use crate::routes::Site;
use crate::signing::{same_secret, sha256};
use crate::{Conditions, Promise};

static NOTHING: Requirement = Requirement::new();
static BEARER: SecurityScheme = SecurityScheme::Bearer { token_url: None };

/// A request whose caller is not yet known.
pub struct Applicant<'a> {
    pub site: &'a Site,
    pub conditions: &'a Conditions,
    pub head: &'a Parts,
}

impl Applicant<'_> {
    /// The caller, and the requirement whose scopes it must have.
    pub fn authenticate<'o>(
        &self,
        operation: &'o Operation,
    ) -> Result<(Caller, &'o Requirement), Problem> {
        let requirements = operation.security.as_deref().unwrap_or_default();
        let (mut short_of_scopes, mut refusal) = (None, None);
        for requirement in requirements.iter().filter(|requirement| !requirement.is_empty()) {
            match self.meet(requirement) {
                Ok(caller) if caller.require(requirement).is_ok() => {
                    return Ok((caller, requirement));
                }
                Ok(caller) => short_of_scopes = Some((caller, requirement)),
                Err(problem) => refusal = refusal.or(problem),
            }
        }
        let api = &self.site.shared.api;
        let is_open = !Promise::Authentication.is_made(api, operation);
        match (short_of_scopes, refusal) {
            (Some((caller, _)), _) if is_open => Ok((caller, &NOTHING)),
            (Some(found), _) => Ok(found),
            // A credential that is not needed still says whose data is meant.
            _ if is_open => {
                let known = api.security.values().chain([&BEARER, &SecurityScheme::Basic]);
                let mut known = known.filter(|scheme| **scheme != SecurityScheme::MutualTls);
                let caller = known.find_map(|scheme| self.present(scheme).ok());
                Ok((caller.unwrap_or_else(|| self.anonymous()), &NOTHING))
            }
            (_, Some(problem)) => Err(problem),
            _ if self.conditions.breaks(Promise::Authentication, Some(operation)) => {
                Ok((self.anonymous(), &NOTHING))
            }
            _ => Err(self.ask_for(&requirements[0])),
        }
    }

    /// Every scheme must be met, and the first names the caller. No problem means no credential.
    fn meet(&self, requirement: &Requirement) -> Result<Caller, Option<Problem>> {
        let callers: Vec<_> = self.schemes(requirement).map(|it| self.present(it)).collect();
        callers.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().next().ok_or(None)
    }

    fn schemes(&self, requirement: &Requirement) -> impl Iterator<Item = &SecurityScheme> {
        requirement.keys().map(|name| self.site.shared.api.security.get(name).unwrap_or(&BEARER))
    }

    fn present(&self, scheme: &SecurityScheme) -> Result<Caller, Option<Problem>> {
        let authorization = self.header(header::AUTHORIZATION.as_str());
        let authorization = authorization.and_then(|it| it.split_once(' ')).ok_or(None);
        let takes_any = self.site.shared.api.accepts_any_credential;
        Ok(match scheme {
            SecurityScheme::Bearer { .. } => match authorization? {
                (kind, _) if takes_any && kind.eq_ignore_ascii_case("basic") => return Err(None),
                (kind, token) => self.token(&kind.to_ascii_lowercase(), token.trim())?,
            },
            SecurityScheme::Basic => match authorization? {
                (kind, encoded) if kind.eq_ignore_ascii_case("basic") => self.basic(encoded)?,
                _ => return Err(None),
            },
            SecurityScheme::ApiKey { location, name } => {
                let key = self.api_key(*location, name).ok_or(None)?;
                // Some APIs put a word of their own before the key.
                self.token("bearer", key.split_whitespace().next_back().ok_or(None)?)?
            }
            // The listeners speak plain HTTP, so there is no certificate to ask for.
            SecurityScheme::MutualTls => self.anonymous(),
        })
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    fn api_key(&self, location: KeyLocation, name: &str) -> Option<String> {
        match location {
            KeyLocation::Header => self.header(name).map(str::to_owned),
            KeyLocation::Query => form_urlencoded::parse(self.head.uri.query()?.as_bytes())
                .find_map(|(given, value)| (given == name).then(|| value.into())),
            KeyLocation::Cookie => {
                let lines = self.head.headers.get_all(header::COOKIE).iter();
                let mut pairs =
                    lines.filter_map(|it| it.to_str().ok()).flat_map(|it| it.split(';'));
                pairs.find_map(|pair| {
                    Some(pair.trim().strip_prefix(name)?.strip_prefix('=')?.into())
                })
            }
        }
    }

    fn token(&self, kind: &str, token: &str) -> Result<Caller, Problem> {
        let Self { site, conditions, head } = *self;
        let api = &site.shared.api;
        let invalid = |detail| challenge(api, Some("invalid_token"), detail);
        let claims = match Claims::verify(&site.shared, token) {
            Err(Claims::FOREIGN) if api.accepts_any_credential => self.stranger(token, token),
            verified => verified.map_err(invalid)?,
        };
        match (kind, &claims.cnf) {
            ("bearer", None) if !conditions.require_dpop => {}
            ("dpop", Some(bound)) => match dpop::verify(site, conditions, head, Some(token)) {
                Ok(thumbprint) if thumbprint == bound.jkt => {}
                Ok(_) => return Err(invalid("The token is bound to another key.")),
                Err(Rejection { error, detail }) => {
                    return Err(challenge(api, Some(error), detail));
                }
            },
            (_, Some(_)) => return Err(invalid("The token is bound to a key. Send it as `DPoP`.")),
            ("bearer", None) => return Err(invalid("Only a token bound by DPoP is accepted.")),
            (_, None) => return Err(invalid("The token is not bound. Send it as `Bearer`.")),
        }
        Ok(self.caller(&claims, token))
    }

    /// A client's id and secret, or a token in either place.
    fn basic(&self, encoded: &str) -> Result<Caller, Problem> {
        let shared = &self.site.shared;
        let wrong = || basic_challenge("The user name or password is wrong.");
        let pair = BASE64_STANDARD.decode(encoded.trim()).map_err(|_| wrong())?;
        let pair = String::from_utf8_lossy(&pair);
        let (user, password) = pair.split_once(':').ok_or_else(wrong)?;
        let is_issued = |text: &&str| !matches!(Claims::verify(shared, text), Err(Claims::FOREIGN));
        if let Some(token) = [user, password].into_iter().find(is_issued) {
            return self.token("bearer", token);
        }
        let claims = match self.conditions.clients.get(user) {
            Some(client) if client.secrets.iter().any(|it| same_secret(it, password)) => {
                Claims::ready(user, client)
            }
            None if shared.api.accepts_any_credential => self.stranger(user, &pair),
            _ => return Err(wrong()),
        };
        Ok(self.caller(&claims, &pair))
    }

    /// A stranger is named by a digest, so that no ledger holds what may be a real secret.
    fn stranger(&self, name: &str, credential: &str) -> Claims {
        let id = format!("caller-{}", &hex::encode(sha256(name.as_bytes()))[..12]);
        Claims::ready(&id, &super::Client::stranger(&self.site.shared.api, credential))
    }

    fn anonymous(&self) -> Caller {
        self.caller(
            &Claims::ready("anonymous", &super::Client::stranger(&self.site.shared.api, "")),
            "",
        )
    }

    fn caller(&self, claims: &Claims, credential: &str) -> Caller {
        let credential = hex::encode(sha256(credential.as_bytes()));
        Caller { credential, ..Caller::from_claims(&self.site.shared.api, claims, self.conditions) }
    }

    fn ask_for(&self, requirement: &Requirement) -> Problem {
        let missing = self.schemes(requirement).find(|scheme| self.present(scheme).is_err());
        match missing {
            Some(SecurityScheme::Basic) => {
                basic_challenge("Send a user name and password in `Authorization`.")
            }
            Some(SecurityScheme::ApiKey { name, .. }) => {
                Problem::new("unauthenticated", format!("Send an API key in `{name}`."))
            }
            _ => challenge(&self.site.shared.api, None, "Send an access token in `Authorization`."),
        }
    }
}

fn basic_challenge(detail: &str) -> Problem {
    Problem::new("unauthenticated", detail).with_header("www-authenticate", r#"Basic realm="api""#)
}
