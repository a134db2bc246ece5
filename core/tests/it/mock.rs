//! What an application's own unit tests stand on.

use serde_json::json;
use surefoot::contract::Api;
use surefoot::testing::{Mock, Reply};
use surefoot::{Client, ErrorKind, Outcome};

use crate::support::*;

fn client(mock: &Mock) -> Client {
    let contract =
        contract(json!({ "profile": "standard", "discovery": { "path": "/discovery" } }));
    let api = Api { base_url: Some("https://api.invalid/v1".into()), ..contract.into() };
    Client::builder(api).token("test").mock(mock).build().unwrap()
}

#[tokio::test]
async fn replies_come_in_turn_and_requests_are_recorded() {
    let mock = Mock::new();
    let created = Reply::json(201, r#"{"id":"pay_1"}"#).header("X-Request-Id", "req_1");
    mock.on("post", "/payments", [Reply::refused(), Reply::json(503, "{}"), created]);
    let client = client(&mock);
    let reply = pay(&client).query("expand", "all").await.unwrap();
    assert_eq!((reply.meta().attempts(), reply.meta().request_id()), (3, Some("req_1")));
    assert_eq!(pay(&client).await.unwrap().body(), r#"{"id":"pay_1"}"#);

    let sent = mock.requests();
    assert_eq!((sent.len(), &*sent[0].path, &*sent[0].query), (4, "/payments", "expand=all"));
    assert_eq!(sent[0].body, r#"{"amount":2500}"#);
}

#[tokio::test]
async fn a_lost_reply_is_a_real_unknown_outcome_that_a_later_route_resolves() {
    let mock = Mock::new();
    mock.on("POST", "/payments/{id}/refund", [Reply::lost()]);
    let client = client(&mock);
    let error = client.request("POST", "/payments/pay_1/refund").await.unwrap_err();
    assert_eq!((error.outcome, error.attempts), (Outcome::Unknown, 5));
    mock.on("POST", "/payments/pay_1/refund", [Reply::json(200, "{}")]);
    client.resume(error.intent().unwrap()).await.unwrap();
}

#[tokio::test]
async fn a_request_without_a_route_fails_at_once_and_is_named() {
    let mock = Mock::new();
    mock.on("GET", "/payments/{id}", [Reply::json(200, "{}")]).on("PUT", "/payments", []);
    let error = read(&client(&mock)).await.unwrap_err();
    assert_eq!((error.kind, error.attempts), (ErrorKind::BadRequest, 1));
    assert!(error.message.contains("the mock has no reply for GET /payments"), "{error}");
}
