//! Makes a set of changes to files, or none of them.
//!
//! New text is written beside its file first, where a full disk harms nothing. Only renames
//! follow, and each old file is kept aside until the last has succeeded. A run that is killed
//! undoes nothing, so it begins by recording what it will write, for the next run to read.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Action, Binary, Change, GenerateError, Plan};

/// What is added to the name of a file that stands beside its place.
pub(super) const NEW: &str = ".surefoot-new";
pub(super) const OLD: &str = ".surefoot-old";

enum Step<'a> {
    Record(&'a Path, &'a str),
    Stage(&'a Path, &'a [u8]),
    /// The file stays in place too, so that there is no moment without it.
    Keep(&'a Path),
    Replace(&'a Path),
    Create(&'a Path),
    Remove(&'a Path),
}

enum Done {
    Folder(PathBuf),
    File(PathBuf),
    Renamed { from: PathBuf, to: PathBuf },
}

pub(super) fn run(plan: &Plan) -> Result<(), GenerateError> {
    let mut done = Vec::new();
    if let Err(error) = steps(plan).iter().try_for_each(|step| step.take(&mut done)) {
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
    for path in litter(plan) {
        let _ = fs::remove_file(&path);
        let within = path.ancestors().skip(1).take_while(|f| !plan.folders.iter().any(|r| r == f));
        within.map(fs::remove_dir).take_while(Result::is_ok).for_each(drop);
    }
    // Each is renamed into place, since a running program may have the old library loaded.
    plan.local.iter().try_for_each(|(folder, Binary { path, bytes })| {
        let path = folder.join(path);
        let staged = stage(&path, bytes, &mut Vec::new());
        let written = staged.and_then(|()| fs::rename(beside(&path, NEW), &path));
        written.map_err(GenerateError::io("write", &path))
    })
}

/// Does what a run that is killed after `count` steps does, and says whether it got to the end.
#[cfg(test)]
pub(super) fn run_only(plan: &Plan, count: usize) -> bool {
    let (steps, litter) = (steps(plan), litter(plan));
    steps.iter().take(count).for_each(|step| step.take(&mut Vec::new()).unwrap());
    let tidied = litter.iter().take(count.saturating_sub(steps.len()));
    tidied.for_each(|path| drop(fs::remove_file(path)));
    count >= steps.len() + litter.len()
}

fn steps(plan: &Plan) -> Vec<Step<'_>> {
    let records = plan.records.iter().map(|(path, text)| Step::Record(path, text));
    let written = plan
        .changes
        .iter()
        .filter(|(change, _)| matches!(change.action, Action::Create | Action::Update));
    let staged = written.map(|(change, content)| Step::Stage(&change.path, content));
    let moves = plan.changes().flat_map(|Change { path, action }| match action {
        Action::Create => vec![Step::Create(path)],
        Action::Update => vec![Step::Keep(path), Step::Replace(path)],
        Action::Remove => vec![Step::Remove(path)],
        Action::Discard => Vec::new(),
    });
    records.chain(staged).chain(moves).collect()
}

/// What is left over once every step has been taken. The records go last, since they list the rest.
fn litter(plan: &Plan) -> Vec<PathBuf> {
    let aside = plan.changes().filter_map(|Change { path, action }| match action {
        Action::Create => None,
        Action::Update | Action::Remove => Some(beside(path, OLD)),
        Action::Discard => Some(path.clone()),
    });
    let records = || plan.records.iter().map(|(path, _)| path.clone());
    aside.filter(|path| records().all(|record| record != *path)).chain(records()).collect()
}

impl Step<'_> {
    fn take(&self, done: &mut Vec<Done>) -> Result<(), GenerateError> {
        let (path, result) = match *self {
            Self::Record(path, text) => (path, record(path, text, done)),
            Self::Stage(path, content) => (path, stage(path, content, done)),
            Self::Keep(path) => (path, keep(path, done)),
            Self::Replace(path) => {
                let undone = || Done::Renamed { from: path.to_owned(), to: beside(path, OLD) };
                (path, fs::rename(beside(path, NEW), path).map(|()| done.push(undone())))
            }
            Self::Create(path) => (path, rename(beside(path, NEW), path.to_owned(), done)),
            Self::Remove(path) => (path, rename(path.to_owned(), beside(path, OLD), done)),
        };
        result.map_err(|error| GenerateError::Io { action: "write", path: path.to_owned(), error })
    }
}

/// Adds to the record of an earlier run, whose files may still be there.
fn record(path: &Path, text: &str, done: &mut Vec<Done>) -> io::Result<()> {
    make_folders(path, done)?;
    let is_new = !path.exists();
    let mut file = fs::File::options().append(true).create(true).open(path)?;
    done.extend(is_new.then(|| Done::File(path.to_owned())));
    file.write_all(text.as_bytes())
}

fn stage(path: &Path, content: &[u8], done: &mut Vec<Done>) -> io::Result<()> {
    make_folders(path, done)?;
    let staged = beside(path, NEW);
    // A run that was killed may have left one.
    let _ = fs::remove_file(&staged);
    let mut file = fs::File::create_new(&staged)?;
    done.push(Done::File(staged));
    file.write_all(content)
}

fn keep(path: &Path, done: &mut Vec<Done>) -> io::Result<()> {
    let kept = beside(path, OLD);
    let _ = fs::remove_file(&kept);
    done.push(Done::File(kept.clone()));
    // Not every file system has links.
    fs::hard_link(path, &kept).or_else(|_| fs::copy(path, &kept).map(drop))
}

fn make_folders(path: &Path, done: &mut Vec<Done>) -> io::Result<()> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let missing: Vec<_> = path.ancestors().skip(1).take_while(is_missing).collect();
    for folder in missing.into_iter().rev() {
        if !folder.exists() {
            fs::create_dir(folder)?;
            done.push(Done::Folder(folder.to_owned()));
        }
    }
    Ok(())
}

fn rename(from: PathBuf, to: PathBuf, done: &mut Vec<Done>) -> io::Result<()> {
    fs::rename(&from, &to)?;
    done.push(Done::Renamed { from, to });
    Ok(())
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    path.with_added_extension(ending.trim_start_matches('.'))
}
