//! How the standard library's types are read.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{FromJson, Json, Result, refuse};
use crate::node;

/// Implements the trait for types that are read whole, and are blank by default.
macro_rules! scalars {
    ($($($type:ty),+ => |$json:ident| $read:expr;)+) => {$($(
        impl FromJson for $type {
            fn blank() -> Self {
                Self::default()
            }

            fn read(&mut self, $json: Json<'_>) -> Result<()> {
                *self = $read;
                Ok(())
            }
        }
    )+)+};
}

scalars! {
    String => |json| json.text("a string")?.into_owned();
    Box<str>, Arc<str> => |json| (*json.text("a string")?).into();
    bool => |json| match json.is("true") {
        false if !json.is("false") => return Err(json.mismatch("a boolean")),
        value => value,
    };
    u16 => |json| whole(json, u16::MAX.into(), "u16")? as u16;
    u32 => |json| whole(json, u32::MAX.into(), "u32")? as u32;
    u64 => |json| whole(json, u64::MAX, "u64")?;
    usize => |json| whole(json, usize::MAX as u64, "usize")? as usize;
    f64 => |json| node::number(json.0).ok_or_else(|| json.mismatch("f64"))?;
}

fn whole(json: Json<'_>, most: u64, expected: &str) -> Result<u64> {
    let node::Node::Literal(text) = node::Node::try_parse(json.0)? else {
        return Err(json.mismatch(expected));
    };
    text.parse().ok().filter(|number| *number <= most).ok_or_else(|| json.mismatch(expected))
}

impl<T: FromJson> FromJson for Option<T> {
    fn blank() -> Self {
        None
    }

    fn read(&mut self, json: Json<'_>) -> Result<()> {
        if json.is("null") { Ok(()) } else { self.insert(T::blank()).read(json) }
    }
}

impl<T: FromJson> FromJson for Box<T> {
    fn blank() -> Self {
        Self::new(T::blank())
    }

    fn read(&mut self, json: Json<'_>) -> Result<()> {
        T::read(self, json)
    }
}

impl<T: FromJson> FromJson for Arc<T> {
    fn blank() -> Self {
        Self::new(T::blank())
    }

    fn read(&mut self, json: Json<'_>) -> Result<()> {
        Self::get_mut(self).expect("a blank value is not shared").read(json)
    }
}

impl<T: FromJson> FromJson for Vec<T> {
    fn blank() -> Self {
        Self::new()
    }

    fn read(&mut self, json: Json<'_>) -> Result<()> {
        json.items(&mut |item| self.push_mut(T::blank()).read(item))
    }
}

impl<T: FromJson> FromJson for BTreeMap<String, T> {
    fn blank() -> Self {
        Self::new()
    }

    fn read(&mut self, json: Json<'_>) -> Result<()> {
        json.members(&mut |name, value| {
            self.insert(name.to_owned(), value.parse()?);
            Ok(())
        })
    }
}

impl FromJson for (String, String) {
    fn blank() -> Self {
        Self::default()
    }

    fn read(&mut self, json: Json<'_>) -> Result<()> {
        let pair: [String; 2] =
            json.parse::<Vec<_>>()?.try_into().map_err(|_| refuse("a pair has two items"))?;
        *self = pair.into();
        Ok(())
    }
}
