//! One span for each HTTP request, by OpenTelemetry's conventions for HTTP clients.
//!
//! The core names the span and its attributes. A [`Tracer`] hands them to a tracing library.

#[cfg(feature = "tracing")]
pub(crate) mod tracing;

#[cfg(feature = "tracing")]
pub use self::tracing::TracingSpans;
use crate::host::platform::{MaybeSend, MaybeSync};

/// Makes spans in the application's tracing library.
pub trait Tracer: MaybeSend + MaybeSync + 'static {
    /// Starts a span of the kind `CLIENT`, just before the request is sent.
    fn start(&self, start: &SpanStart) -> Box<dyn Span>;
}

/// A span that has started. It is always ended, even if its call is dropped.
pub trait Span: MaybeSend + MaybeSync {
    /// What the server should take as its parent. It is sent where the contract has the fields.
    fn context(&self) -> Option<TraceContext> {
        None
    }

    /// Ends the span, when the reply's headers have arrived or the request has failed.
    fn end(self: Box<Self>, end: &SpanEnd);
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpanStart {
    /// The method, and the path's template if a document gives one.
    pub name: String,
    pub attributes: Vec<(&'static str, Value)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpanEnd {
    pub attributes: Vec<(&'static str, Value)>,
    /// Whether the span's status is `ERROR`. A cancelled request has not failed.
    pub failed: bool,
}

/// An attribute's value.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(untagged)]
pub enum Value {
    Text(String),
    Integer(i64),
}

/// The values of W3C's `traceparent` and `tracestate`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceContext {
    pub parent: String,
    pub state: Option<String>,
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}
