//! The facts about a call that arrive in its headers.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use surefoot_contract::EnvelopeField::{self, *};

use super::test_mode::{self, TestFailure};
use crate::Conditions;
use crate::document::{API, Operation};
use crate::identity::Caller;
use crate::problem::Problem;

pub const LAST_EVENT_ID: &str = "Last-Event-ID";
const MAX_KEY_BYTES: usize = 255;
const MAX_REQUEST_ID_BYTES: usize = 128;
/// Enough for a full list of state tokens.
const MAX_ARCHIVED_CHARACTERS: usize = 4096;

#[derive(Default)]
pub struct Envelope {
    pub key: Option<String>,
    pub deadline: Option<Instant>,
    pub test_failure: TestFailure,
}

impl Envelope {
    pub fn read(
        headers: &HeaderMap,
        operation: &Operation,
        caller: &Caller,
        started: Instant,
    ) -> Result<Self, Problem> {
        if field(headers, RequestId)?.is_some_and(|id| !is_request_id(id)) {
            let rule = format!("must have 1 to {MAX_REQUEST_ID_BYTES} visible characters");
            return Err(Problem::invalid(API.header(RequestId), rule));
        }
        let deadline = field(headers, Deadline)?.map(str::parse).transpose().map_err(|_| {
            Problem::invalid(API.header(Deadline), "must be a whole number of milliseconds")
        })?;
        Ok(Self {
            key: key(headers, operation)?,
            deadline: deadline.and_then(|left| started.checked_add(Duration::from_millis(left))),
            test_failure: TestFailure::read(headers, caller)?,
        })
    }

    pub fn check_deadline(&self) -> Result<(), Problem> {
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(deadline_exceeded()),
            _ => Ok(()),
        }
    }
}

pub fn deadline_exceeded() -> Problem {
    Problem::new("deadline_exceeded", "The deadline passed. This attempt changed nothing.")
}

pub fn is_request_id(text: &str) -> bool {
    (1..=MAX_REQUEST_ID_BYTES).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_graphic())
}

fn key_header(operation: &Operation) -> Option<&str> {
    operation.keys.as_ref()?.header.as_deref()
}

fn key(headers: &HeaderMap, operation: &Operation) -> Result<Option<String>, Problem> {
    let Some(name) = key_header(operation) else { return Ok(None) };
    let Some(key) = single(headers, name)? else { return Ok(None) };
    // The IETF temp quotes a key, and most clients do not. Both name the same key.
    let key = key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key);
    if !(1..=MAX_KEY_BYTES).contains(&key.len()) {
        return Err(Problem::invalid(name, format!("must have 1 to {MAX_KEY_BYTES} bytes")));
    }
    Ok(Some(key.into()))
}

/// The header is checked against the credential. It never chooses the tenant.
pub fn verify_tenant(
    headers: &HeaderMap,
    conditions: &Conditions,
    caller: &Caller,
) -> Result<(), Problem> {
    let name = API.header(Tenant);
    let detail = match field(headers, Tenant)? {
        Some(named) if named != caller.tenant => {
            format!("`{name}` is not the credential's tenant.")
        }
        None if conditions.require_tenant => format!("Name the tenant in `{name}`."),
        _ => return Ok(()),
    };
    Err(Problem::new("permission_denied", detail).with("field", name))
}

pub fn field(headers: &HeaderMap, field: EnvelopeField) -> Result<Option<&str>, Problem> {
    single(headers, API.header(field))
}

pub fn single<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>, Problem> {
    let mut values = headers.get_all(name).iter();
    match (values.next(), values.next()) {
        (None, _) => Ok(None),
        (Some(value), None) => str::from_utf8(value.as_bytes())
            .map(Some)
            .map_err(|_| Problem::invalid(name, "must be text")),
        _ => Err(Problem::invalid(name, "must be sent once")),
    }
}

/// Only headers that are known to hold no credential.
pub fn archived(headers: &HeaderMap, operation: Option<&Operation>) -> BTreeMap<String, String> {
    let client = [ClientName, ClientVersion, ClientPlatform];
    let call = [RequestId, Deadline, StateToken, Tenant, Traceparent, Tracestate];
    let names = client.into_iter().chain(call).map(|field| API.header(field));
    let names = names.chain([LAST_EVENT_ID, "User-Agent"]).chain(test_mode::header());
    let entries = names.chain(operation.and_then(key_header)).filter_map(|name| {
        let value = String::from_utf8_lossy(headers.get(name)?.as_bytes());
        Some((name.to_ascii_lowercase(), value.chars().take(MAX_ARCHIVED_CHARACTERS).collect()))
    });
    entries.collect()
}
