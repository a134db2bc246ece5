//! Staying under a server's limits: exactly on a paused clock, and for real against the sandbox.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use surefoot::platform::BoxFuture;
use surefoot::testing::{Mock, Reply};
use surefoot::transport::{HttpRequest, HttpResponse, Transport, TransportError};
use surefoot::{Client, ClientBuilder, ErrorKind, Options, Outcome, RetryPolicy};
use surefoot_sandbox::Quota;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::fixtures::{charge, in_region, sandbox};
use crate::support::*;

fn ok() -> Reply {
    Reply::json(200, "{}")
}

fn throttled(seconds: &str) -> Reply {
    Reply::json(429, "{}").header("Retry-After", seconds)
}

/// A client that makes one attempt, whose first GET of `/payments` gets `first`.
fn first_answered_by(first: Reply, settings: Value) -> (ClientBuilder, Mock) {
    let mock = Mock::new();
    mock.on("GET", "/{any}", [ok()]).on("GET", "/payments", [first, ok()]);
    (Client::builder(contract(settings)).mock(&mock).retry(RetryPolicy::never()), mock)
}

async fn seconds_for(request: surefoot::Request) -> u64 {
    let start = Instant::now();
    request.await.unwrap();
    start.elapsed().as_secs()
}

#[tokio::test(start_paused = true)]
async fn paths_that_differ_only_by_an_id_share_a_limit() {
    let (builder, mock) = first_answered_by(ok(), json!({}));
    mock.on("GET", "/payments/{id}", [throttled("5"), ok()]);
    let client = builder.build().unwrap();
    client.request("GET", "/payments/pay_1").await.unwrap_err();
    assert_eq!(seconds_for(read(&client)).await, 0);
    assert_eq!(seconds_for(client.request("GET", "/payments/pay_2")).await, 5);
}

#[tokio::test(start_paused = true)]
async fn every_way_to_signal_a_limit_holds_the_next_call() {
    let named =
        json!({ "pacing": { "remaining": "X-RateLimit-Remaining", "reset": "X-RateLimit-Reset" } });
    let legacy = ok().header("X-RateLimit-Remaining", "0").header("X-RateLimit-Reset", "7");
    // 1,800,000,000 in Unix time.
    let dated = ok().header("Date", "Fri, 15 Jan 2027 08:00:00 GMT");
    let spent = |prefix: &str, reset: &str| {
        let reply = dated.clone().header(format!("{prefix}-Remaining"), "0");
        reply.header(format!("{prefix}-Reset"), reset)
    };
    let in_body = Reply::json(429, r#"{"wait":7}"#);
    for (first, settings, wait) in [
        (throttled("7"), json!({}), 7),
        (Reply::json(503, "{}").header("Retry-After", "7"), json!({}), 7),
        (ok().header("RateLimit", r#""api";r=0;t=7"#), json!({}), 7),
        (ok().header("RateLimit", r#""a";r=9;t=2, "b";r=0;t=7"#), json!({}), 7),
        (throttled("7").header("RateLimit", r#""api";r=0;t=30"#), json!({}), 7),
        (legacy.clone(), named, 7),
        (in_body, json!({ "errors": { "wait": "/wait" } }), 7),
        (legacy, json!({}), 7),
        (spent("RateLimit", "1800000007"), json!({}), 7),
        (spent("X-RateLimit", "1800000007"), json!({}), 7),
        (spent("X-RateLimit", "1800000007000"), json!({}), 7),
        (spent("X-RateLimit", "7000"), json!({}), 0),
        (Reply::json(429, "{}").header("retry-after-ms", "7000"), json!({}), 7),
        (ok().header("Retry-After", "7"), json!({}), 0),
        (ok().header("RateLimit", "nonsense;r=;t"), json!({}), 0),
    ] {
        let label = format!("{first:?}");
        let client = first_answered_by(first, settings).0.build().unwrap();
        drop(read(&client).await);
        assert_eq!(seconds_for(read(&client)).await, wait, "{label}");
        assert_eq!(client.retry_budget(), 10, "waiting costs no budget");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_that_the_contract_calls_quota_holds_whatever_its_status() {
    let refusal = Reply::json(403, r#"{"code":"slow_down"}"#).header("Retry-After", "7");
    let settings = json!({ "errors": { "codes": { "slow_down": { "role": "quota" } } } });
    let client = first_answered_by(refusal, settings).0.build().unwrap();
    assert_eq!(read(&client).await.unwrap_err().kind, ErrorKind::RateLimited);
    assert_eq!(seconds_for(read(&client)).await, 7);
}

#[tokio::test(start_paused = true)]
async fn a_hold_covers_the_declared_scope_and_nothing_when_pacing_is_off() {
    for (scope, paces, waits) in [
        ("operation", true, [7, 0, 0]),
        ("tenant", true, [7, 7, 0]),
        ("principal", true, [7, 7, 7]),
        ("principal", false, [0, 0, 0]),
    ] {
        let settings = json!({ "profile": "standard", "pacing": { "scope": scope } });
        let client = first_answered_by(throttled("7"), settings)
            .0
            .tenant("a")
            .pacing(paces)
            .build()
            .unwrap();
        read(&client).await.unwrap_err();
        let other_tenant = read(&client).options(Options::new().tenant("b"));
        let calls = [read(&client), client.request("GET", "/refunds"), other_tenant];
        assert_eq!(join_all(calls.map(seconds_for)).await, waits, "{scope}");
    }
}

#[tokio::test(start_paused = true)]
async fn waiting_calls_go_in_order_and_one_that_leaves_blocks_nobody() {
    let events = Events::default();
    let (builder, mock) = first_answered_by(throttled("7"), json!({}));
    let client = builder.on_event(events.listener()).build().unwrap();
    read(&client).await.unwrap_err();
    let leaves = tokio::time::timeout(Duration::from_secs(1), read(&client).send());
    let queue = join_all((1..=5).map(|number| read(&client).query("n", &number).send()));
    let (left, _) = tokio::join!(biased; leaves, queue);
    assert!(left.is_err());
    let order: Vec<_> = mock.requests().into_iter().skip(1).map(|seen| seen.query).collect();
    assert_eq!(order, ["n=1", "n=2", "n=3", "n=4", "n=5"]);
    assert_eq!(events.of("paced").len(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_long_hold_fails_calls_at_once_until_a_probe_ends_it() {
    let (builder, mock) =
        first_answered_by(throttled("86400"), json!({ "pacing": { "scope": "tenant" } }));
    let (client, start) = (builder.build().unwrap(), Instant::now());
    read(&client).await.unwrap_err();
    let error = pay(&client).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::RateLimited, Outcome::NotApplied));
    assert_eq!(error.retry_after, Some(Duration::from_secs(86_400)));
    assert_eq!((mock.requests().len(), start.elapsed().as_secs()), (1, 0));

    tokio::time::sleep(Duration::from_secs(60)).await;
    assert_eq!([seconds_for(read(&client)).await, seconds_for(read(&client)).await], [0, 0]);
}

#[tokio::test]
async fn no_more_are_in_flight_than_the_server_has_left() {
    let gate = Arc::new(Notify::new());
    let left = |count: u32| reply(200).header("RateLimit", &format!(r#""api";r={count};t=60"#));
    let server = Scripted::start([left(2), left(9).after(&gate), left(9).after(&gate)]).await;
    server.then([9; 3].map(left));
    let client = plain(&server.url);
    read(&client).await.unwrap();
    let calls = tokio::spawn(join_all((0..5).map(|_| read(&client).send())));
    server.until_seen(3).await;
    tokio::time::sleep(Duration::from_millis(100)).await;
    assert_eq!(server.seen().len(), 3);
    gate.notify_waiters();
    assert!(calls.await.unwrap().iter().all(Result::is_ok));
}

/// A server in virtual time. It rejects at once, for a second and with no count, the requests
/// that `rejects` picks by their number and moment. The others take `delay`.
#[derive(Clone)]
struct Limited {
    start: Instant,
    delay: Duration,
    rejects: Arc<dyn Fn(usize, Duration) -> bool + Send + Sync>,
    /// When each request came, and its status.
    seen: Arc<Mutex<Vec<(Duration, u16)>>>,
}

impl Limited {
    fn new(
        delay_ms: u64,
        rejects: impl Fn(usize, Duration) -> bool + Send + Sync + 'static,
    ) -> Self {
        let (delay, rejects) = (Duration::from_millis(delay_ms), Arc::new(rejects));
        Self { start: Instant::now(), delay, rejects, seen: Arc::default() }
    }

    fn client(&self) -> Client {
        let builder = Client::builder(contract(json!({}))).base_url("https://api.test");
        builder.transport(self.clone()).build().unwrap()
    }

    fn moments_of(&self, status: u16) -> Vec<Duration> {
        let seen = self.seen.lock().unwrap();
        seen.iter().filter(|seen| seen.1 == status).map(|seen| seen.0).collect()
    }
}

impl Transport for Limited {
    fn send(&self, _: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        let (mut seen, now) = (self.seen.lock().unwrap(), self.start.elapsed());
        let status = if (self.rejects)(seen.len(), now) { 429 } else { 200 };
        seen.push((now, status));
        Box::pin(async move {
            let mut headers = http::HeaderMap::new();
            if status == 429 {
                headers.insert("retry-after", 1.into());
            }
            let delay = if status == 429 { Duration::from_millis(5) } else { self.delay };
            tokio::time::sleep(delay).await;
            Ok(HttpResponse { status, headers, body: Box::pin(stream::empty()) })
        })
    }
}

async fn failures_of_a_hundred(client: &Client) -> usize {
    let calls = (0..100).map(|_| read(client).deadline(Duration::from_secs(10)).send());
    join_all(calls).await.iter().filter(|result| result.is_err()).count()
}

fn once(client: &Client) -> surefoot::Request {
    read(client).options(Options::new().retry(RetryPolicy::never()))
}

#[tokio::test(start_paused = true)]
async fn one_stray_429_costs_about_its_own_wait() {
    for delay_ms in [10, 1000, 4000] {
        let server = Limited::new(delay_ms, |number, _| number == 0);
        let client = server.client();
        once(&client).await.unwrap_err();
        assert_eq!(failures_of_a_hundred(&client).await, 0);
        let sent = server.moments_of(200);
        assert_eq!(sent.len(), 100);
        assert!(sent[0] >= Duration::from_secs(1) && sent[1] > sent[0], "one goes first");
        assert!(sent[99] < Duration::from_millis(1300), "{:?}", sent[99]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_burst_of_rejections_lowers_the_limit_only_until_they_stop() {
    let server = Limited::new(1000, |number, _| number < 50);
    let client = server.client();
    assert!(join_all((0..50).map(|_| once(&client).send())).await.iter().all(Result::is_err));
    assert_eq!(failures_of_a_hundred(&client).await, 0);
    let sent = server.moments_of(200);
    assert!(sent[1] >= Duration::from_secs(2), "the second waited for the first one's reply");
}

#[tokio::test(start_paused = true)]
async fn callers_stay_near_a_quota_that_gives_no_count() {
    let window = Mutex::new((0, 0));
    let server = Limited::new(5, move |_, now| {
        let (second, used) = &mut *window.lock().unwrap();
        *used = if *second == now.as_secs() { *used + 1 } else { 1 };
        *second = now.as_secs();
        *used > 50
    });
    let client = server.client();
    let calls = stream::iter(0..1000).map(|_| read(&client).send()).buffer_unordered(16);
    assert!(calls.all(async |result| result.is_ok()).await);
    let (rejected, took) = (server.moments_of(429).len(), server.start.elapsed());
    println!("{rejected} rejected in {took:?}");
    assert!((19..80).contains(&rejected) && took < Duration::from_secs(30));
}

#[derive(Debug)]
struct Run {
    failed: usize,
    requests: u64,
    rejected: u64,
}

async fn under_quota(paces: bool, callers: usize, calls: usize, per_second: u64) -> Run {
    let sandbox =
        sandbox(|c| c.quota = Quota { requests: per_second, window_seconds: 1, ..c.quota });
    let client = in_region(&sandbox).token(&sandbox.info().token).retry(RetryPolicy::default());
    let client = client.pacing(paces).build().unwrap();
    let (next, failures, start) = (AtomicUsize::new(0), Mutex::new(0), Instant::now());
    join_all((0..callers).map(|_| async {
        while next.fetch_add(1, Ordering::Relaxed) < calls {
            let failed = charge(&client, "order").await.is_err();
            *failures.lock().unwrap() += usize::from(failed);
        }
    }))
    .await;
    let (ledger, failed) = (sandbox.ledger().unwrap(), failures.into_inner().unwrap());
    assert_eq!(ledger.payments.len(), calls - failed);
    let usage = &ledger.regions["eu-west"];
    let run = Run { failed, requests: usage.requests, rejected: usage.throttled };
    println!("pacing {paces}: {run:?} in {:.1?}", start.elapsed());
    run
}

#[tokio::test]
async fn callers_stay_under_the_sandboxs_quota() {
    let run = under_quota(true, 12, 40, 10).await;
    assert!(run.failed == 0 && run.rejected * 4 < run.requests, "{run:?}");
}

#[tokio::test]
#[ignore = "slow: a thousand calls at fifty a second"]
async fn sixty_four_callers_finish_a_thousand_calls_only_with_pacing() {
    let keeps_within = |run: &Run| run.failed == 0 && run.rejected * 20 < run.requests;
    assert!(keeps_within(&under_quota(true, 64, 1000, 50).await));
    assert!(!keeps_within(&under_quota(false, 64, 1000, 50).await));
}

#[tokio::test(start_paused = true)]
async fn endless_empty_pages_slow_down_and_a_sparse_listing_does_not() {
    let paging = json!({ "style": "cursor", "items": "/data", "request": { "query": "c" }, "next": "/next" });
    let listing = operation("GET", "/things", json!({ "paging": paging }));
    for (item_every, requests, items) in [(500, 2000..2001, 4), (usize::MAX, 880..930, 0)] {
        let page = |number: usize| {
            let data = if number.is_multiple_of(item_every) { vec![number] } else { vec![] };
            let next = (number < 2000).then(|| format!("c{number}"));
            Reply::json(200, json!({ "data": data, "next": next }).to_string())
        };
        let (mock, start) = (Mock::new(), Instant::now());
        mock.on("GET", "/things", (1..=2000).map(page));
        let client = Client::builder(contract(json!({}))).mock(&mock).build().unwrap();
        let (mut all, mut found) = (client.call(listing.clone()).pages().items(), 0);
        let drain = async {
            while all.next().await.unwrap().is_some() {
                found += 1;
            }
        };
        let ended = tokio::time::timeout(Duration::from_secs(9), drain).await.is_ok();
        assert!(requests.contains(&mock.requests().len()), "{}", mock.requests().len());
        assert_eq!((found, ended && start.elapsed().is_zero()), (items, items > 0));
    }
}
