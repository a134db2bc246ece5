use serde::{Deserialize, Serialize};

use crate::{Batch, Idempotency, LongRunning, Paging, Parameter, Period, Pointer, RequestBody};
use crate::{FORMAT_VERSION, FormatError, KeyPlacement, Requirement, Stream, format, is_default};
use crate::{record, words};

/// Everything that the runtime needs to call one operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    /// The version of the descriptor's format; see [`FORMAT_VERSION`].
    pub format: u32,
    /// The dotted name, such as `payments.create`; unique within an API.
    pub name: String,
    /// The HTTP method, in upper case.
    pub method: String,
    /// A template under the base URL, such as `/payments/{id}`. It may end in a fixed query string.
    pub path: String,
    /// Where this operation is served, if not with the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// Whether it reads, writes, subscribes or starts work.
    pub kind: Kind,
    /// When the call may be sent again.
    pub retry: RetryClass,
    /// Where the key goes. Present when `retry` is `keyed`, except that a batch may key only
    /// its items.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idempotency: Option<Idempotency>,
    /// The parameters that a caller may give. Those that the runtime fills in (the key's header,
    /// the envelope) are not listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    /// How the body is encoded, if the operation takes one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<RequestBody>,
    /// The value of `Accept`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accept: Option<String>,
    /// Which of 302, 303 and 304 the document gives as a result of the operation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<u16>,
    /// No successful reply declares content.
    #[serde(default, skip_serializing_if = "is_default")]
    pub returns_nothing: bool,
    /// What a success with an empty body is read as.
    #[serde(default, skip_serializing_if = "is_default")]
    pub empty_reply: EmptyReply,
    /// The reply is a file, to be streamed and not buffered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub download: bool,
    /// Alternatives, of which one must be met. Empty: send no credential. Absent: the document
    /// does not say, so the client's credential is sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub security: Option<Vec<Requirement>>,
    /// Present if the operation is a listing or a change feed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paging: Option<Paging>,
    /// Present if the reply can be a stream of events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<Stream>,
    /// Present if the call starts work that outlives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub long_running: Option<Box<LongRunning>>,
    /// Present if the request carries several writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<Batch>,
    /// Replaces the default deadline, though not one that the application sets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Period>,
    /// Body fields that must never be stored or shown. A step may be [`Pointer::ANY`] or
    /// [`Pointer::ANY_DEPTH`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitive: Vec<Pointer>,
    /// The document marks it as deprecated, which the first call reports as an event.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deprecated: bool,
}

record! {
    Operation;
    required: format, name, method, path, kind, retry;
    optional: server, idempotency, parameters, body, accept, results, returns_nothing, empty_reply,
        download, security, paging, stream, long_running, batch, deadline, sensitive, deprecated;
    others: Refused;
}

/// What a call does on the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// It only reads.
    Query,
    /// It writes, and is done when the reply comes.
    Mutation,
    /// It only reads, as a stream of events that goes on.
    Subscription,
    /// It writes by starting work that outlives the call.
    LongRunning,
}

/// What a success with an empty body is read as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EmptyReply {
    /// No value, which the result's type allows.
    #[default]
    Null,
    /// An object with no members, since the type requires none.
    Object,
    /// An error, since the document promises a value.
    Refused,
}

/// When a call may be sent again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RetryClass {
    /// Running it twice does no harm.
    Safe,
    /// The server runs it once for each key.
    Keyed,
    /// Only after a failure that proves it was not applied.
    Unprotected,
}

impl Kind {
    /// The HTTP methods that only read.
    pub const READ_METHODS: [&str; 5] = ["GET", "HEAD", "OPTIONS", "TRACE", "QUERY"];

    /// The kind of an operation that declares none.
    pub fn of_method(method: &str) -> Self {
        if Self::READ_METHODS.contains(&method) { Self::Query } else { Self::Mutation }
    }

    /// Whether a call can change anything.
    pub fn writes(self) -> bool {
        matches!(self, Self::Mutation | Self::LongRunning)
    }
}

impl RetryClass {
    /// The class of an operation that takes no key and declares none.
    pub fn without_key(kind: Kind, method: &str) -> Self {
        if !kind.writes() || matches!(method, "PUT" | "DELETE") {
            Self::Safe
        } else {
            Self::Unprotected
        }
    }
}

impl Operation {
    /// An operation of which only HTTP's own rules are known.
    pub fn new(method: &str, path: &str) -> Self {
        let method = method.to_ascii_uppercase();
        let kind = Kind::of_method(&method);
        Self {
            format: FORMAT_VERSION,
            name: method.clone(),
            retry: RetryClass::without_key(kind, &method),
            method,
            path: path.to_owned(),
            server: None,
            kind,
            idempotency: None,
            parameters: Vec::new(),
            body: None,
            accept: None,
            results: Vec::new(),
            returns_nothing: false,
            empty_reply: EmptyReply::Null,
            download: false,
            security: None,
            paging: None,
            stream: None,
            long_running: None,
            batch: None,
            deadline: None,
            sensitive: Vec::new(),
            deprecated: false,
        }
    }

    /// Whether this is the name of the header that carries the idempotency key.
    pub fn is_key_header(&self, name: &str) -> bool {
        let placement = self.idempotency.as_ref().map(Idempotency::placement);
        matches!(placement, Some(KeyPlacement::Header(own)) if own.eq_ignore_ascii_case(name))
    }

    /// Whether a request may hold a secret. If so, a journal keeps neither its URL nor its body.
    pub fn is_sensitive(&self) -> bool {
        !self.sensitive.is_empty() || self.parameters.iter().any(|parameter| parameter.sensitive)
    }

    /// Reads a descriptor. One of an unsupported format is refused, with the side to upgrade.
    pub fn from_json(json: &str) -> Result<Self, FormatError> {
        format::parse(json)
    }
}

words!(Kind::Mutation, EmptyReply::Null, RetryClass::Unprotected);
