use std::time::Duration;

use surefoot_sandbox::Quota;

use crate::support::*;

fn hourly(requests: u64, work: u64) -> Quota {
    Quota { requests, work, window_seconds: 3600 }
}

#[tokio::test]
async fn the_admission_vectors_hold() {
    let api = start(|_| {});
    let euros = vec![json!({ "amount": 1, "currency": "eur" }); 50];
    api.post("/payments/batch", json!({ "items": euros })).await;
    api.seed(210);
    let from_1180 = async |path: &str| {
        api.configure(|c| c.quota = Quota::default());
        api.configure(|c| c.quota = hourly(100, 1180));
        api.get(path).await
    };

    let admitted = from_1180("/payments?limit=50").await;
    assert_eq!((admitted.status, admitted.work(), admitted.remaining("work")), (200, 400, 780));

    let later = from_1180("/payments?limit=200").await;
    assert_eq!((later.error(), later.remaining("work")), ((429, "quota_exceeded"), 1180));
    assert_eq!(later.json["retryable"], true);
    assert_eq!(
        later.json["params"],
        json!({ "unit": "work", "estimated_cost": 1600, "remaining": 1180, "window_seconds": 3600 })
    );
    assert!((1..=3600).contains(&later.header("retry-after").parse().unwrap()));

    let never = from_1180("/payments?limit=1000").await;
    assert_eq!((never.error(), never.remaining("work")), ((413, "request_too_large"), 1180));
    assert_eq!(never.json["retryable"], false);
    assert_eq!(never.json["params"]["estimated_cost"], 8000);

    let dearer = from_1180("/payments?limit=50&currency=eur").await;
    assert_eq!((dearer.status, dearer.work(), dearer.remaining("work")), (200, 610, 570));
    assert_eq!(api.usage().work_over_estimate, 210);
}

#[tokio::test]
async fn an_estimate_that_was_too_high_is_given_back() {
    let api = start(|c| c.quota = hourly(100, 1000));
    api.seed(2);
    let reply = api.get("/payments").await;
    assert_eq!((reply.work(), reply.remaining("work")), (16, 984));
    assert_eq!(
        reply.header("ratelimit-policy"),
        r#""requests";q=100;w=3600, "work";q=1000;qu="work";w=3600"#
    );
}

#[tokio::test]
async fn every_attempt_costs_a_request_and_a_replay_costs_no_work() {
    let api = start(|c| c.quota = hourly(3, 10));
    let left = |reply: &Reply| (reply.status, reply.remaining("requests"), reply.remaining("work"));
    assert_eq!(left(&api.pay(1).key("k").await), (201, 2, 0));
    assert_eq!(left(&api.pay(1).key("k").await), (201, 1, 0));
    assert_eq!(left(&api.pay(0).await), (400, 0, 0));
    let refused = api.pay(1).key("k").await;
    assert_eq!(
        (refused.error(), refused.text("/params/unit")),
        ((429, "quota_exceeded"), "requests")
    );
    assert_eq!((api.usage().requests, api.usage().throttled), (4, 1));
}

#[tokio::test]
async fn a_key_that_was_refused_for_quota_runs_later() {
    let api = start(|c| c.quota = hourly(100, 9));
    assert_eq!(api.pay(1).key("k").await.error(), (429, "quota_exceeded"));
    api.configure(|c| c.quota = Quota::default());
    let reply = api.pay(1).key("k").await;
    assert_eq!((reply.status, reply.replayed(), api.charges()), (201, false, 1));
}

#[tokio::test]
async fn waiting_as_long_as_retry_after_says_is_enough() {
    let api = start(|c| c.quota.requests = 1);
    let mut wait = 0;
    eventually(async || {
        let reply = api.get("/payments").await;
        wait =
            reply.headers.get("retry-after").map_or(0, |it| it.to_str().unwrap().parse().unwrap());
        reply.status == 429
    })
    .await;
    tokio::time::sleep(Duration::from_secs(wait)).await;
    assert_eq!(api.get("/payments").await.status, 200);
}

#[tokio::test]
async fn nobody_spends_another_callers_quota() {
    let api = start(|c| c.quota = hourly(1, 1000));
    assert_eq!(api.anonymous().pay(1).await.status, 401);
    for caller in [api.test_mode(), api.other_region(), api.as_client("other").await, api.clone()] {
        assert_eq!([caller.pay(1).await.status, caller.pay(1).await.status], [201, 429]);
    }
}

#[tokio::test]
async fn overload_is_not_quota() {
    let api = start(|c| (c.max_in_flight, c.execution_delay_ms) = (1, AN_HOUR_MS));
    let attempts = [1, 2].map(|amount| api.pay(amount).into_future());
    let (shed, _, _running) = futures_util::future::select_all(attempts).await;
    assert_eq!((shed.error(), shed.text("/fault")), ((503, "overloaded"), "server"));
    assert_eq!(shed.header("retry-after"), "1");
    assert_eq!((api.usage().shed, api.usage().throttled), (1, 0));
}

#[tokio::test]
async fn a_finished_request_gives_up_its_place() {
    let api = start(|c| c.max_in_flight = 1);
    for amount in [1, 0, 1] {
        assert_ne!(api.pay(amount).await.status, 503);
    }
}
