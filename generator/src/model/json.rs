//! Values from the document, with their numbers exact.

use std::fmt;

use indexmap::IndexMap;
use serde_json::value::RawValue;

/// Valid, compact JSON text. Numbers have the digits that the document gave.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Json(pub(crate) String);

impl Json {
    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn string(text: &str) -> Self {
        Self(serde_json::Value::from(text).to_string())
    }

    pub(crate) fn array(items: impl IntoIterator<Item = Json>) -> Self {
        Self(format!("[{}]", items.into_iter().map(|item| item.0).collect::<Vec<_>>().join(",")))
    }

    pub(crate) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Json)>) -> Self {
        let members =
            members.into_iter().map(|(key, value)| format!("{}:{value}", Self::string(key)));
        Self(format!("{{{}}}", members.collect::<Vec<_>>().join(",")))
    }

    /// This object with another value for a member that it has, or else without that member.
    pub(crate) fn replacing(&self, name: &str, value: Option<&Json>) -> Self {
        let Some(members) = members(&self.0) else { return self.clone() };
        Self::object(members.iter().filter_map(|(key, old)| {
            let new = if key == name { value?.clone() } else { Self(old.get().to_owned()) };
            Some((key.as_str(), new))
        }))
    }
}

/// The members of a JSON object, in order.
pub fn members(json: &str) -> Option<IndexMap<String, &RawValue>> {
    serde_json::from_str(json).ok()
}

pub fn items(json: &str) -> Option<Vec<&RawValue>> {
    serde_json::from_str(json).ok()
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A constant, an enum's member or a union's tag.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Literal {
    /// A string, without quotes or escapes.
    String(String),
    /// A whole number that fits in 64 bits.
    Integer(i64),
    /// Any other number, as JSON text.
    Number(String),
    /// `true` or `false`.
    Boolean(bool),
}

impl Literal {
    /// The kind of JSON value that it is.
    pub fn kind(&self) -> JsonKind {
        match self {
            Self::String(_) => JsonKind::String,
            Self::Integer(_) => JsonKind::Integer,
            Self::Number(_) => JsonKind::Number,
            Self::Boolean(_) => JsonKind::Boolean,
        }
    }

    /// The value as JSON text.
    pub fn to_json(&self) -> Json {
        match self {
            Self::String(text) => Json::string(text),
            other => Json(other.to_string()),
        }
    }
}

/// The value without quotes.
impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String(text) | Self::Number(text) => f.write_str(text),
            Self::Integer(value) => value.fmt(f),
            Self::Boolean(value) => value.fmt(f),
        }
    }
}

/// A kind of JSON value other than null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names are JSON Schema's")]
pub enum JsonKind {
    Boolean,
    /// A number with no fraction.
    Integer,
    /// Any number, integers included.
    Number,
    String,
    Array,
    Object,
}

impl JsonKind {
    /// The kind of a value in valid JSON. Null has none.
    pub(crate) fn of(json: &str) -> Option<Self> {
        Some(match json.bytes().next()? {
            b'n' => return None,
            b'"' => Self::String,
            b'[' => Self::Array,
            b'{' => Self::Object,
            b't' | b'f' => Self::Boolean,
            _ if json.contains(['.', 'e', 'E']) => Self::Number,
            _ => Self::Integer,
        })
    }

    /// As JSON Schema spells it.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
