//! A request's body, as hyper takes it.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, Method};
use http_body::{Frame, SizeHint};

use crate::host::transport::{HttpBody, TransportError};

pub(super) struct Body {
    content: HttpBody,
    /// It has neither content nor a length, as for a GET.
    is_absent: bool,
    pub progress: Arc<Progress>,
}

/// What became of a body after hyper took it.
#[derive(Default)]
pub(super) struct Progress {
    polled: AtomicBool,
    /// The error of the body's own stream, which HTTP/2 reports only as a reset.
    pub unreadable: OnceLock<String>,
}

impl Progress {
    /// Whether the request got its own HTTP/2 stream, so that an error is about that request. It
    /// never says so of one with no body.
    ///
    /// hyper opens a stream, checks the connection once more, and only then begins on the body. If
    /// a GOAWAY comes just before that check, it fails the request whichever streams it names,
    /// though the headers are queued and still leave. That error looks the same as the one for a
    /// stream that the server did not take.
    pub(super) fn has_stream(&self) -> bool {
        self.polled.load(Ordering::SeqCst)
    }
}

impl Body {
    /// Adds `Content-Length` where hyper would not.
    pub(super) fn new(content: HttpBody, method: &Method, headers: &mut HeaderMap) -> Self {
        let is_empty = matches!(&content, HttpBody::Bytes(bytes) if bytes.is_empty());
        let length = match content {
            HttpBody::Stream { length, .. } => length,
            // Some servers answer a write that has no length with 411.
            _ => matches!(*method, Method::POST | Method::PUT | Method::PATCH)
                .then_some(0)
                .filter(|_| is_empty),
        };
        if let Some(length) = length {
            headers.insert(CONTENT_LENGTH, length.into());
        }
        let is_absent = is_empty && !headers.contains_key(CONTENT_LENGTH);
        Self { content, is_absent, progress: Arc::default() }
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = TransportError;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, TransportError>>> {
        let Self { content, progress, .. } = self.get_mut();
        progress.polled.store(true, Ordering::SeqCst);
        let piece = match content {
            HttpBody::Bytes(bytes) => (!bytes.is_empty()).then(|| Ok(std::mem::take(bytes))),
            HttpBody::Stream { stream, .. } => ready!(stream.as_mut().poll_next(cx)),
        };
        if let Some(Err(error)) = &piece {
            progress.unreadable.get_or_init(|| error.message.clone());
        }
        Poll::Ready(piece.map(|piece| piece.map(Frame::data)))
    }

    /// An empty body must be polled too, for [`Progress::has_stream`].
    fn is_end_stream(&self) -> bool {
        let is_empty = matches!(&self.content, HttpBody::Bytes(bytes) if bytes.is_empty());
        self.is_absent || (is_empty && self.progress.has_stream())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.content {
            HttpBody::Bytes(bytes) => SizeHint::with_exact(bytes.len() as u64),
            HttpBody::Stream { .. } => SizeHint::default(),
        }
    }
}
