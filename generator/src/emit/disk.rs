//! Reads what goes into an SDK from disk: a runtime to bundle, and the user's own lists.

use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;

use crate::output::GenerateError;

/// The sorted paths of the files beneath a folder, from there and with `/`. None is hidden.
pub fn files_within(folder: &Path) -> Result<Vec<String>, GenerateError> {
    let (mut files, failed) = (Vec::new(), GenerateError::io("read", folder));
    for entry in fs::read_dir(folder).map_err(&failed)? {
        let path = entry.map_err(&failed)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match path.is_dir() {
            _ if name.starts_with('.') => {}
            true => files.extend(files_within(&path)?.iter().map(|rest| format!("{name}/{rest}"))),
            false => files.push(name.into_owned()),
        }
    }
    files.sort();
    Ok(files)
}

pub fn bytes(path: &Path) -> Result<Vec<u8>, GenerateError> {
    fs::read(path).map_err(GenerateError::io("read", path))
}

/// With the line ends that it had before Git on Windows changed them.
pub fn text(path: &Path) -> Result<String, GenerateError> {
    Ok(fs::read_to_string(path).map_err(GenerateError::io("read", path))?.replace("\r\n", "\n"))
}

/// The text of a file that the user may have written. It is empty if there is none.
pub fn optional_text(path: &Path) -> Result<String, GenerateError> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(String::new()),
        Err(error) => Err(GenerateError::io("read", path)(error)),
        Ok(bytes) => Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_list_may_be_absent_but_not_unreadable() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        assert_eq!(optional_text(&folder.join("dependencies.txt")).unwrap(), "");
        assert!(matches!(optional_text(folder), Err(GenerateError::Io { .. })));
    }
}
