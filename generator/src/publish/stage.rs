//! A temporary copy of an SDK, with the team's own files and the kit's runtime.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use regex::Regex;
use tempfile::TempDir;

use super::{ignored, out};
use crate::archive::Files;
use crate::diff::RECORD;
use crate::emit::{Bundle, disk, emit, paths};
use crate::kit::Kit;
use crate::output::Owner;
use crate::{Diagnostic, GenerateError, Language, Model, Place, Plan, Project, Target};

/// Where the languages' tools build, at the top of an SDK.
const BUILDS: [&str; 3] = ["build", "dist", "target"];
/// What they leave at any depth.
const CACHES: [&str; 2] = ["__pycache__", "node_modules"];
/// In these, a line means the same however it ends. Git on Windows changes the ends.
const SOURCES: [&str; 15] = [
    "cjs",
    "h",
    "js",
    "json",
    "kt",
    "md",
    "mjs",
    "modulemap",
    "py",
    "pyi",
    "rs",
    "swift",
    "toml",
    "ts",
    "xml",
];

pub struct Stage {
    /// The team's folder, which errors name.
    original: PathBuf,
    folder: PathBuf,
    /// It also has room for a tool's output, beside `folder`.
    scratch: TempDir,
}

impl Stage {
    /// Also gives the warnings about edits that were overruled.
    pub fn new(
        project: &Project,
        model: &Model,
        target: &Target,
        kit: &Kit,
        out: &Path,
    ) -> Result<(Self, Vec<String>), GenerateError> {
        let scratch = tempfile::Builder::new().prefix("surefoot-").tempdir();
        let scratch = scratch.map_err(GenerateError::io("write to", &env::temp_dir()))?;
        let folder = paths::resolve(&scratch.path().join("sdk"))?;
        let stage = Self { original: target.out.clone(), folder, scratch };
        if !target.out.is_dir() {
            let problem = format!("the {} SDK has not been generated", target.language.name());
            return Err(GenerateError::refused(&target.out, problem, "run `surefoot generate`"));
        }
        // An SDK may be at the top of the project, with all of these inside it.
        let others = project.targets().into_iter().map(|other| other.out).chain([out.to_owned()]);
        // The document and the files that follow it name the operations that were excluded.
        let record = project.folder().join(RECORD);
        let own =
            [project.file().to_owned(), project.document().to_owned(), project.lock_file(), record];
        let inputs = project.overlays().iter().chain(project.allowed_folders()).cloned();
        let others = others.chain(own).chain(inputs);
        let others: Vec<_> = others.filter_map(|path| path.canonicalize().ok()).collect();
        stage.copy("", &others, &ignored::paths(&target.out))?;
        stage.add_licences(project.folder())?;

        let staged = Target { out: stage.folder.clone(), ..target.clone() };
        let generate = || {
            let sdk = emit(model, &staged, Some(&Bundle::of_kit(kit, true)))?;
            let ours = sdk.files.iter().filter(|file| matches!(file.owner, Owner::Generator));
            let ours: HashSet<_> = ours.map(|file| file.path.clone()).collect();
            let mut plan = Plan::default();
            plan.add(&stage.folder, target.language.name(), sdk.files, sdk.binaries)?;
            plan.apply().map(|()| (plan, ours))
        };
        let (plan, ours) = generate().map_err(|error| stage.in_original(error))?;
        stage.check_imports(target.language, &ours)?;
        let warnings = plan.warnings().iter().map(|text| stage.as_original(text)).collect();
        Ok((stage, warnings))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn original(&self) -> &Path {
        &self.original
    }

    pub fn text(&self, path: &str) -> Result<String, GenerateError> {
        disk::text(&self.folder.join(path))
    }

    /// The files beneath a folder that are not hidden, by their paths from there.
    pub fn files(&self, within: &str) -> Result<Files, GenerateError> {
        let folder = self.folder.join(within);
        let read = |path: String| disk::bytes(&folder.join(&path)).map(|bytes| (path, bytes));
        disk::files_within(&folder)?.into_iter().map(read).collect()
    }

    /// The team's licences and notices.
    pub fn licences(&self) -> Result<Files, GenerateError> {
        licences(&self.folder)
    }

    /// A tool's words, with the team's folder wherever they name the stage.
    pub fn as_original(&self, text: &str) -> String {
        text.replace(&*self.folder.to_string_lossy(), &self.original.to_string_lossy())
    }

    /// Refuses a file of the team's, at the first line that has `words`.
    pub fn refuse(&self, path: &str, words: &str, problem: String, remedy: &str) -> GenerateError {
        let file = self.original.join(path);
        let text = disk::optional_text(&file).unwrap_or_default();
        let found = text.lines().zip(1..).find(|(text, _)| text.contains(words));
        let line = found.map_or(0, |(_, line)| line);
        Diagnostic::error(Place { line, column: 1, ..Place::of_file(file) }, problem, remedy).into()
    }

    /// Refuses a dependency that only this machine has.
    pub fn refuse_local(&self, path: &str, dependency: &str) -> GenerateError {
        let problem = format!("`{dependency}` is a path on this machine, which no customer has");
        self.refuse(path, dependency, problem, "depend on a published version")
    }

    /// Refuses what a tool has built, if it names the stage. The next build would differ.
    pub fn check_anonymous(&self, built: &Files) -> Result<(), GenerateError> {
        let stage = self.scratch().file_name().unwrap_or_default().as_encoded_bytes();
        match built.iter().find(|(_, bytes)| memchr::memmem::find(bytes, stage).is_some()) {
            Some((path, _)) => {
                let problem =
                    format!("the package's `{path}` names the folder that it was built in");
                let remedy = "make the step that writes it use relative paths";
                Err(GenerateError::refused(&self.original, problem, remedy))
            }
            None => Ok(()),
        }
    }

    fn copy(
        &self,
        within: &str,
        others: &[PathBuf],
        ignored: &HashSet<String>,
    ) -> Result<(), GenerateError> {
        let folder = self.original.join(within);
        let failed = GenerateError::io("read", &folder);
        for entry in fs::read_dir(&folder).map_err(&failed)? {
            let from = entry.map_err(&failed)?.path();
            let name = from.file_name().unwrap_or_default().to_string_lossy();
            let path = format!("{within}{name}");
            if from.canonicalize().is_ok_and(|real| others.contains(&real)) {
                continue;
            }
            // A hidden file, such as `.npmrc`, is for the build alone.
            if ignored.contains(&path) && !name.starts_with('.') && !is_licence(&path) {
                continue;
            }
            // Editors mark open files with hidden links that lead nowhere.
            if from.is_file() || !(from.is_dir() || name.starts_with('.')) {
                self.put(&path, disk::bytes(&from)?)?;
            } else if is_the_sdks(&from, &path) {
                if from.is_symlink() {
                    let remedy = "put a copy of that folder here";
                    return Err(GenerateError::refused(from, "this is a link to a folder", remedy));
                }
                self.copy(&format!("{path}/"), others, ignored)?;
            }
        }
        Ok(())
    }

    /// An SDK with no licence of its own has the project's.
    fn add_licences(&self, project: &Path) -> Result<(), GenerateError> {
        if !licences(&self.original)?.is_empty() {
            return Ok(());
        }
        licences(project)?.into_iter().try_for_each(|(name, bytes)| self.put(&name, bytes))
    }

    fn put(&self, path: &str, bytes: Vec<u8>) -> Result<(), GenerateError> {
        let name = path.rsplit('/').next().unwrap_or_default();
        let is_source = name.rsplit_once('.').is_some_and(|(_, end)| SOURCES.contains(&end));
        let text = str::from_utf8(&bytes).ok().filter(|_| is_source || is_licence(name));
        let text = text.map(|text| text.replace("\r\n", "\n").into_bytes());
        let to = self.folder.join(path);
        out::put(&to, &text.unwrap_or(bytes)).map_err(GenerateError::io("write", &to))
    }

    /// Code for an SDK that is not bundled may import the runtime by a name that no package has.
    fn check_imports(
        &self,
        language: Language,
        ours: &HashSet<String>,
    ) -> Result<(), GenerateError> {
        let (folder, extension, import) = match language {
            Language::Rust => return Ok(()),
            Language::Python => ("src", ".py", r"(?m)^\s*(from|import) +surefoot\b"),
            Language::TypeScript => ("src", ".ts", r#"\b(from|import) *\(?["']surefoot["'/]"#),
            Language::Kotlin => ("src/main", ".kt", r"(?m)^import +surefoot\."),
            Language::Swift => ("Sources", ".swift", r"(?m)^[^/\n]*\bimport +Surefoot\b"),
        };
        let import = Regex::new(import).expect("the patterns are valid");
        for name in disk::files_within(&self.folder.join(folder))? {
            let path = format!("{folder}/{name}");
            if path.ends_with(extension)
                && !ours.contains(&path)
                && let Some(found) = import.find(&self.text(&path)?)
            {
                let problem = "a package has the runtime inside it, under another name".into();
                let remedy = "import from the SDK itself, which exports all that you need";
                return Err(self.refuse(&path, found.as_str().trim(), problem, remedy));
            }
        }
        Ok(())
    }

    fn in_original(&self, mut error: GenerateError) -> GenerateError {
        use GenerateError::*;
        if let Foreign(path)
        | Obstacle(path)
        | OtherLanguage { folder: path, .. }
        | NewerManifest { path, .. }
        | DamagedManifest { path, .. }
        | DamagedJson { path, .. }
        | Io { path, .. } = &mut error
            && let Ok(within) = path.strip_prefix(&self.folder)
        {
            *path = self.original.join(within);
        }
        error
    }
}

/// Whether a folder within an SDK's is part of it. `path` is from the SDK's top.
fn is_the_sdks(folder: &Path, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_tools = BUILDS.contains(&path)
        || CACHES.contains(&name)
        || (name.starts_with('.') && name != ".mvn")
        || folder.join("pyvenv.cfg").exists();
    !is_tools && !Kit::is_in(folder) && !out::is_ours(folder)
}

fn is_licence(name: &str) -> bool {
    ["LICENSE", "LICENCE", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
}

fn licences(folder: &Path) -> Result<Files, GenerateError> {
    let (mut files, failed) = (Files::new(), GenerateError::io("read", folder));
    for entry in fs::read_dir(folder).map_err(&failed)? {
        let path = entry.map_err(&failed)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_licence(&name) && path.is_file() {
            files.insert(name.into_owned(), disk::bytes(&path)?);
        }
    }
    Ok(files)
}
