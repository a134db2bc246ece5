use crate::support::*;

const TOTALS: &str = "/reports/totals?currency=usd";

#[tokio::test]
async fn a_keyed_query_keeps_its_first_result_and_is_charged_once() {
    let api = start(|_| {});
    api.seed(3);
    let first = api.get("/changes").key("k").await;
    api.seed(2);
    let again = api.get("/changes").key("k").await;
    assert!(again.replayed());
    assert_eq!(again.bytes, first.bytes);
    let usage = api.usage();
    assert_eq!((usage.requests, usage.allowance_used, usage.data_units), (2, 1, 3));

    let different = api.get("/changes?limit=1").key("k").await;
    assert_eq!(different.error(), (409, "idempotency_key_reused"));
    assert_eq!(api.get("/changes").await.each("changes", "/sequence").len(), 5);
    assert_eq!((api.usage().allowance_used, api.usage().data_units), (2, 8));
}

#[tokio::test]
async fn only_a_successful_new_result_uses_the_allowance() {
    let api = start(|c| c.allowance = Some(1));
    assert_eq!(api.get("/changes?cursor=nonsense").await.status, 400);
    assert_eq!(api.get(TOTALS).key("a").await.status, 200);
    assert!(api.get(TOTALS).key("a").await.replayed());
    assert_eq!(api.get(TOTALS).key("b").await.error(), (403, "allowance_exhausted"));
    assert_eq!(api.get("/payments").await.status, 200);
    assert_eq!(api.usage().allowance_used, 1);
}

#[tokio::test]
async fn an_old_result_is_not_free_in_the_next_period() {
    let api = start(|c| c.allowance = Some(1));
    api.get(TOTALS).key("a").await;
    api.pay(1).key("payment").await;
    api.sandbox.roll_period().unwrap();
    assert_eq!(api.get(TOTALS).key("a").await.error(), (409, "subscription_period_changed"));
    assert_eq!(api.get(TOTALS).key("b").await.json["count"], 1);
    assert!(api.pay(1).key("payment").await.replayed(), "writes are not metered");
    assert_eq!(api.sandbox.ledger().unwrap().period, 2);
}

#[tokio::test]
async fn a_replay_needs_current_access() {
    let api = start(|_| {});
    api.get(TOTALS).key("k").await;
    api.configure(|c| c.clients.get_mut("merchant").unwrap().scopes.clear());
    assert_eq!(api.get(TOTALS).key("k").await.error(), (403, "permission_denied"));
}
