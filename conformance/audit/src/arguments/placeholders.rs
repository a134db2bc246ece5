//! What the audit fills in within the user's inputs: `{unique}`, `{uuid}` and `{OPERATION#/pointer}`.

use serde_json::Value;

use super::each_text;
use crate::exchange::scalar;

/// The names between braces in a text.
fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// The operation and the pointer of a placeholder that takes a value from a reply.
pub fn reference(name: &str) -> Option<(&str, &str)> {
    let is_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    name.split_once('#').filter(|(source, pointer)| {
        !source.is_empty() && source.chars().all(is_name) && pointer.starts_with('/')
    })
}

/// The writes from whose replies a value takes something.
pub fn sources(value: &Value) -> Vec<String> {
    let mut sources = Vec::new();
    each_text(&mut value.clone(), &mut |text| {
        let references = names(text.as_str().unwrap_or_default()).filter_map(reference);
        sources.extend(references.map(|(source, _)| source.to_owned()));
    });
    sources
}

/// Replaces each placeholder that `meaning` knows. One that is a whole string keeps its type.
pub fn fill(value: &mut Value, mut meaning: impl FnMut(&str) -> Option<Value>) {
    each_text(value, &mut |value| {
        let original = value.as_str().unwrap_or_default().to_owned();
        let mut text = original.clone();
        for name in names(&original) {
            let (Some(meant), whole) = (meaning(name), format!("{{{name}}}")) else { continue };
            if original == whole {
                *value = meant;
                return;
            }
            text = text.replace(&whole, &scalar(&meant).unwrap_or_else(|| meant.to_string()));
        }
        *value = text.into();
    });
}
