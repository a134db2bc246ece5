//! One of the pool's connections: a socket to one origin, which is replaced when it dies.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Poll, Waker};
use std::time::Duration;

use hyper::client::conn::http2;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep_until};

use super::body::Body;
use super::http1::Http1;
use super::proxy::ProxyServer;
use crate::util::sync::lock;

/// After this long unused, a socket may have been closed without the runtime's having looked.
const QUIET: Duration = Duration::from_millis(10);

pub(super) enum Socket {
    /// If it leads to a proxy that forwards plain requests, it has that too.
    Http1(Http1, Option<Arc<ProxyServer>>),
    Http2(http2::SendRequest<Body>),
}

#[derive(Default)]
pub(super) struct Connection {
    state: Mutex<State>,
    /// Held while connecting, so that the requests on a dead HTTP/2 socket open one new one.
    pub dialling: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// An HTTP/1.1 socket is here only between requests.
    kept: Option<Kept>,
    is_http2: Option<bool>,
    /// Wakes the task that closes an idle socket, if there is one.
    watcher: Option<Waker>,
}

struct Kept {
    socket: Socket,
    last_used: Instant,
    idle_timeout: Duration,
}

impl Connection {
    /// `None` until it has connected.
    pub(super) fn is_http2(&self) -> Option<bool> {
        lock(&self.state).is_http2
    }

    /// The socket, if it can take a request.
    pub(super) async fn reuse(&self) -> Option<Socket> {
        // A runtime that runs only during calls must first catch up with the network.
        if lock(&self.state).kept.as_ref()?.last_used.elapsed() > QUIET {
            tokio::task::yield_now().await;
        }
        let (mut state, now) = (lock(&self.state), Instant::now());
        let mut kept = state.kept.take().filter(|kept| now < kept.expiry())?;
        if !kept.is_open(Waker::noop()) {
            return None;
        }
        if let Socket::Http2(sender) = &kept.socket {
            let socket = Socket::Http2(sender.clone());
            state.kept = Some(Kept { socket, last_used: now, ..kept });
        }
        Some(kept.socket)
    }

    /// Takes note of a new socket, and shares it if it is HTTP/2.
    pub(super) fn opened(self: &Arc<Self>, socket: &Socket, idle_timeout: Duration) {
        lock(&self.state).is_http2 = Some(matches!(socket, Socket::Http2(_)));
        if let Socket::Http2(sender) = socket {
            self.keep(Socket::Http2(sender.clone()), idle_timeout);
        }
    }

    /// Keeps the socket for later requests, and says whether it could.
    pub(super) fn keep(self: &Arc<Self>, mut socket: Socket, idle_timeout: Duration) -> bool {
        let mut state = lock(&self.state);
        if let Socket::Http1(http1, _) = &mut socket {
            match http1.poll_reusable(state.watcher.as_ref().unwrap_or(Waker::noop())) {
                Poll::Ready(true) => {}
                Poll::Ready(false) => return false,
                // A server may answer before it has read the request's body, and still want it.
                Poll::Pending => {
                    spawn(poll_fn(move |cx| match &mut socket {
                        Socket::Http1(http1, _) => http1.poll_reusable(cx.waker()).map(drop),
                        Socket::Http2(_) => Poll::Ready(()),
                    }));
                    return false;
                }
            }
        }
        state.kept = Some(Kept { socket, last_used: Instant::now(), idle_timeout });
        if state.watcher.is_none() {
            state.watcher = Some(Waker::noop().clone());
            drop(state);
            spawn(watch(Watched(Arc::downgrade(self))));
        }
        true
    }
}

impl Kept {
    fn expiry(&self) -> Instant {
        self.last_used + self.idle_timeout
    }

    fn is_open(&mut self, waker: &Waker) -> bool {
        match &mut self.socket {
            Socket::Http1(http1, _) => http1.poll_reusable(waker) == Poll::Ready(true),
            Socket::Http2(sender) => !sender.is_closed(),
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.watcher.take().into_iter().for_each(Waker::wake);
    }
}

/// The connection of a [`watch`] that has not ended.
struct Watched(Weak<Connection>);

/// If the runtime ends first, nothing else would close the socket, or start another watch.
impl Drop for Watched {
    fn drop(&mut self) {
        if let Some(connection) = self.0.upgrade() {
            let mut state = lock(&connection.state);
            (state.kept, state.watcher) = (None, None);
        }
    }
}

/// Closes the kept socket when the server does, or when it has been idle for too long. It ends
/// when it finds none, so a socket that is in steady use wakes it once in each idle timeout.
async fn watch(mut watched: Watched) {
    let mut timer = pin!(sleep_until(Instant::now()));
    poll_fn(|cx| {
        let Some(connection) = watched.0.upgrade() else { return Poll::Ready(()) };
        let mut state = lock(&connection.state);
        state.kept.take_if(|kept| {
            timer.as_mut().reset(kept.expiry());
            timer.as_mut().poll(cx).is_ready() || !kept.is_open(cx.waker())
        });
        state.watcher = state.kept.as_ref().map(|_| cx.waker().clone());
        if state.watcher.is_some() { Poll::Pending } else { Poll::Ready(()) }
    })
    .await;
    watched.0 = Weak::new();
}

/// The end of a reply may be read where there is no runtime, and then the work is left undone.
fn spawn(work: impl Future<Output = ()> + Send + 'static) {
    if let Ok(runtime) = Handle::try_current() {
        runtime.spawn(work);
    }
}
