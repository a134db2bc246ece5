//! The payments API: its document, and a handler for each operation.

mod changes;
mod charges;
mod document;
pub mod exporter;
mod exports;
mod files;
mod request;
mod schema;

use axum::http::{Method, Uri};
use futures_util::future::BoxFuture;
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::document::API;
use crate::problem::Problem;
use crate::service::{Content, Context, Event, Incoming, Payload, Service, Source};
use crate::{Conditions, Error};

/// Costs, in the document's units of work.
const SKIPPED_ROW: u64 = 1;
const RETURNED_ROW: u64 = 8;
const WRITE: u64 = 10;

pub struct Payments;

type Handled = Result<Content, Problem>;

#[derive(Deserialize)]
struct ById {
    id: String,
}

impl Service for Payments {
    fn route(&self, method: &Method, uri: &Uri) -> Result<usize, Problem> {
        request::route(method, uri.path())
    }

    fn read<'a>(&'a self, request: Incoming<'a>) -> BoxFuture<'a, Result<Payload, Problem>> {
        Box::pin(request::read(request))
    }

    fn handle(&self, context: &mut Context, payload: Payload) -> Handled {
        use serde_json::from_value as typed;
        let Payload { parameters, body, upload, .. } = payload;
        let payload = Payload::flatten(parameters, body);
        match context.operation.name.as_str() {
            "payments.create" => charges::create(context, typed(payload)?),
            "payments.get" => charges::get(context, typed(payload)?),
            "payments.list" => charges::list(context, typed(payload)?),
            "payments.refund" => charges::refund(context, typed(payload)?),
            "cards.create" => charges::save_card(context, typed(payload)?),
            "reports.totals" => {
                charges::totals(context, payload["currency"].as_str().unwrap_or_default())
            }
            "balance.get" => charges::totals(context, "usd"),
            "changes.list" => changes::list(context, typed(payload)?),
            "changes.subscribe" => changes::subscribe(context, typed(payload)?),
            "exports.create" => exports::create(context, typed(payload)?),
            "exports.get" => exports::get(context, typed(payload)?),
            "exports.watch" => exports::watch(context, typed(payload)?),
            "exports.cancel" => exports::cancel(context, typed(payload)?),
            "files.upload" | "files.upload_raw" => files::upload(context, typed(payload)?, upload),
            "files.download" => files::download(context, typed(payload)?),
            "files.delete" => files::delete(context, typed(payload)?),
            "requests.get" => context.archived(&typed::<ById>(payload)?.id).map(Content::Json),
            other => Err(Problem::internal(format!("{other} has no handler"))),
        }
    }

    fn document(&self, url: &str, conditions: &Conditions) -> Option<String> {
        Some(document::as_served(url, conditions.state_tokens))
    }

    fn seed(&self, db: &Connection, book: i64, position: i64, count: i64) -> Result<(), Error> {
        Ok(charges::seed(db, book, position, count)?)
    }
}

impl Context<'_> {
    fn count_skipped(&mut self) {
        self.work += SKIPPED_ROW;
    }

    fn count_returned(&mut self) {
        self.work += RETURNED_ROW;
        self.rows_returned += 1;
    }

    fn count_write(&mut self) {
        self.work += WRITE;
    }

    fn work_limit(&self) -> u64 {
        self.operation.server.work.max.unwrap_or(u64::MAX)
    }

    /// An earlier request, under the same authority that making it needed.
    fn archived(&mut self, id: &str) -> Result<Value, Problem> {
        let found =
            self.shared.archive.find(id, self.region, &self.caller.tenant, self.caller.test)?;
        let request = found.ok_or_else(|| Problem::not_found("request"))?;
        if let Some(operation) = request.operation.as_deref().and_then(|name| API.operation(name)) {
            operation.security.iter().flatten().try_for_each(|it| self.caller.require(it))?;
        }
        self.count_returned();
        Ok(json!(request))
    }
}
