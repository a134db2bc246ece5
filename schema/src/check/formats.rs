//! The formats that OpenAPI adds to JSON Schema's, and which formats are judged at all.

use std::error::Error;

use boon::Format;
use serde_json::Value;

use super::Reading;

type Verdict = Result<(), Box<dyn Error>>;

pub(super) const ALL: [Format; 9] = [
    Format { name: "byte", func: base64 },
    Format { name: "int32", func: int32 },
    Format { name: "0.1", func: decimals::<1> },
    Format { name: "0.01", func: decimals::<2> },
    Format { name: "0.001", func: decimals::<3> },
    Format { name: "0.0001", func: decimals::<4> },
    Format { name: "0.00001", func: decimals::<5> },
    Format { name: "0.000001", func: decimals::<6> },
    Format { name: "0.00000001", func: decimals::<8> },
];

/// Documents use the names of the other formats loosely, such as `time` for `09:30`.
const COMMON: [&str; 9] =
    ["byte", "date", "date-time", "email", "int32", "ipv4", "ipv6", "uri", "uuid"];

pub(super) fn is_judged(format: &str, reading: Reading) -> bool {
    reading == Reading::Exact || COMMON.contains(&format)
}

/// The format that stands for a `multipleOf`. The validator divides in binary, and so would find
/// that 0.07 is no multiple of 0.01.
pub(super) fn for_step(step: f64) -> Option<&'static str> {
    ALL.iter().map(|format| format.name).find(|name| name.parse() == Ok(step))
}

fn verdict(fits: bool) -> Verdict {
    if fits { Ok(()) } else { Err("".into()) }
}

fn base64(value: &Value) -> Verdict {
    let digits = value.as_str().unwrap_or_default().trim_end_matches('=');
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
    verdict(digits.len() % 4 != 1 && digits.bytes().all(is_digit))
}

fn int32(value: &Value) -> Verdict {
    let range = f64::from(i32::MIN)..=f64::from(i32::MAX);
    verdict(value.as_f64().is_none_or(|number| range.contains(&number)))
}

fn decimals<const PLACES: usize>(value: &Value) -> Verdict {
    let text = value.as_f64().unwrap_or_default().to_string();
    verdict(text.split_once('.').is_none_or(|(_, fraction)| fraction.len() <= PLACES))
}
