//! Making, copying and finding files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::shell::root;

/// Makes an empty folder, in place of any that is there.
pub fn empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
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

/// The path of every file beneath a folder, in order, with `/` between its parts.
pub fn within(folder: &Path) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            paths.extend(within(&entry.path())?.iter().map(|path| format!("{name}/{path}")));
        } else {
            paths.push(name);
        }
    }
    paths.sort();
    Ok(paths)
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg_attr(not(unix), expect(unused_variables))]
pub fn make_executable(path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

/// The README and the pages in `docs/`, in order.
pub fn manual() -> Result<Vec<PathBuf>> {
    let docs = fs::read_dir(root().join("docs"))?.flatten().map(|entry| entry.path());
    let docs = docs.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    let mut pages: Vec<_> = docs.chain([root().join("README.md")]).collect();
    pages.sort();
    Ok(pages)
}
