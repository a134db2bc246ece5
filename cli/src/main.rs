//! The `surefoot` command. It reads arguments and prints; the other crates decide.

mod audit;
mod call;
mod chaos;
mod conform;
mod connection;
mod diff;
mod document;
mod failure;
mod generate;
mod init;
mod input;
mod inspect;
mod interrupt;
mod mock;
mod output;
mod package;
mod pending;
mod release;
mod resume;
mod samples;
mod sandbox;
mod tally;
mod usage;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tokio::runtime::Builder;

use crate::failure::{Failure, Result, Verdict};

const EXIT_STATUSES: &str = "\
Exit status:
  0  success
  1  failed, and nothing was written
  2  bad usage or input
  3  outcome unknown: the server may have done it
  4  written, but the reply is unusable";

/// Generate SDKs from an OpenAPI document, call an API safely, and rehearse failures
#[derive(Parser)]
#[command(name = "surefoot", version, after_help = EXIT_STATUSES)]
enum Command {
    /// Start a project in this folder: surefoot.toml, an overlay, and a lock that keeps every name
    Init(init::Options),
    /// Write a project's SDKs, or one for an OpenAPI document
    Generate(generate::Options),
    /// Show each operation's name, kind, retry class and paging, and what is unprotected
    Inspect(inspect::Options),
    /// Say what a new document changes and breaks, and which version to release
    Diff(diff::Options),
    /// Give a project its next version and its changelog's entry, and record the release
    Release(release::Options),
    /// Build the packages that a project publishes, for every platform of a kit
    Package(package::Options),
    /// Print an overlay that gives each operation `x-codeSamples`, for an API reference
    Samples(samples::Options),
    /// Call one operation, with the same retries and guarantees as an SDK
    #[command(after_help = EXIT_STATUSES)]
    Call(Box<call::Options>),
    /// List the writes in a journal whose outcome is unknown
    Pending(pending::Options),
    /// Send those writes again, each with its own key and bytes, to learn what happened
    #[command(after_help = EXIT_STATUSES)]
    Resume(resume::Options),
    /// Ask a live server whether its document is true: keys, paging, schemas and the envelope
    #[command(after_help = audit::AFTER_HELP)]
    Audit(Box<audit::Options>),
    /// Serve a two-region payments API to rehearse failures against
    Sandbox(sandbox::Options),
    /// Serve any OpenAPI document, with real state, keys and paging, to rehearse against
    Mock(mock::Options),
    /// Make the network in front of any server fail, repeatably
    Chaos(chaos::Options),
    /// Test an SDK against the conformance cases, through its driver
    Conform(conform::Options),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let (result, json, unsent) = match Command::try_parse().map_err(usage::with_hint) {
        Ok(command) => {
            let (json, unsent) = (command.wants_json(), command.if_unsent());
            (command.run(), json, unsent)
        }
        Err(error) => {
            let (json, doubt) = (is_given("--json"), doubt_in_bad_usage());
            if !error.use_stderr() || !(json || doubt.is_some()) {
                error.exit();
            }
            let text = error.to_string();
            let failure = Failure::input(text.trim_start_matches("error: ").trim_end());
            (Err(failure), json, doubt.unwrap_or(Verdict::NEVER_SENT))
        }
    };
    result.map_or_else(|failure| failure.report(json, unsent), |()| ExitCode::SUCCESS)
}

/// Arguments that cannot be parsed may still name a write that an earlier run made.
fn doubt_in_bad_usage() -> Option<Verdict> {
    match std::env::args_os().nth(1)?.to_str()? {
        "resume" if is_given("--journal") => Some(Verdict::NOT_RESUMED),
        "call" if is_given("--idempotency-key") => Some(Verdict::OWN_KEY),
        "call" if is_given("--attach") => Some(Verdict::NOT_ATTACHED),
        _ => None,
    }
}

fn is_given(option: &str) -> bool {
    std::env::args_os().any(|word| word.to_string_lossy().split('=').next() == Some(option))
}

impl Command {
    fn wants_json(&self) -> bool {
        match self {
            Self::Inspect(options) => options.json,
            Self::Diff(options) => options.json,
            Self::Release(options) => options.json,
            Self::Package(options) => options.json,
            Self::Call(options) => options.json,
            Self::Pending(options) => options.json,
            Self::Resume(options) => options.json,
            Self::Audit(options) => options.json,
            _ => false,
        }
    }

    /// What is known of the command's writes while it has sent nothing.
    fn if_unsent(&self) -> Verdict {
        match self {
            Self::Call(options) => options.if_unsent(),
            Self::Resume(_) => Verdict::NOT_RESUMED,
            _ => Verdict::NEVER_SENT,
        }
    }

    fn run(self) -> Result {
        match self {
            Self::Init(options) => init::run(options),
            Self::Generate(options) => generate::run(options),
            Self::Inspect(options) => inspect::run(&options),
            Self::Diff(options) => diff::run(&options),
            Self::Release(options) => release::run(&options),
            Self::Package(options) => package::run(&options),
            Self::Samples(options) => samples::run(options),
            Self::Call(options) => block_on(call::run(&options)),
            Self::Pending(options) => block_on(pending::run(&options)),
            Self::Resume(options) => block_on(resume::run(&options)),
            Self::Audit(options) => block_on(audit::run(&options)),
            Self::Sandbox(options) => block_on(sandbox::run(options)),
            Self::Mock(options) => block_on(mock::run(options)),
            Self::Chaos(options) => block_on(chaos::run(options)),
            Self::Conform(options) => block_on(conform::run(options)),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "surefoot", &mut script);
                output::bytes(&script)
            }
        }
    }
}

fn block_on(work: impl Future<Output = Result>) -> Result {
    // The worker keeps signals and connections alive while this thread waits on its output.
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = runtime.map_err(|error| Failure::failed(format!("cannot start: {error}")))?;
    let result = runtime.block_on(work);
    // A name lookup that outlived its deadline must not hold up the exit.
    runtime.shutdown_background();
    result
}
