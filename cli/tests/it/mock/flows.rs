//! Pages, streams, batches and long-running operations, as the real runtime meets them.

use super::served::*;

#[test]
fn every_scheme_of_paging_gives_each_item_once() {
    let api = LIBRARY.serve();
    let schemes = ["cursor", "header", "item", "url", "link", "page"].map(|it| format!("by.{it}"));
    let others = ["books.list".into(), r#"by.number --body '{"limit": 4}'"#.into()];
    for call in schemes.iter().chain(&others) {
        let before = api.requests().unwrap().len();
        let listed = ids(&api.call(&format!("{call} --all")).exits(0).lines());
        assert_eq!((listed.len(), distinct(&listed)), (9, 9), "{call}");
        assert_eq!(api.requests().unwrap().len() - before, 3, "{call}");
    }
}

#[test]
fn a_listing_can_be_read_backwards() {
    let api = LIBRARY.serve();
    let all = api.get("/by-item?limit=9").ids("/books");
    let earlier = api.get(&format!("/by-item?before={}", all[6].as_str().unwrap()));
    assert_eq!((earlier.ids("/books"), &earlier.json["more"]), (all[2..6].to_vec(), &json!(true)));
    let first = api.get(&format!("/by-item?before={}", all[2].as_str().unwrap()));
    assert_eq!((first.ids("/books"), &first.json["more"]), (all[..2].to_vec(), &json!(false)));

    let first = api.get("/by-cursor");
    let second = api.get(&format!("/by-cursor?after={}", first.text("/links/next")));
    assert_eq!(first.json["links"].get("previous"), None);
    assert_eq!(
        api.get(&format!("/by-cursor?before={}", second.text("/links/previous"))).json,
        first.json
    );
}

#[test]
fn a_cursor_keeps_its_snapshot_and_a_read_needs_its_state_token() {
    let api = PAYMENTS.serve();
    let all = api.get("/payments");
    let first = api.get("/payments?limit=4");
    api.request("POST", &format!("/payments/{}/refund", all.text("/data/8/id"))).send();
    api.configure(|now| now.replica_lag_ms = AN_HOUR_MS).unwrap();
    let paid = api.pay("k", 1).send();
    let fresh = |target: &str| {
        api.request("GET", target)
            .header("X-State-Token", paid.header("x-state-token").unwrap())
            .send()
    };
    let rest = fresh(&format!("/payments?cursor={}", first.text("/next_cursor")));
    assert_eq!(
        rest.json["data"].as_array().unwrap()[..],
        all.json["data"].as_array().unwrap()[4..]
    );
    assert_eq!(fresh("/payments").json["data"][0], paid.json);
    assert_eq!(api.get(&format!("/payments/{}", paid.text("/id"))).status, 404);
}

#[test]
fn a_feed_and_a_subscription_tell_of_each_write() {
    let api = PAYMENTS.serve();
    let pass = api.get("/changes");
    assert_eq!((pass.ids("/changes").len(), &pass.json["has_more"]), (9, &json!(false)));
    let mut events = api.request("GET", "/events").events();
    let told: Vec<_> = events.by_ref().take(9).collect();

    let paid = api.pay("k", 31).send();
    assert_eq!(events.next().unwrap().1["payment"], paid.json);
    let since = format!("/changes?cursor={}", pass.text("/checkpoint"));
    let next = api.get(&since);
    assert_eq!((next.ids("/changes").len(), &next.json["changes"][0]["payment"]), (1, &paid.json));
    let mut resumed = api.request("GET", "/events").header("Last-Event-ID", &told[3].0).events();
    assert_eq!(resumed.next().unwrap(), told[4]);

    api.expire_changes().unwrap();
    let expired = api.get(&since);
    assert_eq!((expired.status, expired.text("/code")), (410, "resynchronise_required"));
    let rebuilt = api.get(&format!("/changes?release={}", expired.text("/params/release")));
    assert_eq!(rebuilt.json["changes"], json!([]));
}

#[test]
fn a_stream_comes_when_it_is_asked_for_and_ends_as_declared() {
    let api = LIBRARY.serve();
    assert!(api.post("/summaries", json!({ "stream": false })).send().json["text"].is_string());
    let streamed = api.post("/summaries", json!({ "stream": true })).send();
    assert!(streamed.bytes.ends_with(b"data: [DONE]\n\n"));
    let pieces = api.call("summaries.create_stream --body {}").exits(0).lines();
    assert!(
        pieces.len() == 5 && pieces.iter().all(|it| it.to_string().contains("piece")),
        "{pieces:?}"
    );
    assert_eq!(api.call("loans.watch").exits(0).lines().len(), 5);
}

#[test]
fn a_redirect_leads_somewhere() {
    let api = LIBRARY.serve();
    api.call("map.get").exits(0);
    let statuses: Vec<_> = api.requests().unwrap().iter().map(|request| request.status).collect();
    assert_eq!(statuses, [307, 200]);
}

#[test]
fn a_batch_runs_each_item_under_its_own_key() {
    let api = PAYMENTS.serve();
    let item = |key, amount| json!({ "idempotency_key": key, "amount": amount, "currency": "usd" });
    let single = api.pay("a", 1).send();
    let batch = api
        .post("/payments/batch", json!({ "items": [item("a", 1), item("b", 2), item("b", 3)] }))
        .send();
    let results = &batch.json["results"];
    assert_eq!((&results[0]["payment"], &results[0]["replayed"]), (&single.json, &json!(true)));
    assert_eq!(
        api.get(&format!("/payments/{}", batch.text("/results/1/payment/id"))).json["amount"],
        2
    );
    assert_eq!(batch.text("/results/2/error/code"), "idempotency_key_reused");
    assert_eq!(api.executions(), 2);
}

#[test]
fn an_operation_goes_through_its_states_to_each_ending() {
    let api = PAYMENTS.serve();
    let start = api.post("/exports", json!({ "format": "csv" })).token(&api.info().test_token);
    let about = |method, export: &Reply, rest| {
        api.request(method, &format!("/exports/{}{rest}", export.text("/id")))
            .token(&api.info().test_token)
    };
    let started = start.send();
    assert_eq!((started.text("/state"), &started.json["result"]), ("queued", &Value::Null));
    let (_, done) = about("GET", &started, "/events").events().last().unwrap();
    assert_eq!(
        (&done["state"], &done["succeeded"], &done["error"]),
        (&json!("complete"), &json!(true), &Value::Null)
    );
    assert_eq!(about("GET", &started, "").send().json, done);
    assert_eq!(about("POST", &started, "/cancel").send().text("/code"), "not_cancellable");

    let failing = start.clone().header("X-Test-Failure", "failed-export").send();
    let (_, failed) = about("GET", &failing, "/events").events().last().unwrap();
    assert_eq!(
        (&failed["state"], &failed["error"]["code"]),
        (&json!("failed"), &json!("export_failed"))
    );

    api.configure(|now| now.export_step_ms = AN_HOUR_MS).unwrap();
    let stuck = start.send();
    let mut watch = about("GET", &stuck, "/events").events();
    assert_eq!(watch.next().unwrap().1["state"], "queued");
    assert_eq!(about("POST", &stuck, "/cancel").send().text("/error/code"), "export_cancelled");
    assert_eq!(watch.last().unwrap().1["state"], "cancelled");
}

#[test]
fn the_runtime_follows_an_operation_by_its_url() {
    let api = LIBRARY.serve_with(|it| it.strict_ids = true);
    let task = api.call("stocktakes.start --wait").exits(0).json();
    assert!(task["status"] == "counted" && task["result"].is_i64(), "{task}");
    assert_eq!(api.get("/tasks/other").status, 404);
}
