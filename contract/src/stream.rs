use serde::{Deserialize, Serialize};

use crate::{Slot, is_default, record, words};

/// A reply that arrives as a series of events.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Stream {
    /// How the bytes are cut into events.
    #[serde(skip_serializing_if = "is_default")]
    pub format: StreamFormat,
    /// The boolean argument that asks for a stream, when the operation can also answer at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Slot>,
    /// The data that ends the stream, such as `[DONE]`. It is not delivered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<String>,
    /// The event types that end the stream. They are delivered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub end_events: Vec<String>,
    /// The server continues after `Last-Event-ID`.
    #[serde(skip_serializing_if = "is_default")]
    pub resume: bool,
    /// What the server promises, for the SDK's documentation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Delivery>,
    /// Whether events arrive in order, for the SDK's documentation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordered: Option<bool>,
}

record! {
    Stream;
    required:;
    optional: format, when, end, end_events, resume, delivery, ordered;
    others: Refused;
}

/// How the bytes are cut into events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StreamFormat {
    /// Server-sent events.
    #[default]
    Sse,
    /// One JSON value a line: JSON Lines, NDJSON or a JSON text sequence.
    JsonLines,
}

/// How often a stream may deliver each event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Delivery {
    /// An event may be lost, but is never repeated.
    AtMostOnce,
    /// An event may be repeated, but is never lost.
    AtLeastOnce,
    /// No event is lost or repeated.
    ExactlyOnce,
}

words!(StreamFormat::Sse, Delivery::AtMostOnce);
