//! Reads descriptors, settings and saved things from JSON.
//!
//! `serde_json` compiles its whole parser again for each type, and a second visitor for each struct
//! in case it is written as a list. With so many types, that is a tenth of the WebAssembly module.
//! Here it only splits one level at a time, and each type gets the one visit that it asked for.
//! A value is scanned once for each level above it, so this is not for bodies.

use std::{fmt, vec};

use serde::de::{self, Deserialize, DeserializeSeed, Error as _, Expected, Unexpected, Visitor};
use serde_json::value::RawValue;
use serde_json::{Error, Result};

/// As `serde_json::from_slice`, but the error for a misplaced value names its key and does not quote
/// it, and a struct must be an object.
///
/// It is for types of fixed depth, and sets no limit of its own: what `T` ignores or keeps raw may
/// nest to any depth, but `T` must not contain itself. Nor may it leave a number's type to the
/// text, as `flatten` and `untagged` do, for such a number is read as a float.
pub fn from_json<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    T::deserialize(Reader(json))
}

/// The text of one value.
#[derive(Clone, Copy)]
struct Reader<'a>(&'a [u8]);

/// What is left of a list's items, or of an object's keys and values in turn.
struct Parts<'a> {
    rest: vec::IntoIter<&'a RawValue>,
    key: &'a str,
}

impl<'a> Reader<'a> {
    fn first(self) -> u8 {
        self.0.trim_ascii_start().first().copied().unwrap_or_default()
    }

    fn mismatch(self, expected: &dyn Expected) -> Error {
        let found = match self.first() {
            b'"' => "text",
            b'{' => "an object",
            b'[' => "a list",
            b't' | b'f' => "a boolean",
            b'n' => "null",
            _ => "this number",
        };
        let misplaced = |_| Error::invalid_type(Unexpected::Other(found), expected);
        serde_json::from_slice::<&RawValue>(self.0).map_or_else(|malformed| malformed, misplaced)
    }

    fn text(self, expected: &dyn Expected) -> Result<String> {
        match self.first() {
            b'"' => serde_json::from_slice(self.0),
            _ => Err(self.mismatch(expected)),
        }
    }

    fn scalar<T: Deserialize<'a>>(self, expected: &dyn Expected) -> Result<T> {
        serde_json::from_slice(self.0).map_err(|_| self.mismatch(expected))
    }

    fn parts(self, opening: u8, expected: &dyn Expected) -> Result<Parts<'a>> {
        let parts = match self.first() {
            first if first != opening => return Err(self.mismatch(expected)),
            b'[' => serde_json::from_slice(self.0)?,
            _ => serde_json::from_slice::<Members<'_>>(self.0)?.0,
        };
        Ok(Parts { rest: parts.into_iter(), key: "" })
    }
}

macro_rules! read_as {
    ($method:ident: $($other:ident($($ignored:ty),*))*) => {$(
        fn $other<V: Visitor<'a>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value> {
            self.$method(visitor)
        }
    )*};
}

impl<'a> de::Deserializer<'a> for Reader<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.first() {
            b'"' => self.deserialize_str(visitor),
            b'{' => self.deserialize_map(visitor),
            b'[' => self.deserialize_seq(visitor),
            b't' | b'f' => self.deserialize_bool(visitor),
            b'n' => self.scalar(&visitor).and_then(|()| visitor.visit_unit()),
            _ => self.deserialize_f64(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let value = self.scalar(&visitor)?;
        visitor.visit_bool(value)
    }

    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let value = self.scalar(&visitor)?;
        visitor.visit_u64(value)
    }

    fn deserialize_i64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let value = self.scalar(&visitor)?;
        visitor.visit_i64(value)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let value = self.scalar(&visitor)?;
        visitor.visit_f64(value)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let text = self.text(&visitor)?;
        visitor.visit_string(text)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.0.trim_ascii() == b"null" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let mut parts = self.parts(b'[', &visitor)?;
        let value = visitor.visit_seq(&mut parts)?;
        parts.end().map(|()| value)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let mut parts = self.parts(b'{', &visitor)?;
        visitor.visit_map(&mut parts)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        let variant = self.variant(&visitor)?;
        visitor.visit_enum(variant)
    }

    /// This is how a `RawValue` asks for its text.
    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        serde_json::Deserializer::from_slice(self.0).deserialize_newtype_struct(name, visitor)
    }

    /// Splitting the level above has shown that it is JSON.
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    read_as!(deserialize_u64: deserialize_u8() deserialize_u16() deserialize_u32());
    read_as!(deserialize_i64: deserialize_i8() deserialize_i16() deserialize_i32());
    read_as!(deserialize_f64: deserialize_f32());
    read_as!(deserialize_str: deserialize_char() deserialize_string() deserialize_identifier());
    read_as!(deserialize_seq: deserialize_tuple(usize) deserialize_tuple_struct(&str, usize));
    read_as!(deserialize_map: deserialize_struct(&str, &[&str]));
    read_as!(deserialize_any: deserialize_bytes() deserialize_byte_buf());
    read_as!(deserialize_any: deserialize_unit() deserialize_unit_struct(&str));
}

impl<'a> Parts<'a> {
    fn next(&mut self) -> Option<Reader<'a>> {
        self.rest.next().map(|part| Reader(part.get().as_bytes()))
    }

    fn end(&self) -> Result<()> {
        if self.rest.len() == 0 { Ok(()) } else { Err(Error::custom("it has too many parts")) }
    }

    #[inline(never)]
    fn locate(&self, error: Error) -> Error {
        Error::custom(format_args!("in `{}`: {error}", self.key.trim_matches('"')))
    }
}

impl<'a> de::SeqAccess<'a> for Parts<'a> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.next().map(|item| seed.deserialize(item)).transpose()
    }
}

impl<'a> de::MapAccess<'a> for Parts<'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some(key) = self.rest.next() else { return Ok(None) };
        self.key = key.get();
        seed.deserialize(Reader(self.key.as_bytes())).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(self.next().unwrap_or(Reader(b""))).map_err(|error| self.locate(error))
    }
}

/// An enum's variant: its name alone, or an object whose one key is its name.
struct Variant<'a> {
    name: Reader<'a>,
    content: Reader<'a>,
}

impl<'a> Reader<'a> {
    fn variant(self, expected: &dyn Expected) -> Result<Variant<'a>> {
        if self.first() == b'"' {
            return Ok(Variant { name: self, content: Reader(b"null") });
        }
        let mut parts = self.parts(b'{', expected)?;
        let (name, content) =
            parts.next().zip(parts.next()).ok_or_else(|| self.mismatch(expected))?;
        parts.end().map(|()| Variant { name, content })
    }
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = Error;
    type Variant = Reader<'a>;

    fn variant_seed<V: DeserializeSeed<'a>>(self, seed: V) -> Result<(V::Value, Reader<'a>)> {
        Ok((seed.deserialize(self.name)?, self.content))
    }
}

impl<'a> de::VariantAccess<'a> for Reader<'a> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        self.scalar(&"a name alone")
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_seq(self, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, _: &[&str], visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_map(self, visitor)
    }
}

/// An object's keys and values in turn.
struct Members<'a>(Vec<&'a RawValue>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: de::Deserializer<'a>>(from: D) -> std::result::Result<Self, D::Error> {
        from.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'a>>(
        mut self,
        mut map: A,
    ) -> std::result::Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0.extend::<[&RawValue; 2]>([key, value]);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests;
