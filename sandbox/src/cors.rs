//! Lets a page on any origin send and read the whole envelope. Nothing here relies on cookies.

use std::sync::LazyLock;

use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use surefoot_contract::EnvelopeField::{ClientSupport, Region, RequestId, StateToken};
use surefoot_contract::EnvelopeField::{Traceparent, Tracestate};

use crate::document::API;

const REGISTERED: &str = "Retry-After, RateLimit, RateLimit-Policy, Server-Timing, Deprecation, \
    Sunset, Link, Location, Date, DPoP-Nonce, WWW-Authenticate, Allow, ETag, Accept-Ranges, \
    Content-Range";

static EXPOSED: LazyLock<HeaderValue> = LazyLock::new(|| {
    let fields = [RequestId, StateToken, Region, ClientSupport, Traceparent, Tracestate];
    let mut names: Vec<_> = fields.into_iter().map(|field| API.header(field)).collect();
    names.extend(API.operations.iter().filter_map(|op| op.keys.as_ref()?.replay_marker.as_deref()));
    names.dedup();
    names.push(REGISTERED);
    names.join(", ").parse().expect("the document's header names are valid")
});

pub async fn allow(request: Request, next: Next) -> Response {
    let asked = request.headers();
    let method = asked.get(header::ACCESS_CONTROL_REQUEST_METHOD);
    let mut response = match method.filter(|_| request.method() == Method::OPTIONS) {
        Some(method) => {
            let mut response = StatusCode::NO_CONTENT.into_response();
            let headers = response.headers_mut();
            headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, method.clone());
            // Named one by one, because `*` does not cover `Authorization`.
            for names in asked.get_all(header::ACCESS_CONTROL_REQUEST_HEADERS) {
                headers.append(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
            }
            headers.insert(header::ACCESS_CONTROL_MAX_AGE, 7200.into());
            response
        }
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, EXPOSED.clone());
    headers.insert("timing-allow-origin", HeaderValue::from_static("*"));
    response
}
