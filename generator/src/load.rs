//! The way from files on disk to the model.

use std::path::{Path, PathBuf};

use crate::{Diagnostic, Diagnostics, Model, Place};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Folders, besides the document's own, whose files a `$ref` may read (`--allow-refs DIR`).
    pub allowed_folders: Vec<PathBuf>,
    /// Replaces the package's name in the document (`--package NAME`).
    pub package: Option<String>,
}

#[derive(Debug)]
pub struct Loaded {
    pub model: Model,
    pub warnings: Vec<Diagnostic>,
}

/// Reads a document, applies the overlays in order, and builds the model.
pub fn load(
    document: &Path,
    _overlays: &[PathBuf],
    _options: &Options,
) -> Result<Loaded, Diagnostics> {
    let place = Place { file: document.to_owned(), ..Place::default() };
    Err(Diagnostic::error(place, "this build cannot read documents", "use a later build").into())
}
