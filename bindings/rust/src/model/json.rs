use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Model;
use super::misfit::Read;
use super::number::Decimal;
use super::reader::Reader;
use super::view::View;

/// Any JSON value, held as it was written, so that no number in it is rounded.
///
/// Values are equal when they mean the same: spacing and the order of fields do not count. The
/// default is null.
#[derive(Clone, Default)]
pub struct Json {
    raw: Option<Box<RawValue>>,
    /// It holds the exact digits of a field that was rounded, so it is never written without that.
    pub(super) is_backup: bool,
}

impl Json {
    /// The JSON form of any serde value.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self, serde_json::Error> {
        serde_json::value::to_raw_value(value).map(|raw| Self { raw: Some(raw), is_backup: false })
    }

    /// Reads the value as a model or any other serde type, such as `serde_json::Value`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, serde_json::Error> {
        serde_json::from_str(self.text())
    }

    /// The JSON text. A string has its quotes.
    pub fn text(&self) -> &str {
        self.raw().get()
    }

    /// Whether the value is JSON's `null`.
    pub fn is_null(&self) -> bool {
        self.text() == "null"
    }

    fn raw(&self) -> &RawValue {
        self.raw.as_deref().unwrap_or(RawValue::NULL)
    }
}

/// Whether two JSON texts mean the same.
pub(super) fn equal(left: &str, right: &str) -> bool {
    fn both<'a, T: Deserialize<'a>>(left: &'a str, right: &'a str) -> Option<(T, T)> {
        serde_json::from_str(left).ok().zip(serde_json::from_str(right).ok())
    }
    fn within(depth: usize, left: &str, right: &str) -> bool {
        let same = |left: &RawValue, right: &RawValue| within(depth - 1, left.get(), right.get());
        left == right
            || match left.as_bytes().first() {
                _ if depth == 0 => false,
                Some(b'"') => {
                    both::<String>(left, right).is_some_and(|(left, right)| left == right)
                }
                Some(b'[') => both::<Vec<&RawValue>>(left, right).is_some_and(|(left, right)| {
                    left.len() == right.len() && left.iter().zip(right).all(|(l, r)| same(l, r))
                }),
                Some(b'{') => {
                    both::<BTreeMap<String, &RawValue>>(left, right).is_some_and(|(left, right)| {
                        left.keys().eq(right.keys())
                            && left.values().zip(right.values()).all(|(l, r)| same(l, r))
                    })
                }
                _ => Decimal::of(left).is_some_and(|left| Some(left) == Decimal::of(right)),
            }
    }
    within(128, left, right)
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        equal(self.text(), other.text())
    }
}

impl Eq for Json {}

impl From<&RawValue> for Json {
    fn from(raw: &RawValue) -> Self {
        Self { raw: (raw.get() != "null").then(|| raw.to_owned()), is_backup: false }
    }
}

macro_rules! from {
    ($($value:ty),*) => {$(
        impl From<$value> for Json {
            fn from(value: $value) -> Self {
                Self::new(&value).expect("this type always has a JSON form")
            }
        }
    )*};
}

from!(serde_json::Value, &str, String, bool, i32, i64, u32, u64);

/// Parses JSON text. For a JSON string, use `Json::from`.
impl FromStr for Json {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str::<&RawValue>(text).map(Self::from)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl Model for Json {
    fn blank() -> Self {
        Self::default()
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        reader.keep().map(|json| *self = json)
    }

    fn view(&self) -> View<'_> {
        View::Raw(self.raw())
    }
}

crate::__traits!(Json);
