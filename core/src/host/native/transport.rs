//! HTTP by reqwest, with its retries and redirects switched off.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::task::{Poll, ready};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::{ACCEPT, CONNECTION, CONTENT_LENGTH};
use http::{HeaderMap, HeaderName, Method, Version};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Body, Client, ClientBuilder, Request, Response, Url};

use super::handover::Handover;
use super::pool::{Destination, Lease, Pool};
use super::{NetworkSettings, Proxy, coding, connecting, failure, tls};
use crate::Invalid;
use crate::host::platform::BoxFuture;
use crate::host::transport::{
    ByteStream, HttpBody, HttpRequest, HttpResponse, Transport, TransportError, TransportErrorKind,
};
use crate::util::process::PerProcess;

/// Every retry shares one HTTP/2 connection, so a silently dead one has to be found out.
const PING_AFTER_SILENCE: Duration = Duration::from_secs(15);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
/// hyper adds the idle timeout to the present moment, which must not overflow.
const MAX_IDLE: Duration = Duration::from_secs(365 * 24 * 60 * 60);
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
    settings: NetworkSettings,
    tls: rustls::ClientConfig,
    /// The proxies that the environment named when the client was made.
    environment: Matcher,
    pool: Pool,
}

impl NativeTransport {
    /// Checks the settings. It touches neither the network nor the disk.
    pub fn new(settings: NetworkSettings) -> Result<Self, Invalid> {
        let network = PerProcess::new(Ok(Network::new(&settings)?));
        Ok(Self(Arc::new(Inner { settings, network })))
    }
}

impl Network {
    fn new(settings: &NetworkSettings) -> Result<Self, Invalid> {
        if settings.max_connections == Some(0) {
            return Err(Invalid("`max_connections` must be at least 1".into()));
        }
        if let Proxy::Url(url) = &settings.proxy {
            proxy(url)?;
        }
        Ok(Self {
            settings: settings.clone(),
            tls: tls::configure(settings)?,
            environment: Matcher::from_env(),
            pool: Pool::new(settings.max_connections, settings.max_idle_connections),
        })
    }

    /// The settings of a connection to the origin of `url`.
    fn configure(&self, url: &Url) -> Result<ClientBuilder, Invalid> {
        let builder = Client::builder()
            .tls_backend_preconfigured(self.tls.clone())
            .retry(reqwest::retry::never())
            .redirect(reqwest::redirect::Policy::none())
            // Another crate in the application may have switched these features on.
            .no_gzip()
            .no_deflate()
            .no_brotli()
            .no_zstd()
            .connect_timeout(self.settings.connect_timeout)
            .pool_idle_timeout(self.settings.idle_connection_timeout.min(MAX_IDLE))
            .http2_keep_alive_interval(PING_AFTER_SILENCE)
            .http2_keep_alive_timeout(PING_TIMEOUT);
        let proxy = match &self.settings.proxy {
            Proxy::Url(url) => Some(proxy(url)?),
            Proxy::Environment if !is_loopback(url) => self.proxy_from_environment(url)?,
            Proxy::Environment | Proxy::Direct => None,
        };
        Ok(proxy.into_iter().fold(builder.no_proxy(), ClientBuilder::proxy))
    }

    fn proxy_from_environment(&self, url: &Url) -> Result<Option<reqwest::Proxy>, Invalid> {
        let origin = url.origin().ascii_serialization().parse().ok();
        let Some(found) = origin.and_then(|origin| self.environment.intercept(&origin)) else {
            return Ok(None);
        };
        let proxy = proxy(&found.uri().to_string())?;
        Ok(Some(found.basic_auth().cloned().into_iter().fold(proxy, |p, a| p.custom_http_auth(a))))
    }

    async fn exchange(&self, request: HttpRequest) -> Result<HttpResponse, TransportError> {
        let url = Url::parse(&request.url)
            .map_err(|error| not_sent(format!("the URL is invalid: {error}")))?;
        request.connecting.set(true);
        let destination = Destination {
            origin: url.origin().ascii_serialization().into(),
            is_stream: mentions(&request.headers, ACCEPT, &STREAM_TYPES),
            offers_http2: self.settings.http2 && url.scheme() == "https",
        };
        let mut lease = self.pool.lease(destination).await;
        lease.reusable = false;
        let client = lease.connection.client(|| self.configure(&url));
        let client = client.map_err(|Invalid(why)| not_sent(why))?;

        let keeps_open = !self.settings.idle_connection_timeout.is_zero()
            && !mentions(&request.headers, CONNECTION, &["close"]);
        let mut outgoing = Request::new(request.method, url);
        *outgoing.headers_mut() = request.headers;
        let unreadable = attach(&mut outgoing, request.body);
        let handover = Handover::watch(&mut outgoing);

        let sending = connecting::watch(client.execute(outgoing), &request.connecting);
        match lease.connection.drive(sending, || lease.connected()).await {
            Ok(mut reply) => {
                let keeps_open = keeps_open
                    && reply.version() >= Version::HTTP_11
                    && !mentions(reply.headers(), CONNECTION, &["close"]);
                Ok(HttpResponse {
                    status: reply.status().as_u16(),
                    headers: std::mem::take(reply.headers_mut()),
                    body: leased_body(reply, lease, keeps_open),
                })
            }
            Err(error) => Err(match unreadable.as_deref().and_then(OnceLock::get) {
                Some(message) => TransportError::new(TransportErrorKind::Source, message),
                None => failure::before_reply(error, &handover),
            }),
        }
    }
}

impl Transport for NativeTransport {
    fn send(
        &self,
        mut request: HttpRequest,
    ) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        let asked = coding::offer(&mut request.headers);
        Box::pin(async move {
            match self.0.network.get_or(|| Network::new(&self.0.settings)) {
                Ok(network) => Ok(coding::decode(network.exchange(request).await?, asked.as_ref())),
                Err(Invalid(why)) => Err(not_sent(why)),
            }
        })
    }
}

impl std::fmt::Debug for NativeTransport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("NativeTransport").finish_non_exhaustive()
    }
}

fn not_sent(message: impl Into<String>) -> TransportError {
    TransportError::new(TransportErrorKind::NotSent, message)
}

fn mentions(headers: &HeaderMap, name: HeaderName, words: &[&str]) -> bool {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.map(str::to_ascii_lowercase).any(|value| words.iter().any(|word| value.contains(word)))
}

/// A reply's body, which gives its connection back when it ends or is dropped.
fn leased_body(reply: Response, lease: Lease, keeps_open: bool) -> ByteStream {
    let finish = move |mut lease: Lease| {
        lease.reusable = keeps_open;
        if keeps_open {
            lease.connection.mark_freed();
        }
    };
    // The body of a redirect is never read.
    if reply.content_length() == Some(0) {
        finish(lease);
        return Box::pin(stream::empty());
    }
    let (mut body, mut lease) = (Box::pin(reply.bytes_stream()), Some(lease));
    Box::pin(stream::poll_fn(move |cx| {
        let piece = ready!(body.poll_next_unpin(cx));
        match piece {
            Some(Ok(_)) => {}
            Some(Err(_)) => lease = None,
            None => lease.take().into_iter().for_each(finish),
        }
        Poll::Ready(piece.map(|piece| piece.map_err(failure::during_reply)))
    }))
}

fn proxy(url: &str) -> Result<reqwest::Proxy, Invalid> {
    Url::parse(url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .and_then(|url| reqwest::Proxy::all(url).ok())
        .ok_or_else(|| {
            Invalid("the proxy must be a URL like http://user:password@host:3128".into())
        })
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => host == "localhost",
    }
}

/// Sets the body. For a stream it returns where the stream's own error will be found, since
/// HTTP/2 reports that only as a reset.
fn attach(request: &mut Request, body: HttpBody) -> Option<Arc<OnceLock<String>>> {
    match body {
        HttpBody::Bytes(bytes) if bytes.is_empty() => {
            // hyper would leave the length out, which some servers answer with 411.
            if matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH) {
                request.headers_mut().insert(CONTENT_LENGTH, 0.into());
            }
            None
        }
        HttpBody::Bytes(bytes) => {
            *request.body_mut() = Some(bytes.into());
            None
        }
        HttpBody::Stream { length, stream } => {
            if let Some(length) = length {
                request.headers_mut().insert(CONTENT_LENGTH, length.into());
            }
            let unreadable = Arc::new(OnceLock::new());
            let note = unreadable.clone();
            *request.body_mut() = Some(Body::wrap_stream(stream.inspect_err(move |error| {
                note.get_or_init(|| error.message.clone());
            })));
            Some(unreadable)
        }
    }
}
