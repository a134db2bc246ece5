//! The record of which files in a folder were generated.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::GenerateError;
use super::package_json::Object;
use crate::archive::{hex, stays_inside};

pub(crate) const NAME: &str = ".surefoot.json";
/// It exists while a run is changing the folder. Each line is a manifest that the folder's files
/// may match, from that run or from earlier ones that were interrupted.
pub(super) const UNFINISHED: &str = ".surefoot.unfinished";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format: u32,
    language: String,
    /// The digest of each file as it was written, by its path.
    pub files: BTreeMap<String, String>,
    /// What was generated for each file that is merged with the user's edits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub merged: BTreeMap<String, Object>,
}

impl Manifest {
    pub fn new(language: &str) -> Self {
        let (files, merged) = Default::default();
        Self { format: FORMAT, language: language.to_owned(), files, merged }
    }

    /// Reads a folder's manifest, which is empty if there is none.
    pub fn open(
        folder: &Path,
        language: &'static str,
        json: Option<&str>,
    ) -> Result<Self, GenerateError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let Some(json) = json else { return Ok(Self::new(language)) };
        let path = folder.join(NAME);
        let damaged = |reason| GenerateError::DamagedManifest { path: path.clone(), reason };
        let malformed = |error: serde_json::Error| damaged(error.to_string());

        let Versioned { format } = serde_json::from_str(json).map_err(malformed)?;
        if format != FORMAT {
            return Err(GenerateError::NewerManifest { path, found: format });
        }
        let manifest: Self = serde_json::from_str(json).map_err(malformed)?;
        if let Some(outside) = manifest.files.keys().find(|path| !stays_inside(path)) {
            return Err(damaged(format!("{outside:?} is not a path within the folder")));
        }
        if manifest.language != language {
            let (folder, found) = (folder.to_owned(), manifest.language.escape_debug().to_string());
            return Err(GenerateError::OtherLanguage { folder, found, wanted: language });
        }
        Ok(manifest)
    }

    /// It begins with a line break, in case the line before was cut.
    pub fn to_line(&self) -> String {
        format!("\n{}", serde_json::to_string(self).expect("a manifest is strings and a number"))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest is strings and a number") + "\n"
    }
}

/// The first 128 bits of the SHA-256.
pub(super) fn digest(content: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(content)[..16])
}
