//! A place in a listing, a change feed or a subscription, which can be saved.

mod skip;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use surefoot_rules::Place;

pub(crate) use self::skip::Skip;
use crate::contract::read::{self, FromJson, Json};
use crate::contract::{Pointer, record, variant};
use crate::wire::{json, versioned};
use crate::{Invalid, Url};

const FORMAT: u32 = 2;

/// Where a listing, a change feed or a subscription continues. It is valid only for the operation,
/// tenant and region that it came from, and holds none of the request's other arguments.
#[derive(Clone, PartialEq, Eq)]
pub struct Cursor {
    pub(crate) scope: Scope,
    pub(crate) position: Position,
    /// The items that a listing leaves out of the page at this position.
    pub(crate) skip: Option<Skip>,
    /// Digests of the events that a stream leaves out after this position, in their order.
    pub(crate) skip_events: Vec<String>,
}

/// The operation, tenant and place for which a server's cursor or id is valid.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Scope {
    pub operation: String,
    pub tenant: Option<Arc<str>>,
    /// `None` until a server has answered.
    pub place: Option<Arc<Place>>,
}

record! {
    Scope;
    required: operation;
    optional: tenant, place;
    others: Ignored;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Position {
    Start,
    /// JSON, kept as text so that no store can round a number.
    Value(String),
    /// The same, in a listing that goes backwards.
    Before {
        value: String,
        /// Where the first page leads forwards, kept in case nothing turns out to lie before it.
        #[serde(skip_serializing_if = "Option::is_none")]
        turn: Option<String>,
    },
    /// A value that is requested only in case a listing that began backwards runs forwards.
    Turn(String),
    Page {
        number: u64,
        /// The items on earlier pages.
        seen: u64,
        /// The first page's number, where the replies have shown what the descriptor does not say.
        #[serde(skip_serializing_if = "Option::is_none")]
        first: Option<u64>,
        /// The first page's fingerprint, kept while this page may turn out to be the first again.
        #[serde(skip_serializing_if = "Option::is_none")]
        opening: Option<String>,
        /// The first page's fingerprint, kept when this page is requested only in case the first
        /// one's total was wrong.
        #[serde(skip_serializing_if = "Option::is_none")]
        beyond: Option<String>,
    },
    Offset {
        offset: u64,
        /// The first item's offset.
        first: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        beyond: Option<String>,
    },
    Url(Url),
    /// The listing cannot continue, though the server counts more items than it gave.
    Short {
        seen: u64,
        total: u64,
    },
    End,
}

impl FromJson for Position {
    fn blank() -> Self {
        Self::Start
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        let (name, content) = json.variant("a position")?;
        *self = match &*name {
            "start" if content.is("null") => Self::Start,
            "value" => Self::Value(content.parse()?),
            "before" => variant! { content => Before; required: value; optional: turn; },
            "turn" => Self::Turn(content.parse()?),
            "page" => variant! {
                content => Page; required: number, seen; optional: first, opening, beyond;
            },
            "offset" => variant! { content => Offset; required: offset, first; optional: beyond; },
            "url" => Self::Url(content.parse()?),
            "short" => variant! { content => Short; required: seen, total; optional:; },
            "end" if content.is("null") => Self::End,
            _ => return Err(json.mismatch("a position")),
        };
        Ok(())
    }
}

impl Position {
    /// The first page's fingerprint, if that page was probably the last.
    pub(crate) fn beyond(&self) -> Option<&String> {
        match self {
            Self::Page { beyond, .. } | Self::Offset { beyond, .. } => beyond.as_ref(),
            _ => None,
        }
    }

    /// Whether the listing has probably ended, and this page is requested only to make sure.
    pub(crate) fn is_probe(&self) -> bool {
        self.beyond().is_some() || matches!(self, Self::Turn(_))
    }

    /// The JSON of the server's own cursor or id.
    pub(crate) fn json(&self) -> Option<&String> {
        match self {
            Self::Value(json) | Self::Before { value: json, .. } | Self::Turn(json) => Some(json),
            _ => None,
        }
    }

    /// The oldest format that can store it, so that older runtimes still read the cursors that they
    /// understand.
    fn format(&self) -> u32 {
        match self {
            Self::Start | Self::Value(_) | Self::Url(_) | Self::End => 1,
            Self::Page { first: None, opening: None, beyond: None, .. } => 1,
            Self::Page { .. } | Self::Offset { .. } | Self::Short { .. } => FORMAT,
            Self::Before { .. } | Self::Turn(_) => FORMAT,
        }
    }
}

#[derive(Serialize)]
struct Stored {
    format: u32,
    scope: Scope,
    position: Position,
    #[serde(skip_serializing_if = "Option::is_none")]
    skip: Option<Skip>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skip_events: Vec<String>,
}

record! {
    Stored;
    required: format, scope, position;
    optional: skip, skip_events;
    others: Ignored;
}

impl Cursor {
    pub(crate) fn start(scope: Scope) -> Self {
        Self { scope, position: Position::Start, skip: None, skip_events: Vec::new() }
    }

    /// The server's own cursor, id, number or URL. `None` at the start and at the end.
    pub fn value(&self) -> Option<String> {
        match &self.position {
            Position::Start | Position::Short { .. } | Position::End => None,
            Position::Value(json) | Position::Before { value: json, .. } | Position::Turn(json) => {
                json::text_at(json.as_bytes(), &Default::default()).or_else(|| Some(json.clone()))
            }
            Position::Page { number, .. } | Position::Offset { offset: number, .. } => {
                Some(number.to_string())
            }
            Position::Url(url) => Some(url.as_str().to_owned()),
        }
    }

    /// The only region in which it is valid, if the API has regions.
    pub fn region(&self) -> Option<&str> {
        self.scope.region()
    }

    /// Whether nothing follows. A change feed's checkpoint is never the end.
    pub fn is_end(&self) -> bool {
        self.position == Position::End
    }

    /// Versioned JSON, which any language's runtime can import.
    pub fn export(&self) -> String {
        let Self { scope, position, skip, skip_events } = self.clone();
        let format =
            if skip.is_some() || !skip_events.is_empty() { FORMAT } else { position.format() };
        json::write(&Stored { format, scope, position, skip, skip_events })
    }

    pub(super) fn from_json(json: &str) -> Result<Self, Invalid> {
        let is_first = json::number_at(json.as_bytes(), &Pointer::to(["format"])) == Some(1.0);
        let format = if is_first { 1 } else { FORMAT };
        let Stored { scope, position, skip, skip_events, .. } =
            versioned::read(json.as_bytes(), "cursor", format)?;
        let turn = if let Position::Before { turn, .. } = &position { turn.as_ref() } else { None };
        for value in position.json().into_iter().chain(turn) {
            json::check(value.as_bytes(), "the saved cursor's value")?;
        }
        Ok(Self { scope, position, skip, skip_events })
    }
}

impl Scope {
    pub(crate) fn region(&self) -> Option<&str> {
        self.place.as_ref()?.region.as_deref()
    }
}

/// The position is left out, because a URL may hold secrets.
impl fmt::Debug for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cursor")
            .field("operation", &self.scope.operation)
            .field("region", &self.region())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version_1(position: &str) -> String {
        let place =
            r#"{"api":"https://a.example","endpoint":"https://eu.a.example","region":"eu"}"#;
        let scope = format!(r#"{{"operation":"changes.list","tenant":"t1","place":{place}}}"#);
        format!(r#"{{"format":1,"scope":{scope},"position":{position}}}"#)
    }

    #[test]
    fn version_1_is_read_and_written() {
        for (position, value) in [
            (r#""start""#, None),
            (r#"{"value":"\"c_1\""}"#, Some("c_1")),
            (r#"{"value":"9007199254740993"}"#, Some("9007199254740993")),
            (r#"{"page":{"number":3,"seen":40}}"#, Some("3")),
            (r#"{"url":"https://eu.a.example/x?p=2"}"#, Some("https://eu.a.example/x?p=2")),
            (r#""end""#, None),
        ] {
            let cursor = Cursor::import(&version_1(position)).unwrap();
            assert_eq!((cursor.value().as_deref(), cursor.region()), (value, Some("eu")));
            assert_eq!(cursor.export(), version_1(position));
        }
    }

    #[test]
    fn version_2_is_read_and_written() {
        for (position, value) in [
            (r#"{"page":{"number":1,"seen":2,"first":0,"opening":"5d41"}}"#, Some("1")),
            (r#"{"offset":{"offset":6,"first":1,"beyond":"5d41"}}"#, Some("6")),
            (r#""start","skip":{"first":2,"also":[5],"digest":"5d41"}"#, None),
            (r#""start","skip_events":["5d41","7c21"]"#, None),
            (r#"{"before":{"value":"\"a\"","turn":"\"b\""}}"#, Some("a")),
            (r#"{"turn":"\"b\""}"#, Some("b")),
            (r#"{"short":{"seen":5,"total":12}}"#, None),
        ] {
            let saved = version_1(position).replace(r#""format":1"#, r#""format":2"#);
            let cursor = Cursor::import(&saved).unwrap();
            assert_eq!((cursor.value().as_deref(), cursor.is_end()), (value, false));
            assert_eq!(cursor.export(), saved);
        }
    }

    #[test]
    fn a_damaged_or_newer_cursor_is_refused() {
        for (json, fault) in [
            ("c_1".into(), "damaged"),
            (version_1(r#"{"value":"1,\"admin\":true"}"#), "not JSON"),
            (version_1(r#"{"before":{"value":"1","turn":"1,2"}}"#), "not JSON"),
            (r#"{"format":3}"#.into(), "upgrade"),
        ] {
            let error = Cursor::import(&json).unwrap_err();
            assert!(error.message.contains(fault), "{error}");
        }
    }
}
