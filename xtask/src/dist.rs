//! `cargo xtask dist`: what would be published, in `dist/`.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::shell::{Run, command, root};
use crate::steps::Steps;
use crate::{notices, release};

/// Each shell, and the name under which it looks for completions.
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "surefoot.bash"),
    ("fish", "surefoot.fish"),
    ("powershell", "_surefoot.ps1"),
    ("zsh", "_surefoot"),
];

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
    /// The jar, with this platform's library
    #[value(alias = "jar")]
    Kotlin,
    /// The Swift package
    Swift,
}

pub fn run(options: &Options) -> Result<()> {
    let dist = folder()?;
    let wanted = |target: &&Target| options.targets.is_empty() || options.targets.contains(target);
    let mut steps = Steps::default();
    for target in Target::value_variants().iter().filter(wanted) {
        match target {
            Target::Cli => steps.run("the surefoot binary", || cli(&dist)),
            Target::Python => steps.run("the wheels", || crate::python::wheels(&dist)),
            Target::Wasm => steps.run("the npm package", || crate::wasm::dist(&dist)),
            Target::Kotlin => steps.run("the jar", || crate::kotlin::dist(&dist).map(drop)),
            Target::Swift => steps.run("the Swift package", || {
                crate::swift::package::dist(&dist, &crate::ffi::Library::release()?).map(drop)
            }),
        };
    }
    list(&dist)?;
    steps.finish()
}

pub fn folder() -> Result<PathBuf> {
    let dist = root().join("dist");
    fs::create_dir_all(&dist).with_context(|| format!("cannot create {}", dist.display()))?;
    notices::copy_own(&dist)?;
    Ok(dist)
}

/// The binary, with its notices and its shell completions.
pub fn cli(dist: &Path) -> Result<()> {
    let built = release::binary()?;
    release::ensure_anonymous(&built)?;
    let binary = dist.join(format!("surefoot{EXE_SUFFIX}"));
    fs::copy(built, &binary).with_context(|| format!("cannot write {}", binary.display()))?;
    notices::write("-p surefoot-cli", dist)?;

    let completions = dist.join("completions");
    fs::create_dir_all(&completions)?;
    for (shell, file) in COMPLETIONS {
        let script = command(&binary).args(["completions", shell]).read()?;
        fs::write(completions.join(file), script + "\n")?;
    }
    Ok(())
}

fn list(dist: &Path) -> Result<()> {
    let mut entries = fs::read_dir(dist)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, found) = (entry.file_name(), entry.metadata()?);
        let size = found.is_file().then(|| format!("{:.2} MB", found.len() as f64 / 1e6));
        println!("{:>9}  dist/{}", size.unwrap_or_default(), name.display());
    }
    Ok(())
}
