//! W3C trace context.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::hex;

/// The value of `traceparent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceParent {
    pub trace_id: [u8; 16],
    pub span_id: [u8; 8],
    /// Bit 1 means sampled, and bit 2 that the trace id is random.
    pub flags: u8,
}

impl TraceParent {
    pub fn new(trace_id: [u8; 16], span_id: [u8; 8], flags: u8) -> Self {
        Self { trace_id, span_id, flags }
    }

    /// Of a later version, only what version 0 defines is read.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().split('-');
        let [version] = hex::decode(parts.next()?)?;
        let trace_id = hex::decode(parts.next()?).filter(|id| *id != [0; 16])?;
        let span_id = hex::decode(parts.next()?).filter(|id| *id != [0; 8])?;
        let [flags] = hex::decode(parts.next()?)?;
        match version {
            0 if parts.next().is_none() => Some(Self { trace_id, span_id, flags }),
            0 | 0xff => None,
            _ => Some(Self { trace_id, span_id, flags: flags & 0b11 }),
        }
    }

    /// The same trace, with another span as the parent.
    pub fn with_span(self, span_id: [u8; 8]) -> Self {
        Self { span_id, ..self }
    }
}

impl fmt::Display for TraceParent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (trace, span) = (hex::encode(&self.trace_id), hex::encode(&self.span_id));
        write!(f, "00-{trace}-{span}-{:02x}", self.flags)
    }
}

impl Serialize for TraceParent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
