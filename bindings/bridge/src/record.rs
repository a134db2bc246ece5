//! The JSON records that cross the bridge.

use std::collections::BTreeMap;

use serde::Serialize;
use surefoot::contract::from_json;
use surefoot::contract::read::{self, FromJson, Json};
use surefoot::{Error, ErrorKind, Event, Intent, Meta};

use crate::spelling::{Spelling, unknown_setting};

/// Every field of an error but its intent and its reply's headers. The settings that its message
/// names are in the language's spelling.
pub fn error_json(error: &Error, spelling: Spelling) -> String {
    write(spelling.apply(error).as_ref().unwrap_or(error))
}

/// The headers of the reply that caused an error. Empty if there was no reply.
pub fn error_headers(error: &Error) -> Vec<(String, String)> {
    error.meta.as_ref().map(headers).unwrap_or_default()
}

/// An event as one object, with its name in `type`.
pub fn event_json(event: &Event) -> String {
    write(event)
}

/// What may be shown of an intent. Its URL and body are only in [`Intent::export`].
pub fn intent_json(intent: &Intent) -> String {
    #[derive(Serialize)]
    struct Summary<'a> {
        id: &'a str,
        operation: &'a str,
        method: &'a str,
        key: Option<&'a str>,
        retry_class: surefoot::contract::RetryClass,
        tenant: Option<&'a str>,
        region: Option<&'a str>,
        first_sent_ms: u64,
        redacted: bool,
    }
    write(&Summary {
        id: intent.id(),
        operation: intent.operation(),
        method: intent.method(),
        key: intent.key(),
        retry_class: intent.retry_class(),
        tenant: intent.tenant(),
        region: intent.region(),
        first_sent_ms: intent.first_sent().as_millis() as u64,
        redacted: intent.is_redacted(),
    })
}

pub(crate) fn headers(meta: &Meta) -> Vec<(String, String)> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    meta.headers().iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect()
}

pub(crate) fn write(record: &impl Serialize) -> String {
    // `expect` would link the error's `Debug`, and with it Unicode's tables.
    serde_json::to_string(record).unwrap_or_else(|_| unreachable!("a record is plain data"))
}

/// Empty text is an empty record. `what` names it.
pub(crate) fn read<T: FromJson>(json: &str, what: &str) -> Result<T, Error> {
    if json.is_empty() {
        return Ok(T::blank());
    }
    from_json(json.as_bytes()).map_err(|error| unusable(what, error))
}

fn unusable(what: &str, error: read::Error) -> Error {
    let refusal = format!("the {what} are unusable: {error}");
    invalid(unknown_setting(&refusal).unwrap_or(refusal))
}

/// An object's members by name, each still JSON.
#[derive(Default)]
pub(crate) struct Values(pub BTreeMap<String, String>);

impl FromJson for Values {
    fn blank() -> Self {
        Self::default()
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        json.members(&mut |name, Json(value)| {
            self.0.insert(name.to_owned(), String::from_utf8_lossy(value).into_owned());
            Ok(())
        })
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::unsent(ErrorKind::InvalidInput, message)
}

/// As `collect`, which would link a sort, and add to every browser's download.
pub(crate) fn map_of(pairs: impl Iterator<Item = (String, String)>) -> BTreeMap<String, String> {
    let mut map = BTreeMap::new();
    map.extend(pairs);
    map
}
