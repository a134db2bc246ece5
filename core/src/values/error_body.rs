//! Reads an error reply: problem details, or the shape that the contract declares.

use serde_json::value::RawValue;
use surefoot_rules::{Advice, Refusal};

use super::violation::{Violations, one_line};
use crate::contract::{Contract, Fault, Pointer};
use crate::wire::fields;
use crate::wire::json::{self, Node};
use crate::wire::secrets::Scrubber;
use crate::{ErrorKind, Failure};

const MAX_MESSAGE_LENGTH: usize = 500;
const MAX_ID_LENGTH: usize = 200;

/// What an error body says, and what the contract says of it.
pub(crate) struct ErrorBody {
    pub refusal: Refusal,
    /// The caller sets its kind, since that depends on the call's earlier attempts.
    pub failure: Box<Failure>,
    /// The server's own text.
    pub detail: Option<String>,
}

impl ErrorBody {
    /// The body is classified as it came. Only what will be shown is scrubbed.
    ///
    /// With a successful `status`, it is a resource that has failed, such as an operation.
    pub(crate) fn read(contract: &Contract, status: u16, body: &[u8], scrubber: &Scrubber) -> Self {
        let clean = |text: String| scrubber.text(text);
        let shape = &contract.errors;
        let root = Node::parse(body);
        let find = |declared: &Option<Pointer>, usual: &[&[&str]]| -> Option<&RawValue> {
            let root = root.as_ref()?;
            match declared {
                Some(pointer) => root.at(pointer),
                None => usual.iter().find_map(|names| root.at(&Pointer::to(*names))),
            }
        };
        let text = |declared, usual| find(declared, usual).and_then(json::text);

        // Problem details have no `code`: their `type` names the problem, unless it is blank.
        // A resource's `type` is its own, and one beside an `error` says only that it is an error.
        let is_problem = status >= 300 && find(&None, &[&["error"]]).is_none();
        let problem_type = || text(&shape.code, &[&["type"]]).filter(|name| name != "about:blank");
        let own = text(&shape.code, &[&["code"]]);
        let is_own = own.is_some();
        let code = own
            .or_else(|| text(&shape.code, &[&["error", "code"]]))
            .or_else(|| problem_type().filter(|_| is_problem));
        let declared = code.as_ref().is_some_and(|code| shape.codes.contains_key(code));
        // A code found elsewhere may be an upstream's, so the profile's codes prove nothing there.
        let known = code.as_deref().filter(|_| is_own || declared);
        let known = known.map(|code| contract.code(code)).unwrap_or_default();
        let advice = find(&shape.retryable, &[&["retryable"]]).and_then(json::boolean);
        let refusal = Refusal {
            status,
            declared,
            role: known.role,
            advice: Advice { contract: known.retryable, body: advice, header: None },
            is_api_error: matches!(root, Some(Node::Object(_) | Node::List(_))),
            ..Refusal::default()
        };
        // A code that the contract declares is public, so it is not scrubbed.
        let code = if declared || known.role.is_some() { code } else { code.map(clean) };

        let detail = [&["detail"][..], &["title"], &["message"], &["error", "message"]]
            .iter()
            .find_map(|names| find(&shape.message, &[names]).and_then(json::text))
            .map(clean);
        let refused = root.as_ref().filter(|_| matches!(status, 400..500));
        let violations = refused.map(|root| Violations::read(root, scrubber)).unwrap_or_default();
        let detail = violations.describe(detail);
        let mut failure = Failure::new(
            ErrorKind::Server,
            Self::describe(answered(status, &code), detail.clone()),
        );
        failure.status = Some(status);
        failure.code = code;
        failure.violations = violations.listed;
        failure.fault = find(&shape.fault, &[&["fault"]])
            .and_then(|fault| crate::contract::from_json::<Fault>(fault.get().as_bytes()).ok())
            .or(known.fault);
        failure.params = find(&shape.params, &[&["params"]]).and_then(|params| {
            Some(json::check(clean(params.get().to_owned()).as_bytes(), "").ok()?.to_owned())
        });
        failure.request_id = text(&shape.request_id, &[&["request_id"]])
            .map(clean)
            .filter(|id| id.len() <= MAX_ID_LENGTH && !id.contains(char::is_control));
        failure.retry_after = text(&shape.wait, &[]).and_then(|wait| fields::any_seconds(&wait));
        Self { refusal, failure, detail }
    }

    /// Adds the server's text to a message.
    pub(crate) fn describe(mut message: String, detail: Option<String>) -> String {
        if let Some(detail) = detail {
            message = format!("{message}: {}", detail.trim_end_matches('.'));
        }
        one_line(&message, MAX_MESSAGE_LENGTH)
    }
}

pub(crate) fn answered(status: u16, code: &Option<String>) -> String {
    let reason = http::StatusCode::from_u16(status).ok().and_then(|s| s.canonical_reason());
    match code.as_deref().filter(|code| code.parse() != Ok(status)).or(reason) {
        Some(name) => format!("the server answered {status} {name}"),
        None => format!("the server answered {status}"),
    }
}

#[cfg(test)]
mod tests;
