//! `cargo xtask bench`: each SDK beside its peers, against one server.

mod chart;
mod generate;
mod page;
mod scenarios;
mod section;

use std::io::{BufRead, BufReader};
use std::path::{self, PathBuf};
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValue;

pub use self::section::Section;
use crate::languages::{self, rust};
use crate::shell::{Run, cargo, command, target_dir};
use crate::steps::Steps;

#[derive(Args)]
pub struct Options {
    /// What to measure [default: everything]
    #[arg(value_parser = languages::or([
        PossibleValue::new("generator").alias("generate").help("Generating an SDK; needs --corpus"),
        PossibleValue::new("load").help("The core in an outage, with a journal, and at scale"),
        PossibleValue::new("scenarios").help("Python when a server fails; rewrites docs/scenarios.md"),
    ]))]
    targets: Vec<String>,
    /// A folder with openai.yaml and stripe.yaml, for the measurements that need large documents
    #[arg(long, env = "SUREFOOT_CORPUS", value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Put the results in docs/performance.md, as a run of everything does
    #[arg(long)]
    save: bool,
}

/// The titles of the sections of `docs/performance.md`, in the order of its chart.
fn titles() -> impl Iterator<Item = &'static str> {
    languages::ALL.map(|language| language.hosts()[0]).into_iter().chain(["Generator", "Load"])
}

pub fn run(options: &Options) -> Result<()> {
    let everything = options.targets.is_empty();
    let is_chosen = |name| languages::is_chosen(&options.targets, name);
    let corpus = options.corpus.as_deref().map(path::absolute).transpose()?;
    let (mut steps, mut results) = (Steps::default(), page::Results::new());
    let mut measure = |title: &str, work: &dyn Fn() -> Result<Section>| {
        results.extend(steps.run(title, work).map(|section| (title.to_owned(), section)));
    };
    for language in languages::chosen(&options.targets) {
        measure(language.hosts()[0], &|| language.bench(&Server::start()?.url, corpus.as_deref()));
    }
    if everything && corpus.is_none() {
        eprintln!("The generator is not measured without --corpus.");
    } else if is_chosen("generator") {
        measure("Generator", &|| generate::compare(corpus.as_ref().context("give --corpus DIR")?));
    }
    if is_chosen("load") {
        measure("Load", &|| rust::measure(&Server::start()?.url, &["outage", "journal", "scale"]));
    }
    if is_chosen("scenarios") {
        steps.run("Scenarios", scenarios::compare);
    }
    for (title, section) in titles().filter_map(|title| results.get_key_value(title)) {
        println!("\n## {title}\n\n{section}");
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
