//! Takes exports through their states. Each step is stored, so a restart carries on from it.

use std::io::{BufWriter, Write};
use std::sync::Arc;
use std::time::Duration;

use ring::digest::{Context, SHA256};
use rusqlite::{Connection, Row};
use tempfile::TempPath;

use super::charges::{COLUMNS, Payment};
use super::exports::{Format, Job};
use super::files::StoredFile;
use crate::problem::Problem;
use crate::shared::{Region, Shared};
use crate::store::{self, Queries, Store, json_in};
use crate::time;

pub async fn run(shared: Arc<Shared>) {
    loop {
        let wait = tokio::task::block_in_place(|| step_next(&shared)).unwrap_or_else(|problem| {
            eprintln!("sandbox: an export is held up. {}", problem.detail);
            Duration::from_secs(1)
        });
        let _ = tokio::time::timeout(wait, shared.export_started.notified()).await;
    }
}

/// Takes the step that is most overdue, if any is, and says how long to wait before the next.
fn step_next(shared: &Shared) -> Result<Duration, Problem> {
    let sql = "SELECT job, due, region FROM exports JOIN books USING (book)
               WHERE due IS NOT NULL ORDER BY due LIMIT 1";
    let next: Option<(Job, i64, String)> = shared
        .store
        .transact(|db| db.find(sql, [], |row| Ok((json_in(row, 0)?, row.get(1)?, row.get(2)?))))?;
    let Some((mut job, due, region)) = next else { return Ok(Duration::MAX) };
    if let early @ 1.. = due - time::now() {
        return Ok(Duration::from_millis(early.unsigned_abs()));
    }
    // Outside the transaction, so that a large export holds up no request.
    let written = (job.state == "uploading").then(|| write(&shared.store, &job));
    let region = Region::named(&region)?;
    let position = shared.store.transact(|db| {
        let cancelled = db.number("SELECT due IS NULL FROM exports WHERE id = ?", [&job.id])? == 1;
        if !cancelled {
            step(&shared.store, db, &mut job, written)?;
            job.save(db)?;
        }
        Ok::<_, Problem>(store::advance(db, region)?)
    })?;
    shared.committed(region, position);
    Ok(Duration::ZERO)
}

type Written = Result<(StoredFile, TempPath), Problem>;

fn step(
    store: &Store,
    db: &Connection,
    job: &mut Job,
    file: Option<Written>,
) -> Result<(), Problem> {
    let failure = |detail: String| Some(Problem::new("export_failed", detail));
    job.steps_done += 1;
    let state = match (job.steps_done, file) {
        (_, Some(Ok((file, temp)))) => {
            job.result = Some(file.keep(store, db, job.book, temp)?);
            "complete"
        }
        (_, Some(Err(problem))) => {
            job.error = failure(problem.detail);
            "failed"
        }
        (1, None) => "gathering",
        (2, None) => {
            let sql = "SELECT count(*) FROM payments WHERE book = ? AND created <= ?";
            job.total = db.number(sql, (job.book, job.snapshot))?;
            "transcoding"
        }
        (3, None) => {
            job.completed = job.total / 2;
            return Ok(());
        }
        (_, None) if job.fails => {
            job.error = failure("Test mode made the export fail.".into());
            "failed"
        }
        (_, None) => {
            job.completed = job.total;
            "uploading"
        }
    };
    if job.enter(state) {
        return Ok(());
    }
    Err(Problem::internal(format!("the document lets no export go from {} to {state}", job.state)))
}

/// Visits the export's snapshot, oldest first, reading a little at a time.
fn each_payment(
    store: &Store,
    job: &Job,
    mut visit: impl FnMut(Payment) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let sql = format!(
        "SELECT {COLUMNS} FROM payments NOT INDEXED
         WHERE number > ? AND book = ? AND created <= ? ORDER BY number LIMIT 1000"
    );
    let mut after = 0;
    loop {
        let read = |row: &Row| Payment::read(row, job.snapshot);
        let payments = store.transact(|db| db.all(&sql, (after, job.book, job.snapshot), read))?;
        let Some(last) = payments.last() else { return Ok(()) };
        after = last.number;
        payments.into_iter().try_for_each(&mut visit)?;
    }
}

fn write(store: &Store, job: &Job) -> Written {
    let (file, temp) = store.temp_blob()?.into_parts();
    let mut output = Hashed { file: BufWriter::new(&file), hash: Context::new(&SHA256) };
    let name = match job.format {
        Format::Csv => {
            let mut table = csv::Writer::from_writer(&mut output);
            let heading = ["id", "amount", "currency", "reference", "status", "created_at"];
            table.write_record(heading)?;
            each_payment(store, job, |payment| {
                let Payment { id, amount, currency, reference, status, created_at, .. } = payment;
                let row = (
                    id,
                    amount,
                    escape_formula(currency),
                    reference.map(escape_formula),
                    status,
                    created_at,
                );
                Ok(table.serialize(row)?)
            })?;
            table.flush()?;
            "payments.csv"
        }
        Format::Jsonl => {
            each_payment(store, job, |payment| {
                Ok(writeln!(output, "{}", serde_json::to_string(&payment)?)?)
            })?;
            "payments.jsonl"
        }
    };
    output.flush()?;
    file.sync_data()?;
    let stored = StoredFile {
        id: String::new(),
        name: Some(name.into()),
        purpose: Some("export".into()),
        size: file.metadata()?.len(),
        sha256: hex::encode(output.hash.finish()),
    };
    Ok((stored, temp))
}

/// Keeps a spreadsheet from running a caller's text as a formula.
fn escape_formula(text: String) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text }
}

struct Hashed<W> {
    file: W,
    hash: Context,
}

impl<W: Write> Write for Hashed<W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}
