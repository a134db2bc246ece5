//! An HTTP/1.1 socket, driven by whoever is using it.
//!
//! hyper expects a task for each connection. Handing a request to that task, and its reply back,
//! costs more than the rest of a small call when they run on different threads, as in Python.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use http::{Request, Response};
use hyper::body::Incoming;
use hyper::client::conn::{TrySendError, http1};
use hyper_util::rt::TokioIo;

use super::body::Body;
use super::dial::Stream;
use crate::util::process;
use crate::util::sync::lock;

/// A connection that keeps waking itself yields after this many polls. tokio relies on that.
const MAX_ROUNDS: usize = 4;

pub(super) struct Http1 {
    sender: http1::SendRequest<Body>,
    /// `None` once it has closed.
    connection: Option<Box<http1::Connection<TokioIo<Stream>, Body>>>,
    relay: Arc<Relay>,
    /// The relay, as the one waker that hyper knows.
    waker: Waker,
    /// The process that opened it.
    process: u32,
}

/// Passes a wake on to the socket's present user. One that comes while the socket is being polled
/// is only noted, since hyper's two halves wake each other several times in each exchange.
#[derive(Default)]
struct Relay(Mutex<Wakes>);

#[derive(Default)]
struct Wakes {
    waiting: Option<Waker>,
    missed: bool,
}

impl Http1 {
    pub(super) async fn handshake(stream: Stream) -> hyper::Result<Self> {
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        let relay = Arc::<Relay>::default();
        let waker = Waker::from(relay.clone());
        let connection = Some(Box::new(connection));
        Ok(Self { sender, connection, relay, waker, process: process::id() })
    }

    /// The reply's body arrives only while [`drive`](Self::drive) is called.
    pub(super) fn send(
        &mut self,
        request: Request<Body>,
    ) -> impl Future<Output = Result<Response<Incoming>, TrySendError<Request<Body>>>> + use<> {
        self.sender.try_send_request(request)
    }

    /// Polls `step`, which waits for something on this socket, and does the I/O that it needs.
    pub(super) fn drive<T>(
        &mut self,
        waker: &Waker,
        mut step: impl FnMut(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        for _ in 0..MAX_ROUNDS {
            *lock(&self.relay.0) = Wakes::default();
            let cx = &mut Context::from_waker(&self.waker);
            if let Poll::Ready(value) = step(cx) {
                return Poll::Ready(value);
            }
            // hyper gives its error to the request or the body that it concerns.
            self.connection.take_if(|connection| Pin::new(connection).poll(cx).is_ready());
            if let Poll::Ready(value) = step(cx) {
                return Poll::Ready(value);
            }
            let mut wakes = lock(&self.relay.0);
            if !wakes.missed {
                wakes.waiting = Some(waker.clone());
                return Poll::Pending;
            }
        }
        waker.wake_by_ref();
        Poll::Pending
    }

    /// Finishes what is left of an exchange, and says whether the socket can take another. `waker`
    /// hears of any change.
    pub(super) fn poll_reusable(&mut self, waker: &Waker) -> Poll<bool> {
        let _ = self.drive(waker, |_| Poll::<()>::Pending);
        match self.connection {
            Some(_) if self.sender.is_ready() => Poll::Ready(true),
            Some(_) => Poll::Pending,
            None => Poll::Ready(false),
        }
    }
}

/// A forked child shares its parent's poller. If it dropped the socket, that would take it out of
/// the poller, and the parent would never hear of it again.
impl Drop for Http1 {
    fn drop(&mut self) {
        if self.process != process::id() {
            std::mem::forget(self.connection.take());
        }
    }
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let waiting = std::mem::replace(&mut *lock(&self.0), Wakes { waiting: None, missed: true });
        if let Some(waker) = waiting.waiting {
            waker.wake();
        }
    }
}
