//! Turns bytes into events: server-sent events, or one JSON value a line.

mod lines;

use std::time::Duration;

use bytes::Bytes;

use self::lines::Lines;
pub(crate) use self::lines::TooLarge;
use crate::contract::StreamFormat;

/// One event of a stream, or one line of JSON Lines.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct StreamEvent {
    /// The event's type; `message` where the server gives none.
    pub name: String,
    /// The event's data lines, joined by line breaks.
    pub data: String,
    /// The last id that the server gave, on this event or an earlier one.
    pub id: Option<String>,
}

impl StreamEvent {
    fn new(name: Option<String>, data: String, id: Option<String>) -> Self {
        Self { name: name.unwrap_or_else(|| "message".into()), data, id }
    }
}

pub(crate) struct Parser {
    format: StreamFormat,
    limit: usize,
    lines: Lines,
    /// The fields of the event that is arriving.
    data: Option<String>,
    name: Option<String>,
    id: Option<String>,
    /// The id of the last complete event, with or without data.
    pub last_id: Option<String>,
    /// What `last_id` was before that event.
    pub id_before: Option<String>,
    /// How long the server asks clients to wait before they reconnect.
    pub retry: Option<Duration>,
}

/// What is left when the bytes end.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Remainder {
    Nothing,
    /// A last line that lacks only its ending.
    Whole(StreamEvent),
    /// Part of an event, with the data so far.
    Cut(String),
}

impl Parser {
    pub fn new(format: StreamFormat, limit: usize, last_id: Option<String>) -> Self {
        let (lines, data, name, id, id_before, retry) = Default::default();
        Self { format, limit, lines, data, name, id, last_id, id_before, retry }
    }

    /// Forgets what a connection left unfinished.
    pub fn restart(&mut self) {
        let retry = self.retry;
        *self = Self { retry, ..Self::new(self.format, self.limit, self.last_id.take()) };
    }

    /// Call this only once [`next`](Self::next) has run dry.
    pub fn feed(&mut self, chunk: Bytes) {
        self.lines.feed(chunk);
    }

    pub fn next(&mut self) -> Result<Option<StreamEvent>, TooLarge> {
        loop {
            let held = self.data.as_ref().map_or(0, String::len);
            let Some(line) = self.lines.next(self.limit.saturating_sub(held))? else {
                return Ok(None);
            };
            let event = match self.format {
                StreamFormat::JsonLines => json_line(&line),
                StreamFormat::Sse if line.is_empty() => self.dispatch(),
                StreamFormat::Sse => {
                    self.field(&line);
                    None
                }
            };
            if event.is_some() {
                return Ok(event);
            }
        }
    }

    pub fn finish(&mut self) -> Remainder {
        let rest = self.lines.rest();
        if self.format == StreamFormat::JsonLines {
            return match json_line(&rest) {
                None => Remainder::Nothing,
                Some(event) if crate::wire::json::check(event.data.as_bytes(), "").is_ok() => {
                    Remainder::Whole(event)
                }
                Some(event) => Remainder::Cut(event.data),
            };
        }
        self.field(&rest);
        let in_field = rest.first().is_some_and(|first| *first != b':');
        match self.data.take() {
            None if !in_field && self.name.is_none() && self.id.is_none() => Remainder::Nothing,
            data => Remainder::Cut(data.unwrap_or_default()),
        }
    }

    fn field(&mut self, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        let (field, value) = line.split_once(':').unwrap_or((&line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match (field, &mut self.data) {
            ("data", Some(data)) => data.extend(["\n", value]),
            ("data", data) => *data = Some(value.to_owned()),
            ("event", _) => self.name = Some(value.to_owned()),
            ("id", _) if !value.contains('\0') => self.id = Some(value.to_owned()),
            ("retry", _) if !value.is_empty() && value.bytes().all(|b| b.is_ascii_digit()) => {
                self.retry = Some(Duration::from_millis(value.parse().unwrap_or(u64::MAX)));
            }
            _ => {}
        }
    }

    fn dispatch(&mut self) -> Option<StreamEvent> {
        self.id_before.clone_from(&self.last_id);
        if let Some(id) = self.id.take() {
            self.last_id = Some(id).filter(|id| !id.is_empty());
        }
        let name = self.name.take().filter(|name| !name.is_empty());
        Some(StreamEvent::new(name, self.data.take()?, self.last_id.clone()))
    }
}

/// Blank lines keep a connection alive. A record separator starts each text of a JSON sequence.
fn json_line(line: &[u8]) -> Option<StreamEvent> {
    let line = line.strip_prefix(b"\x1e").unwrap_or(line).trim_ascii();
    (!line.is_empty()).then(|| StreamEvent::new(None, String::from_utf8_lossy(line).into(), None))
}

#[cfg(test)]
mod tests;
