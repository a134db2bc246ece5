//! The workspace's default members, Rust SDKs, and the `surefoot` command as it ships.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Driver, Language, typescript};
use crate::bench::Section;
use crate::corpus::Sdk;
use crate::dist::{self, Kit};
use crate::platform::Platform;
use crate::shell::{Run, cargo, command, root, target_dir};
use crate::steps::Steps;
use crate::{notices, release, toolchains};

/// `core/tests/proxies` is built only there.
const TESTS_PROXIES: bool = cfg!(target_os = "linux");

/// Each shell, and the name under which it looks for completions.
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "surefoot.bash"),
    ("fish", "surefoot.fish"),
    ("powershell", "_surefoot.ps1"),
    ("zsh", "_surefoot"),
];

/// Keeps the crate out of the checkout's workspace, and its builds small.
const STANDALONE: &str = "\n[workspace]\n\n[profile.dev]\ndebug = false\nincremental = false\n";

pub struct Rust;

impl Language for Rust {
    fn names(&self) -> &'static [&'static str] {
        &["rust", "cli", "surefoot"]
    }

    fn hosts(&self) -> &'static [&'static str] {
        &["Rust"]
    }

    fn test(&self, steps: &mut Steps, slow: bool) -> Option<Vec<Driver>> {
        steps.run("rustfmt", || cargo("fmt --all --check").run());
        let fuzz = "clippy -p surefoot-fuzz --no-default-features -- -D warnings";
        steps.run("clippy for fuzz targets", || cargo(fuzz).run());
        // These select the same packages, so features resolve alike: macros and C libraries are built
        // once for all of them, and the slow tests are already compiled.
        steps.run("clippy", || cargo("clippy --all-targets -- -D warnings").run());
        let built = steps.run("Rust build", || cargo("test --no-run").run());
        let haproxy = TESTS_PROXIES.then(|| steps.run("HAProxy", toolchains::haproxy)).flatten();
        if built.is_some() {
            steps.run("Rust tests", || cargo("test --no-fail-fast").envs(haproxy.clone()).run());
        }

        if let Some(wasm) = steps.run("wasm32 toolchain", toolchains::Wasm::install) {
            let check = "check -p surefoot --no-default-features --target wasm32-unknown-unknown";
            steps.run("core for wasm32", || wasm.cargo(check).run());
        }

        if slow
            && built.is_some()
            && let Some(mut programs) =
                steps.run("programs for slow tests", toolchains::third_party)
        {
            steps.run("the surefoot binary", || dist::for_host(&["rust"]));
            if TESTS_PROXIES {
                programs.extend(haproxy);
                programs.extend(steps.run("nginx", toolchains::nginx));
                steps.run("npm package", typescript::prepare);
            }
            // One at a time, since some measure memory and others compile in one shared folder.
            let tests = "test --tests --no-fail-fast -- --ignored --test-threads 1 --nocapture";
            steps.run("slow Rust tests", || cargo(tests).envs(programs).run());
        }
        built.map(|()| vec![command(target_dir().join("debug/sdk-driver")).into()])
    }

    /// Each platform's command with its notices, and the shell completions.
    fn dist(&self, kit: &Kit) -> Result<()> {
        for &platform in &kit.platforms {
            let (built, binary) =
                (release::binary(platform)?, dist::command_in(&kit.folder, platform));
            release::ensure_anonymous(&built)?;
            let folder = binary.parent().context("no folder")?;
            fs::create_dir_all(folder)?;
            fs::copy(built, &binary)
                .with_context(|| format!("cannot write {}", binary.display()))?;
            notices::copy_own(folder)?;
            notices::write_for(platform, "surefoot-cli", folder)?;
        }
        let host = Platform::host()?;
        if !kit.platforms.contains(&host) {
            return Ok(());
        }
        let binary = kit.folder.join(host.program("surefoot"));
        fs::copy(dist::command_in(&kit.folder, host), &binary)?;

        let completions = kit.folder.join("completions");
        fs::create_dir_all(&completions)?;
        for (shell, file) in COMPLETIONS {
            let script = command(&binary).args(["completions", shell]).read()?;
            fs::write(completions.join(file), script + "\n")?;
        }
        Ok(())
    }

    fn bench(&self, server: &str, _: Option<&Path>) -> Result<Section> {
        measure(server, &["calls"])
    }

    fn smoke(&self, sdk: &Path) -> Result<Command> {
        let manifest = sdk.join("Cargo.toml");
        fs::write(&manifest, fs::read_to_string(&manifest)? + STANDALONE)?;
        fs::copy(root().join("Cargo.lock"), sdk.join("Cargo.lock"))?;
        let mut test = cargo("test --quiet --no-default-features --test smoke -- --ignored");
        test.current_dir(sdk).env("CARGO_TARGET_DIR", target_dir().join("sdks"));
        Ok(test)
    }

    fn corpus(&self, sdk: &Sdk) -> Result<String> {
        let manifest = sdk.folder.join("Cargo.toml");
        // The runtime's optional parts, SQLite above all, take long to build and show nothing here.
        let text = fs::read_to_string(&manifest)?.replace("\ndefault = [", "\neverything = [");
        let text = text + STANDALONE;
        fs::write(&manifest, &text)?;
        fs::copy(root().join("Cargo.lock"), sdk.folder.join("Cargo.lock"))?;
        let cargo = |words: &str| {
            let mut cargo = cargo(words);
            cargo.current_dir(&sdk.folder).env("CARGO_TARGET_DIR", target_dir().join("sdks"));
            cargo
        };

        // The runtime comes first, so that the figures are the SDK's own.
        cargo("check --quiet --package surefoot-typed").run()?;
        let cost = cargo("rustc --quiet --lib --profile check -- -D warnings").measure();
        let cost = cost.context("it does not compile without warnings")?;
        if sdk.lint {
            cargo("clippy --quiet --lib --no-deps -- -D warnings").run()?;
            cargo("doc --quiet --lib --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;
        }

        // The program that tries the examples has no use for the library.
        fs::write(&manifest, text.replace("[package]\n", "[package]\nautolib = false\n"))?;
        Ok(format!("{} | {cost}", sdk.tally(|| cargo("run --quiet").read())?))
    }
}

/// Runs these parts of `benches/rust`.
pub fn measure(server: &str, parts: &[&str]) -> Result<Section> {
    Section::read(cargo("run --release --package surefoot-bench --").arg(server).args(parts))
}
