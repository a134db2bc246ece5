//! HTTP by reqwest, with its retries and redirects switched off.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::TryStreamExt;
use http::Method;
use http::header::CONTENT_LENGTH;
use reqwest::{Body, Client, ClientBuilder, Request, Url};

use super::{NetworkSettings, Proxy, connecting, failure, tls};
use crate::Invalid;
use crate::platform::BoxFuture;
use crate::process::PerProcess;
use crate::transport::{
    HttpBody, HttpRequest, HttpResponse, Transport, TransportError, TransportErrorKind,
};

/// Every retry shares one HTTP/2 connection, so a silently dead one has to be found out.
const PING_AFTER_SILENCE: Duration = Duration::from_secs(15);
const PING_TIMEOUT: Duration = Duration::from_secs(10);

/// A pool of HTTP/1.1 and HTTP/2 connections, shared by its clones. It runs on tokio. A forked
/// child gets a pool of its own, and never touches its parent's sockets.
#[derive(Clone)]
pub struct NativeTransport(Arc<Inner>);

struct Inner {
    settings: NetworkSettings,
    pools: PerProcess<Result<Pools, Invalid>>,
}

struct Pools {
    remote: Client,
    loopback: Client,
}

impl NativeTransport {
    /// Checks the settings. It touches neither the network nor the disk.
    pub fn new(settings: NetworkSettings) -> Result<Self, Invalid> {
        let pools = PerProcess::new(Ok(Pools::new(&settings)?));
        Ok(Self(Arc::new(Inner { settings, pools })))
    }
}

impl Pools {
    fn new(settings: &NetworkSettings) -> Result<Self, Invalid> {
        let tls = tls::configure(settings)?;
        let builder = || {
            Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .retry(reqwest::retry::never())
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(settings.connect_timeout)
                .connector_layer(tower_layer::layer_fn(connecting::Watched))
                .http2_keep_alive_interval(PING_AFTER_SILENCE)
                .http2_keep_alive_timeout(PING_TIMEOUT)
        };
        let loopback = build(match &settings.proxy {
            Proxy::Url(url) => builder().proxy(proxy(url)?),
            Proxy::Environment | Proxy::Direct => builder().no_proxy(),
        })?;
        let remote = match settings.proxy {
            Proxy::Environment => build(builder())?,
            Proxy::Direct | Proxy::Url(_) => loopback.clone(),
        };
        Ok(Self { remote, loopback })
    }

    async fn exchange(&self, request: HttpRequest) -> Result<HttpResponse, TransportError> {
        let url = Url::parse(&request.url).map_err(|error| {
            TransportError::new(TransportErrorKind::NotSent, format!("the URL is invalid: {error}"))
        })?;
        let client = if is_loopback(&url) { &self.loopback } else { &self.remote };
        let mut outgoing = Request::new(request.method, url);
        *outgoing.headers_mut() = request.headers;
        let unreadable = attach(&mut outgoing, request.body);

        match connecting::watch(client.execute(outgoing), &request.connecting).await {
            Ok(mut reply) => Ok(HttpResponse {
                status: reply.status().as_u16(),
                headers: std::mem::take(reply.headers_mut()),
                body: Box::pin(reply.bytes_stream().map_err(failure::during_reply)),
            }),
            Err(error) => Err(match unreadable.as_deref().and_then(OnceLock::get) {
                Some(message) => TransportError::new(TransportErrorKind::Source, message),
                None => failure::before_reply(error),
            }),
        }
    }
}

impl Transport for NativeTransport {
    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        Box::pin(async {
            match self.0.pools.get_or(|| Pools::new(&self.0.settings)) {
                Ok(pools) => pools.exchange(request).await,
                Err(Invalid(why)) => Err(TransportError::new(TransportErrorKind::NotSent, why)),
            }
        })
    }
}

impl std::fmt::Debug for NativeTransport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("NativeTransport").finish_non_exhaustive()
    }
}

fn build(builder: ClientBuilder) -> Result<Client, Invalid> {
    builder.build().map_err(|error| Invalid(format!("HTTP cannot be set up: {error}")))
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
