//! How everything that ships is compiled. The flags are part of cargo's fingerprint, so every build
//! in the `dist` profile goes through here, or it would compile all dependencies again.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::shell::{self, Run, command, root, target_dir};

pub const PROFILE: &str = "dist";

/// Parts of SQLite that the journal does not use.
const SQLITE_FLAGS: &str = "-USQLITE_ENABLE_FTS3 -USQLITE_ENABLE_FTS3_PARENTHESIS \
    -USQLITE_ENABLE_FTS5 -USQLITE_ENABLE_RTREE -USQLITE_ENABLE_DBSTAT_VTAB -USQLITE_ENABLE_STAT4";

/// Where the profile's binaries and libraries appear.
pub fn folder() -> PathBuf {
    target_dir().join(PROFILE)
}

/// Cargo with `words`, such as `build -p NAME`, in the profile and with its flags.
pub fn cargo(words: &str) -> Result<Command> {
    let mut cargo = shell::cargo(&format!("{words} --locked --profile {PROFILE}"));
    configure(&mut cargo)?;
    Ok(cargo)
}

/// Builds the `surefoot` command.
pub fn binary() -> Result<PathBuf> {
    cargo("build -p surefoot-cli")?.run()?;
    Ok(folder().join(format!("surefoot{EXE_SUFFIX}")))
}

/// Gives the flags to cargo, or to a program that runs it.
pub fn configure(program: &mut Command) -> Result<&mut Command> {
    let own = env::var("RUSTFLAGS").unwrap_or_default();
    let mut flags: Vec<_> = own.split_whitespace().map(str::to_owned).collect();
    for (folder, name) in private_folders()? {
        flags.push(format!("--remap-path-prefix={}={name}", folder.display()));
    }
    program.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    Ok(program.env("LIBSQLITE3_FLAGS", SQLITE_FLAGS))
}

/// Fails if a file, or any file in a folder, names a folder of this machine. Unpack archives first.
pub fn ensure_anonymous(path: &Path) -> Result<()> {
    let folders = private_folders()?.into_iter().map(|(folder, _)| folder.join(""));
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
