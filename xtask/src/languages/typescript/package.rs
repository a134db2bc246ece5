//! Builds the npm package: a fast module for Node, and a small one, whole and in parts.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{MODULE, PACKAGE, script};
use crate::shell::{Run, cargo, command, find, root, target_dir};
use crate::toolchains::{self, Wasm};
use crate::{notices, release};

/// How one of the two modules is made.
struct Recipe {
    profile: &'static str,
    /// For the compiler, in every crate.
    flags: &'static [&'static str],
    /// The step of `surefoot-wasm-glue`.
    step: &'static str,
    /// For `wasm-opt`.
    passes: &'static str,
}

const FAST: Recipe = Recipe { profile: "wasm-fast", flags: &[], step: "bind", passes: "" };

const SMALL: Recipe = Recipe {
    profile: "wasm",
    flags: &[
        "--cfg=sha2_backend_soft=\"compact\"",
        // LLVM would inline almost any function with one caller, and then copy its structs by field.
        "-Cllvm-args=--inline-instr-cost=60",
        "-Cllvm-args=--max-store-memcpy=2",
    ],
    step: "split",
    // Inlining large functions and merging similar ones make a module shorter, but compress worse.
    // The lowest memory is the far end of the stack.
    passes: "-Oz --one-caller-inline-max-function-size 30 --skip-pass=merge-similar-functions \
        --low-memory-unused --reorder-functions-by-name",
};

/// Makes `dist/` in the package. Tests use this same build, since they must see what ships.
pub fn build(toolchain: &Wasm) -> Result<()> {
    let generated = root().join(PACKAGE).join("generated");
    if generated.exists() {
        fs::remove_dir_all(&generated)?;
    }
    compile(toolchain, &FAST, &generated.join("node"))?;
    compile(toolchain, &SMALL, &generated)?;
    script("scripts/build.mjs").run()?;
    // An SDK that bundles the runtime copies this folder, notices and all.
    let contents = root().join(PACKAGE).join("dist");
    notices::write(MODULE, &contents)?;
    release::ensure_anonymous(&contents)
}

/// Writes a module, any pieces of it, and the JavaScript that binds it.
fn compile(toolchain: &Wasm, recipe: &Recipe, out: &Path) -> Result<()> {
    let Recipe { profile, flags, step, passes } = recipe;
    let mut build = toolchain.cargo(&format!("rustc --profile {profile} {MODULE} --"));
    build.args((*step == "split").then_some("-Clink-arg=--emit-relocs"));
    release::configure(&mut build, flags)?.run()?;
    let built = target_dir().join(format!("wasm/wasm32-unknown-unknown/{profile}"));
    let mut bind = cargo(&format!("run --quiet -p surefoot-wasm-glue -- {step}"));
    bind.arg(built.join("surefoot_wasm.wasm")).arg(out).run()?;

    let optimiser = optimiser(toolchain).context("wasm-opt is not on PATH; install binaryen")?;
    for entry in fs::read_dir(out)? {
        let module = entry?.path();
        if module.extension().is_some_and(|extension| extension == "wasm") {
            command(&optimiser)
                .args(passes.split_whitespace())
                .args(["--strip-debug", "--strip-producers", "--strip-target-features", "-o"])
                .args([&module, &module])
                .run()?;
        }
    }
    Ok(())
}

fn optimiser(toolchain: &Wasm) -> Result<PathBuf> {
    match toolchain {
        Wasm::Cached { bin } => Ok(bin.join("wasm-opt")),
        Wasm::Own => find("wasm-opt").map_or_else(
            || toolchains::conda("binaryen", &["binaryen"]).map(|bin| bin.join("wasm-opt")),
            Ok,
        ),
    }
}
