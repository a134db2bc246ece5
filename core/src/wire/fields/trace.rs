//! W3C trace context.

use std::fmt;

use http::HeaderValue;
use serde::{Serialize, Serializer};

use crate::util::hex;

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

    pub(crate) fn to_header(self) -> HeaderValue {
        let mut text = *b"00-________________________________-________________-__";
        hex::encode_into(&self.trace_id, &mut text[3..35]);
        hex::encode_into(&self.span_id, &mut text[36..52]);
        hex::encode_into(&[self.flags], &mut text[53..]);
        HeaderValue::from_bytes(&text).expect("digits and dashes fit in a header")
    }
}

impl fmt::Display for TraceParent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_header().to_str().map_err(|_| fmt::Error)?)
    }
}

impl Serialize for TraceParent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
