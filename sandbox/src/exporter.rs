//! Takes exports through their states. Each step is stored, so a restart carries on from it.

use std::io::{BufWriter, Write};
use std::sync::Arc;
use std::time::Duration;

use ring::digest::{Context, SHA256};
use rusqlite::Connection;
use tempfile::TempPath;

use crate::handlers::exports::{Format, Job};
use crate::handlers::files::StoredFile;
use crate::handlers::payments::{COLUMNS, Payment};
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
    let (wait, written) = shared.store.transact(|db| {
        let sql = "SELECT job, due, region FROM exports JOIN books USING (book)
                   WHERE due IS NOT NULL ORDER BY due LIMIT 1";
        let next: Option<(Job, i64, String)> =
            db.find(sql, [], |row| Ok((json_in(row, 0)?, row.get(1)?, row.get(2)?)))?;
        let Some((mut job, due, region)) = next else { return Ok((Duration::MAX, None)) };
        if let early @ 1.. = due - time::now() {
            return Ok((Duration::from_millis(early.unsigned_abs()), None));
        }
        step(&shared.store, db, &mut job)?;
        job.save(db)?;
        let region = Region::named(&region)?;
        Ok::<_, Problem>((Duration::ZERO, Some((region, store::advance(db, region)?))))
    })?;
    if let Some((region, position)) = written {
        shared.committed(region, position);
    }
    Ok(wait)
}

fn step(store: &Store, db: &Connection, job: &mut Job) -> Result<(), Problem> {
    let failure = |detail: String| Some(Problem::new("export_failed", detail));
    job.steps_done += 1;
    let state = match job.steps_done {
        1 => "gathering",
        2 => {
            let sql = "SELECT count(*) FROM payments WHERE book = ? AND created <= ?";
            job.total = db.number(sql, (job.book, job.snapshot))?;
            "transcoding"
        }
        3 => {
            job.completed = job.total / 2;
            return Ok(());
        }
        4 if job.fails => {
            job.error = failure("Test mode made the export fail.".into());
            "failed"
        }
        4 => {
            job.completed = job.total;
            "uploading"
        }
        _ => match write(store, db, job) {
            Ok((file, draft)) => {
                job.result = Some(file.keep(store, db, job.book, draft)?);
                "complete"
            }
            Err(problem) => {
                job.error = failure(problem.detail);
                "failed"
            }
        },
    };
    if job.enter(state) {
        return Ok(());
    }
    Err(Problem::internal(format!("the document lets no export go from {} to {state}", job.state)))
}

fn write(store: &Store, db: &Connection, job: &Job) -> Result<(StoredFile, TempPath), Problem> {
    let (file, draft) = store.draft_blob()?.into_parts();
    let mut output = Hashed { file: BufWriter::new(&file), hash: Context::new(&SHA256) };
    let mut statement = db.prepare(&format!(
        "SELECT {COLUMNS} FROM payments WHERE book = ? AND created <= ? ORDER BY created, number"
    ))?;
    let rows =
        statement.query_map((job.book, job.snapshot), |row| Payment::read(row, job.snapshot))?;
    let name = match job.format {
        Format::Csv => {
            let mut table = csv::Writer::from_writer(&mut output);
            table.write_record([
                "id",
                "amount",
                "currency",
                "reference",
                "status",
                "created_at",
            ])?;
            for payment in rows {
                let Payment { id, amount, currency, reference, status, created_at, .. } = payment?;
                table.serialize((
                    id,
                    amount,
                    inert(currency),
                    reference.map(inert),
                    status,
                    created_at,
                ))?;
            }
            table.flush()?;
            "payments.csv"
        }
        Format::Jsonl => {
            for payment in rows {
                serde_json::to_writer(&mut output, &payment?)?;
                output.write_all(b"\n")?;
            }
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
    Ok((stored, draft))
}

/// Keeps a spreadsheet from running a caller's text as a formula.
fn inert(text: String) -> String {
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
