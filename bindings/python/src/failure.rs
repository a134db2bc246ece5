//! The core's errors as the package's exceptions.

use std::collections::BTreeMap;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::value::RawValue;
use surefoot_bridge::{Error, Spelling, error_headers, error_json};

use crate::callbacks::Function;
use crate::handles::Intent;
use crate::runtime::lock;

/// Only ever locked by an attached thread, so a fork cannot inherit it locked.
static FACTORY: Mutex<Option<Function>> = Mutex::new(None);

/// The exception classes are written in Python, so the package says how to make one.
#[pyfunction]
pub fn set_error_factory(factory: Py<PyAny>) {
    let _earlier = lock(&FACTORY).replace(factory.into());
}

/// What to use, if `given` is what other SDKs call one of the settings.
#[pyfunction]
pub fn hint(given: &str) -> Option<String> {
    Spelling::Python.hint(given)
}

/// `changes` go over the fields of the error's record.
pub fn exception(error: &Error, changes: Option<&Bound<'_, PyDict>>) -> PyResult<Py<PyAny>> {
    let whole = error_json(error, Spelling::Python);
    let mut record: BTreeMap<&str, &RawValue> =
        serde_json::from_str(&whole).expect("a record is an object");
    // Python may be unable to parse the server's details, and must still learn the outcome.
    let params = record.remove("params").map_or("null", RawValue::get);
    record.retain(|name, _| !matches!(*name, "body" | "intent_id"));
    let record = serde_json::to_string(&record).expect("a record is plain data");
    let intent = error.intent().cloned().map(Intent);
    let arguments = (record, &error.message, params, error_headers(error), &error.body[..], intent);
    let factory = lock(&FACTORY).clone().expect("importing the package sets the factory");
    Python::attach(|py| factory.call(py, arguments, changes))
}

pub fn raise(error: Error) -> PyErr {
    match exception(&error, None) {
        Ok(exception) => Python::attach(|py| PyErr::from_value(exception.into_bound(py))),
        Err(interrupt) => interrupt,
    }
}
