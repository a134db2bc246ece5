//! The payments domain. A handler gets a checked payload and one tenant's books, and no request.

mod books;
mod changes;
pub mod exports;
pub mod files;
pub mod payments;

use serde::Deserialize;
use serde_json::Value;

pub use self::books::Books;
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
    fn poll(&mut self, books: &mut Books) -> Result<Vec<Event>, Problem>;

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

pub fn handle(operation: &str, books: &mut Books, payload: Value) -> Handled {
    use serde_json::from_value as typed;
    match operation {
        "payments.create" => payments::create(books, typed(payload)?),
        "payments.get" => payments::get(books, typed(payload)?),
        "payments.list" => payments::list(books, typed(payload)?),
        "payments.refund" => payments::refund(books, typed(payload)?),
        "cards.create" => payments::save_card(books, typed(payload)?),
        "reports.totals" => {
            payments::totals(books, payload["currency"].as_str().unwrap_or_default())
        }
        "balance.get" => payments::totals(books, "usd"),
        "changes.list" => changes::list(books, typed(payload)?),
        "changes.subscribe" => changes::subscribe(books, typed(payload)?),
        "exports.create" => exports::create(books, typed(payload)?),
        "exports.get" => exports::get(books, typed(payload)?),
        "exports.watch" => exports::watch(books, typed(payload)?),
        "exports.cancel" => exports::cancel(books, typed(payload)?),
        "files.upload" | "files.upload_raw" => files::upload(books, typed(payload)?),
        "files.download" => files::download(books, typed(payload)?),
        "files.delete" => files::delete(books, typed(payload)?),
        "requests.get" => books.archived(&typed::<ById>(payload)?.id).map(Content::Json),
        _ => Err(Problem::internal(format!("{operation} has no handler"))),
    }
}
