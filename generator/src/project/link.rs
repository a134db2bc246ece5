//! A link to the runtime, so that `surefoot.toml` names no folder of one person's machine.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{repository, unwritable};
use crate::Diagnostic;
use crate::emit::paths;

/// From the project's folder. Git ignores it, and each clone has its own.
pub const PATH: &str = ".surefoot/runtime";
/// This is committed, so that no clone commits its kit.
pub const IGNORE: &str = ".surefoot/.gitignore";

/// A relative path is the team's own convention, and one within the repository holds in any clone.
pub fn is_needed(project: &Path, runtime: &Path) -> bool {
    let is_within = |real: PathBuf| real.starts_with(repository(project));
    runtime.is_absolute() && !runtime.canonicalize().is_ok_and(is_within)
}

pub fn create(project: &Path, runtime: &Path) -> Result<(), Diagnostic> {
    let link = project.join(PATH);
    let create = || {
        link.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(
            project.join(IGNORE),
            "# Unpack Surefoot's kit here, or link to it.\n/runtime\n",
        )?;
        // One that an earlier project left. Windows removes a link to a folder as a folder.
        if link.is_symlink() {
            fs::remove_file(&link).or_else(|_| fs::remove_dir(&link))?;
        }
        symlink(runtime, &link)
    };
    create().map_err(|error| Diagnostic {
        remedy: format!("move {} here, and give `--runtime {PATH}`", paths::shell_word(runtime)),
        ..unwritable(&link, &error)
    })
}

#[cfg(not(windows))]
fn symlink(runtime: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(runtime, link)
}

/// Most users of Windows may not make links, so they get a copy of a kit.
#[cfg(windows)]
fn symlink(runtime: &Path, link: &Path) -> io::Result<()> {
    let linked = std::os::windows::fs::symlink_dir(runtime, link);
    if (linked.is_ok() && link.is_dir()) || !crate::kit::Kit::is_in(runtime) {
        return linked;
    }
    for name in crate::emit::disk::files_within(runtime).map_err(io::Error::other)? {
        let copy = link.join(&name);
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(runtime.join(name), copy)?;
    }
    Ok(())
}
