use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{ById, Content, Context, Handled, RETURNED_ROW, changes};
use crate::problem::Problem;
use crate::signing::random_id;
use crate::store::Queries;
use crate::time;

/// What [`Payment::read`] reads.
pub const COLUMNS: &str = "number, id, amount, currency, reference, at, created, refunded";
const CURSOR: &str = "cur";

#[derive(Serialize)]
pub struct Payment {
    #[serde(skip)]
    pub number: i64,
    #[serde(skip)]
    pub created: i64,
    pub id: String,
    pub amount: i64,
    pub currency: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    pub status: &'static str,
    pub created_at: String,
}

impl Payment {
    /// The payment as it was at a position.
    pub fn read(row: &Row, position: i64) -> rusqlite::Result<Self> {
        let (number, id, amount, currency, reference, at, created, refunded) = row.try_into()?;
        let refunded = Option::is_some_and(refunded, |refunded: i64| refunded <= position);
        let status = if refunded { "refunded" } else { "succeeded" };
        let created_at = time::rfc3339(at);
        Ok(Self { number, created, id, amount, currency, reference, status, created_at })
    }
}

fn find(context: &Context, id: &str) -> Result<Payment, Problem> {
    let sql = format!("SELECT {COLUMNS} FROM payments WHERE id = ? AND book = ? AND created <= ?");
    let read = |row: &Row| Payment::read(row, context.position);
    let found = context.db.find(&sql, (id, context.book, context.position), read)?;
    found.ok_or_else(|| Problem::not_found("payment"))
}

#[derive(Deserialize)]
pub struct NewPayment {
    amount: i64,
    currency: String,
    reference: Option<String>,
}

pub fn create(
    context: &mut Context,
    NewPayment { amount, currency, reference }: NewPayment,
) -> Handled {
    context.count_write();
    if currency == "xxx" {
        return Err(Problem::new("payment_declined", "The bank takes no payments in xxx."));
    }
    let id = random_id("pay");
    context.db.run(
        "INSERT INTO payments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)",
        (&id, context.book, amount, &currency, reference, time::now(), context.position),
    )?;
    let payment = find(context, &id)?;
    add_to_totals(context.db, context.book, context.position, &currency, 1, amount)?;
    changes::publish(context, "payment.created", payment.number)?;
    Ok(Content::Json(json!(payment)))
}

pub(super) fn get(context: &mut Context, ById { id }: ById) -> Handled {
    let payment = find(context, &id)?;
    context.count_returned();
    Ok(Content::Json(json!(payment)))
}

pub(super) fn refund(context: &mut Context, ById { id }: ById) -> Handled {
    let Payment { number, amount, currency, .. } = find(context, &id)?;
    context.count_write();
    let sql = "UPDATE payments SET refunded = ? WHERE number = ? AND refunded IS NULL";
    if context.db.run(sql, (context.position, number))? == 0 {
        return Err(Problem::new("already_refunded", "A payment is refunded once.").with("id", id));
    }
    add_to_totals(context.db, context.book, context.position, &currency, -1, -amount)?;
    changes::publish(context, "payment.refunded", number)?;
    Ok(Content::Json(json!(find(context, &id)?)))
}

#[derive(Deserialize)]
pub struct Listing {
    limit: usize,
    cursor: Option<String>,
    currency: Option<String>,
    release: Option<String>,
}

/// A cursor holds its snapshot and the last row examined, so later writes move nothing.
pub fn list(context: &mut Context, listing: Listing) -> Handled {
    let start = |snapshot| [snapshot, snapshot, i64::MAX];
    let [snapshot, mut created, mut number] = match (&listing.cursor, &listing.release) {
        (Some(cursor), _) => context.verify(CURSOR, "cursor", cursor)?,
        (None, Some(release)) => start(context.position_of(release)?),
        (None, None) => start(context.position),
    };
    context.position = context.position.max(snapshot);
    // Two scans, because one comparison of pairs would not seek within a position.
    let mut statement = context.db.prepare_cached(&format!(
        "SELECT {COLUMNS} FROM payments WHERE book = ?1 AND created = ?2 AND number < ?3 UNION ALL
         SELECT {COLUMNS} FROM payments WHERE book = ?1 AND created < ?2
         ORDER BY created DESC, number DESC"
    ))?;
    let rows =
        statement.query_map((context.book, created, number), |row| Payment::read(row, snapshot))?;
    let (mut data, mut next_cursor) = (Vec::new(), None);
    for payment in rows {
        // A filter that matches little ends the page early, at the operation's bound on work.
        if data.len() == listing.limit || context.work + RETURNED_ROW > context.work_limit() {
            next_cursor = Some(context.sign(CURSOR, &[snapshot, created, number]));
            break;
        }
        let payment = payment?;
        (created, number) = (payment.created, payment.number);
        if listing.currency.as_ref().is_none_or(|wanted| *wanted == payment.currency) {
            context.count_returned();
            data.push(payment);
        } else {
            context.count_skipped();
        }
    }
    Ok(Content::Json(json!({ "data": data, "next_cursor": next_cursor })))
}

fn totals_at(
    db: &Connection,
    book: i64,
    position: i64,
    currency: &str,
) -> rusqlite::Result<(i64, i64)> {
    let sql = "SELECT count, amount FROM totals WHERE book = ? AND currency = ? AND position <= ?
               ORDER BY position DESC LIMIT 1";
    Ok(db.find(sql, (book, currency, position), |row| row.try_into())?.unwrap_or((0, 0)))
}

fn add_to_totals(
    db: &Connection,
    book: i64,
    position: i64,
    currency: &str,
    count: i64,
    amount: i64,
) -> rusqlite::Result<()> {
    let before = totals_at(db, book, position, currency)?;
    let row = (book, currency, position, before.0 + count, before.1.saturating_add(amount));
    db.run("INSERT INTO totals VALUES (?, ?, ?, ?, ?)", row).map(drop)
}

pub fn totals(context: &mut Context, currency: &str) -> Handled {
    let (count, amount) = totals_at(context.db, context.book, context.position, currency)?;
    context.count_returned();
    Ok(Content::Json(json!({ "currency": currency, "count": count, "amount": amount })))
}

#[derive(Deserialize)]
pub struct NewCard {
    number: String,
    holder: Option<String>,
}

pub fn save_card(context: &mut Context, NewCard { number, holder }: NewCard) -> Handled {
    context.count_write();
    let last4: String = number.chars().skip(number.chars().count().saturating_sub(4)).collect();
    let id = random_id("card");
    context
        .db
        .run("INSERT INTO cards VALUES (?, ?, ?, ?)", (&id, context.book, &last4, &holder))?;
    let mut card = json!({ "id": id, "last4": last4 });
    if let Some(holder) = holder {
        card["holder"] = holder.into();
    }
    Ok(Content::Json(card))
}

/// Makes many payments in one write, each with the reference `seed-` and its change's sequence.
pub fn seed(db: &Connection, book: i64, position: i64, count: i64) -> rusqlite::Result<()> {
    const AMOUNT: i64 = 100;
    let sequence = changes::sequence_at(db, book, position)?;
    let number = db.number("SELECT max(number) FROM payments", [])?;
    db.run(
        "WITH RECURSIVE each (n) AS (SELECT 1 WHERE ?1 > 0 UNION ALL SELECT n + 1 FROM each WHERE n < ?1)
         INSERT INTO payments SELECT ?2 + n, 'pay_' || lower(hex(randomblob(12))), ?3, ?4, 'usd',
                                     'seed-' || (?5 + n), ?6, ?7, NULL FROM each",
        (count, number, book, AMOUNT, sequence, time::now(), position),
    )?;
    db.run(
        "INSERT INTO changes SELECT book, ?1 + number - ?2, created, 'payment.created', number, at
         FROM payments WHERE number > ?2",
        (sequence, number),
    )?;
    add_to_totals(db, book, position, "usd", count, count * AMOUNT)
}
