//! Scripted replies, for testing an application's own code without a server.
//!
//! Only the network is replaced, so keys, retries and errors are the real ones.
//!
//! ```
//! use surefoot::testing::{Mock, Reply};
//! use surefoot::{Client, contract::Contract};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), surefoot::Error> {
//! let mock = Mock::new();
//! mock.on("POST", "/payments", [Reply::lost(), Reply::json(201, r#"{"id":"pay_1"}"#)]);
//! let client = Client::builder(Contract::standard()).mock(&mock).build()?;
//!
//! client.request("POST", "/payments").json(&serde_json::json!({ "amount": 2500 })).await?;
//!
//! let sent = mock.requests();
//! assert_eq!(sent[0].headers["idempotency-key"], sent[1].headers["idempotency-key"]);
//! # Ok(()) }
//! ```

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{TryStreamExt, stream};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method};

use crate::Invalid;
use crate::host::platform::BoxFuture;
use crate::host::transport::{
    HttpBody, HttpRequest, HttpResponse, Transport, TransportError, TransportErrorKind,
};
use crate::util::sync::lock;
use crate::wire::encode::{header_name, header_value};
use crate::wire::json;

/// A transport that answers from a script. Clones share the script and the record.
///
/// A request that no route matches gets a 400 whose code is `unmocked`.
#[derive(Clone, Default)]
pub struct Mock(Arc<Mutex<Script>>);

#[derive(Default)]
struct Script {
    routes: Vec<Route>,
    seen: Vec<Seen>,
}

struct Route {
    method: String,
    path: String,
    replies: VecDeque<Reply>,
}

/// What becomes of one request.
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    status: Result<u16, TransportErrorKind>,
    headers: Vec<(String, String)>,
    body: Bytes,
}

/// A request as it was sent.
#[derive(Clone)]
#[non_exhaustive]
pub struct Seen {
    /// The HTTP method.
    pub method: Method,
    /// Still percent-encoded.
    pub path: String,
    /// Without its `?`, and still encoded.
    pub query: String,
    /// All that were sent, credentials included.
    pub headers: HeaderMap,
    /// The whole body, even of an upload.
    pub body: Bytes,
}

impl Mock {
    /// A mock with no routes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers a method and path with these replies in turn; the last one repeats. A segment in
    /// braces matches any, and a later route wins over an earlier one.
    pub fn on(&self, method: &str, path: &str, replies: impl IntoIterator<Item = Reply>) -> &Self {
        let (method, path) = (method.to_ascii_uppercase(), path.to_owned());
        let replies = replies.into_iter().collect();
        lock(&self.0).routes.push(Route { method, path, replies });
        self
    }

    /// Every request so far, retries included.
    pub fn requests(&self) -> Vec<Seen> {
        lock(&self.0).seen.clone()
    }

    fn reply_to(&self, request: Seen) -> Reply {
        let mut script = lock(&self.0);
        let route = script.routes.iter_mut().rfind(|route| route.matches(&request));
        let reply = route.and_then(|Route { replies, .. }| match replies.len() {
            1 => replies.front().cloned(),
            _ => replies.pop_front(),
        });
        let reply = reply.unwrap_or_else(|| {
            let detail = format!("the mock has no reply for {} {}", request.method, request.path);
            Reply::json(400, format!(r#"{{"code":"unmocked","detail":{}}}"#, json::quote(&detail)))
        });
        script.seen.push(request);
        reply
    }
}

impl Route {
    fn matches(&self, request: &Seen) -> bool {
        let (wanted, given) = (self.path.split('/'), request.path.split('/'));
        let is_variable = |segment: &str| segment.starts_with('{') && segment.ends_with('}');
        self.method == request.method.as_str()
            && wanted.clone().count() == given.clone().count()
            && wanted.zip(given).all(|(wanted, given)| wanted == given || is_variable(wanted))
    }
}

impl Reply {
    /// A reply with no `Content-Type`.
    pub fn new(status: u16, body: impl Into<Bytes>) -> Self {
        Self { status: Ok(status), headers: Vec::new(), body: body.into() }
    }

    /// A reply whose `Content-Type` is `application/json`.
    pub fn json(status: u16, json: impl Into<Bytes>) -> Self {
        Self::new(status, json).header(CONTENT_TYPE.as_str(), "application/json")
    }

    /// The request is sent and no reply comes, so a write's outcome is unknown.
    pub fn lost() -> Self {
        Self { status: Err(TransportErrorKind::Broken), ..Self::new(0, "") }
    }

    /// No connection can be made, so nothing is sent.
    pub fn refused() -> Self {
        Self { status: Err(TransportErrorKind::NotSent), ..Self::new(0, "") }
    }

    /// Adds a header to the reply.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    fn into_response(self) -> Result<HttpResponse, TransportError> {
        let status = self.status.map_err(|kind| match kind {
            TransportErrorKind::NotSent => TransportError::new(kind, "the mock refused to connect"),
            _ => TransportError::new(kind, "the mock lost the reply"),
        })?;
        let headers = self.headers.iter();
        let headers =
            headers.map(|(name, text)| Ok((header_name(name)?, header_value(name, text)?)));
        let headers = headers.collect::<Result<_, Invalid>>().map_err(|Invalid(why)| {
            TransportError::new(TransportErrorKind::Source, format!("in the mock's reply, {why}"))
        })?;
        Ok(HttpResponse { status, headers, body: Box::pin(stream::iter([Ok(self.body)])) })
    }
}

impl Transport for Mock {
    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        Box::pin(async move {
            let HttpRequest { method, url, headers, body, .. } = request;
            let body = match body {
                HttpBody::Bytes(bytes) => bytes,
                HttpBody::Stream { stream, .. } => {
                    stream.try_collect::<Vec<Bytes>>().await?.concat().into()
                }
            };
            let (url, query) = url.split_once('?').unwrap_or((&url, ""));
            let path = format!("/{}", url.splitn(4, '/').nth(3).unwrap_or_default());
            self.reply_to(Seen { method, path, query: query.into(), headers, body }).into_response()
        })
    }
}

impl fmt::Debug for Mock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mock").field("requests", &self.requests()).finish_non_exhaustive()
    }
}

/// The rest is left out, because it may hold credentials.
impl fmt::Debug for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}
