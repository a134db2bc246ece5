use crate::support::*;

fn continuing(api: &Api, page: &Reply, query: &str) -> Request {
    api.get(&format!("/changes?cursor={}{query}", page.text("/checkpoint")))
}

#[tokio::test]
async fn a_pass_ends_at_its_high_water_and_the_next_starts_there() {
    let api = start(|_| {});
    api.seed(3);
    let first = api.get("/changes?limit=2").await;
    api.pay(1).await;
    let last = continuing(&api, &first, "").await;
    assert_eq!(first.each("changes", "/sequence"), [1, 2]);
    assert_eq!(last.each("changes", "/sequence"), [3]);
    assert_eq!([&first.json["has_more"], &last.json["has_more"]], [true, false]);
    assert_eq!(last.text("/release"), first.text("/release"));

    let next = continuing(&api, &last, "").await;
    assert_eq!(next.each("changes", "/sequence"), [4]);
    assert_ne!(next.text("/release"), first.text("/release"));
    assert_eq!(continuing(&api, &next, "").await.json["changes"], json!([]));
}

#[tokio::test]
async fn a_filtered_page_can_be_empty_while_its_cursor_advances() {
    let api = start(|_| {});
    let payment = api.pay(1).await;
    api.seed(3);
    api.refund(&payment).await;
    let filter = "&limit=2&type=payment.refunded";
    let one = api.get(&format!("/changes?{filter}")).await;
    let two = continuing(&api, &one, filter).await;
    let three = continuing(&api, &two, filter).await;
    for empty in [&one, &two] {
        assert_eq!((&empty.json["changes"], &empty.json["has_more"]), (&json!([]), &json!(true)));
    }
    assert_eq!(three.each("changes", "/payment/status"), ["refunded"]);
    assert_eq!(api.get("/changes").await.text("/changes/0/payment/status"), "succeeded");
}

#[tokio::test]
async fn a_checkpoint_ahead_of_the_replica_repeats_nothing() {
    let api = start(|c| c.replica_lag_ms = AN_HOUR_MS);
    let page = api.get("/changes").after(&api.pay(1).await).await;
    let stale = continuing(&api, &page, "").await;
    assert_eq!(stale.json["changes"], json!([]));
    assert_eq!(stale.text("/checkpoint"), page.text("/checkpoint"));
}

#[tokio::test]
async fn an_expired_checkpoint_names_a_release_to_rebuild_from_without_a_gap() {
    let api = start(|_| {});
    api.seed(3);
    let (behind, current) = (api.get("/changes?limit=1").await, api.get("/changes").await);
    api.sandbox.expire_changes().unwrap();
    let gone = continuing(&api, &behind, "").await;
    assert_eq!(gone.error(), (410, "resynchronise_required"));

    api.pay(7).await;
    let release = gone.text("/params/release");
    let listed = api.get(&format!("/payments?release={release}")).await;
    let since = api.get(&format!("/changes?release={release}")).await;
    assert_eq!(listed.each("data", "/reference"), ["seed-3", "seed-2", "seed-1"]);
    assert_eq!(since.each("changes", "/payment/amount"), [7]);
    assert_eq!(continuing(&api, &current, "").await.each("changes", "/sequence"), [4]);
}

#[tokio::test]
async fn changes_expire_with_age_and_payments_do_not() {
    let api = start(|c| c.feed_retention_ms = 50);
    api.seed(1);
    eventually(async || api.get("/changes").await.status == 410).await;
    assert_eq!(api.get("/payments").await.each("data", "/reference"), ["seed-1"]);
}

#[tokio::test]
async fn a_subscription_resumes_with_every_event_once_and_in_order() {
    let api = start(|_| {});
    api.seed(600);
    let (mut seen, mut last_id) = (Vec::new(), String::new());
    for count in [1, 299, 303] {
        let mut stream = api.get("/events").header("Last-Event-ID", &last_id).events().await;
        api.pay(1).await;
        for _ in 0..count {
            let event = stream.next().await.unwrap();
            assert_eq!(event.name, "payment.created");
            seen.push(event.data["sequence"].as_i64().unwrap());
            last_id = event.id;
        }
    }
    assert_eq!(seen, (1..=603).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_subscription_that_breaks_before_its_first_event_loses_nothing() {
    let api = start(|_| {});
    api.refund(&api.pay(1).await).await;
    let path = "/events?start=latest&type=payment.refunded";
    let opening = api.get(path).events().await.block().await.unwrap().unwrap();
    api.test_mode().refund(&api.test_mode().pay(2).await).await;
    api.refund(&api.pay(3).await).await;
    let mut resumed = api.get(path).header("Last-Event-ID", opening.id).events().await;
    let event = resumed.next().await.unwrap();
    assert_eq!((&*event.name, &event.data["payment"]["amount"]), ("payment.refunded", &json!(3)));
}

#[tokio::test]
async fn a_subscription_cannot_resume_past_retention() {
    let api = start(|_| {});
    api.seed(2);
    let first = api.get("/events").events().await.next().await.unwrap();
    api.sandbox.expire_changes().unwrap();
    let gone = api.get("/events").header("Last-Event-ID", first.id).await;
    assert_eq!(gone.error(), (410, "resynchronise_required"));
    api.pay(1).await;
    assert_eq!(api.get("/events").events().await.next().await.unwrap().data["sequence"], 3);
}
