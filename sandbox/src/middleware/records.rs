//! Idempotency records: claimed before a request runs, completed in its transaction.

use std::io::{Read, Seek};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_contract::CodeRole;

use super::{Answer, Success};
use crate::api::{Api, Operation};
use crate::problem::Problem;
use crate::service::Content;
use crate::store::{self, Queries, json_in};
use crate::{Conditions, Promise, time};

macro_rules! for_this_key {
    ($sql:literal) => {
        concat!($sql, " WHERE book = ?1 AND principals = ?2 AND operation = ?3 AND key = ?4")
    };
}

/// A key, in the scope of its principal chain and operation.
pub struct Record<'a> {
    pub book: i64,
    pub principals: &'a str,
    pub operation: &'a Operation,
    pub key: &'a str,
}

#[derive(Default, Serialize, Deserialize)]
struct Reply {
    status: u16,
    position: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Problem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    headers: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// In base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
}

impl Reply {
    fn of(answer: &Answer, api: &Api) -> Result<Self, Problem> {
        let mut reply = Self { position: answer.position, ..Self::default() };
        match &answer.result {
            Err(problem) => {
                reply.status = api.code(None, problem).1.status.unwrap_or_default();
                reply.problem = Some(problem.clone());
            }
            Ok(Success { status, headers, content }) => {
                (reply.status, reply.headers) = (*status, headers.clone());
                match content {
                    Content::Json(value) => reply.body = Some(value.clone()),
                    Content::Text(text) => reply.text = Some(text.clone()),
                    Content::File { file, .. } => {
                        let (mut file, mut bytes) = (file, Vec::new());
                        file.rewind()?;
                        file.read_to_end(&mut bytes)?;
                        reply.file = Some(BASE64_STANDARD.encode(bytes));
                    }
                    Content::Empty | Content::Events(_) => {}
                }
            }
        }
        Ok(reply)
    }

    fn replay(self) -> Result<Answer, Problem> {
        let Self { status, position, body, problem, headers, text, file } = self;
        let content = match file.and_then(|file| BASE64_STANDARD.decode(file).ok()) {
            Some(bytes) => Content::bytes(&bytes)?,
            None => body.map(Content::Json).or(text.map(Content::Text)).unwrap_or(Content::Empty),
        };
        let result = problem.map_or(Ok(Success { status, headers, content }), Err);
        Ok(Answer { result, position, work: 0, replayed: true, wrote: false })
    }

    /// Changes the body's id, or else its first text or number, and keeps its form.
    fn alter(&mut self) {
        let Some(Value::Object(members)) = &mut self.body else { return };
        let scalars = members.iter_mut().filter(|(_, it)| it.is_string() || it.is_u64());
        match scalars.min_by_key(|(name, _)| *name != "id").map(|(_, value)| value) {
            Some(Value::String(text)) => {
                let other = if text.pop() == Some('1') { '2' } else { '1' };
                text.push(other);
            }
            Some(number) => *number = json!(number.as_u64().map(|n| n.wrapping_add(1))),
            None => {}
        }
    }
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
    /// Another request holds the key, and the API has no way to say so.
    Wait,
}

impl Record<'_> {
    fn id(&self) -> (i64, &str, &str, &str) {
        (self.book, self.principals, &self.operation.name, self.key)
    }

    pub fn claim(
        &self,
        db: &Connection,
        fingerprint: &str,
        api: &Api,
        conditions: &Conditions,
    ) -> Result<Claim, Problem> {
        let breaks = |promise| conditions.breaks(promise, Some(self.operation));
        let sql = for_this_key!(
            "SELECT state, fingerprint, period, coalesce(reply, 'null') FROM records"
        );
        let found = db.find(sql, self.id(), |row| {
            let (state, recorded, period): (String, String, Option<i64>) = row.try_into()?;
            Ok((state, recorded, period, json_in::<Option<Reply>>(row, 3)?))
        })?;
        let first = found.is_none();
        let held = found.filter(|(state, ..)| match state.as_str() {
            "abandoned" => false,
            "in_progress" => !breaks(Promise::KeyLock),
            // An API with no code for an expired key forgets it.
            "expired" => api.code_with(CodeRole::ReplayExpired).is_some(),
            _ => true,
        });
        let Some((state, recorded, period, reply)) = held else {
            let (book, principals, operation, key) = self.id();
            db.run(
                "REPLACE INTO records VALUES (?, ?, ?, ?, ?, 'in_progress', ?, NULL, NULL)",
                (book, principals, operation, key, fingerprint, time::now()),
            )?;
            return Ok(Claim::Acquired { first });
        };
        let refuse = |code, detail| Problem::new(code, detail).with("key", self.key);
        let is_changed = recorded != fingerprint && !breaks(Promise::KeyReuse);
        let is_running = state == "in_progress";
        Ok(Claim::Answered(match reply {
            _ if is_changed || (is_running && breaks(Promise::Conflict)) => {
                refuse("idempotency_key_reused", "Use a new key for a new request.").into()
            }
            None if is_running && api.waits_for_keys(self.operation) => return Ok(Claim::Wait),
            None if is_running => {
                refuse("idempotency_in_progress", "Send this request again.").retry_after(1).into()
            }
            None => refuse("replay_expired", "The request ran, and will not run again.").into(),
            Some(_) if self.operation.server.metered && period != Some(store::period(db)?) => {
                refuse("subscription_period_changed", "Use a new key in this period.").into()
            }
            Some(mut reply) => {
                if breaks(Promise::ReplayBody) {
                    reply.alter();
                }
                reply.replay()?
            }
        }))
    }

    pub fn complete(&self, db: &Connection, answer: &Answer, api: &Api) -> Result<(), Problem> {
        let reply = json!(Reply::of(answer, api)?);
        let (book, principals, operation, key) = self.id();
        db.run(
            for_this_key!(
                "UPDATE records SET state = 'complete', at = ?5, period = ?6, reply = ?7"
            ),
            (book, principals, operation, key, time::now(), store::period(db)?, reply.to_string()),
        )?;
        Ok(())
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
