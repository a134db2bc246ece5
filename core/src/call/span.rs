//! The span of one request: what it says, and how its context reaches the server.

use http::{HeaderValue, Method};
use surefoot_rules::Hop;

use super::{Call, Setup};
use crate::host::transport::HttpRequest;
use crate::observe::trace::{Span, SpanEnd, SpanStart, Tracer, Value};
use crate::util::parts::{Part, Tracing};
use crate::wire::fields::TraceParent;
use crate::{ErrorKind, Url};

const KNOWN_METHODS: [&str; 10] =
    ["CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"];

/// Ends its span when dropped, so that an abandoned call leaves none open.
pub(super) struct RequestSpan(Option<Box<dyn Span>>);

impl Call {
    /// `url` is the request's, before any credential was added.
    pub(super) fn start_span(
        &mut self,
        setup: &Setup,
        url: &Url,
        hop: Hop,
        request: &mut HttpRequest,
    ) -> RequestSpan {
        let resends = self.requests;
        self.requests += 1;
        let Some(tracer) = self.tracer() else { return RequestSpan(None) };
        Tracing::run(|| self.trace(tracer, setup, url, hop, request, resends))
    }

    fn trace(
        &self,
        tracer: &dyn Tracer,
        setup: &Setup,
        url: &Url,
        hop: Hop,
        request: &mut HttpRequest,
        resends: u32,
    ) -> RequestSpan {
        let envelope = &self.context.shared.envelope;
        let mut start = self.describe(&request.method, url, *url == setup.url);
        if resends > 0 {
            start.attributes.push(("http.request.resend_count", i64::from(resends).into()));
        }
        let id = envelope.request_id.as_ref().and_then(|name| request.headers.get(name));
        let id = id.and_then(|id| id.to_str().ok());
        start.attributes.extend(id.map(|id| ("surefoot.request_id", id.into())));
        let span = tracer.start(&start);

        // This span becomes the server's parent, unless the application set the `traceparent`
        // header itself.
        if let Some(name) = &envelope.traceparent
            && !hop.cross_origin
            && self.has_envelope(&setup.url)
            && !self.message.headers.contains_key(name)
            && let Some(context) = span.context()
            && let Some(parent) = TraceParent::parse(&context.parent)
        {
            request.headers.insert(name, parent.to_header());
            if let Some(name) = &envelope.tracestate {
                let state = context.state.filter(|state| !state.is_empty());
                match state.and_then(|state| HeaderValue::try_from(state).ok()) {
                    Some(state) => request.headers.insert(name, state),
                    None => request.headers.remove(name),
                };
            }
        }
        RequestSpan(Some(span))
    }

    pub(super) fn tracer(&self) -> Option<&dyn Tracer> {
        let given = self.context.options.tracer.as_deref();
        #[cfg(feature = "tracing")]
        let given = given.or_else(crate::observe::trace::tracing::default_tracer);
        given
    }

    fn describe(&self, method: &Method, url: &Url, is_first_url: bool) -> SpanStart {
        let (operation, method) = (&self.operation, method.as_str());
        let is_known = KNOWN_METHODS.contains(&method);
        let template = (self.has_template && is_first_url)
            .then(|| operation.path.split('?').next().unwrap_or_default());
        let verb = if is_known { method } else { "HTTP" };
        let name = template.map_or_else(|| verb.to_owned(), |path| format!("{verb} {path}"));

        // The URL of an operation with sensitive fields is not stored, so it is not traced either.
        let full = match operation.is_sensitive() {
            true => [url.origin(), template.unwrap_or("/")].concat(),
            false => without_values(url),
        };
        let mut attributes = vec![
            ("http.request.method", if is_known { method } else { "_OTHER" }.into()),
            ("server.address", url.host().trim_matches(['[', ']']).into()),
            ("server.port", i64::from(url.port()).into()),
            ("url.full", Value::Text(full)),
            ("surefoot.operation", operation.name.as_str().into()),
        ];
        attributes.extend(template.map(|path| ("url.template", path.into())));
        attributes.extend((!is_known).then(|| ("http.request.method_original", method.into())));
        SpanStart { name, attributes }
    }
}

impl RequestSpan {
    /// Ends the span with the reply's status, or with why none came.
    pub(super) fn end(mut self, result: Result<u16, ErrorKind>) {
        if let Some(span) = self.0.take() {
            Tracing::run(|| Self::finish(span, result));
        }
    }

    fn finish(span: Box<dyn Span>, result: Result<u16, ErrorKind>) {
        let error = match result {
            Ok(..400) | Err(ErrorKind::Cancelled) => None,
            Ok(status) => Some(status.to_string()),
            Err(kind) => serde_json::to_string(&kind).ok().map(|name| name.replace('"', "")),
        };
        let status = result.ok().map(|code| ("http.response.status_code", i64::from(code).into()));
        let failed = error.is_some();
        let error = error.map(|error| ("error.type", Value::Text(error)));
        span.end(&SpanEnd { attributes: status.into_iter().chain(error).collect(), failed });
    }
}

impl Drop for RequestSpan {
    fn drop(&mut self) {
        if let Some(span) = self.0.take() {
            span.end(&SpanEnd::default());
        }
    }
}

/// Any value in a query may be a signature, a cursor or somebody's address.
fn without_values(url: &Url) -> String {
    let Some((path, query)) = url.as_str().split_once('?') else { return url.as_str().to_owned() };
    let pairs = query.split('&').map(|pair| match pair.split_once('=') {
        Some((name, _)) => format!("{name}=REDACTED"),
        None => "REDACTED".to_owned(),
    });
    format!("{path}?{}", pairs.collect::<Vec<_>>().join("&"))
}
