//! `surefoot resume`

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::value::RawValue;
use surefoot::journal::Journal;
use surefoot::{Error, Intent, Outcome, Response};

use crate::connection::{Connection, existing_journal};
use crate::document::Document;
use crate::failure::{Failure, Result};
use crate::interrupt;
use crate::output::{self, note, printable};
use crate::tally::Tally;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    document: Document,
    /// The journal that the writes were made with
    #[arg(long, value_name = "FILE")]
    journal: PathBuf,
    /// Print each write, with its reply or error, as a line of JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(options: &Options) -> Result {
    let api = options.document.load_for_calling()?.api;
    let journal = existing_journal(&options.journal)?;
    let intents = journal.pending().await.map_err(Failure::input)?;
    if intents.is_empty() {
        note!("No write is pending.");
    }

    // A key means something only in its own region and to its own tenant.
    let cancel = interrupt::cancellation()?;
    let mut clients = BTreeMap::new();
    for intent in &intents {
        let Entry::Vacant(slot) = clients.entry((intent.region(), intent.tenant())) else {
            continue;
        };
        let mut builder = options.connection.builder(&api, &cancel)?.journal(journal.clone());
        if let Some(region) = intent.region().filter(|_| api.contract.discovery.is_some()) {
            builder = builder.region(region);
        }
        if let Some(tenant) = intent.tenant() {
            builder = builder.tenant(tenant);
        }
        slot.insert(builder.build().map_err(Failure::of_setup)?);
    }

    let mut tally = Tally::default();
    let mut printed = Ok(());
    for intent in &intents {
        let result = clients[&(intent.region(), intent.tenant())].resume(intent).await;
        let outcome = tally.add(result.as_ref().err());
        let print = if options.json { print_json } else { print_text };
        printed = printed.and(print(intent, outcome, &result));
    }
    tally.verdict().and(printed.map_err(Failure::after_write))
}

fn print_text(intent: &Intent, outcome: Outcome, result: &Result<Response, Error>) -> Result {
    let outcome = match outcome {
        Outcome::Applied => "applied",
        Outcome::NotApplied => "not applied",
        Outcome::Unknown => "unknown",
    };
    let detail = match result {
        Ok(response) => match response.json::<&RawValue>() {
            Ok(json) => String::from_utf8_lossy(&output::compact(json.get().as_bytes())).into(),
            Err(_) => format!("status {}", response.status()),
        },
        Err(error) => error.to_string(),
    };
    let name = intent.key().unwrap_or(intent.id());
    output::line(printable(&format!("{outcome:<11}  {}  {name}  {detail}", intent.operation())))
}

fn print_json(intent: &Intent, outcome: Outcome, result: &Result<Response, Error>) -> Result {
    #[derive(Serialize)]
    struct Line<'a> {
        id: &'a str,
        operation: &'a str,
        idempotency_key: Option<&'a str>,
        outcome: Outcome,
        status: Option<u16>,
        body: Option<&'a RawValue>,
        error: Option<&'a Error>,
    }

    output::json(&Line {
        id: intent.id(),
        operation: intent.operation(),
        idempotency_key: intent.key(),
        outcome,
        status: result.as_ref().map_or_else(|error| error.status, |reply| Some(reply.status())),
        body: result.as_ref().ok().and_then(|response| response.json().ok()),
        error: result.as_ref().err(),
    })
}
