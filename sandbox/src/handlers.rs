//! The payments domain. A handler gets a checked payload and a [`Context`], and no request.

mod changes;
mod context;
pub mod exports;
pub mod files;
pub mod payments;

use serde::Deserialize;
use serde_json::Value;

pub use self::context::Context;
pub use self::payments::seed;
use crate::problem::Problem;

pub enum Content {
    Empty,
    Json(Value),
    File { file: std::fs::File, size: u64, sha256: String },
    Events(Box<dyn Source>),
}

impl Content {
    pub fn json(&self) -> Option<&Value> {
        if let Self::Json(value) = self { Some(value) } else { None }
    }
}

/// What a subscription reads from. It is polled after every commit.
pub trait Source: Send + Sync {
    /// The events since the last poll.
    fn poll(&mut self, context: &mut Context) -> Result<Vec<Event>, Problem>;

    fn is_finished(&self) -> bool {
        false
    }
}

pub struct Event {
    pub id: Option<String>,
    /// A type and its data. An event without them only moves the point to resume from.
    pub message: Option<(String, Value)>,
}

type Handled = Result<Content, Problem>;

#[derive(Deserialize)]
struct ById {
    id: String,
}

pub fn handle(operation: &str, context: &mut Context, payload: Value) -> Handled {
    use serde_json::from_value as typed;
    match operation {
        "payments.create" => payments::create(context, typed(payload)?),
        "payments.get" => payments::get(context, typed(payload)?),
        "payments.list" => payments::list(context, typed(payload)?),
        "payments.refund" => payments::refund(context, typed(payload)?),
        "cards.create" => payments::save_card(context, typed(payload)?),
        "reports.totals" => {
            payments::totals(context, payload["currency"].as_str().unwrap_or_default())
        }
        "balance.get" => payments::totals(context, "usd"),
        "changes.list" => changes::list(context, typed(payload)?),
        "changes.subscribe" => changes::subscribe(context, typed(payload)?),
        "exports.create" => exports::create(context, typed(payload)?),
        "exports.get" => exports::get(context, typed(payload)?),
        "exports.watch" => exports::watch(context, typed(payload)?),
        "exports.cancel" => exports::cancel(context, typed(payload)?),
        "files.upload" | "files.upload_raw" => files::upload(context, typed(payload)?),
        "files.download" => files::download(context, typed(payload)?),
        "files.delete" => files::delete(context, typed(payload)?),
        "requests.get" => context.archived(&typed::<ById>(payload)?.id).map(Content::Json),
        _ => Err(Problem::internal(format!("{operation} has no handler"))),
    }
}
