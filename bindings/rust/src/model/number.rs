use std::fmt;
use std::str::FromStr;

use serde_json::value::RawValue;

use super::misfit::Read;
use super::reader::Reader;
use super::view::View;
use super::{FormatMismatch, Model};

/// A number of any size and precision, held as it was written.
///
/// Numbers are equal when their values are, so `1.50` equals `1.5`. For decimal arithmetic, parse
/// [`as_str`](Self::as_str) with the library of your choice.
#[derive(Clone)]
pub struct Number(Box<str>);

impl Number {
    /// The number as JSON text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The nearest float.
    pub fn to_f64(&self) -> f64 {
        self.0.parse().unwrap_or(f64::NAN)
    }

    /// The number, if it is whole and in range.
    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }

    /// The number, if it is whole and in range.
    pub fn to_i128(&self) -> Option<i128> {
        Decimal::of(&self.0)?.integer()
    }
}

macro_rules! from {
    ($format:literal: $($number:ty),*) => {$(
        impl From<$number> for Number {
            fn from(number: $number) -> Self {
                Self(format!($format, number).into())
            }
        }
    )*};
}

from!("{}": i32, i64, i128, u32, u64, u128);
// NaN and the infinities are refused when they are written.
from!("{:?}": f32, f64);

impl FromStr for Number {
    type Err = FormatMismatch;

    fn from_str(text: &str) -> Result<Self, FormatMismatch> {
        match serde_json::from_str::<&RawValue>(text).map(RawValue::get) {
            Ok(json) if json.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {
                Ok(Self(json.into()))
            }
            _ => Err(FormatMismatch("a number, such as 19.99")),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        super::json::equal(&self.0, &other.0)
    }
}

impl Eq for Number {}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Model for Number {
    fn blank() -> Self {
        Self(Box::default())
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        reader.number("a number").map(|text| self.0 = text.into())
    }

    fn view(&self) -> View<'_> {
        View::Literal(&self.0)
    }
}

crate::__traits!(Number);

/// A number as `digits` × 10^`exponent`, in the one form that equal numbers share.
#[derive(Default, PartialEq)]
pub(super) struct Decimal {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Decimal {
    pub(super) fn of(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let significant = digits.trim_end_matches('0');
        if significant.is_empty() {
            return Some(Self::default());
        }
        let shift = i64::try_from(significant.len()).ok()? - i64::try_from(whole.len()).ok()?;
        Some(Self {
            negative: unsigned.len() < text.len(),
            digits: significant.trim_start_matches('0').to_owned(),
            exponent: exponent.parse::<i64>().ok()?.checked_sub(shift)?,
        })
    }

    pub(super) fn is_whole(&self) -> bool {
        self.exponent >= 0
    }

    pub(super) fn integer(&self) -> Option<i128> {
        let digits: i128 =
            format!("{}0{}", if self.negative { "-" } else { "" }, self.digits).parse().ok()?;
        digits.checked_mul(10_i128.checked_pow(self.exponent.try_into().ok()?)?)
    }
}
