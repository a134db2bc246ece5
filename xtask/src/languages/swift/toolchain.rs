//! The developer's Swift or, on Debian, Debian 13's in a chroot.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::chroot::{Chroot, RELEASE};
use crate::shell::{Run, command, find, root, target_dir};
use crate::toolchains;

const PACKAGES: &str = "swiftlang swiftlang-dev libc6-dev libstdc++-14-dev ca-certificates";

pub struct Toolchain {
    chroot: Option<Chroot>,
}

impl Toolchain {
    pub fn install() -> Result<Self> {
        if find("swift").is_some() {
            return Ok(Self { chroot: None });
        }
        let bootstrap = |folder: &Path| Chroot::bootstrap(folder, PACKAGES).map(drop);
        let folder = toolchains::cached("swift", &[RELEASE, PACKAGES], bootstrap)
            .context("put Swift 6 on PATH; without it, this needs to be root on Debian")?;
        fs::create_dir_all(target_dir())?;
        let shown = vec![env::temp_dir(), root().to_owned(), target_dir()];
        Ok(Self { chroot: Some(Chroot { root: folder, shown }) })
    }

    /// The same toolchain for a user's machine: in a chroot, it cannot see the checkout.
    pub fn outside(&self) -> Self {
        let shown = vec![env::temp_dir()];
        Self { chroot: self.chroot.clone().map(|chroot| Chroot { shown, ..chroot }) }
    }

    /// `swift` in a folder, with `words`, which are split at spaces.
    pub fn command(&self, folder: &Path, words: &str) -> Command {
        let mut swift = self.program(folder, "swift");
        swift.args(words.split_whitespace());
        swift
    }

    /// Builds a package with further `words`. A warning is an error.
    pub fn build(&self, package: &Path, words: &str) -> Command {
        // Debug information is much of the time, and proves nothing.
        let flags = "--quiet -debug-info-format none";
        self.command(package, &format!("build {flags} -Xswiftc -warnings-as-errors {words}"))
    }

    /// A program that needs Swift's libraries, or that starts one which does.
    pub fn program(&self, folder: &Path, program: impl AsRef<OsStr>) -> Command {
        let Some(chroot) = &self.chroot else {
            let mut program = command(program);
            program.current_dir(folder);
            return program;
        };
        chroot.program(folder, program)
    }

    /// Fails if swift-format would change, or objects to, any Swift file beneath these.
    pub fn lint(&self, paths: &[PathBuf], settings: Option<&Path>) -> Result<()> {
        let mut lint = self.command(root(), "format lint --strict --recursive --parallel");
        settings.map(|settings| lint.arg("--configuration").arg(settings));
        lint.args(paths).run()
    }
}
