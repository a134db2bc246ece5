//! `surefoot audit`: ask a live server whether its document is true.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use surefoot::Outcome;
use surefoot_audit::{Audit, Credentials, Inputs, Limits, Progress, Settings, Verdict};
use surefoot_schema::Spec;

use crate::connection::{self, TOKEN};
use crate::document::{Document, warn};
use crate::failure::{self, Failure, Result};
use crate::output::{self, Output, note, printable};
use crate::{input, interrupt};

pub const AFTER_HELP: &str = "\
Environment:
  SUREFOOT_TOKEN         the credential
  SUREFOOT_SECOND_TOKEN  another credential of the same caller, to find a key's scope
  SUREFOOT_OTHER_TOKEN   a credential of another caller, to check that keys are not shared

Exit status:
  0  nothing that was checked is broken
  1  the server breaks a declaration
  2  bad usage or input
  3  incomplete: interrupted, stopped at a limit, or no operation succeeded";

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    document: Document,
    /// The server to audit. Nothing is sent anywhere else
    #[arg(long, value_name = "URL")]
    base_url: String,
    /// Send this write, which makes real objects. Without it, the audit only reads
    #[arg(long, value_name = "OPERATION")]
    writes: Vec<String>,
    /// Also call this read, though it is metered or may not be a read at all
    #[arg(long, value_name = "OPERATION")]
    reads: Vec<String>,
    /// Of the reads, audit only this one, or those of this resource
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Leave out a check, such as `key-reuse`
    #[arg(long, value_name = "CHECK")]
    skip: Vec<String>,
    /// Try this header, or this field of the body, as the key of each unprotected write
    #[arg(long, value_name = "HEADER|/POINTER")]
    try_key: Option<String>,
    /// A parameter of every read that takes it
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = input::assignment)]
    params: Vec<(String, String)>,
    /// A YAML or JSON file with parameters and bodies for operations
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show the requests and replies of every finding, and not only of those that are broken
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    connection: ConnectionOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
struct LimitOptions {
    /// Requests a second
    #[arg(long, value_name = "N", default_value_t = Limits::default().rate)]
    rate: f64,
    /// The most requests in all
    #[arg(long, value_name = "N", default_value_t = Limits::default().requests)]
    max_requests: u32,
    /// The most requests for each write
    #[arg(long, value_name = "N", default_value_t = Limits::default().writes)]
    max_writes: u32,
    /// The most pages in one pass over a listing
    #[arg(long, value_name = "N", default_value_t = Limits::default().pages, value_parser = value_parser!(u32).range(1..))]
    max_pages: u32,
    /// The time for one request and its reply
    #[arg(long, value_name = "TIME", default_value_t = Limits::default().deadline.into())]
    deadline: humantime::Duration,
    /// The time for an operation to end, or a write to become visible
    #[arg(long, value_name = "TIME", default_value_t = Limits::default().wait.into())]
    wait: humantime::Duration,
}

#[derive(Args)]
#[command(next_help_heading = "Connection")]
struct ConnectionOptions {
    /// A header for every request
    #[arg(short = 'H', long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// The credential selects the API's test mode, so a failure that is asked for must come
    #[arg(long)]
    test_credential: bool,
    /// Also trust these certificates (PEM)
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// Present this certificate chain and private key (one PEM file)
    #[arg(long, value_name = "FILE")]
    client_cert: Option<PathBuf>,
    /// Let credentials travel over plain HTTP to another machine
    #[arg(long)]
    allow_plain_http: bool,
}

pub async fn run(options: &Options) -> Result {
    let source = options.document.source()?;
    let spec = Spec::load(&source.document, &source.overlays, &source.options)?;
    // An overlay that misses its target leaves out the very declaration that is to be checked.
    warn(spec.warnings.iter().filter(|warning| source.overlays.contains(&warning.place.file)));
    let audit = Audit::new(spec, options.settings()?).map_err(Failure::input)?;
    let junit = options.junit.as_deref().map(Output::file).transpose()?;

    let cancel = interrupt::cancellation()?;
    if let Some(warning) = audit.warning() {
        note!("warning: {warning}");
    }
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    let shown = bar.clone();
    let report = audit.run(cancel, move |progress| show(&shown, progress)).await;
    bar.finish_and_clear();
    let report = report.map_err(Failure::input)?;

    match options.json {
        true => output::json(&report)?,
        false => output::bytes(surefoot_audit::text(&report, options.verbose).as_bytes())?,
    }
    if let Some(mut file) = junit {
        file.write(surefoot_audit::junit(&report).as_bytes())?;
        file.finish()?;
    }
    match (report.count(Verdict::Broken), &report.incomplete) {
        (0, None) => Ok(()),
        (0, Some(_)) => {
            Err(Failure::reported().judged(failure::Verdict::new(Outcome::Unknown, "incomplete")))
        }
        _ => Err(Failure::reported()),
    }
}

/// A bar on a terminal, and a line for each operation elsewhere.
fn show(bar: &ProgressBar, progress: Progress<'_>) {
    match progress {
        Progress::Operation { name, done, total } if bar.is_hidden() => {
            note!("[{}/{total}] {name}", done + 1);
        }
        Progress::Operation { name, done, total } => {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(printable(name));
        }
        Progress::Made(made) => bar.suspend(|| note!("made {made}")),
    }
}

impl Options {
    fn settings(&self) -> Result<Settings> {
        let (limits, connection) = (&self.limits, &self.connection);
        let headers = connection.headers.iter().map(|header| connection::header(header));
        let inputs = self.inputs.as_deref().map(|path| {
            let text = fs::read_to_string(path).map_err(Failure::unreadable(path))?;
            Inputs::parse(&text).map_err(|why| Failure::input(format!("{}: {why}", path.display())))
        });
        Ok(Settings {
            base_url: self.base_url.clone(),
            credentials: Credentials {
                token: connection::token_in(TOKEN)?,
                second_token: connection::token_in("SUREFOOT_SECOND_TOKEN")?,
                other_token: connection::token_in("SUREFOOT_OTHER_TOKEN")?,
                headers: headers.collect::<Result<_>>()?,
                is_test: connection.test_credential,
            },
            writes: self.writes.clone(),
            reads: self.reads.clone(),
            only: self.only.clone(),
            skip: self.skip.clone(),
            try_key: self.try_key.clone(),
            parameters: self.params.clone(),
            inputs: inputs.transpose()?.unwrap_or_default(),
            limits: Limits {
                rate: limits.rate,
                requests: limits.max_requests,
                writes: limits.max_writes,
                pages: limits.max_pages,
                deadline: Duration::from(limits.deadline),
                wait: Duration::from(limits.wait),
            },
            network: connection::network(&connection.ca_cert, &connection.client_cert)?,
            allow_plain_http: connection.allow_plain_http,
        })
    }
}
