//! The native library that Kotlin and Swift share, and uniffi's glue for it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::PathBuf;
use std::sync::Once;

use anyhow::Result;

use crate::files;
use crate::platform::Platform;
use crate::release::{self, Profile};
use crate::shell::{Run, cargo, command, root, target_dir};
use crate::steps::Steps;

const NAME: &str = "surefoot_ffi";
const ARCHIVE: &str = if cfg!(windows) { "surefoot_ffi.lib" } else { "libsurefoot_ffi.a" };

/// The crate itself is only an rlib, so that checks and tests link nothing.
const BUILD: &str = "rustc -p surefoot-ffi --lib --crate-type";

pub struct Library {
    pub shared: PathBuf,
    pub archive: PathBuf,
}

impl Library {
    /// Unoptimised, for tests.
    pub fn debug() -> Result<Self> {
        cargo(&format!("{BUILD} cdylib,staticlib")).run()?;
        let folder = target_dir().join("debug");
        let shared = folder.join(format!("{DLL_PREFIX}{NAME}{DLL_SUFFIX}"));
        Ok(Self { shared, archive: folder.join(ARCHIVE) })
    }
}

/// The shared library that ships in the jar.
pub fn release_shared(platform: Platform) -> Result<PathBuf> {
    let file = platform.library(NAME);
    let mut cargo = Profile::Runtime.cargo(platform, &format!("{BUILD} cdylib"))?;
    cargo.args(release::library_arguments(platform, &file)).run()?;
    Ok(Profile::Runtime.folder(platform).join(file))
}

/// The static library that ships in the Swift package, which is for this machine.
pub fn release_archive() -> Result<PathBuf> {
    let host = Platform::host()?;
    Profile::Runtime.cargo(host, &format!("{BUILD} staticlib"))?.run()?;
    Ok(Profile::Runtime.folder(host).join(ARCHIVE))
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
