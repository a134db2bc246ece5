//! The facts about a call that arrive in its headers.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use serde_json::Value;
use surefoot_contract::EnvelopeField::{self, *};

use super::test_mode::{self, TestFailure};
use crate::Conditions;
use crate::api::{Api, Operation};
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
        api: &Api,
        headers: &HeaderMap,
        operation: &Operation,
        started: Instant,
    ) -> Result<Self, Problem> {
        let name = |field| api.header(field).unwrap_or_default();
        if field(api, headers, RequestId)?.is_some_and(|id| !is_request_id(id)) {
            let rule = format!("must have 1 to {MAX_REQUEST_ID_BYTES} visible characters");
            return Err(Problem::invalid(name(RequestId), rule));
        }
        let deadline =
            field(api, headers, Deadline)?.map(str::parse).transpose().map_err(|_| {
                Problem::invalid(name(Deadline), "must be a whole number of milliseconds")
            })?;
        Ok(Self {
            key: key_in_header(operation, headers)?,
            deadline: deadline.and_then(|left| started.checked_add(Duration::from_millis(left))),
            test_failure: TestFailure::default(),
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

fn key_in_header(operation: &Operation, headers: &HeaderMap) -> Result<Option<String>, Problem> {
    let Some(name) = operation.key_header() else { return Ok(None) };
    let Some(key) = single(headers, name)? else { return Ok(None) };
    // The IETF draft quotes a key, and most clients do not. Both name the same key.
    let key = key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key);
    checked_key(operation, name, key).map(Some)
}

/// An empty field is no key, since some encodings cannot leave a field out.
pub fn key_in_body(operation: &Operation, body: &Value) -> Result<Option<String>, Problem> {
    let place = operation.idempotency.as_ref().and_then(|keys| keys.body.as_ref());
    let Some(place) = place.map(|place| place.as_str()) else { return Ok(None) };
    let key = body.pointer(place).and_then(Value::as_str).filter(|key| !key.is_empty());
    key.map(|key| checked_key(operation, place, key)).transpose()
}

fn checked_key(operation: &Operation, place: &str, key: &str) -> Result<String, Problem> {
    let (length, most, unit) = match operation.idempotency.as_ref().and_then(|it| it.max_length) {
        Some(most) => (key.chars().count(), most as usize, "characters"),
        None => (key.len(), MAX_KEY_BYTES, "bytes"),
    };
    if !(1..=most).contains(&length) {
        return Err(Problem::invalid(place, format!("must have 1 to {most} {unit}")));
    }
    Ok(key.into())
}

/// The header is checked against the credential. It never chooses the tenant.
pub fn verify_tenant(
    api: &Api,
    headers: &HeaderMap,
    conditions: &Conditions,
    caller: &Caller,
) -> Result<(), Problem> {
    let Some(name) = api.header(Tenant) else { return Ok(()) };
    let detail = match single(headers, name)? {
        // A stranger cannot know what its tenant is called here.
        Some(_) if caller.is_stranger => return Ok(()),
        Some(named) if named != caller.tenant => {
            format!("`{name}` is not the credential's tenant.")
        }
        None if conditions.require_tenant => format!("Name the tenant in `{name}`."),
        _ => return Ok(()),
    };
    Err(Problem::new("permission_denied", detail).with("field", name))
}

pub fn field<'a>(
    api: &Api,
    headers: &'a HeaderMap,
    field: EnvelopeField,
) -> Result<Option<&'a str>, Problem> {
    api.header(field).map_or(Ok(None), |name| single(headers, name))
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
pub fn archived(
    api: &Api,
    headers: &HeaderMap,
    operation: Option<&Operation>,
) -> BTreeMap<String, String> {
    let client = [ClientName, ClientVersion, ClientPlatform];
    let call = [RequestId, Deadline, StateToken, Tenant, Traceparent, Tracestate];
    let names = client.into_iter().chain(call).filter_map(|field| api.header(field));
    let names = names.chain([LAST_EVENT_ID, "User-Agent"]).chain(test_mode::header(api));
    let entries = names.chain(operation.and_then(Operation::key_header)).filter_map(|name| {
        let value = String::from_utf8_lossy(headers.get(name)?.as_bytes());
        Some((name.to_ascii_lowercase(), value.chars().take(MAX_ARCHIVED_CHARACTERS).collect()))
    });
    entries.collect()
}
