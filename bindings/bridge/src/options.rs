//! The one options record, for a client, a copy or a call.

use std::collections::BTreeMap;
use std::time::Duration;

use surefoot::contract::read::{self, FromJson, Json};
use surefoot::contract::{RetryClass, from_json, record};
use surefoot::{Error, Options, RetryPolicy};

use crate::record::{Values, invalid, map_of};

/// A number of milliseconds, which may have a fraction.
#[derive(Clone, Copy)]
pub(crate) struct Millis(pub Duration);

impl TryFrom<f64> for Millis {
    type Error = &'static str;

    fn try_from(millis: f64) -> Result<Self, Self::Error> {
        if millis.is_nan() || millis < 0.0 {
            return Err("a time cannot be negative");
        }
        Ok(Self(Duration::try_from_secs_f64(millis / 1000.0).unwrap_or(Duration::MAX)))
    }
}

impl FromJson for Millis {
    fn blank() -> Self {
        Self(Duration::ZERO)
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        *self = json.parse::<f64>()?.try_into().map_err(read::refuse)?;
        Ok(())
    }
}

/// Null is the same as absent throughout.
pub(crate) struct Record {
    deadline_ms: Option<Millis>,
    attempt_timeout_ms: Option<Millis>,
    idle_timeout_ms: Option<Millis>,
    retry: Option<Retry>,
    tenant: Option<String>,
    pub headers: Option<BTreeMap<String, String>>,
    /// The parameters that the API sets once on the client, by their names in the request.
    parameters: Option<Values>,
    state_token: Option<String>,
    trace_parent: Option<String>,
    trace_state: Option<String>,
    max_reply_bytes: Option<usize>,
    max_event_bytes: Option<usize>,
    provoke: Option<String>,
    strict: Option<bool>,

    // Only one call can have these.
    pub idempotency_key: Option<String>,
    pub retry_class: Option<RetryClass>,
    /// Query parameters that the document does not declare.
    pub query: Option<Values>,
    /// An exported cursor or checkpoint, for pages and streams to start at.
    pub cursor: Option<String>,
}

record! {
    Record;
    required:;
    optional: deadline_ms, attempt_timeout_ms, idle_timeout_ms, retry, tenant, headers, parameters,
        state_token, trace_parent, trace_state, max_reply_bytes, max_event_bytes, provoke, strict,
        idempotency_key, retry_class, query, cursor;
    others: Refused;
}

struct Retry {
    max_attempts: Option<u32>,
    base_ms: Option<Millis>,
    cap_ms: Option<Millis>,
}

record! {
    Retry;
    required:;
    optional: max_attempts, base_ms, cap_ms;
    others: Refused;
}

impl Record {
    /// Reads, from a record that will not parse, the members that identify its write. The error's
    /// outcome depends on them.
    pub(crate) fn salvage(json: &str) -> Self {
        fn read<T: FromJson>(json: &String) -> Option<T> {
            from_json(json.as_bytes()).ok()
        }
        // A number cannot be a key, but whoever gave one meant it as one.
        let text = |json: &String| {
            let is_number = json.starts_with(|first: char| first.is_ascii_digit());
            read(json).or_else(|| is_number.then(|| json.clone()))
        };
        let Values(members) = from_json(json.as_bytes()).unwrap_or_default();
        Self {
            idempotency_key: members.get("idempotency_key").and_then(text),
            tenant: members.get("tenant").and_then(text),
            retry_class: members.get("retry_class").and_then(read),
            headers: members.get("headers").and_then(read).map(|Values(headers)| {
                map_of(headers.into_iter().filter_map(|(name, json)| Some((name, text(&json)?))))
            }),
            parameters: members.get("parameters").and_then(read),
            ..Self::blank()
        }
    }

    /// The options of a client or a copy.
    pub(crate) fn for_client(self) -> Result<Options, Error> {
        let per_call = [
            ("idempotency_key", self.idempotency_key.is_some()),
            ("retry_class", self.retry_class.is_some()),
            ("query", self.query.is_some()),
            ("cursor", self.cursor.is_some()),
        ];
        match per_call.into_iter().find(|(_, given)| *given) {
            Some((name, _)) => Err(invalid(format!("`{name}` belongs to one call; give it there"))),
            None => Ok(self.shared()),
        }
    }

    /// The options that can be inherited.
    pub(crate) fn shared(self) -> Options {
        let time = |millis: Option<Millis>| millis.map(|Millis(time)| time);
        let retry = self.retry.map(|retry| {
            let usual = RetryPolicy::default();
            RetryPolicy {
                max_attempts: retry.max_attempts.unwrap_or(usual.max_attempts),
                base: time(retry.base_ms).unwrap_or(usual.base),
                cap: time(retry.cap_ms).unwrap_or(usual.cap),
            }
        });
        let mut options = Options::new();
        for (name, value) in self.headers.unwrap_or_default() {
            options = options.header(name, value);
        }
        for (name, json) in self.parameters.unwrap_or_default().0 {
            options = options.parameter_json(name, json);
        }
        let trace = self.trace_parent.map(|parent| (parent, self.trace_state));
        options
            .given(time(self.deadline_ms), Options::deadline)
            .given(time(self.attempt_timeout_ms), Options::attempt_timeout)
            .given(time(self.idle_timeout_ms), Options::idle_timeout)
            .given(retry, Options::retry)
            .given(self.tenant, Options::tenant)
            .given(self.state_token, Options::state_token)
            .given(trace, |options, (parent, state)| options.trace_context(parent, state))
            .given(self.max_reply_bytes, Options::max_reply_bytes)
            .given(self.max_event_bytes, Options::max_event_bytes)
            .given(self.provoke, Options::provoke)
            .given(self.strict, Options::strict)
    }
}

/// Calls a builder's method only for a value that was given.
pub(crate) trait Given: Sized {
    /// Inlined, a chain of these copies the builder field by field, at a kilobyte for each.
    #[cfg_attr(target_family = "wasm", inline(never))]
    fn given<T>(self, value: Option<T>, set: fn(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<T> Given for T {}
