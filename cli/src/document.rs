//! The arguments that name an OpenAPI document.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use surefoot_generator::{Diagnostic, Loaded};

use crate::failure::Result;
use crate::output::{note, quoted};

#[derive(Args)]
pub struct Document {
    /// The OpenAPI document: a JSON or YAML file
    #[arg(value_hint = ValueHint::FilePath)]
    spec: PathBuf,
    /// An OpenAPI Overlay to apply first; several apply in order
    #[arg(long = "overlay", value_name = "FILE")]
    overlays: Vec<PathBuf>,
    /// Let `$ref` read files in this folder, as well as in the document's own
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    allow_refs: Vec<PathBuf>,
}

impl Document {
    pub fn load(&self, package: Option<String>) -> Result<Loaded> {
        let options =
            surefoot_generator::Options { allowed_folders: self.allow_refs.clone(), package };
        Ok(surefoot_generator::load(&self.spec, &self.overlays, &options)?)
    }

    /// For a call, where warnings about types are noise. An overlay that misses its target is not:
    /// the key that it declares would not be sent.
    pub fn load_for_calling(&self) -> Result<surefoot_generator::Model> {
        let Loaded { model, warnings } = self.load(None)?;
        warn(warnings.iter().filter(|warning| self.overlays.contains(&warning.place.file)));
        Ok(model)
    }

    /// These arguments, for another command.
    pub fn words(&self) -> String {
        let mut words = quoted(self.spec.display());
        for (option, paths) in [("--overlay", &self.overlays), ("--allow-refs", &self.allow_refs)] {
            words.extend(paths.iter().map(|path| format!(" {option} {}", quoted(path.display()))));
        }
        words
    }
}

pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a Diagnostic>) {
    for warning in warnings {
        note!("{warning}\n");
    }
}
