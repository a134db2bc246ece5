//! A scripted reply with its variables filled in, ready for either server to send.

use std::collections::BTreeMap;
use std::io::Write as _;
use std::time::{Duration, SystemTime};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use wiremock::http::{HeaderName, HeaderValue};

use super::request::Request;
use crate::Failure;
use crate::case::{Chunk, End, Fault, Reply, Server};
use crate::variables::Variables;

#[derive(Default)]
pub(super) struct Response {
    pub gate: Option<String>,
    pub delay: Duration,
    pub fault: Option<Fault>,
    pub status: u16,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
    /// A streamed body, in place of `body`.
    pub pieces: Option<Vec<Piece>>,
    pub split: Option<usize>,
    pub end: End,
}

pub(super) enum Piece {
    Bytes(Vec<u8>),
    Pause(Duration),
}

impl Response {
    pub fn new(
        reply: &Reply,
        server: Server,
        request: &Request,
        variables: &Variables,
    ) -> Result<Self, Failure> {
        let mut response = Self {
            gate: reply.gate.clone(),
            delay: Duration::from_millis(reply.delay_ms.unwrap_or(0)),
            fault: reply.fault,
            status: reply.status.unwrap_or(200),
            split: reply.split,
            end: reply.end,
            ..Self::default()
        };
        response.set("date", &httpdate::fmt_http_date(SystemTime::now()));
        response.set("x-request-id", request.header("x-request-id").unwrap_or("req_unnamed"));
        if let Some(region) = server.region() {
            response.set("x-region", region);
        }
        response.fill_body(reply, variables)?;
        for (name, value) in &reply.headers {
            match value {
                Some(value) => {
                    let value = variables.interpolate(value)?;
                    if HeaderName::try_from(name).is_err() || HeaderValue::try_from(&value).is_err()
                    {
                        return Err(Failure::new(name, "a valid header", format!("{value:?}")));
                    }
                    response.set(name, &value);
                }
                None => drop(response.headers.remove(&name.to_ascii_lowercase())),
            }
        }
        Ok(response.readable_by(request))
    }

    /// The answer to a browser that asks whether it may send a request.
    pub fn preflight(request: &Request) -> Self {
        let mut response = Self { status: 204, ..Self::default() };
        for (asked, allowed) in [
            ("access-control-request-method", "access-control-allow-methods"),
            ("access-control-request-headers", "access-control-allow-headers"),
            ("access-control-request-private-network", "access-control-allow-private-network"),
        ] {
            if let Some(value) = request.header(asked) {
                response.set(allowed, value);
            }
        }
        response.set("access-control-max-age", "600");
        response.readable_by(request)
    }

    /// The answer to a request for which the case has no reply. It invites no retry.
    pub fn unscripted(request: &Request) -> Self {
        let body = br#"{"title":"The case has no reply for this request","retryable":false}"#;
        let mut response = Self { status: 501, body: body.to_vec(), ..Self::default() };
        response.set("content-type", "application/problem+json");
        response.readable_by(request)
    }

    fn set(&mut self, name: &str, value: &str) {
        self.headers.insert(name.to_ascii_lowercase(), value.to_owned());
    }

    fn append(&mut self, media_type: &str, text: &str) {
        self.set("content-type", media_type);
        self.body.extend(text.as_bytes());
    }

    fn fill_body(&mut self, reply: &Reply, variables: &Variables) -> Result<(), Failure> {
        let json = reply.json.as_ref().map(|json| variables.substitute(json)).transpose()?;
        self.body = vec![b' '; reply.pad];
        if let Some(code) = &reply.code {
            let mut problem = json!({ "title": "Refused", "status": self.status, "code": code });
            for (name, value) in json.iter().filter_map(Value::as_object).flatten() {
                problem[name] = value.clone();
            }
            self.append("application/problem+json", &problem.to_string());
        } else if let Some(json) = json {
            self.append("application/json", &json.to_string());
        } else if let Some(text) = &reply.text {
            self.append("text/plain", &variables.interpolate(text)?);
        } else if let Some(content) = &reply.content {
            self.body.extend(content.bytes());
        } else if let Some(chunks) = &reply.chunks {
            let pieces = chunks.iter().map(|chunk| Piece::new(chunk, variables));
            self.pieces = Some(pieces.collect::<Result<_, _>>()?);
            self.set("content-type", "text/event-stream");
        }
        if reply.gzip {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            let packed = encoder.write_all(&self.body).and_then(|()| encoder.finish());
            self.body = packed.expect("writing to memory cannot fail");
            self.set("content-encoding", "gzip");
        }
        Ok(())
    }

    /// Lets a page on another origin read the whole reply.
    fn readable_by(mut self, request: &Request) -> Self {
        if let Some(origin) = request.header("origin") {
            let names: Vec<_> = self.headers.keys().map(String::as_str).collect();
            self.set("access-control-expose-headers", &names.join(", "));
            self.set("access-control-allow-origin", origin);
            self.set("cache-control", "no-store");
            // A browser resends, unseen, a request that fails on a connection it has used before.
            self.set("connection", "close");
        }
        self
    }
}

impl Piece {
    fn new(chunk: &Chunk, variables: &Variables) -> Result<Self, Failure> {
        Ok(match chunk {
            Chunk::Text(text) => Self::Bytes(variables.interpolate(text)?.into_bytes()),
            Chunk::Pad { pad } => Self::Bytes(vec![b' '; *pad]),
            Chunk::Pause { pause_ms } => Self::Pause(Duration::from_millis(*pause_ms)),
        })
    }
}
