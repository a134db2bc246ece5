//! What stands behind the middleware: one API's handlers, and what they take and give.

mod context;
mod incoming;
mod payload;

use std::io::{self, Write};
use std::time::Duration;

use axum::http::{Method, Uri};
use futures_util::future::BoxFuture;
use rusqlite::Connection;
use serde_json::Value;
use surefoot_contract::StreamFormat;

pub use self::context::Context;
pub use self::incoming::Incoming;
pub use self::payload::{Payload, put, take};
use crate::api::Operation;
use crate::problem::{ErrorReply, Failure, Problem};
use crate::signing::sha256;
use crate::{Conditions, Error};

/// An API's handlers. They implement no part of the contract: the middleware does that.
pub trait Service: Send + Sync + 'static {
    /// The [index](Operation::index) of the operation that a request calls.
    fn route(&self, method: &Method, uri: &Uri) -> Result<usize, Problem>;

    /// Reads a request that has been let in, and checks it against the document.
    fn read<'a>(&'a self, request: Incoming<'a>) -> BoxFuture<'a, Result<Payload, Problem>>;

    /// Carries out a request or an item of a batch. On an error, all that it did is rolled back.
    fn handle(&self, context: &mut Context, payload: Payload) -> Result<Content, Problem>;

    /// Completes the reply that the middleware has put together for a batch.
    fn finish_batch(&self, _operation: &Operation, reply: Value) -> Value {
        reply
    }

    /// Writes an error in the API's own shape.
    fn explain(&self, failure: &Failure, _conditions: &Conditions) -> ErrorReply {
        failure.reply()
    }

    /// The document, as the listener at `url` serves it.
    fn document(&self, _url: &str, _conditions: &Conditions) -> Option<String> {
        None
    }

    /// Sets up what the handlers keep in the database. It runs at every start.
    fn prepare(&self, _db: &Connection) -> rusqlite::Result<()> {
        Ok(())
    }

    /// Adds data to a book at a position, for the control of this name.
    fn seed(&self, db: &Connection, book: i64, position: i64, count: i64) -> Result<(), Error>;
}

/// The body of a success.
pub enum Content {
    /// There is none.
    Empty,
    /// A JSON value.
    Json(Value),
    /// Text, whose media type the handler gives in [`Context::headers`].
    Text(String),
    /// Bytes, of which a caller may ask for a range.
    File {
        /// Where they are.
        file: std::fs::File,
        /// How many there are.
        size: u64,
        /// Their digest in hexadecimal, which is their entity tag.
        sha256: String,
    },
    /// A stream that goes on after the handler has returned.
    Events(Box<dyn Source>),
}

impl Content {
    /// A file with these bytes.
    pub fn bytes(bytes: &[u8]) -> io::Result<Self> {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        Ok(Self::File { file, size: bytes.len() as u64, sha256: hex::encode(sha256(bytes)) })
    }

    pub(crate) fn json(&self) -> Option<&Value> {
        if let Self::Json(value) = self { Some(value) } else { None }
    }
}

/// What a subscription reads from. It is polled after every commit.
pub trait Source: Send + Sync {
    /// The events since the last poll.
    fn poll(&mut self, context: &mut Context) -> Result<Vec<Event>, Problem>;

    /// Whether its last event has been given.
    fn is_finished(&self) -> bool {
        false
    }

    /// How often to poll it as well, if it changes with time alone.
    fn interval(&self) -> Option<Duration> {
        None
    }
}

/// One event of a stream.
#[derive(Default)]
pub struct Event {
    /// What a client sends to resume after it.
    pub id: Option<String>,
    /// Its type.
    pub name: Option<String>,
    /// An event with no data only moves the point to resume from.
    pub data: Option<String>,
}

impl Event {
    /// As it is sent.
    pub fn text(&self, format: StreamFormat) -> String {
        let lines = |field: &str, value: &Option<String>| -> String {
            let lines = value.iter().flat_map(|value| value.split(['\r', '\n']));
            lines.map(|line| format!("{field}: {line}\n")).collect()
        };
        match format {
            StreamFormat::Sse => {
                lines("id", &self.id)
                    + &lines("event", &self.name)
                    + &lines("data", &self.data)
                    + "\n"
            }
            StreamFormat::JsonLines => self.data.iter().map(|data| format!("{data}\n")).collect(),
        }
    }
}
