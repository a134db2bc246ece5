//! Answers from memory, so that a benchmark measures its clients. It prints its URL, and ends when
//! its standard input does.
//!
//! | Request | Reply |
//! |---|---|
//! | `GET /discovery` | this server, as the only region |
//! | `POST /payments`, `GET /payments` | a payment, or a page of 100, with the standard envelope |
//! | `POST /v1/customers`, `GET /v1/customers` | the same in Stripe's shape |
//! | `GET /fields` | no body, and the header fields of the request before, each prefixed `sent-` |
//! | any with `X-Bench: outage` | 503, counted by `GET /outages` |
//! | any with `X-Bench: hold` | as usual, once `POST /release` comes; counted by `GET /held` |

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpSocket;
use tokio::sync::Notify;

const PAYMENT: &str = r#"{"id":"pay_0123456789abcdef","amount":2500,"currency":"usd","reference":"order-17","status":"succeeded","created_at":"2026-01-02T03:04:05Z"}"#;
const CUSTOMER: &str = r#"{"id":"cus_1","object":"customer","created":1700000000,"livemode":false,"address":{"city":"Oslo","country":"NO"},"invoice_settings":{"footer":null,"default_payment_method":"pm_1"},"metadata":{"order":"17"}}"#;

#[derive(Default)]
struct Server {
    discovery: Bytes,
    payments: Bytes,
    customers: Bytes,
    replies: AtomicU64,
    outages: AtomicU64,
    held: AtomicU64,
    release: Notify,
    last_fields: Mutex<HeaderMap>,
}

fn main() -> io::Result<()> {
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(0)
    });
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(serve())
}

async fn serve() -> io::Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = socket.listen(16_384)?;
    let url = format!("http://{}", listener.local_addr()?);
    let hundred = |item| [item; 100].join(",");
    let server = Arc::new(Server {
        discovery: format!(r#"{{"endpoint":"{url}","region":"eu-west"}}"#).into(),
        payments: format!(r#"{{"data":[{}],"next_cursor":null}}"#, hundred(PAYMENT)).into(),
        customers: format!(
            r#"{{"object":"list","url":"/v1/customers","has_more":false,"data":[{}]}}"#,
            hundred(CUSTOMER)
        )
        .into(),
        ..Server::default()
    });
    println!("{url}");
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let server = server.clone();
        let service = service_fn(move |request| server.clone().answer(request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

impl Server {
    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> hyper::Result<Response<Full<Bytes>>> {
        let (request, body) = request.into_parts();
        body.collect().await?;
        let mode = request.headers.get("x-bench").cloned();
        let mode = mode.as_ref().map(|mode| mode.as_bytes());
        let before = std::mem::replace(&mut *self.last_fields.lock().unwrap(), request.headers);
        let count = |counter: &AtomicU64| Bytes::from(counter.load(Relaxed).to_string());
        let (status, body) = match (request.method.as_str(), request.uri.path()) {
            ("GET", "/discovery") => return Ok(self.reply(200, self.discovery.clone())),
            ("GET", "/fields") => {
                let sent = before.iter().map(|(name, value)| (format!("sent-{name}"), value));
                let reply = sent.fold(Response::builder(), |reply, (n, v)| reply.header(n, v));
                return Ok(reply
                    .body(Full::default())
                    .expect("the fields were valid as they came"));
            }
            _ if mode == Some(b"outage") => {
                self.outages.fetch_add(1, Relaxed);
                (503, "{}".into())
            }
            ("POST", "/payments") => (201, PAYMENT.into()),
            ("GET", "/payments") => (200, self.payments.clone()),
            ("POST", "/v1/customers") => (200, CUSTOMER.into()),
            ("GET", "/v1/customers") => (200, self.customers.clone()),
            ("GET", "/outages") => (200, count(&self.outages)),
            ("GET", "/held") => (200, count(&self.held)),
            ("POST", "/release") => {
                self.held.store(0, Relaxed);
                self.release.notify_waiters();
                (200, "{}".into())
            }
            _ => (404, "{}".into()),
        };
        if mode == Some(b"hold") {
            let released = self.release.notified();
            self.held.fetch_add(1, Relaxed);
            released.await;
        }
        Ok(self.reply(status, body))
    }

    fn reply(&self, status: u16, body: Bytes) -> Response<Full<Bytes>> {
        let number = self.replies.fetch_add(1, Relaxed);
        Response::builder()
            .status(status)
            .header("content-type", "application/json")
            .header("x-request-id", number)
            .header("x-state-token", number)
            .header("x-region", "eu-west")
            .body(body.into())
            .expect("the status and headers are valid")
    }
}
