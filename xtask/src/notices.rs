//! The licences that go with an artifact: ours, and those of the crates linked into it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::platform::{CROSS_BUILDS, Platform, System};
use crate::shell::{Run, cargo, command, root};
use crate::toolchains;

const FILE: &str = "LICENSE-THIRD-PARTY";

const PREFACE: &str = "\
This artifact includes the Rust standard library (MIT OR Apache-2.0, copyright The Rust Project
Contributors) and the crates below, whose source is on crates.io. SQLite, where libsqlite3-sys is
listed, is in the public domain. The crates' licence and notice files follow the list, and then
those of any libraries that the toolchain linked in.
";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    authors: Vec<String>,
    source: Option<String>,
    manifest_path: PathBuf,
}

/// Copies Surefoot's own licences into a folder.
pub fn copy_own(folder: &Path) -> Result<()> {
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), folder.join(licence))?;
    }
    Ok(())
}

/// Writes `LICENSE-THIRD-PARTY` in a folder, for what cargo builds given `selection`, such as
/// `-p NAME`.
pub fn write(selection: &str, folder: &Path) -> Result<()> {
    Ok(fs::write(folder.join(FILE), of_crates(selection)?)?)
}

/// The same for a package as it is built for a platform, with what zig links into it.
pub fn write_for(platform: Platform, package: &str, folder: &Path) -> Result<()> {
    let mut notices = of_crates(&format!("-p {package} --target {}", platform.target()))?;
    if CROSS_BUILDS {
        let mut find = command(toolchains::zig()?);
        let zig = find.args(["-c", "import ziglang; print(ziglang.__path__[0])"]).read()?;
        let libc = match platform.system {
            System::Musl => Some(("musl", "lib/libc/musl/COPYRIGHT")),
            System::Windows => Some(("mingw-w64", "lib/libc/mingw/COPYING")),
            System::Glibc | System::Macos => None,
        };
        let always = [("zig", "LICENSE"), ("libunwind", "lib/libunwind/LICENSE.TXT")];
        for (name, path) in always.into_iter().chain(libc) {
            notices += &section(name, fs::read_to_string(Path::new(&zig).join(path))?.trim_end());
        }
    }
    Ok(fs::write(folder.join(FILE), notices)?)
}

fn section(owners: &str, text: &str) -> String {
    format!("\n{}\n{owners}\n\n{text}\n", "-".repeat(100))
}

fn of_crates(selection: &str) -> Result<String> {
    let mut notices = format!("{PREFACE}\n");
    // Most crates ship the very same texts.
    let mut texts = BTreeMap::<String, BTreeSet<&str>>::new();
    let packages = linked(selection)?;
    for Package { name, version, license, authors, manifest_path, .. } in &packages {
        let licence = license.as_ref().with_context(|| format!("{name} states no licence"))?;
        let own = licence_files(manifest_path.parent().context("no folder")?)?;
        write!(notices, "{name} {version}: {licence}")?;
        if own.is_empty() && !authors.is_empty() {
            write!(notices, ", copyright {}", authors.join(", "))?;
        }
        notices.push('\n');
        for text in own {
            texts.entry(text).or_default().insert(name);
        }
    }
    for (text, crates) in texts {
        notices += &section(&Vec::from_iter(crates).join(", "), &text);
    }
    Ok(notices)
}

/// Other people's crates that end up in the artifact, which leaves out macros and build scripts.
fn linked(selection: &str) -> Result<Vec<Package>> {
    // `cargo metadata` merges the features of the whole workspace, and `cargo tree` does not.
    let tree = format!("tree --locked --edges normal,no-proc-macro --prefix none {selection}");
    let tree = cargo(&tree).read()?;
    let listed: BTreeSet<Vec<_>> =
        tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let metadata = cargo("metadata --locked --format-version 1").read()?;
    let mut packages = serde_json::from_str::<Metadata>(&metadata)?.packages;
    packages.retain(|Package { name, version, source, .. }| {
        source.is_some() && listed.contains(&vec![name.as_str(), &format!("v{version}")])
    });
    Ok(packages)
}

/// The texts of a crate's licence and notice files, those of the code that it vendors too.
fn licence_files(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let starts = ["LICENSE", "LICENCE", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE"];
        if entry.file_type()?.is_dir() {
            texts.extend(licence_files(&entry.path())?);
        } else if starts.iter().any(|start| name.starts_with(start)) && !name.ends_with(".RS") {
            let text = String::from_utf8_lossy(&fs::read(entry.path())?).replace("\r\n", "\n");
            texts.push(text.trim_end().to_owned());
        }
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notices_cover_what_is_linked_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        write("-p surefoot-python", folder.path()).unwrap();
        let notices = fs::read_to_string(folder.path().join(FILE)).unwrap();
        let lists = |name: &str| notices.lines().any(|line| line.starts_with(&format!("{name} ")));
        assert!(lists("ring") && lists("pyo3") && lists("libsqlite3-sys"));
        assert!(notices.contains("Brian Smith"), "ring's own text is there");
        for absent in ["axum", "serde_derive", "cc", "surefoot-bridge"] {
            assert!(!lists(absent), "{absent} is not a third party's code in the wheel");
        }
    }

    #[test]
    fn notices_are_those_of_the_platform() {
        let of = |target: &str| of_crates(&format!("-p surefoot-ffi --target {target}")).unwrap();
        let (windows, linux) = (of("x86_64-pc-windows-gnu"), of("aarch64-unknown-linux-musl"));
        assert!(windows.contains("\nwindows-sys ") && !linux.contains("\nwindows-sys "));
        assert!(linux.contains("\nopenssl-probe ") && !windows.contains("\nopenssl-probe "));
    }
}
