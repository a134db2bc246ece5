//! Relaying a reply's body, and breaking it off part-way.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::{Response, header};
use hyper::body::{Body, Frame, Incoming, SizeHint};

use crate::Fault;
use crate::connection::{Hangup, HangupSender};
use crate::plan::Plan;

/// A body of unknown length with few line breaks is cut here at the latest.
const LONGEST_STREAM: u64 = 1 << 20;
/// How much of the next event passes, so that the cut falls inside it.
const PARTIAL_EVENT: u64 = 5;

/// Where a body is to be cut. The place depends on its bytes, not on how they arrive in packets.
pub(crate) struct Cut {
    bytes_left: u64,
    /// Whole events still to pass: blocks of a server-sent event stream, otherwise lines.
    events_left: u8,
    server_sent: bool,
    line_is_empty: bool,
}

impl Cut {
    /// `None` if there is no body to cut.
    pub fn of(response: &Response<Incoming>, depth: f64) -> Option<Self> {
        let (bytes_left, events_left) = match response.body().size_hint().exact() {
            Some(0) => return None,
            Some(length) => (((length as f64 * depth) as u64).min(length - 1), 0),
            // At least two, since a stream often opens with a comment or a retry interval.
            None => (LONGEST_STREAM, 2 + (depth * 5.0) as u8),
        };
        let media_type = response.headers().get(header::CONTENT_TYPE);
        let server_sent =
            media_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream"));
        Some(Self { bytes_left, events_left, server_sent, line_is_empty: true })
    }

    /// How many bytes of the next `chunk` come before the cut.
    fn passing(&mut self, chunk: &[u8]) -> usize {
        let mut passed = 0;
        while self.events_left > 0 && self.bytes_left > 0 && passed < chunk.len() {
            self.bytes_left -= 1;
            self.read(chunk[passed]);
            passed += 1;
        }
        let rest = self.bytes_left.min((chunk.len() - passed) as u64);
        self.bytes_left -= rest;
        passed + rest as usize
    }

    fn read(&mut self, byte: u8) {
        if byte == b'\n' && self.line_is_empty == self.server_sent {
            self.events_left -= 1;
            if self.events_left == 0 {
                self.bytes_left = PARTIAL_EVENT;
            }
        }
        if byte != b'\r' {
            self.line_is_empty = byte == b'\n';
        }
    }
}

/// The server's body on its way to the client. It never reports an error, on which hyper would
/// discard what it has not yet written: it asks for a hang-up and goes quiet instead.
pub(crate) struct Relayed {
    body: Incoming,
    cut: Option<Cut>,
    plan: Plan,
    hang_up: HangupSender,
    ended: bool,
}

impl Relayed {
    pub fn new(body: Incoming, cut: Option<Cut>, plan: Plan, hang_up: HangupSender) -> Self {
        Self { body, cut, plan, hang_up, ended: false }
    }

    fn break_off<T>(&mut self) -> Poll<T> {
        self.ended = true;
        let _ = self.hang_up.send(Hangup::Close);
        Poll::Pending
    }

    fn cut_here<T>(&mut self) -> Poll<T> {
        self.plan.record(Fault::Cut);
        self.break_off()
    }
}

impl Body for Relayed {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let this = self.get_mut();
        if this.ended {
            return Poll::Pending;
        }
        if this.cut.as_ref().is_some_and(|cut| cut.bytes_left == 0) {
            return this.cut_here();
        }
        match (ready!(Pin::new(&mut this.body).poll_frame(context)), &mut this.cut) {
            (Some(Err(_)), _) => {
                this.plan.count(|counts| counts.upstream_failures += 1);
                this.break_off()
            }
            (Some(Ok(frame)), None) => Poll::Ready(Some(Ok(frame))),
            (Some(Ok(frame)), Some(cut)) if frame.is_data() => {
                Poll::Ready(Some(Ok(frame.map_data(|chunk| chunk.slice(..cut.passing(&chunk))))))
            }
            // A stream that is over before its cut loses the mark of a proper end.
            (_, Some(_)) => this.cut_here(),
            (None, None) => Poll::Ready(None),
        }
    }

    fn is_end_stream(&self) -> bool {
        self.cut.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
