//! When the native transport may say that a request was never sent, and when it may not.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use surefoot::contract::Contract;
use surefoot::native::NetworkSettings;
use surefoot::{Cancel, Client, ErrorKind, Options, Outcome, RetryPolicy};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::authority::{Authority, Server, acceptor, listen};
use crate::support::*;

const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;

fn client(authority: &Authority, url: &str) -> Client {
    let root_certificates = vec![authority.root()];
    let network = NetworkSettings { root_certificates, ..NetworkSettings::default() };
    quick(Contract::plain(), url).network(network).build().unwrap()
}

fn frame(kind: u8, stream: u32, words: &[u32]) -> Vec<u8> {
    let mut bytes = vec![0, 0, 4 * words.len() as u8, kind, 0];
    bytes.extend([stream].iter().chain(words).flat_map(|word| word.to_be_bytes()));
    bytes
}

/// An HTTP/2 server that answers the first request of each connection with `answer`, and closes.
/// It is written by hand, since a library would not let a test choose a GOAWAY's last stream.
async fn answering(authority: &Authority, answer: Vec<u8>) -> (Server, Arc<AtomicUsize>) {
    let tls = acceptor(&authority.issue("127.0.0.1", 2999), None);
    let requests = Arc::new(AtomicUsize::new(0));
    let count = requests.clone();
    let server = listen("https", move |socket| {
        let (handshake, answer, count) = (tls.accept(socket), answer.clone(), count.clone());
        async move {
            let (mut socket, mut preface, mut head) = (handshake.await?, [0; 24], [0; 9]);
            socket.read_exact(&mut preface).await?;
            socket.write_all(&frame(SETTINGS, 0, &[])).await?;
            while head[3] != HEADERS {
                socket.read_exact(&mut head).await?;
                let length = u32::from_be_bytes([0, head[0], head[1], head[2]]);
                socket.read_exact(&mut vec![0; length as usize]).await?;
            }
            count.fetch_add(1, Ordering::SeqCst);
            socket.write_all(&answer).await?;
            socket.shutdown().await?;
            socket.read_to_end(&mut Vec::new()).await
        }
    })
    .await;
    (server, requests)
}

#[tokio::test]
async fn in_http2_only_a_graceful_goaway_below_its_stream_proves_a_write_unsent() {
    use Outcome::{NotApplied, Unknown};
    use h2::Reason;

    let reset = |reason: Reason| frame(RST_STREAM, 1, &[reason.into()]);
    let go_away = |last_stream, reason: Reason| frame(GOAWAY, 0, &[last_stream, reason.into()]);
    let every_stream = (1 << 31) - 1;
    let authority = Authority::new("ours");
    for (answer, method, has_body, outcome, attempts) in [
        (go_away(0, Reason::NO_ERROR), "POST", true, NotApplied, 5),
        (go_away(0, Reason::NO_ERROR), "POST", false, NotApplied, 5),
        // With no body to poll, nothing shows that the error is this stream's own.
        (go_away(0, Reason::NO_ERROR), "DELETE", false, Unknown, 5),
        (go_away(1, Reason::NO_ERROR), "POST", true, Unknown, 1),
        (go_away(every_stream, Reason::NO_ERROR), "POST", true, Unknown, 1),
        (go_away(0, Reason::INTERNAL_ERROR), "POST", true, Unknown, 1),
        (reset(Reason::REFUSED_STREAM), "POST", true, Unknown, 1),
        (reset(Reason::NO_ERROR), "POST", true, Unknown, 1),
        (reset(Reason::INTERNAL_ERROR), "POST", true, Unknown, 1),
    ] {
        let (server, requests) = answering(&authority, answer.clone()).await;
        let write = client(&authority, &server.url).request(method, "/payments");
        let write = if has_body { write.json(&2500) } else { write };
        let error = write.await.unwrap_err();
        assert_eq!((error.outcome, error.attempts), (outcome, attempts), "{answer:?}: {error}");
        assert_eq!(requests.load(Ordering::SeqCst), attempts as usize, "nothing below retries");
    }
}

#[tokio::test]
async fn a_write_that_waits_for_its_own_connection_and_takes_a_pooled_one_counts_as_sent() {
    let authority = Authority::new("ours");
    let tls = acceptor(&authority.issue("127.0.0.1", 2999), None);
    for (opens, outcome) in [(false, Outcome::NotApplied), (true, Outcome::Unknown)] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let client = client(&authority, &format!("https://{}", listener.local_addr().unwrap()));
        let accept = async || listener.accept().await.unwrap().0;
        let open = async |socket| h2::server::handshake(tls.accept(socket).await.unwrap()).await;

        // Once a server is known to speak HTTP/2, requests that find no connection race for one.
        let query = tokio::spawn(read(&client).send());
        let mut first = open(accept().await).await.unwrap();
        let (_, mut respond) = first.accept().await.unwrap().unwrap();
        respond.send_response(http::Response::new(()), true).unwrap();
        first.graceful_shutdown();
        while let Some(Ok(_)) = first.accept().await {}
        query.await.unwrap().unwrap();

        let cancel = Cancel::new();
        let write = || pay(&client).options(Options::new().cancel(cancel.clone())).send();
        let writes = [tokio::spawn(write()), tokio::spawn(write())];
        // No other handshake is answered, so one write can arrive only on the other's connection.
        let socket = accept().await;
        socket.readable().await.unwrap();
        let mut kept_open = None;
        if opens {
            let mut second = open(socket).await.unwrap();
            let both = async { [second.accept().await, second.accept().await] };
            let arrived = tokio::time::timeout(Duration::from_secs(60), both).await.unwrap();
            assert!(arrived.iter().all(|request| matches!(request, Some(Ok(_)))));
            kept_open = Some((second, arrived));
        }
        cancel.cancel();

        for write in writes {
            let error = write.await.unwrap().unwrap_err();
            assert_eq!((error.kind, error.outcome), (ErrorKind::Cancelled, outcome), "{error}");
        }
        assert_eq!(client.pending().await.unwrap().len(), if opens { 2 } else { 0 });
        drop(kept_open);
    }
}

/// A GOAWAY that names every stream can overtake a request inside hyper: see `host/native/body.rs`.
/// Nothing outside hyper can force that, so this gives it many chances.
#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
#[ignore = "slow: races writes against a thousand graceful shutdowns"]
async fn no_write_that_races_a_graceful_shutdown_arrives_and_is_called_unsent() {
    const SHUTDOWNS: usize = 1000;
    let authority = Authority::new("ours");
    let tls = acceptor(&authority.issue("127.0.0.1", 2999), None);
    let (arrived, shutdowns) =
        (Arc::new(Mutex::new(HashSet::new())), Arc::new(AtomicUsize::new(0)));
    let shared = (arrived.clone(), shutdowns.clone());
    let server = listen("https", move |socket| {
        socket.set_nodelay(true).unwrap();
        let (handshake, (arrived, shutdowns)) = (tls.accept(socket), shared.clone());
        async move {
            let mut connection = h2::server::handshake(handshake.await.ok()?).await.ok()?;
            for count in 1.. {
                let (request, mut respond) = connection.accept().await?.ok()?;
                arrived.lock().unwrap().insert(request.uri().path().to_owned());
                respond.send_response(http::Response::new(()), true).ok();
                if count == 12 {
                    shutdowns.fetch_add(1, Ordering::SeqCst);
                    connection.graceful_shutdown();
                }
            }
            Some(())
        }
    })
    .await;

    let once = Options::new().retry(RetryPolicy::never());
    let client = client(&authority, &server.url).with_options(once);
    let lanes = (0..8).map(|lane| {
        let (client, shutdowns) = (client.clone(), shutdowns.clone());
        tokio::spawn(async move {
            let mut failed = Vec::new();
            for number in (0..20_000).take_while(|_| shutdowns.load(Ordering::SeqCst) < SHUTDOWNS) {
                let path = format!("/payments/{lane}-{number}");
                if let Err(error) = client.request("POST", &path).await {
                    failed.push((path, error.outcome));
                }
            }
            failed
        })
    });
    let failed: Vec<_> = join_all(lanes).await.into_iter().flat_map(Result::unwrap).collect();

    let arrived = arrived.lock().unwrap();
    let count = |outcome, came| {
        failed
            .iter()
            .filter(|(path, told)| (*told, arrived.contains(path)) == (outcome, came))
            .count()
    };
    let (unsent, overtaken) = (count(Outcome::NotApplied, false), count(Outcome::Unknown, true));
    println!("{} writes failed: {unsent} unsent, and {overtaken} after arriving", failed.len());
    assert_eq!(count(Outcome::NotApplied, true), 0);
    assert!(shutdowns.load(Ordering::SeqCst) >= SHUTDOWNS && !failed.is_empty());
}
