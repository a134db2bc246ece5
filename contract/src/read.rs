//! Reads descriptors, settings and saved things from JSON.
//!
//! serde derives a visitor for each type, and with so many types those would be a seventh of the
//! WebAssembly module. Here a type only lists its members, with [`record!`](crate::record), and one
//! function fills them in. A value is scanned once for each level above it, so this is not for
//! bodies.
//!
//! The error for a misplaced value names its keys, and does not quote it.

mod macros;
mod standard;

use std::borrow::Cow;
use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, Error as _};
pub use serde_json::{Error, Result};

use crate::node::{Members, Node};

/// Reads one of this crate's types as `serde_json::from_slice` does, but the error for a misplaced
/// value names its key and does not quote it, and a struct must be an object.
pub fn from_json<T: FromJson>(json: &[u8]) -> Result<T> {
    Json(json).parse()
}

/// A type that is read in place.
pub trait FromJson {
    /// What an absent member is. For one that is required, any value will do.
    fn blank() -> Self
    where
        Self: Sized;

    /// Fills in a [`blank`](Self::blank) value.
    fn read(&mut self, json: Json<'_>) -> Result<()>;
}

/// What [`record!`](crate::record) says of an object.
pub struct Shape {
    pub name: &'static str,
    pub members: &'static [&'static str],
    /// How many of the first members must be there.
    pub required: usize,
    pub others: Others,
}

/// What becomes of the members that a record does not list.
pub enum Others {
    Refused,
    Ignored,
}

/// The text of one value. `expected` says what it should be, for an error.
#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a [u8]);

impl<'a> Json<'a> {
    pub fn parse<T: FromJson>(self) -> Result<T> {
        let mut value = T::blank();
        value.read(self)?;
        Ok(value)
    }

    pub fn text(self, expected: &str) -> Result<Cow<'a, str>> {
        match Node::try_parse(self.0)? {
            Node::Text(text) => Ok(text),
            _ => Err(self.mismatch(expected)),
        }
    }

    /// A variant without content, by the name that serde gives it.
    pub fn word<T: DeserializeOwned>(self, expected: &str) -> Result<T> {
        T::deserialize(StrDeserializer::new(&self.text(expected)?))
    }

    /// An enum's variant: its name alone, whose content is null, or an object with that one key.
    pub fn variant(self, expected: &str) -> Result<(Cow<'a, str>, Self)> {
        match Node::try_parse(self.0)? {
            Node::Text(name) => Ok((name, Self(b"null"))),
            Node::Object(mut members) if members.len() == 1 => {
                let (name, content) = members.swap_remove(0);
                Ok((name, Self(content.get().as_bytes())))
            }
            _ => Err(self.mismatch(expected)),
        }
    }

    pub fn items(self, visit: &mut dyn FnMut(Self) -> Result<()>) -> Result<()> {
        let Node::List(items) = Node::try_parse(self.0)? else {
            return Err(self.mismatch("a sequence"));
        };
        items.iter().try_for_each(|item| visit(Self(item.get().as_bytes())))
    }

    pub fn members(self, visit: &mut dyn FnMut(&str, Self) -> Result<()>) -> Result<()> {
        self.object("a map")?.iter().try_for_each(|(name, value)| {
            visit(name, Self(value.get().as_bytes())).map_err(|error| locate(name, error))
        })
    }

    /// Reads each member into its place. There are at most 64 `places`, in the order of the shape.
    pub fn record(self, shape: &Shape, places: &mut [&mut dyn FromJson]) -> Result<()> {
        let mut seen = 0_u64;
        for (name, value) in &self.object(format_args!("struct {}", shape.name))? {
            let Some(at) = shape.members.iter().position(|known| known == name) else {
                match shape.others {
                    Others::Refused => return Err(Error::unknown_field(name, shape.members)),
                    Others::Ignored => continue,
                }
            };
            if seen & (1 << at) != 0 {
                return Err(Error::duplicate_field(shape.members[at]));
            }
            seen |= 1 << at;
            places[at].read(Self(value.get().as_bytes())).map_err(|error| locate(name, error))?;
        }
        match shape.members[..shape.required].get(seen.trailing_ones() as usize) {
            Some(absent) => Err(Error::missing_field(absent)),
            None => Ok(()),
        }
    }

    fn object(self, expected: impl Display) -> Result<Members<'a>> {
        match Node::try_parse(self.0)? {
            Node::Object(members) => Ok(members),
            _ => Err(self.mismatch(&expected.to_string())),
        }
    }

    pub fn is(self, literal: &str) -> bool {
        self.0.trim_ascii() == literal.as_bytes()
    }

    pub fn mismatch(self, expected: &str) -> Error {
        let found = match Node::try_parse(self.0) {
            Ok(Node::Text(_)) => "text",
            Ok(Node::Object(_)) => "an object",
            Ok(Node::List(_)) => "a list",
            Ok(Node::Literal("true" | "false")) => "a boolean",
            Ok(Node::Literal(_)) => "this number",
            Ok(Node::Null) => "null",
            Err(malformed) => return malformed,
        };
        Error::custom(format_args!("invalid type: {found}, expected {expected}"))
    }
}

/// The error for a value of the right type that is unusable.
pub fn refuse(why: &str) -> Error {
    Error::custom(format_args!("{why}"))
}

pub fn unknown_variant(name: &str, known: &'static [&'static str]) -> Error {
    Error::unknown_variant(name, known)
}

fn locate(name: &str, error: Error) -> Error {
    Error::custom(format_args!("in `{name}`: {error}"))
}

#[cfg(test)]
mod tests;
