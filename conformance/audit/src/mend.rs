//! The overlay actions that make a document say what its server does.

use serde::Serialize;
use serde_json::{Value, json};

use crate::operation::Operation;

/// Lines for the `actions` of an overlay.
#[derive(Clone, Default)]
pub struct Mend(Vec<String>);

impl Mend {
    pub fn update(target: &str, update: &Value) -> Self {
        Self(vec![format!("- {{ target: {}, update: {} }}", quote(target), flow(update))])
    }

    pub fn remove(target: &str) -> Self {
        Self(vec![format!("- {{ target: {}, remove: true }}", quote(target))])
    }

    /// Merges settings into the root's `x-surefoot`.
    pub fn at_root(settings: Value) -> Self {
        Self::update("$", &json!({ "x-surefoot": settings }))
    }

    /// Merges settings into an operation's `x-surefoot`.
    pub fn merge(operation: Operation<'_>, settings: Value) -> Self {
        Self::update(&operation.advice.target, &json!({ "x-surefoot": settings }))
    }

    /// Gives an operation a setting, in place of any that it has.
    pub fn replace(operation: Operation<'_>, key: &str, value: impl Serialize) -> Self {
        Self::without(operation, key).and(Self::merge(operation, json!({ key: value })))
    }

    /// Stops a write from being sent again.
    pub fn unkeyed(operation: Operation<'_>) -> Self {
        let own = Self::without(operation, "retry");
        own.and(Self::replace(operation, "idempotency", false))
    }

    fn without(operation: Operation<'_>, key: &str) -> Self {
        match operation.endpoint().declared["x-surefoot"].get(key) {
            Some(_) => Self::remove(&format!("{}['x-surefoot'].{key}", operation.advice.target)),
            None => Self::default(),
        }
    }

    #[must_use]
    pub fn and(mut self, more: Self) -> Self {
        let new: Vec<_> = more.0.into_iter().filter(|line| !self.0.contains(line)).collect();
        self.0.extend(new);
        self
    }

    /// Turns the actions into comments, for the user to take up once `condition` is met.
    #[must_use]
    pub fn only_if(self, condition: &str) -> Self {
        let lines = self.0.iter().map(|line| format!("# {line}"));
        Self([format!("## Uncomment only if {condition}.")].into_iter().chain(lines).collect())
    }

    pub fn into_lines(self) -> Vec<String> {
        self.0
    }
}

fn quote(text: &str) -> String {
    let is_plain = text
        .starts_with(|first: char| first.is_ascii_alphabetic() || matches!(first, '/' | '$'))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "/_-$".contains(c));
    let words = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    match is_plain && !words.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        true => text.to_owned(),
        false => Value::from(text).to_string(),
    }
}

/// A value on one line of YAML.
fn flow(value: &Value) -> String {
    match value {
        Value::Object(members) if !members.is_empty() => {
            let members =
                members.iter().map(|(key, value)| format!("{}: {}", quote(key), flow(value)));
            format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::String(text) => quote(text),
        other => other.to_string(),
    }
}
