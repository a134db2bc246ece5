//! A made-up kit, with the layout of a real one and a few bytes for each library.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Folder, checkout};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Each wheel's tags, and its module.
pub const WHEELS: [(&str, &str); 8] = [
    ("cp310-abi3-macosx_10_12_x86_64", "_native.abi3.so"),
    ("cp310-abi3-macosx_11_0_arm64", "_native.abi3.so"),
    ("cp310-abi3-manylinux2014_aarch64.manylinux_2_17_aarch64", "_native.abi3.so"),
    ("cp310-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64", "_native.abi3.so"),
    ("cp310-abi3-musllinux_1_2_aarch64", "_native.abi3.so"),
    ("cp310-abi3-musllinux_1_2_x86_64", "_native.abi3.so"),
    ("cp310-abi3-win_amd64", "_native.pyd"),
    ("cp314-cp314t-musllinux_1_2_x86_64", "_native.cpython-314t-x86_64-linux-musl.so"),
];

/// Its conditions are in no alphabetical order, and one is unknown to the generator.
const NPM_MANIFEST: &str = r#"{ "exports": { ".": {
    "types": "./dist/types/index.d.ts", "new-host": "./dist/new.js", "default": "./dist/browser.js"
} } }"#;

pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Kit(Folder);

impl Kit {
    pub fn new() -> Self {
        let kit = Self(Folder::new());
        for (tag, module) in WHEELS {
            let notices =
                format!("surefoot-{VERSION}+local.dist-info/licenses/LICENSE-THIRD-PARTY");
            let files =
                [(format!("surefoot/{module}"), format!("module {tag}")), (notices, tag.into())];
            kit.put(&format!("surefoot-{VERSION}+local-{tag}.whl"), zip(files));
        }
        kit.put(&format!("surefoot_cli-{VERSION}-py3-none-win_amd64.whl"), "not the runtime");
        let libraries = ["linux-x86-64", "linux-x86-64-musl"]
            .map(|name| (format!("surefoot/native/{name}/libsurefoot_ffi.so"), name.to_owned()));
        kit.put(&format!("surefoot-{VERSION}.jar"), zip(libraries));
        let npm =
            [("package.json", NPM_MANIFEST), ("dist/new.js", "new"), ("dist/a.wasm", "\0\r\n")];
        kit.put(&format!("surefoot-{VERSION}.tgz"), tarball(&npm));
        for name in ["Package.swift", "Sources/Surefoot/A.swift", "Native/libSurefootNative.a"] {
            kit.put(&format!("surefoot-swift/{name}"), "import Surefoot\n");
        }

        let real = |name: &str| fs::read(checkout().join(name)).unwrap();
        for name in ["Cargo.toml", "LICENSE-APACHE", "LICENSE-MIT"] {
            kit.put(&format!("source/{name}"), real(name));
        }
        for name in ["bindings/rust", "contract", "core", "core/rules"] {
            kit.put(&format!("source/{name}/Cargo.toml"), real(&format!("{name}/Cargo.toml")));
            kit.put(&format!("source/{name}/src/lib.rs"), "");
        }
        kit.put("source/bindings/python/python/surefoot/sdk.py", "");
        for name in ["src/main/kotlin/surefoot/A.kt", "prebuilt/kotlin/surefoot/ffi/Glue.kt"] {
            kit.put(&format!("source/bindings/kotlin/{name}"), "package surefoot\n");
        }
        kit.seal();
        kit
    }

    pub fn folder(&self) -> PathBuf {
        self.0.path("a-kit")
    }

    /// Its folder, as a word of a command.
    pub fn word(&self) -> String {
        shlex::try_quote(self.folder().to_str().unwrap()).unwrap().into_owned()
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Lists the files as they are now.
    pub fn seal(&self) {
        let hex = |bytes| Sha256::digest(bytes).iter().map(|it| format!("{it:02x}")).collect();
        let files = files(&self.folder()).into_iter().filter(|(name, _)| name != "kit.json");
        let sums: BTreeMap<_, String> = files.map(|(name, bytes)| (name, hex(bytes))).collect();
        self.put("kit.json", json!({ "format": 1, "version": VERSION, "files": sums }).to_string());
    }
}

/// Every file beneath a folder.
pub fn files(folder: &Path) -> Files {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let named = entries.flat_map(|path| {
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        match path.is_dir() {
            true => files(&path)
                .into_iter()
                .map(|(it, bytes)| (format!("{name}/{it}"), bytes))
                .collect(),
            false => vec![(name, fs::read(&path).unwrap())],
        }
    });
    named.collect()
}

pub fn unzip(bytes: &[u8]) -> BTreeMap<String, String> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let read = |index| {
        let (mut file, mut text) = (zip.by_index(index).unwrap(), String::new());
        file.read_to_string(&mut text).unwrap();
        // PyPI refuses a wheel with this flag, which says that sizes follow the content.
        assert_eq!(bytes[file.header_start() as usize + 6] & 8, 0, "{}", file.name());
        (file.name().to_owned(), text)
    };
    (0..zip::ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(read).collect()
}

/// It is written as a stream, as some tools write theirs.
pub fn zip(files: impl IntoIterator<Item = (String, String)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new_stream(Vec::new());
    for (name, text) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Default::default()));
    for (name, text) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, format!("package/{name}"), text.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}
