//! How everything that ships is compiled. The flags are part of cargo's fingerprint, so every build
//! in these profiles goes through here, or it would compile all dependencies again.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::platform::{CROSS_BUILDS, GLIBC, MACOS, Platform, System};
use crate::shell::{self, Run, command, root, target_dir};
use crate::toolchains;

/// Parts of SQLite that the journal does not use.
const SQLITE_FLAGS: &str = "-USQLITE_ENABLE_FTS3 -USQLITE_ENABLE_FTS3_PARENTHESIS \
    -USQLITE_ENABLE_FTS5 -USQLITE_ENABLE_RTREE -USQLITE_ENABLE_DBSTAT_VTAB -USQLITE_ENABLE_STAT4";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    /// The Python module and the native library.
    Runtime,
    /// The command, and the driver that tests it.
    Programs,
}

impl Profile {
    fn name(self) -> &'static str {
        match self {
            Self::Runtime => "dist",
            Self::Programs => "dist-cli",
        }
    }

    /// Where its binaries and libraries appear.
    pub fn folder(self, platform: Platform) -> PathBuf {
        target_dir().join(platform.target()).join(self.name())
    }

    /// Cargo with `words`, such as `build -p NAME`, in the profile and with its flags.
    pub fn cargo(self, platform: Platform, words: &str) -> Result<Command> {
        let mut target = platform.target();
        toolchains::rust_target(&target)?;
        let mut cargo = shell::cargo("");
        if CROSS_BUILDS {
            let python = toolchains::zig()?;
            cargo = command(python.with_file_name("cargo-zigbuild"));
            // It finds zig through the first Python on PATH.
            let bin = python.parent().map(Path::to_owned);
            let others = env::var_os("PATH").unwrap_or_default();
            cargo.env("PATH", env::join_paths(bin.into_iter().chain(env::split_paths(&others)))?);
        }
        let mut flags = flags()?;
        match platform.system {
            System::Glibc => target += &format!(".{GLIBC}"),
            // The command carries musl within it, which a shared library cannot.
            System::Musl if self == Self::Runtime => {
                flags.push("-Ctarget-feature=-crt-static".into());
            }
            System::Macos => _ = cargo.env("MACOSX_DEPLOYMENT_TARGET", MACOS),
            System::Musl | System::Windows => {}
        }
        cargo.args(words.split_whitespace());
        cargo.args(["--locked", "--profile", self.name(), "--target", &target]);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.env("LIBSQLITE3_FLAGS", SQLITE_FLAGS);
        Ok(cargo)
    }
}

/// Builds the `surefoot` command.
pub fn binary(platform: Platform) -> Result<PathBuf> {
    program(platform, "surefoot")
}

/// Builds the command or a conformance driver. Both packages are always selected, so that features
/// resolve alike and the two share their dependencies.
pub fn program(platform: Platform, name: &str) -> Result<PathBuf> {
    let build = format!("build -p surefoot-cli -p surefoot-drivers --bin {name}");
    Profile::Programs.cargo(platform, &build)?.run()?;
    Ok(Profile::Programs.folder(platform).join(platform.program(name)))
}

/// The last arguments of `cargo rustc` for a shared library. A Mac's would hold its own full path.
pub fn library_arguments(platform: Platform, file: &str) -> Vec<String> {
    match platform.system {
        System::Macos => vec!["--".into(), format!("-Clink-arg=-Wl,-install_name,@rpath/{file}")],
        _ => Vec::new(),
    }
}

/// Gives the flags, and some more, to a cargo that builds WebAssembly.
pub fn configure<'a>(program: &'a mut Command, more: &[&str]) -> Result<&'a mut Command> {
    let mut flags = flags()?;
    flags.extend(more.iter().map(|flag| flag.to_string()));
    Ok(program.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))
}

fn flags() -> Result<Vec<String>> {
    let own = env::var("RUSTFLAGS").unwrap_or_default();
    let mut flags: Vec<_> = own.split_whitespace().map(str::to_owned).collect();
    for (folder, name) in private_folders()? {
        flags.push(format!("--remap-path-prefix={}={name}", folder.display()));
    }
    Ok(flags)
}

/// Fails if a file, or any file in a folder, names a folder of this machine. Unpack archives first.
pub fn ensure_anonymous(path: &Path) -> Result<()> {
    // zig, whose libraries are linked in, is in the cache.
    let folders = private_folders()?.into_iter().map(|(folder, _)| folder);
    let folders = folders.chain([toolchains::cache()?]).map(|folder| folder.join(""));
    ensure_absent(path, &folders.collect::<Vec<_>>())
}

fn ensure_absent(path: &Path, folders: &[PathBuf]) -> Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| ensure_absent(&entry?.path(), folders));
    }
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    for folder in folders {
        let found = memchr::memmem::find(&bytes, folder.as_os_str().as_encoded_bytes());
        ensure!(found.is_none(), "{} holds the path {}", path.display(), folder.display());
    }
    Ok(())
}

/// The folders that panic messages would name, and what they say instead. The last match wins.
fn private_folders() -> Result<Vec<(PathBuf, &'static str)>> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo"))).context("set CARGO_HOME")?;
    let sysroot = command("rustc").arg("--print=sysroot").read()?;
    // A registry's folder is named after its host, which may be a private mirror.
    let registries = fs::read_dir(home.join("registry").join("src")).into_iter().flatten();
    // `cargo package` leaves some with no host, which would change the flags for nothing.
    let hosted =
        registries.flatten().filter(|it| !it.file_name().to_string_lossy().starts_with('-'));
    let mut registries: Vec<_> = hosted.map(|entry| entry.path()).collect();
    registries.sort();

    let mut folders = vec![
        (root().to_owned(), "surefoot"),
        (target_dir(), "target"),
        (Path::new(&sysroot).join("lib").join("rustlib"), "rustlib"),
        (home, "cargo"),
    ];
    folders.extend(registries.into_iter().map(|registry| (registry, "crates")));
    Ok(folders)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_this_machine_is_found_deep_in_a_binary_file() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("lib")).unwrap();
        let library = folder.path().join("lib/native.so");
        fs::write(&library, b"\xff\0crates/tokio-1.0.0/src/lib.rs\0").unwrap();
        ensure_anonymous(folder.path()).unwrap();

        let source = root().join("core").join("lib.rs");
        fs::write(&library, [b"\xff\0", source.as_os_str().as_encoded_bytes()].concat()).unwrap();
        let error = ensure_anonymous(folder.path()).unwrap_err().to_string();
        assert!(error.contains("native.so holds the path"), "{error}");
    }
}
