//! A departure from the document.

use std::fmt;

use surefoot_contract::Location;

/// One way in which a request or a reply departs from the document. It never quotes a value, since
/// that may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    /// The part of the message that departs.
    pub part: Part,
    /// The place within that part's value, as a JSON Pointer.
    pub pointer: String,
    /// What is wrong there, such as `is required`.
    pub reason: String,
    /// The name of the document's schema that has the rule, if it has a name.
    pub schema: Option<String>,
}

/// A part of a request or a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// A request's parameter, by its place and name.
    Parameter(Location, String),
    /// The body.
    Body,
    /// The body's `Content-Type`.
    MediaType,
    /// A reply's status.
    Status,
    /// A reply's header.
    Header(String),
}

impl Misfit {
    pub(crate) fn of(part: Part, reason: impl Into<String>) -> Self {
        Self { part, pointer: String::new(), reason: reason.into(), schema: None }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pointer.as_str() {
            "" => write!(f, "{} {}", self.part, self.reason),
            pointer => write!(f, "{} at `{pointer}` {}", self.part, self.reason),
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter(Location::Path, name) => write!(f, "the path parameter `{name}`"),
            Self::Parameter(Location::Query, name) => write!(f, "the query parameter `{name}`"),
            Self::Parameter(Location::Cookie, name) => write!(f, "the cookie `{name}`"),
            Self::Parameter(Location::Querystring, _) => f.write_str("the query"),
            Self::Parameter(Location::Header, name) | Self::Header(name) => {
                write!(f, "the header `{name}`")
            }
            Self::Body => f.write_str("the body"),
            Self::MediaType => f.write_str("the media type"),
            Self::Status => f.write_str("the status"),
        }
    }
}

/// A pointer with one more step.
pub(crate) fn child(pointer: &str, step: &str) -> String {
    format!("{pointer}/{}", step.replace('~', "~0").replace('/', "~1"))
}
