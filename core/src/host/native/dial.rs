//! Opens a socket: DNS and TCP, any proxy's tunnel, TLS, and HTTP's own handshake.

use std::error::Error;
use std::future::{Ready, ready};
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http::Uri;
use http::uri::Scheme;
use hyper::client::conn::http2;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tower_service::Service;

use super::connection::Socket;
use super::http1::Http1;
use super::proxy::{ProxyServer, bare_host};
use super::{NetworkSettings, tls};
use crate::Invalid;

/// Every retry shares one HTTP/2 connection, so a silently dead one has to be found out.
const PING_AFTER_SILENCE: Duration = Duration::from_secs(15);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
/// TCP does the same for HTTP/1.1, and keeps a quiet stream in the tables of gateways.
const PROBE_INTERVAL: Duration = Duration::from_secs(15);
const PROBES: u32 = 3;

pub(super) type BoxError = Box<dyn Error + Send + Sync>;
pub(super) type Stream = Box<dyn Io>;

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub(super) struct Dialler {
    tcp: HttpConnector,
    tls: TlsConnector,
    /// It offers no HTTP/2.
    proxy_tls: TlsConnector,
}

impl Dialler {
    pub(super) fn new(settings: &NetworkSettings, timeout: Duration) -> Result<Self, Invalid> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        // It is divided among a host's addresses, so that a dead one leaves time for the next.
        tcp.set_connect_timeout(Some(timeout));
        tcp.set_keepalive(Some(PROBE_INTERVAL));
        tcp.set_keepalive_interval(Some(PROBE_INTERVAL));
        tcp.set_keepalive_retries(Some(PROBES));
        #[cfg(any(target_os = "android", target_os = "linux"))]
        tcp.set_tcp_user_timeout(Some(2 * PROBE_INTERVAL));

        let tls = tls::configure(settings)?;
        let mut proxy_tls = tls.clone();
        proxy_tls.alpn_protocols.clear();
        Ok(Self { tcp, tls: Arc::new(tls).into(), proxy_tls: Arc::new(proxy_tls).into() })
    }

    pub(super) async fn dial(
        &self,
        target: &Uri,
        proxy: Option<Arc<ProxyServer>>,
    ) -> Result<Socket, BoxError> {
        let first_hop = proxy.as_ref().map_or(target, |proxy| &proxy.address);
        let mut stream: Stream =
            Box::new(self.tcp.clone().call(first_hop.clone()).await?.into_inner());
        if proxy.is_some() && is_https(first_hop) {
            stream = Box::new(secure(&self.proxy_tls, first_hop, stream).await?);
        }
        if !is_https(target) {
            return Ok(Socket::Http1(Http1::handshake(stream).await?, proxy));
        }
        if let Some(proxy) = proxy {
            let tunnel = Tunnel::new(proxy.address.clone(), Opened(Some(stream)));
            let mut tunnel = proxy.authorization.iter().cloned().fold(tunnel, Tunnel::with_auth);
            stream = tunnel.call(target.clone()).await?.into_inner();
        }
        let stream = Box::new(secure(&self.tls, target, stream).await?);
        if stream.get_ref().1.alpn_protocol() != Some(b"h2") {
            return Ok(Socket::Http1(Http1::handshake(stream).await?, None));
        }
        let (sender, connection) = http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .keep_alive_interval(PING_AFTER_SILENCE)
            .keep_alive_timeout(PING_TIMEOUT)
            .handshake(TokioIo::new(stream))
            .await?;
        tokio::spawn(connection);
        Ok(Socket::Http2(sender))
    }
}

pub(super) fn is_https(uri: &Uri) -> bool {
    uri.scheme() == Some(&Scheme::HTTPS)
}

async fn secure(
    tls: &TlsConnector,
    peer: &Uri,
    stream: Stream,
) -> Result<TlsStream<Stream>, BoxError> {
    let name = ServerName::try_from(bare_host(peer).to_owned())?;
    Ok(Box::pin(tls.connect(name, stream)).await?)
}

/// The connector that a [`Tunnel`] wants, for a stream that is open already.
struct Opened(Option<Stream>);

impl Service<Uri> for Opened {
    type Response = TokioIo<Stream>;
    type Error = io::Error;
    type Future = Ready<io::Result<TokioIo<Stream>>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        ready(self.0.take().map(TokioIo::new).ok_or(io::ErrorKind::NotConnected.into()))
    }
}
