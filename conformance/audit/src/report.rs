//! What an audit found. Nothing here holds a credential or a control character.

mod junit;
mod text;

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use surefoot::Outcome;

pub use self::junit::junit;
pub use self::text::text;

/// The result of an audit.
#[derive(Debug, Serialize)]
pub struct Report {
    /// Those about the whole API first, and then by operation.
    pub findings: Vec<Finding>,
    /// What the audit's writes left on the server.
    pub made: Vec<Made>,
    /// Why the audit did not do all that it meant to.
    pub incomplete: Option<String>,
    /// Where it sent.
    pub base_url: String,
    /// How many requests it sent.
    pub requests: u32,
    /// How many of them were writes.
    pub writes: u32,
    /// What a verdict of "held" is worth.
    pub caveat: &'static str,
}

/// What came of one check of one operation.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// Its dotted name, or `*` for the API as a whole.
    pub operation: String,
    /// The promise that was checked.
    pub check: &'static str,
    /// Whether the server kept it.
    pub verdict: Verdict,
    /// What was seen, or why nothing could be, in words.
    pub evidence: String,
    /// The promise's number in the API surface contract.
    pub requirement: Option<&'static str>,
    /// The requests and replies that show it.
    pub exchanges: Vec<Exchange>,
    /// Lines for an overlay's `actions`. Those that need the user's judgement are comments.
    pub overlay: Vec<String>,
}

/// Whether a promise was kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The probe could have seen it broken, and did not.
    Held,
    /// The exchanges show that it is not true.
    Broken,
    /// The audit cannot tell.
    NotChecked,
}

/// A request and its reply.
#[derive(Debug, Serialize)]
pub struct Exchange {
    /// The HTTP method.
    pub method: String,
    /// The path and query.
    pub target: String,
    /// Whose credential it carried, if not the usual one.
    pub caller: Option<&'static str>,
    /// What was sent.
    pub request: Message,
    /// `None` if no reply came.
    pub status: Option<u16>,
    /// What came back.
    pub reply: Option<Message>,
    /// Why no whole reply came.
    pub failure: Option<String>,
}

/// What is shown of a request or a reply.
#[derive(Debug, Serialize)]
pub struct Message {
    /// Those that bear on a promise.
    pub headers: BTreeMap<String, String>,
    /// Its start.
    pub body: Option<String>,
}

/// Something that a write made or changed, or may have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Made {
    /// The write's dotted name.
    pub operation: String,
    /// The id that the server gave it.
    pub id: Option<String>,
    /// `applied`, or `unknown` if no reply says what happened.
    pub outcome: Outcome,
    /// The method and the path.
    pub request: String,
    /// The key that the write carried.
    pub idempotency_key: Option<String>,
    /// Whose credential it carried, if not the usual one.
    pub caller: Option<&'static str>,
}

impl Report {
    pub(crate) const CAVEAT: &str =
        "A probe can disprove a promise, but not prove it: \"held\" means that it held this time.";

    /// How many findings have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.findings.iter().filter(|finding| finding.verdict == verdict).count()
    }
}

impl fmt::Display for Made {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.operation)?;
        match (&self.id, self.outcome) {
            (Some(id), _) => write!(f, "{id}, by {}", self.request)?,
            (None, Outcome::Unknown) => write!(f, "outcome unknown, {}", self.request)?,
            (None, _) => f.write_str(&self.request)?,
        }
        if let Some(key) = self.idempotency_key.as_ref().filter(|_| self.id.is_none()) {
            write!(f, " with the key {key}")?;
        }
        self.caller.map_or(Ok(()), |caller| write!(f, ", {caller}"))
    }
}

/// Several lines: those of the request start with `>`, and those of the reply with `<`.
impl fmt::Display for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = |f: &mut fmt::Formatter<'_>, arrow: char, message: &Message| {
            for (name, value) in &message.headers {
                write!(f, "\n{arrow}   {name}: {value}")?;
            }
            message.body.iter().try_for_each(|body| write!(f, "\n{arrow}   {body}"))
        };
        write!(f, "> {} {}", self.method, self.target)?;
        self.caller.iter().try_for_each(|caller| write!(f, " ({caller})"))?;
        rest(f, '>', &self.request)?;
        if let Some((status, reply)) = self.status.zip(self.reply.as_ref()) {
            write!(f, "\n< {status}")?;
            rest(f, '<', reply)?;
        }
        self.failure.iter().try_for_each(|failure| write!(f, "\n< ({failure})"))
    }
}

impl Finding {
    /// The check's name, with its number.
    fn title(&self) -> String {
        match self.requirement {
            Some(number) => format!("{} ({number})", self.check),
            None => self.check.to_owned(),
        }
    }

    /// The evidence, the exchanges and the mend, a line at a time.
    fn details(&self) -> Vec<String> {
        let mut lines = vec![self.evidence.clone()];
        for exchange in &self.exchanges {
            lines.extend(exchange.to_string().lines().map(str::to_owned));
        }
        lines.extend((!self.overlay.is_empty()).then(|| "In an overlay:".to_owned()));
        lines.extend(self.overlay.iter().map(|line| format!("  {line}")));
        lines
    }
}
