//! A kit: Surefoot's runtime, built for each platform, as `cargo xtask dist` leaves it.

mod jar;
mod wheel;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use sha2::{Digest, Sha256};

pub(crate) use self::jar::Jar;
pub(crate) use self::wheel::Wheel;
use crate::archive::{self, Files, Zip, hex};
use crate::emit::disk;
use crate::{Diagnostic, GenerateError, Place};

const MANIFEST: &str = "kit.json";
const FORMAT: u32 = 1;
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The runtime's sources, at the paths that they have in a checkout.
const SOURCE: &str = "source";
const SWIFT: &str = "surefoot-swift";

const GET_IT_AGAIN: &str = "unpack the kit again in an empty folder, or build it again with \
    `cargo xtask dist`";

/// A kit of this Surefoot's version, in which every file has its checksum.
#[derive(Debug)]
pub(crate) struct Kit {
    folder: PathBuf,
    files: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Manifest {
    version: String,
    /// The SHA-256 of each file, by its path.
    files: BTreeMap<String, String>,
}

impl Kit {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(MANIFEST).is_file()
    }

    /// The folder of a kit, given that folder or the checkout that built it.
    pub fn find(runtime: &Path) -> Option<PathBuf> {
        [runtime.to_owned(), runtime.join("dist")].into_iter().find(|folder| Self::is_in(folder))
    }

    pub fn open(folder: &Path) -> Result<Self, GenerateError> {
        let Manifest { files, .. } = manifest(&folder.join(MANIFEST))?;
        for (name, expected) in &files {
            let path = folder.join(name);
            let problem = match fs::read(&path).map(|bytes| hex(&Sha256::digest(bytes))) {
                Ok(found) if found == *expected => continue,
                Ok(found) => {
                    format!("this file's checksum is {found}, and the kit lists {expected}")
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    "this file of the kit is missing".into()
                }
                Err(error) => return Err(GenerateError::io("read", &path)(error)),
            };
            return Err(GenerateError::refused(path, problem, GET_IT_AGAIN));
        }
        // These are copied whole into SDKs, so a file that was added would be published.
        for part in [SOURCE.into(), format!("{SWIFT}/Sources"), format!("{SWIFT}/Native")] {
            let within = folder.join(&part);
            let found = if within.is_dir() { disk::files_within(&within)? } else { Vec::new() };
            if let Some(name) = found.iter().find(|it| !files.contains_key(&format!("{part}/{it}")))
            {
                let problem = format!("this file has no checksum in the kit's `{MANIFEST}`");
                return Err(GenerateError::refused(within.join(name), problem, GET_IT_AGAIN));
            }
        }
        Ok(Self { folder: folder.to_owned(), files: files.into_keys().collect() })
    }

    /// The folder that stands for a checkout, wherever only sources are needed.
    pub fn source(folder: &Path) -> PathBuf {
        folder.join(SOURCE)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The file names of the runtime's wheels: one for each platform and each kind of interpreter.
    pub fn wheel_names(&self) -> impl Iterator<Item = &str> {
        let is_wheel = |name: &&str| name.starts_with("surefoot-") && name.ends_with(".whl");
        self.files.iter().map(String::as_str).filter(is_wheel)
    }

    pub fn wheel(&self, name: &str) -> Result<Wheel, GenerateError> {
        self.read(name, "python", |bytes| Wheel::new(name, Zip::new(bytes)?))
    }

    pub fn jar(&self) -> Result<Jar, GenerateError> {
        self.read(&format!("surefoot-{VERSION}.jar"), "kotlin", |bytes| Jar::new(Zip::new(bytes)?))
    }

    /// The files of the runtime's npm package.
    pub fn npm_package(&self) -> Result<Files, GenerateError> {
        let name = format!("surefoot-{VERSION}.tgz");
        self.read(&name, "typescript", |bytes| archive::read_tarball(&bytes))
    }

    /// The folder of the runtime's Swift package.
    pub fn swift_package(&self) -> Result<PathBuf, GenerateError> {
        match self.files.contains(&format!("{SWIFT}/Package.swift")) {
            true => Ok(self.folder.join(SWIFT)),
            false => Err(self.lacks("swift")),
        }
    }

    pub fn lacks(&self, language: &str) -> GenerateError {
        let problem = format!("this kit has no runtime for {language}");
        let remedy = format!(
            "use a whole kit, add this part with `cargo xtask dist {language}`, or choose other \
             languages with `--lang`"
        );
        GenerateError::refused(self.folder.join(MANIFEST), problem, remedy)
    }

    fn read<T>(
        &self,
        name: &str,
        language: &str,
        open: impl FnOnce(Vec<u8>) -> io::Result<T>,
    ) -> Result<T, GenerateError> {
        if !self.files.contains(name) {
            return Err(self.lacks(language));
        }
        let path = self.folder.join(name);
        open(disk::bytes(&path)?).map_err(|error| {
            GenerateError::refused(path, format!("this cannot be used: {error}"), GET_IT_AGAIN)
        })
    }
}

fn manifest(file: &Path) -> Result<Manifest, GenerateError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let text = disk::bytes(file)?;
    let damaged = |error: serde_json::Error| {
        let (line, column) = (error.line() as u32, error.column() as u32);
        let place = Place { line, column, ..Place::of_file(file.to_owned()) };
        let problem = format!("the kit's list of files is damaged: {error}");
        GenerateError::from(Diagnostic::error(place, problem, GET_IT_AGAIN))
    };
    let Versioned { format } = serde_json::from_slice(&text).map_err(damaged)?;
    let mismatch = |problem: String| {
        let remedy =
            format!("run the command in the kit's `cli` folder, or get the kit of {VERSION}");
        GenerateError::refused(file, problem, remedy)
    };
    if format != FORMAT {
        return Err(mismatch(format!(
            "this kit has format {format}, and this Surefoot reads {FORMAT}"
        )));
    }
    let manifest: Manifest = serde_json::from_slice(&text).map_err(damaged)?;
    if manifest.version != VERSION {
        let version = &manifest.version;
        return Err(mismatch(format!(
            "this kit is of version {version}, and this Surefoot is {VERSION}"
        )));
    }
    if let Some(outside) = manifest.files.keys().find(|path| !archive::stays_inside(path)) {
        let problem = format!("{outside:?} is not a path within the kit");
        return Err(GenerateError::refused(file, problem, GET_IT_AGAIN));
    }
    Ok(manifest)
}
