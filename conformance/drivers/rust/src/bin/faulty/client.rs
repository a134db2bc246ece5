//! A small hand-written client, with the mistakes that hand-written clients make.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use reqwest::{Method, Response};
use serde_json::{Value, json};
use surefoot_conformance::protocol::{ClientOptions, Credential};
use tokio::sync::OnceCell;

use crate::switched_on;

const RESERVE: u32 = 10;

pub struct Client {
    http: reqwest::Client,
    options: ClientOptions,
    discovery: OnceCell<Value>,
    state_token: RefCell<Option<String>>,
    retries: Cell<u32>,
}

/// What every attempt of one call has in common.
struct Call<'a> {
    method: Method,
    target: &'a str,
    body: Option<&'a Value>,
    key: Option<String>,
    presented: Option<String>,
}

impl Client {
    pub fn new(options: ClientOptions) -> reqwest::Result<Self> {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        Ok(Self {
            http: http.retry(reqwest::retry::never()).build()?,
            options,
            discovery: OnceCell::new(),
            state_token: RefCell::default(),
            retries: Cell::default(),
        })
    }

    pub async fn list(&self) -> Value {
        let (mut items, mut target) = (Vec::new(), "/things".to_owned());
        loop {
            let reply = self.call("GET", &target, None, false).await;
            let page = reply["value"]["data"].as_array().cloned().unwrap_or_default();
            let gives_up = page.is_empty() && switched_on("stops-on-empty-page");
            items.extend(page);
            match reply["value"]["next_cursor"].as_str() {
                Some(cursor) if !gives_up => target = format!("/things?cursor={cursor}"),
                _ => return json!({ "items": items, "error": reply["error"] }),
            }
        }
    }

    pub async fn call(
        &self,
        method: &str,
        target: &str,
        body: Option<&Value>,
        keyed: bool,
    ) -> Value {
        let mut call = Call {
            method: method.parse().expect("the driver names the method"),
            target,
            body,
            key: keyed.then(mint),
            presented: self.state_token.borrow().clone(),
        };
        let writes = call.method != Method::GET;
        let policy = self.options.retry.clone().unwrap_or_default();
        let (mut attempts, mut unknown) = (0, false);
        loop {
            attempts += 1;
            let reply = self.attempt(&call, attempts).await;
            let status = reply.as_ref().map(|reply| reply.status().as_u16());
            let asked = reply.as_ref().and_then(|reply| header(reply, "retry-after")?.parse().ok());
            if let Some(reply) = reply.filter(|reply| reply.status().is_success()) {
                self.observe(&call, header(&reply, "x-state-token"));
                return json!({ "value": read(reply).await, "meta": { "attempts": attempts } });
            }
            unknown &= !switched_on("forgets-unknown");
            unknown |= writes && status.is_none_or(|status| status >= 500);

            let stop = if status.is_some_and(|status| status != 429 && status < 500) {
                "not_retryable"
            } else if unknown && !keyed && !switched_on("resends-unprotected") {
                "unprotected"
            } else if attempts >= policy.max_attempts.unwrap_or(5) {
                "attempts_exhausted"
            } else if self.retries.get() >= RESERVE && !switched_on("no-budget") {
                "budget_exhausted"
            } else {
                self.retries.set(self.retries.get() + 1);
                let asked = asked.filter(|_| !switched_on("ignores-retry-after"));
                let backoff = Duration::from_millis(policy.base_ms.unwrap_or(200));
                tokio::time::sleep(asked.map_or(backoff, Duration::from_secs)).await;
                if switched_on("new-key-per-attempt") {
                    call.key = keyed.then(mint);
                }
                continue;
            };
            return json!({ "error": {
                "kind": if status.is_some() { "server" } else { "connection" },
                "outcome": if unknown { "unknown" } else { "not_applied" },
                "intent": unknown.then(|| json!({ "key": call.key })),
                "attempts": attempts,
                "stop": stop,
                "status": status,
            }});
        }
    }

    async fn attempt(&self, call: &Call<'_>, number: u32) -> Option<Response> {
        let discovery = self.discovery.get_or_init(|| self.discover()).await;
        let moves = number > 2 && switched_on("silent-failover");
        let region = if moves { &discovery["alternates"][0] } else { discovery };
        let url = format!("{}{}", region["endpoint"].as_str()?, call.target);
        let mut request = self.http.request(call.method.clone(), url);
        if let Some(Credential::Bearer { token }) = &self.options.credential {
            if switched_on("logs-credential") {
                eprintln!("sending Authorization: Bearer {token}");
            }
            request = request.bearer_auth(token);
        }
        for (name, value) in [("idempotency-key", &call.key), ("x-state-token", &call.presented)] {
            if let Some(value) = value {
                request = request.header(name, value);
            }
        }
        if let Some(body) = call.body {
            request = request.header("content-type", "application/json").body(body.to_string());
        }
        request.send().await.ok()
    }

    async fn discover(&self) -> Value {
        let base_url = self.options.base_url.as_deref().unwrap_or_default();
        match self.http.get(format!("{base_url}/discovery")).send().await {
            Ok(reply) => read(reply).await,
            Err(_) => Value::Null,
        }
    }

    fn observe(&self, call: &Call<'_>, token: Option<String>) {
        let mut held = self.state_token.borrow_mut();
        let is_fresher = call.method != Method::GET || *held == call.presented;
        if token.is_some() && (is_fresher || switched_on("last-token-wins")) {
            *held = token;
        }
    }
}

fn mint() -> String {
    let half = || getrandom::u64().expect("the system has randomness");
    format!("{:016x}{:016x}", half(), half())
}

fn header(reply: &Response, name: &str) -> Option<String> {
    Some(reply.headers().get(name)?.to_str().ok()?.to_owned())
}

async fn read(reply: Response) -> Value {
    serde_json::from_slice(&reply.bytes().await.unwrap_or_default()).unwrap_or_default()
}
