//! `cargo xtask bench`: each SDK beside its peers, against one server. It prints Markdown.

mod generate;
mod python;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use crate::shell::{Run, cargo, command, target_dir};
use crate::steps::Steps;

#[derive(Args)]
pub struct Options {
    /// What to measure [default: everything]
    targets: Vec<Target>,
    /// A folder with openai.yaml and stripe.yaml, for the measurements that need large documents
    #[arg(long, env = "SUREFOOT_CORPUS", value_name = "DIR")]
    corpus: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    Rust,
    Python,
    /// The generator, which needs --corpus
    Generate,
    #[value(aliases = ["typescript", "node"])]
    Wasm,
}

pub fn run(options: &Options) -> Result<()> {
    let wanted = |target: &&Target| options.targets.is_empty() || options.targets.contains(target);
    let mut steps = Steps::default();
    for target in Target::value_variants().iter().filter(wanted) {
        match target {
            Target::Rust => steps.run("Rust", || {
                let server = Server::start()?;
                cargo("run --release --package surefoot-bench --").arg(&server.url).run()
            }),
            Target::Python => steps.run("Python", || python::compare(options.corpus.as_deref())),
            Target::Generate if options.corpus.is_none() && options.targets.is_empty() => {
                eprintln!("The generator is not measured without --corpus.");
                None
            }
            Target::Generate => steps.run("the generator", || {
                let corpus = options.corpus.as_ref().context("give --corpus DIR")?;
                generate::compare(&std::path::absolute(corpus.join("openai.yaml"))?)
            }),
            Target::Wasm => steps.run("Node", || crate::wasm::bench(&Server::start()?.url)),
        };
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
