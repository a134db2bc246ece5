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

/// What is known of a span when its request is sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpanStart {
    /// The method, and the path's template if a document gives one.
    pub name: String,
    /// Such as `http.request.method`. None holds a credential or a query's values.
    pub attributes: Vec<(&'static str, Value)>,
}

/// What is added to a span when it ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpanEnd {
    /// `http.response.status_code` and `error.type`, where they apply.
    pub attributes: Vec<(&'static str, Value)>,
    /// Whether the span's status is `ERROR`. A cancelled request has not failed.
    pub failed: bool,
}

/// An attribute's value.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(untagged)]
pub enum Value {
    /// A string attribute.
    Text(String),
    /// An integer attribute, such as a port or a status.
    Integer(i64),
}

/// The values of W3C's `traceparent` and `tracestate`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceContext {
    /// The value of `traceparent`.
    pub parent: String,
    /// The value of `tracestate`, if there is one.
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
