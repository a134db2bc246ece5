//! Exports as their callers see them. The `exporter` does the work.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_contract::OperationState;

use super::document::{API, EXPORT_LIFECYCLE};
use super::files::StoredFile;
use super::{ById, Content, Context, Event, Handled, Source};
use crate::problem::{Failure, Problem};
use crate::store::{Queries, json_in};
use crate::{signing, time};

const OPERATION: &str = "exports.create";
const ID: &str = "op";
const SLOWDOWN: u64 = 20;

/// An export as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub id: String,
    pub book: i64,
    pub format: Format,
    /// The position whose payments it holds.
    pub snapshot: i64,
    pub state: String,
    pub steps_done: u8,
    pub completed: i64,
    pub total: i64,
    pub fails: bool,
    pub result: Option<StoredFile>,
    pub error: Option<Problem>,
    step_ms: u64,
    created_at: i64,
    updated_at: i64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Jsonl,
}

impl Job {
    fn declared(&self) -> OperationState {
        EXPORT_LIFECYCLE.states.get(&self.state).cloned().unwrap_or_default()
    }

    /// Moves to a state if the document's state machine allows it.
    #[must_use]
    pub fn enter(&mut self, state: &str) -> bool {
        let allowed = self.declared().to.iter().any(|next| next == state);
        if allowed {
            (self.state, self.updated_at) = (state.into(), time::now());
        }
        allowed
    }

    /// Stores it, with its next step due unless it has settled.
    pub fn save(&self, db: &Connection) -> rusqlite::Result<()> {
        let due = time::now().saturating_add_unsigned(self.step_ms);
        let due = (!self.declared().terminal).then_some(due);
        let row = (&self.id, self.book, due, json!(self).to_string());
        db.run("REPLACE INTO exports VALUES (?, ?, ?, ?)", row).map(drop)
    }

    fn resource(&self) -> Value {
        let OperationState { terminal, succeeded, .. } = self.declared();
        json!({
            "id": self.id,
            "type": OPERATION,
            "state": self.state,
            "settled": terminal,
            "succeeded": terminal.then_some(succeeded),
            "created_at": time::rfc3339(self.created_at),
            "updated_at": time::rfc3339(self.updated_at),
            "progress": { "phase": self.state, "completed": self.completed, "total": self.total },
            "result": self.result,
            // No request failed, so the export's own id is what to quote.
            "error": self.error.as_ref().map(|problem| Failure::new(&API, None, problem, &self.id).details()),
        })
    }
}

#[derive(Deserialize)]
pub struct NewExport {
    format: Format,
}

pub(super) fn create(context: &mut Context, NewExport { format }: NewExport) -> Handled {
    // The work is done later, so it is charged now at its declared price.
    context.work = context.work_limit();
    let slowdown = if context.test_failure == Some("slow-export") { SLOWDOWN } else { 1 };
    let now = time::now();
    let job = Job {
        id: context.sign(ID, &[i64::from_be_bytes(signing::random())]),
        book: context.book,
        format,
        snapshot: context.position,
        state: EXPORT_LIFECYCLE.initial.clone().unwrap_or_default(),
        steps_done: 0,
        completed: 0,
        total: 0,
        fails: context.test_failure == Some("failed-export"),
        result: None,
        error: None,
        step_ms: context.conditions.export_step_ms.saturating_mul(slowdown),
        created_at: now,
        updated_at: now,
    };
    job.save(context.db)?;
    context.after_commit.push(Box::new(|shared| shared.export_started.notify_one()));
    Ok(Content::Json(job.resource()))
}

/// Exports are read from the primary, since a lagging one would only make its caller wait.
fn find(context: &mut Context, id: &str) -> Result<Job, Problem> {
    context.position = context.head()?;
    if let Err(problem) = context.verify::<1>(ID, "id", id)
        && problem.code == "wrong_region"
    {
        return Err(problem);
    }
    let sql = "SELECT job FROM exports WHERE id = ? AND book = ?";
    let found = context.db.find(sql, (id, context.book), |row| json_in(row, 0))?;
    found.ok_or_else(|| Problem::not_found("export"))
}

pub(super) fn get(context: &mut Context, ById { id }: ById) -> Handled {
    let job = find(context, &id)?;
    context.count_returned();
    Ok(Content::Json(job.resource()))
}

pub(super) fn cancel(context: &mut Context, ById { id }: ById) -> Handled {
    let mut job = find(context, &id)?;
    context.count_write();
    if job.enter("cancelled") {
        job.error = Some(Problem::new("export_cancelled", "Its caller cancelled the export."));
        job.save(context.db)?;
    } else if job.state != "cancelled" {
        let detail = format!("An export that is {} cannot be cancelled.", job.state);
        return Err(Problem::new("not_cancellable", detail).with("state", job.state));
    }
    Ok(Content::Json(job.resource()))
}

struct Watch {
    id: String,
    last: Value,
}

pub(super) fn watch(context: &mut Context, ById { id }: ById) -> Handled {
    find(context, &id)?;
    context.count_returned();
    Ok(Content::Events(Box::new(Watch { id, last: Value::Null })))
}

impl Source for Watch {
    fn poll(&mut self, context: &mut Context) -> Result<Vec<Event>, Problem> {
        let resource = find(context, &self.id)?.resource();
        if resource == self.last {
            return Ok(Vec::new());
        }
        self.last = resource.clone();
        let name = if self.is_finished() { "settled" } else { "progress" };
        Ok(vec![Event { id: None, name: Some(name.into()), data: Some(resource.to_string()) }])
    }

    fn is_finished(&self) -> bool {
        self.last["settled"] == true
    }
}
