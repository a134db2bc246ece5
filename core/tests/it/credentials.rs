//! Callbacks, OAuth grants, renewal and rotation.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use futures_util::future::join_all;
use serde_json::json;
use surefoot::auth::{Issued, OAuth, TokenCallback};
use surefoot::contract::{Contract, Discovery};
use surefoot::platform::Clock;
use surefoot::{Client, ClientBuilder, Credential, ErrorKind, Outcome, StopReason};
use surefoot_sandbox::Sandbox;
use tokio::sync::Notify;

use crate::fixtures::{charge, in_region, oauth_client, sandbox, with_oauth};
use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);
const SECOND: Duration = Duration::from_secs(1);

fn token(name: &str) -> Step {
    reply(200).json(json!({ "access_token": name, "token_type": "bearer", "expires_in": 3600 }))
}

/// A client whose tokens come from a server of their own.
fn granted(api: &Scripted, issuer: &Scripted) -> ClientBuilder {
    let grant = OAuth::client_credentials("shop", "shop-secret").token_url(&issuer.url);
    quick(Contract::standard(), &api.url).credential(grant)
}

/// Issues `t1`, `t2` and so on, and records whether each followed a rejection.
fn counting(lifetime: Duration) -> (TokenCallback, Arc<Mutex<Vec<bool>>>) {
    let asks = Arc::new(Mutex::new(Vec::new()));
    let record = asks.clone();
    let callback = TokenCallback::new(move |ask| {
        let mut asks = record.lock().unwrap();
        asks.push(ask.rejected);
        let issued = Issued::new(format!("t{}\n", asks.len())).expires_in(lifetime);
        async {
            tokio::task::yield_now().await;
            Ok::<_, String>(issued)
        }
    });
    (callback, asks)
}

fn issued(sandbox: &Sandbox) -> u64 {
    sandbox.ledger().unwrap().tokens_issued
}

#[tokio::test]
async fn concurrent_calls_share_one_token_and_one_replacement() {
    let sandbox = sandbox(|_| {});
    let client =
        in_region(&sandbox).credential(oauth_client(&sandbox, "merchant")).build().unwrap();
    for round in 1..=2 {
        for paid in join_all((0..20).map(|_| charge(&client, "order").send())).await {
            paid.unwrap();
        }
        assert_eq!(issued(&sandbox), round);
        sandbox.revoke_tokens().unwrap();
    }
    assert_eq!(sandbox.ledger().unwrap().payments.len(), 40);
    assert_eq!(client.retry_budget(), 18, "resends with a new token are free");
}

#[tokio::test]
async fn a_callback_is_asked_once_and_again_only_once_after_a_401() {
    let server = Scripted::start([200, 200, 401, 200, 401, 401].map(reply)).await;
    let (callback, asks) = counting(HOUR);
    let client = quick(Contract::standard(), &server.url).credential(callback).build().unwrap();
    let (first, second) = tokio::join!(read(&client).send(), read(&client).send());
    first.and(second).unwrap();
    pay(&client).await.unwrap();
    let error = pay(&client).await.unwrap_err();

    assert_eq!((error.kind, error.outcome), (ErrorKind::Unauthenticated, Outcome::NotApplied));
    let tokens = [1, 1, 1, 2, 2, 3].map(|number| format!("Bearer t{number}"));
    assert_eq!(server.headers("authorization"), tokens);
    assert_eq!(*asks.lock().unwrap(), [false, true, true]);
    let keys = server.headers("idempotency-key");
    assert_eq!(keys[2], keys[3]);
}

#[tokio::test]
async fn a_callback_without_a_lifetime_is_asked_again_when_its_jwt_expires() {
    let (server, clock) = (Scripted::start([200; 3].map(reply)).await, SkippingClock::default());
    let time = clock.clone();
    let callback = TokenCallback::new(move |_| {
        let claims = json!({ "sub": "shop", "exp": (time.wall() + HOUR).as_secs() });
        let jwt = format!("e30.{}.sig", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
        async { Ok::<_, String>(Issued::new(jwt)) }
    });
    let client = quick(Contract::plain(), &server.url).credential(callback).clock(clock.clone());
    let client = client.build().unwrap();
    for _ in 0..3 {
        read(&client).await.unwrap();
        clock.skip(HOUR * 2 / 3);
    }
    let tokens = server.headers("authorization");
    assert!(tokens[0] == tokens[1] && tokens[1] != tokens[2]);
}

#[tokio::test]
async fn a_failed_or_unusable_callback_sends_nothing() {
    let server = Scripted::start([]).await;
    for (result, says) in
        [(Err("the vault is sealed"), "vault is sealed"), (Ok(" "), "empty"), (Ok("a\nb"), "ASCII")]
    {
        let callback = TokenCallback::new(move |_| async move { result.map(Issued::new) });
        let client = quick(Contract::standard(), &server.url).credential(callback).build().unwrap();
        let error = pay(&client).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::Credentials, Outcome::NotApplied));
        assert!(error.message.contains(says), "{error}");
    }
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn a_token_is_renewed_before_it_expires_while_other_calls_go_on() {
    let gate = Arc::new(Notify::new());
    let issuer = Scripted::start([token("old"), token("new").after(&gate)]).await;
    let (api, clock) = (Scripted::start([200; 5].map(reply)).await, SkippingClock::default());
    let client = granted(&api, &issuer).clock(clock.clone()).build().unwrap();
    read(&client).await.unwrap();
    clock.skip(HOUR - 120 * SECOND);
    read(&client).await.unwrap();
    clock.skip(61 * SECOND);

    let renewing = tokio::spawn(read(&client).send());
    issuer.until_seen(2).await;
    read(&client).await.unwrap();
    gate.notify_one();
    renewing.await.unwrap().unwrap();
    read(&client).await.unwrap();
    let tokens = ["old", "old", "old", "new", "new"].map(|name| format!("Bearer {name}"));
    assert_eq!(api.headers("authorization"), tokens);
}

#[tokio::test]
async fn a_failed_renewal_is_an_event_until_the_old_token_expires() {
    let refusal = || reply(400).json(json!({ "error": "unauthorized_client" }));
    let issuer = Scripted::start([token("old"), refusal(), refusal()]).await;
    let (api, clock) = (Scripted::start([200; 3].map(reply)).await, SkippingClock::default());
    let events = Events::default();
    let client = granted(&api, &issuer).clock(clock.clone()).on_event(events.listener());
    let client = client.build().unwrap();
    read(&client).await.unwrap();
    clock.skip(HOUR - 59 * SECOND);
    read(&client).await.unwrap();
    read(&client).await.unwrap();
    assert_eq!((issuer.seen().len(), events.of("renewal_failed").len()), (2, 1));

    clock.skip(59 * SECOND);
    let error = read(&client).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Credentials);
    assert_eq!(error.code.as_deref(), Some("unauthorized_client"));
    assert_eq!(api.headers("authorization"), ["Bearer old"; 3]);
}

#[tokio::test]
async fn a_caller_that_gives_up_does_not_fail_the_fetch_that_it_shares() {
    let gate = Arc::new(Notify::new());
    let issuer = Scripted::start([token("only").after(&gate)]).await;
    let api = Scripted::start([reply(200)]).await;
    let client = granted(&api, &issuer).build().unwrap();
    let hasty = async {
        let error = read(&client).deadline(SECOND / 20).await.unwrap_err();
        gate.notify_one();
        error
    };
    let (hasty, patient) = tokio::join!(biased; hasty, read(&client).send());
    assert_eq!((hasty.kind, patient.unwrap().status()), (ErrorKind::Timeout, 200));
    assert_eq!(issuer.seen().len(), 1);
}

#[tokio::test]
async fn the_token_request_is_a_form_that_is_retried_and_carries_nothing_of_the_api() {
    let issuer = Scripted::start([lose(), token("a"), token("b")]).await;
    let api = Scripted::start([200; 2].map(reply)).await;
    let grant = OAuth::client_credentials("shop:1", "p&ss wörd\r\n").token_url(&issuer.url);
    let grant = grant.scope("a b").audience("x").audience("y");
    for grant in [grant.clone(), grant.secret_in_body(true)] {
        let client = quick(Contract::standard(), &api.url).credential(grant).tenant("ten_1");
        read(&client.header("X-Api-Key", "for-the-api").build().unwrap()).await.unwrap();
    }
    let [_, basic, posted] = &issuer.seen()[..] else { panic!() };
    let form = "grant_type=client_credentials&scope=a%20b&audience=x&audience=y";
    let pair = BASE64_STANDARD.encode("shop%3A1:p%26ss%20w%C3%B6rd");
    assert_eq!(
        (&*basic.body, basic.header("authorization")),
        (form, Some(&*format!("Basic {pair}")))
    );
    assert_eq!(posted.body, format!("{form}&client_id=shop%3A1&client_secret=p%26ss%20w%C3%B6rd"));
    assert_eq!(posted.header("content-type"), Some("application/x-www-form-urlencoded"));
    assert_eq!(
        posted.header_names(),
        ["accept", "accept-encoding", "content-length", "content-type", "host", "user-agent"]
    );
}

#[tokio::test]
async fn an_unusable_token_endpoint_is_explained() {
    let api = Scripted::start([]).await;
    for (answer, says) in [
        (reply(200).text("<html>Sign in</html>"), "no `access_token`"),
        (reply(200).json(json!({ "access_token": "t", "token_type": "DPoP" })), "bound by DPoP"),
        (reply(404), "at the token endpoint, the server answered 404"),
    ] {
        let issuer = Scripted::start([answer]).await;
        let error = pay(&granted(&api, &issuer).build().unwrap()).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::Credentials, Outcome::NotApplied));
        assert!(error.message.contains(says), "{error}");
    }
    let nowhere =
        quick(Contract::plain(), &api.url).credential(OAuth::client_credentials("a", "b"));
    let error = read(&nowhere.build().unwrap()).await.unwrap_err();
    assert!(error.message.contains("give the credential a `token_url`"), "{error}");
    assert!(api.seen().is_empty());
}

#[tokio::test]
async fn a_client_secret_does_not_travel_over_plain_http() {
    let mock = surefoot::testing::Mock::new();
    let grant = OAuth::client_credentials("a", "b").token_url("http://issuer.invalid/token");
    let client = Client::builder(Contract::plain()).mock(&mock).credential(grant).build().unwrap();
    let error = read(&client).await.unwrap_err();
    assert!(error.message.contains("plain HTTP"), "{error}");
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn clients_of_two_apis_that_share_a_credential_do_not_share_a_token() {
    let shared = Credential::from(OAuth::client_credentials("shop", "shop-secret"));
    for name in ["first", "second"] {
        let server = Scripted::start([token(name), reply(200)]).await;
        let client = quick(with_oauth(Contract::plain()), &server.url).credential(shared.clone());
        read(&client.build().unwrap()).await.unwrap();
        assert_eq!(server.headers("authorization")[1], format!("Bearer {name}"));
    }
}

#[tokio::test]
async fn an_exchange_delegates_and_survives_the_revocation_of_its_tokens() {
    let sandbox = sandbox(|_| {});
    let secret = &sandbox.info().clients["agent"].secrets[0];
    let exchange =
        || OAuth::token_exchange(oauth_client(&sandbox, "merchant")).client("agent", secret);
    for grant in [exchange(), exchange().actor(oauth_client(&sandbox, "agent"))] {
        let client = in_region(&sandbox).credential(grant).build().unwrap();
        charge(&client, "before").await.unwrap();
        sandbox.revoke_tokens().unwrap();
        charge(&client, "after").await.unwrap();
    }
    let executions = sandbox.ledger().unwrap().executions;
    let chains: Vec<_> = executions.iter().map(|execution| &execution.principals).collect();
    assert_eq!(chains, [&["merchant", "agent"]; 4]);

    let greedy = in_region(&sandbox).credential(exchange().scope("files:write")).build().unwrap();
    assert_eq!(read(&greedy).await.unwrap_err().code.as_deref(), Some("invalid_scope"));
}

#[tokio::test]
async fn a_client_secret_rotates_in_place_and_its_writes_can_still_be_resumed() {
    let sandbox = sandbox(|conditions| conditions.lose_replies = 1);
    let client = in_region(&sandbox).credential(oauth_client(&sandbox, "merchant"));
    let client = client.retry(surefoot::RetryPolicy::never()).build().unwrap();
    let intent = charge(&client, "order").await.unwrap_err().intent().unwrap().clone();

    sandbox.configure(|c| drop(c.clients.get_mut("merchant").unwrap().secrets.remove(0))).unwrap();
    sandbox.revoke_tokens().unwrap();
    assert_eq!(read(&client).await.unwrap_err().code.as_deref(), Some("invalid_client"));

    client.rotate_credential(None, oauth_client(&sandbox, "other")).unwrap();
    assert_eq!(client.resume(&intent).await.unwrap_err().stop, StopReason::ContextChanged);

    let next = &sandbox.info().clients["merchant"].secrets[1];
    client.rotate_credential(None, OAuth::client_credentials("merchant", next)).unwrap();
    client.resume(&intent).await.unwrap();
    assert_eq!(sandbox.ledger().unwrap().payments.len(), 1);
}

#[tokio::test]
async fn opaque_tokens_are_one_principal_for_each_client_id() {
    let issuer = Scripted::start(["a", "b", "c"].map(token)).await;
    let api = Scripted::start([lose(), reply(201)]).await;
    let client = granted(&api, &issuer).retry(surefoot::RetryPolicy::never()).build().unwrap();
    let intent = pay(&client).await.unwrap_err().intent().unwrap().clone();
    let as_client = |id| OAuth::client_credentials(id, "new-secret").token_url(&issuer.url);

    client.rotate_credential(None, as_client("other")).unwrap();
    assert_eq!(client.resume(&intent).await.unwrap_err().stop, StopReason::ContextChanged);
    client.rotate_credential(None, as_client("shop")).unwrap();
    client.resume(&intent).await.unwrap();
    assert_eq!(api.headers("authorization"), ["Bearer a", "Bearer c"]);
}

#[tokio::test]
async fn the_region_comes_with_the_token_and_a_later_token_cannot_move_it() {
    let sandbox = sandbox(|_| {});
    let contract = Contract { discovery: Some(Discovery::default()), ..sandbox.contract() };
    let events = Events::default();
    let client = quick(with_oauth(contract), &sandbox.info().url).on_event(events.listener());
    let client = client.credential(oauth_client(&sandbox, "merchant")).build().unwrap();
    charge(&client, "home").await.unwrap();
    assert_eq!((client.region().as_deref(), issued(&sandbox)), (Some("eu-west"), 1));

    sandbox.configure(|conditions| conditions.home_region = "us-east".into()).unwrap();
    sandbox.revoke_tokens().unwrap();
    for _ in 0..2 {
        let error = charge(&client, "refused").await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::RegionChanged, Outcome::NotApplied));
    }
    let change = json!({ "type": "region_changed", "from": "eu-west", "to": "us-east" });
    assert_eq!(events.of("region_changed")[0], change);

    let moved = client.failover(None).await.unwrap().client;
    sandbox.revoke_tokens().unwrap();
    charge(&moved, "away").await.unwrap();
    let regions: Vec<_> =
        sandbox.ledger().unwrap().payments.into_iter().map(|p| p.region).collect();
    assert_eq!(regions, ["eu-west", "us-east"]);
}
