//! What went wrong, and the reply that says so.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use surefoot_contract::ErrorCode;

use crate::api::{Api, Operation};
use crate::middleware::set_header;
use crate::routes::RequestId;
use crate::shared::Shared;
use crate::{Conditions, Promise};

/// Why a request failed. The API's description supplies its status and classification.
///
/// It serialises as it is stored under a key: without the request id, which each attempt has anew.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    /// One of the API's codes, or one of the middleware's, such as `not_found`.
    pub code: String,
    /// A sentence for people.
    pub detail: String,
    /// Facts for programs.
    pub params: Map<String, Value>,
    /// In place of the code's own status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip)]
    headers: Vec<(&'static str, String)>,
}

/// A problem in one API's terms.
pub struct Failure<'a> {
    /// What went wrong.
    pub problem: &'a Problem,
    /// What was called, if that is known.
    pub operation: Option<&'a Operation>,
    /// The API's code for it.
    pub code: String,
    /// What that code means.
    pub meaning: ErrorCode,
    /// The status that it comes with.
    pub status: u16,
    /// The id to quote.
    pub request_id: &'a str,
}

/// The reply to a request that failed.
pub struct ErrorReply {
    /// Its status.
    pub status: u16,
    /// Its media type and body, if it has one.
    pub content: Option<(String, Value)>,
    /// Any other header fields.
    pub headers: Vec<(String, String)>,
}

impl Problem {
    /// A problem with nothing but its code and a sentence.
    pub fn new(code: &str, detail: impl Into<String>) -> Self {
        let (code, detail) = (code.into(), detail.into());
        Self { code, detail, params: Map::new(), status: None, headers: Vec::new() }
    }

    /// Names the place and the rule, and never the value, which may be a card number.
    pub fn invalid(field: &str, rule: impl std::fmt::Display) -> Self {
        let place = if field.is_empty() { "The body".into() } else { format!("`{field}`") };
        Self::new("invalid_request", format!("{place} {rule}.")).with("field", field)
    }

    /// There is no such thing with the id that was given.
    pub fn not_found(what: &str) -> Self {
        Self::new("not_found", format!("This region has no {what} with this id."))
    }

    /// The path takes only these methods.
    pub fn method_not_allowed(allowed: &[impl AsRef<str>]) -> Self {
        let allowed = allowed.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
        Self::new("method_not_allowed", format!("This path takes {allowed}."))
            .with_header("allow", allowed)
    }

    /// The server itself failed.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new("internal_error", format!("The sandbox failed: {cause}."))
    }

    /// Adds to its `params`.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.params.insert(name.into(), value.into());
        self
    }

    pub(crate) fn with_header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    /// Asks for a wait.
    pub fn retry_after(self, seconds: u64) -> Self {
        self.with_header("retry-after", seconds)
    }

    /// The seconds that it asks the caller to wait.
    pub fn wait(&self) -> Option<u64> {
        self.headers.iter().find(|(name, _)| *name == "retry-after")?.1.parse().ok()
    }

    /// For a request that reached no operation.
    pub(crate) fn respond(&self, shared: &Shared, RequestId(id): &RequestId) -> Response {
        let failure = Failure::new(&shared.api, None, self, id);
        shared.explain(&shared.conditions(), failure).into_response()
    }
}

impl<'a> Failure<'a> {
    /// Looks the problem up in the API's description.
    pub fn new(
        api: &Api,
        operation: Option<&'a Operation>,
        problem: &'a Problem,
        request_id: &'a str,
    ) -> Self {
        let (code, meaning) = api.code(operation, problem);
        let status = meaning.status.unwrap_or(500);
        Self { problem, operation, code, meaning, status, request_id }
    }

    /// As problem details (RFC 9457).
    pub fn details(&self) -> Value {
        let reason = StatusCode::from_u16(self.status).ok().and_then(|it| it.canonical_reason());
        json!({
            "type": format!("urn:surefoot:problem:{}", self.code),
            "title": self.meaning.description.as_deref().or(reason).unwrap_or("Error"),
            "status": self.status,
            "detail": self.problem.detail,
            "code": self.code,
            "retryable": self.meaning.retryable,
            "fault": self.meaning.fault,
            "request_id": self.request_id,
            "params": self.problem.params,
        })
    }

    /// A reply of problem details.
    pub fn reply(&self) -> ErrorReply {
        let content = Some(("application/problem+json".into(), self.details()));
        ErrorReply { status: self.status, content, headers: Vec::new() }
    }
}

impl Shared {
    pub fn explain(&self, conditions: &Conditions, mut failure: Failure) -> ErrorReply {
        if conditions.breaks(Promise::ErrorStatus, failure.operation) {
            failure.status = match failure.status {
                kept @ (401 | 409) => kept,
                400 => 422,
                _ => 400,
            };
        }
        let mut reply = self.service.explain(&failure, conditions);
        let own = failure.problem.headers.iter();
        reply.headers.extend(own.map(|(name, value)| ((*name).into(), value.clone())));
        let advice = self.api.contract.errors.retry_header.as_ref().zip(failure.meaning.retryable);
        reply.headers.extend(advice.map(|(name, retry)| (name.clone(), retry.to_string())));
        reply
    }
}

impl IntoResponse for ErrorReply {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_GATEWAY);
        let mut response = status.into_response();
        if let Some((media_type, body)) = self.content {
            *response.body_mut() = match body {
                Value::String(text) if !media_type.contains("json") => text.into(),
                body => body.to_string().into(),
            };
            set_header(&mut response, "content-type", &media_type);
        }
        for (name, value) in &self.headers {
            set_header(&mut response, name, value);
        }
        response
    }
}

macro_rules! internal {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Problem {
            fn from(cause: $cause) -> Self {
                Self::internal(cause)
            }
        }
    )*};
}
internal!(rusqlite::Error, std::io::Error, serde_json::Error, csv::Error);
