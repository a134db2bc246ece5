//! The Python client beside `openai`, `stripe` and boto3, against a server that fails.

use std::fs;

use anyhow::Result;

use super::page;
use crate::languages::python;
use crate::shell::{Run, command, root};
use crate::toolchains;

const PAGE: &str = "docs/scenarios.md";
const PACKAGES: [&str; 4] =
    ["boto3==1.44.5", "botocore==1.44.23", "openai==3.51.0", "stripe==17.2.0"];

/// It counts and does not time, so a debug build of the runtime will do.
pub fn compare() -> Result<()> {
    let mut compare = command(toolchains::python("scenarios", &PACKAGES)?);
    compare.env("PYTHONPATH", python::build()?).arg("benches/python/scenarios/compare.py");
    let tables = compare.read()? + "\n";
    println!("\n{tables}");
    let mut text = fs::read_to_string(root().join(PAGE))?;
    page::replace(&mut text, "Scenarios", &tables)?;
    Ok(fs::write(root().join(PAGE), text)?)
}
