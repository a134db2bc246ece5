//! The API behind the proxy. Each server is a copy of this test program, so that it can be killed.

use std::net::SocketAddr;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{env, io};

use http::{Method, Request, Response};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::time::sleep;

use crate::ledger::{Arrival, Ledger};
use crate::plan::{self, Fault};
use crate::process::{Port, Process};

const PLACE: &str = "SUREFOOT_TEST_UPSTREAM";
const LINGER: Duration = Duration::from_secs(3);
const HELD_FOR_RELOAD: Duration = Duration::from_millis(200);

/// Once this file exists, no more faults happen.
pub fn calm_file(folder: &Path) -> PathBuf {
    folder.join("calm")
}

pub struct Upstream {
    process: Process,
    command: Command,
    port: Port,
}

impl Upstream {
    pub fn start(folder: &Path) -> Self {
        let (port, mut command) = (Port::reserve(), Command::new(env::current_exe().unwrap()));
        command.args(["upstream::serve", "--exact", "--ignored", "--nocapture"]);
        command.env(PLACE, format!("{} {}", port.address(), folder.display()));
        Self { process: Process::serve(&mut command, &port), command, port }
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    pub fn kill_and_restart(&mut self) {
        assert_eq!(self.process.kill().signal(), Some(libc::SIGKILL));
        self.process = Process::serve(&mut self.command, &self.port);
    }
}

#[tokio::test]
#[ignore = "not a test: the other tests run it as their server"]
async fn serve() {
    let Ok(place) = env::var(PLACE) else { return };
    let (address, folder) = place.split_once(' ').unwrap();
    // Its input closes when the test ends, however that happens.
    std::thread::spawn(|| {
        io::stdin().read_line(&mut String::new()).ok();
        std::process::exit(0);
    });
    let listener = TcpListener::bind(address).await.unwrap();
    let server = Arc::new(Server {
        ledger: Mutex::new(Ledger::open(folder.as_ref())),
        port: listener.local_addr().unwrap().port(),
        calm: calm_file(folder.as_ref()),
    });
    while let Ok((socket, _)) = listener.accept().await {
        let (server, used) = (server.clone(), AtomicBool::new(false));
        let service = service_fn(move |request| {
            server.clone().answer(request, used.swap(true, Ordering::Relaxed))
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

struct Server {
    ledger: Mutex<Ledger>,
    port: u16,
    calm: PathBuf,
}

impl Server {
    /// An error closes the connection with no reply.
    async fn answer(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        reused_connection: bool,
    ) -> io::Result<Response<String>> {
        let mut body = std::pin::Pin::new(request.body_mut());
        while let Some(frame) = std::future::poll_fn(|cx| body.as_mut().poll_frame(cx)).await {
            frame.map_err(io::Error::other)?;
        }
        let (arrival, replayed) = self.commit(&request, reused_connection);
        match arrival.fault {
            Fault::LoseRequest | Fault::LoseReply | Fault::LoseEveryReply => {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            Fault::Die => std::future::pending().await,
            Fault::Linger => sleep(LINGER).await,
            Fault::Reload => sleep(HELD_FOR_RELOAD).await,
            Fault::None | Fault::Decline => {}
        }
        let reply = Response::builder()
            .status(arrival.status.unwrap())
            .header("content-type", "application/json")
            .header("idempotent-replayed", replayed.to_string());
        Ok(reply.body(format!(r#"{{"number":{}}}"#, arrival.number)).unwrap())
    }

    /// Also says whether the answer is the one stored under the request's key.
    fn commit(&self, request: &Request<Incoming>, reused_connection: bool) -> (Arrival, bool) {
        let header = |name| Some(request.headers().get(name)?.to_str().unwrap().to_owned());
        let (number, planned) = plan::parse_path(request.uri().path()).unwrap();
        let (key, ledger) = (header("idempotency-key"), self.ledger.lock().unwrap());
        let mut replayed = false;
        let arrival = ledger.record(|| {
            let (earlier, now) = (ledger.arrivals_of(number), SystemTime::now());
            let is_due = earlier.is_empty() || planned == Fault::LoseEveryReply;
            let fault = if is_due && !self.calm.exists() { planned } else { Fault::None };
            let has_run = earlier.iter().any(|arrival| arrival.ran);
            let same_key = key.iter().flat_map(|key| ledger.arrivals_with(key));
            let status = match same_key.into_iter().find(|arrival| arrival.status.is_some()) {
                _ if fault == Fault::LoseRequest => None,
                Some(stored) if now < stored.busy_until => Some(409),
                Some(stored) => {
                    replayed = true;
                    stored.status
                }
                None if planned == Fault::Decline => Some(402),
                None if has_run && request.method() == Method::DELETE => Some(404),
                None if has_run && header("if-none-match").is_some() => Some(412),
                None => Some(200),
            };
            Arrival {
                number,
                key: key.clone(),
                ran: status == Some(200) && !replayed,
                status,
                fault,
                busy_until: if fault == Fault::Linger { now + LINGER } else { now },
                server: self.port,
                reused_connection,
                exchange: header("x-exchange").unwrap(),
                protocol: header("x-protocol").unwrap(),
                worker: header("x-worker").unwrap(),
            }
        });
        (arrival, replayed)
    }
}
