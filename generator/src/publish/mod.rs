//! Turns a project and a kit into the packages that a team publishes.
//!
//! Each SDK is copied to a stage, where it is generated again with the kit's runtime inside. So a
//! package has the team's own code, and nothing is built in the project. No Rust is needed, and
//! other tools are run only to compile TypeScript and Kotlin.

mod folders;
mod ignored;
mod maven;
mod npm;
mod out;
mod stage;
mod tool;
mod wheels;

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use self::stage::Stage;
use self::tool::Tool;
use crate::archive::Files;
use crate::kit::Kit;
use crate::{GenerateError, Language, Loaded, Model, Project, Target};

/// Builds packages one by one, and then writes them all.
pub struct Packager<'a> {
    project: &'a Project,
    model: &'a Model,
    kit: Kit,
    out: PathBuf,
    built: Vec<(Language, Files)>,
}

/// One language's package.
#[derive(Debug, Serialize)]
pub struct Packaged {
    /// As on the command line.
    pub language: &'static str,
    /// What its registry calls it.
    pub name: String,
    /// As the project gives it.
    pub version: String,
    /// Its files or, for Rust and Swift, its folder.
    #[serde(serialize_with = "lossy")]
    pub paths: Vec<PathBuf>,
    /// What a registry would refuse it for, and what of the team's was overruled.
    pub warnings: Vec<String>,
}

/// What each language makes of a stage.
#[derive(Default)]
struct Built {
    name: String,
    /// By their paths from the language's folder.
    files: Files,
    /// The folder that holds them all, if that is the package.
    folder: Option<String>,
    warnings: Vec<String>,
}

impl<'a> Packager<'a> {
    /// Checks all that can be checked before building `targets`. `runtime` is a kit, or the
    /// checkout that built one. `out` gets a folder for each language.
    pub fn new(
        project: &'a Project,
        loaded: &'a Loaded,
        targets: &[Target],
        runtime: Option<&Path>,
        out: &Path,
    ) -> Result<Self, GenerateError> {
        let Some(runtime) = runtime.or(project.runtime()) else {
            let remedy = "give the kit's folder with `--runtime DIR`, or as `runtime` in this file";
            let problem = "packages are made from a kit, and this project names none";
            return Err(GenerateError::refused(project.file(), problem, remedy));
        };
        let Some(kit) = Kit::find(runtime) else {
            let remedy =
                "unpack a kit there; in a checkout of Surefoot, `cargo xtask dist` builds one";
            return Err(GenerateError::refused(runtime, "there is no `kit.json` here", remedy));
        };
        let kit = Kit::open(&kit)?;
        // A name that was published without being locked could change in the next release.
        if loaded.lock.as_ref().is_some_and(|lock| !lock.is_saved()) {
            let remedy = "run `surefoot generate`, and review what it changes";
            return Err(GenerateError::refused(
                project.lock_file(),
                "the lock is out of date",
                remedy,
            ));
        }
        for target in targets {
            out::check(out, target.language)?;
            match target.language {
                Language::TypeScript => drop(Tool::npm(target)?),
                Language::Kotlin => drop(Tool::maven(target)?),
                Language::Rust | Language::Python | Language::Swift => {}
            }
        }
        Ok(Self { project, model: &loaded.model, kit, out: out.to_owned(), built: Vec::new() })
    }

    /// Builds an SDK's package, which is not yet written.
    pub fn build(&mut self, target: &Target) -> Result<Packaged, GenerateError> {
        let (language, kit) = (target.language, &self.kit);
        let model = &*self.model.for_language(language);
        let (stage, mut warnings) = Stage::new(self.project, model, target, kit, &self.out)?;
        let built = match language {
            Language::Rust => folders::rust(&stage, model)?,
            Language::Python => wheels::build(&stage, model, kit)?,
            Language::TypeScript => npm::build(&stage, &Tool::npm(target)?)?,
            Language::Kotlin => maven::build(&stage, model, kit, &Tool::maven(target)?)?,
            Language::Swift => folders::swift(&stage, model)?,
        };
        warnings.extend(built.warnings);
        let home = self.out.join(language.name());
        let paths = match &built.folder {
            Some(folder) => vec![home.join(folder)],
            None => built.files.keys().map(|path| home.join(path)).collect(),
        };
        self.built.push((language, built.files));
        let version = model.package.version.clone();
        Ok(Packaged { language: language.name(), name: built.name, version, paths, warnings })
    }

    /// Writes each package that was built, in place of that language's earlier ones.
    pub fn write(self) -> Result<(), GenerateError> {
        self.built.iter().try_for_each(|(language, files)| out::write(&self.out, *language, files))
    }
}

/// serde refuses a path that is not UTF-8.
fn lossy<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}
