//! `surefoot pending`

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::Args;
use serde::Serialize;
use surefoot::Intent;
use surefoot::contract::RetryClass;
use surefoot::journal::Journal;

use crate::connection::existing_journal;
use crate::failure::{Failure, Result};
use crate::output::{self, count, note, printable};

#[derive(Args)]
pub struct Options {
    /// The journal that the writes were made with
    #[arg(long, value_name = "FILE")]
    journal: PathBuf,
    /// Forget this write, once you know its outcome by other means
    #[arg(long, value_name = "ID")]
    dismiss: Option<String>,
    /// Forget the keys of settled writes that are older than this, such as `30d`
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    forget_settled: Option<Duration>,
    /// Print the list, or the error, as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// What may be shown of an intent: its URL and body can hold secrets.
#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    operation: &'a str,
    retry: RetryClass,
    idempotency_key: Option<&'a str>,
    api: Option<&'a str>,
    region: Option<&'a str>,
    tenant: Option<&'a str>,
    first_sent: String,
    resolve_by: &'static str,
}

impl<'a> Row<'a> {
    fn of(intent: &'a Intent) -> Self {
        // A damaged time must not hide the entry; year 9999 is the last that can be printed.
        let first_sent = intent.first_sent().min(Duration::from_secs(253_402_300_799));
        Self {
            id: intent.id(),
            operation: intent.operation(),
            retry: intent.retry_class(),
            idempotency_key: intent.key(),
            api: intent.api(),
            region: intent.region(),
            tenant: intent.tenant(),
            first_sent: humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + first_sent)
                .to_string(),
            resolve_by: match intent.retry_class() {
                RetryClass::Unprotected => "asking-the-server",
                _ if intent.is_redacted() => "calling-again",
                _ => "resume",
            },
        }
    }

    fn cells(&self) -> [&str; 6] {
        let (key, region) = (self.idempotency_key.unwrap_or("-"), self.region.unwrap_or("-"));
        [self.id, &self.first_sent, self.operation, key, region, self.resolve_by]
    }
}

pub async fn run(options: &Options) -> Result {
    let journal = existing_journal(&options.journal)?;
    if let Some(id) = &options.dismiss {
        if !journal.dismiss(id).await.map_err(Failure::failed)? {
            let failure = Failure::input(format!("no pending write has the id `{id}`"));
            return Err(failure.help("list the ids by leaving out `--dismiss`"));
        }
        note!("Dismissed {id}.");
    }
    if let Some(age) = options.forget_settled {
        let forgotten = journal.forget_settled(age).await.map_err(Failure::failed)?;
        note!("Forgot {}.", count(forgotten, "settled key"));
    }
    let intents = journal.pending().await.map_err(Failure::input)?;
    let rows: Vec<_> = intents.iter().map(Row::of).collect();
    if options.json {
        return output::json(&serde_json::json!({ "pending": rows }));
    }
    if rows.is_empty() {
        note!("No write is pending.");
        return Ok(());
    }
    let heading = ["ID", "FIRST SENT", "OPERATION", "KEY", "REGION", "RESOLVE BY"];
    let table: Vec<_> = [heading].into_iter().chain(rows.iter().map(Row::cells)).collect();
    let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max();
    let widths = [0, 1, 2, 3, 4, 5].map(|column| width(column).unwrap_or(0) + 2);
    table.iter().try_for_each(|row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        output::line(printable(cells.collect::<String>().trim_end()))
    })
}
