//! `cargo xtask test`. Each target is a module with a `run`, and a variant of [`Target`].

mod conformance;
mod kotlin;
mod python;
mod release;
mod rust;
mod swift;
mod wasm;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::steps::Steps;

#[derive(Args)]
pub struct Options {
    /// What to test [default: everything]
    targets: Vec<Target>,
    /// Add the slow tests: third-party servers, large files, real documents
    #[arg(long)]
    slow: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    /// The release workflow, and the licences of dependencies
    Release,
    Rust,
    Python,
    /// The npm package and TypeScript SDKs
    #[value(alias = "typescript")]
    Wasm,
    Kotlin,
    Swift,
}

pub fn run(options: &Options) -> Result<()> {
    let wanted = |target: &&Target| options.targets.is_empty() || options.targets.contains(target);
    let (mut steps, mut drivers) = (Steps::default(), Vec::new());
    if wanted(&&Target::Kotlin) || wanted(&&Target::Swift) {
        crate::ffi::check(&mut steps);
    }
    for target in Target::value_variants().iter().filter(wanted) {
        match target {
            Target::Release => release::run(&mut steps),
            Target::Rust => rust::run(&mut steps, options.slow, &mut drivers),
            Target::Python => python::run(&mut steps, options.slow, &mut drivers),
            Target::Wasm => wasm::run(&mut steps, options.slow, &mut drivers),
            Target::Kotlin => kotlin::run(&mut steps, options.slow, &mut drivers),
            Target::Swift => swift::run(&mut steps, options.slow, &mut drivers),
        }
    }
    conformance::run(&mut steps, &drivers);
    steps.finish()
}
