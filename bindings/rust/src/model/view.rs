//! One level of a model, in terms that do not depend on its type. Writing goes through this.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::Model;
use super::misfit::Read;
use super::object::Object;
use super::reader::Reader;
use crate::Body;

#[doc(hidden)]
pub enum View<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(&'a str),
    /// JSON text that has not been checked.
    Literal(&'a str),
    Raw(&'a RawValue),
    List(Vec<&'a dyn Slot>),
    Map(Vec<(&'a str, &'a dyn Slot)>),
    Object(Object<'a>),
    /// A part of a multipart body, which travels beside the JSON.
    File(&'a Body),
}

/// A [`Model`] of any type.
#[doc(hidden)]
pub trait Slot: Debug {
    fn read_into(&mut self, reader: &mut Reader<'_>) -> Read;
    fn read_field(&mut self, reader: &mut Reader<'_>) -> Read;
    fn reset(&mut self);
    fn left_out(&self) -> bool;
    fn as_view(&self) -> View<'_>;
}

impl<T: Model> Slot for T {
    fn read_into(&mut self, reader: &mut Reader<'_>) -> Read {
        self.read(reader)
    }

    fn read_field(&mut self, reader: &mut Reader<'_>) -> Read {
        self.read_present(reader)
    }

    fn reset(&mut self) {
        *self = T::blank();
    }

    fn left_out(&self) -> bool {
        self.is_absent()
    }

    fn as_view(&self) -> View<'_> {
        self.view()
    }
}

impl<'a> View<'a> {
    /// The fields that would be written, if this is written as an object.
    pub(crate) fn entries(&self) -> Option<Vec<(&'a str, &'a dyn Slot)>> {
        match self {
            Self::Map(entries) => Some(entries.clone()),
            Self::Object(object) => Some(object.entries()),
            _ => None,
        }
    }

    /// Whether this is the JSON given, but for the rounding of its floats.
    pub(super) fn is_rounded_from(&self, json: &str) -> bool {
        match self {
            Self::Float(value) => json.parse() == Ok(*value),
            Self::List(items) => serde_json::from_str::<Vec<&RawValue>>(json).is_ok_and(|raw| {
                raw.len() == items.len()
                    && items.iter().zip(raw).all(|(l, r)| l.as_view().is_rounded_from(r.get()))
            }),
            Self::Map(map) => {
                serde_json::from_str::<BTreeMap<String, &RawValue>>(json).is_ok_and(|raw| {
                    raw.len() == map.len()
                        && map.iter().zip(raw).all(|((name, value), (raw_name, raw))| {
                            *name == raw_name && value.as_view().is_rounded_from(raw.get())
                        })
                })
            }
            _ => serde_json::to_string(self).is_ok_and(|text| super::json::equal(&text, json)),
        }
    }
}

/// Every integer up to this is a float.
const EXACT: f64 = (1_u64 << 53) as f64;

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_none(),
            Self::Bool(value) => serializer.serialize_bool(value),
            Self::Integer(value) => match (i64::try_from(value), u64::try_from(value)) {
                (Ok(value), _) => serializer.serialize_i64(value),
                (_, Ok(value)) => serializer.serialize_u64(value),
                _ => serializer.serialize_i128(value),
            },
            // Some servers declare a number and parse an integer, so `2` must not become `2.0`.
            Self::Float(value) if value.fract() == 0.0 && value.abs() <= EXACT => {
                serializer.serialize_i64(value as i64)
            }
            Self::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            // `serde_json` would write null, which means something else to a server.
            Self::Float(value) => Err(Error::custom(format_args!("JSON cannot hold {value}"))),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Literal(text) => serde_json::from_str::<&RawValue>(text)
                .map_err(|_| Error::custom(format_args!("JSON cannot hold {text}")))?
                .serialize(serializer),
            Self::Raw(raw) => raw.serialize(serializer),
            Self::List(ref items) => {
                serializer.collect_seq(items.iter().map(|item| item.as_view()))
            }
            Self::File(_) => Err(Error::custom("JSON cannot hold a file")),
            Self::Map(_) | Self::Object(_) => {
                let entries = self.entries().unwrap_or_default();
                serializer.collect_map(entries.iter().map(|(name, value)| (name, value.as_view())))
            }
        }
    }
}
