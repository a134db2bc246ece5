//! A mock, with a bare HTTP client that holds every reply against the document.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http::{HeaderMap, HeaderName};
pub use serde_json::{Value, json};
use surefoot_mock::{Mock, Settings, Spec};
use surefoot_schema::Misfit;

use crate::support::{Folder, Ran, checkout};

pub const AN_HOUR_MS: u64 = 3_600_000;

pub struct Document {
    path: PathBuf,
    spec: Arc<Spec>,
}

pub static LIBRARY: LazyLock<Document> = LazyLock::new(|| load("cli/tests/fixtures/library.yaml"));
pub static PAYMENTS: LazyLock<Document> = LazyLock::new(|| load("examples/payments/openapi.yaml"));

fn load(path: &str) -> Document {
    let path = checkout().join(path);
    Document { spec: Spec::load(&path, &[], &Default::default()).unwrap().into(), path }
}

impl Document {
    pub fn serve(&'static self) -> Served {
        self.serve_with(|_| {})
    }

    /// With nine items in each listing, and no replica lag.
    pub fn serve_with(&'static self, change: impl FnOnce(&mut Settings)) -> Served {
        let mut settings = Settings { items: 9, ..Settings::default() };
        settings.conditions.insert("replica_lag_ms".into(), 0.into());
        change(&mut settings);
        Served { mock: Mock::start(self.spec.clone(), settings).unwrap(), document: self }
    }
}

pub struct Served {
    mock: Mock,
    document: &'static Document,
}

impl Deref for Served {
    type Target = Mock;

    fn deref(&self) -> &Mock {
        &self.mock
    }
}

impl Served {
    /// With a credential for either document.
    pub fn request(&self, method: &str, target: &str) -> Request {
        self.bare(method, target).token(&self.info().token)
    }

    pub fn bare(&self, method: &str, target: &str) -> Request {
        Request {
            spec: self.document.spec.clone(),
            address: self.info().regions[0].url.replace("http://", ""),
            line: (method.into(), target.into()),
            headers: Vec::new(),
            body: Vec::new(),
        }
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Reply {
        self.request("GET", target).send()
    }

    pub fn post(&self, target: &str, body: Value) -> Request {
        self.request("POST", target).json(body)
    }

    pub fn pay(&self, key: &str, amount: u64) -> Request {
        self.post("/payments", json!({ "amount": amount, "currency": "usd" }))
            .header("Idempotency-Key", key)
    }

    /// `surefoot call`, which is the real runtime.
    pub fn call(&self, line: &str) -> Ran {
        let mut command = Folder::new().command(&format!("call --base-url {}", self.info().url));
        command.arg(&self.document.path).args(shlex::split(line).unwrap()).current_dir(checkout());
        Ran::of(command.env("SUREFOOT_TOKEN", &self.info().test_token))
    }

    pub fn executions(&self) -> usize {
        self.ledger().unwrap().executions.len()
    }
}

#[derive(Clone)]
pub struct Request {
    spec: Arc<Spec>,
    address: String,
    line: (String, String),
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Request {
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.retain(|(own, _)| own != name);
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn token(self, token: &str) -> Self {
        self.header("Authorization", &format!("Bearer {token}")).header("Library-Key", token)
    }

    pub fn json(self, body: Value) -> Self {
        self.body("application/json", body.to_string())
    }

    pub fn body(self, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self.header("Content-Type", media_type) }
    }

    /// Sends it as HTTP/1.0, whose replies are not chunked.
    pub fn open(&self) -> BufReader<TcpStream> {
        let Self { address, line: (method, target), headers, body, .. } = self;
        let mut socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let headers: String =
            headers.iter().map(|(name, it)| format!("{name}: {it}\r\n")).collect();
        let length = body.len();
        let head = format!(
            "{method} {target} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {length}\r\n"
        );
        socket.write_all(&[head.as_bytes(), headers.as_bytes(), b"\r\n", body].concat()).unwrap();
        BufReader::new(socket)
    }

    /// The id and the data of each event, as it comes.
    pub fn events(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        let mut id = String::new();
        self.open().lines().map(Result::unwrap).filter_map(move |line| {
            if let Some(own) = line.strip_prefix("id: ") {
                id = own.into();
            }
            Some((id.clone(), serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
        })
    }

    pub fn send_unchecked(&self) -> Reply {
        let mut socket = self.open();
        let mut lines = socket.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty());
        let status = lines.next().expect("there is a reply")[9..12].parse().unwrap();
        let fields = lines.map(|line| {
            let (name, value) = line.split_once(": ").unwrap();
            (HeaderName::try_from(name).unwrap(), value.parse().unwrap())
        });
        let (headers, mut bytes): (HeaderMap, _) = (fields.collect(), Vec::new());
        socket.read_to_end(&mut bytes).unwrap();
        let endpoint = self.spec.route(&self.line.0, &self.line.1);
        let misfits = endpoint.map(|it| self.spec.check_reply(it, status, &headers, &bytes));
        let json = serde_json::from_slice(&bytes).unwrap_or_default();
        Reply { status, headers, bytes, json, misfits: misfits.unwrap_or_default() }
    }

    #[track_caller]
    pub fn send(&self) -> Reply {
        let reply = self.send_unchecked();
        assert!(reply.misfits.is_empty(), "{:?}: {:?} in {}", self.line, reply.misfits, reply.json);
        reply
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    pub json: Value,
    pub misfits: Vec<Misfit>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn text(&self, pointer: &str) -> &str {
        let found = self.json.pointer(pointer).and_then(Value::as_str);
        found.unwrap_or_else(|| panic!("no text at {pointer} in {}", self.json))
    }

    /// The ids in one of its lists.
    #[track_caller]
    pub fn ids(&self, pointer: &str) -> Vec<Value> {
        let items = self.json.pointer(pointer).and_then(Value::as_array);
        ids(items.unwrap_or_else(|| panic!("no list at {pointer} in {}", self.json)))
    }
}

pub fn ids(items: &[Value]) -> Vec<Value> {
    items.iter().map(|item| item["id"].clone()).collect()
}

pub fn distinct(values: &[Value]) -> usize {
    values.iter().map(Value::to_string).collect::<std::collections::BTreeSet<_>>().len()
}
