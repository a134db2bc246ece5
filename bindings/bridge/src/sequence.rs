//! The one handle for everything that arrives in parts: pages, events, a file, an operation's states.

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use futures_util::future::{Either, select};
use futures_util::lock::Mutex as AsyncMutex;
use serde::Serialize;
use surefoot::platform::MaybeSend;
use surefoot::platform::parts::{self, Part};
use surefoot::{Cursor, Download, Error, ErrorKind, EventStream, Pages, Watch};

use crate::{Pending, Reply, operation, record};

/// One part of a sequence.
#[derive(Clone)]
pub struct Item {
    /// A page's items as a JSON list, an event's data, a piece of a file, or an operation resource.
    pub data: Bytes,
    /// JSON: for a page `{ last, release, cursor }`, for an event `{ name, id }`, for an operation
    /// `{ state, settled, succeeded, retryable, progress, result, error }`. Empty for a file.
    pub info: String,
    /// A page's own reply, or else the one that began the sequence.
    pub reply: Reply,
}

/// Reads nothing ahead. Dropping its last clone closes its connection.
#[derive(Clone)]
pub struct Sequence(Arc<Shared>);

struct Shared {
    /// `None` once closed.
    source: AsyncMutex<Option<Source>>,
    reply: Option<Reply>,
    /// Kept apart, so that it can be read while `next` waits.
    cursor: Mutex<Option<Cursor>>,
    closed: surefoot::Cancel,
}

enum Source {
    Pages(surefoot::Client, Box<Pages>),
    /// With the latest event's data.
    Events(Reply, Box<EventStream>, Bytes),
    Download(Reply, Box<Download>),
    Watch(Reply, Box<Watch>),
}

impl Sequence {
    pub(crate) fn of_pages(client: surefoot::Client, pages: Pages) -> Self {
        Self::new(None, Source::Pages(client, Box::new(pages)))
    }

    pub(crate) fn of_events(client: &surefoot::Client, events: EventStream) -> Self {
        let reply = Reply::bodiless(client, events.meta());
        Self::new(Some(reply.clone()), Source::Events(reply, Box::new(events), Bytes::new()))
    }

    pub(crate) fn of_download(client: &surefoot::Client, download: Download) -> Self {
        let reply = Reply::bodiless(client, download.meta());
        Self::new(Some(reply.clone()), Source::Download(reply, Box::new(download)))
    }

    pub(crate) fn of_watch(reply: Reply, watch: Watch) -> Self {
        Self::new(Some(reply.clone()), Source::Watch(reply, Box::new(watch)))
    }

    fn new(reply: Option<Reply>, source: Source) -> Self {
        let cursor = Mutex::new(source.cursor());
        let source = AsyncMutex::new(Some(source));
        Self(Arc::new(Shared { source, reply, cursor, closed: surefoot::Cancel::new() }))
    }

    /// `None` at the end, and once closed. It may be dropped half-way, and called again after an
    /// error. After the end of a change feed's pass, the next call begins another.
    pub fn next(&self) -> Pending<Option<Item>> {
        let shared = self.0.clone();
        Box::pin(async move {
            let mut held = shared.source.lock().await;
            let Some(source) = held.as_mut() else { return Ok(None) };
            let item = {
                let (closed, next) = (pin!(shared.closed.cancelled()), pin!(source.next()));
                match select(closed, next).await {
                    Either::Left(_) => Ok(None),
                    Either::Right((item, _)) => item,
                }
            };
            shared.note_cursor(source);
            held.take_if(|_| shared.closed.is_cancelled());
            item
        })
    }

    /// The error for the latest event, or for the item at `index` of the latest page, which would
    /// not decode. `delivered` says whether the application has had the items before it. The
    /// cursor stays before it until `next` goes past it, with what is left of that page.
    pub fn reject(&self, index: u32, delivered: bool, message: &str) -> Error {
        let mut held = self.0.source.try_lock();
        let Some(source) = held.as_mut().and_then(|held| held.as_mut()) else {
            return self.error(ErrorKind::Decode, message);
        };
        let error = match source {
            Source::Pages(_, pages) => {
                parts::Pages::run(|| pages.reject(index as usize, delivered, message))
            }
            Source::Events(_, events, data) => parts::Streams::run(|| events.reject(data, message)),
            Source::Download(..) | Source::Watch(..) => self.error(ErrorKind::Decode, message),
        };
        self.0.note_cursor(source);
        error
    }

    /// Where pages or events would continue after the last that was given, as text to store.
    pub fn cursor(&self) -> Option<String> {
        self.0.cursor.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(Cursor::export)
    }

    /// The reply that began it. Pages have one each.
    pub fn reply(&self) -> Option<Reply> {
        self.0.reply.clone()
    }

    /// An error of the host's own. A write that the sequence answers was still applied.
    pub fn error(&self, kind: ErrorKind, message: &str) -> Error {
        match &self.0.reply {
            Some(reply) => reply.response().error(kind, message),
            None => Error::unsent(kind, message),
        }
    }

    /// Writes a download to a file, which appears only when it is whole. Returns its length.
    #[cfg(feature = "native")]
    pub fn save(&self, path: String) -> Pending<u64> {
        self.consume(|download| Box::pin(download.save(path)))
    }

    /// Reads the rest of a download, up to the limit on a buffered reply.
    pub fn bytes(&self) -> Pending<Bytes> {
        self.consume(|download| Box::pin(download.bytes()))
    }

    fn consume<T: 'static>(
        &self,
        how: impl FnOnce(Download) -> Pending<T> + MaybeSend + 'static,
    ) -> Pending<T> {
        let (sequence, shared) = (self.clone(), self.0.clone());
        Box::pin(async move {
            let source = shared.source.lock().await.take_if(|s| matches!(s, Source::Download(..)));
            let Some(Source::Download(_, download)) = source else {
                let message = "only an open download can be read whole or saved";
                return Err(sequence.error(ErrorKind::InvalidInput, message));
            };
            match select(pin!(shared.closed.cancelled()), how(*download)).await {
                Either::Left(_) => {
                    Err(sequence.error(ErrorKind::Cancelled, "the download was closed"))
                }
                Either::Right((result, _)) => result,
            }
        })
    }

    /// Releases the connection without waiting for a garbage collector, and ends whatever is
    /// waiting on it.
    pub fn close(&self) {
        self.0.closed.cancel();
        if let Some(mut source) = self.0.source.try_lock() {
            *source = None;
        }
    }
}

impl Shared {
    fn note_cursor(&self, source: &Source) {
        *self.cursor.lock().unwrap_or_else(PoisonError::into_inner) = source.cursor();
    }
}

impl Source {
    async fn next(&mut self) -> Result<Option<Item>, Error> {
        #[derive(Serialize)]
        struct PageInfo<'a> {
            last: bool,
            release: Option<&'a str>,
            cursor: String,
        }
        #[derive(Serialize)]
        struct EventInfo<'a> {
            name: &'a str,
            id: Option<&'a str>,
        }

        Ok(match self {
            Self::Pages(client, pages) => {
                parts::Pages::run_async(|| pages.next()).await?.map(|page| {
                    let (last, release, cursor) =
                        (page.is_last(), page.release(), page.cursor().export());
                    Item {
                        data: page.items_json(),
                        info: record::write(&PageInfo { last, release, cursor }),
                        reply: Reply::new(client, page.into_response()),
                    }
                })
            }
            Self::Events(reply, events, data) => {
                parts::Streams::run_async(|| events.next()).await?.map(|event| {
                    let info =
                        record::write(&EventInfo { name: &event.name, id: event.id.as_deref() });
                    *data = event.data.into();
                    Item { data: data.clone(), info, reply: reply.clone() }
                })
            }
            Self::Download(reply, download) => {
                let piece = parts::Downloads::run_async(|| download.next()).await?;
                piece.map(|data| Item { data, info: String::new(), reply: reply.clone() })
            }
            Self::Watch(reply, watch) => {
                let status = parts::Operations::run_async(|| watch.next()).await?;
                status.map(|status| parts::Operations::run(|| operation::item(&status, reply)))
            }
        })
    }

    fn cursor(&self) -> Option<Cursor> {
        match self {
            Self::Pages(_, pages) => Some(pages.cursor()),
            Self::Events(_, events, _) => Some(events.cursor()),
            Self::Download(..) | Self::Watch(..) => None,
        }
    }
}
