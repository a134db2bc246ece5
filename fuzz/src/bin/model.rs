//! A model is read only from JSON, loses none of it, and does not depend on how it is laid out.

#![no_main]

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use surefoot_typed::model::{Boxed, Extra, Json, Maybe, Number, decode, encode};
use surefoot_typed::{object, union};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let json = serde_json::from_slice::<&RawValue>(input.strip_prefix(BOM).unwrap_or(input));
    // Any JSON is one of the variants or is unrecognised, unless a tagged variant fails.
    let (decoded, json) = match (decode::<Any>(input), json) {
        (Ok(decoded), json) => (decoded, json.expect("it is not JSON")),
        (Err(misfit), json) => {
            return assert_eq!(json.is_err(), misfit.to_string().starts_with("not valid JSON"));
        }
    };
    let Some(tidied) = tidy(json, 100) else { return };
    let written = encode(&decoded.value).unwrap();
    assert_eq!(written.parse::<Json>().unwrap(), tidied.parse().unwrap());
    assert_eq!(decode::<Any>(tidied.as_bytes()).unwrap().value, decoded.value);
});

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The same value with its members sorted, and only the last of those that share a name. There is
/// none if it is too deep, or a name is not Unicode.
fn tidy(json: &RawValue, depth: usize) -> Option<String> {
    let (text, depth) = (json.get(), depth.checked_sub(1)?);
    let inner = |value| RawValue::from_string(tidy(value, depth)?).ok();
    if text.starts_with('{') {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        let members = members.into_iter().map(|(name, value)| Some((name, inner(value)?)));
        serde_json::to_string_pretty(&members.collect::<Option<BTreeMap<_, _>>>()?).ok()
    } else if text.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
        serde_json::to_string_pretty(&items.into_iter().map(inner).collect::<Option<Vec<_>>>()?)
            .ok()
    } else {
        Some(text.to_owned())
    }
}

// Short names are easier to find by chance.

#[derive(Clone, Debug, PartialEq)]
enum Any {
    Scalars(Boxed<Scalars>),
    Nest(Boxed<Nest>),
    Tagged(Boxed<Nest>),
    Count(i32),
    Text(String),
    Yes,
    List(Vec<Any>),
    Unrecognised(Json),
}

union!(Any by "t" {
    Scalars: Object { constants ["b": true] },
    Nest: Object { required ["n"] },
    Tagged: Object { tags ["x", 1], required ["n"] },
    Count: Integer,
    Text: String,
    Yes = true,
    List: Array,
});

#[derive(Clone, PartialEq)]
struct Scalars {
    flag: Option<bool>,
    count: Option<u64>,
    ratio: Option<f64>,
    ratios: Option<BTreeMap<String, Vec<Option<f64>>>>,
    exact: Option<Number>,
    text: Maybe<String>,
    extra: Extra,
}

object!(Scalars {
    flag: optional "b",
    count: optional "i",
    ratio: optional "f",
    ratios: optional "m",
    exact: optional "d",
    text: optional "s",
});

#[derive(Clone, PartialEq)]
struct Nest {
    next: Any,
    count: Option<i64>,
    additional: BTreeMap<String, f64>,
    extra: Extra,
}

object!(Nest { next: required "n", count: optional "i", ..additional });
