//! A file that arrives in pieces, and carries on where it was when its connection breaks.

mod content;
#[cfg(feature = "native")]
mod save;

use std::fmt;

use bytes::{Bytes, BytesMut};

use self::content::{Changed, Content};
use crate::call::OpenReply;
use crate::contract::RetryClass;
use crate::flows::reconnect::Reconnection;
use crate::{Direction, Error, ErrorKind, Meta, Progress, Request};

/// A reply's body as it arrives. Dropping it closes the connection.
pub struct Download {
    request: Request,
    meta: Meta,
    content: Content,
    state: State,
    reconnection: Reconnection,
}

enum State {
    Open(Box<OpenReply>),
    /// To be opened again.
    Closed,
    Ended,
    Failed(Error),
}

impl Request {
    /// Makes the call, and returns once a successful reply's headers have arrived. A deadline that
    /// the application sets covers the whole file; by default there is only the idle timeout.
    pub async fn download(self) -> Result<Download, Error> {
        let opened = self.clone().open().await?;
        let meta = opened.meta.clone();
        // With the same key, a metered file is charged once.
        let key = meta.idempotency_key().map(str::to_owned);
        Ok(Download {
            content: Content::new(meta.status, &meta.headers, can_repeat(&meta)),
            request: Request { key, ..self }.bound_to(meta.place.clone()),
            reconnection: Reconnection::new(&opened),
            state: State::Open(Box::new(opened)),
            meta,
        })
    }
}

fn can_repeat(meta: &Meta) -> bool {
    !meta.operation.kind.writes() && meta.operation.retry != RetryClass::Unprotected
}

impl Download {
    /// The first reply.
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// The size in bytes, where the server gave it.
    pub fn length(&self) -> Option<u64> {
        self.content.length
    }

    /// The bytes delivered so far.
    pub fn received(&self) -> u64 {
        self.content.delivered
    }

    /// The next piece, or `None` once the file is whole. After an error, calling this again tries
    /// to continue, or gives the same error where that is impossible.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        loop {
            let step = match &mut self.state {
                State::Ended => return Ok(None),
                State::Failed(error) => return Err(error.clone()),
                State::Closed => {
                    let reply = self.reconnect().await?;
                    let joined = self.content.continue_with(reply.meta.status, &reply.meta.headers);
                    self.state = State::Open(Box::new(reply));
                    joined.map(|()| None)
                }
                State::Open(opened) => match opened.next().await {
                    Ok(Some(piece)) => self.content.accept(piece),
                    Ok(None) => {
                        self.state = State::Ended;
                        self.content.finish().map(|()| None)
                    }
                    Err(cut) => Ok(self.disconnect(cut).map(|()| None)?),
                },
            };
            match step {
                Ok(None) => {}
                Ok(Some(piece)) => {
                    self.reconnection.note_progress();
                    self.report_progress();
                    return Ok(Some(piece));
                }
                Err(Changed) => {
                    let message = "the file changed while it was being fetched; download it again";
                    self.state = State::Failed(self.meta.error(ErrorKind::Protocol, message));
                }
            }
        }
    }

    /// The rest of the file in memory, up to `max_reply_bytes`.
    pub async fn bytes(mut self) -> Result<Bytes, Error> {
        let (most, mut all) = (self.request.context.options.reply_limit(), BytesMut::new());
        while let Some(piece) = self.next().await? {
            if all.len() + piece.len() > most {
                let message =
                    format!("the file is over {most} bytes; save it, or raise `max_reply_bytes`");
                return Err(self.meta.error(ErrorKind::TooLarge, message));
            }
            all.extend_from_slice(&piece);
        }
        Ok(all.freeze())
    }

    fn disconnect(&mut self, cut: Error) -> Result<(), Error> {
        if !can_repeat(&self.meta) {
            self.state = State::Failed(cut);
            return Ok(());
        }
        self.state = State::Closed;
        let planned = self.reconnection.plan(&self.request, Some(&cut), None);
        planned.map_err(|stop| Error::Failed(cut.into_failure().stopped(stop)))
    }

    async fn reconnect(&mut self) -> Result<OpenReply, Error> {
        let mut request = self.request.clone();
        if let Some((range, tag)) = self.content.remainder() {
            request = request.header("Range", &range).header("If-Range", tag);
        }
        self.reconnection.open(request).await
    }

    fn report_progress(&self) {
        if let Some(on_progress) = &self.request.context.options.on_progress {
            let (bytes, total) = (self.received(), self.length());
            on_progress(&Progress { direction: Direction::Download, bytes, total });
        }
    }
}

impl fmt::Debug for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download")
            .field("received", &self.received())
            .field("length", &self.length())
            .finish_non_exhaustive()
    }
}
