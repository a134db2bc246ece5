//! The runtime that is copied into an SDK, from a kit or from a checkout.

use std::path::{Path, PathBuf};

use super::{Language, Target, paths};
use crate::kit::Kit;
use crate::output::GenerateError;

pub(crate) struct Bundle<'a> {
    /// The checkout, or the kit's copy of its sources.
    pub source: PathBuf,
    /// A checkout has its built parts among its sources instead.
    pub kit: Option<&'a Kit>,
    /// The SDK is about to be packaged. Its README names the registry, and packaging adds its
    /// native libraries.
    pub is_published: bool,
}

impl<'a> Bundle<'a> {
    pub fn of_kit(kit: &'a Kit, is_published: bool) -> Self {
        Self { source: Kit::source(kit.folder()), kit: Some(kit), is_published }
    }

    /// What a target with no kit bundles, if it is to.
    pub fn of_checkout(target: &Target) -> Result<Option<Self>, GenerateError> {
        if !target.bundle {
            return Ok(None);
        }
        let source = target.runtime.clone().ok_or(GenerateError::NothingToBundle)?;
        // Swift may be given the runtime's package alone.
        if target.language != Language::Swift {
            paths::runtime(target)?;
        }
        Ok(Some(Self { source, kit: None, is_published: false }))
    }

    /// A folder of the runtime's sources, which only a kit of some languages can lack.
    pub fn sources(
        &self,
        path: impl AsRef<Path>,
        language: Language,
    ) -> Result<PathBuf, GenerateError> {
        match (self.source.join(path), self.kit) {
            (folder, Some(kit)) if !folder.is_dir() => Err(kit.lacks(language.name())),
            (folder, _) => Ok(folder),
        }
    }
}
