//! Provoking declared failures.

use serde_json::json;
use surefoot::{Client, ErrorKind, Options, Outcome, Request, RetryPolicy};
use surefoot_chaos::Faults;

use crate::rig::Rig;

fn provoked(client: &Client, failure: &str) -> Request {
    let payment = json!({ "amount": 2500, "currency": "usd" });
    client.request("POST", "/payments").json(&payment).options(Options::new().provoke(failure))
}

#[tokio::test]
async fn a_provoked_error_is_reported_as_the_real_one_is() {
    let rig = Rig::start(Faults::default()).await;
    for (code, kind, outcome) in [
        ("payment_declined", ErrorKind::BadRequest, Outcome::NotApplied),
        ("quota_exceeded", ErrorKind::RateLimited, Outcome::NotApplied),
        ("internal_error", ErrorKind::Server, Outcome::Unknown),
    ] {
        let request = provoked(&rig.test_client(), code);
        let error = request.options(Options::new().retry(RetryPolicy::never())).await.unwrap_err();
        assert_eq!((error.code.as_deref(), error.kind, error.outcome), (Some(code), kind, outcome));
    }
    assert!(rig.sandbox.ledger().unwrap().payments.is_empty());
}

#[tokio::test]
async fn a_provoked_lost_reply_is_resumed_to_one_test_payment() {
    let rig = Rig::start(Faults::default()).await;
    let client = rig.test_client();
    let once = provoked(&client, "lost-reply").options(Options::new().retry(RetryPolicy::never()));
    let error = once.await.unwrap_err();
    assert!(client.resume(error.intent().unwrap()).await.unwrap().meta().replayed());
    let payments = rig.sandbox.ledger().unwrap().payments;
    assert_eq!(payments.iter().map(|payment| payment.test).collect::<Vec<_>>(), [true]);
}

#[tokio::test]
async fn an_undeclared_failure_or_a_live_credential_makes_no_payment() {
    let rig = Rig::start(Faults::default()).await;
    let error = provoked(&rig.test_client(), "declined").await.unwrap_err();
    assert_eq!((error.kind, rig.proxy.counts().requests), (ErrorKind::InvalidInput, 0));
    let error = provoked(&rig.client(), "slow").await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::PermissionDenied);
    assert!(rig.sandbox.ledger().unwrap().payments.is_empty());
}
