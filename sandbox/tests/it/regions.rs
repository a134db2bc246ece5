use surefoot_sandbox::{Error, Sandbox, Settings};

use crate::support::*;

#[tokio::test]
async fn discovery_names_a_region_and_its_alternate() {
    let api = start(|_| {});
    let [west, east] = [0, 1].map(|index| api.info().regions[index].url.clone());
    assert!(west.starts_with("http://127.0.0.1:"));
    let front = api.anonymous().at(&api.info().url);
    assert_eq!(
        front.get("/discovery").await.json,
        json!({
            "endpoint": west, "region": "eu-west", "session_ttl_seconds": 3600,
            "alternates": [{ "region": "us-east", "endpoint": east }],
        })
    );
    assert_eq!(api.other_region().get("/discovery").await.text("/endpoint"), east);

    api.configure(|c| {
        c.home_region = "us-east".into();
        c.advertise.insert("us-east".into(), format!("{east}/proxy/"));
    });
    assert_eq!(front.get("/discovery").await.text("/endpoint"), format!("{east}/proxy"));
    assert_eq!(api.grant("merchant", CLIENT_CREDENTIALS).await.text("/region"), "us-east");
}

#[tokio::test]
async fn the_front_door_points_to_a_region_and_never_stands_in_for_one() {
    let api = start(|_| {});
    let reply = api.at(&api.info().url).pay(1).await;
    assert_eq!((reply.error(), reply.text("/params/endpoint")), ((400, "wrong_region"), &*api.url));
    assert_eq!(api.charges(), 0);
}

#[tokio::test]
async fn regions_share_no_data_and_no_keys() {
    let api = start(|_| {});
    let here = api.pay(1).key("k").await;
    let path = format!("/payments/{}", here.text("/id"));
    assert_eq!(api.other_region().get(&path).await.status, 404);
    let there = api.other_region().pay(1).key("k").await;
    assert_eq!([here.header("x-region"), there.header("x-region")], ["eu-west", "us-east"]);
    assert_eq!((there.replayed(), api.charges()), (false, 2));
}

#[tokio::test]
async fn the_other_region_refuses_tokens_cursors_and_operation_ids() {
    let api = start(|_| {});
    api.seed(3);
    let (page, changes) = (api.get("/payments?limit=1").await, api.get("/changes").await);
    let export = api.post("/exports", json!({ "format": "csv" })).await;
    let event = api.get("/events").events().await.next().await.unwrap();

    let other = api.other_region();
    assert_eq!(other.pay(1).after(&page).await.error(), (400, "state_token_wrong_region"));
    for request in [
        other.get(&format!("/payments?cursor={}", page.text("/next_cursor"))),
        other.get(&format!("/payments?release={}", changes.text("/release"))),
        other.get(&format!("/changes?cursor={}", changes.text("/checkpoint"))),
        other.get(&format!("/exports/{}", export.text("/id"))),
        other.get(&format!("/exports/{}/events", export.text("/id"))),
        other.request("POST", &format!("/exports/{}/cancel", export.text("/id"))),
        other.get("/events").header("Last-Event-ID", event.id),
    ] {
        let reply = request.await;
        assert_eq!(
            (reply.error(), reply.text("/params/region")),
            ((400, "wrong_region"), "eu-west")
        );
    }
}

#[tokio::test]
async fn a_stopped_region_cuts_its_connections_and_returns_with_its_records() {
    let api = start(|c| c.reply_delay_ms = AN_HOUR_MS);
    let mut stream = api.get("/events").events().await;
    let in_flight = tokio::spawn(api.pay(1).key("k").try_send());
    stream.next().await.unwrap();
    api.configure(|c| c.reply_delay_ms = 0);

    for _twice in 0..2 {
        api.sandbox.stop_region("eu-west").unwrap();
    }
    assert!(!in_flight.await.unwrap().unwrap_err().is_connect());
    assert!(stream.block().await.is_err());
    assert!(Api::of(api.info()).get("/payments").try_send().await.unwrap_err().is_connect());
    assert!(!api.usage().running);
    assert_eq!(api.other_region().get("/payments").await.status, 200);
    assert_eq!(api.at(&api.info().url).get("/discovery").await.text("/region"), "eu-west");

    for _twice in 0..2 {
        api.sandbox.restore_region("eu-west").unwrap();
    }
    assert!(api.pay(1).key("k").await.replayed());
    assert_eq!((api.charges(), api.usage().running), (1, true));
}

#[test]
fn a_port_that_cannot_be_had_is_named() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let error = Sandbox::start(Settings { port, ..Settings::default() }).unwrap_err();
    assert!(matches!(error, Error::Listen { address, .. } if address.port() == port), "{error}");
}

#[test]
fn a_misspelt_name_changes_nothing_and_lists_the_right_ones() {
    let api = start(|_| {});
    let error = api.sandbox.stop_region("eu").unwrap_err().to_string();
    assert!(error.contains("eu-west or us-east"), "{error}");
    let before = api.sandbox.conditions();
    let changed = api.sandbox.configure(|c| (c.replica_lag_ms, c.home_region) = (9, "eu".into()));
    assert!(changed.is_err());
    assert_eq!(api.sandbox.conditions(), before);
}
