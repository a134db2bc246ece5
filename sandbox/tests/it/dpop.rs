use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::rand::{SystemRandom, generate};
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};

use crate::support::*;

struct Key(EcdsaKeyPair);

impl Key {
    fn new() -> Self {
        let random = SystemRandom::new();
        let document = EcdsaKeyPair::generate_pkcs8(&ES256, &random).unwrap();
        Self(EcdsaKeyPair::from_pkcs8(&ES256, document.as_ref(), &random).unwrap())
    }

    fn prove(&self, claims: &Value) -> String {
        let (x, y) = self.0.public_key().as_ref()[1..].split_at(32);
        let jwk =
            json!({ "kty": "EC", "crv": "P-256", "x": BASE64.encode(x), "y": BASE64.encode(y) });
        let header = json!({ "typ": "dpop+jwt", "alg": "ES256", "jwk": jwk });
        let signed = [&header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let signature = self.0.sign(&SystemRandom::new(), signed.as_bytes()).unwrap();
        format!("{signed}.{}", BASE64.encode(signature))
    }
}

fn claims(method: &str, url: &str, nonce: Option<&str>) -> Value {
    let id: [u8; 16] = generate(&SystemRandom::new()).unwrap().expose();
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
    json!({ "jti": BASE64.encode(id), "htm": method, "htu": url, "iat": now, "nonce": nonce })
}

struct Holder {
    api: Fixture,
    key: Key,
    token: String,
    token_nonce: String,
}

impl Holder {
    async fn new() -> Self {
        let (api, key) = (start(|c| c.require_dpop = true), Key::new());
        let ask = |nonce| {
            let proof = key.prove(&claims("POST", &api.info().token_url, nonce));
            api.grant("merchant", CLIENT_CREDENTIALS).header("DPoP", proof)
        };
        let challenge = ask(None).await;
        assert_eq!((challenge.status, challenge.text("/error")), (400, "use_dpop_nonce"));
        let granted = ask(Some(challenge.header("dpop-nonce"))).await;
        assert_eq!(granted.text("/token_type"), "DPoP");
        let (token, token_nonce) = (granted.text("/access_token"), granted.header("dpop-nonce"));
        Self { token: token.into(), token_nonce: token_nonce.into(), api, key }
    }

    fn claims(&self, nonce: Option<&str>) -> Value {
        let mut claims = claims("GET", &format!("{}/payments", self.api.url), nonce);
        let hash = ring::digest::digest(&ring::digest::SHA256, self.token.as_bytes());
        claims["ath"] = BASE64.encode(hash).into();
        claims
    }

    fn present(&self, proof: &str) -> Request {
        let request = self.api.anonymous().get("/payments?limit=1");
        request.header("Authorization", format!("DPoP {}", self.token)).header("DPoP", proof)
    }

    fn list(&self, nonce: Option<&str>) -> Request {
        self.present(&self.key.prove(&self.claims(nonce)))
    }
}

#[track_caller]
fn assert_challenged(reply: &Reply, error: &str) {
    assert_eq!(reply.error(), (401, "unauthenticated"));
    let challenge = reply.header("www-authenticate");
    assert!(challenge.contains(&format!("DPoP error=\"{error}\"")), "{challenge}");
}

#[tokio::test]
async fn each_server_asks_for_its_own_nonce_and_can_change_it() {
    let holder = Holder::new().await;
    let challenge = holder.list(Some(&holder.token_nonce)).await;
    assert_challenged(&challenge, "use_dpop_nonce");
    let nonce = Some(challenge.header("dpop-nonce"));
    assert_eq!(holder.list(nonce).await.status, 200);

    holder.api.sandbox.rotate_nonce();
    let again = holder.list(nonce).await;
    assert_challenged(&again, "use_dpop_nonce");
    assert_eq!(holder.list(Some(again.header("dpop-nonce"))).await.status, 200);
}

#[tokio::test]
async fn a_proof_is_good_once_and_for_one_request() {
    let holder = Holder::new().await;
    holder.api.configure(|c| c.dpop_nonces = false);
    let proof = holder.key.prove(&holder.claims(None));
    assert_eq!(holder.present(&proof).await.status, 200);

    let altered = |name: &str, value: Value| {
        let mut claims = holder.claims(None);
        claims[name] = value;
        holder.key.prove(&claims)
    };
    let fresh = holder.key.prove(&holder.claims(None));
    let (signed, signature) =
        (fresh.rsplit_once('.').unwrap().0, proof.rsplit_once('.').unwrap().1);
    for wrong in [
        format!("{signed}.{signature}"),
        proof.clone(),
        altered("htm", "POST".into()),
        altered("htu", format!("{}/cards", holder.api.url).into()),
        altered("htu", format!("{}/payments", holder.api.other_region().url).into()),
        altered("iat", 1_000_000.into()),
        altered("iat", 1e300.into()),
        altered("ath", Value::Null),
        altered("jti", Value::Null),
        "a.b.c".into(),
    ] {
        assert_challenged(&holder.present(&wrong).await, "invalid_dpop_proof");
    }
}

#[tokio::test]
async fn a_bound_token_is_useless_without_its_key() {
    let holder = Holder::new().await;
    holder.api.configure(|c| (c.dpop_nonces, c.require_dpop) = (false, false));
    let other_key = holder.present(&Key::new().prove(&holder.claims(None))).await;
    assert_challenged(&other_key, "invalid_token");
    assert_challenged(
        &holder.api.with_token(&holder.token).get("/payments").await,
        "invalid_token",
    );
}

#[tokio::test]
async fn requiring_dpop_shuts_out_bearer_tokens() {
    let api = start(|c| c.require_dpop = true);
    assert_challenged(&api.get("/payments").await, "invalid_token");
    assert_eq!(
        api.grant("merchant", CLIENT_CREDENTIALS).await.text("/error"),
        "invalid_dpop_proof"
    );
}
