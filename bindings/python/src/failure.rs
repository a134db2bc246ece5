//! The core's errors, on their way to becoming the package's exceptions.

use std::collections::BTreeMap;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use serde_json::value::RawValue;
use surefoot_bridge::{Error, error_headers, error_json};

use crate::handles::Intent;

pyo3::create_exception!(_native, Failure, PyException, "Its arguments are an error's parts.");

/// The record, the server's details, the reply's headers and body, and the intent. The details are
/// apart because Python may be unable to parse them, and must still learn the outcome.
pub type Parts = (String, String, Vec<(String, String)>, Vec<u8>, Option<Intent>);

pub fn parts(error: &Error) -> Parts {
    let whole = error_json(error);
    let mut record: BTreeMap<&str, &RawValue> =
        serde_json::from_str(&whole).expect("a record is an object");
    let params = record.remove("params").map_or("null", RawValue::get).to_owned();
    record.retain(|name, _| !matches!(*name, "body" | "intent_id"));
    let record = serde_json::to_string(&record).expect("a record is plain data");
    let intent = error.intent().cloned().map(Intent);
    (record, params, error_headers(error), error.body.to_vec(), intent)
}

pub fn raise(error: Error) -> PyErr {
    Failure::new_err(parts(&error))
}
