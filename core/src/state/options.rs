//! Settings that a client, a copy of it, or one call can each have.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderName;

use crate::host::platform::{Callback, MaybeSend, MaybeSync};
use crate::observe::trace::{TraceContext, Tracer};
use crate::wire::json;
use crate::wire::secrets::is_secret_header;
use crate::{Cancel, RetryPolicy};

/// Settings for calls. What is not set is inherited: a call's from its client, a copy's from the
/// original.
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) deadline: Option<Duration>,
    pub(crate) attempt_timeout: Option<Duration>,
    idle_timeout: Option<Duration>,
    retry: Option<RetryPolicy>,
    pub(crate) tenant: Option<Arc<str>>,
    pub(crate) headers: Vec<(String, String)>,
    /// Names, and values as JSON. Of two with one name, the later counts.
    pub(crate) parameters: Vec<(String, String)>,
    pub(crate) state_token: Option<String>,
    pub(crate) trace: Option<TraceContext>,
    pub(crate) tracer: Option<Arc<dyn Tracer>>,
    pub(crate) cancel: Vec<Cancel>,
    max_reply_bytes: Option<usize>,
    max_event_bytes: Option<usize>,
    pub(crate) provoke: Option<String>,
    strict: Option<bool>,
    pub(crate) on_progress: Option<Arc<dyn Callback<Progress>>>,
}

/// How far a transfer has come. A retry starts again from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Progress {
    /// Whether it is the request's body or the reply's.
    pub direction: Direction,
    /// How many have been transferred so far.
    pub bytes: u64,
    /// `None` if the length is not known.
    pub total: Option<u64>,
}

/// Which way a transfer goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// A request's body.
    Upload,
    /// A reply's body.
    Download,
}

impl Options {
    /// Options that inherit everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// The time for a whole call: discovery, credentials, every attempt, every sleep and the
    /// body. The default is 60 s, except for streams and file transfers, which have none.
    #[doc(alias = "timeout")]
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// The time for each attempt. By default an attempt stays open until the deadline, and a slow
    /// first one gets a second beside it where that is harmless.
    pub fn attempt_timeout(mut self, timeout: Duration) -> Self {
        self.attempt_timeout = Some(timeout);
        self
    }

    /// How long a stream or file transfer may make no progress. The default is 60 s.
    pub fn idle_timeout(mut self, timeout: Duration) -> Self {
        self.idle_timeout = Some(timeout);
        self
    }

    /// How often and how soon a failed attempt is retried.
    #[doc(alias = "max_retries")]
    pub fn retry(mut self, policy: RetryPolicy) -> Self {
        self.retry = Some(policy);
        self
    }

    /// The tenant to act for, where the contract has a tenant header.
    pub fn tenant(mut self, tenant: impl Into<String>) -> Self {
        self.tenant = Some(tenant.into().into());
        self
    }

    /// A header for every request, in place of an inherited one with that name.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let name = name.into();
        self.headers.retain(|(held, _)| !held.eq_ignore_ascii_case(&name));
        self.headers.push((name, value.into()));
        self
    }

    /// The value of a parameter that the API sets once on the client, such as an account id, by its
    /// name in the request. A call's own argument comes before it.
    pub fn parameter(self, name: impl Into<String>, value: impl fmt::Display) -> Self {
        self.parameter_json(name, json::quote(&value.to_string()))
    }

    /// As [`parameter`](Self::parameter), with the value as JSON text.
    pub fn parameter_json(mut self, name: impl Into<String>, json: impl Into<String>) -> Self {
        self.parameters.push((name.into(), json.into()));
        self
    }

    /// Asks for a view at least as fresh as an earlier reply's, perhaps one to another process.
    pub fn state_token(mut self, token: impl Into<String>) -> Self {
        self.state_token = Some(token.into());
        self
    }

    /// The caller's `traceparent` and `tracestate`, passed on where the contract has those fields.
    pub fn trace_context(mut self, parent: impl Into<String>, state: Option<String>) -> Self {
        self.trace = Some(TraceContext { parent: parent.into(), state });
        self
    }

    /// Makes the span of each request, in place of the `tracing` crate.
    pub fn tracer(mut self, tracer: impl Tracer) -> Self {
        self.tracer = Some(Arc::new(tracer));
        self
    }

    /// One more way to cancel. Inherited ones still work.
    pub fn cancel(mut self, cancel: Cancel) -> Self {
        self.cancel.push(cancel);
        self
    }

    /// The most that a buffered reply may hold, after decompression. The default is 64 MiB.
    pub fn max_reply_bytes(mut self, bytes: usize) -> Self {
        self.max_reply_bytes = Some(bytes);
        self
    }

    /// The most that one event of a stream may hold. The default is 16 MiB.
    pub fn max_event_bytes(mut self, bytes: usize) -> Self {
        self.max_event_bytes = Some(bytes);
        self
    }

    /// Asks a server in test mode for a declared failure or error code.
    pub fn provoke(mut self, failure: impl Into<String>) -> Self {
        self.provoke = Some(failure.into());
        self
    }

    /// Fails on a reply that departs from its schema, where the default is to report an event.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = Some(strict);
        self
    }

    /// Follows uploads and downloads.
    pub fn on_progress(
        mut self,
        callback: impl Fn(&Progress) + MaybeSend + MaybeSync + 'static,
    ) -> Self {
        self.on_progress = Some(Arc::new(callback));
        self
    }

    /// These settings, with the gaps filled from `inherited`.
    pub(crate) fn over(self, inherited: &Self) -> Self {
        let merged = Self {
            deadline: self.deadline.or(inherited.deadline),
            attempt_timeout: self.attempt_timeout.or(inherited.attempt_timeout),
            idle_timeout: self.idle_timeout.or(inherited.idle_timeout),
            retry: self.retry.or(inherited.retry),
            tenant: self.tenant.or_else(|| inherited.tenant.clone()),
            headers: inherited.headers.clone(),
            parameters: joined(&inherited.parameters, self.parameters),
            state_token: self.state_token.or_else(|| inherited.state_token.clone()),
            trace: self.trace.or_else(|| inherited.trace.clone()),
            tracer: self.tracer.or_else(|| inherited.tracer.clone()),
            cancel: joined(&inherited.cancel, self.cancel),
            max_reply_bytes: self.max_reply_bytes.or(inherited.max_reply_bytes),
            max_event_bytes: self.max_event_bytes.or(inherited.max_event_bytes),
            provoke: self.provoke.or_else(|| inherited.provoke.clone()),
            strict: self.strict.or(inherited.strict),
            on_progress: self.on_progress.or_else(|| inherited.on_progress.clone()),
        };
        self.headers.into_iter().fold(merged, |merged, (name, value)| merged.header(name, value))
    }

    /// What holds for a call that the client makes for itself, on behalf of any number of callers.
    pub(crate) fn for_bootstrap(&self) -> Self {
        Self {
            deadline: self.deadline,
            attempt_timeout: self.attempt_timeout,
            retry: self.retry,
            tracer: self.tracer.clone(),
            ..Self::default()
        }
    }

    /// The values of the headers that look like credentials.
    pub(crate) fn secret_headers(&self) -> impl Iterator<Item = &str> {
        let is_secret = |name| HeaderName::try_from(name).is_ok_and(|name| is_secret_header(&name));
        let secret = self.headers.iter().filter(move |(name, _)| is_secret(name.as_str()));
        secret.map(|(_, value)| value.as_str())
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.iter().any(Cancel::is_cancelled)
    }

    pub(crate) fn idle_limit(&self) -> Duration {
        self.idle_timeout.unwrap_or(Duration::from_secs(60))
    }

    pub(crate) fn retry_policy(&self) -> RetryPolicy {
        self.retry.unwrap_or_default()
    }

    pub(crate) fn reply_limit(&self) -> usize {
        self.max_reply_bytes.unwrap_or(64 << 20)
    }

    pub(crate) fn event_limit(&self) -> usize {
        self.max_event_bytes.unwrap_or(16 << 20)
    }

    pub(crate) fn is_strict(&self) -> bool {
        self.strict.unwrap_or(false)
    }
}

fn joined<T: Clone>(inherited: &[T], mut own: Vec<T>) -> Vec<T> {
    if inherited.is_empty() {
        return own;
    }
    let mut all = inherited.to_vec();
    all.append(&mut own);
    all
}

/// Headers are left out, because they may hold credentials.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("deadline", &self.deadline)
            .field("retry", &self.retry)
            .field("tenant", &self.tenant)
            .finish_non_exhaustive()
    }
}
