//! Copies the built runtime into an SDK, under names of the SDK's own.
//!
//! Two bundled SDKs may be linked into one program. Each must then keep its own native library,
//! where its callbacks are registered, so the library's symbols are renamed as well as the modules.

use std::path::Path;
use std::{fs, io};

use sha2::{Digest, Sha256};

use super::Context;
use crate::emit::Sdk;
use crate::output::{Binary, File, GenerateError};

/// Every global symbol of the library has this in it.
const SYMBOLS: &str = "ffi_surefoot_ffi_";

pub fn runtime(context: &Context<'_>, runtime: &Path) -> Result<Sdk, GenerateError> {
    let module = &context.module;
    // Of the same length, so that no offset in the library moves.
    let mark: String =
        Sha256::digest(module)[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    let symbols = SYMBOLS.replace("surefoot", &mark);
    let rename = |text: &str| {
        text.replace("SurefootGlue", &format!("{module}Glue"))
            .replace("SurefootNative", &format!("{module}Native"))
            .replace(SYMBOLS, &symbols)
    };

    let failed = |error| GenerateError::Io { action: "bundle", path: runtime.to_owned(), error };
    let mut sdk = Sdk::default();
    for (path, mut bytes) in files_within(runtime).map_err(failed)? {
        let path = match path.split_once('/') {
            Some(("Sources" | "Native", _)) => rename(&path),
            None if path.starts_with("LICENSE") => format!("Native/{path}"),
            _ => continue,
        };
        let path = path.replace("Sources/Surefoot/", &format!("Sources/{module}Runtime/"));
        if path.ends_with(".a") {
            for at in memchr::memmem::find_iter(&bytes, SYMBOLS).collect::<Vec<_>>() {
                bytes[at..][..symbols.len()].copy_from_slice(symbols.as_bytes());
            }
            sdk.binaries.push(Binary { path, bytes });
        } else {
            let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
            sdk.files.push(File::generated(path, rename(&text)));
        }
    }
    Ok(sdk)
}

/// The manifest's targets, and the lines after the package that they need.
pub fn targets(module: &str, own: &str) -> (String, String) {
    let targets = format!(
        r#"targets: [
        {own},
        .target(name: "{module}Runtime", dependencies: ["{module}Glue"]),
        .target(
            name: "{module}Glue",
            dependencies: ["{module}Native"],
            swiftSettings: [.swiftLanguageMode(.v5)],
            linkerSettings: linkerSettings
        ),
        native,
    ]"#
    );
    let manifest = include_str!("native.txt").replace("\r\n", "\n");
    (targets, format!("\n{}", manifest.replace("Surefoot", module)))
}

/// Every file beneath a folder but the hidden ones, sorted, with `/` between the parts of its path.
pub fn files_within(folder: &Path) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match path.is_dir() {
            _ if name.starts_with('.') => {}
            true => {
                let within = files_within(&path)?.into_iter();
                files.extend(within.map(|(rest, bytes)| (format!("{name}/{rest}"), bytes)));
            }
            false => files.push((name, fs::read(&path)?)),
        }
    }
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bundled_library_is_linked_as_the_runtimes_own_is() {
        let own = include_str!("../../../../bindings/swift/Package.swift");
        assert!(own.ends_with(include_str!("native.txt")));
    }
}
