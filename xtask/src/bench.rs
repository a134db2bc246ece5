//! `cargo xtask bench`: each SDK beside its peers, against one server.

mod chart;
mod generate;
mod kotlin;
mod page;
mod python;
mod scenarios;
mod section;
mod swift;

use std::io::{BufRead, BufReader};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use self::section::Section;
use crate::shell::{Run, cargo, command, target_dir};
use crate::steps::Steps;

#[derive(Args)]
pub struct Options {
    /// What to measure [default: everything]
    targets: Vec<Target>,
    /// A folder with openai.yaml and stripe.yaml, for the measurements that need large documents
    #[arg(long, env = "SUREFOOT_CORPUS", value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Put the results in docs/performance.md, as a run of everything does
    #[arg(long)]
    save: bool,
}

/// In the order of the chart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
enum Target {
    Rust,
    Python,
    #[value(aliases = ["typescript", "wasm"])]
    Node,
    Kotlin,
    Swift,
    /// Generating one language, which needs --corpus
    #[value(alias = "generate")]
    Generator,
    /// The core in an outage, with a journal, and under very many calls
    Load,
    /// The Python client beside its peers when a server fails; always rewrites docs/scenarios.md
    Scenarios,
}

impl Target {
    /// Its section of `docs/performance.md`, unless it has a page of its own.
    fn measure(self, corpus: Option<&Path>) -> Result<Option<Section>> {
        // It is started only for a target that calls it, and lives until that has ended.
        let served = |measure: &dyn Fn(&str) -> Result<Section>| {
            let server = Server::start()?;
            measure(&server.url)
        };
        let rust = |parts: &[&str]| {
            let bench = || cargo("run --release --package surefoot-bench --");
            served(&|url| Section::read(bench().arg(url).args(parts)))
        };
        let section = match self {
            Self::Rust => rust(&["calls"]),
            Self::Python => served(&|url| python::compare(url, corpus)),
            Self::Node => served(&|url| Section::read(&mut crate::wasm::bench(url)?)),
            Self::Kotlin => served(&kotlin::compare),
            Self::Swift => served(&swift::compare),
            Self::Generator => generate::compare(corpus.context("give --corpus DIR")?),
            Self::Load => rust(&["outage", "journal", "scale"]),
            Self::Scenarios => return scenarios::compare().map(|()| None),
        };
        section.map(Some)
    }

    fn name(self) -> String {
        let mut name = self.to_possible_value().unwrap_or_default().get_name().to_owned();
        name[..1].make_ascii_uppercase();
        name
    }
}

pub fn run(options: &Options) -> Result<()> {
    let everything = options.targets.is_empty();
    let corpus = options.corpus.as_deref().map(path::absolute).transpose()?;
    let (mut steps, mut results) = (Steps::default(), page::Results::new());
    for &target in if everything { Target::value_variants() } else { &options.targets } {
        if everything && target == Target::Generator && corpus.is_none() {
            eprintln!("The generator is not measured without --corpus.");
        } else if let Some(Some(section)) =
            steps.run(&target.name(), || target.measure(corpus.as_deref()))
        {
            results.insert(target, section);
        }
    }
    for (target, section) in &results {
        println!("\n## {}\n\n{section}", target.name());
    }
    if everything || options.save {
        steps.run("docs/performance.md", || page::update(results));
    }
    steps.finish()
}

/// The server that every language is measured against. `benches/server` lists its routes.
pub struct Server {
    pub url: String,
    process: Child,
}

impl Server {
    pub fn start() -> Result<Self> {
        cargo("build --release --package surefoot-bench-server").run()?;
        let mut server = command(target_dir().join("release/surefoot-bench-server"));
        let mut process = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut url = String::new();
        BufReader::new(process.stdout.take().context("no output")?).read_line(&mut url)?;
        ensure!(!url.is_empty(), "the benchmark's server did not start");
        Ok(Self { url: url.trim_end().to_owned(), process })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its standard input, which ends it.
        let _ = self.process.wait();
    }
}
