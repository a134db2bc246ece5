//! The GitHub workflows that `init` writes for a team.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};

use crate::kit::Kit;
use crate::project::repository;
use crate::{Diagnostic, Diagnostics, Language, Place, Project};

/// Each has a comment for the workflow's start, a line of `---`, and the steps that get Surefoot.
const FROM_KIT: &str = include_str!("from_kit.yml");
const FROM_SOURCE: &str = include_str!("from_source.yml");

/// A workflow for GitHub Actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workflow {
    /// Checks a project for drift, and posts its diff on each pull request.
    Check,
    /// Builds and publishes the packages when a version is tagged.
    Release,
}

impl Workflow {
    /// Writes it at the top of the project's repository, and returns its path.
    pub fn write(self, project: &Project) -> Result<PathBuf, Diagnostics> {
        let folder = project.folder();
        let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let within = real.strip_prefix(repository(folder)).unwrap_or(Path::new(""));
        let top = within.iter().fold(folder.to_owned(), |path, _| path.join(".."));
        let file = top.join(".github/workflows").join(match self {
            Self::Check => "surefoot.yml",
            Self::Release => "surefoot-release.yml",
        });
        let file = file.strip_prefix(".").unwrap_or(&file).to_owned();

        let workflow = self.text(project, within)?;
        let write = || {
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::File::create_new(&file)?.write_all(workflow.as_bytes())
        };
        match write() {
            Err(error) if fs::read_to_string(&file).ok().as_ref() != Some(&workflow) => {
                let message = format!("this cannot be written: {error}");
                let remedy = "if the file is there and you want a new one, move it away";
                Err(Diagnostic::error(Place::of_file(file), message, remedy).into())
            }
            _ => Ok(file),
        }
    }

    /// `within` is the project's folder, from the top of its repository.
    fn text(self, project: &Project, within: &Path) -> Result<String, Diagnostic> {
        let quoted = |path: &Path| {
            let text = path.to_string_lossy().replace('\\', "/");
            // GitHub would evaluate it, however it is quoted.
            if text.contains("${{") {
                let message = format!("a workflow cannot name the folder `{text}`");
                let place = Place::of_file(project.file().to_owned());
                return Err(Diagnostic::error(place, message, "rename the folder"));
            }
            Ok(serde_json::Value::from(if text.is_empty() { "." } else { &text }).to_string())
        };
        let has_kit = project.runtime().is_some_and(Kit::is_in);
        let (template, source, runtime) = match self {
            Self::Check if has_kit => {
                (include_str!("check.yml").into(), FROM_KIT, project.runtime())
            }
            Self::Check => (include_str!("check.yml").into(), FROM_SOURCE, project.runtime()),
            Self::Release => (release(project), FROM_KIT, project.runtime().filter(|_| has_kit)),
        };
        // The project names its runtime by its path, so the workflow must put it in the same place.
        let runtime = runtime.map(|path| path.strip_prefix(project.folder()).unwrap_or(path));
        let (folder, runtime) = (quoted(within)?, runtime.map_or(Ok("\"\"".into()), quoted)?);
        let (about, steps) = source.split_once("---").unwrap_or_default();

        let marker = Regex::new("%(ABOUT|SUREFOOT|FOLDER|RUNTIME)%").expect("it is valid");
        let text = marker.replace_all(&template, |found: &Captures<'_>| match &found[1] {
            "ABOUT" => about.trim_end(),
            "SUREFOOT" => steps.trim_start_matches(['\r', '\n']).trim_end(),
            "FOLDER" => &folder,
            _ => &runtime,
        });
        Ok(text.into_owned())
    }
}

/// It has a job that publishes each of the project's SDKs.
fn release(project: &Project) -> String {
    let jobs = project.targets().into_iter().map(|target| match target.language {
        Language::Rust => include_str!("publish/rust.yml"),
        Language::Python => include_str!("publish/python.yml"),
        Language::TypeScript => include_str!("publish/typescript.yml"),
        Language::Kotlin => include_str!("publish/kotlin.yml"),
        Language::Swift => include_str!("publish/swift.yml"),
    });
    [include_str!("release.yml")].into_iter().chain(jobs).collect::<Vec<_>>().join("\n")
}
