//! Reads JSON that a YAML parser refuses. serde_json checks it and reads its scalars; this finds
//! their places.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde_json::value::RawValue;

use super::{Builder, Fault};
use crate::document::node::{Mark, Node, Value};

/// `None` if the text is not JSON.
pub(super) fn parse(text: &str, file: u32) -> Option<Result<Node, Fault>> {
    serde_json::from_str::<&RawValue>(text).ok()?;
    let mut builder = Builder::new(text);
    let (mut rest, mut mark) = (text, Mark { file, line: 1, column: 1 });
    while let Some(first) = rest.chars().next() {
        let mut token = &rest[..first.len_utf8()];
        let taken = match first {
            '{' => builder.begin(Value::Map(Box::default()), 0, mark),
            '[' => builder.begin(Value::List(Vec::new()), 0, mark),
            '}' | ']' => builder.end(),
            ',' | ':' | ' ' | '\t' | '\r' | '\n' => Ok(()),
            _ => {
                let mut reader = serde_json::Deserializer::from_str(rest);
                token = <&RawValue>::deserialize(&mut reader).ok()?.get();
                builder.add(Node { value: scalar(token)?, mark }, 0)
            }
        };
        if let Err(fault) = taken {
            return Some(Err(fault));
        }
        rest = &rest[token.len()..];
        mark = match first {
            '\n' => Mark { line: mark.line + 1, column: 1, ..mark },
            _ => Mark { column: mark.column + token.chars().count() as u32, ..mark },
        };
    }
    builder.root.map(Ok)
}

fn scalar(json: &str) -> Option<Value> {
    Some(match json {
        "null" => Value::Null,
        "true" | "false" => Value::Bool(json == "true"),
        _ if json.starts_with('"') => {
            serde_json::Deserializer::from_str(json).deserialize_bytes(LossyText).ok()?
        }
        _ => Value::Number(json.into()),
    })
}

/// JSON can hold half a surrogate pair, which a Rust string cannot.
struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::String(String::from_utf8_lossy(bytes).into()))
    }
}
