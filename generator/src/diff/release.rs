//! A project's record of its last release, and the making of the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::Value;

use super::version::next_version;
use super::{Bump, Diff, Options, Snapshot, changelog, compare};
use crate::{Diagnostic, Diagnostics, Language, Loaded, Place, Plan, Project, generate, load};

pub(crate) const RECORD: &str = "surefoot.release.json";
const CHANGELOG: &str = "CHANGELOG.md";

/// The version of the record's format.
const FORMAT: u32 = 1;

/// What a project's next release would be. Nothing is written until it is [applied](Self::apply).
#[derive(Debug)]
pub struct Release<'p> {
    project: &'p Project,
    /// What has changed since the last release. For the first, nothing has.
    pub diff: Diff,
    /// No release has been recorded before.
    pub is_first: bool,
    /// The next version of each language that has its own.
    own_versions: BTreeMap<String, String>,
}

/// What a project last released, if it has recorded a release.
pub fn last_release(project: &Project) -> Result<Option<Snapshot>, Diagnostics> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let file = project.file().with_file_name(RECORD);
    let Some(text) = read(&file)? else { return Ok(None) };
    let damaged = |error: serde_json::Error| {
        let (line, column) = (error.line() as u32, error.column() as u32);
        let place = Place { line, column, ..Place::of_file(file.clone()) };
        let remedy = "restore it from version control; only `surefoot release` should write it";
        Diagnostic::error(place, format!("this record of a release is damaged: {error}"), remedy)
    };
    let Versioned { format } = serde_json::from_str(&text).map_err(damaged)?;
    if format != FORMAT {
        let message = format!("this record has format {format}, and this Surefoot reads {FORMAT}");
        return Err(Diagnostic::error(Place::of_file(file), message, "upgrade Surefoot").into());
    }
    let mut snapshot: Snapshot = serde_json::from_str(&text).map_err(damaged)?;
    let label = format!("{}:", snapshot.version);
    snapshot.rename_files(|file| format!("{label}{}", file.display()).into());
    Ok(Some(snapshot))
}

impl<'p> Release<'p> {
    /// Compares the project with its last release.
    pub fn new(project: &'p Project) -> Result<Self, Diagnostics> {
        let (last, (new, _)) = (last_release(project)?, snapshot(project)?);
        let options = Options::of(project);
        let mut diff = compare(last.as_ref().unwrap_or(&new), &new, &options);
        let mut own_versions = new.own_versions.clone();
        match &last {
            Some(last) => own_versions.iter_mut().for_each(|(language, version)| {
                let old = last.own_versions.get(language).unwrap_or(&last.version);
                *version = next_version(diff.bump, old, version);
            }),
            None => {
                diff.changelog =
                    changelog::bare_entry(&new.version, options.now, "The first release.")
            }
        }
        if diff.bump == Bump::None && diff.next_version != diff.version {
            diff.changelog =
                changelog::bare_entry(&diff.next_version, options.now, "The API is unchanged.");
        }
        Ok(Self { project, diff, is_first: last.is_none(), own_versions })
    }

    /// Whether there is nothing to release.
    pub fn is_empty(&self) -> bool {
        self.diff.changelog.is_empty()
    }

    /// Sets the version, and then writes the SDKs, the lock, the changelog and the record together.
    /// If that fails, doing it again gives the same version. Returns what was written.
    pub fn apply(&self) -> Result<Plan, Diagnostics> {
        let (project, folder) = (self.project, self.project.folder());
        let log = read(&folder.join(CHANGELOG))?;
        project.set_version(None, &self.diff.next_version)?;
        for language in Language::ALL {
            let own = self.own_versions.get(language.name());
            own.map_or(Ok(()), |version| project.set_version(Some(language), version))?;
        }

        let mut taken = snapshot(project)?;
        // A language's own version shows only now, if it was equal to the shared one.
        let is_behind = |language: &Language| {
            taken.0.own_versions.contains_key(language.name())
                && !self.own_versions.contains_key(language.name())
        };
        let behind: Vec<_> = Language::ALL.into_iter().filter(is_behind).collect();
        for language in &behind {
            project.set_version(Some(*language), &self.diff.next_version)?;
        }
        if !behind.is_empty() {
            taken = snapshot(project)?;
        }

        let (mut snapshot, Loaded { model, lock, .. }) = taken;
        snapshot.rename_files(|file| relative(file, folder));
        let write = || {
            let mut plan = generate(&model, &project.targets())?;
            lock.iter().try_for_each(|lock| project.save_lock(lock, &mut plan))?;
            let log = changelog::with_entry(log.as_deref(), &self.diff.changelog);
            plan.add_file(folder, CHANGELOG, Some(log))?;
            plan.add_file(folder, RECORD, Some(record(&snapshot)))?;
            plan.apply().map(|()| plan)
        };
        write().map_err(|error| {
            let remedy = "the version is set, but nothing is recorded; mend this and release again";
            let place = Place::of_file(project.file().to_owned());
            Diagnostic::error(place, error.to_string(), remedy).into()
        })
    }
}

pub(super) fn snapshot(project: &Project) -> Result<(Snapshot, Loaded), Diagnostics> {
    let options = crate::Options { snapshot: true, ..project.options()? };
    let mut loaded = load(project.document(), project.overlays(), &options)?;
    Ok((loaded.snapshot.take().expect("a snapshot was asked for"), loaded))
}

fn read(file: &Path) -> Result<Option<String>, Diagnostic> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| {
            let remedy = "check that you may read it, and that it is UTF-8 text";
            let place = Place::of_file(file.to_owned());
            Diagnostic::error(place, format!("this cannot be read: {error}"), remedy)
        }),
    }
}

/// The record is shared, so it has no path of one machine.
fn relative(file: &Path, folder: &Path) -> PathBuf {
    let within = file.strip_prefix(folder).unwrap_or(file);
    let within = within.file_name().filter(|_| within.is_absolute()).map_or(within, Path::new);
    within.to_string_lossy().replace('\\', "/").into()
}

/// JSON with a line for each method and each type, so that version control stores it well.
fn record(snapshot: &Snapshot) -> String {
    fn lines(value: &Value, depth: usize) -> String {
        let (ends, parts): (_, Vec<_>) = match value {
            Value::Object(all) if depth < 2 && !all.is_empty() => {
                let member = |(key, it): (&String, _)| {
                    format!("{}: {}", Value::from(&**key), lines(it, depth + 1))
                };
                (["{", "}"], all.iter().map(member).collect())
            }
            Value::Array(all) if depth < 2 && !all.is_empty() => {
                (["[", "]"], all.iter().map(|it| lines(it, depth + 1)).collect())
            }
            _ => return value.to_string(),
        };
        let (outer, inner) = ("  ".repeat(depth), "  ".repeat(depth + 1));
        format!("{}\n{inner}{}\n{outer}{}", ends[0], parts.join(&format!(",\n{inner}")), ends[1])
    }
    let mut value = serde_json::to_value(snapshot).expect("a snapshot is plain data");
    value["format"] = FORMAT.into();
    lines(&value, 0) + "\n"
}
