use std::time::{Duration, Instant};

use surefoot_sandbox::StateTokens;

use crate::support::*;

#[tokio::test]
async fn a_read_is_stale_without_the_token_and_fresh_with_it() {
    let api = start(|c| c.replica_lag_ms = AN_HOUR_MS);
    let payment = api.pay(1).await;
    let refund = api.refund(&payment).await;
    let fetch = || api.get(&format!("/payments/{}", payment.text("/id")));
    assert_eq!(fetch().await.error(), (404, "not_found"));
    assert_eq!(fetch().after(&payment).await.text("/status"), "succeeded");
    let fresh = fetch().after(&refund).await;
    assert_eq!(fresh.text("/status"), "refunded");
    assert_eq!(fetch().after(&fresh).await.text("/status"), "refunded");
    assert_eq!(fetch().await.status, 404, "one caller's token does not move the replica");
    assert_eq!(api.get("/balance").after(&payment).await.json["count"], 1);
    assert_eq!(api.get("/changes").await.json["changes"], json!([]));
}

#[tokio::test]
async fn the_replica_catches_up_after_its_lag_and_never_goes_back() {
    let api = start(|c| c.replica_lag_ms = 200);
    let started = Instant::now();
    let path = format!("/payments/{}", api.pay(1).await.text("/id"));
    eventually(async || api.get(&path).await.status == 200).await;
    assert!(started.elapsed() >= Duration::from_millis(200));
    api.configure(|c| c.replica_lag_ms = u64::MAX);
    assert_eq!(api.get(&path).await.status, 200);
}

#[tokio::test]
async fn a_list_is_as_fresh_as_each_of_its_tokens() {
    let api = start(|c| c.replica_lag_ms = AN_HOUR_MS);
    let (old, new) = (api.pay(1).await, api.pay(2).await);
    let list = |tokens: &[&str]| api.get("/payments").header("X-State-Token", tokens.join(", "));
    for tokens in [[old.token(), new.token()], [new.token(), old.token()]] {
        assert_eq!(list(&tokens).await.each("data", "/amount"), [2, 1]);
    }
    assert_eq!(list(&[old.token(); 64]).await.each("data", "/amount"), [1]);
    assert_eq!(list(&[old.token(); 65]).await.error(), (400, "state_token_invalid"));
}

#[tokio::test]
async fn one_token_mode_refuses_a_list_and_says_so_in_its_document() {
    let api = start(|c| (c.replica_lag_ms, c.state_tokens) = (AN_HOUR_MS, StateTokens::One));
    let payment = api.pay(1).await;
    assert_eq!(api.get("/payments").after(&payment).await.each("data", "/amount"), [1]);
    let two = api.get("/payments").after(&payment).after(&payment).await;
    assert_eq!(two.error(), (400, "state_token_invalid"));
    let served: Value = serde_saphyr::from_slice(&api.get("/openapi.yaml").await.bytes).unwrap();
    assert_eq!(served["x-surefoot"]["state_tokens"], "one");
    assert_eq!(api.sandbox.contract().state_tokens, StateTokens::One);
}

#[tokio::test]
async fn a_replica_that_will_not_catch_up_says_so() {
    let api = start(|c| (c.replica_lag_ms, c.refuse_when_behind) = (AN_HOUR_MS, true));
    let payment = api.pay(1).await;
    assert_eq!(api.get("/payments").after(&payment).await.error(), (503, "replica_behind"));
    assert_eq!(api.pay(2).after(&payment).await.status, 201);
    api.configure(|c| c.replica_lag_ms = 0);
    assert_eq!(api.get("/payments").after(&payment).await.status, 200);
}

#[tokio::test]
async fn a_token_that_this_sandbox_did_not_issue_is_refused_before_a_write() {
    let api = start(|_| {});
    let elsewhere = start(|_| {}).pay(1).await;
    for token in [elsewhere.token(), "st_", "", "é"] {
        let reply = api.pay(1).header("X-State-Token", token).await;
        assert_eq!(reply.error(), (400, "state_token_invalid"));
    }
    assert_eq!(api.charges(), 0);
}

#[tokio::test]
async fn a_reply_from_an_older_snapshot_never_takes_its_caller_back() {
    let api = start(|c| c.replica_lag_ms = AN_HOUR_MS);
    api.seed(2);
    let (page, changes) = (api.get("/payments?limit=1").await, api.get("/changes?limit=1").await);
    let payment = api.pay(1).await;
    for path in [
        format!("/payments?cursor={}", page.text("/next_cursor")),
        format!("/payments?release={}", changes.text("/release")),
        format!("/changes?cursor={}", changes.text("/checkpoint")),
    ] {
        let older = api.get(&path).after(&payment).await;
        assert_eq!(api.get("/balance").after(&older).await.json["count"], 3, "{path}");
    }
}
