//! The servers' side of a case.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Pattern;

/// The four origins of a case.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Server {
    /// The base URL: discovery and the token endpoint.
    Home,
    /// The region `eu`, where discovery leads unless the case scripts it.
    Api,
    /// The region `us`.
    Alt,
    /// An origin that has nothing to do with the API.
    Other,
}

impl Server {
    pub const ALL: [Self; 4] = [Self::Home, Self::Api, Self::Alt, Self::Other];

    pub fn region(self) -> Option<&'static str> {
        match self {
            Self::Api => Some("eu"),
            Self::Alt => Some("us"),
            Self::Home | Self::Other => None,
        }
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// `[SERVER] METHOD PATH`. The server defaults to `api`; the path is as sent, without its query.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct RouteName {
    pub server: Server,
    pub method: String,
    pub path: String,
}

impl TryFrom<String> for RouteName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (server, method, path) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [method, path] => ("api", method, path),
            [server, method, path] => (server, method, path),
            _ => ("", "", ""),
        };
        if !path.starts_with('/') || path.contains('?') {
            return Err(format!("`{text}` is not a route; write `[SERVER] METHOD /path`"));
        }
        let server = Server::deserialize(server.into_deserializer())
            .map_err(|error: serde::de::value::Error| format!("in `{text}`: {error}"))?;
        Ok(Self { server, method: method.to_owned(), path: path.to_owned() })
    }
}

impl fmt::Display for RouteName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.server, self.method, self.path)
    }
}

/// The replies to one method and path, and what their requests must look like.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// In order. The last also answers any further request.
    #[schemars(length(min = 1))]
    pub replies: Vec<Reply>,
    /// How many requests must arrive. Default: one for each reply.
    pub attempts: Option<Range>,
    /// What every request must match.
    pub sees: Option<Pattern>,
    /// Fields, such as `headers.idempotency-key`, that every request must have and agree on.
    #[serde(default)]
    pub same: Vec<String>,
    /// Fields that every request must have and no two may share.
    #[serde(default)]
    pub differ: Vec<String>,
    /// Numeric fields that must be lower in each request than in the one before.
    #[serde(default)]
    pub falls: Vec<String>,
}

/// One scripted reply.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    /// How many requests in a row get this reply. Default 1.
    pub times: Option<usize>,
    /// A name under which the request can be used as a variable.
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// What the request must match.
    pub sees: Option<Pattern>,
    /// The least time between the route's previous request, or the one in `since`, and this one.
    pub gap_ms: Option<u64>,
    /// The name of the request that `gap_ms` counts from.
    pub since: Option<String>,
    /// The most requests on this route that may be unanswered once this one has arrived.
    pub max_in_flight: Option<usize>,

    /// Answer only after a `release` step has opened this gate.
    pub gate: Option<String>,
    /// A wait before answering.
    pub delay_ms: Option<u64>,
    /// Read the request and send no reply.
    pub fault: Option<Fault>,

    /// Default 200.
    #[schemars(range(min = 200, max = 599))]
    pub status: Option<u16>,
    /// `null` leaves out a header that the runner would add.
    pub headers: BTreeMap<String, Option<String>>,
    /// Send problem details with this code. `json` adds members.
    pub code: Option<String>,
    pub json: Option<Value>,
    pub text: Option<String>,
    /// A body's exact bytes. `headers` gives its type.
    pub content: Option<Content>,
    /// Spaces to put before the body.
    pub pad: usize,
    pub gzip: bool,
    /// A streamed body, of type `text/event-stream` unless `headers` names another.
    pub chunks: Option<Vec<Chunk>>,
    /// Write the body this many bytes at a time.
    #[schemars(range(min = 1))]
    pub split: Option<usize>,
    pub end: End,
}

/// What a server does in place of replying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// Reset the connection.
    Reset,
    /// Close the connection.
    Close,
    /// Keep the connection open and silent.
    Stall,
}

/// How a body ends. A cut or stall comes after the last chunk, or halfway through any other body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum End {
    #[default]
    Complete,
    /// The connection closes.
    Cut,
    /// The connection stays open and silent.
    Stall,
}

/// A piece of a streamed body.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a chunk is text, `{ pause_ms: N }` or `{ pad: N }`")]
pub enum Chunk {
    Text(String),
    /// A wait between pieces.
    Pause {
        pause_ms: u64,
    },
    /// This many spaces.
    Pad {
        pad: usize,
    },
}

/// Bytes, as text in UTF-8, one byte, something repeated, or a list of these.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "content is text, a byte, `{ times: N, repeat: CONTENT }` or a list of these")]
pub enum Content {
    Text(String),
    Byte(u8),
    Parts(Vec<Content>),
    Repeated { times: usize, repeat: Box<Content> },
}

impl Content {
    pub(crate) fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.clone().into_bytes(),
            Self::Byte(byte) => vec![*byte],
            Self::Parts(parts) => parts.iter().flat_map(Self::bytes).collect(),
            Self::Repeated { times, repeat } => repeat.bytes().repeat(*times),
        }
    }
}

impl Default for Content {
    fn default() -> Self {
        Self::Parts(Vec::new())
    }
}

/// A number, or the bounds on one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "a count is a number or `{ min: N, max: N }`")]
pub enum Range {
    Exactly(usize),
    /// From `min` to `max`, both included.
    Between {
        /// The least. Default 0.
        #[serde(default)]
        min: usize,
        /// The most. By default there is no limit.
        max: Option<usize>,
    },
}

impl Range {
    pub(crate) fn at_least_one() -> Self {
        Self::Between { min: 1, max: None }
    }

    pub(crate) fn min(self) -> usize {
        match self {
            Self::Exactly(min) | Self::Between { min, .. } => min,
        }
    }

    pub(crate) fn max(self) -> Option<usize> {
        match self {
            Self::Exactly(count) => Some(count),
            Self::Between { max, .. } => max,
        }
    }

    pub(crate) fn contains(self, count: usize) -> bool {
        count >= self.min() && self.max().is_none_or(|max| count <= max)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(count) => write!(f, "{count}"),
            Self::Between { min, max: None } => write!(f, "at least {min}"),
            Self::Between { min, max: Some(max) } => write!(f, "{min} to {max}"),
        }
    }
}

impl Route {
    /// The reply to the request with this index.
    pub(crate) fn reply(&self, index: usize) -> &Reply {
        let mut answered = 0;
        let found = self.replies.iter().find(|reply| {
            answered += reply.times();
            index < answered
        });
        found.or(self.replies.last()).expect("a validated route has a reply")
    }

    pub(crate) fn expected_attempts(&self) -> Range {
        self.attempts.unwrap_or(Range::Exactly(self.replies.iter().map(Reply::times).sum()))
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        if self.replies.is_empty() {
            return Err("`replies` is empty; leave out a route that must get no request".into());
        }
        for (index, reply) in self.replies.iter().enumerate() {
            reply.validate().map_err(|problem| format!("reply {}: {problem}", index + 1))?;
        }
        Ok(())
    }
}

impl Reply {
    fn times(&self) -> usize {
        self.times.unwrap_or(1)
    }

    /// Whether the reply is beyond wiremock, which sends only whole replies, at fixed times.
    pub(crate) fn needs_raw_socket(&self) -> bool {
        self.gate.is_some()
            || self.fault.is_some()
            || self.chunks.is_some()
            || self.split.is_some()
            || self.end != End::Complete
    }

    fn validate(&self) -> Result<(), &'static str> {
        let json = self.json.is_some() || self.code.is_some();
        let (text, content) = (self.text.is_some(), self.content.is_some());
        let bodies = [json, text, content, self.chunks.is_some(), self.fault.is_some()];
        if bodies.into_iter().filter(|given| *given).count() > 1 {
            return Err(
                "give only one of `json` (or `code`), `text`, `content`, `chunks` and `fault`",
            );
        }
        if self.chunks.is_some() && (self.gzip || self.pad > 0) {
            return Err("`gzip` and `pad` do not apply to `chunks`");
        }
        if self.status.is_some_and(|status| !(200..600).contains(&status)) {
            return Err("`status` must be from 200 to 599");
        }
        if self.split == Some(0) {
            return Err("`split` must be at least 1");
        }
        if self.since.is_some() && self.gap_ms.is_none() {
            return Err("`since` needs `gap_ms`");
        }
        Ok(())
    }
}
