//! One HTTP exchange, on a connection of hyper's. Nothing here retries or follows a redirect.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http::header::{ACCEPT, HOST, PROXY_AUTHORIZATION};
use http::{HeaderValue, Request, Response, Uri};
use http_body::Body as _;
use hyper::body::Incoming;
use hyper::client::conn::TrySendError;

use super::body::Body;
use super::connection::Socket;
use super::dial::{BoxError, Dialler, is_https};
use super::pool::{Destination, Lease, Pool};
use super::proxy::{Proxies, ProxyServer};
use super::{NetworkSettings, coding, failure};
use crate::Invalid;
use crate::host::platform::BoxFuture;
use crate::host::transport::{
    ByteStream, Connecting, HttpRequest, HttpResponse, Transport, TransportError,
    TransportErrorKind,
};
use crate::util::process::PerProcess;

/// A timeout is added to the present moment, which must not overflow.
const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// Parts of the media types that mark a reply as a stream of events.
const STREAM_TYPES: [&str; 4] = ["event-stream", "ndjson", "jsonl", "json-seq"];

/// A pool of HTTP/1.1 and HTTP/2 connections, shared by its clones. It runs on tokio. A forked
/// child gets a pool of its own, and never touches its parent's sockets.
#[derive(Clone)]
pub struct NativeTransport(Arc<Inner>);

struct Inner {
    settings: NetworkSettings,
    network: PerProcess<Result<Network, Invalid>>,
}

struct Network {
    connect_timeout: Duration,
    idle_timeout: Duration,
    http2: bool,
    proxies: Proxies,
    dialler: Dialler,
    pool: Pool,
}

impl NativeTransport {
    /// Checks the settings. It touches neither the network nor the disk.
    pub fn new(settings: NetworkSettings) -> Result<Self, Invalid> {
        let network = PerProcess::new(Ok(Network::new(&settings)?));
        Ok(Self(Arc::new(Inner { settings, network })))
    }
}

impl Transport for NativeTransport {
    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        let HttpRequest { method, url, mut headers, body, connecting, .. } = request;
        let asked = coding::offer(&mut headers);
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        let mut request = Request::new(Body::new(body, &method, &mut headers));
        (*request.method_mut(), *request.headers_mut()) = (method, headers);
        // Until a socket takes it, so that the future stays small while it waits for the reply.
        let request = Box::new(request);
        Box::pin(async move {
            let network = self.0.network.get_or(|| Network::new(&self.0.settings));
            let network = network.as_ref().map_err(|Invalid(why)| not_sent(why))?;
            let reply = network.exchange(url, request, &connecting).await?;
            Ok(coding::decode(reply, asked.as_ref()))
        })
    }
}

impl std::fmt::Debug for NativeTransport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("NativeTransport").finish_non_exhaustive()
    }
}

impl Network {
    fn new(settings: &NetworkSettings) -> Result<Self, Invalid> {
        if settings.max_connections == Some(0) {
            return Err(Invalid("`max_connections` must be at least 1".into()));
        }
        let connect_timeout = settings.connect_timeout.min(MAX_TIMEOUT);
        Ok(Self {
            connect_timeout,
            idle_timeout: settings.idle_connection_timeout.min(MAX_TIMEOUT),
            http2: settings.http2,
            proxies: Proxies::new(&settings.proxy)?,
            dialler: Dialler::new(settings, connect_timeout)?,
            pool: Pool::new(settings.max_connections, settings.max_idle_connections),
        })
    }

    async fn exchange(
        &self,
        url: String,
        mut request: Box<Request<Body>>,
        connecting: &Connecting,
    ) -> Result<HttpResponse, TransportError> {
        let (target, origin) = parse(url)?;
        let accepts = request.headers().get_all(ACCEPT).into_iter();
        let is_stream = accepts.filter_map(|value| value.to_str().ok()).any(|accept| {
            let accept = accept.to_ascii_lowercase();
            STREAM_TYPES.iter().any(|part| accept.contains(part))
        });
        let offers_http2 = self.http2 && is_https(&target);
        let progress = request.body().progress.clone();

        connecting.set(true);
        let mut lease = self.pool.lease(Destination { origin, is_stream, offers_http2 }).await;
        lease.reusable = false;
        loop {
            let (mut socket, is_new) = match lease.connection.reuse().await {
                Some(socket) => (socket, false),
                None => Box::pin(self.connect(&lease, &target)).await?,
            };
            connecting.set(false);
            let mut error = match send(&mut socket, request, &target).await {
                Ok(reply) => return Ok(self.receive(reply, socket, lease)),
                Err(error) => error,
            };
            // hyper gives back a request of which it has written nothing.
            request = match error.take_message() {
                Some(unsent) if !is_new => Box::new(unsent),
                unsent => {
                    return Err(failure::before_reply(error.error(), unsent.is_some(), &progress));
                }
            };
            connecting.set(true);
        }
    }

    /// Returns a socket, and whether it was opened for this request.
    async fn connect(&self, lease: &Lease, target: &Uri) -> Result<(Socket, bool), TransportError> {
        let proxy = self.proxies.find(target).map_err(|Invalid(why)| not_sent(&why))?;
        let connecting = async {
            let _dialling = lease.connection.dialling.lock().await;
            if let Some(socket) = lease.connection.reuse().await {
                return Ok((socket, false));
            }
            // The socket that this one replaces may be closed by another task.
            tokio::task::yield_now().await;
            let socket = self.dialler.dial(target, proxy.clone()).await?;
            lease.connection.opened(&socket, self.idle_timeout);
            lease.connected();
            Ok::<_, BoxError>((socket, true))
        };
        let connected = tokio::time::timeout(self.connect_timeout, connecting).await;
        connected
            .unwrap_or_else(|_| Err("the operation timed out".into()))
            .map_err(|error| failure::while_connecting(&*error, proxy.as_deref()))
    }

    fn receive(&self, reply: Response<Incoming>, socket: Socket, lease: Lease) -> HttpResponse {
        let (head, body) = reply.into_parts();
        let body = leased_body(body, socket, lease, self.idle_timeout);
        HttpResponse { status: head.status.as_u16(), headers: head.headers, body }
    }
}

/// The URL, and its origin.
fn parse(url: String) -> Result<(Uri, Arc<str>), TransportError> {
    let url = Uri::from_maybe_shared(Bytes::from(url));
    let url = url.map_err(|error| not_sent(&format!("the URL is invalid: {error}")))?;
    let origin = match (url.scheme_str(), url.authority().map(|host| host.as_str())) {
        (Some(scheme @ ("http" | "https")), Some(host)) if !host.contains('@') => {
            [scheme, "://", host].concat()
        }
        _ => return Err(not_sent("the URL must be `http` or `https`, with no user name")),
    };
    Ok((url, origin.into()))
}

async fn send(
    socket: &mut Socket,
    mut request: Box<Request<Body>>,
    target: &Uri,
) -> Result<Response<Incoming>, TrySendError<Request<Body>>> {
    match socket {
        Socket::Http1(http1, proxy) => {
            address(&mut request, target, proxy.as_deref());
            let mut reply = pin!(http1.send(*request));
            poll_fn(|cx| http1.drive(cx.waker(), |cx| reply.as_mut().poll(cx))).await
        }
        Socket::Http2(sender) => {
            *request.uri_mut() = target.clone();
            pin!(sender.try_send_request(*request)).await
        }
    }
}

/// HTTP/1.1 names the host in a header, and gives a whole URL only to a proxy.
fn address(request: &mut Request<Body>, target: &Uri, proxy: Option<&ProxyServer>) {
    if let Some(host) = target.authority().and_then(|host| host.as_str().try_into().ok()) {
        request.headers_mut().entry(HOST).or_insert(host);
    }
    if let Some(authorization) = proxy.and_then(|proxy| proxy.authorization.clone()) {
        request.headers_mut().entry(PROXY_AUTHORIZATION).or_insert(authorization);
    }
    *request.uri_mut() = match proxy {
        Some(_) => target.clone(),
        None => target.path_and_query().cloned().map(Uri::from).unwrap_or_default(),
    };
}

/// A reply's body, which gives its connection back when it ends or is dropped.
fn leased_body(mut body: Incoming, socket: Socket, lease: Lease, idle: Duration) -> ByteStream {
    let finish = move |(socket, mut lease): (Socket, Lease)| {
        lease.reusable = matches!(socket, Socket::Http1(..)) && lease.connection.keep(socket, idle);
    };
    // The body of a redirect is never read.
    if body.is_end_stream() {
        finish((socket, lease));
        return Box::pin(stream::empty());
    }
    let mut open = Some((socket, lease));
    Box::pin(stream::poll_fn(move |cx| {
        loop {
            let frame = ready!(match &mut open {
                Some((Socket::Http1(http1, _), _)) => {
                    http1.drive(cx.waker(), |cx| Pin::new(&mut body).poll_frame(cx))
                }
                Some(_) => Pin::new(&mut body).poll_frame(cx),
                None => Poll::Ready(None),
            });
            match frame.map(|frame| frame.map(|frame| frame.into_data())) {
                Some(Ok(Ok(piece))) => return Poll::Ready(Some(Ok(piece))),
                Some(Ok(Err(_trailers))) => {}
                Some(Err(error)) => {
                    open = None;
                    return Poll::Ready(Some(Err(failure::during_reply(&error))));
                }
                None => {
                    open.take().into_iter().for_each(finish);
                    return Poll::Ready(None);
                }
            }
        }
    }))
}

fn not_sent(message: &str) -> TransportError {
    TransportError::new(TransportErrorKind::NotSent, message)
}
