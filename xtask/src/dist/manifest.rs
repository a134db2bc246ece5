//! `kit.json`, which says what a kit holds. `surefoot package` checks a kit against it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{JAR, VERSION};
use crate::files;
use crate::platform::{self, Platform};

const FORMAT: u32 = 1;

/// The manifest, and its checksums again for `sha256sum --check`.
pub const OWN: [&str; 2] = ["kit.json", "SHA256SUMS"];

#[derive(Deserialize, Serialize)]
pub struct Manifest {
    format: u32,
    version: String,
    /// A digest of the source that everything in the kit was built from.
    pub source: String,
    /// Those for which it has anything.
    pub platforms: Vec<String>,
    /// Each file's SHA-256, by its path.
    pub files: BTreeMap<String, String>,
}

impl Manifest {
    pub fn read(kit: &Path) -> Result<Self> {
        let path = kit.join(OWN[0]);
        let read = || Ok::<Self, anyhow::Error>(serde_json::from_slice(&fs::read(&path)?)?);
        let manifest = read().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            (manifest.format, &*manifest.version) == (FORMAT, VERSION),
            "{} is a kit of Surefoot {}, and this is {VERSION}",
            kit.display(),
            manifest.version
        );
        Ok(manifest)
    }

    /// Describes the folder as it is now.
    pub fn write(kit: &Path, source: &str) -> Result<Self> {
        let mut files = BTreeMap::new();
        for path in files::within(kit)?.into_iter().filter(|path| is_part(path)) {
            files.insert(path.clone(), files::sha256(&fs::read(kit.join(path))?));
        }
        // A jar's index has the names of its files as plain text.
        let jar = fs::read(kit.join(JAR)).unwrap_or_default();
        let is_held = |platform: &Platform| {
            let (cli, wheel) = (format!("cli/{}/", platform.name()), platform.wheel_tag() + ".whl");
            let library = format!("surefoot/native/{}/", platform.jar_folder());
            files.keys().any(|path| path.starts_with(&cli) || path.ends_with(&wheel))
                || memchr::memmem::find(&jar, library.as_bytes()).is_some()
        };
        let platforms = platform::ALL.into_iter().filter(is_held).map(Platform::name).collect();

        let sums: String = files.iter().map(|(path, sum)| format!("{sum}  {path}\n")).collect();
        let (version, source) = (VERSION.into(), source.into());
        let manifest = Self { format: FORMAT, version, source, platforms, files };
        fs::write(kit.join(OWN[0]), serde_json::to_string_pretty(&manifest)? + "\n")?;
        fs::write(kit.join(OWN[1]), sums)?;
        Ok(manifest)
    }

    /// Fails unless every file is in the kit, as it was built.
    pub fn verify(&self, kit: &Path) -> Result<()> {
        let present = files::within(kit)?;
        for (path, sum) in &self.files {
            let place = kit.join(path);
            ensure!(present.contains(path), "{} lacks {path}", kit.display());
            let is_intact = files::sha256(&fs::read(&place)?) == *sum;
            ensure!(is_intact, "{} has changed since it was built", place.display());
        }
        Ok(())
    }
}

/// Leaves out the kit's archive, the handy copy of this machine's command, and what a tool such as
/// SwiftPM or a file manager may have left.
fn is_part(path: &str) -> bool {
    let is_hidden = path.split('/').any(|name| name.starts_with('.'));
    let is_copy = ["surefoot", "surefoot.exe"].contains(&path) || path.starts_with("surefoot-kit-");
    !(OWN.contains(&path) || is_hidden || is_copy)
}
