//! Deadlines, waits and the retry budget.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde_json::json;
use surefoot::contract::Contract;
use surefoot::{BudgetPolicy, Client, ErrorKind, Options, Outcome, RetryPolicy, StopReason};
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::*;

/// Reads succeed and payments get `failure`.
async fn half_broken(failure: ResponseTemplate) -> MockServer {
    let server = MockServer::builder().start().await;
    Mock::given(path("/fine")).respond_with(ResponseTemplate::new(200)).mount(&server).await;
    Mock::given(path("/payments")).respond_with(failure).mount(&server).await;
    server
}

async fn requests(server: &MockServer) -> usize {
    server.received_requests().await.unwrap().len()
}

#[tokio::test]
async fn an_outage_is_not_amplified() {
    for at_once in [1, 64] {
        let server = half_broken(ResponseTemplate::new(503)).await;
        let client = Client::builder(Contract::standard()).base_url(server.uri()).build().unwrap();
        let calls = stream::iter(0..200).map(|_| pay(&client).send()).buffer_unordered(at_once);
        let errors: Vec<_> = calls.map(Result::unwrap_err).collect().await;

        assert_eq!(requests(&server).await, 210, "{at_once} at once");
        let by_budget = errors.iter().filter(|e| e.stop == StopReason::BudgetExhausted);
        assert!(by_budget.count() >= 198);
        assert!(errors.iter().all(|e| (e.kind, e.status) == (ErrorKind::Server, Some(503))));
    }
}

#[tokio::test]
async fn five_hundred_successes_earn_a_hundred_retries_even_with_retry_after() {
    let server = half_broken(ResponseTemplate::new(503).insert_header("Retry-After", "0")).await;
    let events = Events::default();
    let budget = BudgetPolicy { reserve: 0, window: Duration::from_secs(3600), percent: 20 };
    let client = quick(Contract::standard(), &server.uri()).budget(budget);
    let client = client.on_event(events.listener()).build().unwrap();
    for _ in 0..500 {
        client.request("GET", "/fine").await.unwrap();
    }
    // A copy draws on the same budget.
    let copy = client.new_session().with_options(Options::new().tenant("t"));
    for _ in 0..25 {
        assert_eq!(pay(&copy).await.unwrap_err().attempts, 5);
    }
    let error = pay(&client).await.unwrap_err();
    assert_eq!((error.attempts, error.stop), (1, StopReason::BudgetExhausted));
    assert_eq!(requests(&server).await, 500 + 26 + 100);
    assert_eq!(events.of("budget_exhausted").len(), 1);
}

#[tokio::test]
async fn only_a_success_refills_the_budget() {
    let server = half_broken(ResponseTemplate::new(503)).await;
    let clock = SkippingClock::default();
    let client = quick(Contract::standard(), &server.uri()).clock(clock.clone()).build().unwrap();
    let attempts = async || pay(&client).await.unwrap_err().attempts;
    assert_eq!([attempts().await, attempts().await, attempts().await], [5, 5, 3]);
    clock.skip(Duration::from_secs(3600));
    assert_eq!(attempts().await, 1);
    client.request("GET", "/fine").await.unwrap();
    assert_eq!(attempts().await, 5);
}

#[tokio::test]
async fn retry_after_is_never_shortened() {
    let by_date = reply(503)
        .header("Date", "Sun, 06 Nov 1994 08:49:37 GMT")
        .header("Retry-After", "Sun, 06 Nov 1994 08:49:38 GMT");
    let in_body = reply(429).json(json!({ "retry_after": 0.25 }));
    let steps = [reply(429).header("Retry-After", "0.3"), by_date, in_body, reply(200)];
    let server = Scripted::start(steps).await;
    let declared = contract(json!({ "errors": { "wait": "/retry_after" } }));
    read(&quick(declared, &server.url).pacing(false).build().unwrap()).await.unwrap();
    for (pair, least) in server.seen().windows(2).zip([300, 1000, 250]) {
        assert!(pair[1].at - pair[0].at >= Duration::from_millis(least));
    }
}

#[tokio::test]
async fn a_wait_past_the_deadline_fails_at_once_and_is_reported() {
    for (asked, least) in [("3600", 3600), ("99999999999999999999999", 1 << 40)] {
        let server = Scripted::start([reply(429).header("Retry-After", asked)]).await;
        let error = pay(&standard(&server.url)).await.unwrap_err();
        assert_eq!((error.kind, error.stop), (ErrorKind::RateLimited, StopReason::Deadline));
        assert!(error.retry_after.unwrap() >= Duration::from_secs(least));
        assert_eq!((error.outcome, server.seen().len()), (Outcome::NotApplied, 1));
    }
}

#[tokio::test]
async fn backoff_is_jittered_under_a_doubling_cap_and_replaces_a_malformed_wait() {
    let server = Scripted::start(vec![reply(500).header("Retry-After", "soon"); 9]).await;
    let events = Events::default();
    let (base, cap) = (Duration::from_millis(10), Duration::from_millis(40));
    let client = quick(Contract::plain(), &server.url).on_event(events.listener());
    let client = client.retry(RetryPolicy { max_attempts: 9, base, cap }).build().unwrap();
    assert_eq!(read(&client).await.unwrap_err().stop, StopReason::AttemptsExhausted);

    let waits: Vec<_> = events.of("retry").iter().map(|e| e["wait_ms"].as_f64().unwrap()).collect();
    assert_eq!(waits.len(), 8);
    assert!(waits[0] <= 10.0 && waits[1] <= 20.0 && waits.iter().all(|wait| *wait <= 40.0));
    assert!(waits[2..].windows(2).any(|pair| pair[0] != pair[1]), "{waits:?}");
}

#[tokio::test]
async fn a_silently_lost_reply_is_retried_within_the_deadline_that_the_server_is_told() {
    let server = Scripted::start([stall(), reply(201)]).await;
    pay(&standard(&server.url)).deadline(Duration::from_secs(6)).await.unwrap();
    let left: Vec<u64> =
        server.headers("x-deadline-ms").iter().map(|t| t.parse().unwrap()).collect();
    assert!(left[0] <= 6000 && (1..=3000).contains(&left[1]), "{left:?}");
}

#[tokio::test]
async fn an_unprotected_write_gets_the_whole_deadline_and_then_is_unknown() {
    let server = Scripted::start([stall()]).await;
    let started = std::time::Instant::now();
    let error = pay(&plain(&server.url)).deadline(Duration::from_secs(2)).await.unwrap_err();
    assert!(started.elapsed() >= Duration::from_secs(2));
    assert_eq!((error.kind, error.outcome), (ErrorKind::Timeout, Outcome::Unknown));
    assert_eq!(server.seen().len(), 1);
}

#[tokio::test]
async fn a_timeout_can_be_set_for_each_attempt() {
    let server = Scripted::start([stall(), stall(), reply(200)]).await;
    let options = Options::new().attempt_timeout(Duration::from_secs(1));
    assert!(read(&plain(&server.url)).options(options).await.unwrap().meta().attempts() >= 3);
}

#[tokio::test]
async fn a_call_stops_retrying_when_the_server_may_have_forgotten_its_key() {
    let server = Scripted::start([lose()]).await;
    let clock = SkippingClock::default();
    let client = quick(Contract::standard(), &server.url).clock(clock.clone());
    let client = client.deadline(Duration::from_secs(3600)).on_event(move |event| {
        if matches!(event, surefoot::Event::Retry { .. }) {
            clock.skip(Duration::from_secs(9 * 60));
        }
    });
    let error = pay(&client.build().unwrap()).await.unwrap_err();
    assert_eq!((error.outcome, error.stop), (Outcome::Unknown, StopReason::RetentionExpired));
    assert_eq!(server.seen().len(), 1);
}
