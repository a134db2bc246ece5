//! The runtime's wheels and the command's. Cargo builds what goes in them, so that every platform
//! shares its dependencies with the other artifacts; maturin writes only their metadata.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::platform::{GLIBC, Platform, System};
use crate::release::{self, Profile};
use crate::shell::{Run, command, root};
use crate::{files, notices, toolchains};

pub const MATURIN: &str = "maturin==1.17.3";
const WHEEL: &str = "wheel==0.48.0";

/// The most that the runtime's wheel may weigh.
const LIMIT: u64 = 5_000_000;

/// Describes free-threaded Python 3.14 to pyo3, so that no such interpreter is needed.
const FREE_THREADED: &str = "implementation=CPython\nversion=3.14\nshared=true\n\
    target_abi=CPython-free_threaded-3.14\nbuild_flags=Py_GIL_DISABLED\nlib_name=python314t\n";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Abi {
    /// Python 3.10 and every later one that has a GIL.
    Stable,
    FreeThreaded,
}

impl Abi {
    fn tag(self) -> &'static str {
        match self {
            Self::Stable => "cp310-abi3",
            Self::FreeThreaded => "cp314-cp314t",
        }
    }

    /// The name under which Python looks for the module.
    fn module(self, Platform { system, arch }: Platform) -> String {
        match (self, system) {
            (Self::Stable, System::Windows) => "_native.pyd".into(),
            (Self::Stable, _) => "_native.abi3.so".into(),
            (_, System::Glibc) => format!("_native.cpython-314t-{arch}-linux-gnu.so"),
            (_, System::Musl) => format!("_native.cpython-314t-{arch}-linux-musl.so"),
            (_, System::Windows) => "_native.cp314t-win_amd64.pyd".into(),
            (_, System::Macos) => "_native.cpython-314t-darwin.so".into(),
        }
    }
}

/// Builds the runtime's wheel in `out`.
pub fn runtime(platform: Platform, abi: Abi, out: &Path) -> Result<PathBuf> {
    let (stage, library) = (tempfile::tempdir()?, platform.library("surefoot_python"));
    let mut cargo = Profile::Runtime.cargo(platform, "rustc -p surefoot-python --lib")?;
    cargo.env("PYO3_BUILD_EXTENSION_MODULE", "1").env("PYO3_NO_PYTHON", "1");
    if abi == Abi::FreeThreaded {
        let config = super::folder().join("free-threaded.txt");
        files::put(&config, FREE_THREADED)?;
        // Before 3.15 the feature does nothing but keep this build of pyo3 apart from the other.
        cargo.env("PYO3_CONFIG_FILE", config).args(["--features", "pyo3/abi3t"]);
    }
    cargo.args(release::library_arguments(platform, &library));
    if (platform.system, abi) == (System::Glibc, Abi::Stable) {
        cargo.arg("--").arg(format!("-Clink-arg={}", system_unwinder(platform)?.display()));
    }
    cargo.run()?;

    let package = stage.path().join("surefoot");
    super::copy_sources(&package)?;
    let built = Profile::Runtime.folder(platform).join(library);
    fs::copy(built, package.join(abi.module(platform)))?;
    let project = Project { folder: "bindings/python", package: "surefoot-python", platform };
    project.describe(stage.path(), abi.tag())?;
    let wheel = pack(stage.path(), out)?;
    let bytes = fs::metadata(&wheel)?.len();
    ensure!(bytes <= LIMIT, "{} has {bytes} bytes, over {LIMIT}", wheel.display());
    Ok(wheel)
}

/// Makes an empty stand-in for `libgcc_s`, so that the module is linked against the system's.
///
/// Before 3.14, an exiting Python ends its daemon threads with `pthread_exit`, which glibc does by
/// unwinding with that library. The unwinder that zig would link in crashes on the other's state.
fn system_unwinder(platform: Platform) -> Result<PathBuf> {
    let functions = "Backtrace DeleteException FindEnclosingFunction GetCFA GetDataRelBase GetIP \
        GetIPInfo GetLanguageSpecificData GetRegionStart GetTextRelBase RaiseException Resume \
        SetGR SetIP";
    let define = |name| format!("void _Unwind_{name}(void) {{}}\n");
    let folder = super::folder().join("unwinder").join(platform.arch);
    let source: String = functions.split_whitespace().map(define).collect();
    files::put(&folder.join("unwinder.c"), source)?;
    let target = format!("--target={}-linux-gnu.{GLIBC}", platform.arch);
    let mut zig = command(toolchains::zig()?);
    zig.current_dir(&folder).args(["-m", "ziglang", "cc", &target, "-shared", "-nostdlib"]);
    zig.args(["-Wl,-soname,libgcc_s.so.1", "unwinder.c", "-o", "libunwinder.so"]).run()?;
    Ok(folder.join("libunwinder.so"))
}

/// Builds the command's wheel in `out`.
pub fn cli(platform: Platform, out: &Path) -> Result<PathBuf> {
    let (stage, binary) = (tempfile::tempdir()?, release::binary(platform)?);
    let project = Project { folder: "cli", package: "surefoot-cli", platform };
    let scripts =
        project.describe(stage.path(), "py3-none")?.with_extension("data").join("scripts");
    fs::create_dir_all(&scripts)?;
    fs::copy(binary, scripts.join(platform.program("surefoot")))?;
    pack(stage.path(), out)
}

struct Project {
    /// Where its `pyproject.toml` is.
    folder: &'static str,
    package: &'static str,
    platform: Platform,
}

impl Project {
    /// Writes the wheel's `.dist-info` folder, and returns it.
    fn describe(&self, stage: &Path, tag: &str) -> Result<PathBuf> {
        let (python, project) = (tools()?, root().join(self.folder));
        notices::write_for(self.platform, self.package, &project)?;
        let mut maturin = command(python.with_file_name("maturin"));
        maturin.current_dir(project).args(["pep517", "write-dist-info", "--interpreter"]);
        let printed = maturin.arg(python).arg("--metadata-directory").arg(stage).read()?;
        let info = stage.join(printed.lines().last().context("maturin named no folder")?);

        let mut text =
            "Wheel-Version: 1.0\nGenerator: surefoot\nRoot-Is-Purelib: false\n".to_owned();
        for platform in self.platform.wheel_tag().split('.') {
            text += &format!("Tag: {tag}-{platform}\n");
        }
        fs::write(info.join("WHEEL"), text)?;
        Ok(info)
    }
}

fn pack(stage: &Path, out: &Path) -> Result<PathBuf> {
    release::ensure_anonymous(stage)?;
    let packed = tempfile::tempdir()?;
    let mut wheel = command(tools()?);
    // The earliest time that a zip file can hold.
    wheel.env("SOURCE_DATE_EPOCH", "315532800").args(["-m", "wheel", "pack", "--dest-dir"]);
    wheel.args([packed.path(), stage]).read()?;
    let built = fs::read_dir(&packed)?.next().context("no wheel was made")??;
    let wheel = out.join(built.file_name());
    files::mirror(&built.path(), &wheel)?;
    Ok(wheel)
}

fn tools() -> Result<PathBuf> {
    toolchains::python("wheels", &[MATURIN, WHEEL])
}
