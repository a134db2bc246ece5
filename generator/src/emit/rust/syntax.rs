//! Identifiers and literals.

use crate::emit::layout::{Code, Doc};
use crate::emit::{json, paths};
use crate::model::{Literal, Name};
use crate::names::words::among;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

pub fn is_keyword(word: &str) -> bool {
    among(KEYWORDS, word)
}

/// A field, method or argument. `taken` are the emitter's own names in that place.
pub fn snake(name: &Name, taken: &str) -> String {
    let word = name.snake();
    if among(taken, &word) || among("self super crate", &word) {
        word + "_"
    } else if is_keyword(&word) {
        format!("r#{word}")
    } else {
        word
    }
}

pub fn type_name(name: &Name) -> String {
    let word = name.pascal();
    if word == "Self" { word + "_" } else { word }
}

pub fn variant(name: &Name) -> String {
    let word = type_name(name);
    if word == "Unrecognised" { word + "_" } else { word }
}

/// A module inside the module `parent`, and the stem of its file.
pub fn module(word: &str, parent: &str) -> String {
    if is_keyword(word) || word == parent { format!("{word}_") } else { paths::file_stem(word) }
}

pub fn string(text: &str) -> String {
    format!("{text:?}")
}

/// A literal that holds JSON text.
pub fn json(text: &str) -> String {
    let text = json::ascii(text);
    if text.contains(['"', '\\']) {
        let hashes = hashes(&text);
        format!("r{hashes}\"{text}\"{hashes}")
    } else {
        string(&text)
    }
}

/// Enough for a raw string to hold this text.
pub fn hashes(text: &str) -> String {
    let runs = text.split('"').skip(1).map(|rest| rest.bytes().take_while(|b| *b == b'#').count());
    "#".repeat(runs.max().unwrap_or(0) + 1)
}

/// A constant as a value of the type that [`Scope::ty`](super::scope::Scope::ty) gives it.
pub fn constant(value: &Literal) -> String {
    match value {
        Literal::String(text) => format!("{}.into()", string(text)),
        Literal::Number(text) => float(text),
        Literal::Integer(_) | Literal::Boolean(_) => value.to_string(),
    }
}

pub fn float(json: &str) -> String {
    format!("{:?}", json.parse::<f64>().unwrap_or(0.0).clamp(f64::MIN, f64::MAX))
}

/// What stands above an item: its documentation, and the mark of a deprecated one.
pub fn describe(code: &mut Code, parts: &[Doc<'_>], is_deprecated: bool) {
    code.docs("///", parts);
    if is_deprecated {
        code.line("#[deprecated]");
    }
}
