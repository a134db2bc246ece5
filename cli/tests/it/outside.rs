//! SDKs generated from real documents, judged by programs that nobody here wrote.
//!
//! `SUREFOOT_CORPUS` is the folder of documents. `cargo xtask test --slow` installs the programs.

mod prism;
mod stripe;
mod temporal;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::support::{Folder, Ran, checkout};

/// Asks for no feature that the runtime does not, so that every SDK shares one build of it.
const PROGRAM_MANIFEST: &str = r#"serde_json = "1"
tokio = "1"

[workspace]

[profile.dev]
debug = false
incremental = false
"#;

fn outside(variable: &str) -> PathBuf {
    let path =
        env::var_os(variable).unwrap_or_else(|| panic!("set {variable}; see docs/development.md"));
    checkout().join(path)
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn target() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// A generated crate. It is kept between runs, since a large one takes minutes to compile.
struct Sdk {
    name: &'static str,
    folder: PathBuf,
}

impl Sdk {
    fn generate(name: &'static str, document: &str, overlay: Option<&str>) -> Self {
        let (folder, working) = (target().join("tmp/outside").join(name), Folder::new());
        let mut generate = working.command(&format!("generate --lang rust --package {name}"));
        generate.arg(outside("SUREFOOT_CORPUS").join(document));
        generate.arg("--out").arg(&folder).arg("--runtime").arg(checkout());
        if let Some(overlay) = overlay {
            generate.arg("--overlay").arg(checkout().join("examples/overlays").join(overlay));
        }
        Ran::of(&mut generate).exits(0);
        Self { name, folder }
    }

    /// Compiles a program against the crate.
    fn program(&self, source: &str) -> Command {
        let manifest = fs::read_to_string(self.folder.join("Cargo.toml")).unwrap();
        if !manifest.contains("[workspace]") {
            fs::write(self.folder.join("Cargo.toml"), manifest + PROGRAM_MANIFEST).unwrap();
        }
        fs::write(self.folder.join("src/main.rs"), source).unwrap();
        fs::copy(checkout().join("Cargo.lock"), self.folder.join("Cargo.lock")).unwrap();

        let mut cargo = Command::new(env!("CARGO"));
        // These describe the test. Build scripts watch them, and would run again for each caller.
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in
            names.filter(|n| n.starts_with("CARGO_PKG_") || n.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
        cargo.args(["build", "--quiet", "--message-format=short"]).current_dir(&self.folder);
        assert!(cargo.env("CARGO_TARGET_DIR", target().join("sdks")).status().unwrap().success());
        Command::new(target().join("sdks/debug").join(self.name))
    }
}
