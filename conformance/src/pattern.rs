//! Patterns over JSON: what a result, an event or a request must look like.

mod exact;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::Failure;
use crate::variables::Variables;

const OPERATORS: [&str; 12] = [
    "$any_of",
    "$contains",
    "$each",
    "$exact",
    "$json",
    "$length",
    "$list",
    "$max",
    "$min",
    "$not",
    "$present",
    "$regex",
];

/// JSON that a value must match.
///
/// An object matches one with at least those members, a list one of the same length, and `null` a
/// null or absent value. Members that begin with `$` are operators: `$any_of`, `$contains`,
/// `$each`, `$exact`, `$json`, `$length`, `$list`, `$max`, `$min`, `$not`, `$present` and `$regex`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
pub struct Pattern(Value);

impl TryFrom<Value> for Pattern {
    type Error = String;

    fn try_from(pattern: Value) -> Result<Self, String> {
        validate(&pattern).map(|()| Self(pattern))
    }
}

impl Pattern {
    pub(crate) fn mentions(&self, member: &str) -> bool {
        self.0.get(member).is_some()
    }

    pub(crate) fn as_json(&self) -> &Value {
        &self.0
    }

    /// Every way in which `actual` departs from the pattern.
    pub(crate) fn compare(&self, place: &str, actual: &Value, names: &Variables) -> Vec<Failure> {
        let mut found = Vec::new();
        match names.substitute(&self.0) {
            Ok(pattern) => compare(&pattern, actual, "", &mut found),
            Err(failure) => found.push(failure),
        }
        found.into_iter().map(|failure| failure.within(place)).collect()
    }
}

fn validate(pattern: &Value) -> Result<(), String> {
    match pattern {
        Value::Array(items) => items.iter().try_for_each(validate),
        Value::Object(members) => {
            members.iter().try_for_each(|(name, operand)| match (name.as_str(), operand) {
                ("$exact", _)
                | ("$min" | "$max", Value::Number(_))
                | ("$present", Value::Bool(true))
                | ("$json", Value::String(_))
                | ("$list", Value::Array(_)) => Ok(()),
                ("$regex", Value::String(text)) => {
                    Regex::new(text).map(drop).map_err(|error| error.to_string())
                }
                ("$any_of", Value::Array(_)) | ("$contains" | "$each" | "$length" | "$not", _) => {
                    validate(operand)
                }
                (name, _) if OPERATORS.contains(&name) => {
                    Err(format!("`{name}` cannot take {operand}"))
                }
                (name, _) if name.starts_with('$') => {
                    Err(format!("unknown operator `{name}`; use one of {}", OPERATORS.join(", ")))
                }
                _ => validate(operand),
            })
        }
        _ => Ok(()),
    }
}

fn compare(pattern: &Value, actual: &Value, path: &str, found: &mut Vec<Failure>) {
    let below = |step: &str| format!("{path}{}{step}", if path.is_empty() { "" } else { "." });
    match (pattern, actual) {
        (Value::Object(members), _) => {
            let has_members = members.is_empty() || members.keys().any(|n| !n.starts_with('$'));
            if has_members && !actual.is_object() {
                return found.push(Failure::new(path, pattern, actual));
            }
            for (name, operand) in members {
                if !name.starts_with('$') {
                    compare(operand, &actual[name], &below(name), found);
                } else if !holds(name, operand, actual) {
                    found.push(Failure::new(path, format!("{name} {operand}"), actual));
                }
            }
        }
        (Value::Array(patterns), Value::Array(items)) if patterns.len() == items.len() => {
            for (index, (pattern, item)) in patterns.iter().zip(items).enumerate() {
                compare(pattern, item, &below(&index.to_string()), found);
            }
        }
        _ if same_scalar(pattern, actual) => {}
        _ => found.push(Failure::new(path, pattern, actual)),
    }
}

fn matches(pattern: &Value, actual: &Value) -> bool {
    let mut found = Vec::new();
    compare(pattern, actual, "", &mut found);
    found.is_empty()
}

fn same_scalar(pattern: &Value, actual: &Value) -> bool {
    const EXACT_IN_A_DOUBLE: u128 = 1 << 53;
    let Value::Number(expected) = pattern else { return pattern == actual };
    match expected.as_i128() {
        // A driver in a language whose JSON has only doubles reports these as text.
        Some(large) if large.unsigned_abs() >= EXACT_IN_A_DOUBLE => {
            pattern == actual || actual.as_str() == Some(&large.to_string())
        }
        _ => expected.as_f64() == actual.as_f64(),
    }
}

fn holds(operator: &str, operand: &Value, actual: &Value) -> bool {
    let bounds = || Option::zip(number(actual), operand.as_f64());
    match (operator, operand, actual) {
        ("$present", _, _) => !actual.is_null(),
        ("$exact", _, _) => operand == actual,
        ("$json", Value::String(expected), Value::String(text)) => exact::same_json(expected, text),
        ("$not", _, _) => !matches(operand, actual),
        ("$min", _, _) => bounds().is_some_and(|(value, min)| value >= min),
        ("$max", _, _) => bounds().is_some_and(|(value, max)| value <= max),
        ("$any_of", Value::Array(choices), _) => choices.iter().any(|one| matches(one, actual)),
        ("$contains", Value::String(part), Value::String(text)) => text.contains(part),
        ("$contains", _, Value::Array(items)) => items.iter().any(|item| matches(operand, item)),
        ("$each", _, Value::Array(items)) => items.iter().all(|item| matches(operand, item)),
        ("$length", _, Value::Array(items)) => matches(operand, &items.len().into()),
        ("$length", _, Value::String(text)) => matches(operand, &text.len().into()),
        ("$regex", Value::String(regex), Value::String(text)) => {
            Regex::new(regex).is_ok_and(|regex| regex.is_match(text))
        }
        ("$list", Value::Array(expected), Value::String(text)) => {
            let mut sent: Vec<_> = text.split(',').map(|member| Some(member.trim())).collect();
            let mut expected: Vec<_> = expected.iter().map(Value::as_str).collect();
            sent.sort_unstable();
            expected.sort_unstable();
            sent == expected
        }
        _ => false,
    }
}

/// A number, or text that is one, as in a header.
pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_of_pattern_accepts_one_value_and_refuses_another() {
        let table = [
            (json!({"a": 1}), json!({"a": 1.0, "b": 2}), json!({"a": "1"})),
            (json!({"a": null}), json!({}), json!({"a": false})),
            (json!({"a": {"b": null}}), json!({"a": {}}), json!({})),
            (json!({}), json!({"a": 1}), json!(null)),
            (json!([1, 2]), json!([1, 2]), json!([1, 2, 3])),
            (json!(9007199254740993_u64), json!("9007199254740993"), json!(9007199254740992.0)),
            (json!({"$present": true}), json!(false), json!(null)),
            (json!({"$exact": {"a": null}}), json!({"a": null}), json!({})),
            (json!({"$json": "[1e400]"}), json!(" [10.0E+399] "), json!("[1e401]")),
            (json!({"$json": "0.10"}), json!("1e-1"), json!("0.10000000000000000001")),
            (json!({"$json": "-0"}), json!("0.0"), json!("false")),
            (json!({"$json": r#"{"a":"\u00e9"}"#}), json!(r#"{"a":"é"}"#), json!("{}")),
            (json!({"$json": r#"{"a":":"}"#}), json!(r#"{"a":":"}"#), json!(r#"{"a":0,"a":":"}"#)),
            (json!({"$not": "a"}), json!("b"), json!("a")),
            (json!({"$min": 2}), json!("2"), json!(1.9)),
            (json!({"$max": 2}), json!(2), json!(null)),
            (json!({"$any_of": [1, 2]}), json!(2), json!(3)),
            (json!({"$contains": "b"}), json!("abc"), json!("ac")),
            (json!({"$contains": {"a": 1}}), json!([{}, {"a": 1}]), json!([])),
            (json!({"$each": 1}), json!([1, 1]), json!([1, 2])),
            (json!({"$length": {"$min": 2}}), json!("ab"), json!([1])),
            (json!({"$regex": "^a+$"}), json!("aa"), json!("ab")),
            (json!({"$list": ["a", "b"]}), json!("b, a"), json!("a, b, b")),
        ];
        for (pattern, good, bad) in table {
            assert_eq!(validate(&pattern), Ok(()));
            assert!(matches(&pattern, &good), "{pattern} should match {good}");
            assert!(!matches(&pattern, &bad), "{pattern} should not match {bad}");
        }
    }

    #[test]
    fn a_mismatch_names_its_place() {
        let pattern = Pattern(json!({"items": [{"id": "a"}]}));
        let found =
            pattern.compare("step 1", &json!({"items": [{"id": "b"}]}), &Variables::default());
        assert_eq!(found, [Failure::new("step 1: items.0.id", r#""a""#, r#""b""#)]);
    }

    #[test]
    fn a_misspelt_operator_is_refused_even_where_it_would_always_pass() {
        let error = validate(&json!({"$not": {"$regexp": "a"}})).unwrap_err();
        assert!(error.contains("unknown operator `$regexp`"), "{error}");
    }
}
