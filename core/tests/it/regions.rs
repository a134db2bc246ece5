//! Discovery, pinning and failover.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use surefoot::{ClientBuilder, ErrorKind, Outcome, StopReason};

use crate::support::*;

struct World {
    door: Scripted,
    eu: Scripted,
    us: Scripted,
    events: Events,
    clock: SkippingClock,
}

impl World {
    async fn start() -> Self {
        let [door, eu, us] =
            [Scripted::start([]).await, Scripted::start([]).await, Scripted::start([]).await];
        Self { door, eu, us, events: Events::default(), clock: SkippingClock::default() }
    }

    fn announce(&self, home: &str) {
        let mut regions = [("eu", &self.eu.url), ("us", &self.us.url)];
        regions.sort_by_key(|(name, _)| *name != home);
        let [(region, endpoint), (other, elsewhere)] = regions;
        self.door.then([reply(200).json(json!({
            "endpoint": format!("{endpoint}/v1"),
            "region": region,
            "session_ttl_seconds": 100,
            "alternates": [{ "region": other, "endpoint": format!("{elsewhere}/v1") }],
        }))]);
    }

    fn client(&self) -> ClientBuilder {
        let declared =
            contract(json!({ "profile": "standard", "discovery": { "path": "/where" } }));
        quick(declared, &self.door.url).clock(self.clock.clone()).on_event(self.events.listener())
    }
}

#[tokio::test]
async fn concurrent_calls_share_one_discovery_until_its_lifetime_ends() {
    let world = World::start().await;
    world.announce("eu");
    world.eu.then(vec![reply(200).token("t"); 21]);
    let client = world.client().build().unwrap();
    assert!(join_all((0..20).map(|_| read(&client).send())).await.iter().all(Result::is_ok));
    assert_eq!((world.door.seen().len(), client.region().as_deref()), (1, Some("eu")));
    assert_eq!(world.eu.seen()[0].target, "/v1/payments");

    world.announce("eu");
    world.clock.skip(Duration::from_secs(101));
    read(&client).await.unwrap();
    assert_eq!(world.door.headers("x-state-token"), ["", ""]);
    assert_eq!(world.eu.headers("x-state-token")[20], "t");
}

#[tokio::test]
async fn discovery_that_names_another_region_is_an_error_and_not_a_move() {
    let world = World::start().await;
    world.announce("eu");
    world.eu.then([lose(), reply(403), reply(201)]);
    let client = world.client().build().unwrap();
    let intent = pay(&client).await.unwrap_err().intent().unwrap().clone();

    world.announce("us");
    world.clock.skip(Duration::from_secs(101));
    let error = pay(&client).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::RegionChanged, Outcome::NotApplied));
    assert_eq!(error.alternates[0].name, "us");
    assert_eq!(world.events.of("region_changed")[0]["to"], "us");
    client.resume(&intent).await.unwrap();
    assert_eq!((world.eu.seen().len(), world.us.seen().len()), (3, 0));
}

#[tokio::test]
async fn a_reply_from_another_region_is_an_error_and_its_token_is_not_kept() {
    let from = |region| reply(201).header("X-Region", region).token(region);
    let server = Scripted::start([from("eu"), from("us"), from("eu")]).await;
    let client = standard(&server.url);
    pay(&client).await.unwrap();
    let error = pay(&client).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::RegionChanged, Outcome::Applied));
    pay(&client).await.unwrap();
    assert_eq!(server.headers("x-state-token"), ["", "eu", "eu"]);
}

#[tokio::test]
async fn failover_is_a_new_session_and_the_old_client_resolves_its_own_writes() {
    let world = World::start().await;
    world.announce("eu");
    world.eu.then([reply(201).token("eu-1")]);
    world.eu.then(vec![lose(); 5]);
    let old = world.client().build().unwrap();
    pay(&old).await.unwrap();
    let error = pay(&old).idempotency_key("order").await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::RegionUnavailable, Outcome::Unknown));
    assert_eq!(world.events.of("region_unavailable")[0]["alternates"][0]["region"], "us");
    assert!(world.us.seen().is_empty(), "the client never moves by itself");

    let moved = old.failover(None).await.unwrap();
    let (new, intent) = (moved.client, &moved.unresolved[0]);
    assert_eq!(new.resume(intent).await.unwrap_err().stop, StopReason::ContextChanged);
    let again = pay(&new).idempotency_key("order").await.unwrap_err();
    assert_eq!(again.intent().unwrap().region(), Some("eu"));
    assert_eq!(new.with_session(&old.export_session()).unwrap_err().kind, ErrorKind::ForeignRegion);
    assert!(new.pending().await.unwrap().is_empty());

    world.us.then([reply(201)]);
    pay(&new).await.unwrap();
    assert_eq!(world.us.headers("x-state-token"), [""]);
    world.eu.then([reply(201)]);
    old.resume(intent).await.unwrap();
    assert_eq!(world.eu.headers("idempotency-key")[1..], ["order"; 6]);
    assert!(old.pending().await.unwrap().is_empty());
}

#[tokio::test]
async fn an_application_can_choose_among_the_regions_on_offer() {
    let world = World::start().await;
    world.announce("eu");
    world.announce("eu");
    world.us.then([reply(200)]);
    read(&world.client().region("us").build().unwrap()).await.unwrap();
    let missing = read(&world.client().region("mars").build().unwrap()).await.unwrap_err();
    assert_eq!((missing.kind, world.eu.seen().len()), (ErrorKind::Discovery, 0));
}

#[tokio::test]
async fn failed_discovery_sends_no_write_and_does_not_pose_as_the_calls_own_answer() {
    let world = World::start().await;
    world.door.then([reply(404), reply(200).text("<html>"), reply(404)]);
    let client = world.client().build().unwrap();
    for _ in 0..2 {
        let error = pay(&client).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::Discovery, Outcome::NotApplied));
    }
    let in_doubt = pay(&client).idempotency_key("order").await.unwrap_err();
    world.announce("eu");
    world.eu.then([reply(201)]);
    client.resume(in_doubt.intent().unwrap()).await.unwrap();
    assert_eq!(world.eu.headers("idempotency-key"), ["order"]);
}

/// Answers every request with a discovery reply that leads to plain HTTP.
struct Downgrading;

impl surefoot::transport::Transport for Downgrading {
    fn send(
        &self,
        request: surefoot::transport::HttpRequest,
    ) -> surefoot::platform::BoxFuture<
        '_,
        Result<surefoot::transport::HttpResponse, surefoot::transport::TransportError>,
    > {
        assert_eq!(request.url, "https://localhost/where");
        let body = r#"{"endpoint":"http://localhost","region":"eu"}"#;
        let body = Box::pin(futures_util::stream::iter([Ok(body.into())]));
        let headers = Default::default();
        Box::pin(async { Ok(surefoot::transport::HttpResponse { status: 200, headers, body }) })
    }
}

#[tokio::test]
async fn discovery_may_not_leave_https() {
    let client = World::start().await.client().base_url("https://localhost").transport(Downgrading);
    let error = read(&client.build().unwrap()).await.unwrap_err();
    assert!(error.kind == ErrorKind::Discovery && error.message.contains("HTTPS"), "{error}");
}
