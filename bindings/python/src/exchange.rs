//! One HTTP exchange that Python makes, on a thread or in a task of its own.
//!
//! The core gives an exchange up by dropping it, perhaps with a lock held, so no Python may run
//! then. Python finds out when it next reports something, or because its socket has been shut down.

use std::net::{Shutdown, TcpStream};
use std::pin::pin;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::{Either, poll_fn, select};
use futures_util::{StreamExt, stream};
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, HeaderName, HeaderValue};
use pyo3::prelude::*;
use surefoot_bridge::Cancel;
use surefoot_bridge::core::transport::{
    ByteStream, Connecting, HttpBody, HttpRequest, HttpResponse, TransportError, TransportErrorKind,
};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use crate::callbacks::{CallbackQueue, Function};
use crate::loop_waker::adopt;
use crate::runtime::lock;
use crate::task::Task;

/// Python's end.
#[pyclass(frozen, module = "surefoot._native")]
pub struct Exchange {
    #[pyo3(get)]
    method: String,
    #[pyo3(get)]
    url: String,
    #[pyo3(get)]
    headers: Vec<(Bytes, Bytes)>,
    /// `None` if it comes in pieces, from `read`.
    #[pyo3(get)]
    body: Option<Bytes>,
    #[pyo3(get)]
    cross_origin: bool,
    /// It is let go once called, since it keeps a pool of connections open.
    begin: Mutex<Option<Function>>,
    parts: mpsc::UnboundedSender<Part>,
    link: Arc<Link>,
}

/// The core's end. Dropping it abandons the exchange.
pub struct Incoming {
    parts: mpsc::UnboundedReceiver<Part>,
    link: Arc<Link>,
    _place: OwnedSemaphorePermit,
}

/// The two ends may be on two threads at once.
struct Link {
    connecting: Connecting,
    abandoned: Cancel,
    upload: Mutex<Option<ByteStream>>,
    /// Why the upload could not be read. httpx would report that as something else.
    unreadable: Mutex<Option<TransportError>>,
    /// Its lock also makes `proceed` and giving up exclude each other. Otherwise the core could
    /// give up on a request as unsent just after Python was told to send it.
    socket: Mutex<Option<TcpStream>>,
}

enum Part {
    Head(u16, HeaderMap),
    /// The sender tells Python that it has been taken, so that little is read ahead.
    Piece(Bytes, oneshot::Sender<()>),
    End,
    Failure(TransportError, Option<Py<PyAny>>),
}

impl Exchange {
    pub fn open(
        request: HttpRequest,
        begin: Function,
        place: OwnedSemaphorePermit,
    ) -> (Self, Incoming) {
        let HttpRequest { method, url, mut headers, body, connecting, cross_origin } = request;
        let (body, upload) = match body {
            HttpBody::Bytes(bytes) => (Some(bytes), None),
            HttpBody::Stream { length, stream } => {
                headers.extend(length.map(|length| (CONTENT_LENGTH, length.into())));
                (None, Some(stream))
            }
        };
        let copy = Bytes::copy_from_slice;
        let headers = headers.iter().map(|(n, v)| (copy(n.as_ref()), copy(v.as_bytes()))).collect();
        let link = Arc::new(Link {
            connecting,
            abandoned: Cancel::new(),
            upload: Mutex::new(upload),
            unreadable: Mutex::default(),
            socket: Mutex::default(),
        });
        let (sender, receiver) = mpsc::unbounded_channel();
        let incoming = Incoming { parts: receiver, link: link.clone(), _place: place };
        let (method, begin) = (method.to_string(), Mutex::new(Some(begin)));
        (Self { method, url, headers, body, cross_origin, begin, parts: sender, link }, incoming)
    }

    fn report(&self, part: Part) {
        // This fails only if the core has given up.
        let _ = self.parts.send(part);
    }
}

#[pymethods]
impl Exchange {
    /// It is queued for the caller as a listener is.
    fn __call__(this: &Bound<'_, Self>) -> PyResult<()> {
        let begin = lock(&this.get().begin).take();
        if let Some(begin) = begin.filter(|_| !this.get().link.abandoned.is_cancelled()) {
            begin.call1(this.py(), (this,))?;
        }
        Ok(())
    }

    /// Says whether the request is certainly still unsent. False if it must go no further.
    fn proceed(&self, is_unsent: bool) -> bool {
        let _alone = lock(&self.link.socket);
        let is_wanted = !self.link.abandoned.is_cancelled();
        if is_wanted {
            self.link.connecting.set(is_unsent);
        }
        is_wanted
    }

    /// Takes over a duplicate of the exchange's socket, to shut down if the core gives up.
    fn hold(&self, socket: Option<u64>) {
        *lock(&self.link.socket) = socket.map(adopt);
    }

    /// The next piece of the body, which is empty at its end. `None` if there will be no end.
    fn read(&self) -> PyResult<Task> {
        let link = self.link.clone();
        Task::new(Box::pin(async move { Ok(link.next_piece().await) }), |piece| piece)
    }

    /// A field that HTTP does not allow is left out, as it cannot be one that the core reads.
    fn reply(&self, status: u16, headers: Vec<(Bytes, Bytes)>) {
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            let field = (HeaderName::from_bytes(&name), HeaderValue::from_bytes(&value));
            if let (Ok(name), Ok(value)) = field {
                drop(map.try_append(name, value));
            }
        }
        self.report(Part::Head(status, map));
    }

    /// Ends when the core has taken the piece, or with false if it has given up.
    fn write(&self, piece: Bytes) -> PyResult<Task> {
        let (sender, taken) = oneshot::channel();
        self.report(Part::Piece(piece, sender));
        Task::new(Box::pin(async move { Ok(taken.await.is_ok()) }), |is_taken| is_taken)
    }

    fn finish(&self) {
        self.report(Part::End);
    }

    /// `cause` becomes that of the call's error.
    fn fail(&self, kind: &str, message: &str, cause: Option<Py<PyAny>>) {
        let kind = match kind {
            "not_sent" => TransportErrorKind::NotSent,
            "certificate" => TransportErrorKind::Certificate,
            "aborted" => TransportErrorKind::Aborted,
            _ => TransportErrorKind::Broken,
        };
        self.report(match lock(&self.link.unreadable).take() {
            Some(error) => Part::Failure(error, None),
            None => Part::Failure(TransportError::new(kind, message), cause),
        });
    }

    /// Ends when the core gives up.
    fn abandoned(&self) -> PyResult<Task> {
        let abandoned = self.link.abandoned.clone();
        let wait = async move {
            abandoned.cancelled().await;
            Ok(())
        };
        Task::new(Box::pin(wait), |()| None::<bool>)
    }
}

impl Link {
    async fn next_piece(&self) -> Option<Bytes> {
        let mut upload = lock(&self.upload).take()?;
        let piece = loop {
            // Progress is for the caller to hear of, not for whoever makes the exchange.
            let next = poll_fn(|cx| CallbackQueue::with_none(|| upload.poll_next_unpin(cx)));
            match select(pin!(self.abandoned.cancelled()), next).await {
                Either::Left(_) => return None,
                Either::Right((None, _)) => return Some(Bytes::new()),
                Either::Right((Some(Ok(piece)), _)) if piece.is_empty() => {}
                Either::Right((Some(Ok(piece)), _)) => break piece,
                Either::Right((Some(Err(error)), _)) => {
                    *lock(&self.unreadable) = Some(error);
                    return None;
                }
            }
        };
        *lock(&self.upload) = Some(upload);
        Some(piece)
    }
}

impl Incoming {
    pub async fn head(mut self) -> Result<HttpResponse, TransportError> {
        let (status, headers) = match self.parts.recv().await {
            Some(Part::Head(status, headers)) => (status, headers),
            other => return Err(self.failure(other)),
        };
        let body = stream::try_unfold(self, async |mut this| match this.parts.recv().await {
            Some(Part::Piece(piece, taken)) => {
                let _ = taken.send(());
                Ok(Some((piece, this)))
            }
            Some(Part::End) => Ok(None),
            other => Err(this.failure(other)),
        });
        Ok(HttpResponse { status, headers, body: Box::pin(body.fuse()) })
    }

    fn failure(&self, part: Option<Part>) -> TransportError {
        if let Some(Part::Failure(error, cause)) = part {
            if let Some(callbacks) = CallbackQueue::current() {
                callbacks.set_cause(cause);
            }
            return error;
        }
        let kind = match self.link.connecting.get() {
            true => TransportErrorKind::NotSent,
            false => TransportErrorKind::Broken,
        };
        TransportError::new(kind, "the request was interrupted")
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        let mut socket = lock(&self.link.socket);
        self.link.abandoned.cancel();
        if let Some(socket) = socket.take() {
            // The server may have closed it already.
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}
