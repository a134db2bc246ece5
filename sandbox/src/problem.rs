//! Errors as problem details. The document supplies each code's status and classification.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use surefoot_contract::{CodeRole, ErrorCode};

use crate::document::API;
use crate::middleware::set_header;
use crate::routes::RequestId;

/// Serialises as it is stored under a key: without the request id, which each attempt has anew.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub code: String,
    pub detail: String,
    params: Map<String, Value>,
    #[serde(skip)]
    headers: Vec<(&'static str, String)>,
}

impl Problem {
    pub fn new(code: &str, detail: impl Into<String>) -> Self {
        debug_assert!(API.contract.errors.codes.contains_key(code), "{code} is not declared");
        Self { code: code.into(), detail: detail.into(), params: Map::new(), headers: Vec::new() }
    }

    /// Names the place and the rule, and never the value, which may be a card number.
    pub fn invalid(field: &str, rule: impl std::fmt::Display) -> Self {
        let place = if field.is_empty() { "The body".into() } else { format!("`{field}`") };
        Self::new("invalid_request", format!("{place} {rule}.")).with("field", field)
    }

    pub fn not_found(what: &str) -> Self {
        Self::new("not_found", format!("This region has no {what} with this id."))
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new("internal_error", format!("The sandbox failed: {cause}."))
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.params.insert(name.into(), value.into());
        self
    }

    pub fn with_header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        self.with_header("retry-after", seconds)
    }

    fn declared(&self) -> ErrorCode {
        API.contract.code(&self.code)
    }

    pub fn status(&self) -> u16 {
        self.declared().status.unwrap_or(500)
    }

    /// Whether this is a request's result, to be kept under its key.
    pub fn is_stored(&self) -> bool {
        self.declared().role == Some(CodeRole::Stored)
    }

    pub fn to_json(&self, request_id: &str) -> Value {
        let declared = self.declared();
        json!({
            "type": format!("urn:surefoot:problem:{}", self.code),
            "title": declared.description,
            "status": declared.status,
            "detail": self.detail,
            "code": self.code,
            "retryable": declared.retryable,
            "fault": declared.fault,
            "request_id": request_id,
            "params": self.params,
        })
    }

    pub fn respond(&self, RequestId(id): &RequestId) -> Response {
        let status = StatusCode::from_u16(self.status()).unwrap_or(StatusCode::BAD_GATEWAY);
        let mut response = (status, self.to_json(id).to_string()).into_response();
        set_header(&mut response, "content-type", "application/problem+json");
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
