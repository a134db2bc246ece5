mod conformity;

use std::ops::Deref;
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, Response};
pub use serde_json::{Value, json};
use surefoot_sandbox::{Conditions, Info, Sandbox, Settings};

/// Longer than any test, for a lag or a step that must not end by itself.
pub const AN_HOUR_MS: u64 = 3_600_000;
const PATIENCE: Duration = Duration::from_secs(120);

/// A sandbox, and a caller with its live token in its first region.
pub struct Fixture {
    pub sandbox: Sandbox,
    api: Api,
}

/// With no replica lag, unless the test asks for some.
pub fn start(change: impl FnOnce(&mut Conditions)) -> Fixture {
    let mut settings = Settings::default();
    settings.conditions.replica_lag_ms = 0;
    change(&mut settings.conditions);
    start_with(settings)
}

pub fn start_with(settings: Settings) -> Fixture {
    let sandbox = Sandbox::start(settings).unwrap();
    Fixture { api: Api::of(sandbox.info()), sandbox }
}

impl Deref for Fixture {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Fixture {
    pub fn info(&self) -> &Info {
        self.sandbox.info()
    }

    pub fn configure(&self, change: impl FnOnce(&mut Conditions)) {
        self.sandbox.configure(change).unwrap();
    }

    pub fn charges(&self) -> usize {
        self.sandbox.ledger().unwrap().payments.len()
    }

    pub fn usage(&self) -> surefoot_sandbox::RegionUsage {
        self.sandbox.ledger().unwrap().regions.remove("eu-west").unwrap()
    }

    pub fn seed(&self, count: u64) {
        self.sandbox.seed_payments("eu-west", count).unwrap();
    }

    pub fn other_region(&self) -> Api {
        self.at(&self.info().regions[1].url)
    }

    pub fn test_mode(&self) -> Api {
        self.with_token(&self.info().test_token)
    }

    /// A request to the token endpoint, with a client's first secret.
    pub fn grant(&self, client: &str, form: &[(&str, &str)]) -> Request {
        self.grant_with(client, &self.info().clients[client].secrets[0], form)
    }

    pub fn grant_with(&self, client: &str, secret: &str, form: &[(&str, &str)]) -> Request {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        Request(self.http.post(&self.info().token_url).basic_auth(client, Some(secret)))
            .body("application/x-www-form-urlencoded", form)
    }

    pub async fn as_client(&self, client: &str) -> Api {
        self.with_token(self.grant(client, CLIENT_CREDENTIALS).await.text("/access_token"))
    }
}

pub const CLIENT_CREDENTIALS: &[(&str, &str)] = &[("grant_type", "client_credentials")];

#[derive(Clone)]
pub struct Api {
    http: Client,
    pub url: String,
    pub token: Option<String>,
}

impl Api {
    pub fn of(info: &Info) -> Self {
        #[expect(deprecated, reason = "reqwest wants a provider, and no test uses TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
        let (url, token) = (info.regions[0].url.clone(), Some(info.token.clone()));
        Self { http: http.build().unwrap(), url, token }
    }

    pub fn at(&self, url: &str) -> Self {
        Self { url: url.into(), ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self.clone() }
    }

    pub fn anonymous(&self) -> Self {
        Self { token: None, ..self.clone() }
    }

    pub fn request(&self, method: &str, path: &str) -> Request {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.url));
        Request(self.token.iter().fold(request, RequestBuilder::bearer_auth))
    }

    pub fn get(&self, path: &str) -> Request {
        self.request("GET", path)
    }

    pub fn post(&self, path: &str, body: Value) -> Request {
        self.request("POST", path).json(body)
    }

    pub fn pay(&self, amount: u64) -> Request {
        self.post("/payments", json!({ "amount": amount, "currency": "usd" }))
    }

    pub fn refund(&self, payment: &Reply) -> Request {
        self.request("POST", &format!("/payments/{}/refund", payment.text("/id")))
    }
}

/// Awaiting it sends it, and checks the reply against the document.
pub struct Request(RequestBuilder);

impl Request {
    pub fn header(self, name: &str, value: impl AsRef<[u8]>) -> Self {
        Self(self.0.header(name, value.as_ref()))
    }

    pub fn key(self, key: &str) -> Self {
        self.header("Idempotency-Key", key)
    }

    pub fn after(self, reply: &Reply) -> Self {
        self.header("X-State-Token", reply.token())
    }

    pub fn provoke(self, failure: &str) -> Self {
        self.header("X-Test-Failure", failure)
    }

    pub fn json(self, body: Value) -> Self {
        self.body("application/json", body.to_string())
    }

    pub fn body(self, media_type: &str, body: impl Into<reqwest::Body>) -> Self {
        Self(self.0.header("Content-Type", media_type).body(body))
    }

    pub async fn try_send(self) -> reqwest::Result<Reply> {
        let (client, request) = self.0.build_split();
        let request = request?;
        let (method, path) = (request.method().to_string(), request.url().path().to_owned());
        let response = client.execute(request).await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await?.to_vec();
        let json = serde_json::from_slice(&bytes).unwrap_or_default();
        let reply = Reply { status, headers, bytes, json };
        conformity::check(&method, &path, &reply);
        Ok(reply)
    }

    pub async fn events(self) -> Events {
        let response = self.0.send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Events { response, buffer: String::new() }
    }
}

impl IntoFuture for Request {
    type Output = Reply;
    type IntoFuture = futures_util::future::BoxFuture<'static, Reply>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.try_send().await.unwrap() })
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    pub json: Value,
}

impl Reply {
    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let Some(value) = self.headers.get(name) else { panic!("no {name} in {:?}", self.headers) };
        value.to_str().unwrap()
    }

    #[track_caller]
    pub fn text(&self, pointer: &str) -> &str {
        let text = self.json.pointer(pointer).and_then(Value::as_str);
        text.unwrap_or_else(|| panic!("no {pointer} in {}", self.json))
    }

    /// One field of each item in a list.
    #[track_caller]
    pub fn each(&self, list: &str, field: &str) -> Vec<Value> {
        let Some(items) = self.json[list].as_array() else { panic!("no {list} in {}", self.json) };
        items.iter().map(|item| item.pointer(field).cloned().unwrap_or_default()).collect()
    }

    #[track_caller]
    pub fn error(&self) -> (u16, &str) {
        (self.status, self.text("/code"))
    }

    pub fn token(&self) -> &str {
        self.header("x-state-token")
    }

    pub fn replayed(&self) -> bool {
        self.headers.get("idempotent-replayed").is_some_and(|value| value == "true")
    }

    pub fn work(&self) -> u64 {
        let timing = self.header("server-timing").strip_prefix("work;desc=\"").unwrap();
        timing.split('"').next().unwrap().parse().unwrap()
    }

    /// What `RateLimit` says is left of a policy.
    pub fn remaining(&self, policy: &str) -> u64 {
        let (_, rest) = self.header("ratelimit").split_once(&format!("\"{policy}\";r=")).unwrap();
        rest.split(';').next().unwrap().parse().unwrap()
    }
}

pub struct Events {
    response: Response,
    buffer: String,
}

#[derive(Debug, Default)]
pub struct Event {
    pub id: String,
    pub name: String,
    pub data: Value,
}

impl Events {
    /// The next block that is not a comment. An error means that the stream was cut.
    pub async fn block(&mut self) -> reqwest::Result<Option<Event>> {
        loop {
            let Some(end) = self.buffer.find("\n\n") else {
                let Some(chunk) = self.response.chunk().await? else { return Ok(None) };
                self.buffer.push_str(str::from_utf8(&chunk).unwrap());
                continue;
            };
            let block: String = self.buffer.drain(..end + 2).collect();
            let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
            if !block.starts_with(':') {
                return Ok(Some(Event {
                    id: field("id: ").unwrap_or_default().into(),
                    name: field("event: ").unwrap_or_default().into(),
                    data: serde_json::from_str(field("data: ").unwrap_or("null")).unwrap(),
                }));
            }
        }
    }

    /// The next event with data, or none at a clean end.
    pub async fn next(&mut self) -> Option<Event> {
        loop {
            match self.block().await.unwrap() {
                Some(event) if event.data.is_null() => {}
                other => return other,
            }
        }
    }
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < PATIENCE, "it never came true");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
