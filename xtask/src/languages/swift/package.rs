//! Assembles the runtime's package: its source, uniffi's glue and the native library.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files::{empty, mirror, put};
use crate::shell::{Run, command, root};
use crate::{ffi, notices, release};

/// SwiftPM knows a package by its folder's name.
pub const NAME: &str = "surefoot-swift";
const ARCHIVE: &str = "libSurefootNative.a";
const MODULE_MAP: &str =
    "module SurefootNative {\n    header \"SurefootNative.h\"\n    export *\n}\n";

/// Rust gives each function a section, whose names alone would be a third of the library.
const MERGED: [&str; 8] =
    ["text", "rodata", "data.rel.ro", "data", "bss", "tdata", "tbss", "gcc_except_table"];

/// Builds `dist/surefoot-swift`.
pub fn dist(dist: &Path) -> Result<()> {
    empty(&dist.join(NAME))?;
    let package = assemble(dist, &ffi::release_archive()?)?;
    notices::copy_own(&package)?;
    // Another machine's library may be merged into the package.
    let targets = ["x86_64-unknown-linux-gnu", "aarch64-apple-darwin", "aarch64-apple-ios"];
    notices::write(&format!("-p surefoot-ffi --target {}", targets.join(" --target ")), &package)?;
    release::ensure_anonymous(&package)
}

/// Brings the package in `parent` up to date, and returns its folder.
pub fn assemble(parent: &Path, library: &Path) -> Result<PathBuf> {
    let (package, glue) = (parent.join(NAME), ffi::glue("swift")?);
    for part in ["Package.swift", "Sources/Surefoot"] {
        mirror(&root().join("bindings/swift").join(part), &package.join(part))?;
    }
    let source = fs::read_to_string(glue.join("SurefootGlue.swift"))?;
    let source = format!("// swift-format-ignore-file\n{source}");
    put(&package.join("Sources/SurefootGlue/SurefootGlue.swift"), source)?;

    let header = fs::read_to_string(glue.join("SurefootNative.h"))?;
    let scratch = tempfile::tempdir()?;
    let archive = seal(library, &header, scratch.path())?;
    // SwiftPM does not notice a changed library, so this makes it link again.
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(fs::read(&archive)?);
    let stamp = format!("let nativeLibraryDigest = \"{digest:x}\"\n");
    put(&package.join("Sources/SurefootGlue/Digest.swift"), stamp)?;
    let headers = |folder: &Path| {
        put(&folder.join("SurefootNative.h"), &header)?;
        put(&folder.join("module.modulemap"), MODULE_MAP)
    };
    let native = package.join("Native");
    if cfg!(target_os = "macos") {
        // In a folder of their own, or two XCFrameworks' module maps would collide.
        headers(&scratch.path().join("headers/SurefootNative"))?;
        let mut create = command("xcodebuild");
        create.current_dir(&scratch).args(["-create-xcframework", "-library", ARCHIVE]);
        create
            .args(["-headers", "headers", "-output", "Native/SurefootNative.xcframework"])
            .run()?;
        mirror(&scratch.path().join("Native"), &native)?;
    } else {
        headers(&native.join("include"))?;
        mirror(&archive, &native.join(ARCHIVE))?;
    }
    Ok(package)
}

/// Links Rust's archive into one object, in which only the header's functions are global. Its
/// SQLite and its standard library then cannot clash with an application's, or another SDK's.
fn seal(archive: &Path, header: &str, scratch: &Path) -> Result<PathBuf> {
    let words = header.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let symbols: BTreeSet<_> = words.filter(|word| word.contains("ffi_surefoot_ffi_")).collect();
    let prefix = if cfg!(target_os = "macos") { "_" } else { "" };
    let symbols: Vec<_> = symbols.iter().map(|symbol| format!("{prefix}{symbol}")).collect();
    fs::write(scratch.join("symbols"), symbols.join("\n") + "\n")?;

    let tool = |words: &str| {
        let mut words = words.split_whitespace();
        let mut tool = command(words.next().unwrap_or_default());
        tool.current_dir(scratch).args(words);
        tool
    };
    let roots = symbols.iter().flat_map(|symbol| ["-u", symbol]);
    if cfg!(target_os = "macos") {
        let link = "cc -r -nostdlib -Wl,-S,-x,-exported_symbols_list,symbols -o native.o";
        tool(link).args(roots).arg(archive).run()?;
        tool(&format!("libtool -static -o {ARCHIVE} native.o")).run()?;
    } else {
        let sections = MERGED.map(|name| format!(".{name} 0 : {{ *(.{name} .{name}.*) }}\n"));
        // Nothing refers to the unwinding tables, but without them a panic would abort.
        let script = sections.concat() + ".eh_frame 0 : { KEEP(*(.eh_frame)) }\n";
        fs::write(scratch.join("merge.ld"), format!("SECTIONS {{\n{script}}}\n"))?;
        let link = "ld -r -S -T merge.ld --gc-sections --force-group-allocation -o native.o";
        tool(link).args(roots).arg(archive).run()?;
        let strip = "--keep-global-symbols=symbols -R .llvmbc -R .llvmcmd --strip-unneeded";
        tool(&format!("objcopy {strip} native.o")).run()?;
        tool(&format!("ar rcsD {ARCHIVE} native.o")).run()?;
    }
    Ok(scratch.join(ARCHIVE))
}
