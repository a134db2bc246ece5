//! Stand-ins for other platforms on an x86-64 Linux machine: small roots, qemu-user and Wine.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::chroot::{Chroot, RELEASE};
use crate::platform::{GLIBC, Platform, System};
use crate::shell::{Run, command, root, target_dir};
use crate::{files, toolchains};

const PACKAGES: &str = "qemu-user wine wine64 musl-tools gcc make xz-utils";

/// Neither Debian nor conda-forge has a Python for musl, so this builds one from Debian's source.
const MUSL_PYTHON: &str = r#"
sed -n 's/^deb /deb-src /p' /etc/apt/sources.list > /etc/apt/sources.list.d/source.list
apt-get -qq update
apt-get -qq source --download-only python3.13
tar -xf python3.13_*.orig.tar.xz --strip-components=1
# musl-gcc gives glibc's name for the platform.
sed -i 's/MULTIARCH=$($CC.*/MULTIARCH=/' configure
./configure --quiet CC=musl-gcc OPT=-O0 CFLAGS=-w --prefix=/usr --without-ensurepip \
    --without-mimalloc --without-static-libpython --disable-test-modules
make --silent --jobs "$(nproc)"
make --silent install DESTDIR="$PWD/small" COMPILEALL_OPTS=--help
install -D /lib/ld-musl-x86_64.so.1 small/lib/ld-musl-x86_64.so.1
"#;

pub struct Machine {
    platform: Platform,
    way: Way,
}

enum Way {
    /// It holds the oldest glibc that we claim, or musl and Python, and nothing else.
    SmallRoot(Chroot),
    Qemu {
        qemu: PathBuf,
        sysroot: PathBuf,
    },
    Wine {
        debian: Chroot,
        prefix: TempDir,
    },
}

impl Machine {
    pub fn install(platform: Platform) -> Result<Self> {
        let qemu = || Ok::<_, anyhow::Error>(debian()?.root.join("usr/bin/qemu-aarch64"));
        let way = match (platform.system, platform.arch) {
            (System::Glibc, "x86_64") => Way::SmallRoot(enter(old_glibc(platform)?)?),
            (System::Glibc, _) => Way::Qemu { qemu: qemu()?, sysroot: old_glibc(platform)? },
            (System::Musl, "x86_64") => Way::SmallRoot(enter(musl()?)?),
            // The programs carry musl within them.
            (System::Musl, _) => Way::Qemu { qemu: qemu()?, sysroot: "/nonexistent".into() },
            _ => Way::Wine { debian: debian()?, prefix: tempfile::tempdir()? },
        };
        let machine = Self { platform, way };
        // Wine would otherwise start and stop with every program, which takes seconds.
        for words in [["wineserver", "--persistent"], ["wineboot", "--init"]] {
            if let Some(mut wine) = machine.wine(Path::new("/"), words[0]) {
                wine.arg(words[1]).stdout(Stdio::null()).stderr(Stdio::null()).run()?;
            }
        }
        Ok(machine)
    }

    /// Runs one of the platform's programs, in the folder that the command is started in.
    pub fn program(&self, program: &Path) -> Command {
        let here = Path::new(".");
        let mut launcher = match &self.way {
            Way::Qemu { qemu, sysroot } => {
                let mut qemu = command(qemu);
                qemu.arg("-L").arg(sysroot);
                qemu
            }
            Way::SmallRoot(small) => return small.program(here, program),
            Way::Wine { .. } => self.wine(here, "wine").expect("this is Wine"),
        };
        launcher.arg(program);
        launcher
    }

    /// The platform's own Python, if one can be had, and its version.
    pub fn python(&self) -> Result<Option<(Command, &'static str)>> {
        let python = match (self.platform.system, self.platform.arch) {
            (System::Glibc, _) => {
                (conda(self.platform, "python", "python=3.13.15")?.join("bin/python3"), "3.13")
            }
            (System::Musl, "x86_64") => ("/usr/bin/python3".into(), "3.13"),
            (System::Windows, _) => {
                let package = "python=3.14.4=*_cp314";
                (conda(self.platform, "python", package)?.join("python.exe"), "3.14")
            }
            _ => return Ok(None),
        };
        Ok(Some((self.program(&python.0), python.1)))
    }

    /// How the platform's programs write a path of this machine.
    pub fn path(&self, path: &Path) -> String {
        match self.way {
            Way::Wine { .. } => format!("Z:{}", path.display()).replace('/', "\\"),
            _ => path.display().to_string(),
        }
    }

    fn wine(&self, folder: &Path, program: impl AsRef<OsStr>) -> Option<Command> {
        let Way::Wine { debian, prefix } = &self.way else { return None };
        let mut wine = debian.program(folder, "env");
        // Debian's Wine crashes if that is set.
        wine.arg("--unset=TMPDIR").arg(program);
        wine.env("WINEPREFIX", prefix.path()).env("LC_ALL", "C.UTF-8");
        // Without this, it would offer to download .NET and a browser.
        wine.env("WINEDLLOVERRIDES", "mscoree,mshtml=").env("WINEDEBUG", "-all");
        Some(wine)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        for word in ["--kill", "--wait"] {
            // It fails if the server never started.
            drop(self.wine(Path::new("/"), "wineserver").map(|mut server| server.arg(word).run()));
        }
    }
}

/// A chroot that is shown the checkout, and the cache, which has other platforms' Pythons.
fn enter(folder: PathBuf) -> Result<Chroot> {
    let shown = vec![env::temp_dir(), root().to_owned(), target_dir(), toolchains::cache()?];
    Ok(Chroot { root: folder, shown })
}

fn debian() -> Result<Chroot> {
    let bootstrap = |folder: &Path| Chroot::bootstrap(folder, PACKAGES).map(drop);
    let folder = toolchains::cached("emulators", &[RELEASE, PACKAGES], bootstrap);
    enter(folder.context("this needs to be root on Debian")?)
}

fn musl() -> Result<PathBuf> {
    let (debian, recipe) = (debian()?, files::sha256(MUSL_PYTHON.as_bytes()));
    let folder = toolchains::cached("musl-python", &["Python for musl", &recipe], |folder| {
        let source = folder.join("source");
        files::empty(&source)?;
        debian.program(&source, "sh").args(["-ec", MUSL_PYTHON]).read()?;
        fs::rename(source.join("small"), folder.join("root"))?;
        Ok(fs::remove_dir_all(source)?)
    })?;
    Ok(folder.join("root"))
}

fn old_glibc(platform: Platform) -> Result<PathBuf> {
    let package = format!("sysroot_{}={GLIBC}", conda_name(platform));
    let prefix = conda(platform, "glibc", &package)?;
    Ok(prefix.join(format!("{}-conda-linux-gnu/sysroot", platform.arch)))
}

/// A cached environment with a package that conda-forge has for the platform.
fn conda(platform: Platform, name: &str, package: &str) -> Result<PathBuf> {
    toolchains::cached(&format!("{name}-{}", platform.name()), &[package], |prefix| {
        let mut create = toolchains::conda_create(prefix, &[package])?;
        // The installer cannot ask an absent machine what it has.
        create.env("CONDA_OVERRIDE_GLIBC", GLIBC).env("CONDA_OVERRIDE_WIN", "10");
        // Compiling the packages would need their own Python.
        create.env("MAMBA_PYC", "false").env("CONDA_ADD_PIP_AS_PYTHON_DEPENDENCY", "false");
        create.env("CONDA_SUBDIR", conda_name(platform)).run()
    })
}

fn conda_name(platform: Platform) -> &'static str {
    match (platform.system, platform.arch) {
        (System::Windows, _) => "win-64",
        (_, "x86_64") => "linux-64",
        _ => "linux-aarch64",
    }
}
