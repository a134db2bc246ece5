//! One connection: a reqwest client that is kept to one origin and one socket.
//!
//! reqwest can neither count its sockets nor close a chosen one. With a client for each, the
//! [pool](super::pool) can do both, and a client whose socket has died still reconnects by itself.

use std::error::Error;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use hyper_util::client::legacy::connect;
use reqwest::{Client, ClientBuilder};
use tokio::time::Instant;
use tower_service::Service;

use super::connecting::Watched;
use crate::Invalid;
use crate::host::platform::BoxFuture;
use crate::util::sync::lock;

/// Another task makes a socket ready for reuse, a moment after its reply has been read.
const HANDOVER: Duration = Duration::from_millis(25);

type BoxError = Box<dyn Error + Send + Sync>;

tokio::task_local! {
    /// Set while a request is polled. hyper moves a connect that its request no longer needs to a
    /// task of its own, where this is unset.
    static IN_REQUEST: ();
}

#[derive(Default)]
pub(super) struct Connection {
    client: OnceLock<Result<Client, Invalid>>,
    socket: Arc<Socket>,
}

#[derive(Default)]
struct Socket {
    /// Held while connecting, so that the requests on a dead HTTP/2 connection open one new one.
    dialling: tokio::sync::Mutex<()>,
    is_http2: Mutex<Option<bool>>,
    freed: Mutex<Option<Instant>>,
}

impl Connection {
    pub(super) fn client(
        &self,
        configure: impl FnOnce() -> Result<ClientBuilder, Invalid>,
    ) -> Result<&Client, &Invalid> {
        let build = || {
            let socket = self.socket.clone();
            let layer = move |inner| Watched(Dialler { inner, socket: socket.clone() });
            let builder = configure()?.pool_max_idle_per_host(1);
            let built = builder.connector_layer(tower_layer::layer_fn(layer)).build();
            built.map_err(|error| Invalid(format!("HTTP cannot be set up: {error}")))
        };
        self.client.get_or_init(build).as_ref()
    }

    /// `None` until it has connected.
    pub(super) fn is_http2(&self) -> Option<bool> {
        *lock(&self.socket.is_http2)
    }

    /// Notes that a reply has been read, and that the socket stays open.
    pub(super) fn mark_freed(&self) {
        *lock(&self.socket.freed) = Some(Instant::now());
    }

    /// Drives a request of this connection's client, and calls `connected` if it opens the first
    /// socket.
    pub(super) async fn drive<F: Future>(&self, request: F, connected: impl FnOnce()) -> F::Output {
        let mut connected = self.is_http2().is_none().then_some(connected);
        let mut request = pin!(IN_REQUEST.scope((), request));
        poll_fn(|cx| {
            let poll = request.as_mut().poll(cx);
            if let Some(connected) = connected.take_if(|_| self.is_http2().is_some()) {
                connected();
            }
            poll
        })
        .await
    }
}

impl Socket {
    /// Waits until opening a socket would not make it the second.
    async fn wait_to_dial(&self) -> tokio::sync::MutexGuard<'_, ()> {
        let freed = *lock(&self.freed);
        match freed.filter(|freed| freed.elapsed() < HANDOVER) {
            Some(freed) => tokio::time::sleep_until(freed + HANDOVER).await,
            // The socket that this one replaces is closed by another task.
            None => tokio::task::yield_now().await,
        }
        self.dialling.lock().await
    }
}

/// A connector that opens a socket only for a request that has found none to reuse.
#[derive(Clone)]
struct Dialler<S> {
    inner: S,
    socket: Arc<Socket>,
}

impl<S, R> Service<R> for Dialler<S>
where
    S: Service<R, Error = BoxError, Future: Send> + Clone + Send + 'static,
    S::Response: connect::Connection,
    R: Send + 'static,
{
    type Response = S::Response;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<S::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, destination: R) -> Self::Future {
        let Self { mut inner, socket } = self.clone();
        Box::pin(async move {
            let mut waiting = pin!(socket.wait_to_dial());
            let _dialling = poll_fn(|cx| match IN_REQUEST.try_with(|()| ()) {
                Ok(()) => waiting.as_mut().poll(cx).map(Ok),
                Err(_) => Poll::Ready(Err("the request has found a connection")),
            })
            .await?;
            poll_fn(|cx| inner.poll_ready(cx)).await?;
            let stream = inner.call(destination).await?;
            *lock(&socket.is_http2) =
                Some(connect::Connection::connected(&stream).is_negotiated_h2());
            Ok(stream)
        })
    }
}
