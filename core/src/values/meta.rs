//! What a reply says beside its body. Fields are parsed when asked for, and a malformed one reads
//! as absent.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{AsHeaderName, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use serde::ser::{Serialize, SerializeMap, Serializer};
use surefoot_rules::{Place, Verdict};

use crate::contract::Operation;
use crate::wire::charset;
use crate::wire::envelope::Envelope;
use crate::wire::fields::{self, ClientSupport, Deprecation, RateLimit, Timing, TraceParent};
use crate::wire::secrets::Scrubber;
use crate::{Intent, Url};

/// The status, headers and envelope of a reply.
#[derive(Clone)]
pub struct Meta {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) attempts: u32,
    pub(crate) key: Option<Arc<str>>,
    pub(crate) sent_request_id: Option<HeaderValue>,
    /// Where the reply came from, after any redirects.
    pub(crate) url: Url,
    /// What the call's path is under.
    pub(crate) base_url: Url,
    pub(crate) place: Arc<Place>,
    pub(crate) operation: Arc<Operation>,
    pub(crate) envelope: Arc<Envelope>,
    /// By the wall clock.
    pub(crate) received: Duration,
    /// Knows the request's credentials, which the reply may echo.
    pub(crate) scrubber: Arc<Scrubber>,
    /// The call's outcome, once it has ended.
    pub(crate) verdict: Verdict,
    /// The write that the call settled as applied, in case its result never reaches the caller.
    pub(crate) settled: Option<Intent>,
}

/// Errors are kept and logged, so one holds no more of a body than this.
pub(crate) const MAX_ERROR_BYTES: usize = 1 << 20;

impl Meta {
    /// The HTTP status code.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// All of the reply's headers, unparsed.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// A header's first value, unless it is empty or not printable ASCII.
    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        printable(self.headers.get(name)?)
    }

    /// The name of the operation that was called.
    pub fn operation(&self) -> &str {
        &self.operation.name
    }

    /// The attempts made, this one included.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// The key that the call carried, whether the caller's or a generated one.
    pub fn idempotency_key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Whether the server marked this as the stored reply to an earlier attempt.
    pub fn replayed(&self) -> bool {
        let marker = self.operation.idempotency.as_ref().and_then(|i| i.replay_marker.as_deref());
        let value = marker.and_then(|marker| self.header(marker));
        value.is_some_and(|value| value.eq_ignore_ascii_case("true") || matches!(value, "?1" | "1"))
    }

    /// The id that the server gave, or else the one that was sent.
    pub fn request_id(&self) -> Option<&str> {
        self.given_request_id().or_else(|| self.sent_request_id.as_ref()?.to_str().ok())
    }

    /// For events and debug output, since a server may echo a credential there.
    pub(crate) fn request_id_to_show(&self) -> Option<String> {
        self.request_id().map(|id| self.scrubber.text(id.to_owned()))
    }

    pub(crate) fn given_request_id(&self) -> Option<&str> {
        match &self.envelope.request_id {
            Some(name) => self.header(name),
            None => self.header("x-request-id").or_else(|| self.header("request-id")),
        }
    }

    /// How fresh the view was. Give it to another client to read what this call wrote.
    pub fn state_token(&self) -> Option<&str> {
        self.header(self.envelope.state_token.as_ref()?)
    }

    /// The region that answered.
    pub fn region(&self) -> Option<&str> {
        self.header(self.envelope.region.as_ref()?)
    }

    /// The longest wait that `Retry-After` or `retry-after-ms` asks for.
    pub fn retry_after(&self) -> Option<Duration> {
        fields::retry_after(&self.headers, self.received)
    }

    /// The allowances in `RateLimit`, `X-RateLimit-*` and the headers that the contract names.
    pub fn rate_limits(&self) -> Vec<RateLimit> {
        fields::rate_limits(&self.headers, &self.envelope.pacing, self.received)
    }

    /// The metrics of the `Server-Timing` header.
    pub fn server_timing(&self) -> Vec<Timing> {
        fields::server_timing(&self.headers)
    }

    /// The units of work that the server measured.
    pub fn cost(&self) -> Option<f64> {
        fields::cost(&self.headers)
    }

    /// The notice in the `Deprecation` and `Sunset` headers.
    pub fn deprecation(&self) -> Option<Deprecation> {
        fields::deprecation(&self.headers)
    }

    /// Whether the server still supports this version of the SDK, if it says.
    pub fn client_support(&self) -> Option<ClientSupport> {
        fields::client_support(self.headers.get(self.envelope.client_support.as_ref()?)?)
    }

    /// The server's own `traceparent`, where the contract has that field.
    pub fn trace_parent(&self) -> Option<TraceParent> {
        TraceParent::parse(self.header(self.envelope.traceparent.as_ref()?)?)
    }

    /// Whether the call that got this reply wrote anything.
    pub fn outcome(&self) -> crate::Outcome {
        self.verdict.outcome()
    }

    /// Why the outcome is what it is. It is for people, and may change.
    pub fn outcome_reason(&self) -> String {
        self.verdict.to_string()
    }

    /// This reply's body as UTF-8, unless it is not valid in its declared charset.
    pub(crate) fn to_utf8(&self, body: &Bytes) -> Option<Bytes> {
        charset::to_utf8(self.header(CONTENT_TYPE), body)
    }

    /// The start of a body, without credentials, to put in an error.
    pub(crate) fn excerpt(&self, body: &Bytes) -> Bytes {
        // Scrub before truncating, or the cut could leave half of a credential unrecognised.
        let clean = self.scrubber.bytes(body.slice(..body.len().min(2 * MAX_ERROR_BYTES)));
        Bytes::copy_from_slice(&clean[..clean.len().min(MAX_ERROR_BYTES)])
    }
}

fn printable(value: &HeaderValue) -> Option<&str> {
    Some(value.to_str().ok()?.trim()).filter(|text| !text.is_empty())
}

/// Headers are left out, because they may hold cookies.
impl fmt::Debug for Meta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meta")
            .field("status", &self.status)
            .field("attempts", &self.attempts)
            .field("request_id", &self.request_id_to_show())
            .field("region", &self.region())
            .finish_non_exhaustive()
    }
}

/// Every parsed field, the same in every language. The raw headers are not included.
impl Serialize for Meta {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("status", &self.status)?;
        map.serialize_entry("attempts", &self.attempts)?;
        map.serialize_entry("idempotency_key", &self.idempotency_key())?;
        map.serialize_entry("replayed", &self.replayed())?;
        map.serialize_entry("request_id", &self.request_id())?;
        map.serialize_entry("state_token", &self.state_token())?;
        map.serialize_entry("region", &self.region())?;
        map.serialize_entry("rate_limits", &self.rate_limits())?;
        map.serialize_entry("server_timing", &self.server_timing())?;
        map.serialize_entry("cost", &self.cost())?;
        map.serialize_entry("deprecation", &self.deprecation())?;
        map.serialize_entry("client_support", &self.client_support())?;
        map.serialize_entry("trace_parent", &self.trace_parent())?;
        map.end()
    }
}
