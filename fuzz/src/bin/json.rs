//! The core's JSON pointers and the contract's reader agree with `serde_json`.
//!
//! The input is a pointer, a line break, and JSON.

#![no_main]

use serde_json::Value;
use surefoot::contract::{self, Contract, Pointer};

// The module is private to the core, so it is compiled here again, with the one type that it needs.
#[allow(dead_code, unused_imports)]
#[rustfmt::skip]
#[path = "../../../core/src/wire/json.rs"]
mod json;

mod util {
    pub mod invalid {
        pub use surefoot::Invalid;
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pointer, text) = input.split_once('\n').unwrap_or(("", input));
    if let Ok(pointer) = Pointer::try_from(pointer.to_owned()) {
        get_and_set(text, &pointer);
    }
    // Only `serde_json` reads a struct from a list, or a word from an object with null under it.
    let ours = contract::from_json::<Contract>(text.as_bytes()).ok();
    if ours.is_some() || !(text.contains('[') || text.contains("null")) {
        assert_eq!(ours, serde_json::from_str(text).ok());
    }
});

fn get_and_set(text: &str, pointer: &Pointer) {
    let found = json::at(text.as_bytes(), pointer);
    let changed = json::set(text.as_bytes(), pointer, "\"new\"");
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        return assert!(found.is_none() && changed.is_err());
    }
    // A `Value` cannot hold all JSON: not a lone surrogate, nor 1e400.
    let Ok(mut whole) = serde_json::from_str::<Value>(text) else { return };
    let found = found.map(|raw| serde_json::from_str::<Value>(raw.get()).unwrap());
    assert_eq!(found.as_ref(), whole.pointer(pointer.as_str()).filter(|value| !value.is_null()));

    let place = pointer.segments().try_fold(&mut whole, |value, name| match value {
        Value::Null | Value::Object(_) => Some(&mut value[name]),
        _ => value.pointer_mut(Pointer::to([name]).as_str()),
    });
    assert_eq!(place.map(|place| *place = "new".into()).is_some(), changed.is_ok());
    if let Ok(changed) = changed {
        match serde_json::from_slice::<Value>(&changed) {
            Ok(changed) => assert_eq!(changed, whole),
            Err(error) => assert!(error.to_string().starts_with("recursion limit"), "{error}"),
        }
    }
}
