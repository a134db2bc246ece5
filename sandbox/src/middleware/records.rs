//! Idempotency records: claimed before a request runs, completed in its transaction.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Answer;
use crate::handlers::Content;
use crate::problem::Problem;
use crate::store::{self, Queries, json_in};
use crate::time;

macro_rules! for_this_key {
    ($sql:literal) => {
        concat!($sql, " WHERE book = ?1 AND principals = ?2 AND operation = ?3 AND key = ?4")
    };
}

/// A key, in the scope of its principal chain and operation.
pub struct Record<'a> {
    pub book: i64,
    pub principals: &'a str,
    pub operation: &'a str,
    pub key: &'a str,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    status: u16,
    position: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Problem>,
}

/// Drops the replies that are past retention. The keys stay, so that none can run a second time.
pub fn expire(db: &Connection, retention_ms: u64) -> rusqlite::Result<()> {
    let sql =
        "UPDATE records SET state = 'expired', reply = NULL WHERE state = 'complete' AND at <= ?";
    db.run(sql, [time::ago(retention_ms)]).map(drop)
}

/// What the record said to a request.
pub enum Claim {
    /// The key is now this request's. `first` if no attempt has held it before.
    Acquired {
        first: bool,
    },
    Answered(Answer),
}

impl Record<'_> {
    fn id(&self) -> (i64, &str, &str, &str) {
        (self.book, self.principals, self.operation, self.key)
    }

    pub fn claim(
        &self,
        db: &Connection,
        fingerprint: &str,
        metered: bool,
    ) -> rusqlite::Result<Claim> {
        let sql = for_this_key!(
            "SELECT state, fingerprint, period, coalesce(reply, 'null') FROM records"
        );
        let found = db.find(sql, self.id(), |row| {
            let (state, recorded, period): (String, String, Option<i64>) = row.try_into()?;
            Ok((state, recorded, period, json_in::<Option<Reply>>(row, 3)?))
        })?;
        let first = found.is_none();
        let Some((state, recorded, period, reply)) = found.filter(|it| it.0 != "abandoned") else {
            let (book, principals, operation, key) = self.id();
            db.run(
                "REPLACE INTO records VALUES (?, ?, ?, ?, ?, 'in_progress', ?, NULL, NULL)",
                (book, principals, operation, key, fingerprint, time::now()),
            )?;
            return Ok(Claim::Acquired { first });
        };
        let refuse = |code, detail| Problem::new(code, detail).with("key", self.key);
        Ok(Claim::Answered(match reply {
            _ if recorded != fingerprint => {
                refuse("idempotency_key_reused", "Use a new key for a new request.").into()
            }
            None if state == "in_progress" => {
                refuse("idempotency_in_progress", "Send this request again.").retry_after(1).into()
            }
            None => refuse("replay_expired", "The request ran, and will not run again.").into(),
            Some(_) if metered && period != Some(store::period(db)?) => {
                refuse("subscription_period_changed", "Use a new key in this period.").into()
            }
            Some(Reply { status, position, body, problem }) => {
                let content = problem.map_or(Ok(body.map_or(Content::Empty, Content::Json)), Err);
                Answer { status, content, position, work: 0, replayed: true, wrote: false }
            }
        }))
    }

    pub fn complete(&self, db: &Connection, answer: &Answer) -> rusqlite::Result<()> {
        let body = answer.content.as_ref().ok().and_then(Content::json).cloned();
        let problem = answer.content.as_ref().err().cloned();
        let reply =
            json!(Reply { status: answer.status, position: answer.position, body, problem });
        let (book, principals, operation, key) = self.id();
        db.run(
            for_this_key!(
                "UPDATE records SET state = 'complete', at = ?5, period = ?6, reply = ?7"
            ),
            (book, principals, operation, key, time::now(), store::period(db)?, reply.to_string()),
        )
        .map(drop)
    }

    /// Frees the key of a request that did not run.
    pub fn abandon(&self, db: &Connection) -> rusqlite::Result<()> {
        let sql = concat!(
            for_this_key!("UPDATE records SET state = 'abandoned'"),
            " AND state = 'in_progress'"
        );
        db.run(sql, self.id()).map(drop)
    }
}
