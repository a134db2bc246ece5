//! Finds what a request holds that must not be stored or shown.

mod redactor;
mod scrubber;

use http::HeaderName;
use http::header::{ACCEPT, CONTENT_TYPE};
use serde_json::value::RawValue;

pub(crate) use self::redactor::Redactor;
pub(crate) use self::scrubber::{REDACTED, Scrubber};
use crate::contract::{Operation, Pointer};
use crate::util::sorted;
use crate::wire::body::Body;
use crate::wire::encode::{self, Argument};
use crate::wire::json::{self, Node};

/// Whether a header that the application set looks as if it holds a credential.
pub(crate) fn is_secret_header(name: &HeaderName) -> bool {
    const SIGNS: [&str; 9] = [
        "auth",
        "cookie",
        "credential",
        "key",
        "password",
        "secret",
        "session",
        "signature",
        "token",
    ];
    // Nearly every request has these.
    if name == ACCEPT || name == CONTENT_TYPE {
        return false;
    }
    let name = name.as_str();
    SIGNS.iter().any(|sign| name.contains(sign)) && !name.contains("idempot")
}

/// The operation's path, if that is a document's and so holds no argument. An operation that no
/// document describes is named after its method.
pub(crate) fn template(operation: &Operation) -> Option<&str> {
    let path = operation.path.split(['?', '#']).next()?;
    (operation.name != operation.method && !path.is_empty()).then_some(path)
}

/// The texts and numbers in a request's sensitive parameters and fields.
pub(crate) fn sensitive_values(
    operation: &Operation,
    arguments: &[Argument],
    body: &Body,
) -> Vec<Box<str>> {
    if !operation.is_sensitive() {
        return Vec::new();
    }
    let mut found = encode::fields(body).map_or_else(Vec::new, |b| sensitive_fields(operation, b));
    for argument in encode::located(operation, arguments, body) {
        if operation.parameters.iter().any(|p| p.sensitive && argument.is_for(&p.name, p.location))
        {
            collect(argument.json.as_bytes(), &[Pointer::ANY_DEPTH.into()], &mut found);
        }
    }
    sorted::distinct(found)
}

/// The texts and numbers in a body's sensitive fields.
pub(crate) fn sensitive_fields(operation: &Operation, body: &[u8]) -> Vec<Box<str>> {
    let mut found = Vec::new();
    for pointer in &operation.sensitive {
        collect(body, &pointer.segments().collect::<Vec<_>>(), &mut found);
    }
    found
}

/// The texts and numbers that a value is or holds.
pub(crate) fn values_in(value: &RawValue) -> Vec<Box<str>> {
    let mut found = Vec::new();
    collect(value.get().as_bytes(), &[Pointer::ANY_DEPTH.into()], &mut found);
    found
}

fn collect(json: &[u8], path: &[String], found: &mut Vec<Box<str>>) {
    let Ok(root) = serde_json::from_slice::<&RawValue>(json) else {
        // A body of plain text has no fields, but may be a secret as a whole.
        let is_whole = path.iter().all(|step| step == Pointer::ANY_DEPTH);
        return found.extend(str::from_utf8(json).ok().filter(|_| is_whole).map(Into::into));
    };
    // Each value, with the steps left to take from it. `None` is past the end of the path.
    let mut open = vec![(root, Some(path))];
    while let Some((value, steps)) = open.pop() {
        let (name, rest) = match steps {
            Some([step, rest @ ..]) if step == Pointer::ANY_DEPTH => {
                open.push((value, Some(rest)));
                (Pointer::ANY, steps)
            }
            Some([step, rest @ ..]) => (step.as_str(), Some(rest)),
            _ => {
                // Within a sensitive object, a word such as `card` or `usd` is seldom the secret,
                // and the server's own message may well use it.
                let is_label = |text: &str| text.bytes().all(|b| matches!(b, b'a'..=b'z' | b'_'));
                let text = json::text(value).filter(|text| steps.is_some() || !is_label(text));
                found.extend(text.map(Into::into));
                (Pointer::ANY, None)
            }
        };
        match Node::of(value) {
            Some(Node::List(items)) if name == Pointer::ANY => {
                open.extend(items.into_iter().map(|item| (item, rest)))
            }
            Some(Node::List(items)) => {
                open.extend(name.parse().ok().and_then(|at: usize| Some((*items.get(at)?, rest))))
            }
            Some(Node::Object(members)) => {
                let named = members.iter().filter(|(key, _)| name == Pointer::ANY || key == name);
                open.extend(named.map(|(_, member)| (*member, rest)))
            }
            _ => {}
        }
    }
}
