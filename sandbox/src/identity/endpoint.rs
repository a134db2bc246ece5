//! The token endpoint: client credentials (RFC 6749) and token exchange (RFC 8693).

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::Ordering;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::claims::{Actor, Confirmation};
use super::dpop::{self, Rejection};
use super::{Caller, Claims, Client, Role};
use crate::middleware::{self, set_header};
use crate::routes::Site;
use crate::signing::{random_id, same_secret};
use crate::{Conditions, time};

const EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";
const NOT_HELD: &str = "Not every party holds the scopes, or may grant them.";
const MAX_CHAIN: usize = 8;

pub async fn token_endpoint(State(site): State<Site>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = match middleware::read_small_body(&site.shared.api, &head.headers, body).await {
        Ok(body) => body,
        Err(problem) => {
            let status = match problem.code.as_str() {
                "request_too_large" => StatusCode::PAYLOAD_TOO_LARGE,
                _ => StatusCode::BAD_REQUEST,
            };
            return oauth_error(status, "invalid_request", &problem.detail);
        }
    };
    let form = form_urlencoded::parse(&body).into_owned().collect();
    let grant = Grant { site: &site, conditions: &site.shared.conditions(), head: &head, form };
    // OAuth clients expect OAuth's errors here, not problem details.
    let mut response = match grant.issue() {
        Ok(reply) => Json(reply).into_response(),
        Err(Rejection { error: error @ "invalid_client", detail }) => {
            let mut response = oauth_error(StatusCode::UNAUTHORIZED, error, detail);
            let challenge = format!(r#"Basic realm="{}""#, site.shared.api.realm);
            set_header(&mut response, "www-authenticate", &challenge);
            response
        }
        Err(Rejection { error, detail }) => oauth_error(StatusCode::BAD_REQUEST, error, detail),
    };
    site.offer_nonce(&head, &mut response);
    response
}

fn oauth_error(status: StatusCode, error: &str, detail: &str) -> Response {
    (status, Json(json!({ "error": error, "error_description": detail }))).into_response()
}

fn refuse<T>(error: &'static str, detail: &'static str) -> Result<T, Rejection> {
    Err(Rejection { error, detail })
}

struct Grant<'a> {
    site: &'a Site,
    conditions: &'a Conditions,
    head: &'a Parts,
    form: HashMap<String, String>,
}

type Scopes = BTreeSet<String>;

impl Grant<'_> {
    fn issue(&self) -> Result<Value, Rejection> {
        let grant_type = self.field("grant_type");
        if grant_type.is_none() {
            return refuse("invalid_request", "Send a form with `grant_type`.");
        }
        if !matches!(grant_type, Some("client_credentials" | EXCHANGE)) {
            return refuse("unsupported_grant_type", "Use client credentials or token exchange.");
        }
        let (id, client) = self.client()?;
        let key = (self.head.headers.contains_key("dpop") || self.conditions.require_dpop)
            .then(|| dpop::verify(self.site, self.conditions, self.head, None))
            .transpose()?;
        let (mut claims, available) = if grant_type == Some(EXCHANGE) {
            self.exchange(id, key.as_deref())?
        } else {
            let (tenant, test) = (client.tenant.clone(), client.test);
            (
                Claims { sub: id, tenant, test, ..Claims::default() },
                client.authority(&self.site.shared.api),
            )
        };

        let shared = &self.site.shared;
        let now = time::now() / 1000;
        let lifetime = i64::from(self.conditions.token_lifetime_seconds);
        // An exchanged token does not outlast its subject's.
        let expiry = claims.exp.unwrap_or(i64::MAX).min(now + 1 + lifetime);
        claims.scope = self.narrow(available)?;
        claims.exp = Some(expiry);
        claims.jti = Some(random_id("tok"));
        claims.cnf = key.map(|jkt| Confirmation { jkt });
        claims.generation = Some(shared.token_generation.load(Ordering::Relaxed));
        shared.tokens_issued.fetch_add(1, Ordering::Relaxed);

        let mut reply = self.site.discovery();
        reply["access_token"] = claims.sign(&shared.signer).into();
        reply["token_type"] = if claims.cnf.is_some() { "DPoP" } else { "Bearer" }.into();
        reply["expires_in"] = (expiry - now - 1).max(0).into();
        reply["scope"] = claims.scope.into();
        if grant_type == Some(EXCHANGE) {
            reply["issued_token_type"] = ACCESS_TOKEN.into();
        }
        Ok(reply)
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.form.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn client(&self) -> Result<(String, Client), Rejection> {
        let in_form =
            || Some((self.field("client_id")?.into(), self.field("client_secret")?.into()));
        let known = self.basic().or_else(in_form).and_then(|(id, given)| {
            let api = &self.site.shared.api;
            let Some(client) = self.conditions.clients.get(&id) else {
                let stranger = Client::stranger(api, &format!("{id} {given}"));
                return api.accepts_any_credential.then_some((id, stranger));
            };
            let is_right = client.secrets.iter().any(|secret| same_secret(secret, &given));
            is_right.then(|| (id, client.clone()))
        });
        known.map_or(refuse("invalid_client", "The client's id or secret is wrong."), Ok)
    }

    fn basic(&self) -> Option<(String, String)> {
        let credential = self.head.headers.get(header::AUTHORIZATION)?.to_str().ok()?;
        let (_, encoded) =
            credential.split_once(' ').filter(|it| it.0.eq_ignore_ascii_case("basic"))?;
        let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?.replace('+', " ");
        let (id, secret) = pair.split_once(':')?;
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Some((decode(id), decode(secret)))
    }

    /// Always delegation, never impersonation: whoever acts is added to the chain.
    fn exchange(&self, client: String, key: Option<&str>) -> Result<(Claims, Scopes), Rejection> {
        let Some(mut claims) = self.token("subject_token")? else {
            return refuse("invalid_request", "An exchange needs `subject_token`.");
        };
        let api = &self.site.shared.api;
        let Caller { principals, mut scopes, .. } =
            Caller::from_claims(api, &claims, self.conditions);
        let is_held = |token: &Claims| token.cnf.as_ref().is_none_or(|it| Some(&*it.jkt) == key);
        let actor = match self.token("actor_token")? {
            Some(actor) if actor.act.is_none() && is_held(&actor) => {
                scopes = &scopes & &api.expand(actor.scope.split(' '));
                actor.sub
            }
            Some(_) => {
                return refuse("invalid_request", "The actor token must be the caller's own.");
            }
            None => client,
        };
        let holder = &principals[principals.len() - 1];
        if actor == *holder {
            return Ok((claims, scopes));
        }
        let clients = &self.conditions.clients;
        let may_act = |agent: &&Client| agent.role == Role::Agent && agent.tenant == claims.tenant;
        let (Some(agent), Some(grantor)) =
            (clients.get(&actor).filter(may_act), clients.get(holder))
        else {
            let detail = "Only an agent of the same tenant may act for another.";
            return refuse("invalid_request", detail);
        };
        if principals.len() >= MAX_CHAIN {
            return refuse("invalid_request", "The chain is as long as it may be.");
        }
        scopes = &scopes & &agent.authority(api);
        scopes.retain(|scope| api.scopes[scope].granted_by.contains(&grantor.role));
        claims.act = Some(Box::new(Actor { sub: actor, act: claims.act.take() }));
        Ok((claims, scopes))
    }

    fn token(&self, name: &str) -> Result<Option<Claims>, Rejection> {
        match (self.field(name), self.field(&format!("{name}_type"))) {
            (None, None) => Ok(None),
            (Some(token), Some(ACCESS_TOKEN | "urn:ietf:params:oauth:token-type:jwt")) => {
                let claims = Claims::verify(&self.site.shared, token);
                claims.map(Some).or_else(|detail| refuse("invalid_request", detail))
            }
            _ => refuse("invalid_request", "Send each token with its type, `…:access_token`."),
        }
    }

    /// The scopes asked for, or all that are available.
    fn narrow(&self, available: Scopes) -> Result<String, Rejection> {
        let api = &self.site.shared.api;
        let mut asked: Scopes = match self.field("scope") {
            Some(asked) => asked.split_whitespace().map(str::to_owned).collect(),
            None => available.clone(),
        };
        if api.accepts_any_credential {
            asked.retain(|scope| api.scopes.contains_key(scope));
        } else if asked.is_empty() && !api.scopes.is_empty() {
            return refuse("invalid_scope", NOT_HELD);
        }
        if !asked.is_subset(&available) {
            return refuse("invalid_scope", NOT_HELD);
        }
        Ok(asked.into_iter().collect::<Vec<_>>().join(" "))
    }
}
