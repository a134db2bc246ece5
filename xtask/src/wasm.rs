//! Builds the npm package in `bindings/wasm`, and runs the programs that stand on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{Run, cargo, command, find, root, target_dir};
use crate::toolchains::{self, Wasm};
use crate::{notices, release};

pub const PACKAGE: &str = "bindings/wasm";
pub const MODULE: &str = "-p surefoot-wasm --target wasm32-unknown-unknown";

/// Inlining large functions and merging similar ones make the module shorter, but compress worse.
const FOR_SIZE: &str = "-Oz --one-caller-inline-max-function-size 30 \
    --skip-pass=merge-similar-functions --reorder-functions-by-name";

/// Installs the tools that `package-lock.json` names, unless that has been done.
pub fn install_tools() -> Result<()> {
    let package = root().join(PACKAGE);
    let (lock, receipt) =
        (package.join("package-lock.json"), package.join("node_modules/.installed"));
    if fs::read(&receipt).ok() != Some(fs::read(&lock)?) {
        npm("ci --ignore-scripts --no-audit --no-fund --loglevel=error").run()?;
        fs::copy(lock, receipt)?;
    }
    Ok(())
}

/// Makes `dist/` in the package. Tests use this same build, since they must see what ships.
pub fn build(toolchain: &Wasm) -> Result<()> {
    let generated = root().join(PACKAGE).join("generated");
    compile(toolchain, "wasm-fast", "", &generated.join("node"))?;
    let module = compile(toolchain, "wasm", FOR_SIZE, &generated)?;
    let packed = generated.join("core.lzma");
    cargo("run --quiet -p surefoot-wasm-glue -- pack").args([module, packed]).run()?;
    script("scripts/build.mjs").run()?;
    // An SDK that bundles the runtime copies this folder, notices and all.
    let contents = root().join(PACKAGE).join("dist");
    notices::write(MODULE, &contents)?;
    release::ensure_anonymous(&contents)
}

/// Writes a module and the JavaScript that binds it, and returns the module's path.
fn compile(toolchain: &Wasm, profile: &str, passes: &str, out: &Path) -> Result<PathBuf> {
    let mut build = toolchain.cargo(&format!("build --profile {profile} {MODULE}"));
    release::configure(&mut build)?.run()?;
    let built = target_dir().join(format!("wasm/wasm32-unknown-unknown/{profile}"));
    let mut bind = cargo("run --quiet -p surefoot-wasm-glue -- bind");
    bind.arg(built.join("surefoot_wasm.wasm")).arg(out).run()?;

    let optimiser = match toolchain {
        Wasm::Cached { bin } => Ok(bin.join("wasm-opt")),
        Wasm::Own => find("wasm-opt").map_or_else(
            || toolchains::conda("binaryen", &["binaryen"]).map(|bin| bin.join("wasm-opt")),
            Ok,
        ),
    };
    let module = out.join("core_bg.wasm");
    command(optimiser.context("wasm-opt is not on PATH; install binaryen")?)
        .args(passes.split_whitespace())
        .args(["--strip-debug", "--strip-producers", "-o"])
        .args([&module, &module])
        .run()?;
    Ok(module)
}

/// Builds the package and everything that it needs.
pub fn prepare() -> Result<()> {
    install_tools()?;
    build(&Wasm::install()?)
}

/// Generates the payments and conformance SDKs, and bundles their programs in `target/typescript`.
pub fn stage() -> Result<()> {
    cargo("build -p surefoot-cli").run()?;
    script("scripts/stage.mjs").run()
}

pub fn playground() -> Result<()> {
    prepare()?;
    stage()?;
    command("node").arg("examples/browser/serve.mjs").run()
}

pub fn dist(dist: &Path) -> Result<()> {
    prepare()?;
    npm("pack --loglevel=error --pack-destination").arg(dist).run()
}

/// Builds what the benchmark needs, and returns its program.
pub fn bench(server: &str) -> Result<Command> {
    prepare()?;
    stage()?;
    let peers = toolchains::npm("stripe-node", &["stripe@23.4.0"])?;
    let mut node = command("node");
    node.arg("benches/typescript/bench.mjs").arg(server).arg(peers);
    Ok(node)
}

/// The cells of a generated SDK's row in the corpus.
pub fn check_sdk(sdk: &Path, lint: bool) -> Result<String> {
    if !root().join(PACKAGE).join("dist/types/index.d.ts").is_file() {
        prepare()?;
    }
    script("scripts/check-sdk.mjs").arg(sdk).args(lint.then_some("--lint")).read()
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
