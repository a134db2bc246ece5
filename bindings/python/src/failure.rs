//! The core's errors, on their way to becoming the package's exceptions.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use surefoot_bridge::{Error, error_headers, error_json};

use crate::handles::Intent;

pyo3::create_exception!(_native, Failure, PyException, "Its arguments are an error's parts.");

/// The record, the reply's headers and body, and the intent.
pub type Parts = (String, Vec<(String, String)>, Vec<u8>, Option<Intent>);

pub fn parts(error: &Error) -> Parts {
    let intent = error.intent().cloned().map(Intent);
    (error_json(error), error_headers(error), error.body.to_vec(), intent)
}

pub fn raise(error: Error) -> PyErr {
    Failure::new_err(parts(&error))
}
