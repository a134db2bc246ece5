//! State tokens, which are ordered by cause and not by arrival.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};
use surefoot::contract::StateTokens;
use surefoot::{Client, ErrorKind, Options};

use crate::fixtures::{charge, in_region, sandbox};
use crate::support::*;

fn accepting(tokens: &str, url: &str) -> Client {
    let declared = contract(json!({
        "profile": "standard",
        "state_tokens": tokens,
        "idempotency": { "replay_marker": "Replayed" },
        "errors": { "codes": { "bad_token": { "role": "state-token-rejected" } } },
    }));
    quick(declared, url).build().unwrap()
}

async fn presented(client: &Client, server: &Scripted) -> String {
    server.then([reply(200)]);
    read(client).await.unwrap();
    server.headers("x-state-token").pop().unwrap()
}

#[tokio::test]
async fn each_call_presents_the_token_of_the_one_before_and_errors_give_none() {
    let steps = [reply(201).token("w1"), reply(400).token("no"), reply(404).token("r1")];
    let server = Scripted::start(steps).await;
    let client = accepting("one", &server.url);
    assert_eq!(pay(&client).await.unwrap().meta().state_token(), Some("w1"));
    read(&client).await.unwrap_err();
    read(&client).await.unwrap_err();
    presented(&client, &server).await;
    assert_eq!(server.headers("x-state-token"), ["", "w1", "w1", "r1"]);
}

#[tokio::test]
async fn a_slow_read_does_not_move_the_view_backwards() {
    let gate = Arc::default();
    let server =
        Scripted::start([reply(200).token("old").after(&gate), reply(201).token("w")]).await;
    let client = accepting("one", &server.url);
    let slow = tokio::spawn(read(&client).send());
    server.until_seen(1).await;
    pay(&client).await.unwrap();
    gate.notify_one();
    slow.await.unwrap().unwrap();
    assert_eq!(presented(&client, &server).await, "w");
}

#[tokio::test]
async fn a_retried_write_presents_what_it_first_did_and_yields_to_a_later_write() {
    let gate = Arc::default();
    let replay = reply(201).token("first").header("Replayed", "true");
    let server = Scripted::start([lose().after(&gate), reply(201).token("second"), replay]).await;
    let client = accepting("one", &server.url);
    let first = tokio::spawn(pay(&client).send());
    server.until_seen(1).await;
    pay(&client).await.unwrap();
    gate.notify_one();
    first.await.unwrap().unwrap();
    presented(&client, &server).await;
    assert_eq!(server.headers("x-state-token"), ["", "", "", "second"]);
}

#[tokio::test]
async fn the_marked_replay_of_an_earlier_call_replaces_nothing() {
    for (tokens, expected) in [("one", "new"), ("list", "new, old")] {
        let replay = reply(201).token("old").header("Replayed", "true");
        let server = Scripted::start([reply(201).token("new"), replay]).await;
        let client = accepting(tokens, &server.url);
        pay(&client).await.unwrap();
        pay(&client).idempotency_key("yesterday").await.unwrap();
        assert_eq!(presented(&client, &server).await, expected);
    }
}

#[tokio::test]
async fn a_list_keeps_overlapping_writes_until_a_reply_supersedes_both() {
    let gate = Arc::default();
    let steps = [reply(201).token("a").after(&gate), reply(201).token("b"), reply(200).token("c")];
    let server = Scripted::start(steps).await;
    let client = accepting("list", &server.url);
    let slow = tokio::spawn(pay(&client).send());
    server.until_seen(1).await;
    pay(&client).await.unwrap();
    gate.notify_one();
    slow.await.unwrap().unwrap();
    read(&client).await.unwrap();
    presented(&client, &server).await;
    assert_eq!(server.headers("x-state-token"), ["", "", "b, a", "c"]);
}

#[tokio::test]
async fn a_read_presents_the_token_of_the_overlapping_write_that_its_path_names() {
    let id = json!({ "name": "id", "in": "path" });
    let cancel = operation("POST", "/things/{id}/cancel", json!({ "parameters": [id] }));
    let returns = |body: Value| reply(201).json(body);
    for (answer, path, expected) in [
        (returns(json!({ "id": "t1" })), "/things/t1?expand=all", "named"),
        (returns(json!({ "id": 17 })), "/things/17", "named"),
        (returns(json!({ "slug": "a b" })), "/things/a%20b", "named"),
        (returns(json!({ "data": { "thingId": "t1" } })), "/things/t1", "named"),
        (returns(json!({ "results": [{ "thing": { "id": "t1" } }] })), "/things/t1", "named"),
        (reply(201).header("Location", "/elsewhere/t1?a=b"), "/things/t1", "named"),
        (reply(201), "/things/t9/events", "named"),
        (reply(201).cut(), "/things/t9", "named"),
        (returns(json!({ "id": "t1", "note": "t2" })), "/things/t2", "slow"),
    ] {
        let gate = Arc::default();
        let steps = [reply(201).token("slow").after(&gate), answer.token("named"), reply(200)];
        let server = Scripted::start(steps).await;
        let client = accepting("one", &server.url);
        let slow = tokio::spawn(pay(&client).send());
        server.until_seen(1).await;
        drop(client.call(cancel.clone()).param("id", "t9").await);
        gate.notify_one();
        slow.await.unwrap().unwrap();
        client.request("GET", path).await.unwrap();
        assert_eq!(server.headers("x-state-token")[2], expected, "{path}");
    }
}

#[tokio::test]
async fn a_batch_that_wrote_nothing_replaces_no_token() {
    for (status, expected) in [(400, "write"), (201, "batch")] {
        let results = json!({ "results": [{ "status": 400 }, { "status": status }] });
        let steps = [reply(201).token("write"), reply(200).json(results).token("batch")];
        let server = Scripted::start(steps).await;
        let client = accepting("one", &server.url);
        pay(&client).await.unwrap();
        let batch = client.call(crate::rig::create_payments()).json(&json!({ "items": [{}, {}] }));
        assert_eq!(batch.batch().await.unwrap().items().len(), 2);
        assert_eq!(presented(&client, &server).await, expected);
    }
}

#[tokio::test]
async fn twenty_tasks_with_one_token_each_read_their_own_writes_from_a_lagging_replica() {
    let sandbox = sandbox(|conditions| {
        conditions.state_tokens = StateTokens::One;
        (conditions.quota.requests, conditions.quota.work) = (u64::MAX, u64::MAX);
    });
    let client = in_region(&sandbox).token(&sandbox.info().token).build().unwrap();
    let misses = async |reader: &Client| {
        let payment: Value = charge(&client, "order").await.unwrap().json().unwrap();
        // Time for the replies of other tasks to come in.
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        let path = format!("/payments/{}", payment["id"].as_str().unwrap());
        let error = reader.request("GET", &path).await.err();
        error.inspect(|error| assert_eq!(error.kind, ErrorKind::NotFound)).is_some()
    };
    let task = async |_| {
        let mut missed = 0;
        for _ in 0..50 {
            missed += usize::from(misses(&client).await);
        }
        missed
    };
    assert_eq!(join_all((0..20).map(task)).await.iter().sum::<usize>(), 0);
    assert_eq!(sandbox.ledger().unwrap().payments.len(), 1000);

    sandbox.configure(|conditions| conditions.replica_lag_ms = 3_600_000).unwrap();
    assert!(misses(&client.new_session()).await, "without a token, the replica is behind");
}

#[tokio::test]
async fn a_rejected_token_is_kept_until_the_session_is_reset() {
    let server = Scripted::start([reply(201).token("w"), problem(400, "bad_token")]).await;
    let client = accepting("one", &server.url);
    pay(&client).await.unwrap();
    assert_eq!(read(&client).await.unwrap_err().kind, ErrorKind::StateTokenRejected);
    assert_eq!(presented(&client, &server).await, "w");
    client.reset_session();
    assert_eq!(presented(&client, &server).await, "");
}

#[tokio::test]
async fn a_late_reply_does_not_enter_a_session_that_was_reset() {
    let gate = Arc::default();
    let server = Scripted::start([reply(201).token("late").after(&gate)]).await;
    let client = accepting("one", &server.url);
    let slow = tokio::spawn(pay(&client).send());
    server.until_seen(1).await;
    client.reset_session();
    gate.notify_one();
    slow.await.unwrap().unwrap();
    assert_eq!(presented(&client, &server).await, "");
}

#[tokio::test]
async fn a_session_travels_in_a_cookie_but_not_to_another_server() {
    let (server, other) =
        (Scripted::start([reply(201).token("w")]).await, Scripted::start([]).await);
    let client = accepting("one", &server.url);
    let user = client.new_session();
    pay(&user).await.unwrap();
    let cookie = user.export_session();
    assert!(cookie.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)));

    assert_eq!(presented(&client, &server).await, "");
    let continued = accepting("one", &server.url).with_session(&cookie).unwrap();
    assert_eq!(presented(&continued, &server).await, "w");
    let given = client.with_options(Options::new().state_token("given"));
    assert_eq!(presented(&given, &server).await, "given");

    let foreign = accepting("one", &other.url).with_session(&cookie).unwrap_err();
    assert_eq!(foreign.kind, ErrorKind::ForeignRegion);
    assert_eq!(client.with_session("nonsense!").unwrap_err().kind, ErrorKind::InvalidInput);
}

#[tokio::test]
async fn a_session_of_format_1_opens() {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
    let server = Scripted::start([reply(200).header("X-Region", "eu")]).await;
    let client = accepting("list", &server.url);
    read(&client).await.unwrap();
    let stored = r#"{"format":1,"home":{"region":"eu","endpoint":"00"},"tokens":["a","b"]}"#;
    let continued = client.with_session(&BASE64_URL_SAFE_NO_PAD.encode(stored)).unwrap();
    assert_eq!(presented(&continued, &server).await, "a, b");
}
