//! `cargo xtask demo`: generates the example SDK, and runs the program that pays with it.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;

use anyhow::Result;
use clap::Args;

use crate::cli::PAYMENTS;
use crate::shell::{Run, cargo, command, target_dir};

const SDK: &str = "examples/payments/sdk";

#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    /// The demo's own options, which `--help` lists
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    options: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<()> {
    // Built together, the two share every dependency.
    let build = "build -p surefoot-cli -p surefoot-demo";
    let program = |name| command(target_dir().join("debug").join(format!("{name}{EXE_SUFFIX}")));
    cargo(build).run()?;

    let generate = ["generate", PAYMENTS, "--lang", "rust", "--out", SDK, "--runtime", "."];
    eprintln!("\n$ surefoot {}", generate.join(" "));
    let report = program("surefoot").args(generate).read()?;
    eprintln!("{}\n", report.lines().next().unwrap_or_default());

    // The SDK is committed, so this compiles only if the document or the generator has changed.
    cargo(build).arg("--quiet").run()?;
    program("surefoot-demo").args(&options.options).run()
}
