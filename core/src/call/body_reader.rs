//! Reads a reply's body, within the call's limits on time and size.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::StreamExt;

use crate::host::transport::ByteStream;
use crate::state::cancel::Interrupt;
use crate::state::context::Context;
use crate::{Error, ErrorKind, Failure, Meta};

/// A successful reply whose body has yet to be read.
pub(crate) struct OpenReply {
    pub meta: Meta,
    pub reader: BodyReader,
}

impl OpenReply {
    /// The next piece of the body, or `None` at its end.
    pub(crate) async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        self.reader.next().await.map_err(|failure| Error::Failed(self.meta.annotate(failure)))
    }
}

pub(crate) struct BodyReader {
    pub context: Context,
    pub stream: ByteStream,
    pub deadline: Option<Duration>,
    /// Counts only time spent waiting, so a slow consumer is not timed out.
    pub idle: Option<Duration>,
}

/// What arrived of a body, and why that is not all.
#[derive(Default)]
pub(super) struct Collected {
    pub body: Bytes,
    pub failure: Option<Box<Failure>>,
}

impl BodyReader {
    pub(crate) async fn next(&mut self) -> Result<Option<Bytes>, Box<Failure>> {
        let now = self.context.now();
        let idle = self.idle.map(|idle| now.saturating_add(idle));
        let limit = [self.deadline, idle].into_iter().flatten().min();
        let piece = match self.context.within(limit, self.stream.next()).await {
            // A body that never pauses would otherwise never meet the timer.
            Ok(Some(Ok(_))) if self.deadline.is_some_and(|end| now > end) => {
                Err(Interrupt::Timeout)
            }
            other => other,
        };
        piece.map_err(|interrupt| interrupt.failure("reading the reply"))?.transpose().map_err(
            |error| Failure::new(ErrorKind::Connection, format!("the reply was cut off: {error}")),
        )
    }

    /// Reads the rest, up to `most` bytes.
    pub(super) async fn collect(&mut self, most: usize) -> Collected {
        // Most bodies arrive in one piece, which need not be copied.
        let (mut first, mut joined) = (Bytes::new(), BytesMut::new());
        let failure = loop {
            match self.next().await {
                Ok(None) => break None,
                Err(failure) => break Some(failure),
                Ok(Some(piece)) if first.len() + joined.len() + piece.len() > most => {
                    let message =
                        format!("the reply is over {most} bytes; raise `max_reply_bytes`");
                    break Some(Failure::new(ErrorKind::TooLarge, message));
                }
                Ok(Some(piece)) if first.is_empty() && joined.is_empty() => first = piece,
                Ok(Some(piece)) => {
                    joined.extend_from_slice(&std::mem::take(&mut first));
                    joined.extend_from_slice(&piece);
                }
            }
        };
        Collected { body: if joined.is_empty() { first } else { joined.freeze() }, failure }
    }
}
