//! With default settings a healthy server gives successes, and a failing one is spared. Time is
//! virtual, so the server is a function in place of a socket.

use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use http::HeaderMap;
use serde_json::json;
use surefoot::contract::Contract;
use surefoot::platform::BoxFuture;
use surefoot::transport::{HttpRequest, HttpResponse, Transport};
use surefoot::transport::{TransportError, TransportErrorKind};
use surefoot::{Client, ErrorKind, Outcome, StopReason};
use tokio::time::{Instant, sleep};

use crate::rig::create_payments;
use crate::support::{contract, operation, pay, read};

/// A request, as the server's function sees it.
struct Arrival {
    /// Among all requests, from zero.
    number: usize,
    /// How many had this key before, and for how long the first of them has run.
    repeats: usize,
    running: Duration,
}

#[derive(Clone, Copy)]
enum Answer {
    Status(u16),
    With(u16, &'static str, &'static str),
    Coded(u16, &'static str),
    /// A batch of one item, which has this result.
    Item(u16, &'static str),
    /// The time is spent waiting for a connection. The reply comes two seconds later.
    Queued,
    Reset,
    Silence,
}

use Answer::*;

type Log = Arc<Mutex<Vec<(Option<String>, Instant)>>>;

/// `answer` gives the milliseconds that a request takes, and how it ends.
struct Server<F> {
    answer: F,
    log: Log,
}

impl<F: Fn(Arrival) -> (u64, Answer) + Send + Sync + 'static> Transport for Server<F> {
    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        let key = request.headers.get("idempotency-key").map(|key| key.to_str().unwrap().into());
        let mut log = self.log.lock().unwrap();
        let earlier: Vec<_> = log.iter().filter(|(seen, _)| *seen == key).collect();
        let running = earlier.first().map_or(Duration::ZERO, |(_, at)| at.elapsed());
        let arrival = Arrival { number: log.len(), repeats: earlier.len(), running };
        log.push((key, Instant::now()));
        let (takes, answer) = (self.answer)(arrival);
        Box::pin(async move {
            request.connecting.set(matches!(answer, Queued));
            sleep(Duration::from_millis(takes)).await;
            request.connecting.set(false);
            let mut headers = HeaderMap::new();
            let (status, body) = match answer {
                Status(status) => (status, json!({})),
                With(status, name, value) => {
                    headers.insert(name, value.parse().unwrap());
                    (status, json!({}))
                }
                Coded(status, code) => (status, json!({ "code": code })),
                Item(status, code) => {
                    (200, json!({ "results": [{ "status": status, "error": { "code": code } }] }))
                }
                Queued => {
                    sleep(Duration::from_secs(2)).await;
                    (200, json!({}))
                }
                Reset => return Err(TransportError::new(TransportErrorKind::Broken, "reset")),
                Silence => pending().await,
            };
            let body = stream::iter([Ok(body.to_string().into())]).boxed();
            Ok(HttpResponse { status, headers, body })
        })
    }
}

fn serve(
    contract: Contract,
    answer: impl Fn(Arrival) -> (u64, Answer) + Send + Sync + 'static,
) -> (Client, Log) {
    let log = Log::default();
    let server = Server { answer, log: log.clone() };
    (Client::builder(contract).base_url("https://api.test").transport(server).build().unwrap(), log)
}

/// The second at which each request arrived, counted from the first.
fn seconds(log: &Log) -> Vec<u64> {
    let log = log.lock().unwrap();
    log.iter().map(|(_, at)| (*at - log[0].1).as_secs()).collect()
}

async fn earn(client: &Client, successes: usize) {
    for _ in 0..successes {
        read(client).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_reply_within_the_deadline_is_a_success() {
    for takes in [35_000, 59_900] {
        let (client, log) = serve(Contract::standard(), move |_| (takes, Status(200)));
        let started = Instant::now();
        read(&client).await.unwrap();
        assert_eq!((started.elapsed().as_secs(), seconds(&log)), (takes / 1000, vec![0, 30]));

        for running in [Status(409), Coded(409, "idempotency_in_progress"), Status(422)] {
            let (client, log) = serve(Contract::standard(), move |arrival| match arrival.repeats {
                0 => (takes, Status(201)),
                _ if arrival.running.as_millis() < takes.into() => (5, running),
                _ => (5, Status(201)),
            });
            let started = Instant::now();
            pay(&client).await.unwrap();
            assert_eq!((started.elapsed().as_secs(), seconds(&log)[1]), (takes / 1000, 30));
            assert!(client.pending().await.unwrap().is_empty());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_silently_lost_reply_is_retried_in_time_even_under_a_limit_of_one() {
    let (client, log) = serve(Contract::standard(), |arrival| match arrival.number {
        1 => (0, Silence),
        _ => (5, With(201, "ratelimit", r#""api";r=1;t=600"#)),
    });
    pay(&client).await.unwrap();
    pay(&client).await.unwrap();
    assert_eq!(seconds(&log), [0, 0, 30]);
}

#[tokio::test(start_paused = true)]
async fn in_progress_beside_a_slow_refusal_adds_no_doubt() {
    let (client, _) = serve(Contract::standard(), |arrival| match arrival.repeats {
        0 => (35_000, Status(402)),
        _ if arrival.running.as_secs() < 35 => (5, Coded(409, "idempotency_in_progress")),
        _ => (5, Status(402)),
    });
    let error = pay(&client).await.unwrap_err();
    assert_eq!((error.status, error.outcome), (Some(402), Outcome::NotApplied));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_of_one_attempt_does_not_end_the_wait_for_the_other() {
    for (second, succeeds) in [(Status(201), true), (Silence, false)] {
        let (client, log) = serve(Contract::standard(), move |arrival| match arrival.repeats {
            0 => (31_000, Status(403)),
            _ => (5000, second),
        });
        let outcome = pay(&client).await.map(drop).map_err(|error| error.outcome);
        assert_eq!(outcome, if succeeds { Ok(()) } else { Err(Outcome::Unknown) });
        assert_eq!(seconds(&log), [0, 30]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_second_attempts_refusal_is_reported_if_the_first_stays_silent() {
    let stored =
        json!({ "profile": "standard", "errors": { "codes": { "no": { "role": "stored" } } } });
    let (client, _) = serve(contract(stored), |arrival| match arrival.number {
        0 | 2 | 4 => (0, Silence),
        1 => (5, Coded(402, "no")),
        _ => (5, Status(404)),
    });
    let mut found = Vec::new();
    for request in [pay(&client), pay(&client), read(&client)] {
        let error = request.await.unwrap_err();
        found.push((error.status.unwrap(), error.outcome));
    }
    assert_eq!(
        found,
        [(402, Outcome::NotApplied), (404, Outcome::Unknown), (404, Outcome::NotApplied)]
    );
}

#[tokio::test(start_paused = true)]
async fn a_slow_batch_succeeds_and_has_a_second_attempt_only_where_keys_may_overlap() {
    for overlap in [true, false] {
        let declared = json!({ "profile": "standard", "idempotency": { "overlap": overlap } });
        let (client, log) = serve(contract(declared), |arrival| match arrival.repeats {
            0 => (50_000, Item(201, "")),
            _ if arrival.running.as_secs() < 50 => (5, Item(409, "idempotency_in_progress")),
            _ => (5, Item(201, "")),
        });
        let batch = client.call(create_payments()).json(&json!({ "items": [{}] }));
        assert_eq!(batch.batch().await.unwrap().items()[0].outcome(), Outcome::Applied);
        assert_eq!(seconds(&log).len() > 1, overlap);
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_asked_of_the_second_attempt_holds_when_the_first_then_fails() {
    let (client, log) = serve(Contract::standard(), |arrival| match arrival.repeats {
        0 => (31_000, Reset),
        1 => (0, With(500, "retry-after", "20")),
        _ => (0, Status(201)),
    });
    pay(&client).await.unwrap();
    assert_eq!(seconds(&log), [0, 30, 50]);
}

#[tokio::test(start_paused = true)]
async fn a_write_that_a_late_copy_could_harm_waits_out_its_deadline_alone() {
    let forbidding = json!({ "retry": "keyed", "idempotency": { "overlap": false } });
    for (method, fields) in [("PUT", json!({})), ("DELETE", json!({})), ("POST", forbidding)] {
        let (client, log) = serve(Contract::plain(), |_| (55_000, Status(200)));
        client.call(operation(method, "/a", fields)).await.unwrap();
        assert_eq!(seconds(&log), [0], "{method}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_declared_in_progress_is_asked_until_just_before_the_deadline_for_one_retry() {
    for (runs_for, succeeds) in [(58, true), (61, false)] {
        let (client, log) = serve(Contract::standard(), move |arrival| match arrival.repeats {
            0 => (5, Reset),
            _ if arrival.running.as_secs() < runs_for => (5, Coded(409, "idempotency_in_progress")),
            _ => (5, Status(201)),
        });
        let ended = pay(&client).await.map(drop).map_err(|error| (error.kind, error.stop));
        let late = Err((ErrorKind::InProgress, StopReason::Deadline));
        assert_eq!(ended, if succeeds { Ok(()) } else { late });
        assert!((8..70).contains(&seconds(&log).len()), "{:?}", seconds(&log));
        // One for the reset and one for all the asking, until a success moves the window.
        assert_eq!(client.retry_budget(), if succeeds { 10 } else { 8 });
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_clients_first_burst_succeeds_though_a_fifth_of_it_fails_once() {
    let (client, log) = serve(Contract::standard(), |arrival| match arrival.number {
        ..200 if arrival.number % 5 == 0 => (5, Status(503)),
        _ => (500, Status(201)),
    });
    let results = join_all((0..200).map(|_| pay(&client).send())).await;
    assert_eq!(results.iter().filter(|result| result.is_ok()).count(), 200);
    assert_eq!(seconds(&log).len(), 240);
}

#[tokio::test(start_paused = true)]
async fn an_outage_is_spared_and_fails_fast_however_much_was_earned() {
    for (successes, requests) in [(0, 210), (3000, 310)] {
        for at_once in [1, 64, 200] {
            let (client, log) = serve(Contract::standard(), move |arrival| {
                if arrival.number < successes { (0, Status(200)) } else { (20, Status(503)) }
            });
            earn(&client, successes).await;
            let calls = stream::iter(0..200).map(|_| async {
                let started = Instant::now();
                (pay(&client).await.unwrap_err().attempts, started.elapsed())
            });
            let ended: Vec<_> = calls.buffer_unordered(at_once).collect().await;
            assert_eq!(seconds(&log).len() - successes, requests, "{at_once} at once");
            let unretried = ended.iter().filter(|(attempts, _)| *attempts == 1);
            assert!(unretried.map(|(_, took)| took.as_millis()).max().unwrap() < 300);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn calls_that_are_all_reset_once_after_good_traffic_succeed() {
    for takes in [0, 50, 900] {
        let (client, log) = serve(Contract::standard(), move |arrival| match arrival.number {
            ..3000 => (0, Status(200)),
            3000..3500 => (5, Reset),
            _ => (takes, Status(201)),
        });
        earn(&client, 3000).await;
        let results = join_all((0..500).map(|_| tokio::spawn(pay(&client).send()))).await;
        let succeeded = results.into_iter().filter(|result| result.as_ref().unwrap().is_ok());
        assert_eq!((succeeded.count(), seconds(&log).len()), (500, 4000), "{takes} ms");
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_waits_no_more_than_five_seconds_for_budget() {
    let (client, _) = serve(Contract::standard(), |arrival| match arrival.number {
        13 => (0, Silence),
        _ => (0, Status(503)),
    });
    for _ in 0..3 {
        read(&client).await.unwrap_err();
    }
    let _stuck = tokio::spawn(read(&client).send());
    tokio::task::yield_now().await;
    let started = Instant::now();
    let error = pay(&client).await.unwrap_err();
    assert_eq!((error.status, error.stop), (Some(503), StopReason::BudgetExhausted));
    assert_eq!(started.elapsed().as_secs(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_403_that_asks_for_a_wait_pauses_every_call() {
    let (client, log) = serve(contract(json!({})), |arrival| match arrival.number {
        0 => (0, With(403, "retry-after", "7")),
        _ => (0, Status(200)),
    });
    let first = tokio::spawn(read(&client).send());
    sleep(Duration::from_secs(1)).await;
    assert!(join_all((0..20).map(|_| read(&client).send())).await.iter().all(Result::is_ok));
    first.await.unwrap().unwrap();
    assert_eq!(seconds(&log)[1..], [7; 21]);
}

#[tokio::test(start_paused = true)]
async fn a_cdns_own_statuses_are_retried() {
    for status in [520, 521, 522, 523, 524, 529] {
        let (client, _) = serve(Contract::plain(), move |arrival| {
            (0, Status(if arrival.number == 0 { status } else { 200 }))
        });
        assert_eq!(read(&client).await.unwrap().meta().attempts(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_transfer_that_waits_for_a_connection_is_not_idle() {
    for queued in [59_000, 500_000] {
        let (client, log) = serve(Contract::plain(), move |_| (queued, Queued));
        read(&client).download().await.unwrap().bytes().await.unwrap();
        assert_eq!(seconds(&log), [0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_resend_does_not_wait_for_a_connection_past_its_keys_retention() {
    for (queued, is_sent) in [(8000, true), (20_000, false)] {
        let declared = json!({ "profile": "standard", "idempotency": { "retention": "10s" } });
        let (client, _) = serve(contract(declared), move |arrival| match arrival.number {
            0 => (0, Reset),
            _ => (queued, Queued),
        });
        let ended = pay(&client).await.map(drop).map_err(|error| error.outcome);
        assert_eq!(ended, if is_sent { Ok(()) } else { Err(Outcome::Unknown) });
    }
}
