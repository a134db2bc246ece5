//! `cargo xtask dist`: what would be published, in `dist/`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use crate::shell::root;
use crate::steps::Steps;
use crate::{languages, notices};

#[derive(Args)]
pub struct Options {
    /// What to build [default: everything]. Rust's artifact is the `surefoot` command
    #[arg(value_parser = languages::or([]))]
    pub targets: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let (dist, mut steps) = (folder()?, Steps::default());
    for language in languages::chosen(&options.targets) {
        steps.run(language.names()[0], || language.dist(&dist));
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
