use crate::support::*;

fn batch(api: &Api, items: &[(&str, u64, &str)]) -> Request {
    let item = |&(key, amount, currency)| json!({ "idempotency_key": key, "amount": amount, "currency": currency });
    api.post("/payments/batch", json!({ "items": items.iter().map(item).collect::<Vec<_>>() }))
}

#[tokio::test]
async fn each_item_has_its_own_key_and_result() {
    let api = start(|c| c.replica_lag_ms = AN_HOUR_MS);
    let single = api.pay(1).key("a").await;
    let items = [("a", 1, "usd"), ("b", 2, "usd"), ("c", 3, "xxx"), ("b", 4, "usd")];
    let reply = batch(&api, &items).await;
    assert_eq!(reply.each("results", "/idempotency_key"), ["a", "b", "c", "b"]);
    assert_eq!(reply.each("results", "/status"), [201, 201, 402, 409]);
    assert_eq!(reply.each("results", "/replayed"), [true, false, false, false]);
    assert_eq!(reply.json["results"][0]["payment"], single.json);
    assert_eq!(api.get("/payments").after(&reply).await.each("data", "/amount"), [2, 1]);
}

#[tokio::test]
async fn resending_a_partly_failed_batch_runs_only_what_failed() {
    let api = start(|_| {});
    let items = [("a", 1, "usd"), ("b", 2, "usd"), ("c", 3, "usd"), ("d", 4, "usd")];
    let first = batch(&api.test_mode(), &items).provoke("flaky-batch").await;
    assert_eq!(first.each("results", "/status"), [201, 503, 201, 503]);
    let second = batch(&api.test_mode(), &items).provoke("flaky-batch").await;
    assert_eq!(second.each("results", "/status"), [201; 4]);
    assert_eq!(second.each("results", "/replayed"), [true, false, true, false]);
    assert_eq!((second.work(), api.charges()), (20, 4));
}

#[tokio::test]
async fn a_replayed_batch_gives_a_token_that_covers_its_items() {
    let api = start(|c| c.replica_lag_ms = AN_HOUR_MS);
    let items = [("a", 1, "usd"), ("b", 2, "usd")];
    batch(&api, &items).await;
    let again = batch(&api, &items).await;
    assert_eq!(api.get("/payments").after(&again).await.each("data", "/amount"), [2, 1]);
}

#[tokio::test]
async fn a_batch_past_its_size_is_refused_whole() {
    let api = start(|_| {});
    assert_eq!(batch(&api, &[("k", 1, "usd"); 101]).await.error(), (413, "request_too_large"));
    assert_eq!(batch(&api, &[]).await.error(), (400, "invalid_request"));
    let misfit = batch(&api, &[("a", 1, "usd"), ("b", 0, "usd")]).await;
    assert_eq!(misfit.text("/params/field"), "/items/1/amount");
    assert_eq!(api.charges(), 0);
}
