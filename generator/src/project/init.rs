//! Starts a project.

use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, Item, Table, Value};

use super::{FILE, LOCK, Project, link, replace, unwritable, yaml};
use crate::emit::paths;
use crate::kit::Kit;
use crate::lock::Seed;
use crate::model::{Json, Name, Package, json};
use crate::{
    Diagnostic, Diagnostics, GenerateError, Language, Loaded, Options, Place, load, package,
};

const OVERLAY: &str = "surefoot.overlay.yaml";

const OVERLAY_START: &str = "\
# What the SDKs need to know beyond the document: idempotency keys, paging and names.
# `surefoot inspect` shows what is missing, and suggests actions to add here.
overlay: 1.1.0
info: { title: Declarations for Surefoot, version: 1.0.0 }
actions:
";

const FIRST_ACTION: &str = "  - target: $
    description: What holds for the whole API
    update:
      x-surefoot: {}
";

/// What a new project is made from. Paths are given from the working folder.
#[derive(Clone, Debug, Default)]
pub struct Init {
    /// Where its files are written. An empty path is the working folder.
    pub folder: PathBuf,
    /// The OpenAPI document.
    pub document: PathBuf,
    /// The team's overlays. They apply after the imported ones, and before the new one.
    pub overlays: Vec<PathBuf>,
    /// Folders, besides the document's own, whose files a `$ref` may read.
    pub allowed_folders: Vec<PathBuf>,
    /// Replaces the package's name in the document.
    pub package: Option<String>,
    /// If there are none, those that were imported, or else all.
    pub languages: Vec<Language>,
    /// A kit or a checkout of Surefoot.
    pub runtime: Option<PathBuf>,
    /// Copies the runtime into each package.
    pub bundle: bool,
    /// A file with the names of an existing SDK's methods. They outrank the imported ones.
    pub names: Option<PathBuf>,
    /// What another generator's configuration says.
    pub imported: Imported,
}

/// Another generator's configuration, in Surefoot's terms.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// The file that it was read from.
    pub source: PathBuf,
    /// The table `[package]`, as an object.
    pub package: Option<Json>,
    /// The languages that it generates.
    pub languages: Vec<Language>,
    /// The overlays that it applies.
    pub overlays: Vec<PathBuf>,
    /// Actions for the new overlay.
    pub actions: Vec<Json>,
    /// The HTTP method, the path and the dotted name of each of its methods, for the lock.
    pub names: Vec<(String, String, String)>,
    /// The key of each named schema whose type it names, and that name, for the lock.
    pub types: Vec<(String, Name)>,
    /// What could not be carried over, each in a sentence.
    pub left_over: Vec<String>,
}

/// A project that has just been written.
#[derive(Debug)]
pub struct Initialised {
    /// The project.
    pub project: Project,
    /// Its model. The warnings include each existing name that could not be used.
    pub loaded: Loaded,
    /// The files that were written.
    pub files: Vec<PathBuf>,
    /// How many methods have the name that an existing SDK gave them.
    pub names_taken: usize,
}

impl Init {
    /// Writes `surefoot.toml`, an overlay and `surefoot.lock`, or else none of them.
    pub fn run(&self) -> Result<Initialised, Diagnostics> {
        package::check_option(&Options { package: self.package.clone(), ..Options::default() })?;
        let files = [FILE, OVERLAY, LOCK].map(|name| self.folder.join(name));
        if let Some(file) = files.iter().find(|file| file.symlink_metadata().is_ok()) {
            let remedy = "run `surefoot generate` if this is your project; to start again, move the \
                file away";
            let place = Place::of_file(file.clone());
            return Err(Diagnostic::error(place, "this file exists already", remedy).into());
        }
        self.kit().map(Kit::open).transpose().map_err(|error| match error {
            GenerateError::Refused(diagnostic) => *diagnostic,
            other => {
                let place = Place::of_file(self.runtime.clone().unwrap_or_default());
                Diagnostic::error(place, other.to_string(), "check that you may read the kit")
            }
        })?;
        let mut created = Vec::new();
        let result = self.write(&files, &mut created);
        result.inspect_err(|_| created.iter().for_each(|file| drop(fs::remove_file(file))))
    }

    fn write(
        &self,
        files @ [file, overlay, lock]: &[PathBuf; 3],
        created: &mut Vec<PathBuf>,
    ) -> Result<Initialised, Diagnostics> {
        let mut create = |file: &PathBuf, text: &str| {
            let written = fs::File::create_new(file).and_then(|mut open| {
                created.push(file.clone());
                open.write_all(text.as_bytes())
            });
            written.map_err(|error| unwritable(file, &error))
        };
        let mut seed = self.names.as_deref().map(Seed::read).transpose()?.unwrap_or_default();
        seed.extend(&self.imported.source, &self.imported.names);
        seed.types.clone_from(&self.imported.types);
        create(overlay, &self.overlay())?;
        create(file, &self.project_file(None))?;

        // The paths are the user's own, so that an error names no file that is about to go.
        let overlays = [&self.imported.overlays[..], &self.overlays, std::slice::from_ref(overlay)];
        let with = |seed: &Seed| {
            let options = Options {
                allowed_folders: self.allowed_folders.clone(),
                project: Some(file.clone()),
                lock: Some(seed.lock()),
                ..Options::default()
            };
            load(&self.document, &overlays.concat(), &options)
        };
        let mut loaded = with(&seed)?;
        // A name that matched nothing has kept its place from an operation that could have it.
        if loaded.lock.as_ref().is_some_and(|lock| seed.drop_unmatched(lock)) {
            loaded = with(&seed)?;
        }
        create(lock, &loaded.lock.clone().unwrap_or_default().to_string())?;
        let text = self.project_file(Some(&loaded.model.package));
        replace(file, &text).map_err(|error| unwritable(file, &error))?;

        let mut files = files.to_vec();
        if let Some(runtime) = self.linked_runtime() {
            link::create(&self.folder, runtime)?;
            files.push(self.folder.join(link::IGNORE));
        }

        let names_taken = loaded.lock.as_ref().map_or(0, |lock| seed.count_kept(lock));
        loaded.warnings.append(&mut seed.warnings);
        Ok(Initialised { project: Project::open(file)?, loaded, files, names_taken })
    }

    fn kit(&self) -> Option<&Path> {
        self.runtime.as_deref().filter(|folder| Kit::is_in(folder))
    }

    fn is_bundled(&self) -> bool {
        self.bundle || self.kit().is_some()
    }

    /// An SDK that is not bundled names its runtime itself, so a link would hide nothing.
    fn linked_runtime(&self) -> Option<&Path> {
        let runtime = self.runtime.as_deref().filter(|_| self.is_bundled());
        runtime.filter(|runtime| link::is_needed(&self.folder, runtime))
    }

    fn overlay(&self) -> String {
        let actions = self.imported.actions.iter().map(|action| yaml::item(action.as_str(), "  "));
        let actions = Some(actions.collect::<String>()).filter(|text| !text.is_empty());
        format!("{OVERLAY_START}{}", actions.as_deref().unwrap_or(FIRST_ACTION))
    }

    /// `settled` has the name and the version, which would otherwise change with the document.
    fn project_file(&self, settled: Option<&Package>) -> String {
        let mut document = DocumentMut::new();
        document["document"] = self.path(&self.document).into();
        let overlays = self.imported.overlays.iter().chain(&self.overlays).map(|it| self.path(it));
        document["overlays"] = Array::from_iter(overlays.chain([OVERLAY.to_owned()])).into();
        if !self.allowed_folders.is_empty() {
            let folders = self.allowed_folders.iter().map(|folder| self.path(folder));
            document["allow_refs"] = Array::from_iter(folders).into();
        }
        let runtime = match self.linked_runtime() {
            Some(_) => Some(link::PATH.to_owned()),
            None => self.runtime.as_deref().map(|runtime| self.path(runtime)),
        };
        runtime.iter().for_each(|runtime| document["runtime"] = runtime.into());
        if self.is_bundled() {
            document["bundle"] = true.into();
        }

        let chosen =
            [&self.languages, &self.imported.languages].into_iter().find(|it| !it.is_empty());
        let languages =
            Language::ALL.into_iter().filter(|it| chosen.is_none_or(|all| all.contains(it)));
        let folders = languages.map(|it| (it.name(), format!("sdks/{}", it.name())));
        document["languages"] = commented(folders.collect(), "The folder of each SDK to generate.");

        let mut package = Table::new();
        if let Some(settled) = settled {
            package.extend([("name", &settled.name), ("version", &settled.version)]);
        }
        let imported = self.imported.package.as_ref().and_then(|json| item(json.as_str()));
        package.extend(imported.and_then(|item| item.into_table().ok()).unwrap_or_default());
        package.extend(self.package.iter().map(|name| ("name", name)));
        let about = "A table such as [package.python] replaces any of these for one language.";
        document["package"] = commented(package, about);

        let source = if self.kit().is_some() { "/source" } else { "" };
        let start = runtime
            .map(|runtime| format!("#:schema {runtime}{source}/docs/surefoot.schema.json\n"));
        let about = "# `surefoot generate` reads this file. Each path is relative to it.";
        format!("{}{about}\n{document}", start.unwrap_or_default())
    }

    /// As the project's file gives it.
    fn path(&self, path: &Path) -> String {
        match path.is_relative() && self.folder == Path::new("") {
            true => path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            false => paths::between(&self.folder.join("."), path)
                .unwrap_or_else(|_| path.to_string_lossy().into_owned()),
        }
    }
}

fn commented(mut table: Table, comment: &str) -> Item {
    table.decor_mut().set_prefix(format!("\n# {comment}\n"));
    Item::Table(table)
}

/// TOML has no null, and settings have no numbers.
fn item(text: &str) -> Option<Item> {
    if let Some(members) = json::members(text) {
        let members = members.into_iter().filter_map(|(key, json)| Some((key, item(json.get())?)));
        return Some(Item::Table(members.collect()));
    }
    if let Some(items) = json::items(text) {
        let items = items.into_iter().filter_map(|json| item(json.get())?.into_value().ok());
        return Some(Array::from_iter(items).into());
    }
    let flag = || serde_json::from_str::<bool>(text).map(Value::from);
    serde_json::from_str::<String>(text).map(Value::from).or_else(|_| flag()).ok().map(Item::Value)
}
