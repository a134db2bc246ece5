//! Proofs of possession, judged by the sandbox and by a server that others wrote.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use futures_util::future::join_all;
use serde_json::{Value, json};
use surefoot::auth::{Dpop, Es256Key, Issued, OAuth, Signer, TokenCallback};
use surefoot::contract::Contract;
use surefoot::platform::BoxFuture;
use surefoot::{Client, Error, ErrorKind, Outcome};

use crate::fixtures::{charge, in_region, oauth_client, sandbox, with_oauth};
use crate::support::*;

/// A key held elsewhere, which answers later.
struct Remote {
    key: Es256Key,
    extra_bytes: usize,
}

impl Signer for Remote {
    fn public_key(&self) -> BoxFuture<'_, Result<Vec<u8>, Error>> {
        self.key.public_key()
    }

    fn sign<'a>(&'a self, message: &'a [u8]) -> BoxFuture<'a, Result<Vec<u8>, Error>> {
        Box::pin(async move {
            tokio::task::yield_now().await;
            Ok([self.key.sign(message).await?, vec![0; self.extra_bytes]].concat())
        })
    }
}

fn remote(extra_bytes: usize) -> Dpop {
    Dpop::new(Remote { key: Es256Key::generate().unwrap(), extra_bytes })
}

fn bound_client(url: &str, key: Dpop) -> Client {
    let callback = TokenCallback::new(|_| async { Ok::<_, String>(Issued::new("abc")) });
    quick(Contract::standard(), url).credential(callback.dpop(key)).build().unwrap()
}

fn claims(server: &Scripted) -> Vec<Value> {
    let decode = |proof: &String| BASE64.decode(proof.split('.').nth(1).unwrap()).unwrap();
    server
        .headers("dpop")
        .iter()
        .map(|proof| serde_json::from_slice(&decode(proof)).unwrap())
        .collect()
}

fn challenge(error: &str) -> Step {
    reply(401).header("WWW-Authenticate", &format!(r#"DPoP error="{error}""#))
}

#[tokio::test]
async fn the_sandbox_accepts_proofs_through_lost_replies_and_new_nonces() {
    let sandbox = sandbox(|conditions| conditions.require_dpop = true);
    let grant = oauth_client(&sandbox, "merchant");
    let unbound = in_region(&sandbox).credential(grant.clone()).build().unwrap();
    assert_eq!(read(&unbound).await.unwrap_err().code.as_deref(), Some("invalid_dpop_proof"));

    for key in [Dpop::generate().unwrap(), remote(0)] {
        let client = in_region(&sandbox).credential(grant.clone().dpop(key)).build().unwrap();
        let attempts = async || charge(&client, "order").await.unwrap().meta().attempts();
        assert_eq!((attempts().await, attempts().await), (2, 1), "the nonce is kept");
        sandbox.configure(|conditions| conditions.lose_replies = 1).unwrap();
        assert_eq!(attempts().await, 2, "a retry has a new proof");
        sandbox.rotate_nonce();
        sandbox.revoke_tokens().unwrap();
        for paid in join_all((0..8).map(|_| charge(&client, "order").send())).await {
            assert_eq!(paid.unwrap().meta().attempts(), 2, "the 401 brings the new nonce");
        }
    }
    let ledger = sandbox.ledger().unwrap();
    assert_eq!((ledger.payments.len(), ledger.tokens_issued), (22, 4));
}

#[tokio::test]
async fn a_proof_names_the_request_and_the_token_and_takes_a_nonce_from_any_reply() {
    let server = Scripted::start([reply(200).header("DPoP-Nonce", "n\"1"), reply(200)]).await;
    let client = bound_client(&server.url, remote(0));
    client.request("GET", "/payments?limit=1").await.unwrap();
    pay(&client).await.unwrap();

    assert_eq!(server.headers("authorization"), ["DPoP abc"; 2]);
    let [first, second] = &claims(&server)[..] else { panic!() };
    assert_eq!((&first["htm"], &second["htm"]), (&json!("GET"), &json!("POST")));
    assert_eq!(first["htu"], format!("{}/payments", server.url));
    assert_eq!(first["ath"], "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0");
    assert_eq!((&first["nonce"], &second["nonce"]), (&Value::Null, &json!("n\"1")));
    assert_ne!(first["jti"], second["jti"]);
}

#[tokio::test]
async fn each_server_keeps_its_own_nonce_even_on_one_origin() {
    let token = reply(200).json(json!({ "access_token": "abc", "token_type": "dpop" }));
    let server = Scripted::start([
        reply(400).json(json!({ "error": "use_dpop_nonce" })).header("DPoP-Nonce", "issuer"),
        token.clone(),
        challenge("use_dpop_nonce").header("DPoP-Nonce", "api"),
        challenge("invalid_token"),
        token,
        reply(200),
    ])
    .await;
    let grant = OAuth::client_credentials("shop", "shop-secret").dpop(remote(0));
    let client = quick(with_oauth(Contract::plain()), &server.url).credential(grant);
    read(&client.build().unwrap()).await.unwrap();

    let claims = claims(&server);
    let nonces: Vec<_> =
        claims.iter().map(|claims| claims["nonce"].as_str().unwrap_or("")).collect();
    assert_eq!(nonces, ["", "issuer", "", "api", "issuer", "api"]);
    assert!(claims[1].get("ath").is_none());
}

#[tokio::test]
async fn endless_nonce_challenges_get_one_resend() {
    let again = |nonce| challenge("use_dpop_nonce").header("DPoP-Nonce", nonce);
    let server = Scripted::start(["1", "2", "3"].map(again)).await;
    let error = pay(&bound_client(&server.url, remote(0))).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Unauthenticated, Outcome::NotApplied));
    assert_eq!(server.seen().len(), 2);
}

#[tokio::test]
async fn a_token_that_the_server_left_unbound_goes_as_a_bearer_token() {
    let token = reply(200).json(json!({ "access_token": "abc", "token_type": "Bearer" }));
    let server = Scripted::start([token, reply(200)]).await;
    let grant = OAuth::client_credentials("shop", "shop-secret").dpop(remote(0));
    let client = quick(with_oauth(Contract::plain()), &server.url).credential(grant);
    read(&client.build().unwrap()).await.unwrap();
    let call = &server.seen()[1];
    assert_eq!((call.header("authorization"), call.header("dpop")), (Some("Bearer abc"), None));
}

#[tokio::test]
async fn a_key_or_signature_in_the_wrong_form_is_explained() {
    let server = Scripted::start([]).await;
    let error = pay(&bound_client(&server.url, remote(7))).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Credentials, Outcome::NotApplied));
    assert!(error.message.contains("not DER") && server.seen().is_empty(), "{error}");

    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    Es256Key::from_pkcs8(&key.serialize_der()).unwrap();
    let error = Es256Key::from_pkcs8(key.serialize_pem().as_bytes()).unwrap_err();
    assert!(error.message.contains("-outform DER"), "{error}");
}

#[tokio::test]
#[ignore = "slow: needs Node, and oidc-provider in the folder SUREFOOT_OIDC_PROVIDER"]
async fn oidc_provider_issues_tokens_and_verifies_proofs() {
    let package = std::env::var("SUREFOOT_OIDC_PROVIDER").expect("SUREFOOT_OIDC_PROVIDER is set");
    let secret = "p&ss w+rd:100%";
    let mut node = Command::new("node")
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/oidc.mjs"), &package, secret])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(node.stdout.take().unwrap()).lines().map(Result::unwrap);
    let url = lines.find(|line| line.starts_with("http://")).expect("the server starts");
    let client = |grant: OAuth| {
        let grant = grant.token_url("/token");
        quick(Contract::plain(), &url).credential(grant).build().unwrap()
    };
    let ask = async |client: &Client, path| client.request("GET", path).await?.json::<Value>();

    let basic = OAuth::client_credentials("basic", secret).scope("pay");
    let seen = ask(&client(basic.clone()), "/api").await.unwrap();
    assert_eq!(seen, json!({ "client": "basic", "scope": "pay", "issued": 1 }));
    let posted = OAuth::client_credentials("post", secret).secret_in_body(true);
    assert_eq!(ask(&client(posted), "/api").await.unwrap()["client"], "post");

    let key = Dpop::generate().unwrap();
    let bound = client(basic.dpop(key.clone()));
    let seen = ask(&bound, "/api?revoke").await.unwrap();
    assert_eq!(
        (&seen["jkt"], &seen["issued"]),
        (&json!(key.thumbprint().await.unwrap()), &json!(3))
    );
    assert_eq!(ask(&bound, "/api").await.unwrap()["issued"], 4);
    assert_eq!(ask(&bound, "/challenges").await.unwrap(), json!(1));

    let error =
        ask(&client(OAuth::client_credentials("basic", "wrong")), "/api").await.unwrap_err();
    assert_eq!(
        (error.kind, error.code.as_deref()),
        (ErrorKind::Credentials, Some("invalid_client"))
    );
    drop(node.stdin.take());
    assert!(node.wait().unwrap().success());
}
