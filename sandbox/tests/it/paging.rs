use crate::support::*;

#[tokio::test]
async fn writes_between_pages_skip_and_repeat_nothing() {
    let api = start(|_| {});
    let oldest = api.pay(1).await;
    api.seed(4);
    for amount in 2..=3 {
        api.pay(amount).await;
    }
    let expected = api.get("/payments").await.each("data", "");
    assert_eq!(expected.len(), 7);

    let mut page = api.get("/payments?limit=2").await;
    let mut seen = page.each("data", "");
    api.refund(&oldest).await;
    while let Some(cursor) = page.json["next_cursor"].as_str() {
        api.pay(99).await;
        page = api.get(&format!("/payments?limit=2&cursor={cursor}")).await;
        seen.extend(page.each("data", ""));
    }
    assert_eq!(seen, expected);
}

#[tokio::test]
async fn a_filter_ends_a_page_at_the_bound_on_work_and_the_cursor_goes_on() {
    let api = start(|_| {});
    api.post("/payments", json!({ "amount": 7, "currency": "eur" })).await;
    api.seed(5100);
    let empty = api.get("/payments?currency=eur").await;
    assert_eq!(empty.json["data"], json!([]));
    assert!((4990..=5000).contains(&empty.work()));
    let path = format!("/payments?currency=eur&cursor={}", empty.text("/next_cursor"));
    let last = api.get(&path).await;
    assert_eq!(
        (last.each("data", "/amount"), &last.json["next_cursor"]),
        (vec![7.into()], &Value::Null)
    );
}

#[tokio::test]
async fn a_cursor_serves_only_its_tenant_and_its_listing() {
    let api = start(|_| {});
    api.seed(2);
    let page = api.get("/payments?limit=1").await;
    let cursor = page.text("/next_cursor");
    for request in [
        api.as_client("other").await.get(&format!("/payments?cursor={cursor}")),
        api.test_mode().get(&format!("/payments?cursor={cursor}")),
        api.get(&format!("/changes?cursor={cursor}")),
        api.get(&format!("/payments?cursor={}", &cursor[..cursor.len() - 1])),
    ] {
        let reply = request.await;
        assert_eq!(
            (reply.error(), reply.text("/params/field")),
            ((400, "invalid_request"), "cursor")
        );
    }
}
