//! The npm package and TypeScript SDKs, in Node and in Chromium.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::conformance::{Driver, Host};
use crate::shell::{Run, command, find, root, target_dir};
use crate::steps::Steps;
use crate::toolchains::{self, Wasm};
use crate::wasm::{self, MODULE, PACKAGE};

const SCRIPTS: [&str; 6] = [
    PACKAGE,
    "benches/typescript",
    "conformance/drivers/typescript",
    "core/tests/proxies",
    "examples/browser",
    "examples/typescript",
];

pub fn run(steps: &mut Steps, slow: bool, drivers: &mut Vec<Driver>) {
    let tools = steps.run("npm tools", wasm::install_tools);
    let toolchain = steps.run("wasm32 toolchain", Wasm::install);
    let chromium = steps.run("Chromium", chromium);
    let (Some(()), Some(toolchain), Some(chromium)) = (tools, toolchain, chromium) else { return };

    steps.run("clippy for wasm32", || {
        toolchain.cargo(&format!("clippy {MODULE} --no-deps -- -D warnings")).run()
    });
    steps.run("prettier", || tool("prettier").args(SCRIPTS).args(PRETTIER).run());
    if steps.run("npm package", || wasm::build(&toolchain)).is_none()
        || steps.run("TypeScript SDKs", wasm::stage).is_none()
    {
        return;
    }
    steps.run("eslint", || {
        tool("eslint")
            .args(["--config", &format!("{PACKAGE}/eslint.config.mjs")])
            .args(SCRIPTS)
            .run()
    });
    steps.run("tsc", || {
        tool("tsc").args(["--project", &format!("{PACKAGE}/tsconfig.programs.json")]).run()
    });
    steps.run("JavaScript tests", || tests("test", &chromium));
    for (host, script) in [(Host::Node, "node.mjs"), (Host::Chromium, "chromium.mjs")] {
        let mut node = command("node");
        node.current_dir(target_dir().join("typescript"))
            .env("SUREFOOT_CHROMIUM", &chromium)
            .arg(script);
        drivers.push((host, node));
    }
    if slow {
        steps.run("slow JavaScript tests", || {
            wasm::dist(&crate::dist::folder()?)?;
            tests("test/slow", &chromium)
        });
    }
}

const PRETTIER: [&str; 5] = [
    "--check",
    "--config=bindings/wasm/.prettierrc.json",
    "--ignore-path=bindings/wasm/.gitignore",
    "--ignore-path=.gitignore",
    "--log-level=warn",
];

fn tests(folder: &str, chromium: &Path) -> Result<()> {
    let mut node = command("node");
    node.args(["--expose-gc", "--test", "--test-reporter=spec"]).env("SUREFOOT_CHROMIUM", chromium);
    for entry in fs::read_dir(root().join(PACKAGE).join(folder))? {
        node.args(Some(entry?.path()).filter(|path| path.to_string_lossy().ends_with(".test.mjs")));
    }
    node.run()
}

/// The developer's Chromium, or else Debian's.
fn chromium() -> Result<PathBuf> {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let installed = || names.into_iter().find_map(find);
    if let Some(own) = env::var_os("SUREFOOT_CHROMIUM").map(PathBuf::from).or_else(installed) {
        return Ok(own);
    }
    let advice = "install Chromium, or name a browser like it in SUREFOOT_CHROMIUM";
    toolchains::apt("update")
        .and_then(|_| toolchains::apt("install --yes --no-install-recommends chromium"))
        .context(advice)?;
    installed().context(advice)
}

/// A program among the package's tools, run from the checkout's root.
fn tool(name: &str) -> Command {
    command(root().join(PACKAGE).join("node_modules/.bin").join(name))
}
