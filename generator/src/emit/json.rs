//! JSON as it is embedded in source code: in printable ASCII, on lines of a readable length.

use std::fmt::Write;

use serde::Serialize;

use super::layout::Code;
use crate::model::json::{items, members};

/// The lines of a descriptor. What fits in `width` stays on one line.
pub fn lines(value: &impl Serialize, width: usize) -> Vec<String> {
    let json = serde_json::to_string(value).expect("a descriptor always has a JSON form");
    let mut lines = Vec::new();
    spread("", &json, "", 0, width, &mut lines);
    lines.iter().map(|line| ascii(line)).collect()
}

fn spread(key: &str, json: &str, comma: &str, depth: usize, width: usize, lines: &mut Vec<String>) {
    let indent = "    ".repeat(depth);
    let flat = format!("{indent}{key}{json}{comma}");
    let (open, close, parts): (_, _, Vec<_>) = match json.as_bytes()[0] {
        _ if flat.len() <= width => return lines.push(flat),
        b'{' => {
            let members = members(json).into_iter().flatten();
            let key = |name: String| format!("{}: ", serde_json::Value::from(name));
            ('{', '}', members.map(|(name, value)| (key(name), value)).collect())
        }
        b'[' => ('[', ']', items(json).into_iter().flatten().map(|v| (String::new(), v)).collect()),
        _ => return lines.push(flat),
    };
    lines.push(format!("{indent}{key}{open}"));
    for (index, (key, value)) in parts.iter().enumerate() {
        let comma = if index + 1 < parts.len() { "," } else { "" };
        spread(key, value.get(), comma, depth + 1, width, lines);
    }
    lines.push(format!("{indent}{close}{comma}"));
}

/// Compact JSON has other characters only within its strings, where an escape means the same.
pub fn ascii(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if matches!(character, ' '..='~') {
            escaped.push(character);
        } else {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(escaped, "\\u{unit:04x}");
            }
        }
    }
    escaped
}

/// A TOML string. A JSON string is one, unless it holds DEL.
pub fn toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "")
}

/// A line of TOML for each key that has a value.
pub fn toml_keys(code: &mut Code, keys: &[(&str, Option<&str>)]) {
    for (key, value) in keys {
        value.inspect(|value| code.line(format!("{key} = {}", toml_string(value))));
    }
}
