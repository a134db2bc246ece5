//! Python's tools, and the runtime built for them to import.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::shell::{self, Run, command, root, target_dir};
use crate::{notices, release, toolchains};

const PACKAGES: [&str; 6] = [
    "maturin==1.17.3",
    "mypy==2.5.0",
    "opentelemetry-sdk==1.46.2",
    "pydantic==2.14.4",
    "pytest==9.2.0",
    "ruff==0.17.8",
];

pub struct Python {
    interpreter: PathBuf,
    /// The folders that it imports from.
    paths: Vec<PathBuf>,
}

/// Where the runtime is staged and SDKs are generated.
pub fn folder() -> PathBuf {
    target_dir().join("python")
}

/// The `surefoot` command that [`build`] makes.
pub fn binary() -> PathBuf {
    target_dir().join(format!("debug/surefoot{EXE_SUFFIX}"))
}

/// A cargo command for the runtime and for `surefoot`, which then share their dependencies.
pub fn cargo(verb: &str) -> Command {
    let mut cargo = shell::cargo(&format!("{verb} -p surefoot-cli -p surefoot-python"));
    cargo.env("PYO3_BUILD_EXTENSION_MODULE", "1").env("PYO3_NO_PYTHON", "1");
    cargo
}

/// Builds the command and the runtime, and returns the folder that holds the runtime's package.
pub fn build() -> Result<PathBuf> {
    cargo("build").run()?;
    let package = folder().join("runtime/surefoot");
    if package.exists() {
        fs::remove_dir_all(&package)?;
    }
    fs::create_dir_all(&package)?;
    for entry in fs::read_dir(root().join("bindings/python/python/surefoot"))? {
        let entry = entry?;
        if entry.path().is_file() {
            fs::copy(entry.path(), package.join(entry.file_name()))?;
        }
    }
    let library = target_dir().join(format!("debug/{DLL_PREFIX}surefoot_python{DLL_SUFFIX}"));
    fs::copy(library, package.join(if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" }))?;
    Ok(folder().join("runtime"))
}

impl Python {
    pub fn install() -> Result<Self> {
        Ok(Self { interpreter: toolchains::python("python", &PACKAGES)?, paths: Vec::new() })
    }

    pub fn import_from(&mut self, folder: PathBuf) {
        self.paths.push(folder);
    }

    /// Generates an SDK, which can then be imported, and returns its folder.
    pub fn generate(&mut self, document: &str, package: &str) -> Result<PathBuf> {
        let out = folder().join("sdks").join(package);
        let mut generate = command(binary());
        generate.args(["generate", document, "--lang", "python", "--package", package, "--out"]);
        generate.arg(&out).arg("--runtime").arg(root()).read()?;
        self.import_from(out.join("src"));
        Ok(out)
    }

    /// The interpreter with `words`, which are split at spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut python = self.within(&self.interpreter);
        python.args(words.split_whitespace());
        python
    }

    /// A program whose Python children can import the runtime and the SDKs.
    pub fn within(&self, program: &Path) -> Command {
        let mut program = command(program);
        program.env("PYTHONPATH", env::join_paths(&self.paths).unwrap_or_default());
        program.env("MYPY_CACHE_DIR", folder().join("mypy")).env("RUFF_NO_CACHE", "true");
        program.env("SUREFOOT_BINARY", binary());
        program
    }
}

/// The most that the runtime's wheel may weigh.
const WHEEL_LIMIT: u64 = 5_000_000;

/// Builds the runtime's wheel and the command's.
pub fn wheels(out: &Path) -> Result<()> {
    runtime_wheel(out)?;
    wheel("cli", "surefoot-cli", out).map(drop)
}

pub fn runtime_wheel(out: &Path) -> Result<PathBuf> {
    let wheel = wheel("bindings/python", "surefoot-python", out)?;
    let bytes = fs::metadata(&wheel)?.len();
    ensure!(bytes <= WHEEL_LIMIT, "{} has {bytes} bytes, over {WHEEL_LIMIT}", wheel.display());
    Ok(wheel)
}

fn wheel(project: &str, package: &str, out: &Path) -> Result<PathBuf> {
    let (python, project) = (Python::install()?, root().join(project));
    let stage = tempfile::tempdir()?;
    notices::write(&format!("-p {package}"), &project)?;
    let mut maturin = command(python.interpreter.with_file_name("maturin"));
    release::configure(&mut maturin)?.current_dir(project).env("CARGO_TARGET_DIR", target_dir());
    // "pypi" fails rather than fall back to a plain `linux` tag.
    maturin.args(["build", "--locked", "--profile", release::PROFILE, "--compatibility", "pypi"]);
    maturin.args(["--compression-level", "9", "--out"]).arg(stage.path()).run()?;
    let built = fs::read_dir(&stage)?.next().context("maturin made no wheel")??;

    let unpacked = stage.path().join("unpacked");
    python.command("-m zipfile --extract").arg(built.path()).arg(&unpacked).run()?;
    release::ensure_anonymous(&unpacked)?;
    fs::create_dir_all(out)?;
    let wheel = out.join(built.file_name());
    fs::copy(built.path(), &wheel)?;
    Ok(wheel)
}
