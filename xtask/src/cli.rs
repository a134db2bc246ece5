//! The `surefoot` command, in the dev profile.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::shell::{Run, cargo, command, target_dir};

pub const PAYMENTS: &str = "examples/payments/openapi.yaml";

pub fn build() -> Result<()> {
    cargo("build -p surefoot-cli").run()
}

pub fn path() -> PathBuf {
    target_dir().join(format!("debug/surefoot{EXE_SUFFIX}"))
}

/// The command that generates an SDK. A relative path is within the checkout.
pub fn generate(language: &str, document: impl AsRef<Path>, out: &Path) -> Command {
    let mut generate = command(path());
    generate.arg("generate").arg(document.as_ref()).args(["--lang", language, "--out"]).arg(out);
    generate
}
