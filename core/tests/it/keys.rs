//! Keys, and which calls are sent again.

use serde_json::{Value, json};
use surefoot::contract::{Contract, RetryClass};
use surefoot::{ErrorKind, Outcome, StopReason};

use crate::support::*;

#[tokio::test]
async fn every_attempt_has_the_same_key_and_bytes_and_a_new_request_id() {
    let server = Scripted::start([lose(), reply(503), reply(201), reply(201)]).await;
    let client = standard(&server.url);
    let paid = pay(&client).await.unwrap();
    pay(&client).await.unwrap();

    let keys = server.headers("idempotency-key");
    assert_eq!(keys[..3], [paid.meta().idempotency_key().unwrap(); 3]);
    assert_ne!(keys[3], keys[0]);
    assert_eq!((keys[0].len(), paid.meta().attempts()), (36, 3));
    assert!(server.seen().iter().all(|seen| seen.body == r#"{"amount":2500}"#));
    let mut ids = server.headers("x-request-id");
    ids.sort();
    ids.dedup();
    assert_eq!(ids.len(), 4);
}

#[tokio::test]
async fn a_callers_key_is_used_as_given_however_it_is_passed() {
    let server = Scripted::start([reply(201), reply(201)]).await;
    let client = standard(&server.url);
    pay(&client).idempotency_key("order 7").await.unwrap();
    pay(&client).header("idempotency-key", "order 8").await.unwrap();
    assert_eq!(server.headers("idempotency-key"), ["order 7", "order 8"]);
}

#[tokio::test]
async fn a_key_that_would_be_empty_or_shared_is_refused() {
    let server = Scripted::start([]).await;
    let empty = pay(&standard(&server.url)).idempotency_key("").await.unwrap_err();
    let shared = quick(Contract::standard(), &server.url).header("Idempotency-Key", "k");
    let shared = pay(&shared.build().unwrap()).await.unwrap_err();
    for error in [empty, shared] {
        assert_eq!((error.kind, error.outcome), (ErrorKind::InvalidInput, Outcome::NotApplied));
    }
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn the_contract_names_and_quotes_the_key_header() {
    let server = Scripted::start([reply(201)]).await;
    let declared = contract(json!({ "idempotency": { "header": "Acme-Key", "quoted": true } }));
    pay(&quick(declared, &server.url).build().unwrap()).idempotency_key("k1").await.unwrap();
    assert_eq!(server.headers("acme-key"), ["\"k1\""]);
    assert_eq!(server.headers("idempotency-key"), [""]);
}

#[tokio::test]
async fn a_body_key_is_minted_once_and_the_rest_of_the_body_is_untouched() {
    let server = Scripted::start([lose(), reply(200), reply(200)]).await;
    let keyed = json!({ "retry": "keyed", "idempotency": { "body": "/requestId" } });
    let start = plain(&server.url).call(operation("POST", "/workflows", keyed));
    let body = surefoot::Body::json(r#"{"n":123456789012345678901.10}"#);
    start.clone().body(body).await.unwrap();
    start.json(&json!({ "requestId": "mine" })).await.unwrap();

    let seen = server.seen();
    assert_eq!(seen[0].body, seen[1].body);
    assert!(seen[0].body.contains("123456789012345678901.10"));
    assert!(serde_json::from_str::<Value>(&seen[0].body).unwrap()["requestId"].is_string());
    assert_eq!(seen[2].body, r#"{"requestId":"mine"}"#);
}

#[tokio::test]
async fn an_unprotected_write_is_not_sent_again_once_it_may_have_run() {
    for ending in [lose(), reply(500), reply(503), reply(408)] {
        let server = Scripted::start([ending]).await;
        let error = pay(&plain(&server.url)).await.unwrap_err();
        assert_eq!((error.outcome, error.stop), (Outcome::Unknown, StopReason::Unprotected));
        assert_eq!(server.seen().len(), 1);
    }
}

#[tokio::test]
async fn an_unprotected_write_is_sent_again_when_it_provably_did_not_run() {
    let server = Scripted::start([reply(429), problem(503, "busy"), reply(201)]).await;
    let declared = contract(json!({ "errors": { "codes": { "busy": { "role": "overload" } } } }));
    pay(&quick(declared, &server.url).build().unwrap()).await.unwrap();
    assert_eq!(server.seen().len(), 3);

    let (_held, url) = closed_port();
    let error = pay(&plain(&url)).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Connection, Outcome::NotApplied));
    assert_eq!((error.attempts, error.stop), (5, StopReason::AttemptsExhausted));
}

#[tokio::test]
async fn a_key_that_no_contract_honours_is_sent_but_earns_no_retry() {
    let server = Scripted::start([lose()]).await;
    let error = pay(&plain(&server.url)).idempotency_key("k").await.unwrap_err();
    assert_eq!(error.stop, StopReason::Unprotected);
    assert_eq!(server.headers("idempotency-key"), ["k"]);
}

#[tokio::test]
async fn idempotent_methods_are_sent_again_without_a_key() {
    for method in ["GET", "PUT", "DELETE"] {
        let server = Scripted::start([lose(), reply(502), reply(200)]).await;
        plain(&server.url).request(method, "/a").await.unwrap();
        assert_eq!(server.headers("idempotency-key"), ["", "", ""]);
        assert!(server.seen().iter().all(|seen| seen.method == method));
    }
}

#[tokio::test]
async fn a_call_can_set_its_own_class() {
    let server = Scripted::start([lose(), reply(200), lose(), reply(200), lose()]).await;
    let client = plain(&server.url);
    pay(&client).retry_class(RetryClass::Safe).await.unwrap();
    pay(&client).retry_class(RetryClass::Keyed).await.unwrap();
    let put = client.request("PUT", "/a").retry_class(RetryClass::Unprotected);
    assert_eq!(put.await.unwrap_err().attempts, 1);
    let keys = server.headers("idempotency-key");
    assert!(keys[0].is_empty() && !keys[2].is_empty() && keys[2] == keys[3]);
}

#[tokio::test]
async fn any_advice_against_retrying_wins() {
    let advice = |body: bool, header: &str| {
        reply(503).json(json!({ "retryable": body })).header("Should-Retry", header)
    };
    let invited = reply(400).header("Should-Retry", "true");
    let server = Scripted::start([advice(true, "false"), advice(false, "true"), invited]).await;
    server.then([reply(200)]);
    let declared = contract(json!({ "errors": { "retry_header": "Should-Retry" } }));
    let client = quick(declared, &server.url).build().unwrap();
    for _ in 0..2 {
        let error = read(&client).await.unwrap_err();
        assert_eq!((error.attempts, error.stop), (1, StopReason::NotRetryable));
    }
    assert_eq!(read(&client).await.unwrap().meta().attempts(), 2);
}

#[tokio::test]
async fn a_conflict_means_in_progress_only_if_the_key_may_have_been_seen() {
    let server = Scripted::start([reply(409), lose(), reply(409), reply(201)]).await;
    let client = standard(&server.url);
    let error = pay(&client).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Conflict, Outcome::NotApplied));
    assert_eq!(pay(&client).await.unwrap().meta().attempts(), 3);
}
