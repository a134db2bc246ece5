//! Detects whether a request got its own HTTP/2 stream, so that an error is known to be about that
//! request.
//!
//! hyper opens a stream, checks the connection once more, and only then begins on the body. If a
//! GOAWAY comes just before that check, it fails the request whichever streams it names, though the
//! headers are queued and still leave. That error looks the same as the one for a stream that the
//! server did not take. Only the body tells them apart, by whether it has been polled.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use bytes::Bytes;
use http::header::CONTENT_LENGTH;
use http_body::{Frame, SizeHint};
use reqwest::{Body, Request};

#[derive(Clone, Default)]
pub(super) struct Handover(Arc<AtomicBool>);

impl Handover {
    /// For a request with neither a body nor a length, such as a GET, it never completes.
    pub(super) fn watch(request: &mut Request) -> Self {
        let handover = Self::default();
        if request.body().is_some() || request.headers().contains_key(CONTENT_LENGTH) {
            let body = request.body_mut().take().unwrap_or_else(|| Bytes::new().into());
            *request.body_mut() = Some(Body::wrap(Watched { body, handover: handover.clone() }));
        }
        handover
    }

    pub(super) fn is_complete(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

struct Watched {
    body: Body,
    handover: Handover,
}

impl http_body::Body for Watched {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<reqwest::Result<Frame<Bytes>>>> {
        self.handover.0.store(true, Ordering::SeqCst);
        Pin::new(&mut self.body).poll_frame(cx)
    }

    /// An empty body must be polled too.
    fn is_end_stream(&self) -> bool {
        self.handover.is_complete() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
