//! Lets a page on any origin send and read the whole envelope. Nothing here relies on cookies.

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use surefoot_contract::EnvelopeField::{ClientSupport, Region, RequestId, StateToken};
use surefoot_contract::EnvelopeField::{Traceparent, Tracestate};

use crate::api::Api;

const REGISTERED: &str = "Retry-After, RateLimit, RateLimit-Policy, Server-Timing, Deprecation, \
    Sunset, Link, Location, Date, DPoP-Nonce, WWW-Authenticate, Allow, ETag, Accept-Ranges, \
    Content-Range";

/// The header fields of an API's replies that a page may read.
pub fn exposed(api: &Api) -> HeaderValue {
    let fields = [RequestId, StateToken, Region, ClientSupport, Traceparent, Tracestate];
    let mut names: Vec<_> = fields.into_iter().filter_map(|field| api.header(field)).collect();
    let (pacing, errors) = (&api.contract.pacing, &api.contract.errors);
    let mut declared = vec![&pacing.limit, &pacing.remaining, &pacing.reset, &errors.retry_header];
    for operation in &api.operations {
        declared.extend(operation.idempotency.as_ref().map(|keys| &keys.replay_marker));
        declared.extend(operation.long_running.as_ref().map(|it| &it.lifecycle.url_header));
        if let Some(paging) = &operation.paging {
            declared.push(&paging.next_header);
            declared.extend(paging.backward.as_ref().map(|backward| &backward.next_header));
        }
    }
    for name in declared.into_iter().flatten() {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    names.push(REGISTERED);
    names.join(", ").parse().unwrap_or(HeaderValue::from_static(REGISTERED))
}

pub async fn allow(State(exposed): State<HeaderValue>, request: Request, next: Next) -> Response {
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
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
    headers.insert("timing-allow-origin", HeaderValue::from_static("*"));
    response
}
