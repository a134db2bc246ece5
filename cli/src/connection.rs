//! The arguments and environment that set up a client, for `call` and `resume`.

use std::env::{self, VarError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use surefoot::contract::Api;
use surefoot::journal::SqliteJournal;
use surefoot::native::NetworkSettings;
use surefoot::{Cancel, Client, ClientBuilder, Event, Options, RetryPolicy};

use crate::failure::{Failure, Result};
use crate::output::{note, quoted};

pub const TOKEN: &str = "SUREFOOT_TOKEN";

#[derive(Args)]
#[command(next_help_heading = "Connection (the credential comes from SUREFOOT_TOKEN)")]
pub struct Connection {
    /// Where to send, in place of the document's servers
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The time for every attempt and wait together [default: 60s; none for streams and files]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    deadline: Option<Duration>,
    /// The most attempts to make [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    attempts: Option<u32>,
    /// A header for every request
    #[arg(short = 'H', long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// A name for who is calling, so that a write can be resumed after the token has changed
    #[arg(long, value_name = "NAME")]
    principal: Option<String>,
    /// Also trust these certificates (PEM)
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// Present this certificate chain and private key (one PEM file)
    #[arg(long, value_name = "FILE")]
    client_cert: Option<PathBuf>,
    /// Let the credential travel over plain HTTP to another machine
    #[arg(long)]
    allow_plain_http: bool,
    /// Report each attempt, and the reply's metadata, as JSON lines on standard error
    #[arg(short, long)]
    pub verbose: bool,
}

impl Connection {
    pub fn builder(&self, api: &Api, cancel: &Cancel) -> Result<ClientBuilder> {
        let verbose = self.verbose;
        let mut builder = Client::builder(api.clone())
            .variables(None, None)
            .options(Options::new().cancel(cancel.clone()))
            .network(network(&self.ca_cert, &self.client_cert)?)
            .allow_plain_http(self.allow_plain_http)
            .on_event(move |event| report(event, verbose));
        match &self.base_url {
            Some(url) => builder = builder.base_url(url),
            None if api.base_url.as_ref().is_some_and(|url| url.contains("://")) => {}
            None => {
                let failure = Failure::input("the document gives no server's full URL");
                return Err(failure.help("give `--base-url URL`"));
            }
        }
        if let Some(token) = token()? {
            builder = builder.token(token);
        }
        if let Some(deadline) = self.deadline {
            builder = builder.deadline(deadline);
        }
        if let Some(max_attempts) = self.attempts {
            builder = builder.retry(RetryPolicy { max_attempts, ..RetryPolicy::default() });
        }
        if let Some(name) = &self.principal {
            builder = builder.principal(name);
        }
        for text in &self.headers {
            let (name, value) = header(text)?;
            builder = builder.header(name, value);
        }
        Ok(builder)
    }

    /// The options without which another command could not reach the server as the same caller.
    /// Headers are left out, since they may be secret.
    pub fn words(&self) -> String {
        let shown = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let options = [
            ("--base-url", self.base_url.clone()),
            ("--principal", self.principal.clone()),
            ("--ca-cert", shown(&self.ca_cert)),
            ("--client-cert", shown(&self.client_cert)),
        ];
        let given = options.into_iter().filter_map(|(option, value)| Some((option, value?)));
        let words: String =
            given.map(|(option, value)| format!(" {option}={}", quoted(value))).collect();
        words + if self.allow_plain_http { " --allow-plain-http" } else { "" }
    }

    pub fn has_headers(&self) -> bool {
        !self.headers.is_empty()
    }
}

pub fn header(text: &str) -> Result<(String, String)> {
    // Not left to clap, whose message would repeat a value that may be secret.
    let malformed = || Failure::input("a header has no colon").help("write `NAME: VALUE`");
    let (name, value) = text.split_once(':').ok_or_else(malformed)?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

pub fn network(
    ca_cert: &Option<PathBuf>,
    client_cert: &Option<PathBuf>,
) -> Result<NetworkSettings> {
    let read = |path: &Option<PathBuf>| {
        let read = |path: &Path| std::fs::read(path).map_err(Failure::unreadable(path));
        path.as_deref().map(read).transpose()
    };
    let mut network = NetworkSettings::default();
    network.root_certificates.extend(read(ca_cert)?);
    network.client_certificate = read(client_cert)?;
    Ok(network)
}

/// A document may name a variable for its SDKs. That is not read here, or any document could have
/// any variable sent to its server.
pub fn token() -> Result<Option<String>> {
    token_in(TOKEN)
}

pub fn token_in(variable: &str) -> Result<Option<String>> {
    match env::var(variable) {
        Ok(token) => Ok(Some(token.trim().to_owned()).filter(|token| !token.is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => Err(Failure::input(format!("{variable} is not UTF-8"))),
    }
}

/// Opens a journal, creating it if need be.
pub fn journal(path: &Path) -> Result<SqliteJournal> {
    SqliteJournal::open(path).map_err(Failure::input)
}

/// A mistyped path must not read as "nothing is pending".
pub fn existing_journal(path: &Path) -> Result<SqliteJournal> {
    SqliteJournal::open_existing(path).map_err(Failure::input)
}

fn report(event: &Event, verbose: bool) {
    match event {
        _ if verbose => trace(event),
        Event::Deprecation { operation, .. } => note!("warning: `{operation}` is deprecated"),
        Event::JournalFailed { message, .. } => {
            note!("warning: the journal could not record how the write ended: {message}");
        }
        _ => {}
    }
}

pub fn trace(value: &impl serde::Serialize) {
    if let Ok(json) = serde_json::to_string(value) {
        note!("{json}");
    }
}
