//! Imports and type-checks a generated Python SDK, and passes its document's examples through it.

use std::path::Path;

use anyhow::Result;

use crate::python::{self, Python};
use crate::shell::Run;

/// The cells for its examples and for the cost of the checks.
pub fn compile(sdk: &Path) -> Result<String> {
    let mut python = Python::install()?;
    python.import_from(python::build()?);
    python.command("bindings/python/tests/check_sdk.py").arg(sdk).read()
}
