//! One request and its reply, as they crossed the network.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use serde_json::Value;
use surefoot::Redaction;
use surefoot::contract::{CodeRole, Contract, Pointer};
use surefoot_generator::model::OperationId;

use crate::plan::Plan;
use crate::report::{self, Message};
use crate::secrets::printable;

/// How much of a body is searched for secrets, and how much of that is shown.
const MAX_SEARCHED_BYTES: usize = 16 << 10;
const MAX_SHOWN_CHARACTERS: usize = 600;
/// Parts of the names of the headers that bear on a promise.
const SHOWN_HEADERS: [&str; 13] = [
    "content-type",
    "deprecation",
    "failure",
    "idempot",
    "last-event-id",
    "link",
    "location",
    "region",
    "replay",
    "request-id",
    "retry",
    "sunset",
    "tenant",
];

/// Whose credential a request carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caller {
    #[default]
    First,
    /// The same caller, with another credential.
    Second,
    Other,
    Anonymous,
}

impl Caller {
    /// `None` for the usual one.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::First => None,
            Self::Second => Some("with the second credential"),
            Self::Other => Some("as the other caller"),
            Self::Anonymous => Some("with no credential"),
        }
    }
}

pub type Shared = Arc<Exchange>;

/// It holds credentials, so it leaves the crate only as [`Exchange::shown`] gives it.
#[derive(Default)]
pub struct Exchange {
    /// `None` for discovery.
    pub operation: Option<OperationId>,
    pub caller: Caller,
    /// The request asked test mode for a failure.
    pub is_provoked: bool,
    pub method: String,
    /// The path and query.
    pub target: String,
    pub request_headers: HeaderMap,
    pub request_body: Bytes,
    /// 0 if no reply came.
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Null unless the body is JSON.
    pub json: Value,
    /// The body was read to its end, as those of streams and downloads are not.
    pub is_whole: bool,
    /// Why there is no reply, or only part of one.
    pub failure: Option<String>,
    pub elapsed: Duration,
}

impl Exchange {
    pub fn succeeded(&self) -> bool {
        matches!(self.status, 200..300)
    }

    /// Whether it was refused for what it asked, and not for who asked or when.
    pub fn is_refusal(&self) -> bool {
        matches!(self.status, 400..500) && !matches!(self.status, 401 | 403 | 408 | 425 | 429 | 499)
    }

    /// A proxy in front of the API may have written it, and is not held to the document.
    pub fn may_be_gateways(&self) -> bool {
        matches!(self.status, 408 | 429 | 502..=504 | 520..) && !self.json.is_object()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Whether it has the replay marker.
    pub fn is_marked(&self, marker: Option<&str>) -> bool {
        let value = marker.and_then(|marker| self.header(marker));
        value.is_some_and(|value| value.eq_ignore_ascii_case("true") || matches!(value, "?1" | "1"))
    }

    /// A fact of an error, from where the document says that it is, or else a usual place.
    pub fn fact(&self, declared: &Option<Pointer>, usual: &[&str]) -> Option<&Value> {
        let at = |pointer: &str| self.json.pointer(pointer).filter(|value| !value.is_null());
        match declared {
            Some(pointer) => at(pointer.as_str()),
            None => usual.iter().find_map(|pointer| at(pointer)),
        }
    }

    pub fn code(&self, contract: &Contract) -> Option<String> {
        let code = self.fact(&contract.errors.code, &["/code", "/error/code", "/type"]);
        code.filter(|_| self.status >= 400).and_then(scalar).filter(|code| code != "about:blank")
    }

    pub fn role(&self, contract: &Contract) -> Option<CodeRole> {
        contract.code(&self.code(contract)?).role
    }

    /// Without credentials or sensitive fields. The body of a successful read is somebody's data,
    /// so it is shown only where it is `at_fault`.
    pub fn shown(&self, plan: &Plan, at_fault: bool) -> report::Exchange {
        let operation = self.operation.map(|id| plan.operation(id));
        let mut redaction = plan.secrets.redaction();
        let keys = operation.and_then(|one| one.descriptor().idempotency.as_ref());
        let own = [keys, plan.try_key.as_ref()].into_iter().flatten();
        let own: Vec<_> =
            own.flat_map(|keys| [&keys.header, &keys.replay_marker]).flatten().collect();
        let given = &plan.settings.credentials.headers;
        let is_shown = |name: &str| {
            let is_own = own.iter().any(|own| own.eq_ignore_ascii_case(name));
            (is_own || SHOWN_HEADERS.iter().any(|part| name.contains(part)))
                && !given.iter().any(|(given, _)| given.eq_ignore_ascii_case(name))
        };
        let message = |redaction: &mut Redaction, headers: &HeaderMap, body: &[u8]| {
            let body = excerpt(redaction, body);
            let headers: BTreeMap<String, String> =
                serde_json::from_str(&redaction.headers(headers)).unwrap_or_default();
            let headers = headers.into_iter().filter(|(name, _)| is_shown(name));
            let headers = headers.map(|(name, value)| (name, cut(&value))).collect();
            Message { headers, body }
        };
        // First, to learn what the body or the URL may repeat.
        redaction.headers(&self.request_headers);
        let request = message(&mut redaction, &self.request_headers, &self.request_body);
        let target = cut(&redaction.url(&self.target));
        let is_private =
            self.succeeded() && !at_fault && !operation.is_some_and(|one| one.writes());
        let body = if is_private { &[][..] } else { &self.body };
        redaction.headers(&self.headers);
        let has_reply = self.status != 0;
        report::Exchange {
            method: self.method.clone(),
            target,
            caller: self.caller.label(),
            request,
            status: has_reply.then_some(self.status),
            reply: has_reply.then(|| message(&mut redaction, &self.headers, body)),
            failure: self.failure.clone().map(|failure| plan.secrets.text(failure)),
        }
    }
}

/// A string's text, or a number's digits.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn excerpt(redaction: &mut Redaction, body: &[u8]) -> Option<String> {
    let start = &body[..body.len().min(MAX_SEARCHED_BYTES)];
    // Half of a secret would not be recognised.
    let last_gap = || start.iter().rposition(|byte| b" \n\",&<".contains(byte)).unwrap_or(0);
    let start = if start.len() == body.len() { start } else { &start[..last_gap()] };
    let text = String::from_utf8_lossy(start);
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        return Some(format!("[{} bytes]", body.len()));
    }
    (!body.is_empty()).then(|| cut(redaction.body(&text).trim()))
}

fn cut(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN_CHARACTERS) {
        Some((end, _)) => printable(&text[..end]) + "...",
        None => printable(text),
    }
}
