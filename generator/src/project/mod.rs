//! A project: `surefoot.toml`, with the document, the overlays and the lock that go with it.

mod file;
mod init;
mod link;
mod yaml;

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use toml_edit::{DocumentMut, Item, Table, Value};

pub use file::project_schema;
pub use init::{Imported, Init, Initialised};

use self::file::ProjectSettings;
use crate::document::{Files, read_file};
use crate::{Diagnostic, Diagnostics, GenerateError, Language, Loaded, Lock, Options, Place};
use crate::{Plan, Target, load, package, settings};

const FILE: &str = "surefoot.toml";
const LOCK: &str = "surefoot.lock";

const SEE_THE_MANUAL: &str = "docs/project.md gives the form of each setting";

/// A `surefoot.toml` that has been read. Its paths are given from the working folder.
#[derive(Clone, Debug)]
pub struct Project {
    file: PathBuf,
    document: PathBuf,
    overlays: Vec<PathBuf>,
    allowed_folders: Vec<PathBuf>,
    folders: Vec<(Language, PathBuf)>,
    runtime: Option<PathBuf>,
    bundle: bool,
    /// Each file and folder that loading needs, with the place that names it.
    inputs: Vec<(PathBuf, Place)>,
}

impl Project {
    /// Opens the project in `folder`, or else the nearest above it. An empty path is the working
    /// folder.
    pub fn find(folder: &Path) -> Result<Self, Diagnostics> {
        let depth = folder.join(".").canonicalize().map_or(1, |real| real.ancestors().count());
        let folders = std::iter::successors(Some(folder.to_owned()), |it| Some(it.join("..")));
        match folders.take(depth).map(|folder| folder.join(FILE)).find(|file| file.exists()) {
            Some(file) => Self::open(&file),
            None => {
                let message = format!("there is no `{FILE}` in this folder or above it");
                let remedy =
                    "give an OpenAPI document, or start a project with `surefoot init SPEC`";
                let folder = folder.join(".").components().collect();
                Err(Diagnostic::error(Place::of_file(folder), message, remedy).into())
            }
        }
    }

    /// Whether a path stands for a project, and not for a document.
    pub fn is_project(path: &Path) -> bool {
        path.is_dir() || path.extension().is_some_and(|ending| ending == "toml")
    }

    /// Opens a project's file, or the one in a folder. No other file is read.
    pub fn open(path: &Path) -> Result<Self, Diagnostics> {
        let file = if path.is_dir() { path.join(FILE) } else { path.to_owned() };
        let files = Files::read_toml(&file)?;
        let root = files.root();
        let place = |steps: &[&str]| {
            files.place_of(steps.iter().fold(root, |node, step| node.child(step).unwrap_or(node)))
        };
        let settings: ProjectSettings =
            settings::deserialize(root, FILE, SEE_THE_MANUAL).map_err(|(node, text, remedy)| {
                Diagnostic::error(files.place_of(node), text, remedy)
            })?;

        let folder = file.parent().unwrap_or(Path::new(""));
        let mut inputs = Vec::new();
        let mut input = |text: &str, steps: &[&str]| {
            inputs.push((within(folder, text), place(steps)));
            within(folder, text)
        };
        let document = input(&settings.document, &["document"]);
        let mut list = |key, texts: &[String]| -> Vec<_> {
            texts
                .iter()
                .enumerate()
                .map(|(at, text)| input(text, &[key, &at.to_string()]))
                .collect()
        };
        let overlays = list("overlays", &settings.overlays);
        let allowed_folders = list("allow_refs", &settings.allow_refs);

        let runtime = settings.runtime.as_deref().map(|text| within(folder, text));
        if settings.bundle && runtime.is_none() {
            let message = "`bundle` copies the runtime from a kit or a checkout of Surefoot";
            let remedy = "give that folder as `runtime`";
            return Err(Diagnostic::error(place(&["bundle"]), message, remedy).into());
        }
        let (mut folders, mut owners) = (Vec::new(), HashMap::new());
        for language in Language::ALL {
            let Some(text) = settings.languages.of(language) else { continue };
            let (out, name) = (within(folder, text), language.name());
            if let Some(other) = owners.insert(out.clone(), name) {
                let message = format!("{other} and {name} have the same folder");
                let remedy = format!("give each its own, as in `{name} = \"sdks/{name}\"`");
                return Err(Diagnostic::error(place(&["languages", name]), message, remedy).into());
            }
            folders.push((language, out));
        }
        let bundle = settings.bundle;
        Ok(Self { file, document, overlays, allowed_folders, folders, runtime, bundle, inputs })
    }

    /// Its `surefoot.toml`.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The folder of that file.
    pub fn folder(&self) -> &Path {
        self.file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    /// Its `surefoot.lock`, which may not exist yet.
    pub fn lock_file(&self) -> PathBuf {
        self.file.with_file_name(LOCK)
    }

    /// Its OpenAPI document.
    pub fn document(&self) -> &Path {
        &self.document
    }

    /// Its overlays, in order.
    pub fn overlays(&self) -> &[PathBuf] {
        &self.overlays
    }

    /// The folders, besides the document's own, that a `$ref` may read.
    pub(crate) fn allowed_folders(&self) -> &[PathBuf] {
        &self.allowed_folders
    }

    /// Its kit or checkout.
    pub fn runtime(&self) -> Option<&Path> {
        self.runtime.as_deref()
    }

    /// The SDKs that it has.
    pub fn targets(&self) -> Vec<Target> {
        self.folders.iter().map(|(language, out)| self.target(*language, out.clone())).collect()
    }

    /// An SDK in any folder, on the project's runtime.
    pub fn target(&self, language: Language, out: PathBuf) -> Target {
        Target { language, out, runtime: self.runtime.clone(), bundle: self.bundle }
    }

    /// How its document is read: with its package settings and its lock.
    pub fn options(&self) -> Result<Options, Diagnostics> {
        if let Some((path, place)) = self.inputs.iter().find(|(path, _)| !path.exists()) {
            let remedy = match path.to_string_lossy().contains(":/") && path.is_relative() {
                true => "download the file and give its path; nothing is fetched from the network",
                false => "correct the path, which is relative to this file",
            };
            let message = format!("`{}` does not exist", path.display());
            return Err(Diagnostic::error(place.clone(), message, remedy).into());
        }
        let lock = self.lock_file();
        Ok(Options {
            allowed_folders: self.allowed_folders.clone(),
            project: Some(self.file.clone()),
            lock: Some(if lock.exists() { Lock::read(&lock)? } else { Lock::default() }),
            ..Options::default()
        })
    }

    /// Builds its model, with the names that its lock has. Nothing is written.
    pub fn load(&self) -> Result<Loaded, Diagnostics> {
        load(&self.document, &self.overlays, &self.options()?)
    }

    /// Adds to a plan the writing of a lock that loading has changed.
    pub fn save_lock(&self, lock: &Lock, plan: &mut Plan) -> Result<(), GenerateError> {
        plan.add_file(self.folder(), LOCK, (!lock.is_saved()).then(|| lock.to_string()))
    }

    /// Sets the version of every package, or of one language's. The rest of the file stays as it is.
    pub fn set_version(
        &self,
        language: Option<Language>,
        version: &str,
    ) -> Result<(), Diagnostics> {
        let place = || Place::of_file(self.file.clone());
        package::check_version(version, place())?;
        let damaged =
            || Diagnostic::error(place(), "the file has changed", "run the command again");
        let text = read_file(&self.file)?;
        let mut document: DocumentMut = text.parse().map_err(|_| damaged())?;
        let mut item = document.as_item_mut();
        for key in ["package"].into_iter().chain(language.map(Language::name)) {
            let mut table = Table::new();
            table.set_implicit(true);
            let parent = item.as_table_like_mut().ok_or_else(damaged)?;
            if !parent.contains_key(key) {
                parent.insert(key, Item::Table(table));
            }
            item = parent.get_mut(key).ok_or_else(damaged)?;
        }
        let table = item.as_table_like_mut().ok_or_else(damaged)?;
        match table.get_mut("version").and_then(Item::as_value_mut) {
            Some(old) => {
                let comments = old.decor().clone();
                *old = Value::from(version);
                *old.decor_mut() = comments;
            }
            None => drop(table.insert("version", toml_edit::value(version))),
        }
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let text = document.to_string().replace("\r\n", "\n").replace('\n', line_end);
        replace(&self.file, &text).map_err(|error| unwritable(&self.file, &error).into())
    }
}

/// The top of the Git repository that has a folder, or else that folder. It is absolute.
pub(crate) fn repository(folder: &Path) -> PathBuf {
    let real = folder.join(".").canonicalize().unwrap_or_else(|_| folder.to_owned());
    real.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&real).to_owned()
}

/// Windows' separator is taken everywhere, since a team shares the file.
fn within(folder: &Path, text: &str) -> PathBuf {
    let path = folder.join(text.replace('\\', "/"));
    let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    if path == Path::new("") { PathBuf::from(".") } else { path }
}

/// The file is whole at every moment.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let file = file.canonicalize()?;
    let staged = file.with_added_extension("surefoot-new");
    let written = fs::write(&staged, text).and_then(|()| fs::rename(&staged, &file));
    written.inspect_err(|_| drop(fs::remove_file(&staged)))
}

fn unwritable(file: &Path, error: &io::Error) -> Diagnostic {
    let message = format!("this cannot be written: {error}");
    Diagnostic::error(Place::of_file(file.to_owned()), message, "check that you may write there")
}
