//! Test mode: the failure that a test credential asks for.

use std::time::Duration;

use axum::http::HeaderMap;

use super::envelope;
use crate::document::API;
use crate::identity::{self, Caller};
use crate::problem::Problem;

/// A declared error code, one of the document's named failures, or nothing.
#[derive(Default)]
pub struct TestFailure(Option<&'static str>);

pub fn header() -> Option<&'static str> {
    API.contract.test_mode.as_ref().map(|mode| mode.header.as_str())
}

impl TestFailure {
    pub fn read(headers: &HeaderMap, caller: &Caller) -> Result<Self, Problem> {
        let Some(mode) = &API.contract.test_mode else { return Ok(Self(None)) };
        let Some(asked) = envelope::single(headers, &mode.header)? else { return Ok(Self(None)) };
        if !caller.test {
            let detail = format!("Only a test credential may send `{}`.", mode.header);
            return Err(Problem::new("permission_denied", detail).with("field", &*mode.header));
        }
        let mut known = mode.failures.keys().chain(API.contract.errors.codes.keys());
        known.find(|name| *name == asked).map(|name| Self(Some(name))).ok_or_else(|| {
            let named: Vec<_> = mode.failures.keys().map(String::as_str).collect();
            let rule = format!("must be a declared error code, or {}", named.join(", "));
            Problem::invalid(&mode.header, rule)
        })
    }

    pub fn name(&self) -> Option<&'static str> {
        self.0
    }

    pub fn is(&self, name: &str) -> bool {
        self.0 == Some(name)
    }

    pub fn delay(&self) -> Duration {
        Duration::from_secs(if self.is("slow") { 2 } else { 0 })
    }

    /// The error asked for, with the headers that the real one has.
    pub fn problem(&self) -> Option<Problem> {
        const DETAIL: &str = "Test mode provoked this error.";
        let code = self.0.filter(|code| API.contract.errors.codes.contains_key(*code))?;
        Some(match code {
            "unauthenticated" => identity::challenge(Some("invalid_token"), DETAIL),
            "quota_exceeded" | "overloaded" | "idempotency_in_progress" => {
                Problem::new(code, DETAIL).retry_after(1)
            }
            _ => Problem::new(code, DETAIL),
        })
    }
}
