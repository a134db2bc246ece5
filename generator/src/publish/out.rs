//! The folder that holds one language's packages, and nothing of anyone else's.

use std::path::Path;
use std::{fs, io};

use crate::archive::Files;
use crate::{GenerateError, Language};

/// It keeps the packages out of Git, and shows that the folder is ours to replace.
const MARK: (&str, &str) = (".gitignore", "# `surefoot package` replaces this folder.\n*\n");

pub fn check(out: &Path, language: Language) -> Result<(), GenerateError> {
    let folder = out.join(language.name());
    let is_free = match fs::read_dir(&folder) {
        Ok(mut entries) => entries.next().is_none() || is_ours(&folder),
        Err(error) if error.kind() == io::ErrorKind::NotFound => true,
        Err(error) => return Err(GenerateError::io("write to", &folder)(error)),
    };
    if is_free { Ok(()) } else { Err(GenerateError::Foreign(folder)) }
}

pub fn is_ours(folder: &Path) -> bool {
    fs::read_to_string(folder.join(MARK.0)).is_ok_and(|text| text == MARK.1)
}

/// The folder is filled under another name, so that no half of a release is ever there to upload.
pub fn write(out: &Path, language: Language, files: &Files) -> Result<(), GenerateError> {
    check(out, language)?;
    let folder = out.join(language.name());
    let write = || {
        fs::create_dir_all(out)?;
        let scratch = tempfile::Builder::new().prefix(".surefoot-").tempdir_in(out)?;
        let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
        let files = files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()));
        for (path, bytes) in files.chain([(MARK.0, MARK.1.as_bytes())]) {
            put(&new.join(path), bytes)?;
        }
        if folder.exists() {
            fs::rename(&folder, old)?;
        }
        fs::rename(new, &folder)
    };
    write().map_err(GenerateError::io("write", &folder))
}

pub fn put(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, bytes)
}
