//! Generating one language from a large document, beside `openapi-typescript`'s types alone.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::shell::{command, target_dir};
use crate::{release, toolchains};

const ROUNDS: usize = 5;

pub fn compare(document: &Path) -> Result<()> {
    let binary = release::binary()?;
    let peer = toolchains::npm("openapi-typescript", &["openapi-typescript@7", "typescript@5"])?;
    let out = target_dir().join("bench/generated");

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        if out.exists() {
            std::fs::remove_dir_all(&out)?;
        }
        let mut ours = command(&binary);
        ours.arg("generate").arg(document).args(["--lang", "rust", "--out"]).arg(out.join("rust"));
        let mut theirs = command(peer.join(".bin/openapi-typescript"));
        theirs.arg(document).arg("--output").arg(out.join("types.ts"));
        rounds.push([measure(&mut ours)?, measure(&mut theirs)?]);
    }

    println!("| Generating | CPU time (range) | Peak memory |\n|---|--:|--:|");
    let mut medians = Vec::new();
    for (side, name) in ["surefoot, Rust", "openapi-typescript"].into_iter().enumerate() {
        let mut seconds: Vec<_> = rounds.iter().map(|round| round[side].0).collect();
        seconds.sort_by(f64::total_cmp);
        let (low, median, high) = (seconds[0], seconds[ROUNDS / 2], seconds[ROUNDS - 1]);
        let megabytes = rounds.iter().map(|round| round[side].1).max().unwrap_or(0) / 1_000_000;
        println!("| {name} | {median:.2} s ({low:.2} to {high:.2}) | {megabytes} MB |");
        medians.push(median);
    }
    println!("| ratio | {:.2} | |\n", medians[0] / medians[1]);
    Ok(())
}

/// Seconds of CPU, and peak bytes.
fn measure(program: &mut Command) -> Result<(f64, u64)> {
    let ended = program.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
    ensure!(ended.status.success(), "{program:?} failed");
    Ok(((ended.rusage.utime + ended.rusage.stime).as_secs_f64(), ended.rusage.maxrss))
}
