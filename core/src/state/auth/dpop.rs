//! Proof of possession (RFC 9449), with ES256.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use http::header::WWW_AUTHENTICATE;
use memchr::memmem;
use sha2::{Digest, Sha256};

use super::cache::in_part;
use super::token::Form;
use super::{Answer, Proving, Remedy};
use crate::contract::Pointer;
use crate::host::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::util::parts::{Part, Tokens};
use crate::util::sync::lock;
use crate::wire::json;
use crate::{Error, ErrorKind, Failure};

/// A P-256 key, which may be held elsewhere: by WebCrypto, a key store or a hardware module.
pub trait Signer: MaybeSend + MaybeSync + 'static {
    /// The uncompressed point: the byte 4, then x and y. WebCrypto calls this form `raw`.
    fn public_key(&self) -> BoxFuture<'_, Result<Vec<u8>, Error>>;

    /// The ECDSA signature of the message's SHA-256 hash, as the 64 bytes of r and s.
    fn sign<'a>(&'a self, message: &'a [u8]) -> BoxFuture<'a, Result<Vec<u8>, Error>>;
}

/// A key that tokens are bound to, with the nonces that servers have issued. Clones share both.
#[derive(Clone)]
pub struct Dpop(Arc<Key>);

/// A token endpoint and an API each have their own nonce, even on one origin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Server {
    Authorization,
    Resource,
}

impl Server {
    /// The key of its nonce.
    fn at(self, origin: &str) -> String {
        format!("{} {origin}", self as u8)
    }
}

struct Key {
    signer: Box<dyn Signer>,
    jwk: Mutex<Option<Arc<str>>>,
    nonces: Mutex<BTreeMap<String, String>>,
}

impl Dpop {
    /// Proves possession with this signer's key.
    pub fn new(signer: impl Signer) -> Self {
        let (jwk, nonces) = Default::default();
        Self(Arc::new(Key { signer: Box::new(signer), jwk, nonces }))
    }

    /// A new key, which lives only in this process's memory.
    #[cfg(feature = "crypto")]
    pub fn generate() -> Result<Self, Error> {
        super::Es256Key::generate().map(Self::new)
    }

    /// The key's RFC 7638 thumbprint, which a bound token carries as `cnf.jkt`.
    pub async fn thumbprint(&self) -> Result<String, Error> {
        in_part(|| async { Ok(hash(&self.0.jwk().await?)) }).await
    }

    /// The proof for a request, if it needs one. A server may ignore DPoP and issue a plain bearer
    /// token, which needs none.
    pub(super) async fn prove(
        key: Option<&Self>,
        to: Server,
        request: Proving<'_>,
    ) -> Result<Option<String>, Error> {
        match key.filter(|_| to == Server::Authorization || request.token.form == Form::Bound) {
            Some(key) => key.0.prove(to, request).await.map(Some),
            None => Ok(None),
        }
    }

    pub(super) fn observe(key: Option<&Self>, from: Server, reply: Answer<'_>) -> Option<Remedy> {
        key.and_then(|key| Tokens::run(|| key.0.observe(from, reply)))
    }
}

impl Key {
    /// Its members are in the order that a thumbprint needs.
    async fn jwk(&self) -> Result<Arc<str>, Error> {
        if let Some(known) = lock(&self.jwk).clone() {
            return Ok(known);
        }
        let point = self.signer.public_key().await?;
        let Some(point) = point.strip_prefix(&[4]).filter(|point| point.len() == 64) else {
            return Err(bad_signer("public key must be an uncompressed P-256 point of 65 bytes"));
        };
        let (x, y) = (BASE64.encode(&point[..32]), BASE64.encode(&point[32..]));
        let jwk = format!(r#"{{"crv":"P-256","kty":"EC","x":"{x}","y":"{y}"}}"#);
        Ok(lock(&self.jwk).insert(jwk.into()).clone())
    }

    async fn prove(&self, to: Server, request: Proving<'_>) -> Result<String, Error> {
        let Proving { shared, token, method, url } = request;
        let header = format!(r#"{{"typ":"dpop+jwt","alg":"ES256","jwk":{}}}"#, self.jwk().await?);
        let mut claims = format!(
            r#"{{"jti":"{}","htm":{},"htu":{},"iat":{}"#,
            shared.new_uuid().map_err(Failure::of_no_write)?,
            json::quote(method),
            json::quote(url.without_query()),
            shared.clock.wall().as_secs(),
        );
        if to == Server::Resource {
            claims += &format!(r#","ath":"{}""#, hash(token.secret()));
        }
        if let Some(nonce) = lock(&self.nonces).get(&to.at(url.origin())) {
            claims += &format!(r#","nonce":{}"#, json::quote(nonce));
        }
        let signed = format!("{}.{}", BASE64.encode(header), BASE64.encode(claims + "}"));
        let signature = self.signer.sign(signed.as_bytes()).await?;
        if signature.len() != 64 {
            return Err(bad_signer("signature must be the 64 bytes of r and s, not DER"));
        }
        Ok(format!("{signed}.{}", BASE64.encode(signature)))
    }

    fn observe(&self, from: Server, reply: Answer<'_>) -> Option<Remedy> {
        let nonce = reply.headers.get("dpop-nonce").and_then(|nonce| nonce.to_str().ok());
        if let Some(nonce) = nonce {
            lock(&self.nonces).insert(from.at(reply.url.origin()), nonce.to_owned());
        }
        if !matches!(reply.status, 400 | 401) {
            return None;
        }
        let in_body = json::text_at(reply.body, &Pointer::to(["error"]));
        let says = |error: &str| {
            let mut challenges = reply.headers.get_all(WWW_AUTHENTICATE).iter();
            in_body.as_deref() == Some(error)
                || challenges.any(|one| memmem::find(one.as_bytes(), error.as_bytes()).is_some())
        };
        if nonce.is_some() && says("use_dpop_nonce") {
            return Some(Remedy::Nonce);
        }
        says("invalid_dpop_proof").then_some(Remedy::Proof)
    }
}

fn hash(text: &str) -> String {
    BASE64.encode(Sha256::digest(text))
}

fn bad_signer(rule: &str) -> Error {
    Error::unsent(ErrorKind::Credentials, format!("the DPoP signer's {rule}"))
}

impl fmt::Debug for Dpop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Dpop(..)")
    }
}
