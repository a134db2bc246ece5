//! Batches: a key and an outcome for each item, and what is left to resume.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot::Outcome::{Applied, NotApplied, Unknown};
use surefoot::{BatchResults, Client, ErrorKind, Intent, Options, Outcome, Request};
use surefoot::{RetryPolicy, StopReason};
use surefoot_chaos::Faults;

use crate::rig::{Rig, create_payments, value};
use crate::support::{Scripted, SkippingClock, Step, lose, quick, reply, standard};

pub fn batch(client: &Client, items: usize) -> Request {
    let items: Vec<_> = (0..items).map(|n| json!({ "n": n })).collect();
    client.call(create_payments()).json(&json!({ "items": items }))
}

pub fn once(request: Request) -> Request {
    request.options(Options::new().retry(RetryPolicy::never()))
}

pub fn results(statuses: &[u16]) -> Step {
    let result = |status| json!({ "status": status, "payment": { "ok": true }, "error": {} });
    reply(200).json(json!({ "results": statuses.iter().map(result).collect::<Vec<_>>() }))
}

pub fn outcomes(results: &BatchResults) -> Vec<Outcome> {
    results.items().iter().map(|item| item.outcome()).collect()
}

/// One field of the items of every request.
pub fn sent(server: &Scripted, field: &str) -> Value {
    let of = |body: Value| {
        body["items"].as_array().unwrap().iter().map(|item| item[field].clone()).collect::<Value>()
    };
    server.seen().iter().map(|seen| of(value(&seen.body))).collect()
}

#[tokio::test]
async fn a_partly_failed_batch_executes_each_item_once_through_faults() {
    let rig =
        Rig::start(Faults { lose_reply: 0.2, reset: 0.1, cut: 0.2, ..Faults::default() }).await;
    let client = rig.test_client().with_options(Options::new().provoke("flaky-batch"));
    let mut paid = Vec::new();
    for run in 0..10 {
        let item = |n: usize| {
            let currency = if n % 5 == 4 { "xxx" } else { "usd" };
            json!({ "amount": 100, "currency": currency, "reference": format!("{run}-{n:02}") })
        };
        let body = json!({ "items": (0..20).map(item).collect::<Vec<_>>() });
        let results = client.call(create_payments()).json(&body).batch().await.unwrap();
        assert!(results.response().meta().attempts() > 1, "some items are shed at first");
        for (n, item) in results.into_items().into_iter().enumerate() {
            match item.result {
                Ok(payment) => {
                    assert_eq!(value(payment)["reference"], format!("{run}-{n:02}"));
                    paid.push((Some(format!("{run}-{n:02}")), Some(item.key)));
                }
                Err(error) => assert_eq!(
                    (n % 5, error.code.as_deref(), error.outcome),
                    (4, Some("payment_declined"), NotApplied)
                ),
            }
        }
    }
    let ledger = rig.sandbox.ledger().unwrap().payments.into_iter();
    let mut ledger: Vec<_> = ledger.map(|payment| (payment.reference, payment.key)).collect();
    ledger.sort();
    assert_eq!((ledger.len(), ledger), (160, paid));
    assert!(client.pending().await.unwrap().is_empty());

    let counts = rig.proxy.counts();
    println!("{counts:?}");
    assert!(counts.lost_replies >= 2 && counts.resets >= 1 && counts.cuts >= 2, "{counts:?}");
}

#[tokio::test]
async fn a_retry_has_only_the_unresolved_items_under_their_keys() {
    let server = Scripted::start([
        results(&[201, 429, 400, 500]).header("Retry-After", "0.1").token("t1"),
        lose(),
        results(&[201, 201]).token("t2"),
        reply(200),
    ])
    .await;
    let client = standard(&server.url);
    let results = batch(&client, 4).batch().await.unwrap();
    assert_eq!(outcomes(&results), [Applied, Applied, NotApplied, Applied]);
    assert_eq!(sent(&server, "n"), json!([[0, 1, 2, 3], [1, 3], [1, 3]]));
    let keys: Vec<_> = results.items().iter().map(|item| &item.key).collect();
    assert_eq!(
        sent(&server, "idempotency_key"),
        json!([keys, [keys[1], keys[3]], [keys[1], keys[3]]])
    );
    assert!(server.seen()[1].at - server.seen()[0].at >= Duration::from_millis(100));
    assert_eq!(value(results.response().body())["results"][2]["status"], 400);

    client.request("GET", "/").await.unwrap();
    assert_eq!(server.headers("X-State-Token"), ["", "t1", "t1", "t2"]);
    assert_eq!(server.headers("Idempotency-Key"), [""; 4]);
}

#[tokio::test]
async fn resume_never_sends_an_item_that_was_reported_as_not_applied() {
    let server =
        Scripted::start([results(&[201, 429, 500]), results(&[429]), results(&[201])]).await;
    let client = standard(&server.url);
    let first = once(batch(&client, 3)).batch().await.unwrap();
    assert_eq!(outcomes(&first), [Applied, NotApplied, Unknown]);
    assert_eq!(first.items()[1].result.as_ref().unwrap_err().stop, StopReason::AttemptsExhausted);

    let [pending] = &client.pending().await.unwrap()[..] else { panic!("one intent is pending") };
    assert_eq!(pending.id(), first.intent().unwrap().id());
    let second = client.resume_batch(&Intent::import(&pending.export()).unwrap()).await.unwrap();
    assert_eq!((outcomes(&second), &second.items()[0].key), (vec![Applied], &first.items()[2].key));
    assert_eq!(sent(&server, "n"), json!([[0, 1, 2], [2], [2]]));
    assert!(client.pending().await.unwrap().is_empty());
}

#[tokio::test]
async fn an_item_in_doubt_stays_so_until_its_own_record_answers() {
    let stored = json!({ "status": 402, "replayed": true });
    let later = reply(200).json(json!({ "results": [stored, { "status": 403 }] }));
    let server = Scripted::start([results(&[201, 201]).cut(), later]).await;
    let results = batch(&standard(&server.url), 2).batch().await.unwrap();
    assert_eq!(outcomes(&results), [NotApplied, Unknown]);
}

#[tokio::test]
async fn a_later_failure_of_the_request_keeps_the_results_so_far() {
    let server = Scripted::start([results(&[201, 429]), reply(401)]).await;
    let client = standard(&server.url);
    let results = batch(&client, 2).batch().await.unwrap();
    assert_eq!(outcomes(&results), [Applied, NotApplied]);
    assert_eq!(results.items()[1].result.as_ref().unwrap_err().kind, ErrorKind::Unauthenticated);
    assert!(client.pending().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_batch_without_any_result_fails_as_a_whole() {
    for (step, outcome) in [
        (reply(400), NotApplied),
        (lose(), Unknown),
        (reply(200).text("<html>"), Unknown),
        (results(&[201]), Unknown),
        (results(&[201, 201]).cut(), Unknown),
    ] {
        let server = Scripted::start([step]).await;
        let client = standard(&server.url);
        assert_eq!(once(batch(&client, 2)).batch().await.unwrap_err().outcome, outcome);
        assert_eq!(client.pending().await.unwrap().len(), usize::from(outcome == Unknown));
    }
}

#[tokio::test]
async fn a_dropped_batch_stays_pending_with_every_item() {
    let server = Scripted::start([results(&[201, 429]).header("Retry-After", "30")]).await;
    let planned = Arc::new(tokio::sync::Notify::new());
    let notify = planned.clone();
    let client = quick(surefoot::contract::Contract::standard(), &server.url)
        .on_event(move |event| {
            if matches!(event, surefoot::Event::Retry { .. }) {
                notify.notify_one();
            }
        })
        .build()
        .unwrap();
    tokio::select! {
        _ = batch(&client, 2).batch() => panic!("the batch is waiting to retry"),
        () = planned.notified() => {}
    }
    server.then([results(&[201, 201])]);
    client.resume(&client.pending().await.unwrap()[0]).await.unwrap();
    assert_eq!(server.seen()[0].body, server.seen()[1].body);
}

#[tokio::test]
async fn a_plain_call_does_not_hide_an_item_in_doubt() {
    let server = Scripted::start([results(&[201, 500])]).await;
    let error = once(batch(&standard(&server.url), 2)).await.unwrap_err();
    assert!(error.intent().unwrap().is_batch());
    assert_eq!(value(&error.body)["results"][0]["status"], 201);
}

#[tokio::test]
async fn a_job_that_runs_again_with_its_key_has_the_same_item_keys() {
    let server = Scripted::start([results(&[201, 201]), results(&[201, 429])]).await;
    let run =
        async || once(batch(&standard(&server.url), 2)).idempotency_key("payroll-7").batch().await;
    assert_eq!(outcomes(&run().await.unwrap()), [Applied, Applied]);
    assert_eq!(outcomes(&run().await.unwrap()), [Applied, Unknown]);
    assert_eq!(server.seen()[0].body, server.seen()[1].body);
}

#[tokio::test]
async fn a_requests_own_key_changes_only_with_its_items() {
    let server = Scripted::start([lose(), results(&[201, 429]), results(&[201])]).await;
    let mut keyed = create_payments();
    Arc::make_mut(&mut keyed).idempotency = Some(Default::default());
    standard(&server.url).call(keyed).json(&json!({ "items": [{}, {}] })).await.unwrap();
    let keys = server.headers("Idempotency-Key");
    assert!(keys[0] == keys[1] && keys[1] != keys[2] && !keys[2].is_empty(), "{keys:?}");
}

#[tokio::test]
async fn the_rest_of_a_batch_is_not_resumed_past_its_retention() {
    let (server, clock) = (Scripted::start([results(&[201, 500])]).await, SkippingClock::default());
    let client = quick(surefoot::contract::Contract::standard(), &server.url)
        .clock(clock.clone())
        .build()
        .unwrap();
    let results = once(batch(&client, 2)).batch().await.unwrap();
    clock.skip(Duration::from_secs(600));
    let error = client.resume_batch(results.intent().unwrap()).await.unwrap_err();
    assert_eq!((error.stop, error.outcome), (StopReason::RetentionExpired, Unknown));
    assert_eq!((server.seen().len(), client.pending().await.unwrap().len()), (1, 1));
}

#[tokio::test]
async fn too_many_items_are_refused_unsent() {
    let server = Scripted::start([]).await;
    let error = batch(&standard(&server.url), 101).batch().await.unwrap_err();
    assert_eq!((error.kind, server.seen().len()), (ErrorKind::InvalidInput, 0));
}

#[tokio::test]
async fn a_batch_that_is_resumed_whole_twice_ends_with_the_later_token() {
    let (partly, wholly) = (results(&[201, 500]).token("one"), results(&[201, 201]).token("both"));
    let server = Scripted::start([lose(), partly, wholly, reply(200)]).await;
    let client = standard(&server.url).with_options(Options::new().retry(RetryPolicy::never()));
    let whole = batch(&client, 2).batch().await.unwrap_err().intent().unwrap().clone();

    let later = client.new_session();
    assert_eq!(outcomes(&later.resume_batch(&whole).await.unwrap()), [Applied, Unknown]);
    assert_eq!(outcomes(&later.resume_batch(&whole).await.unwrap()), [Applied, Applied]);
    later.request("GET", "/payments").await.unwrap();
    assert_eq!(server.headers("x-state-token"), ["", "", "one", "both"]);
}

#[tokio::test]
async fn a_batchs_reply_has_every_rounds_results_however_it_is_read() {
    let marked = reply(200).text("\u{feff}{\"results\":[{\"status\":200}]}");
    for second in [results(&[200]), marked] {
        let server = Scripted::start([results(&[201, 503]), second]).await;
        let response = batch(&standard(&server.url), 2).await.unwrap();
        let json = response.json().unwrap();
        for read in [value(response.body()), value(response.value().unwrap()), json] {
            let statuses = read["results"].as_array().unwrap().iter().map(|one| &one["status"]);
            assert_eq!(statuses.collect::<Vec<_>>(), [201, 200]);
        }
    }
}
