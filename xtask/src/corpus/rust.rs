//! Compiles a generated Rust SDK, and passes its document's examples through it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::shell::{Run, cargo, root, target_dir};

/// Keeps the crate out of the checkout's workspace, and its builds small.
const STANDALONE: &str = "\n[workspace]\n\n[profile.dev]\ndebug = false\nincremental = false\n";

/// The cells for its examples and for the cost of `cargo check`.
pub fn compile(sdk: &Path, has_examples: bool, lint: bool) -> Result<String> {
    let manifest = sdk.join("Cargo.toml");
    // The runtime's optional parts, SQLite above all, take long to build and show nothing here.
    let text = fs::read_to_string(&manifest)?.replace("\ndefault = [", "\neverything = [");
    let text = text + STANDALONE;
    fs::write(&manifest, &text)?;
    fs::copy(root().join("Cargo.lock"), sdk.join("Cargo.lock"))?;
    let cargo = |words: &str| -> Command {
        let mut cargo = cargo(words);
        cargo.current_dir(sdk).env("CARGO_TARGET_DIR", target_dir().join("sdks"));
        cargo
    };

    // The runtime comes first, so that the figures are the SDK's own.
    cargo("check --quiet --package surefoot").run()?;
    let check = cargo("rustc --quiet --lib --profile check -- -D warnings").spawn()?.wait4()?;
    ensure!(check.status.success(), "it does not compile without warnings");
    let seconds = (check.rusage.utime + check.rusage.stime).as_secs_f64();
    let megabytes = check.rusage.maxrss / 1_000_000;
    if lint {
        cargo("clippy --quiet --lib --no-deps -- -D warnings").run()?;
        cargo("doc --quiet --lib --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;
    }

    // The program that tries the examples has no use for the library.
    fs::write(&manifest, text.replace("[package]\n", "[package]\nautolib = false\n"))?;
    let examples = match has_examples {
        true => tally(sdk, &cargo("run --quiet").read()?)?,
        false => "none".into(),
    };
    Ok(format!("{examples} | {seconds:.0} s, {megabytes} MB"))
}

pub fn tally(sdk: &Path, report: &str) -> Result<String> {
    let path = sdk.join("examples.txt");
    fs::write(&path, report)?;
    let count = |verdict| report.lines().filter(|line| line.starts_with(verdict)).count();
    let changed = count("changed");
    ensure!(changed == 0, "{changed} examples came back changed; see {}", path.display());
    let counts = [("fits", "fit"), ("misfits", "misfit"), ("refused", "refused")];
    let counts = counts.map(|(verdict, word)| (count(verdict), word));
    let counts =
        counts.iter().filter(|(count, _)| *count > 0).map(|(n, word)| format!("{n} {word}"));
    Ok(counts.collect::<Vec<_>>().join(", "))
}
