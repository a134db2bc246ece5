//! Type-checks the Rust code for the systems that this machine cannot link for.
//!
//! The C code of ring and SQLite needs those systems' own toolchains, so it is left out.

use std::fs;

use anyhow::{Context, Result};

use crate::shell::{Run, cargo, root, target_dir};
use crate::steps::Steps;
use crate::toolchains;

const MACOS: &str = "aarch64-apple-darwin";
const MOBILE: [&str; 2] = ["aarch64-apple-ios", "aarch64-linux-android"];

pub fn run(steps: &mut Steps, slow: bool) {
    let everywhere = [MACOS, MOBILE[0], MOBILE[1]];
    steps.run("compiling for macOS, iOS and Android", || check("-p surefoot-ffi", &everywhere));
    if slow {
        steps.run("compiling the command and the Python module for macOS", || {
            check("-p surefoot-python", &[MACOS])?;
            check("-p surefoot-cli", &[MACOS])
        });
    }
}

fn check(packages: &str, targets: &[&str]) -> Result<()> {
    let (mut cargo, ring) = (cargo(&format!("check --locked {packages}")), ring_library()?);
    for target in targets {
        toolchains::rust_target(target)?;
        // Cargo does not run the build script of a library that its configuration describes.
        cargo.args(["--target", target, "--config"]);
        cargo.arg(format!("target.{target}.{ring}.rustc-link-lib=[]"));
    }
    // SQLite's build script must run, but takes the library to be installed.
    cargo.env("LIBSQLITE3_SYS_USE_PKG_CONFIG", "1").env("SQLITE3_LIB_DIR", target_dir());
    cargo.env("PYO3_BUILD_EXTENSION_MODULE", "1").env("PYO3_NO_PYTHON", "1");
    cargo.run()
}

/// The name of ring's C library, which has ring's version in it.
fn ring_library() -> Result<String> {
    let lock = fs::read_to_string(root().join("Cargo.lock"))?;
    let line = lock.lines().skip_while(|line| *line != r#"name = "ring""#).nth(1);
    let version = line.and_then(|line| line.split('"').nth(1)).context("ring is not locked")?;
    Ok(format!("ring_core_{}_", version.replace('.', "_")))
}
