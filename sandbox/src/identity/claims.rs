//! Access tokens: JWTs that the sandbox signs for itself, and that both regions accept.

use std::sync::atomic::Ordering;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::hmac;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Client;
use crate::shared::Shared;
use crate::signing::Signer;
use crate::time;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Claims {
    pub sub: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub act: Option<Box<Actor>>,
    pub tenant: String,
    pub scope: String,
    pub test: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cnf: Option<Confirmation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exp: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jti: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<i64>,
}

/// The outermost actor is the current one (RFC 8693).
#[derive(Clone, Serialize, Deserialize)]
pub struct Actor {
    pub sub: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub act: Option<Box<Actor>>,
}

/// The thumbprint of the key that a token is bound to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Confirmation {
    pub jkt: String,
}

impl Claims {
    /// Why a token that has not the server's signature is refused.
    pub const FOREIGN: &str = "This sandbox did not issue the token.";

    /// A client's token that has all its scopes, and never expires.
    pub fn ready(id: &str, client: &Client) -> Self {
        let (tenant, scope) = (client.tenant.clone(), client.scopes.join(" "));
        Self { sub: id.into(), tenant, scope, test: client.test, ..Self::default() }
    }

    /// The subject, then its actors from the first to the current one.
    pub fn chain(&self) -> Vec<String> {
        let actors = std::iter::successors(self.act.as_deref(), |actor| actor.act.as_deref());
        let mut chain: Vec<_> = actors.map(|actor| actor.sub.clone()).collect();
        chain.push(self.sub.clone());
        chain.reverse();
        chain
    }

    pub fn sign(&self, signer: &Signer) -> String {
        let header = BASE64.encode(r#"{"alg":"HS256","typ":"at+jwt"}"#);
        let signed = format!("{header}.{}", BASE64.encode(json!(self).to_string()));
        format!("{signed}.{}", BASE64.encode(hmac::sign(signer.key(), signed.as_bytes())))
    }

    pub fn verify(shared: &Shared, token: &str) -> Result<Self, &'static str> {
        let genuine = |jwt: &Jwt<serde_json::Value, Self>| {
            hmac::verify(shared.signer.key(), jwt.signed.as_bytes(), &jwt.signature).is_ok()
        };
        let jwt = Jwt::parse(token).filter(genuine);
        let claims = jwt.ok_or(Self::FOREIGN)?.claims;
        if claims.exp.is_some_and(|expiry| expiry * 1000 <= time::now()) {
            return Err("The token has expired.");
        }
        let current = shared.token_generation.load(Ordering::Relaxed);
        if claims.generation.is_some_and(|generation| generation < current) {
            return Err("The token has been revoked.");
        }
        Ok(claims)
    }
}

/// A JWT whose signature has yet to be checked.
pub struct Jwt<'a, Header, Body> {
    pub header: Header,
    pub claims: Body,
    pub signed: &'a str,
    pub signature: Vec<u8>,
}

impl<'a, Header: DeserializeOwned, Body: DeserializeOwned> Jwt<'a, Header, Body> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (signed, signature) = text.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        Some(Self {
            header: serde_json::from_slice(&BASE64.decode(header).ok()?).ok()?,
            claims: serde_json::from_slice(&BASE64.decode(claims).ok()?).ok()?,
            signed,
            signature: BASE64.decode(signature).ok()?,
        })
    }
}
