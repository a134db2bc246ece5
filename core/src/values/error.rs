//! How a call fails. Every error says what went wrong and whether the write happened.

use std::fmt;
use std::ops::Deref;
use std::time::Duration;

use bytes::Bytes;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;
use surefoot_rules::{Doubt, Verdict};

use crate::contract::{Fault, Operation, RetryClass};
use crate::wire::secrets::template;
use crate::{Cursor, ErrorKind, Intent, Invalid, Meta, Outcome, Region, StopReason, Violation};

/// A failed call. Both variants dereference to the [`Failure`].
#[derive(Clone, Debug)]
pub enum Error {
    /// There is no write to resume: nothing was written, or it was and the reply is unusable.
    /// Only an operation id that the server has not confirmed leaves the outcome unknown here.
    Failed(Box<Failure>),
    /// The server may have done the write. Resolve it with
    /// [`Client::resume`](crate::Client::resume).
    UnknownOutcome(Box<UnknownOutcomeError>),
}

/// A write that may have happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnknownOutcomeError {
    /// Give it to [`Client::resume`](crate::Client::resume), now or after an export.
    pub intent: Intent,
    /// What went wrong last.
    pub failure: Failure,
}

/// The facts of a failed call.
#[derive(Clone)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong last.
    pub kind: ErrorKind,
    /// Whether the write happened. [`outcome_reason`](Self::outcome_reason) says how that is known.
    pub outcome: Outcome,
    verdict: Verdict,
    /// The outcome is unknown, yet the application may handle the error by its `kind`, even by
    /// making the call again: nothing that this call saw suggests that the write ran.
    pub catchable_by_kind: bool,
    /// For people; it may change at any time.
    pub message: String,
    /// Empty when the failure is not of a call.
    pub operation: String,
    /// The call's HTTP method. `None` when the failure is not of a call.
    pub method: Option<String>,
    /// What the call's path is under: the client's base URL, or that of its region or operation.
    /// It has no query and no final slash.
    pub base_url: Option<String>,
    /// The path as the document has it, such as `/payments/{id}`. The real path may hold a secret,
    /// so a call without a document has none.
    pub path_template: Option<String>,
    /// How many were sent, which may be none.
    pub attempts: u32,
    /// Why no further attempt was made.
    pub stop: StopReason,
    /// The key that the call carried, whether the caller's or a generated one.
    pub idempotency_key: Option<String>,
    /// `None` if no reply came.
    pub status: Option<u16>,
    /// The server's stable error code.
    pub code: Option<String>,
    /// Whose fault an error is, as the server or the contract says.
    pub fault: Option<Fault>,
    /// The server's structured details.
    pub params: Option<Box<RawValue>>,
    /// What a 4xx reply lists as wrong with the request: the first 20.
    pub violations: Vec<Violation>,
    /// The id that the server gave, or else the one that was sent.
    pub request_id: Option<String>,
    /// The wait that the server asked for.
    pub retry_after: Option<Duration>,
    /// Where [`Client::failover`](crate::Client::failover) could go, when a region is at fault.
    pub alternates: Vec<Region>,
    /// The release from which to resynchronise a change feed.
    pub release: Option<String>,
    /// For an item or event that would not decode: the cursor that gives it again.
    pub cursor_before: Option<Cursor>,
    /// For an item or event that would not decode: the cursor that goes on without it.
    pub cursor_after: Option<Cursor>,
    /// The reply's headers and envelope, if there was a reply.
    pub meta: Option<Meta>,
    /// The reply's body, up to 1 MiB, without any credential or sensitive field that it echoes.
    pub body: Bytes,
}

impl Failure {
    /// Its outcome is unknown until it is [judged](Self::judged).
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Box<Self> {
        let verdict = Verdict::from(Doubt::Undecided);
        Box::new(Self {
            kind,
            outcome: verdict.outcome(),
            verdict,
            catchable_by_kind: false,
            message: message.into(),
            operation: String::new(),
            method: None,
            base_url: None,
            path_template: None,
            attempts: 0,
            stop: StopReason::NotRetryable,
            idempotency_key: None,
            status: None,
            code: None,
            fault: None,
            params: None,
            violations: Vec::new(),
            request_id: None,
            retry_after: None,
            alternates: Vec::new(),
            release: None,
            cursor_before: None,
            cursor_after: None,
            meta: None,
            body: Bytes::new(),
        })
    }

    /// Why the outcome is what it is, such as "never sent" or "refused with 402". It is for
    /// people, and may change at any time.
    pub fn outcome_reason(&self) -> String {
        self.verdict.to_string()
    }

    /// The one place where a failure gets its outcome.
    pub(crate) fn judged(mut self: Box<Self>, verdict: Verdict) -> Box<Self> {
        (self.outcome, self.verdict) = (verdict.outcome(), verdict);
        self.catchable_by_kind = false;
        self
    }

    /// Says which call failed.
    pub(crate) fn name_call(&mut self, operation: &Operation, base_url: Option<&str>) {
        self.operation.clone_from(&operation.name);
        self.method = Some(operation.method.clone());
        self.base_url = base_url.map(str::to_owned);
        self.path_template = template(operation).map(str::to_owned);
    }

    /// Says that it is the same call as `other`'s.
    pub(crate) fn name_call_as(&mut self, other: &Self) {
        self.operation.clone_from(&other.operation);
        self.method.clone_from(&other.method);
        self.base_url.clone_from(&other.base_url);
        self.path_template.clone_from(&other.path_template);
    }

    /// The error of a write in doubt.
    pub(crate) fn in_doubt(self: Box<Self>, intent: Intent) -> Error {
        Error::UnknownOutcome(Box::new(UnknownOutcomeError { intent, failure: *self }))
    }

    /// The error of something that cannot write, such as a query or a token fetch.
    pub(crate) fn of_no_write(self: Box<Self>) -> Error {
        Error::Failed(self.judged(Verdict::NO_WRITE))
    }

    pub(crate) fn stopped(mut self: Box<Self>, stop: StopReason) -> Box<Self> {
        self.stop = stop;
        self
    }

    pub(crate) fn with_reply(mut self: Box<Self>, mut meta: Meta, body: Bytes) -> Box<Self> {
        meta.scrubber.headers(&mut meta.headers);
        self.status = Some(meta.status());
        self.request_id = meta.request_id().map(str::to_owned);
        self.meta = Some(meta);
        self.body = body;
        self
    }
}

impl Error {
    /// A failure before any write exists, as a credential provider or a binding reports one. To
    /// stop a call, use [`Request::refuse`](crate::Request::refuse), which knows of its key.
    pub fn unsent(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::Failed(Failure::new(kind, message).judged(Verdict::NEVER_SENT))
    }

    /// Something stopped a resume, so the write is as much in doubt as it was.
    pub fn not_resumed(intent: &Intent, kind: ErrorKind, message: impl Into<String>) -> Self {
        let mut failure = Failure::new(kind, message).judged(Doubt::EarlierCall.into());
        failure.name_call(&intent.0.operation, intent.place().map(|place| &*place.endpoint));
        failure.idempotency_key = intent.key().map(str::to_owned);
        if intent.retry_class() == RetryClass::Unprotected {
            failure.stop = StopReason::Unprotected;
        }
        failure.in_doubt(intent.clone())
    }

    /// The write to resolve, if its outcome is unknown.
    pub fn intent(&self) -> Option<&Intent> {
        match self {
            Self::Failed(_) => None,
            Self::UnknownOutcome(unknown) => Some(&unknown.intent),
        }
    }

    /// Marks the error as that of one item or event, which lies between these cursors.
    pub(crate) fn between(self, before: Cursor, after: Cursor) -> Self {
        let mut failure = self.into_failure();
        (failure.cursor_before, failure.cursor_after) = (Some(before), Some(after));
        Self::Failed(failure)
    }

    pub(crate) fn into_failure(self) -> Box<Failure> {
        match self {
            Self::Failed(failure) => failure,
            Self::UnknownOutcome(unknown) => Box::new(unknown.failure),
        }
    }
}

impl Meta {
    /// The error for a successful reply that turns out to be unusable. A write was still applied.
    pub fn error(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::Failed(self.annotate(Failure::new(kind, message)))
    }

    /// The same for a body, or a part of one, that cannot be decoded. The error holds the part.
    pub fn undecodable(&self, part: &Bytes, message: impl Into<String>) -> Error {
        let mut failure = self.annotate(Failure::new(ErrorKind::Decode, message));
        failure.body = self.excerpt(part);
        Error::Failed(failure)
    }

    /// Gives a failure that came after this reply the reply's facts, and its call's outcome.
    pub(crate) fn annotate(&self, failure: Box<Failure>) -> Box<Failure> {
        let mut failure = failure.judged(self.verdict);
        failure.name_call(&self.operation, Some(self.base_url.as_base()));
        failure.attempts = self.attempts;
        failure.idempotency_key = self.idempotency_key().map(str::to_owned);
        failure.with_reply(self.clone(), Default::default())
    }
}

impl Deref for Error {
    type Target = Failure;

    fn deref(&self) -> &Failure {
        match self {
            Self::Failed(failure) => failure,
            Self::UnknownOutcome(unknown) => &unknown.failure,
        }
    }
}

impl Deref for UnknownOutcomeError {
    type Target = Failure;

    fn deref(&self) -> &Failure {
        &self.failure
    }
}

impl From<Invalid> for Box<Failure> {
    fn from(Invalid(message): Invalid) -> Self {
        Failure::new(ErrorKind::InvalidInput, message)
    }
}

impl From<Invalid> for Error {
    fn from(Invalid(message): Invalid) -> Self {
        Self::unsent(ErrorKind::InvalidInput, message)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.operation.is_empty() && self.method.as_ref() != Some(&self.operation) {
            write!(f, "{}: ", self.operation)?;
        }
        f.write_str(&self.message)?;

        let mut notes = Vec::new();
        if let Some(method) = &self.method {
            let base_url = self.base_url.as_deref().unwrap_or_default();
            let path = self.path_template.as_deref().unwrap_or("/...");
            notes.push(format!("{} {base_url}{path}", method.escape_default()));
        }
        if self.attempts > 1 {
            notes.push(format!("{} attempts", self.attempts));
        }
        if !matches!(self.stop, StopReason::NotRetryable | StopReason::Cancelled) {
            notes.push(self.stop.explain().to_owned());
        }
        notes.extend(self.retry_after.map(|wait| format!("the server asked to wait {wait:.1?}")));
        notes.extend(self.request_id.iter().map(|id| format!("request {id}")));
        if !notes.is_empty() {
            write!(f, " ({})", notes.join("; "))?;
        }

        match self.outcome {
            Outcome::NotApplied => Ok(()),
            // "Applied" would mislead here: only starting the operation was.
            Outcome::Applied if self.kind == ErrorKind::OperationFailed => Ok(()),
            Outcome::Applied => f.write_str(". The write was applied."),
            Outcome::Unknown if self.verdict == Doubt::CallersKey.into() => {
                write!(f, "; {}. The write may have been applied.", self.verdict)
            }
            Outcome::Unknown => f.write_str(". The write may have been applied."),
        }
    }
}

/// The body and the details are left out, because they may repeat what was sent.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failure")
            .field("kind", &self.kind)
            .field("outcome", &self.outcome)
            .field("outcome_reason", &self.outcome_reason())
            .field("operation", &self.operation)
            .field("method", &self.method)
            .field("base_url", &self.base_url)
            .field("path_template", &self.path_template)
            .field("message", &self.message)
            .field("attempts", &self.attempts)
            .field("stop", &self.stop)
            .field("status", &self.status)
            .field("code", &self.code)
            .field("request_id", &self.request_id)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Failure::fmt(self, f)
    }
}

impl fmt::Display for UnknownOutcomeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failure.fmt(f)
    }
}

impl std::error::Error for Error {}
impl std::error::Error for Failure {}
impl std::error::Error for UnknownOutcomeError {}

/// One flat object, the same in every language. Of an intent it has only the id.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", &self.kind)?;
        map.serialize_entry("outcome", &self.outcome)?;
        map.serialize_entry("outcome_reason", &self.outcome_reason())?;
        map.serialize_entry("catchable_by_kind", &self.catchable_by_kind)?;
        map.serialize_entry("message", &self.to_string())?;
        map.serialize_entry("operation", &self.operation)?;
        map.serialize_entry("method", &self.method)?;
        map.serialize_entry("base_url", &self.base_url)?;
        map.serialize_entry("path_template", &self.path_template)?;
        map.serialize_entry("attempts", &self.attempts)?;
        map.serialize_entry("stop", &self.stop)?;
        map.serialize_entry("idempotency_key", &self.idempotency_key)?;
        map.serialize_entry("intent_id", &self.intent().map(Intent::id))?;
        map.serialize_entry("status", &self.status)?;
        map.serialize_entry("code", &self.code)?;
        map.serialize_entry("fault", &self.fault)?;
        map.serialize_entry("params", &self.params)?;
        map.serialize_entry("violations", &self.violations)?;
        map.serialize_entry("request_id", &self.request_id)?;
        map.serialize_entry("retry_after_ms", &self.retry_after.map(crate::util::millis::whole))?;
        map.serialize_entry("alternates", &self.alternates)?;
        map.serialize_entry("release", &self.release)?;
        map.serialize_entry("cursor_before", &self.cursor_before.as_ref().map(Cursor::export))?;
        map.serialize_entry("cursor_after", &self.cursor_after.as_ref().map(Cursor::export))?;
        map.serialize_entry("body", &self.status.map(|_| String::from_utf8_lossy(&self.body)))?;
        map.end()
    }
}
