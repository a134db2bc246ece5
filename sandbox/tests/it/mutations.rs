use futures_util::future::join_all;

use crate::support::*;

fn invoice(amount: u64) -> Value {
    json!({ "amount": amount, "currency": "usd", "reference": "inv_884" })
}

#[tokio::test]
async fn a_retry_gets_the_stored_status_body_and_token() {
    let api = start(|_| {});
    let first = api.pay(100).key("k").await;
    let later = api.pay(200).key("other").await;
    api.refund(&first).await;
    let again = api.pay(100).key("k").after(&later).await;
    assert_eq!((first.status, first.replayed()), (201, false));
    assert_eq!((again.status, again.replayed()), (201, true));
    assert_eq!((&again.bytes, again.token()), (&first.bytes, first.token()));
    assert_ne!(again.header("x-request-id"), first.header("x-request-id"));
    assert_eq!((api.charges(), api.usage().replays), (2, 1));
}

#[tokio::test]
async fn the_fingerprint_vectors_hold() {
    let api = start(|_| {});
    api.post("/payments", invoice(2500)).key("k").await;

    let reordered = r#"{ "reference": "inv_\u0038\u00384", "currency": "usd", "amount": 2500 }"#;
    let retry = api.request("POST", "/payments").body("application/json", reordered).key("k");
    let trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    assert!(retry.header("traceparent", trace).header("X-Request-Id", "second").await.replayed());

    let changed = api.post("/payments", invoice(9900)).key("k").await;
    assert_eq!(changed.error(), (409, "idempotency_key_reused"));
    api.post("/payments", invoice(9900)).key("new").await;

    let named =
        api.post("/payments", invoice(2500)).key("k").header("X-Tenant", "ten_ZZZZZZ").await;
    assert_eq!(named.error(), (403, "permission_denied"));
    api.as_client("other").await.post("/payments", invoice(2500)).key("k").await;

    let executions = api.sandbox.ledger().unwrap().executions;
    assert_eq!(
        executions.iter().map(|it| &it.fingerprint).collect::<Vec<_>>(),
        [
            "d387a19fab503058f90f73005976fdf4b8abdb6ea15d354dd5557b2b7216ce6d",
            "4324a2874004663892d9831687b04823f6e6f8742d180190387ed7bc347d8c72",
            "66bcc0617e8c80c26c07ef0b19533b430a7bc9686a15f15e48e72b765404bf54",
        ]
    );
}

#[tokio::test]
async fn the_path_is_part_of_the_fingerprint() {
    let api = start(|_| {});
    let (one, two) = (api.pay(1).await, api.pay(2).await);
    assert_eq!(api.refund(&one).key("k").await.text("/status"), "refunded");
    assert_eq!(api.refund(&two).key("k").await.error(), (409, "idempotency_key_reused"));
}

#[tokio::test]
async fn a_key_belongs_to_its_operation_and_principal() {
    let api = start(|_| {});
    let payment = api.pay(1).key("k").await;
    assert_eq!(api.refund(&payment).key("k").await.status, 200);
    assert!(!api.as_client("agent").await.pay(1).key("k").await.replayed());
    assert!(api.as_client("merchant").await.pay(1).key("k").await.replayed());
    assert!(api.pay(1).key("\"k\"").await.replayed());
    assert_eq!(api.charges(), 2);
}

#[tokio::test]
async fn concurrent_attempts_with_one_key_execute_once() {
    let api = start(|c| c.execution_delay_ms = 50);
    let replies = join_all((0..32).map(|_| api.pay(1).key("k").into_future())).await;
    let executed = replies.iter().filter(|it| it.status == 201 && !it.replayed());
    assert_eq!((executed.count(), api.charges()), (1, 1));
    for reply in replies.iter().filter(|it| it.status != 201) {
        assert_eq!(reply.error(), (409, "idempotency_in_progress"));
    }
}

#[tokio::test]
async fn a_running_key_is_in_progress_for_the_same_request_and_reused_for_another() {
    let api = start(|c| c.execution_delay_ms = AN_HOUR_MS);
    // Whichever attempt claims the key waits, so the first reply is the other's.
    let attempts = [1, 1].map(|amount| api.pay(amount).key("k").into_future());
    let (loser, _, _running) = futures_util::future::select_all(attempts).await;
    assert_eq!(loser.error(), (409, "idempotency_in_progress"));
    assert_eq!(loser.header("retry-after"), "1");
    assert_eq!(api.pay(2).key("k").await.error(), (409, "idempotency_key_reused"));
    assert_eq!(api.charges(), 0);
}

#[tokio::test]
async fn a_decline_is_stored_and_leaves_no_payment() {
    let api = start(|_| {});
    let send = || api.post("/payments", json!({ "amount": 1, "currency": "xxx" })).key("k");
    let (first, again) = (send().await, send().await);
    assert_eq!((first.error(), first.replayed()), ((402, "payment_declined"), false));
    assert_eq!((again.error(), again.replayed()), ((402, "payment_declined"), true));
    assert_eq!(api.sandbox.ledger().unwrap().executions, []);
}

#[tokio::test]
async fn a_payment_is_refunded_once() {
    let api = start(|_| {});
    let payment = api.pay(5).await;
    api.pay(7).await;
    api.refund(&payment).key("a").await;
    assert_eq!(api.refund(&payment).key("b").await.error(), (422, "already_refunded"));
    let totals = api.get("/reports/totals?currency=usd").await.json;
    assert_eq!(totals, json!({ "currency": "usd", "count": 1, "amount": 7 }));
}

#[tokio::test]
async fn a_refusal_leaves_the_key_free() {
    let api = start(|_| {});
    let missing = api.request("POST", "/payments/pay_none/refund").key("k").await;
    assert_eq!(missing.error(), (404, "not_found"));
    let payment = api.pay(1).await;
    assert_eq!(api.refund(&payment).key("k").await.status, 200);
}

#[tokio::test]
async fn a_key_past_retention_is_gone_and_never_runs_again() {
    let api = start(|c| c.key_retention_ms = 50);
    api.pay(1).key("by-age").await;
    eventually(async || api.pay(1).key("by-age").await.status == 410).await;
    api.configure(|c| c.key_retention_ms = AN_HOUR_MS);
    api.pay(1).key("by-hand").await;
    api.sandbox.expire_keys().unwrap();
    for key in ["by-age", "by-hand"] {
        assert_eq!(api.pay(1).key(key).await.error(), (410, "replay_expired"));
    }
    assert_eq!(api.charges(), 2);
}

#[tokio::test]
async fn a_write_without_a_key_runs_each_time_unless_keys_are_required() {
    let api = start(|_| {});
    assert_ne!(api.pay(1).await.text("/id"), api.pay(1).await.text("/id"));
    api.configure(|c| c.require_keys = true);
    assert_eq!(api.pay(1).await.error(), (400, "invalid_request"));
    assert_eq!(api.get("/reports/totals?currency=usd").await.json["count"], 2);
}

#[tokio::test]
async fn a_lost_reply_is_recovered_with_the_key() {
    let api = start(|c| c.lose_replies = 1);
    let lost = api.pay(1).key("k").try_send().await.unwrap_err();
    assert!(!lost.is_connect());
    let [payment] = &api.sandbox.ledger().unwrap().payments[..] else { panic!("not one payment") };
    assert_eq!(payment.key.as_deref(), Some("k"));
    assert_eq!(api.pay(1).key("k").await.text("/id"), payment.id);
    assert_eq!(api.pay(2).await.status, 201);
}

#[tokio::test]
async fn a_write_goes_on_when_its_client_leaves() {
    let api = start(|c| c.execution_delay_ms = 300);
    let attempt = tokio::spawn(api.pay(1).key("k").into_future());
    // Its estimate is debited once it has been read and admitted.
    eventually(async || {
        let probe = api.get("/payments?limit=0").await;
        probe.remaining("work") < api.sandbox.conditions().quota.work || api.charges() == 1
    })
    .await;
    attempt.abort();
    eventually(async || api.charges() == 1).await;
    assert!(api.pay(1).key("k").await.replayed());
}

#[tokio::test]
async fn a_missed_deadline_changes_nothing_and_frees_the_key() {
    let api = start(|c| c.execution_delay_ms = AN_HOUR_MS);
    for left in ["0", "50"] {
        let late = api.pay(1).key("k").header("X-Deadline-Ms", left).await;
        assert_eq!(late.error(), (504, "deadline_exceeded"));
    }
    assert_eq!(api.charges(), 0);
    api.configure(|c| c.execution_delay_ms = 0);
    let in_time = api.pay(1).key("k").header("X-Deadline-Ms", u64::MAX.to_string()).await;
    assert_eq!((in_time.status, in_time.replayed()), (201, false));
}
