//! Cuts bytes into lines, whatever their endings and however the bytes arrive.

use bytes::{Buf, Bytes, BytesMut};

/// A line or an event is longer than the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TooLarge;

#[derive(Default)]
pub(super) struct Lines {
    /// The start of a line that began in an earlier chunk.
    partial: BytesMut,
    chunk: Bytes,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_cr: bool,
    past_first: bool,
}

impl Lines {
    /// Call this only once [`next`](Self::next) has run dry.
    pub fn feed(&mut self, chunk: Bytes) {
        self.chunk = chunk;
    }

    /// The next complete line, without its ending. It may have at most `limit` bytes.
    pub fn next(&mut self, limit: usize) -> Result<Option<Bytes>, TooLarge> {
        if !self.chunk.is_empty() && std::mem::take(&mut self.after_cr) && self.chunk[0] == b'\n' {
            self.chunk.advance(1);
        }
        let end = memchr::memchr2(b'\n', b'\r', &self.chunk);
        let length = end.unwrap_or(self.chunk.len());
        if self.partial.len() + length > limit {
            return Err(TooLarge);
        }
        let mut line = self.chunk.split_to(length);
        if end.is_none() {
            self.partial.extend_from_slice(&line);
            return Ok(None);
        }
        self.after_cr = self.chunk.get_u8() == b'\r';
        if !self.partial.is_empty() {
            self.partial.extend_from_slice(&line);
            line = std::mem::take(&mut self.partial).freeze();
        }
        Ok(Some(self.without_bom(line)))
    }

    /// What follows the last line ending, once the bytes have ended.
    pub fn rest(&mut self) -> Bytes {
        let rest = std::mem::take(&mut self.partial).freeze();
        self.without_bom(rest)
    }

    fn without_bom(&mut self, mut line: Bytes) -> Bytes {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        if !std::mem::replace(&mut self.past_first, true) && line.starts_with(BYTE_ORDER_MARK) {
            line.advance(BYTE_ORDER_MARK.len());
        }
        line
    }
}
