//! Makes a set of changes to files, or none of them.
//!
//! New text is written beside its file first, where a full disk harms nothing. Only renames
//! follow, and each old file is kept aside until the last has succeeded.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Action, Change, GenerateError};

enum Done {
    Folder(PathBuf),
    File(PathBuf),
    Renamed { from: PathBuf, to: PathBuf },
}

pub(super) fn run(changes: &[(Change, Vec<u8>)], roots: &[PathBuf]) -> Result<(), GenerateError> {
    let mut done = Vec::new();
    if let Err(error) = attempt(changes, &mut done) {
        // The first failure is the one to report, whatever becomes of undoing it.
        for step in done.into_iter().rev() {
            let _ = match step {
                Done::Folder(path) => fs::remove_dir(path),
                Done::File(path) => fs::remove_file(path),
                Done::Renamed { from, to } => fs::rename(to, from),
            };
        }
        return Err(error);
    }
    // The SDK is complete by now, and tidying up cannot make it less so.
    for (Change { path, action }, _) in changes.iter().filter(|(c, _)| c.action != Action::Create) {
        let _ = fs::remove_file(beside(path, "old"));
        if *action == Action::Remove {
            let within = path.ancestors().skip(1).take_while(|f| !roots.iter().any(|r| r == f));
            within.map(fs::remove_dir).take_while(Result::is_ok).for_each(drop);
        }
    }
    Ok(())
}

fn attempt(changes: &[(Change, Vec<u8>)], done: &mut Vec<Done>) -> Result<(), GenerateError> {
    let failed = |path: &Path| {
        let path = path.to_owned();
        |error| GenerateError::Io { action: "write", path, error }
    };
    for (Change { path, action }, content) in changes {
        if *action != Action::Remove {
            stage(path, content, done).map_err(failed(path))?;
        }
    }
    for (Change { path, action }, _) in changes {
        if *action != Action::Create {
            rename(path.clone(), beside(path, "old"), done).map_err(failed(path))?;
        }
        if *action != Action::Remove {
            rename(beside(path, "new"), path.clone(), done).map_err(failed(path))?;
        }
    }
    Ok(())
}

fn stage(path: &Path, content: &[u8], done: &mut Vec<Done>) -> io::Result<()> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let missing: Vec<_> = path.ancestors().skip(1).take_while(is_missing).collect();
    for folder in missing.into_iter().rev() {
        if !folder.exists() {
            fs::create_dir(folder)?;
            done.push(Done::Folder(folder.to_owned()));
        }
    }
    let staged = beside(path, "new");
    // A run that was killed may have left one.
    let _ = fs::remove_file(&staged);
    let mut file = fs::File::create_new(&staged)?;
    done.push(Done::File(staged));
    io::Write::write_all(&mut file, content)
}

fn rename(from: PathBuf, to: PathBuf, done: &mut Vec<Done>) -> io::Result<()> {
    fs::rename(&from, &to)?;
    done.push(Done::Renamed { from, to });
    Ok(())
}

fn beside(path: &Path, state: &str) -> PathBuf {
    path.with_added_extension(format!("surefoot-{state}"))
}
