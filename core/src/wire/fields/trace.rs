//! W3C trace context.

use std::fmt;

use hex::FromHex;
use http::HeaderValue;
use serde::{Serialize, Serializer};

/// The value of `traceparent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceParent {
    /// The same for every span of the trace.
    pub trace_id: [u8; 16],
    /// The span that is the parent of the receiver's.
    pub span_id: [u8; 8],
    /// Bit 1 means sampled, and bit 2 that the trace id is random.
    pub flags: u8,
}

impl TraceParent {
    /// A value of version 0, with ids that are not checked.
    pub fn new(trace_id: [u8; 16], span_id: [u8; 8], flags: u8) -> Self {
        Self { trace_id, span_id, flags }
    }

    /// Of a later version, only what version 0 defines is read.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().split('-');
        let [version] = lower_hex(parts.next()?)?;
        let trace_id = lower_hex(parts.next()?).filter(|id| *id != [0; 16])?;
        let span_id = lower_hex(parts.next()?).filter(|id| *id != [0; 8])?;
        let [flags] = lower_hex(parts.next()?)?;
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
        for (bytes, start) in [(&self.trace_id[..], 3), (&self.span_id, 36), (&[self.flags], 53)] {
            let digits = &mut text[start..start + 2 * bytes.len()];
            hex::encode_to_slice(bytes, digits).expect("there are two digits for each byte");
        }
        HeaderValue::from_bytes(&text).expect("digits and dashes fit in a header")
    }
}

/// The standard forbids capitals.
fn lower_hex<T: FromHex>(text: &str) -> Option<T> {
    T::from_hex(text).ok().filter(|_| !text.bytes().any(|byte| byte.is_ascii_uppercase()))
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
