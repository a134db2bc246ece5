//! `cargo xtask dist`: what would be published, in `dist/`.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::shell::{Run, cargo, command, root, target_dir};
use crate::steps::Steps;

#[derive(Args)]
pub struct Options {
    /// What to build [default: everything]
    targets: Vec<Target>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    /// The `surefoot` binary
    #[value(aliases = ["rust", "surefoot"])]
    Cli,
    /// The wheels `surefoot` and `surefoot-cli`
    #[value(alias = "wheel")]
    Python,
    /// The npm package
    #[value(aliases = ["typescript", "npm"])]
    Wasm,
}

pub fn run(options: &Options) -> Result<()> {
    let dist = root().join("dist");
    fs::create_dir_all(&dist).with_context(|| format!("cannot create {}", dist.display()))?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), dist.join(licence))?;
    }
    let wanted = |target: &&Target| options.targets.is_empty() || options.targets.contains(target);
    let mut steps = Steps::default();
    for target in Target::value_variants().iter().filter(wanted) {
        match target {
            Target::Cli => steps.run("the surefoot binary", || cli(&dist)),
            Target::Python => steps.run("the wheels", || crate::python::wheels(&dist)),
            Target::Wasm => steps.run("the npm package", || crate::wasm::dist(&dist)),
        };
    }
    steps.finish()
}

fn cli(dist: &Path) -> Result<()> {
    // The workspace's release profile strips it.
    cargo("build --release -p surefoot-cli").run()?;
    let name = format!("surefoot{EXE_SUFFIX}");
    let binary = dist.join(&name);
    let bytes = fs::copy(target_dir().join("release").join(name), &binary)
        .with_context(|| format!("cannot write {}", binary.display()))?;
    let version = command(&binary).arg("--version").read()?;
    println!("{}: {version}, {:.1} MB", binary.display(), bytes as f64 / 1e6);
    Ok(())
}
