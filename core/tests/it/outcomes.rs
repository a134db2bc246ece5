//! Whether a write happened, and how an unknown one is resolved.

use std::time::Duration;

use serde_json::json;
use surefoot::contract::Contract;
use surefoot::{Cancel, Client, ErrorKind, Intent, Options, Outcome, RetryPolicy, StopReason};

use crate::support::*;

fn declared() -> Contract {
    contract(json!({
        "profile": "standard",
        "idempotency": { "retention": "1h", "replay_marker": "Replayed" },
        "errors": { "codes": {
            "declined": { "role": "stored" },
            "off": { "role": "refused", "retryable": false },
            "expired": { "role": "replay-expired" },
        } },
    }))
}

fn once(client: &Client) -> Client {
    client.with_options(Options::new().retry(RetryPolicy::never()))
}

async fn unknown_payment(client: &Client, server: &Scripted) -> Intent {
    server.then([lose()]);
    pay(&once(client)).await.unwrap_err().intent().unwrap().clone()
}

#[tokio::test]
async fn the_outcome_follows_from_every_attempt_and_not_just_the_last() {
    use Outcome::{Applied, NotApplied, Unknown};
    let cases = [
        (vec![reply(400)], NotApplied),
        (vec![problem(503, "off")], NotApplied),
        (vec![reply(501)], Unknown),
        (vec![reply(302).header("Location", "/elsewhere")], Unknown),
        (vec![lose(), reply(401)], Unknown),
        (vec![lose(), reply(400)], Unknown),
        (vec![lose(), problem(503, "off")], Unknown),
        (vec![lose(), problem(410, "expired")], Unknown),
        (vec![lose(), problem(402, "declined")], NotApplied),
        (vec![lose(), reply(400).header("Replayed", "true")], NotApplied),
        (vec![reply(201).cut(), reply(403)], Applied),
    ];
    for (number, (steps, expected)) in cases.into_iter().enumerate() {
        let attempts = steps.len();
        let server = Scripted::start(steps).await;
        let client = quick(declared(), &server.url).build().unwrap();
        let error = pay(&client).await.unwrap_err();
        assert_eq!((error.outcome, server.seen().len()), (expected, attempts), "case {number}");
        assert_eq!(error.intent().is_some(), expected == Unknown);
        assert_eq!(client.pending().await.unwrap().len(), usize::from(expected == Unknown));
    }
}

#[tokio::test]
async fn a_success_whose_body_is_unusable_was_applied() {
    let large = reply(201).text(&"x".repeat(2000));
    let server = Scripted::start([reply(201).cut(), reply(201).text("<xml>"), large]).await;
    let client = plain(&server.url);
    let cut = pay(&client).await.unwrap_err();
    let garbled = pay(&client).await.unwrap().json::<serde_json::Value>().unwrap_err();
    let capped = pay(&client).options(Options::new().max_reply_bytes(1000)).await.unwrap_err();

    let found = [&cut, &garbled, &capped].map(|error| (error.kind, error.outcome, error.status));
    let kinds = [ErrorKind::Connection, ErrorKind::Decode, ErrorKind::TooLarge];
    assert_eq!(found, kinds.map(|kind| (kind, Outcome::Applied, Some(201))));
    assert_eq!((&garbled.body[..], server.seen().len()), (&b"<xml>"[..], 3));
}

#[tokio::test]
async fn a_delete_in_doubt_is_settled_by_the_thing_being_gone() {
    let server = Scripted::start([lose(), reply(404), reply(404)]).await;
    let delete = plain(&server.url).request("DELETE", "/a");
    assert_eq!(delete.clone().await.unwrap_err().outcome, Outcome::Applied);
    assert_eq!(delete.await.unwrap_err().outcome, Outcome::NotApplied);
}

#[tokio::test]
async fn a_callers_key_is_in_doubt_until_its_record_has_been_reached() {
    let server = Scripted::start([reply(401), reply(400)]).await;
    let client = standard(&server.url);
    assert_eq!(pay(&client).idempotency_key("a").await.unwrap_err().outcome, Outcome::Unknown);
    assert_eq!(pay(&client).idempotency_key("b").await.unwrap_err().outcome, Outcome::NotApplied);
    let (_held, url) = closed_port();
    let unsent = pay(&standard(&url)).idempotency_key("c").await.unwrap_err();
    assert_eq!(unsent.intent().unwrap().key(), Some("c"));
    assert!(unsent.to_string().contains("an earlier one may have used its key"), "{unsent}");
}

#[tokio::test]
async fn a_query_never_has_an_unknown_outcome() {
    let server = Scripted::start([lose()]).await;
    let error = read(&once(&standard(&server.url))).await.unwrap_err();
    assert_eq!((error.outcome, error.intent().is_none()), (Outcome::NotApplied, true));
}

#[tokio::test]
async fn an_exported_intent_is_resumed_by_another_client_with_the_same_request() {
    let server = Scripted::start([]).await;
    let build = || quick(declared(), &server.url).token("sk_live_0123456789").tenant("t1");
    let first = build().header("Acme-Account", "a1").build().unwrap();
    let exported = unknown_payment(&first, &server).await.export();
    assert!(!exported.contains("sk_live"));

    server.then([reply(201).header("Replayed", "true")]);
    let reply = build().build().unwrap().resume(&Intent::import(&exported).unwrap()).await.unwrap();
    assert!(reply.meta().replayed());
    let seen = server.seen();
    assert_eq!((&seen[0].target, &seen[0].body), (&seen[1].target, &seen[1].body));
    for name in ["idempotency-key", "content-type", "acme-account", "x-tenant", "authorization"] {
        assert_eq!(seen[1].header(name), Some(seen[0].header(name).unwrap()), "{name}");
    }
}

#[tokio::test]
async fn an_intent_of_format_1_opens_and_a_newer_one_is_named() {
    let server = Scripted::start([reply(201)]).await;
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis();
    let stored = r#"{"format":1,"id":"i1","operation":"payments.create","method":"POST",
        "retry":"keyed","key":"k1","caller_key":false,"idempotency":{"retention":"1day"},
        "security":null,"place":{"api":"URL","endpoint":"URL"},"tenant":null,
        "principal":"486473386636d07a6b38efe767d565ec","first_sent_ms":NOW,
        "request":{"target":"/payments","headers":[["idempotency-key","k1"]],
        "body":[{"text":"{\"amount\":1}"}]}}"#;
    let stored = stored.replace("URL", &server.url).replace("NOW", &now.to_string());
    let client = quick(declared(), &server.url).token("sk_live_0123456789").build().unwrap();
    client.resume(&Intent::import(&stored).unwrap()).await.unwrap();
    assert_eq!(server.headers("idempotency-key"), ["k1"]);
    assert_eq!(server.seen()[0].body, r#"{"amount":1}"#);

    let newer = Intent::import(r#"{"format":2}"#).unwrap_err();
    assert!(newer.message.contains("upgrade"), "{newer}");
    assert_eq!(Intent::import(&stored[..40]).unwrap_err().kind, ErrorKind::InvalidInput);
}

#[tokio::test]
async fn resume_sends_nothing_where_the_server_might_execute_it_again() {
    let (server, elsewhere) = (Scripted::start([]).await, Scripted::start([]).await);
    let build = |url: &str| quick(declared(), url).token("first-token");
    let intent = unknown_payment(&build(&server.url).build().unwrap(), &server).await;
    let late = SkippingClock::default();
    late.skip(Duration::from_secs(54 * 60));

    for (builder, stop) in [
        (build(&elsewhere.url), StopReason::ContextChanged),
        (build(&server.url).tenant("other"), StopReason::ContextChanged),
        (build(&server.url).token("other-token"), StopReason::ContextChanged),
        (build(&server.url).clock(late), StopReason::RetentionExpired),
    ] {
        let error = builder.build().unwrap().resume(&intent).await.unwrap_err();
        assert_eq!((error.kind, error.stop), (ErrorKind::ResendRefused, stop));
        assert_eq!(error.intent().unwrap().id(), intent.id());
    }
    let client = plain(&server.url);
    let unprotected = unknown_payment(&client, &server).await;
    assert_eq!(client.resume(&unprotected).await.unwrap_err().stop, StopReason::Unprotected);
    assert_eq!((server.seen().len(), elsewhere.seen().len()), (2, 0));
}

#[tokio::test]
async fn a_header_that_may_be_a_credential_is_not_exported_and_must_be_given_again() {
    let server = Scripted::start([]).await;
    let build = || quick(declared(), &server.url).principal("job");
    let first = build().header("X-Api-Key", "planted-secret").build().unwrap();
    let exported = unknown_payment(&first, &server).await.export();
    assert!(!exported.contains("planted"));

    let intent = Intent::import(&exported).unwrap();
    let refused = build().build().unwrap().resume(&intent).await.unwrap_err();
    assert!(refused.message.contains("x-api-key"), "{refused}");
    server.then([reply(201)]);
    build().header("X-Api-Key", "rotated").build().unwrap().resume(&intent).await.unwrap();
    assert_eq!(server.headers("x-api-key"), ["planted-secret", "rotated"]);
}

#[tokio::test]
async fn a_pending_write_stays_until_it_is_settled_or_dismissed() {
    let server = Scripted::start([]).await;
    let client = standard(&server.url);
    let first = unknown_payment(&client, &server).await;
    let second = unknown_payment(&client, &server).await;
    let ids = async || -> Vec<String> {
        client.pending().await.unwrap().iter().map(|intent| intent.id().into()).collect()
    };
    server.then([reply(403), reply(201)]);
    assert_eq!(client.resume(&first).await.unwrap_err().outcome, Outcome::Unknown);
    assert_eq!(ids().await, [first.id(), second.id()]);
    client.resume(&first).await.unwrap();
    assert_eq!(ids().await, [second.id()]);
    assert!(client.dismiss(second.id()).await.unwrap());
    assert!(!client.dismiss(second.id()).await.unwrap());
    assert!(ids().await.is_empty());
}

#[tokio::test]
async fn a_refusal_of_another_request_under_a_key_does_not_settle_the_first() {
    let server = Scripted::start([lose(), reply(400)]).await;
    let client = once(&standard(&server.url));
    pay(&client).idempotency_key("k").await.unwrap_err();
    let other = client.request("POST", "/payments").json(&json!({})).idempotency_key("k");
    assert_eq!(other.await.unwrap_err().outcome, Outcome::NotApplied);
    assert!(client.pending().await.unwrap()[0].export().contains("2500"));
}

#[tokio::test]
async fn a_write_that_is_cancelled_or_dropped_in_flight_is_pending() {
    let server = Scripted::start([stall(), stall()]).await;
    let events = Events::default();
    let client = quick(declared(), &server.url).on_event(events.listener()).build().unwrap();
    let cancel = Cancel::new();
    let cancelled =
        tokio::spawn(pay(&client).options(Options::new().cancel(cancel.clone())).send());
    let dropped = tokio::spawn(pay(&client).send());
    server.until_seen(2).await;
    assert!(client.pending().await.unwrap().is_empty(), "running calls are not pending");

    cancel.cancel();
    dropped.abort();
    let error = cancelled.await.unwrap().unwrap_err();
    assert!(dropped.await.unwrap_err().is_cancelled());
    assert_eq!((error.kind, error.outcome), (ErrorKind::Cancelled, Outcome::Unknown));
    assert_eq!(client.pending().await.unwrap().len(), 2);
    assert_eq!((events.of("outcome_unknown").len(), server.seen().len()), (2, 2));
}

#[tokio::test]
async fn a_write_that_is_cancelled_while_certainly_unapplied_is_not_pending() {
    let server = Scripted::start([reply(429).header("Retry-After", "30")]).await;
    let cancel = Cancel::new();
    let on_retry = cancel.clone();
    let client = quick(declared(), &server.url).options(Options::new().cancel(cancel));
    let client = client.on_event(move |event| {
        if matches!(event, surefoot::Event::Retry { .. }) {
            on_retry.cancel();
        }
    });
    let client = client.build().unwrap();
    for attempts in [1, 0] {
        let error = pay(&client).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::Cancelled, Outcome::NotApplied));
        assert_eq!(error.attempts, attempts);
    }
    assert_eq!((client.pending().await.unwrap().len(), server.seen().len()), (0, 1));
}

#[tokio::test]
async fn the_pending_list_in_memory_is_bounded_and_says_what_it_drops() {
    let (_held, url) = closed_port();
    let events = Events::default();
    let client = once(&quick(declared(), &url).on_event(events.listener()).build().unwrap());
    for order in 0..1002 {
        pay(&client).idempotency_key(order.to_string()).await.unwrap_err();
    }
    let pending = client.pending().await.unwrap();
    assert_eq!((pending.len(), pending[0].key()), (1000, Some("2")));
    let evicted: Vec<_> = events.of("intent_evicted").iter().map(|e| e["key"].clone()).collect();
    assert_eq!(evicted, ["0", "1"]);
}

#[tokio::test]
async fn printing_an_error_shows_neither_url_nor_body() {
    let server = Scripted::start([lose()]).await;
    let client = once(&standard(&server.url));
    let request = client.request("POST", "/cards?cvc=planted").json(&json!({ "pan": "planted" }));
    let error = request.await.unwrap_err();
    let shown = format!("{error} {error:?} {}", json!(error));
    assert!(!shown.contains("planted") && shown.contains("may have been applied"), "{shown}");
    assert!(error.intent().unwrap().export().contains("planted"));
}
