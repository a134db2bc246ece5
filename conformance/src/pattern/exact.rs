//! Compares JSON texts by value, with numbers of any length.

use std::collections::BTreeMap;

use serde_json::from_str;
use serde_json::value::RawValue;

pub(super) fn same_json(a: &str, b: &str) -> bool {
    Option::zip(from_str(a).ok(), from_str(b).ok()).is_some_and(|(a, b)| same(a, b))
}

fn same(a: &RawValue, b: &RawValue) -> bool {
    let (a, b) = (a.get(), b.get());
    if let (Some(a), Some(b)) = (members(a), members(b)) {
        a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(a, b))
    } else if let (Ok(a), Ok(b)) = (from_str::<Vec<&RawValue>>(a), from_str::<Vec<&RawValue>>(b)) {
        a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| same(a, b))
    } else if let (Ok(a), Ok(b)) = (from_str::<String>(a), from_str::<String>(b)) {
        a == b
    } else {
        a == b || Number::parse(a).is_some_and(|a| Some(a) == Number::parse(b))
    }
}

/// An object's members, unless it repeats a name, since readers differ on which of the two counts.
fn members(text: &str) -> Option<BTreeMap<String, &RawValue>> {
    let members: BTreeMap<String, &RawValue> = from_str(text).ok()?;
    // The map keeps one member of each name, so a repeated one leaves a colon unaccounted for.
    let colons = |text: &str| text.matches(':').count();
    let kept = members.iter().map(|(name, value)| colons(name) + 1 + colons(value.get()));
    (colons(text) <= kept.sum()).then_some(members)
}

#[derive(Default, PartialEq)]
struct Number {
    negative: bool,
    /// With no zero at either end.
    digits: String,
    exponent: i64,
}

impl Number {
    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
            return None;
        }
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let kept = all.trim_end_matches('0');
        if kept.is_empty() {
            return Some(Self::default());
        }
        Some(Self {
            negative: text.starts_with('-'),
            digits: kept.trim_start_matches('0').to_owned(),
            exponent: exponent.parse::<i64>().ok()? + whole.len() as i64 - kept.len() as i64,
        })
    }
}
