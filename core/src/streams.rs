//! Subscriptions and streamed replies.

mod lines;
mod parser;

/// One event of a stream, or one line of JSON Lines.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct StreamEvent {
    /// The event's type; `message` where the server gives none.
    pub name: String,
    pub data: String,
    /// The last id that the server gave, on this event or an earlier one.
    pub id: Option<String>,
}

impl StreamEvent {
    fn new(name: Option<String>, data: String, id: Option<String>) -> Self {
        Self { name: name.unwrap_or_else(|| "message".into()), data, id }
    }
}
