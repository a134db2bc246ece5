//! Splits JSON one level at a time, so that numbers and layout stay as written.
//!
//! `serde_json` compiles its scanner again for each visitor. Descriptors, settings and bodies all go
//! through the one that is here.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::Pointer;

/// An object's members, in the order written.
pub type Members<'a> = Vec<(Cow<'a, str>, &'a RawValue)>;

/// One level of a value. What it contains stays raw.
pub enum Node<'a> {
    Null,
    Text(Cow<'a, str>),
    /// A number or a boolean, as written.
    Literal(&'a str),
    List(Vec<&'a RawValue>),
    Object(Members<'a>),
}

impl<'a> Node<'a> {
    /// `None` if the bytes are not JSON.
    pub fn parse(json: &'a [u8]) -> Option<Self> {
        Self::try_parse(json).ok()
    }

    /// The error gives the place of the fault.
    pub fn try_parse(json: &'a [u8]) -> serde_json::Result<Self> {
        if let [b'{' | b'[' | b'"', ..] = json.trim_ascii_start()
            && let Scanned::Node(node) = serde_json::from_slice(json)?
        {
            return Ok(node);
        }
        Ok(match serde_json::from_slice::<&RawValue>(json)?.get() {
            "null" => Self::Null,
            literal => Self::Literal(literal),
        })
    }

    /// `None` only for a string that is not Unicode, such as half a surrogate pair.
    pub fn of(value: &'a RawValue) -> Option<Self> {
        Self::parse(value.get().as_bytes())
    }

    /// The value below this one, unless it is absent or null. Several reads share one parse.
    pub fn at(&self, pointer: &Pointer) -> Option<&'a RawValue> {
        let mut names = pointer.segments();
        let mut value = self.child(&names.next()?)?;
        for name in names {
            value = Self::of(value)?.child(&name)?;
        }
        (value.get() != "null").then_some(value)
    }

    /// Where an object repeats a name, the last one counts, as in most parsers.
    pub fn child(&self, name: &str) -> Option<&'a RawValue> {
        match self {
            Self::Object(members) => members.iter().rfind(|(key, _)| key == name).map(|m| m.1),
            // An index has no sign and no leading zero.
            Self::List(_) if name.len() > 1 && name.starts_with(['+', '0']) => None,
            Self::List(items) => items.get(name.parse::<usize>().ok()?).copied(),
            _ => None,
        }
    }
}

/// The value of a JSON number. `str::parse` would add a table of 10 kB to every browser's download.
pub fn number(json: &[u8]) -> Option<f64> {
    // If an application switches on `arbitrary_precision`, `AnyValue` gets a fraction as a map.
    if cfg!(not(target_family = "wasm")) {
        return serde_json::from_slice(json).ok();
    }
    match serde_json::from_slice(json).ok()? {
        Scanned::Number(number) => Some(number),
        Scanned::Node(_) => None,
    }
}

enum Scanned<'a> {
    Node(Node<'a>),
    Number(f64),
}

impl<'a> Deserialize<'a> for Scanned<'a> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(AnyValue)
    }
}

/// It takes every kind of value, so serde's messages about the wrong kind are not linked.
struct AnyValue;

impl<'a> Visitor<'a> for AnyValue {
    type Value = Scanned<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Scanned::Node(Node::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Scanned::Node(Node::Literal(if value { "true" } else { "false" })))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Scanned::Number(number as f64))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Scanned::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Scanned::Number(number))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Self::Value, E> {
        Ok(Scanned::Node(Node::Text(text.into())))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Scanned::Node(Node::Text(text.to_owned().into())))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Scanned::Node(Node::List(items)))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(Scanned::Node(Node::Text(name))) = map.next_key()? {
            members.push((name, map.next_value()?));
        }
        Ok(Scanned::Node(Node::Object(members)))
    }
}
