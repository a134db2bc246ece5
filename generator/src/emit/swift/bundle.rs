//! Copies the built runtime into an SDK, under names of the SDK's own.
//!
//! Two bundled SDKs may be linked into one program. Each must then keep its own native library,
//! where its callbacks are registered, so the library's symbols are renamed as well as the modules.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::tokens;
use crate::emit::{Sdk, disk};
use crate::output::{Binary, File, GenerateError};

/// Every global symbol of the native library has this in it.
const SYMBOL: &str = "ffi_surefoot_ffi_";

pub fn runtime(module: &str, runtime: &Path) -> Result<Sdk, GenerateError> {
    // As long as the old one, so that no offset in the library moves.
    let [a, b, c, d, ..] = <[u8; 32]>::from(Sha256::digest(module));
    let symbol = format!("ffi_{:08x}_ffi_", u32::from_be_bytes([a, b, c, d]));
    let rename = |source: &str| {
        tokens::rename(source, |name| match name {
            "Surefoot" => Some(format!("{module}Runtime")),
            "SurefootGlue" => Some(format!("{module}Glue")),
            "SurefootNative" => Some(format!("{module}Native")),
            "libSurefootNative" => Some(format!("lib{module}Native")),
            _ => name.split_once(SYMBOL).map(|(start, end)| format!("{start}{symbol}{end}")),
        })
    };

    let mut sdk = Sdk::default();
    for path in disk::files_within(runtime)? {
        let original = runtime.join(&path);
        let path = match path.rsplit_once('/') {
            None if path.starts_with("LICENSE") => format!("Native/{path}"),
            _ if !path.starts_with("Sources/") && !path.starts_with("Native/") => continue,
            // The module map names the header in a string, which stays as it is.
            Some((folder, name)) if name.ends_with(".h") => format!("{}/{name}", rename(folder)),
            _ => rename(&path),
        };
        let mut bytes = disk::bytes(&original)?;
        if path.ends_with(".a") {
            for at in memchr::memmem::find_iter(&bytes, SYMBOL).collect::<Vec<_>>() {
                bytes[at..][..symbol.len()].copy_from_slice(symbol.as_bytes());
            }
        }
        let is_code =
            matches!(path.rsplit('.').next(), Some("swift" | "h" | "modulemap" | "plist"));
        match str::from_utf8(&bytes).map(|text| text.replace("\r\n", "\n")) {
            Ok(text) if is_code => sdk.files.push(File::generated(path, rename(&text))),
            Ok(text) => sdk.files.push(File::generated(path, text)),
            Err(_) => sdk.binaries.push(Binary { path, bytes }),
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
    let native = format!(
        r#"
#if os(macOS)
    var native: Target {{
        .binaryTarget(name: "{module}Native", path: "Native/{module}Native.xcframework")
    }}
    var linkerSettings: [LinkerSetting] {{
        ["CoreFoundation", "Security", "SystemConfiguration"].map {{ .linkedFramework($0) }}
    }}
#else
    // SwiftPM has no binary targets here.
    var native: Target {{ .systemLibrary(name: "{module}Native", path: "Native/include") }}
    var linkerSettings: [LinkerSetting] {{
        [
            .unsafeFlags(["-L", Context.packageDirectory + "/Native"]),
            .linkedLibrary("{module}Native"),
        ]
    }}
#endif
"#
    );
    (targets, native)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Bundles the real runtime, as `Pay`, with one more file in it.
    fn bundle_with(path: &str, content: &[u8]) -> Sdk {
        let folder = tempfile::tempdir().unwrap();
        let real = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bindings/swift");
        let added = (path.to_owned(), content.to_vec());
        let read = |path: String| (path.clone(), fs::read(real.join(path)).unwrap());
        for (path, bytes) in disk::files_within(&real).unwrap().into_iter().map(read).chain([added])
        {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        runtime("Pay", folder.path()).unwrap()
    }

    #[test]
    fn an_edit_of_the_runtime_has_only_its_references_to_modules_renamed() {
        // `§` stands for the runtime's module, and `¶` for the glue's.
        let source = r###"
            @preconcurrency   import struct
                ¶.CoreHeader // It's in "SurefootGlue
            /* SurefootGlue /* nested */ " Surefoot */ struct SurefootGlueError: §.CallError {}
            let a = "SurefootGlue \" ffi_surefoot_ffi_ \(f("Surefoot)", `§`.JSON.null)) Surefoot"
            let b = #"SurefootGlue "\(Surefoot) \#(§.JSON.null) \"#, éSurefoot = ¶.version()
            let c = """
                "SurefootNative" // \(¶.version()) \""" Surefoot
                """, d = #/"Surefoot\/#/#, e: §.JSON
        "###;
        let spelt = |runtime, glue| source.replace('§', runtime).replace('¶', glue);
        let sdk =
            bundle_with("Sources/Surefoot/New.swift", spelt("Surefoot", "SurefootGlue").as_bytes());
        let new = sdk.files.iter().find(|file| file.path == "Sources/PayRuntime/New.swift");
        assert_eq!(new.unwrap().text, spelt("PayRuntime", "PayGlue"));

        let lines = sdk.files.iter().flat_map(|file| file.text.lines());
        let imports: Vec<_> = lines.filter(|line| line.starts_with("internal import")).collect();
        assert!(imports.len() > 5 && imports.iter().all(|line| line.ends_with(" PayGlue")));
    }

    #[test]
    fn a_file_that_is_not_text_is_copied_as_it_is() {
        let sdk = bundle_with("Sources/Surefoot/roots.der", b"\xff\r\nSurefootGlue");
        assert_eq!(sdk.binaries[0].path, "Sources/PayRuntime/roots.der");
        assert_eq!(sdk.binaries[0].bytes, b"\xff\r\nSurefootGlue");
    }

    #[test]
    fn a_bundled_library_is_linked_as_the_runtimes_own_is() {
        let own = include_str!("../../../../bindings/swift/Package.swift");
        assert!(own.replace("\r\n", "\n").ends_with(&targets("Surefoot", "").1));
    }
}
