use crate::support::*;

fn export(api: &Api, format: &str) -> Request {
    api.post("/exports", json!({ "format": format }))
}

fn path(export: &Reply, tail: &str) -> String {
    format!("/exports/{}{tail}", export.text("/id"))
}

async fn watch(api: &Api, export: &Reply) -> Vec<Event> {
    let mut stream = api.get(&path(export, "/events")).events().await;
    let mut events = Vec::new();
    while let Some(event) = stream.next().await {
        events.push(event);
    }
    events
}

async fn result(api: &Api, export: &Reply) -> String {
    let file = watch(api, export).await.pop().unwrap().data["result"].take();
    let bytes = api.get(&format!("/files/{}", file["id"].as_str().unwrap())).await.bytes;
    assert_eq!(file["size"], bytes.len());
    assert_eq!(file["sha256"], hex::encode(ring::digest::digest(&ring::digest::SHA256, &bytes)));
    String::from_utf8(bytes).unwrap()
}

#[tokio::test]
async fn an_export_goes_forward_through_its_states_and_then_the_stream_closes() {
    let api = start(|_| {});
    api.seed(4);
    let started = export(&api, "csv").key("k").await;
    assert_eq!((started.status, started.text("/state")), (202, "queued"));
    let mut events = watch(&api, &started).await;

    let order = ["queued", "gathering", "transcoding", "uploading", "complete"];
    let rank =
        |event: &Event| order.iter().position(|state| event.data["state"] == *state).unwrap();
    assert!(events.is_sorted_by_key(rank), "{events:?}");
    let last = events.pop().unwrap();
    assert!(events.iter().all(|it| it.name == "progress" && it.data["succeeded"].is_null()));
    assert_eq!((&*last.name, &last.data["succeeded"]), ("settled", &json!(true)));
    assert_eq!(last.data["progress"], json!({ "phase": "complete", "completed": 4, "total": 4 }));

    assert_eq!(api.get(&path(&started, "")).await.json, last.data);
    assert_eq!(export(&api, "csv").key("k").await.text("/id"), started.text("/id"));
    assert_eq!(api.as_client("other").await.get(&path(&started, "")).await.status, 404);
}

#[tokio::test]
async fn an_export_holds_the_payments_as_they_were_when_it_began() {
    let api = start(|_| {});
    api.seed(1001);
    let started = export(&api, "jsonl").await;
    api.pay(1).await;
    let text = result(&api, &started).await;
    let references =
        text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["reference"].take());
    assert!(references.eq((1..=1001).map(|n| json!(format!("seed-{n}")))));
}

#[tokio::test]
async fn a_callers_text_stays_text_in_a_csv() {
    let api = start(|c| c.export_step_ms = 0);
    api.post("/payments", json!({ "amount": 1, "currency": "usd", "reference": "=1,\"2\"\n" }))
        .await;
    let text = result(&api, &export(&api, "csv").await).await;
    assert!(text.starts_with("id,amount,currency,reference,status,created_at\npay_"), "{text}");
    assert!(text.contains(",1,usd,\"'=1,\"\"2\"\"\n\",succeeded,"), "{text}");
}

#[tokio::test]
async fn cancelling_settles_an_export_for_those_who_wait() {
    let api = start(|c| c.export_step_ms = AN_HOUR_MS);
    let started = export(&api, "csv").await;
    let mut stream = api.get(&path(&started, "/events")).events().await;
    assert_eq!(stream.next().await.unwrap().name, "progress");
    let cancelled = api.request("POST", &path(&started, "/cancel")).await;
    assert_eq!(
        (cancelled.text("/state"), cancelled.text("/error/code")),
        ("cancelled", "export_cancelled")
    );
    assert_eq!(stream.next().await.unwrap().data, cancelled.json);
    assert!(stream.next().await.is_none());
    assert_eq!(api.request("POST", &path(&started, "/cancel")).await.json, cancelled.json);
}

#[tokio::test]
async fn a_finished_export_cannot_be_cancelled() {
    let api = start(|c| c.export_step_ms = 0);
    let started = export(&api, "csv").await;
    eventually(async || api.get(&path(&started, "")).await.json["settled"] == true).await;
    let late = api.request("POST", &path(&started, "/cancel")).await;
    assert_eq!((late.error(), late.text("/params/state")), ((422, "not_cancellable"), "complete"));
}

#[tokio::test]
async fn the_wait_closes_at_its_deadline_with_no_final_event() {
    let api = start(|c| c.export_step_ms = AN_HOUR_MS);
    let started = export(&api, "csv").await;
    let mut stream =
        api.get(&path(&started, "/events")).header("X-Deadline-Ms", "3000").events().await;
    assert_eq!(stream.next().await.unwrap().name, "progress");
    assert!(stream.next().await.is_none());
}

#[tokio::test]
async fn test_mode_makes_an_export_fail_or_dawdle() {
    let fixture = start(|c| c.export_step_ms = 10);
    let api = fixture.test_mode();
    let failed =
        watch(&api, &export(&api, "csv").provoke("failed-export").await).await.pop().unwrap();
    assert_eq!([&failed.data["state"], &failed.data["error"]["code"]], ["failed", "export_failed"]);
    assert_eq!((&failed.data["succeeded"], &failed.data["result"]), (&json!(false), &Value::Null));

    let begun = std::time::Instant::now();
    let slow = watch(&api, &export(&api, "csv").provoke("slow-export").await).await;
    assert_eq!(slow.last().unwrap().data["state"], "complete");
    assert!(begun.elapsed().as_millis() >= 950);
}
