//! Between the protocol and the runtime's own types, which the SDK and the bridge both expose.

use std::cell::RefCell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream;
use serde_json::{Value, json};
use surefoot::auth::{Issued, TokenCallback};
use surefoot::{Body, Error, ErrorKind, Intent};
use surefoot_conformance::protocol::{FileSource, Invocation};

/// Why a command gave no result.
pub enum Stop {
    Sdk(Error),
    Driver(String),
}

pub type Answer<T = Value> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Sdk(error)
    }
}

impl From<serde_json::Error> for Stop {
    fn from(error: serde_json::Error) -> Self {
        Self::Driver(error.to_string())
    }
}

/// An SDK's error is an answer like any other.
pub fn settle(answer: Answer) -> Result<Value, String> {
    answer.or_else(|stop| match stop {
        Stop::Sdk(failed) => Ok(json!({ "error": error(&failed) })),
        Stop::Driver(reason) => Err(reason),
    })
}

/// The clients of a case, by name.
pub struct Clients<C>(RefCell<HashMap<String, C>>);

impl<C> Default for Clients<C> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<C: Clone> Clients<C> {
    pub fn get(&self, name: &str) -> Answer<C> {
        self.0.borrow().get(name).cloned().ok_or(Stop::Driver(format!("no client is named {name}")))
    }

    pub fn put(&self, name: String, client: C) -> Value {
        self.0.borrow_mut().insert(name, client);
        json!({})
    }
}

pub fn error(error: &Error) -> Value {
    let mut record = json!(error);
    record["printed"] = format!("{error}\n{error:?}\n{record}").into();
    record["intent"] = error.intent().map(intent).into();
    record
}

/// What an `iterate` command has read so far, and the errors that it has met.
pub struct Progress<'a> {
    given: &'a Invocation,
    read: Vec<Value>,
    passed: Vec<Value>,
    stopped_by: Option<Value>,
}

impl<'a> Progress<'a> {
    pub fn new(given: &'a Invocation) -> Self {
        Self { given, read: Vec::new(), passed: Vec::new(), stopped_by: None }
    }

    pub fn wants_more(&self) -> bool {
        self.stopped_by.is_none() && self.given.take.is_none_or(|most| self.read.len() < most)
    }

    pub fn add(&mut self, parts: Result<impl IntoIterator<Item = Value>, Error>) {
        match parts {
            Ok(parts) => self.read.extend(parts),
            Err(failed) if self.given.read_on && failed.kind == ErrorKind::Decode => {
                self.passed.push(error(&failed));
            }
            Err(failed) => self.stopped_by = Some(error(&failed)),
        }
    }

    pub fn answer(mut self) -> Value {
        self.read.truncate(self.given.take.unwrap_or(usize::MAX));
        let name = if self.given.pages { "pages" } else { "items" };
        json!({ name: self.read, "errors": self.passed, "error": self.stopped_by })
    }
}

pub fn intents(intents: &[Intent]) -> Value {
    json!({ "intents": intents.iter().map(intent).collect::<Value>() })
}

fn intent(intent: &Intent) -> Value {
    json!({ "key": intent.key(), "saved": intent.export() })
}

pub fn body(file: FileSource) -> Body {
    match file {
        FileSource::Bytes { text } => Body::bytes(text),
        FileSource::Path { path } => Body::file(path),
        FileSource::Once { text } => Body::stream(Box::pin(stream::iter([Ok(text.into())])), None),
    }
}

pub fn callback(tokens: Vec<String>) -> surefoot::Credential {
    let asked = AtomicUsize::new(0);
    TokenCallback::new(move |_| {
        let token = tokens.get(asked.fetch_add(1, Ordering::Relaxed)).or(tokens.last());
        std::future::ready(Ok::<_, Infallible>(Issued::new(token.cloned().unwrap_or_default())))
    })
    .into()
}
