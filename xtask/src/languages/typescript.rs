//! The npm package in `bindings/wasm` and TypeScript SDKs, in Node and in Chromium.

mod package;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::{Driver, Language};
use crate::bench::Section;
use crate::corpus::Sdk;
use crate::shell::{Run, command, find, root, target_dir};
use crate::steps::Steps;
use crate::toolchains::{self, Wasm};
use crate::{cli, dist};

const PACKAGE: &str = "bindings/wasm";
const MODULE: &str = "-p surefoot-wasm --target wasm32-unknown-unknown";

const SCRIPTS: [&str; 6] = [
    PACKAGE,
    "benches/typescript",
    "conformance/drivers/typescript",
    "core/tests/proxies",
    "examples/browser",
    "examples/typescript",
];

const PRETTIER: [&str; 5] = [
    "--check",
    "--config=bindings/wasm/.prettierrc.json",
    "--ignore-path=bindings/wasm/.gitignore",
    "--ignore-path=.gitignore",
    "--log-level=warn",
];

/// The runtimes and test tools under which the slow tests run an installed SDK.
const HOSTS: [&str; 8] = [
    "bun@1.5.0",
    "deno@2.9.6",
    "jest@30.5.2",
    "msw@3.0.13",
    "msw2@npm:msw@2.15.0",
    "nock@15.0.7",
    "nock14@npm:nock@14.0.17",
    "workerd@1.20261217.1",
];

/// The newest nock and msw do not run on the oldest Node that the package does.
const NEW_NODE: &str = "nodejs=24";

/// Mozilla's own build, and a Playwright to drive it. The package's sends a command that it lacks.
const FIREFOX: &str = "firefox=157.0";
const FIREFOX_DRIVER: &str = "playwright-core@1.64.1";

pub struct TypeScript;

impl Language for TypeScript {
    fn names(&self) -> &'static [&'static str] {
        &["typescript", "wasm", "node", "npm"]
    }

    fn hosts(&self) -> &'static [&'static str] {
        &["Node", "Chromium"]
    }

    fn test(&self, steps: &mut Steps, slow: bool) -> Option<Vec<Driver>> {
        let tools = steps.run("npm tools", install_tools);
        let toolchain = steps.run("wasm32 toolchain", Wasm::install);
        let chromium = steps.run("Chromium", chromium);
        let ((), toolchain, chromium) = (tools?, toolchain?, chromium?);

        steps.run("clippy for wasm32", || {
            toolchain.cargo(&format!("clippy {MODULE} --no-deps -- -D warnings")).run()
        });
        steps.run("prettier", || tool("prettier").args(SCRIPTS).args(PRETTIER).run());
        steps.run("npm package", || package::build(&toolchain))?;
        steps.run("TypeScript SDKs", stage)?;
        steps.run("eslint", || {
            tool("eslint")
                .args(["--config", &format!("{PACKAGE}/eslint.config.mjs")])
                .args(SCRIPTS)
                .run()
        });
        steps.run("tsc", || {
            tool("tsc").args(["--project", &format!("{PACKAGE}/tsconfig.programs.json")]).run()
        });
        steps.run("JavaScript tests", || tests("test", &chromium)?.run());
        if slow {
            steps.run("slow JavaScript tests", || {
                dist::for_host(&["typescript"])?;
                let next = ["next@16.5.3", "react@19.3.1", "react-dom@19.3.1"];
                let next = toolchains::npm("next", &next)?;
                tests("test/slow", &chromium)?
                    .env("SUREFOOT_NEXT", next)
                    .env("SUREFOOT_FIREFOX", firefox()?)
                    .env("SUREFOOT_FIREFOX_DRIVER", toolchains::npm("bidi", &[FIREFOX_DRIVER])?)
                    .env("SUREFOOT_JS_HOSTS", toolchains::npm("js-hosts", &HOSTS)?)
                    .env("SUREFOOT_NEW_NODE", toolchains::conda("node", &[NEW_NODE])?.join("node"))
                    .run()
            });
        }
        let driver = |script, jobs| {
            let mut node = command("node");
            node.current_dir(target_dir().join("typescript"));
            node.env("SUREFOOT_CHROMIUM", &chromium).arg(script);
            Driver { command: node, jobs }
        };
        Some(vec![driver("node.mjs", None), driver("chromium.mjs", Some(3))])
    }

    fn dist(&self, kit: &dist::Kit) -> Result<()> {
        prepare()?;
        npm("pack --loglevel=error --pack-destination").arg(&kit.folder).run()
    }

    fn bench(&self, server: &str, _: Option<&Path>) -> Result<Section> {
        prepare()?;
        stage()?;
        let peers = toolchains::npm("stripe-node", &["stripe@23.4.0"])?;
        Section::read(command("node").args(["benches/typescript/bench.mjs", server]).arg(peers))
    }

    fn smoke(&self, sdk: &Path) -> Result<Command> {
        prepare_once()?;
        npm("install --no-audit --no-fund --loglevel=error").current_dir(sdk).run()?;
        let mut node = command("node");
        node.current_dir(sdk).args(["--test", "--test-reporter=spec", "test/smoke.test.mjs"]);
        Ok(node)
    }

    fn corpus(&self, sdk: &Sdk) -> Result<String> {
        prepare_once()?;
        script("scripts/check-sdk.mjs").arg(&sdk.folder).args(sdk.lint.then_some("--lint")).read()
    }
}

/// Installs the tools that `package-lock.json` names, unless that has been done.
fn install_tools() -> Result<()> {
    let package = root().join(PACKAGE);
    let (lock, receipt) =
        (package.join("package-lock.json"), package.join("node_modules/.installed"));
    if fs::read(&receipt).ok() != Some(fs::read(&lock)?) {
        npm("ci --ignore-scripts --no-audit --no-fund --loglevel=error").run()?;
        fs::copy(lock, receipt)?;
    }
    Ok(())
}

/// Builds the package and everything that it needs.
pub fn prepare() -> Result<()> {
    install_tools()?;
    package::build(&Wasm::install()?)
}

/// The same, unless the package has been built before.
pub fn prepare_once() -> Result<()> {
    if root().join(PACKAGE).join("dist/types/index.d.ts").is_file() { Ok(()) } else { prepare() }
}

/// Generates the payments and conformance SDKs, and bundles their programs in `target/typescript`.
fn stage() -> Result<()> {
    cli::build()?;
    script("scripts/stage.mjs").run()
}

pub fn playground() -> Result<()> {
    prepare()?;
    stage()?;
    command("node").arg("examples/browser/serve.mjs").run()
}

fn tests(folder: &str, chromium: &Path) -> Result<Command> {
    let mut node = command("node");
    node.args(["--expose-gc", "--test", "--test-reporter=spec"]).env("SUREFOOT_CHROMIUM", chromium);
    for entry in fs::read_dir(root().join(PACKAGE).join(folder))? {
        node.args(Some(entry?.path()).filter(|path| path.to_string_lossy().ends_with(".test.mjs")));
    }
    Ok(node)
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

/// The Firefox that the developer names, or else conda-forge's.
fn firefox() -> Result<PathBuf> {
    match env::var_os("SUREFOOT_FIREFOX") {
        Some(own) => Ok(own.into()),
        None => Ok(toolchains::conda("firefox", &[FIREFOX])?.join("firefox")),
    }
}

/// A program among the package's tools, run from the checkout's root.
pub fn tool(name: &str) -> Command {
    command(root().join(PACKAGE).join("node_modules/.bin").join(name))
}

fn script(path: &str) -> Command {
    let mut node = command("node");
    node.arg(root().join(PACKAGE).join(path));
    node
}

fn npm(words: &str) -> Command {
    let mut npm = command("npm");
    npm.current_dir(root().join(PACKAGE)).args(words.split_whitespace());
    npm
}
