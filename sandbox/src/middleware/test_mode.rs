//! Test mode: the failure that a test credential asks for.

use std::time::Duration;

use axum::http::HeaderMap;
use surefoot_contract::CodeRole::{InProgress, Overload, Quota};

use super::envelope;
use crate::api::Api;
use crate::identity::{self, Caller};
use crate::problem::Problem;

/// A declared error code, one of the document's named failures, or nothing.
#[derive(Default)]
pub struct TestFailure(Option<String>);

pub fn header(api: &Api) -> Option<&str> {
    api.contract.test_mode.as_ref().map(|mode| mode.header.as_str())
}

impl TestFailure {
    pub fn read(api: &Api, headers: &HeaderMap, caller: &Caller) -> Result<Self, Problem> {
        let Some(mode) = &api.contract.test_mode else { return Ok(Self(None)) };
        let Some(asked) = envelope::single(headers, &mode.header)? else { return Ok(Self(None)) };
        if !caller.test {
            let detail = format!("Only a test credential may send `{}`.", mode.header);
            return Err(Problem::new("permission_denied", detail).with("field", &*mode.header));
        }
        let mut known = mode.failures.keys().chain(api.contract.errors.codes.keys());
        known.find(|name| *name == asked).map(|name| Self(Some(name.clone()))).ok_or_else(|| {
            let named: Vec<_> = mode.failures.keys().map(String::as_str).collect();
            let rule = format!("must be a declared error code, or {}", named.join(", "));
            Problem::invalid(&mode.header, rule)
        })
    }

    pub fn name(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub fn is(&self, name: &str) -> bool {
        self.name() == Some(name)
    }

    pub fn delay(&self) -> Duration {
        Duration::from_secs(if self.is("slow") { 2 } else { 0 })
    }

    /// The error asked for, with the headers that the real one has.
    pub fn problem(&self, api: &Api) -> Option<Problem> {
        const DETAIL: &str = "Test mode provoked this error.";
        let code = self.name().filter(|code| api.contract.errors.codes.contains_key(*code))?;
        let meaning = api.contract.code(code);
        let mut problem = match meaning.role {
            Some(Quota | Overload | InProgress) => Problem::new(code, DETAIL).retry_after(1),
            _ if meaning.status == Some(401) => {
                identity::challenge(api, Some("invalid_token"), DETAIL)
            }
            _ => Problem::new(code, DETAIL),
        };
        problem.code = code.into();
        Some(problem)
    }
}
