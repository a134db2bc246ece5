//! Debian 13 in a chroot, for programs that the machine lacks. Making or entering one needs root.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{Run, command, find};
use crate::toolchains;

pub const RELEASE: &str = "trixie";
const PATH: &str = "/usr/libexec/swift/bin:/usr/sbin:/usr/bin";

/// Takes the chroot, its `PATH`, a working folder, the folders to show, `--`, and a command.
const ENTER: &str = r#"
root=$1 path=$2 unshare=$(command -v unshare)
cd "$3"
shift 3
mkdir -p "$root/proc" "$root/dev"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
while [ "$1" != -- ]; do mkdir -p "$root$1"; mount --bind "$1" "$root$1"; shift; done
PATH=$path exec "$unshare" --root="$root" --wd="$PWD" "$@"
"#;

#[derive(Clone)]
pub struct Chroot {
    pub root: PathBuf,
    /// The folders of this machine that are shown in it, each at its own path.
    pub shown: Vec<PathBuf>,
}

impl Chroot {
    /// Makes one in `root`, with Debian's `packages`.
    pub fn bootstrap(root: &Path, packages: &str) -> Result<Self> {
        // The mirror is read from the package lists, which a new machine lacks.
        toolchains::apt("update")?;
        if find("debootstrap").is_none() {
            toolchains::apt("install --yes --no-install-recommends debootstrap")?;
        }
        let mut mirrors = command("apt-get");
        mirrors.args(["indextargets", "--format", "$(REPO_URI)"]);
        let mirrors = mirrors.args(["Origin: Debian", "Label: Debian"]).read()?;
        let mirror = mirrors.lines().next().context("apt has no Debian mirror")?;
        private("debootstrap").args(["--variant=minbase", RELEASE]).arg(root).arg(mirror).read()?;

        let chroot = Self { root: root.to_owned(), shown: Vec::new() };
        let install = format!("install --yes --no-install-recommends {packages}");
        for words in ["update", &install, "clean"] {
            let mut apt = chroot.program(Path::new("/"), "apt-get");
            // A failed installation is done again from the start, so nothing need be synced to disk.
            apt.args(["-qq", "-o", "DPkg::Options::=--force-unsafe-io"]);
            apt.args(words.split_whitespace()).read()?;
        }
        Ok(chroot)
    }

    /// A program in the chroot, run in a folder that is shown there.
    pub fn program(&self, folder: &Path, program: impl AsRef<OsStr>) -> Command {
        let mut enter = private("sh");
        enter.args(["-ec", ENTER, "sh"]).arg(&self.root).arg(PATH).arg(folder);
        enter.args(&self.shown).arg("--").arg(program);
        enter
    }
}

/// A program whose mounts are its own, and end with it. None can be left in the cache.
fn private(program: &str) -> Command {
    let mut unshare = command("unshare");
    unshare.args(["--mount", "--propagation", "private", program]);
    unshare.env("DEBIAN_FRONTEND", "noninteractive");
    unshare
}
