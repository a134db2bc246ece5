//! Proof of possession (RFC 9449), with ES256.

use std::collections::{HashSet, VecDeque};
use std::sync::Mutex;

use axum::http::header;
use axum::http::request::Parts;
use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};
use serde::Deserialize;

use super::claims::Jwt;
use crate::middleware::set_header;
use crate::routes::Site;
use crate::shared::lock;
use crate::signing::{random_id, sha256};
use crate::{Conditions, time};

/// How far a proof's time may be from the server's.
const LEEWAY_MS: i64 = 60_000;

pub struct Proofs {
    /// New with each process, because the proofs that an earlier one saw are forgotten.
    nonce_seed: Mutex<String>,
    seen: Mutex<Seen>,
}

/// The proofs that are still young enough to be accepted.
#[derive(Default)]
struct Seen {
    ids: HashSet<String>,
    by_age: VecDeque<(i64, String)>,
}

pub struct Rejection {
    /// The OAuth error code.
    pub error: &'static str,
    pub detail: &'static str,
}

#[derive(Deserialize)]
struct Header {
    typ: String,
    alg: String,
    jwk: Key,
}

#[derive(Deserialize)]
struct Key {
    kty: String,
    crv: String,
    x: String,
    y: String,
    d: Option<String>,
}

#[derive(Deserialize)]
struct Proof {
    jti: String,
    htm: String,
    htu: String,
    iat: f64,
    ath: Option<String>,
    nonce: Option<String>,
}

impl Default for Proofs {
    fn default() -> Self {
        Self { nonce_seed: Mutex::new(random_id("nonce")), seen: Mutex::default() }
    }
}

impl Proofs {
    pub fn rotate_nonce(&self) {
        *lock(&self.nonce_seed) = random_id("nonce");
    }

    fn is_first_use(&self, id: String) -> bool {
        let Seen { ids, by_age } = &mut *lock(&self.seen);
        let now = time::now();
        while let Some((_, old)) = by_age.pop_front_if(|(at, _)| now - *at > 2 * LEEWAY_MS) {
            ids.remove(&old);
        }
        let first = ids.insert(id.clone());
        by_age.extend(first.then_some((now, id)));
        first
    }
}

impl Site {
    /// Each listener has its own, as separate servers would.
    fn nonce(&self) -> String {
        let seed = lock(&self.shared.proofs.nonce_seed);
        self.shared.signer.derive(&format!("{seed} {}", self.shared.url(self.region)))
    }

    /// Tells a client that sent a proof which nonce to use next.
    pub fn offer_nonce(&self, head: &Parts, response: &mut Response) {
        if head.headers.contains_key("dpop") && self.shared.conditions().dpop_nonces {
            set_header(response, "dpop-nonce", &self.nonce());
        }
    }
}

/// Checks a request's proof, and returns the thumbprint of its key.
pub fn verify(
    site: &Site,
    conditions: &Conditions,
    head: &Parts,
    token: Option<&str>,
) -> Result<String, Rejection> {
    let invalid = |detail| Rejection { error: "invalid_dpop_proof", detail };
    let require = |holds: bool, detail| if holds { Ok(()) } else { Err(invalid(detail)) };

    let mut proofs = head.headers.get_all("dpop").iter();
    let text = proofs.next().filter(|_| proofs.next().is_none()).and_then(|it| it.to_str().ok());
    let text = text.ok_or(invalid("Send exactly one `DPoP` header."))?;
    let Jwt::<Header, Proof> { header, claims: proof, signed, signature } = Jwt::parse(text)
        .ok_or(invalid("The proof must be a JWT with typ, alg, jwk, jti, htm, htu and iat."))?;

    let Key { kty, crv, x, y, d } = header.jwk;
    require(header.typ == "dpop+jwt", "The proof's `typ` must be `dpop+jwt`.")?;
    require(header.alg == "ES256" && kty == "EC" && crv == "P-256", "The proof must use ES256.")?;
    require(d.is_none(), "The proof's `jwk` must not hold the private key.")?;
    let coordinate = |text| BASE64.decode(text).unwrap_or_default();
    let point = [vec![4], coordinate(&x), coordinate(&y)].concat();
    let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point);
    require(key.verify(signed.as_bytes(), &signature).is_ok(), "The proof's signature is wrong.")?;

    require(proof.htm == head.method.as_str(), "The proof's `htm` is not this method.")?;
    require(is_target(site, head, &proof.htu), "The proof's `htu` is not this URL.")?;
    let age = time::now() as f64 - proof.iat * 1000.0;
    require(age.abs() <= LEEWAY_MS as f64, "The proof's `iat` is over a minute from now.")?;
    if let Some(token) = token {
        let hash = BASE64.encode(sha256(token.as_bytes()));
        require(proof.ath == Some(hash), "The proof's `ath` is not the hash of the token.")?;
    }
    if conditions.dpop_nonces && proof.nonce != Some(site.nonce()) {
        let detail = "Make the proof again with the nonce in `DPoP-Nonce`.";
        return Err(Rejection { error: "use_dpop_nonce", detail });
    }

    let canonical = format!(r#"{{"crv":"{crv}","kty":"{kty}","x":"{x}","y":"{y}"}}"#);
    let thumbprint = BASE64.encode(sha256(canonical.as_bytes()));
    let id = BASE64.encode(sha256(format!("{thumbprint} {}", proof.jti).as_bytes()));
    require(site.shared.proofs.is_first_use(id), "The proof has been used before.")?;
    Ok(thumbprint)
}

/// A proxy may keep the `Host` that the client used, or be the advertised endpoint.
fn is_target(site: &Site, head: &Parts, url: &str) -> bool {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let host = head.headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let origins = host.map(|host| format!("http://{host}")).into_iter().chain([site.endpoint()]);
    url.strip_suffix(head.uri.path())
        .is_some_and(|given| origins.into_iter().any(|origin| origin.eq_ignore_ascii_case(given)))
}
