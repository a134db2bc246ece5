//! The change feed, by the page and as a subscription.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::payments::{COLUMNS, Payment};
use super::{Books, Content, Event, Handled, Source};
use crate::problem::Problem;
use crate::store::Queries;
use crate::time;

const CHECKPOINT: &str = "chk";
const EVENT: &str = "evt";
const EVENTS_AT_ONCE: i64 = 256;

#[derive(Serialize)]
struct Change {
    sequence: i64,
    r#type: String,
    payment: Payment,
}

pub fn publish(books: &Books, r#type: &str, payment: i64) -> rusqlite::Result<()> {
    let sequence = sequence_at(books.db, books.book, books.position)? + 1;
    let row = (books.book, sequence, books.position, r#type, payment, time::now());
    books.db.run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
}

/// The last change that a view includes.
pub fn sequence_at(db: &Connection, book: i64, position: i64) -> rusqlite::Result<i64> {
    let sql = "SELECT sequence FROM changes WHERE book = ? AND position <= ?
               ORDER BY position DESC, sequence DESC LIMIT 1";
    db.number(sql, (book, position))
}

/// Refuses to go on from a point whose next change is gone, since that would leave a silent gap.
fn check_retained(books: &Books, after: i64) -> Result<(), Problem> {
    let sql = "SELECT position <= ? OR published <= ? FROM changes WHERE book = ? AND sequence = ?";
    let oldest = time::ago(books.conditions.feed_retention_ms);
    match books.db.number(sql, (books.horizon()?, oldest, books.book, after + 1))? {
        0 => Ok(()),
        _ => Err(books.resynchronise()?),
    }
}

fn scan(books: &Books, after: i64, last: i64) -> Result<Vec<Change>, Problem> {
    check_retained(books, after)?;
    let sql = format!(
        "SELECT {COLUMNS}, sequence, type, position FROM changes JOIN payments ON number = payment
         WHERE changes.book = ? AND sequence > ? AND sequence <= ? ORDER BY sequence"
    );
    Ok(books.db.all(&sql, (books.book, after, last), |row| {
        let payment = Payment::read(row, row.get("position")?)?;
        Ok(Change { sequence: row.get("sequence")?, r#type: row.get("type")?, payment })
    })?)
}

#[derive(Deserialize)]
pub struct Listing {
    limit: i64,
    cursor: Option<String>,
    r#type: Option<String>,
    release: Option<String>,
}

/// A checkpoint holds the last change scanned and its pass's high water.
pub fn list(books: &mut Books, listing: Listing) -> Handled {
    let (db, book) = (books.db, books.book);
    let [after, mut high_water] = match (&listing.cursor, &listing.release) {
        (Some(cursor), _) => books.redeem(CHECKPOINT, "cursor", cursor)?,
        (None, Some(release)) => {
            let position = books.position_of(release)?;
            [sequence_at(db, book, position)?, position]
        }
        (None, None) => [0, 0],
    };
    if after >= sequence_at(db, book, high_water)? {
        // That pass is over, so a new one begins.
        high_water = high_water.max(books.position);
    }
    books.position = high_water;
    let end = sequence_at(db, book, high_water)?;
    let last = end.min(after + listing.limit).max(after);

    let mut changes = scan(books, after, last)?;
    changes.retain(|change| {
        let wanted = listing.r#type.as_ref().is_none_or(|wanted| *wanted == change.r#type);
        if wanted {
            books.count_returned()
        } else {
            books.count_skipped()
        }
        wanted
    });
    Ok(Content::Json(json!({
        "changes": changes,
        "checkpoint": books.mint(CHECKPOINT, &[last, high_water]),
        "has_more": last < end,
        "release": books.release(high_water),
    })))
}

#[derive(Deserialize)]
pub struct Subscribing {
    r#type: Option<String>,
    start: String,
    /// The id of the last event received.
    after: Option<String>,
}

struct Subscription {
    r#type: Option<String>,
    after: i64,
    /// The sequence that the client would resume from, if it has been given one.
    told: Option<i64>,
}

pub fn subscribe(books: &mut Books, Subscribing { r#type, start, after }: Subscribing) -> Handled {
    books.position = books.head()?;
    let told = after.map(|id| books.redeem(EVENT, "Last-Event-ID", &id)).transpose()?;
    let told = told.map(|[sequence]| sequence);
    let after = match told {
        Some(sequence) => sequence,
        None if start == "latest" => sequence_at(books.db, books.book, books.position)?,
        None => books.db.number(
            "SELECT max(sequence) FROM changes WHERE book = ? AND (position <= ? OR published <= ?)",
            (books.book, books.horizon()?, time::ago(books.conditions.feed_retention_ms)),
        )?,
    };
    check_retained(books, after)?;
    books.count_returned();
    Ok(Content::Events(Box::new(Subscription { r#type, after, told })))
}

impl Source for Subscription {
    fn poll(&mut self, books: &mut Books) -> Result<Vec<Event>, Problem> {
        let id = |sequence| Some(books.mint(EVENT, &[sequence]));
        let mut events = Vec::new();
        for change in scan(books, self.after, self.after + EVENTS_AT_ONCE)? {
            self.after = change.sequence;
            if self.r#type.as_ref().is_none_or(|wanted| *wanted == change.r#type) {
                self.told = Some(change.sequence);
                let message = Some((change.r#type.clone(), json!(change)));
                events.push(Event { id: id(change.sequence), message });
            }
        }
        // Without this, a client that broke off before its first event would resume too late.
        if self.told.replace(self.after) != Some(self.after) {
            events.push(Event { id: id(self.after), message: None });
        }
        Ok(events)
    }
}
