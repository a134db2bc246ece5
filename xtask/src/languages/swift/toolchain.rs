//! The developer's Swift or, on Debian, Debian 13's in a chroot.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::shell::{Run, command, find, root, target_dir};
use crate::toolchains;

const RELEASE: &str = "trixie";
const PACKAGES: &str = "swiftlang swiftlang-dev libc6-dev libstdc++-14-dev ca-certificates";
const PATH: &str = "PATH=/usr/libexec/swift/bin:/usr/sbin:/usr/bin";

/// Takes the chroot, the folders to show in it, `--`, and the arguments of `env`.
const ENTER: &str = r#"
root=$1; shift
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
while [ "$1" != -- ]; do mkdir -p "$root$1"; mount --bind "$1" "$root$1"; shift; done
shift
exec chroot "$root" /usr/bin/env "$@"
"#;

#[derive(Clone)]
pub struct Toolchain {
    chroot: Option<PathBuf>,
    /// The folders of this machine that the chroot is shown.
    shown: Vec<PathBuf>,
}

impl Toolchain {
    pub fn install() -> Result<Self> {
        let advice = "put Swift 6 on PATH; without it, this needs to be root on Debian";
        let chroot = find("swift")
            .is_none()
            .then(|| toolchains::cached("swift", &[RELEASE, PACKAGES], bootstrap).context(advice));
        fs::create_dir_all(target_dir())?;
        let shown = vec![env::temp_dir(), root().to_owned(), target_dir()];
        Ok(Self { chroot: chroot.transpose()?, shown })
    }

    /// The same toolchain for a user's machine: in a chroot, it cannot see the checkout.
    pub fn outside(&self) -> Self {
        Self { shown: vec![env::temp_dir()], ..self.clone() }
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
        let mut enter = private("sh");
        enter.args(["-ec", ENTER, "sh"]).arg(chroot).args(&self.shown).args(["--", "-C"]);
        enter.arg(folder).arg(PATH).arg(program);
        enter
    }

    /// Fails if swift-format would change, or objects to, any Swift file beneath these.
    pub fn lint(&self, paths: &[PathBuf], settings: Option<&Path>) -> Result<()> {
        let mut lint = self.command(root(), "format lint --strict --recursive --parallel");
        settings.map(|settings| lint.arg("--configuration").arg(settings));
        lint.args(paths).run()
    }
}

/// A program whose mounts are its own, and end with it. None can be left in the cache.
fn private(program: &str) -> Command {
    let mut unshare = command("unshare");
    unshare.args(["--mount", "--propagation", "private", program]);
    unshare.env("DEBIAN_FRONTEND", "noninteractive");
    unshare
}

fn bootstrap(chroot: &Path) -> Result<()> {
    // The mirror is read from the package lists, which a new machine lacks.
    toolchains::apt("update")?;
    if find("debootstrap").is_none() {
        toolchains::apt("install --yes --no-install-recommends debootstrap")?;
    }
    let mut mirrors = command("apt-get");
    mirrors.args(["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]);
    let mirrors = mirrors.read()?;
    let mirror = mirrors.lines().next().context("apt has no Debian mirror")?;
    private("debootstrap").args(["--variant=minbase", RELEASE]).arg(chroot).arg(mirror).read()?;

    let within = Toolchain { chroot: Some(chroot.to_owned()), shown: Vec::new() };
    let install = format!("install --yes --no-install-recommends {PACKAGES}");
    for words in ["update", &install, "clean"] {
        let mut apt = within.program(Path::new("/"), "apt-get");
        // A failed installation is done again from the start, so nothing need be synced to disk.
        apt.args(["-qq", "-o", "DPkg::Options::=--force-unsafe-io"]);
        apt.args(words.split_whitespace()).read()?;
    }
    Ok(())
}
