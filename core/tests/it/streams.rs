//! Subscriptions and streamed replies.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot::contract::Operation;
use surefoot::{Cancel, Cursor, Error, ErrorKind, EventStream, Options, Outcome, StopReason};
use surefoot_chaos::Faults;

use crate::rig::{Rig, subscribe, value};
use crate::support::{Scripted, Step, operation, plain, reply};

pub fn sse(text: &str) -> Step {
    reply(200).header("Content-Type", "text/event-stream").text(text)
}

fn streaming(method: &str, stream: Value) -> Arc<Operation> {
    operation(method, "/stream", json!({ "stream": stream }))
}

/// The data up to the end or the first error.
async fn drain(stream: &mut EventStream) -> (Vec<String>, Option<Error>) {
    let mut all = Vec::new();
    loop {
        match stream.next().await {
            Ok(Some(event)) => all.push(event.data),
            ending => return (all, ending.err()),
        }
    }
}

#[tokio::test]
async fn a_stream_ends_quietly_only_where_it_should() {
    let (marker, named) = (json!({ "end": "[DONE]" }), json!({ "end_events": ["done"] }));
    let (lines, cut) = (json!({ "format": "json-lines" }), Some(ErrorKind::Connection));
    for (row, (declared, step, data, ending)) in [
        (json!({}), sse("data: 1\n\n"), &["1"][..], None),
        (json!({}), sse("data: 1\n\n").cut(), &["1"], cut),
        (json!({}), sse("data: 1\n\ndata: 2\n"), &["1"], cut),
        (marker.clone(), sse("data: 1\n\ndata: [DONE]\n\ndata: 2\n\n").cut(), &["1"], None),
        (marker.clone(), sse("data: 1\n\ndata: [DONE]"), &["1"], None),
        (marker, sse("data: 1\n\n"), &["1"], cut),
        (named.clone(), sse("event: done\ndata: 1\n\ndata: 2\n\n"), &["1"], None),
        (named, sse("data: 1\n\n"), &["1"], cut),
        (lines.clone(), reply(200).text("1\r\n\n[2]"), &["1", "[2]"], None),
        (lines.clone(), reply(200).text("1\n[2"), &["1"], cut),
        (lines, reply(200).text("1\n2").cut(), &["1"], cut),
    ]
    .into_iter()
    .enumerate()
    {
        let server = Scripted::start([step]).await;
        let mut stream =
            plain(&server.url).call(streaming("GET", declared)).stream().await.unwrap();
        let (delivered, error) = drain(&mut stream).await;
        assert_eq!(delivered, data, "row {row}");
        assert_eq!(error.map(|error| error.kind), ending, "row {row}");
        assert_eq!(stream.next().await.map_err(|error| error.kind), ending.map_or(Ok(None), Err));
        assert_eq!(server.seen().len(), 1);
    }
}

#[tokio::test]
async fn a_writes_stream_is_switched_on_and_never_restarted() {
    let server = Scripted::start([sse("id: 1\ndata: a\n\n").cut()]).await;
    let complete = streaming("POST", json!({ "when": { "body": "/stream" }, "resume": true }));
    let request = plain(&server.url).call(complete).json(&json!({ "n": 1 }));
    let (data, error) = drain(&mut request.stream().await.unwrap()).await;
    assert_eq!((data, error.unwrap().outcome), (vec!["a".into()], Outcome::Applied));
    assert_eq!(server.seen()[0].body, r#"{"n":1,"stream":true}"#);
    assert_eq!(server.headers("Accept"), ["text/event-stream"]);
}

#[tokio::test]
async fn a_document_in_place_of_a_stream_is_an_error() {
    let server = Scripted::start([reply(200).header("Content-Type", "application/json")]).await;
    let error = plain(&server.url).call(subscribe()).stream().await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Decode);
}

#[tokio::test]
async fn an_event_over_the_limit_is_final() {
    let server =
        Scripted::start([sse(&format!("id: 1\ndata: a\n\ndata: {}", "b".repeat(99)))]).await;
    let request = plain(&server.url).call(subscribe()).options(Options::new().max_event_bytes(50));
    let (data, error) = drain(&mut request.stream().await.unwrap()).await;
    assert_eq!((data.len(), error.unwrap().kind, server.seen().len()), (1, ErrorKind::TooLarge, 1));
}

#[tokio::test]
async fn a_subscription_continues_after_its_last_whole_event() {
    let server = Scripted::start([
        sse("id: 1\ndata: a\n\nid: 2\ndata: b").cut(),
        sse("retry: 150\nid: 2\ndata: b\n\n"),
        reply(204).text(""),
    ])
    .await;
    let (data, error) =
        drain(&mut plain(&server.url).call(subscribe()).stream().await.unwrap()).await;
    assert!(data == ["a", "b"] && error.is_none(), "{data:?} {error:?}");
    assert_eq!(server.headers("Last-Event-ID"), ["", "1", "2"]);
    assert!(server.seen()[2].at - server.seen()[1].at >= Duration::from_millis(150));
}

#[tokio::test]
async fn events_without_an_id_are_not_fetched_twice() {
    let server = Scripted::start([sse("data: a\n\n")]).await;
    let (data, error) =
        drain(&mut plain(&server.url).call(subscribe()).stream().await.unwrap()).await;
    assert_eq!(
        (data.len(), error.unwrap().kind, server.seen().len()),
        (1, ErrorKind::Connection, 1)
    );
}

#[tokio::test]
async fn connections_that_bring_nothing_use_up_attempts_and_budget() {
    let server = Scripted::start(vec![sse("").cut(); 5]).await;
    let client = plain(&server.url);
    let mut stream = client.call(subscribe()).stream().await.unwrap();
    assert_eq!(stream.next().await.unwrap_err().stop, StopReason::AttemptsExhausted);
    assert_eq!(server.seen().len(), 5);
    assert!(client.retry_budget() < 10);

    server.then([sse("data: a\n\n")]);
    assert_eq!(stream.next().await.unwrap().unwrap().data, "a");
}

#[tokio::test]
async fn a_subscription_delivers_every_event_once_and_in_order_through_faults_and_a_restart() {
    let rig =
        Rig::start(Faults { cut: 0.8, reset: 0.1, lose_reply: 0.1, ..Faults::default() }).await;
    let mut stream = rig.client().call(subscribe()).stream().await.unwrap();
    let mut sequences = Vec::new();
    for _run in 0..2 {
        rig.seed(150);
        for _ in 0..150 {
            sequences.push(value(stream.next().await.unwrap().unwrap().data)["sequence"].clone());
        }
        let saved = Cursor::import(&stream.cursor().export()).unwrap();
        stream = rig.client().call(subscribe()).stream_from(&saved).await.unwrap();
    }
    assert_eq!(sequences, (1..=300).collect::<Vec<_>>());
    let counts = rig.proxy.counts();
    println!("{counts:?}");
    assert!(counts.cuts >= 40 && counts.resets >= 2 && counts.lost_replies >= 2, "{counts:?}");

    let abroad = rig.client().failover(None).await.unwrap().client;
    let error = abroad.call(subscribe()).stream_from(&stream.cursor()).await.unwrap_err();
    assert_eq!((error.kind, error.attempts), (ErrorKind::ForeignRegion, 0));
}

#[tokio::test]
async fn a_quiet_subscription_outlives_idle_timeouts_and_abandoned_reads() {
    let rig = Rig::start(Faults::default()).await;
    let cancel = Cancel::new();
    let options = Options::new().idle_timeout(Duration::from_millis(500)).cancel(cancel.clone());
    let request = rig.client().call(subscribe()).query("start", "latest").options(options);
    let mut stream = request.stream().await.unwrap();
    for _ in 0..3 {
        assert!(tokio::time::timeout(Duration::from_millis(20), stream.next()).await.is_err());
    }
    let later = async {
        while rig.proxy.counts().requests < 2 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        rig.seed(1);
    };
    let (event, ()) = tokio::join!(stream.next(), later);
    assert_eq!(event.unwrap().unwrap().name, "payment.created");

    cancel.cancel();
    assert_eq!(stream.next().await.unwrap_err().kind, ErrorKind::Cancelled);
}

#[tokio::test]
async fn a_deadline_covers_every_connection() {
    let server = Scripted::start([sse("retry: 60000\nid: 1\ndata: a\n\n")]).await;
    let request = plain(&server.url).call(subscribe()).deadline(Duration::from_secs(2));
    let (data, error) = drain(&mut request.stream().await.unwrap()).await;
    assert_eq!((data.len(), error.unwrap().kind, server.seen().len()), (1, ErrorKind::Timeout, 1));
}

#[tokio::test(start_paused = true)]
async fn the_servers_retry_is_waited_for_up_to_the_idle_timeout() {
    use surefoot::testing::{Mock, Reply};
    for (retry, wait) in [("1500", 1500), ("99999999999", 2000), (&"9".repeat(30), 2000)] {
        let (mock, start) = (Mock::new(), tokio::time::Instant::now());
        let first = Reply::new(200, format!("retry: {retry}\nid: 1\ndata: a\n\n"));
        mock.on("GET", "/events", [first, Reply::new(200, "id: 2\ndata: b\n\n")]);
        let client = surefoot::Client::builder(surefoot::contract::Contract::plain()).mock(&mock);
        let client = client.options(Options::new().idle_timeout(Duration::from_secs(2)));
        let mut stream = client.build().unwrap().call(subscribe()).stream().await.unwrap();
        stream.next().await.unwrap();
        let next = tokio::time::timeout(Duration::from_secs(3600), stream.next()).await;
        assert_eq!(next.expect("it hangs").unwrap().unwrap().data, "b");
        assert_eq!(start.elapsed().as_millis(), wait);
        assert_eq!(mock.requests()[1].headers["last-event-id"], "1");
    }
}

#[tokio::test]
async fn a_writes_stream_cannot_be_started_again_from_its_cursor() {
    let server = Scripted::start([sse("data: a\n\n").cut(), sse("data: a\n\n")]).await;
    let request = plain(&server.url).call(streaming("POST", json!({})));
    let mut stream = request.clone().stream().await.unwrap();
    drain(&mut stream).await;
    let error = request.stream_from(&stream.cursor()).await.unwrap_err();
    assert_eq!((error.kind, server.seen().len()), (ErrorKind::InvalidInput, 1));
}

/// Reads a subscription as a consumer must whose stream ends at an error: from each bad event's
/// `cursor_after`. Returns each event that it got, and the id that each connection continued after.
async fn read_past_bad_events(connections: &[&str]) -> (Vec<String>, Vec<String>) {
    let server = Scripted::start(connections.iter().map(|events| sse(events))).await;
    let request = plain(&server.url).call(subscribe());
    let (mut stream, mut got) = (request.clone().stream().await.unwrap(), Vec::new());
    loop {
        let event = stream.next().await.unwrap().unwrap();
        got.push(format!("{} {}", event.name, event.data));
        match &*event.name {
            "last" => return (got, server.headers("Last-Event-ID")),
            "bad" => {
                let error = stream.reject(&event.data.into(), "it is bad");
                assert_eq!(Some(stream.cursor()), error.cursor_before);
                let after = Cursor::import(&error.cursor_after.as_ref().unwrap().export()).unwrap();
                stream = request.clone().stream_from(&after).await.expect("it goes in circles");
                assert_eq!(stream.cursor(), after);
            }
            _ => {}
        }
    }
}

#[tokio::test]
async fn cursors_lead_past_several_bad_events_that_have_no_ids_of_their_own() {
    let rest = "event: bad\ndata: x\n\nevent: bad\ndata: y\n\nevent: last\ndata: z\n\n";
    let (got, ids) = read_past_bad_events(&[&format!("id: 1\n\n{rest}"), rest, rest]).await;
    assert_eq!(got, ["bad x", "bad y", "last z"]);
    assert_eq!(ids, ["", "1", "1"]);
}

#[tokio::test]
async fn a_cursor_leaves_out_no_good_event_that_has_a_bad_ones_data() {
    let events = "event: good\ndata: {}\n\nevent: bad\ndata: {}\n\nevent: last\ndata: {}\n\n";
    let (got, _) = read_past_bad_events(&[events, events]).await;
    assert_eq!(got, ["good {}", "bad {}", "good {}", "last {}"]);
}
