use std::io::ErrorKind;
use std::time::{Duration, Instant};

use surefoot_chaos::{CONTROL_PATH, Counts, Fault, Faults, Proxy};

use crate::sockets::{OK, Server, body, exchange, get};

async fn behind(reply: &str, faults: Faults) -> (Server, Proxy) {
    let server = Server::answering(reply).await;
    let proxy = Proxy::to(&server.url).faults(faults).start().await.unwrap();
    (server, proxy)
}

fn stream(media_type: &str, content: &str) -> String {
    let fields =
        format!("connection: close\r\ncontent-type: {media_type}\r\ntransfer-encoding: chunked");
    format!("HTTP/1.1 200 OK\r\n{fields}\r\n\r\n{:x}\r\n{content}\r\n0\r\n\r\n", content.len())
}

#[tokio::test]
async fn a_lost_reply_was_answered_by_the_server() {
    let (server, proxy) = behind(OK, Faults { lose_reply: 1.0, ..Faults::default() }).await;
    assert_eq!(get(&proxy, "/").await.unwrap(), "");
    assert_eq!(server.seen().len(), 1);
    assert_eq!(
        proxy.counts(),
        Counts { requests: 1, answered: 1, lost_replies: 1, ..Counts::default() }
    );
}

#[tokio::test]
async fn a_reset_is_a_real_one_and_the_server_sees_nothing() {
    let (server, proxy) = behind(OK, Faults { reset: 1.0, ..Faults::default() }).await;
    assert_eq!(get(&proxy, "/").await.unwrap_err().kind(), ErrorKind::ConnectionReset);
    assert!(server.seen().is_empty());
    assert_eq!(proxy.counts(), Counts { requests: 1, resets: 1, ..Counts::default() });
}

#[tokio::test]
async fn a_cut_delivers_the_head_and_less_than_the_promised_body() {
    let (_server, proxy) = behind(OK, Faults { cut: 1.0, ..Faults::default() }).await;
    let mut lengths = std::collections::BTreeSet::new();
    for _ in 0..40 {
        let reply = get(&proxy, "/").await.unwrap();
        assert!(
            reply.starts_with("HTTP/1.1 200") && reply.contains("content-length: 10"),
            "{reply}"
        );
        assert!("012345678".starts_with(body(&reply)), "{reply}");
        lengths.insert(body(&reply).len());
    }
    assert!(lengths.len() > 5, "{lengths:?}");
    assert_eq!(proxy.counts().cuts, 40);
}

#[tokio::test]
async fn a_stream_is_cut_inside_an_event_after_some_have_passed() {
    let shapes = [
        ("text/event-stream", "id: 1\ndata: whole\n\n"),
        ("text/event-stream", "id: 1\r\ndata: whole\r\n\r\n"),
        ("application/jsonl", "{\"is\":\"whole\"}\n"),
    ];
    for (media_type, event) in shapes {
        let faults = Faults { cut: 1.0, ..Faults::default() };
        let (_server, proxy) = behind(&stream(media_type, &event.repeat(20)), faults).await;
        for _ in 0..10 {
            let reply = get(&proxy, "/").await.unwrap();
            assert!((2..=6).contains(&reply.matches(event).count()), "{reply}");
            assert!(reply.ends_with(&format!("{}\r\n", &event[..5])), "{reply}");
        }
        assert_eq!(proxy.counts().cuts, 10);
    }
}

#[tokio::test]
async fn a_stream_shorter_than_its_cut_does_not_end_properly() {
    let faults = Faults { cut: 1.0, ..Faults::default() };
    let (_server, proxy) = behind(&stream("text/plain", "brief"), faults).await;
    assert_eq!(body(&get(&proxy, "/").await.unwrap()), "5\r\nbrief\r\n");
    assert_eq!(proxy.counts().cuts, 1);
}

#[tokio::test]
async fn a_reply_without_a_body_is_not_counted_as_cut() {
    let (_server, proxy) =
        behind("HTTP/1.1 204 No Content\r\n\r\n", Faults { cut: 1.0, ..Faults::default() }).await;
    assert!(get(&proxy, "/").await.unwrap().starts_with("HTTP/1.1 204"));
    assert_eq!(proxy.counts().faults(), 0);
}

#[tokio::test]
async fn a_delayed_reply_arrives_late_and_whole() {
    let (_server, proxy) =
        behind(OK, Faults { delay: 1.0, delay_ms: 200, ..Faults::default() }).await;
    let start = Instant::now();
    assert_eq!(body(&get(&proxy, "/").await.unwrap()), "0123456789");
    assert!(start.elapsed() >= Duration::from_millis(200));
    assert_eq!(proxy.counts().delays, 1);
}

#[tokio::test]
async fn refusals_carry_retry_after_and_never_reach_the_server() {
    let (server, proxy) = behind(OK, Faults { retry_after: Some(7), ..Faults::default() }).await;
    proxy.script([Fault::RateLimit, Fault::Unavailable]);
    for status in ["429", "503"] {
        let reply = exchange(&proxy, "POST", "/", &"x".repeat(4 << 20)).await.unwrap();
        assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{reply}");
        assert!(reply.contains("retry-after: 7\r\n"), "{reply}");
    }
    assert!(server.seen().is_empty());
    assert_eq!(
        proxy.counts(),
        Counts { requests: 2, rate_limited: 1, unavailable: 1, ..Counts::default() }
    );
}

/// What the client gets from 200 requests, and what the proxy says that it did.
async fn run(seed: u64) -> (Vec<String>, Counts) {
    let server = Server::answering(OK).await;
    let faults =
        Faults { lose_reply: 0.2, reset: 0.1, cut: 0.1, unavailable: 0.1, ..Faults::default() };
    let proxy = Proxy::to(&server.url).seed(seed).faults(faults).start().await.unwrap();
    let mut results = Vec::new();
    for _ in 0..200 {
        results.push(match get(&proxy, "/").await {
            Err(_) => "reset".to_owned(),
            Ok(reply) if reply.is_empty() => "lost".to_owned(),
            Ok(reply) => body(&reply).to_owned(),
        });
    }
    assert_eq!(proxy.counts().answered, server.seen().len() as u64);
    (results, proxy.counts())
}

#[tokio::test]
async fn a_seed_repeats_its_faults_and_another_does_not() {
    let first = run(1).await;
    assert_eq!(first, run(1).await);
    assert_ne!(first.0, run(2).await.0);
}

#[tokio::test]
async fn counts_match_what_the_client_suffered_and_follow_the_rates() {
    let (results, counts) = run(3).await;
    let times = |result: &str| results.iter().filter(|each| *each == result).count() as u64;
    assert_eq!((counts.lost_replies, counts.resets), (times("lost"), times("reset")));
    assert_eq!(counts.faults(), 200 - times("0123456789"));
    assert!((25..=55).contains(&counts.lost_replies), "{counts:?}");
}

#[tokio::test]
async fn rates_change_at_run_time_and_spared_paths_pass() {
    let server = Server::answering(OK).await;
    let proxy = Proxy::to(&server.url).spare("/token").start().await.unwrap();
    assert!(get(&proxy, "/pay").await.is_ok());
    proxy.set_faults(Faults { reset: 1.0, ..Faults::default() }).unwrap();
    assert!(get(&proxy, "/pay").await.is_err());
    assert!(get(&proxy, "/token").await.is_ok());
}

#[tokio::test]
async fn another_process_reads_counts_and_sets_rates_over_http() {
    let (server, proxy) = behind(OK, Faults::default()).await;
    let refused = exchange(&proxy, "PUT", CONTROL_PATH, r#"{"rest":1}"#).await.unwrap();
    assert!(refused.starts_with("HTTP/1.1 400") && refused.contains("`rest`"), "{refused}");
    exchange(&proxy, "PUT", CONTROL_PATH, r#"{"reset":1}"#).await.unwrap();
    assert!(get(&proxy, "/").await.is_err());
    let counts: Counts =
        serde_json::from_str(body(&get(&proxy, CONTROL_PATH).await.unwrap())).unwrap();
    assert_eq!(counts, Counts { requests: 1, resets: 1, ..Counts::default() });
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn impossible_rates_are_refused() {
    let (_server, proxy) = behind(OK, Faults::default()).await;
    for (cut, reset, cause) in
        [(10.0, 0.0, "`cut`"), (0.0, f64::NAN, "`reset`"), (0.6, 0.6, "add up")]
    {
        let error = proxy.set_faults(Faults { cut, reset, ..Faults::default() }).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
