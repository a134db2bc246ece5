//! The bound on connections: what queues, what is shared, and what is closed.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use surefoot::contract::Contract;
use surefoot::native::NetworkSettings;
use surefoot::{Client, ErrorKind, Outcome, Request, RetryPolicy};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpSocket;
use tokio::sync::{Notify, watch};
use tokio::task::{JoinHandle, JoinSet};

use crate::authority::{Authority, acceptor};
use crate::support::*;

/// A server that keeps connections open. `/held` answers once released, and `/slow` after 1 s.
struct Host {
    url: String,
    roots: Vec<Vec<u8>>,
    seen: Arc<Seen>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct Seen {
    accepted: AtomicUsize,
    open: AtomicUsize,
    targets: Mutex<Vec<String>>,
    released: watch::Sender<bool>,
    hang_up: Notify,
}

impl Host {
    fn http1() -> Self {
        Self::start(None)
    }

    /// It allows `streams` requests at once on a connection.
    fn http2(streams: u32) -> Self {
        Self::start(Some(streams))
    }

    fn start(streams: Option<u32>) -> Self {
        let (authority, seen) = (Authority::new("ours"), Arc::<Seen>::default());
        let tls = acceptor(&authority.issue("127.0.0.1", 2999), None);
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let scheme = if streams.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", socket.local_addr().unwrap());
        let (listener, shared) = (socket.listen(2048).unwrap(), seen.clone());
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                let (seen, tls) = (shared.clone(), tls.clone());
                seen.accepted.fetch_add(1, SeqCst);
                seen.open.fetch_add(1, SeqCst);
                connections.spawn(async move {
                    if streams.is_none() {
                        answer(socket, streams, &seen).await;
                    } else if let Ok(secure) = tls.accept(socket).await {
                        answer(secure, streams, &seen).await;
                    }
                    seen.open.fetch_sub(1, SeqCst);
                });
            }
        });
        Self { url, roots: vec![authority.root()], seen, task }
    }

    /// A client that makes one attempt, so that no retry hides a failure.
    fn client(&self, settings: NetworkSettings) -> Client {
        let network = NetworkSettings { root_certificates: self.roots.clone(), ..settings };
        let builder = quick(Contract::plain(), &self.url).retry(RetryPolicy::never());
        builder.network(network).build().unwrap()
    }

    fn requests(&self) -> usize {
        self.seen.targets.lock().unwrap().len()
    }

    fn accepted(&self) -> usize {
        self.seen.accepted.load(SeqCst)
    }

    fn open(&self) -> usize {
        self.seen.open.load(SeqCst)
    }

    fn release(&self) {
        self.seen.released.send_replace(true);
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn answer(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    streams: Option<u32>,
    seen: &Arc<Seen>,
) {
    let service = hyper::service::service_fn(|request: http::Request<_>| {
        let seen = seen.clone();
        seen.targets.lock().unwrap().push(request.uri().path_and_query().unwrap().to_string());
        async move {
            match request.uri().path() {
                "/held" => drop(seen.released.subscribe().wait_for(|released| *released).await),
                "/slow" => tokio::time::sleep(Duration::from_secs(1)).await,
                _ => {}
            }
            Ok::<_, Infallible>(http::Response::new("{}".to_owned()))
        }
    });
    let io = TokioIo::new(stream);
    let serving = async {
        let mut modern = http2::Builder::new(TokioExecutor::new());
        match streams {
            Some(_) => modern.max_concurrent_streams(streams).serve_connection(io, service).await,
            None => http1::Builder::new().serve_connection(io, service).await,
        }
    };
    tokio::select! { _ = serving => {}, () = seen.hang_up.notified() => {} }
}

fn at_most(connections: usize) -> NetworkSettings {
    NetworkSettings { max_connections: Some(connections), ..NetworkSettings::default() }
}

fn held(client: &Client) -> Request {
    client.request("GET", "/held")
}

/// Starts the requests at once, and gives how many succeeded.
fn burst(requests: impl Iterator<Item = Request>) -> JoinHandle<usize> {
    let all = join_all(requests.map(Request::send));
    tokio::spawn(async { all.await.iter().flatten().count() })
}

async fn until(what: &str, holds: impl Fn() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect(what);
}

#[cfg(unix)]
#[tokio::test]
async fn a_burst_from_several_clients_leaves_a_process_with_256_descriptors_able_to_open_files() {
    use crate::fixtures::{part, passed, rerun};
    let open_file = || std::fs::File::open("/dev/null");
    if let Some(urls) = part() {
        let urls: Vec<_> = urls.split(' ').collect();
        let _in_use: Vec<_> = (0..90).map(|_| open_file().unwrap()).collect();
        let clients = [urls[0], urls[0], urls[1]].map(plain);
        let file = || surefoot::Body::file(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"));
        let calls = burst((0..1500).map(|n| {
            let request = clients[n % 3].request("POST", "/slow");
            if n % 2 == 0 { request.body(file()) } else { request }
        }));
        while !calls.is_finished() {
            (0..16).map(|_| open_file()).collect::<Result<Vec<_>, _>>().unwrap();
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        return assert_eq!(calls.await.unwrap(), 1500);
    }
    let hosts = [Host::http1(), Host::http1()];
    let test = "connections::a_burst_from_several_clients_leaves_a_process_with_256_descriptors_able_to_open_files";
    passed(with_descriptors(256, &rerun(test, &format!("{} {}", hosts[0].url, hosts[1].url))))
        .await;
    assert_eq!(hosts.each_ref().map(Host::requests), [1000, 500]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_host_that_hangs_does_not_shut_out_another() {
    use crate::fixtures::{part, passed, rerun};
    if let Some(urls) = part() {
        let (hanging, healthy) = urls.split_once(' ').unwrap();
        let (hanging, healthy) = (plain(hanging), plain(healthy));
        let stuck = join_all((0..100).map(|_| held(&hanging).send()));
        let other = async {
            tokio::time::sleep(Duration::from_millis(200)).await;
            read(&healthy).deadline(Duration::from_secs(20)).await.unwrap();
        };
        return tokio::select! { biased; _ = stuck => panic!("they ended"), () = other => {} };
    }
    let (hanging, healthy) = (Host::http1(), Host::http1());
    let test = "connections::a_host_that_hangs_does_not_shut_out_another";
    passed(with_descriptors(64, &rerun(test, &format!("{} {}", hanging.url, healthy.url)))).await;
    assert!((20..=42).contains(&hanging.accepted()), "{}", hanging.accepted());
    assert_eq!(healthy.requests(), 1);
}

#[cfg(unix)]
fn with_descriptors(limit: u32, command: &std::process::Command) -> std::process::Command {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("ulimit -n {limit} && exec \"$@\""), "sh"]);
    shell.arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

#[tokio::test]
async fn a_burst_queues_in_order_for_the_same_connections() {
    let host = Host::http1();
    let client = host.client(at_most(1));
    assert_eq!(burst((0..50).map(|n| read(&client).query("n", &n))).await.unwrap(), 50);
    let in_order: Vec<_> = (0..50).map(|n| format!("/payments?n={n}")).collect();
    assert_eq!(*host.seen.targets.lock().unwrap(), in_order);
    assert_eq!(host.accepted(), 1);
}

#[tokio::test]
async fn a_write_that_runs_out_of_time_in_the_queue_was_never_sent() {
    let host = Host::http1();
    let client = host.client(at_most(2));
    let calls = burst((0..2).map(|_| held(&client)));
    until("both are in flight", || host.requests() == 2).await;
    let error = pay(&client).deadline(Duration::from_millis(200)).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Timeout, Outcome::NotApplied));

    // Calls that are dropped give their connections back.
    calls.abort();
    read(&client).await.unwrap();
    assert_eq!(*host.seen.targets.lock().unwrap(), ["/held", "/held", "/payments"]);
}

#[tokio::test]
async fn an_idle_connection_makes_way_for_one_to_another_host() {
    let other = Host::http1();
    let first = Scripted::start([reply(302).header("Location", &other.url), reply(200)]).await;
    let client = quick(Contract::plain(), &first.url).network(at_most(1)).build().unwrap();
    read(&client).await.unwrap();
    assert_eq!(other.open(), 1);
    read(&client).await.unwrap();
    until("the idle one is closed", || other.open() == 0).await;
}

#[tokio::test]
async fn idle_connections_are_trimmed_and_close_with_their_client() {
    let few = NetworkSettings { max_idle_connections: 3, ..at_most(100) };
    let soon = Duration::from_millis(100);
    let brief = NetworkSettings { idle_connection_timeout: soon, ..at_most(100) };
    let lasting = NetworkSettings { idle_connection_timeout: Duration::MAX, ..at_most(100) };
    for (settings, kept) in [(lasting, 64), (few, 3), (brief, 0)] {
        let host = Host::http1();
        let client = host.client(settings);
        let calls = burst((0..80).map(|_| held(&client)));
        until("all are in flight", || host.requests() == 80).await;
        host.release();
        assert_eq!(calls.await.unwrap(), 80);
        until("the surplus is closed", || host.open() == kept).await;
        assert_eq!(burst((0..kept).map(|_| read(&client))).await.unwrap(), kept);
        assert_eq!(host.accepted(), 80, "those that were kept are reused");
        drop(client);
        until("the rest is closed", || host.open() == 0).await;
    }
}

#[tokio::test]
async fn http2_calls_all_run_at_once_on_one_connection_and_replace_it_with_one() {
    let host = Host::http2(1000);
    let client = host.client(at_most(2));
    let calls = burst((0..200).map(|_| held(&client)));
    until("all are in flight", || host.requests() == 200).await;
    host.release();
    assert_eq!((calls.await.unwrap(), host.accepted()), (200, 1));

    host.seen.hang_up.notify_waiters();
    until("the server has hung up", || host.open() == 0).await;
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert_eq!(burst((0..200).map(|_| read(&client))).await.unwrap(), 200);
    assert_eq!(host.accepted(), 2);
}

#[tokio::test]
async fn event_streams_leave_room_for_calls() {
    for (host, running) in [(Host::http1(), 7), (Host::http2(10), 10)] {
        let client = host.client(at_most(8));
        let streams = burst((0..10).map(|_| held(&client).header("Accept", "text/event-stream")));
        until("the streams are open", || host.requests() == running).await;
        read(&client).deadline(Duration::from_secs(20)).await.unwrap();
        assert_eq!(host.requests(), running + 1);
        host.release();
        assert_eq!(streams.await.unwrap(), 10);
    }
}

#[test]
fn a_bound_of_zero_is_refused() {
    let builder = quick(Contract::plain(), "http://127.0.0.1:1").network(at_most(0));
    assert!(builder.build().unwrap_err().message.contains("`max_connections` must be at least 1"));
}
