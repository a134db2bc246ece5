//! A server that follows a script on a raw socket, and clients for it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use surefoot::contract::{Api, Contract, Operation};
use surefoot::native::TokioClock;
use surefoot::platform::{BoxFuture, Clock};
use surefoot::{Client, ClientBuilder, Event, Request, RetryPolicy};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Notify;
use tokio::task::{JoinHandle, JoinSet};

/// What the server does with one request, once it has read all of it.
#[derive(Clone, Default)]
pub struct Step {
    /// With none, the connection closes without a reply.
    status: Option<u16>,
    headers: Vec<(String, String)>,
    body: String,
    cut: bool,
    gate: Option<Arc<Notify>>,
}

pub fn reply(status: u16) -> Step {
    Step { status: Some(status), body: "{}".into(), ..Step::default() }
}

pub fn problem(status: u16, code: &str) -> Step {
    reply(status).json(json!({ "code": code }))
}

pub fn lose() -> Step {
    Step::default()
}

pub fn stall() -> Step {
    lose().after(&Arc::default())
}

impl Step {
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn token(self, token: &str) -> Self {
        self.header("X-State-Token", token)
    }

    pub fn json(self, body: Value) -> Self {
        self.text(&body.to_string())
    }

    pub fn text(mut self, body: &str) -> Self {
        self.body = body.into();
        self
    }

    /// Promises more of the body than is sent.
    pub fn cut(mut self) -> Self {
        self.cut = true;
        self
    }

    pub fn after(mut self, gate: &Arc<Notify>) -> Self {
        self.gate = Some(gate.clone());
        self
    }
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub target: String,
    headers: Vec<(String, String)>,
    pub body: String,
    pub at: Instant,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(held, _)| held.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    pub fn header_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.headers.iter().map(|(name, _)| name.to_lowercase()).collect();
        names.sort();
        names
    }
}

#[derive(Default)]
struct State {
    steps: VecDeque<Step>,
    seen: Vec<Seen>,
}

/// Answers 418 once its script has run out, so that a stray request fails the test.
pub struct Scripted {
    pub url: String,
    state: Arc<Mutex<State>>,
    task: JoinHandle<()>,
}

impl Scripted {
    pub async fn start(steps: impl IntoIterator<Item = Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state =
            Arc::new(Mutex::new(State { steps: steps.into_iter().collect(), seen: vec![] }));
        let shared = state.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                connections.spawn(serve(socket, shared.clone()));
            }
        });
        Self { url, state, task }
    }

    pub fn then(&self, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().unwrap().steps.extend(steps);
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.lock().unwrap().seen.clone()
    }

    /// One header of every request, empty where it was absent.
    pub fn headers(&self, name: &str) -> Vec<String> {
        self.seen().iter().map(|seen| seen.header(name).unwrap_or_default().to_owned()).collect()
    }

    pub async fn until_seen(&self, requests: usize) {
        let enough = async {
            while self.seen().len() < requests {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(30), enough).await.expect("too few requests came");
    }
}

impl Drop for Scripted {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve(mut socket: TcpStream, state: Arc<Mutex<State>>) -> Option<()> {
    let seen = read_request(&mut socket).await?;
    let step = {
        let mut state = state.lock().unwrap();
        state.seen.push(seen);
        state.steps.pop_front().unwrap_or_else(|| reply(418))
    };
    if let Some(gate) = &step.gate {
        gate.notified().await;
    }
    let length = step.body.len() + if step.cut { 100 } else { 0 };
    let mut head = format!("HTTP/1.1 {} X\r\nContent-Length: {length}\r\n", step.status?);
    for (name, value) in &step.headers {
        head += &format!("{name}: {value}\r\n");
    }
    let whole = format!("{head}Connection: close\r\n\r\n{}", step.body);
    socket.write_all(whole.as_bytes()).await.ok()
}

async fn read_request(socket: &mut TcpStream) -> Option<Seen> {
    let mut bytes = Vec::new();
    loop {
        socket.read_buf(&mut bytes).await.ok().filter(|read| *read > 0)?;
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(head) = request.parse(&bytes).ok()? else { continue };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let seen = Seen {
            method: request.method?.into(),
            target: request.path?.into(),
            headers: request.headers.iter().map(|h| (h.name.into(), text(h.value))).collect(),
            body: text(&bytes[head..]),
            at: Instant::now(),
        };
        if bytes.len() - head >= seen.header("content-length").unwrap_or("0").parse().ok()? {
            return Some(seen);
        }
    }
}

/// An address that refuses connections for as long as the socket is held.
pub fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

pub fn contract(settings: Value) -> Contract {
    serde_json::from_value(settings).unwrap()
}

/// A descriptor: HTTP's defaults for the method, and then these fields.
pub fn operation(method: &str, path: &str, fields: Value) -> Arc<Operation> {
    let mut whole = serde_json::to_value(Operation::new(method, path)).unwrap();
    whole.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    Arc::new(serde_json::from_value(whole).unwrap())
}

/// A client whose backoff is short.
pub fn quick(api: impl Into<Api>, url: &str) -> ClientBuilder {
    let base = Duration::from_millis(1);
    Client::builder(api).base_url(url).retry(RetryPolicy { base, ..RetryPolicy::default() })
}

pub fn standard(url: &str) -> Client {
    quick(Contract::standard(), url).build().unwrap()
}

pub fn plain(url: &str) -> Client {
    quick(Contract::plain(), url).build().unwrap()
}

pub fn pay(client: &Client) -> Request {
    client.request("POST", "/payments").json(&json!({ "amount": 2500 }))
}

pub fn read(client: &Client) -> Request {
    client.request("GET", "/payments")
}

#[derive(Clone, Default)]
pub struct Events(Arc<Mutex<Vec<Event>>>);

impl Events {
    pub fn listener(&self) -> impl Fn(&Event) + use<> {
        let events = self.0.clone();
        move |event| events.lock().unwrap().push(event.clone())
    }

    /// The events of one type, as JSON.
    pub fn of(&self, kind: &str) -> Vec<Value> {
        let all = self.0.lock().unwrap();
        all.iter().map(|event| json!(event)).filter(|event| event["type"] == kind).collect()
    }
}

/// The real clock, which a test can push forward.
#[derive(Clone, Default)]
pub struct SkippingClock {
    real: TokioClock,
    skipped: Arc<Mutex<Duration>>,
}

impl SkippingClock {
    pub fn skip(&self, time: Duration) {
        *self.skipped.lock().unwrap() += time;
    }

    fn skipped(&self) -> Duration {
        *self.skipped.lock().unwrap()
    }
}

impl Clock for SkippingClock {
    fn now(&self) -> Duration {
        self.real.now() + self.skipped()
    }

    fn wall(&self) -> Duration {
        self.real.wall() + self.skipped()
    }

    fn sleep_until(&self, moment: Duration) -> BoxFuture<'static, ()> {
        self.real.sleep_until(moment.saturating_sub(self.skipped()))
    }
}
