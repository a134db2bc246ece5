//! The change feed, by the page and as a subscription.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::charges::{COLUMNS, Payment};
use super::{Content, Context, Event, Handled, Source};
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

pub fn publish(context: &Context, r#type: &str, payment: i64) -> rusqlite::Result<()> {
    let sequence = sequence_at(context.db, context.book, context.position)? + 1;
    let row = (context.book, sequence, context.position, r#type, payment, time::now());
    context.db.run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
}

/// The last change that a view includes.
pub fn sequence_at(db: &Connection, book: i64, position: i64) -> rusqlite::Result<i64> {
    let sql = "SELECT sequence FROM changes WHERE book = ? AND position <= ?
               ORDER BY position DESC, sequence DESC LIMIT 1";
    db.number(sql, (book, position))
}

/// Refuses to go on from a point whose next change is gone, since that would leave a silent gap.
fn check_retained(context: &Context, after: i64) -> Result<(), Problem> {
    let sql = "SELECT position <= ? OR published <= ? FROM changes WHERE book = ? AND sequence = ?";
    let oldest = time::ago(context.conditions.feed_retention_ms);
    match context.db.number(sql, (context.expired_through()?, oldest, context.book, after + 1))? {
        0 => Ok(()),
        _ => Err(context.resynchronise()?),
    }
}

fn scan(context: &Context, after: i64, last: i64) -> Result<Vec<Change>, Problem> {
    check_retained(context, after)?;
    let sql = format!(
        "SELECT {COLUMNS}, sequence, type, position FROM changes JOIN payments ON number = payment
         WHERE changes.book = ? AND sequence > ? AND sequence <= ? ORDER BY sequence"
    );
    Ok(context.db.all(&sql, (context.book, after, last), |row| {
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

/// A checkpoint holds the last change scanned, and the position at which its pass ends.
pub fn list(context: &mut Context, listing: Listing) -> Handled {
    let (db, book) = (context.db, context.book);
    let [after, mut pass_end] = match (&listing.cursor, &listing.release) {
        (Some(cursor), _) => context.verify(CHECKPOINT, "cursor", cursor)?,
        (None, Some(release)) => {
            let position = context.position_of(release)?;
            [sequence_at(db, book, position)?, position]
        }
        (None, None) => [0, 0],
    };
    if after >= sequence_at(db, book, pass_end)? {
        // That pass is over, so a new one begins.
        pass_end = pass_end.max(context.position);
    }
    context.position = pass_end;
    let end = sequence_at(db, book, pass_end)?;
    let last = end.min(after + listing.limit).max(after);

    let mut changes = scan(context, after, last)?;
    changes.retain(|change| {
        let wanted = listing.r#type.as_ref().is_none_or(|wanted| *wanted == change.r#type);
        if wanted {
            context.count_returned()
        } else {
            context.count_skipped()
        }
        wanted
    });
    Ok(Content::Json(json!({
        "changes": changes,
        "checkpoint": context.sign(CHECKPOINT, &[last, pass_end]),
        "has_more": last < end,
        "release": context.release(pass_end),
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
    last_sent: Option<i64>,
}

pub fn subscribe(
    context: &mut Context,
    Subscribing { r#type, start, after }: Subscribing,
) -> Handled {
    context.position = context.head()?;
    let last_sent = after.map(|id| context.verify(EVENT, "Last-Event-ID", &id)).transpose()?;
    let last_sent = last_sent.map(|[sequence]| sequence);
    let after = match last_sent {
        Some(sequence) => sequence,
        None if start == "latest" => sequence_at(context.db, context.book, context.position)?,
        None => context.db.number(
            "SELECT max(sequence) FROM changes WHERE book = ? AND (position <= ? OR published <= ?)",
            (context.book, context.expired_through()?, time::ago(context.conditions.feed_retention_ms)),
        )?,
    };
    check_retained(context, after)?;
    context.count_returned();
    Ok(Content::Events(Box::new(Subscription { r#type, after, last_sent })))
}

impl Source for Subscription {
    fn poll(&mut self, context: &mut Context) -> Result<Vec<Event>, Problem> {
        let id = |sequence| Some(context.sign(EVENT, &[sequence]));
        let mut events = Vec::new();
        for change in scan(context, self.after, self.after + EVENTS_AT_ONCE)? {
            self.after = change.sequence;
            if self.r#type.as_ref().is_none_or(|wanted| *wanted == change.r#type) {
                self.last_sent = Some(change.sequence);
                let data = Some(json!(change).to_string());
                events.push(Event { id: id(change.sequence), name: Some(change.r#type), data });
            }
        }
        // Without this, a client that broke off before its first event would resume too late.
        if self.last_sent.replace(self.after) != Some(self.after) {
            events.push(Event { id: id(self.after), ..Event::default() });
        }
        Ok(events)
    }
}
