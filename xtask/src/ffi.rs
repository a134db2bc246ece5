//! The native library that Kotlin and Swift share, and uniffi's glue for it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::Result;

use crate::shell::{Run, cargo, command, root, target_dir};
use crate::steps::Steps;
use crate::{files, release};

const NAME: &str = "surefoot_ffi";

/// The crate itself is only an rlib, so that checks and tests link nothing.
const LIBRARIES: &str = "rustc -p surefoot-ffi --lib --crate-type cdylib,staticlib";

pub struct Library {
    pub shared: PathBuf,
    pub archive: PathBuf,
}

impl Library {
    /// Unoptimised, for tests.
    pub fn debug() -> Result<Self> {
        cargo(LIBRARIES).run()?;
        Ok(Self::within(&target_dir().join("debug")))
    }

    /// What ships.
    pub fn release() -> Result<Self> {
        release::cargo(LIBRARIES)?.run()?;
        Ok(Self::within(&release::folder()))
    }

    fn within(folder: &Path) -> Self {
        let archive = if cfg!(windows) { format!("{NAME}.lib") } else { format!("lib{NAME}.a") };
        let shared = format!("{DLL_PREFIX}{NAME}{DLL_SUFFIX}");
        Self { shared: folder.join(shared), archive: folder.join(archive) }
    }
}

/// Writes the glue for `kotlin` or `swift`, and returns its folder.
pub fn glue(language: &str) -> Result<PathBuf> {
    // The glue is read from symbols, which a release library lacks.
    let library = Library::debug()?;
    cargo("build -p surefoot-bindgen").run()?;
    let folder = target_dir().join("glue").join(language);
    files::empty(&folder)?;
    command(target_dir().join("debug").join(format!("surefoot-bindgen{EXE_SUFFIX}")))
        .arg(language)
        .args([&library.shared, &root().join("ffi").join("uniffi.toml"), &folder])
        .run()?;
    Ok(folder)
}

/// Lints and tests the Rust half of both runtimes, for the first language that asks.
pub fn check(steps: &mut Steps) {
    static CHECKED: Once = Once::new();
    CHECKED.call_once(|| {
        let clippy = "clippy -p surefoot-ffi -p surefoot-bindgen --all-targets -- -D warnings";
        steps.run("clippy, native library", || cargo(clippy).run());
        steps.run("native library tests", || cargo("test -p surefoot-ffi").run());
    });
}
