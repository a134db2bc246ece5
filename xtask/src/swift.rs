//! Swift's toolchain, and the folder in which SDKs and programs are built with it.

pub mod package;
pub mod samples;
mod toolchain;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub use self::toolchain::Swift;
use crate::shell::{Run, command, root, target_dir};

/// Where the runtime is assembled, beside the SDKs and the programs that use it.
pub fn folder() -> PathBuf {
    target_dir().join("swift")
}

/// The `surefoot` command, in the dev profile.
pub fn binary() -> PathBuf {
    target_dir().join(format!("debug/surefoot{EXE_SUFFIX}"))
}

/// The command that generates an SDK on the runtime in `runtime`.
pub fn generate(document: &Path, runtime: &Path, out: &Path) -> Command {
    let mut generate = command(binary());
    generate.arg("generate").arg(document).args(["--lang", "swift", "--out"]).arg(out);
    generate.arg("--runtime").arg(runtime);
    generate
}

/// Generates an SDK beside the runtime, and returns its folder.
pub fn sdk(document: &str, package: &str, runtime: &Path) -> Result<PathBuf> {
    let out = runtime.with_file_name(package);
    generate(&root().join(document), runtime, &out).args(["--package", package]).read()?;
    Ok(out)
}

/// Leaves a file that already has this content alone, so that it is not compiled again.
pub fn put(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == content.as_ref()) {
        return Ok(());
    }
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes `to` a copy of the file or folder `from`, in the manner of [`put`].
pub fn mirror(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return put(to, fs::read(from).with_context(|| format!("cannot read {}", from.display()))?);
    }
    for old in fs::read_dir(to).into_iter().flatten().flatten() {
        match old.path() {
            _ if from.join(old.file_name()).exists() => {}
            path if path.is_dir() => fs::remove_dir_all(path)?,
            path => fs::remove_file(path)?,
        }
    }
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        mirror(&from.join(&name), &to.join(name))
    })
}
