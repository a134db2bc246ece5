//! Reads and splices JSON without rebuilding it, so that numbers and layout stay as written.
//!
//! Where an object repeats a name, the last one counts, as in most parsers.

use std::ops::Range;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::contract::Pointer;
pub(crate) use crate::contract::node::{Members, Node, number};
use crate::util::invalid::Invalid;

/// The value at a pointer, unless it is absent or null, or the bytes are not JSON.
pub(crate) fn at<'a>(json: &'a [u8], pointer: &Pointer) -> Option<&'a RawValue> {
    if pointer.as_str().is_empty() {
        return unless_null(serde_json::from_slice(json).ok()?);
    }
    Node::parse(json)?.at(pointer)
}

/// A string, or a number as written.
pub(crate) fn text_at(json: &[u8], pointer: &Pointer) -> Option<String> {
    text(at(json, pointer)?)
}

pub(crate) fn bool_at(json: &[u8], pointer: &Pointer) -> Option<bool> {
    boolean(at(json, pointer)?)
}

pub(crate) fn number_at(json: &[u8], pointer: &Pointer) -> Option<f64> {
    number(at(json, pointer)?.get().as_bytes())
}

/// A string, or a number as written.
pub(crate) fn text(value: &RawValue) -> Option<String> {
    match value.get().as_bytes().first()? {
        b'"' => crate::contract::from_json(value.get().as_bytes()).ok(),
        b'-' | b'0'..=b'9' => Some(value.get().to_owned()),
        _ => None,
    }
}

pub(crate) fn boolean(value: &RawValue) -> Option<bool> {
    value.get().parse().ok()
}

/// The JSON for a string.
pub(crate) fn quote(text: &str) -> String {
    write(text)
}

/// The JSON for plain data, whose keys are text.
pub(crate) fn write(value: &(impl Serialize + ?Sized)) -> String {
    // `expect` would link the error's `Debug`, and with it Unicode's tables.
    serde_json::to_string(value).unwrap_or_else(|_| unreachable!("plain data is valid JSON"))
}

/// Refuses bytes that are not JSON, with the place of the fault. `what` names them.
pub(crate) fn check<'a>(json: &'a [u8], what: &str) -> Result<&'a RawValue, Invalid> {
    serde_json::from_slice(json).map_err(|error| Invalid(format!("{what} is not JSON: {error}")))
}

/// Puts a value at a pointer, making the objects that lead to it. Other bytes are unchanged.
pub(crate) fn set(json: &[u8], pointer: &Pointer, value_json: &str) -> Result<Vec<u8>, Invalid> {
    let splice = |start: usize, end: usize, new: &str| {
        Ok([&json[..start], new.as_bytes(), &json[end..]].concat())
    };
    let names: Vec<String> = pointer.segments().collect();
    let nested = |names: &[String]| {
        let wrap = |inner, name: &String| format!("{{{}:{inner}}}", quote(name));
        names.iter().rev().fold(value_json.to_owned(), wrap)
    };

    let mut value = check(json, "the body")?;
    for (depth, name) in names.iter().enumerate() {
        let node = Node::of(value);
        if let Some(child) = node.as_ref().and_then(|node| node.child(name)) {
            value = child;
            continue;
        }
        let Range { start, end } = span(json, value);
        return match node {
            Some(Node::Null) => splice(start, end, &nested(&names[depth..])),
            Some(Node::Object(members)) => {
                let (after, comma) =
                    members.last().map_or((start + 1, ""), |last| (span(json, last.1).end, ","));
                let member = format!("{comma}{}:{}", quote(name), nested(&names[depth + 1..]));
                splice(after, after, &member)
            }
            _ => Err(Invalid(format!(
                "`{pointer}` cannot be set in the body; make `{}` an object",
                if depth == 0 { "the body" } else { &names[depth - 1] }
            ))),
        };
    }
    let Range { start, end } = span(json, value);
    splice(start, end, value_json)
}

/// Where a value lies within the bytes that it was read from.
pub(crate) fn span(json: &[u8], value: &RawValue) -> Range<usize> {
    let start = value.get().as_ptr().addr() - json.as_ptr().addr();
    start..start + value.get().len()
}

fn unless_null(value: &RawValue) -> Option<&RawValue> {
    (value.get() != "null").then_some(value)
}

#[cfg(test)]
mod tests;
