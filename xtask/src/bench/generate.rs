//! Generating one language from a large document, beside `openapi-typescript`'s types alone.

use std::path::Path;
use std::process::Stdio;

use anyhow::Result;

use super::section::{Rounds, Row, Section};
use crate::platform::Platform;
use crate::shell::{Run, command, target_dir};
use crate::{files, release, toolchains};

const ROUNDS: usize = 5;

pub fn compare(corpus: &Path) -> Result<Section> {
    let (binary, document) = (release::binary(Platform::host()?)?, corpus.join("openai.yaml"));
    let peer = toolchains::npm("openapi-typescript", &["openapi-typescript@7", "typescript@5"])?;
    let out = target_dir().join("bench/generated");

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        files::empty(&out)?;
        let mut ours = command(&binary);
        ours.arg("generate").arg(&document).args(["--lang", "rust", "--out"]).arg(out.join("rust"));
        let mut theirs = command(peer.join(".bin/openapi-typescript"));
        theirs.arg(&document).arg("--output").arg(out.join("types.ts"));
        let [ours, theirs] = [ours, theirs]
            .map(|mut side| side.stdout(Stdio::null()).stderr(Stdio::null()).measure());
        rounds.push([ours?, theirs?]);
    }

    let [ours, theirs] =
        [0, 1].map(|side| rounds.iter().map(|round| round[side].cpu_seconds * 1000.0).collect());
    let row = Row::of(Rounds {
        case: "A Rust SDK for OpenAI's API".into(),
        peer: "openapi-typescript".into(),
        unit: "ms".into(),
        target: Some(0.2),
        ours,
        theirs,
        our_rates: Vec::new(),
        their_rates: Vec::new(),
    })?;
    let peak =
        |side: usize| rounds.iter().map(|round| round[side].peak_megabytes).max().unwrap_or(0);
    let notes = format!("Peak memory is {} MB, and the peer's {} MB.", peak(0), peak(1));
    Ok(Section { rows: vec![row], notes })
}
