//! The server behind the proxy, and the rewriting that a request needs to reach it.

use std::net::IpAddr;
use std::sync::Arc;

use http::header::{self, HeaderMap};
use http::uri::{Authority, Scheme};
use http::{Request, Response, Uri, Version};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, Client, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};

use crate::Error;

/// Whose name the server finds in `Host`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostHeader {
    /// The proxy's, as the client sent it. Signed URLs (DPoP) then verify, and links that the
    /// server builds lead back through the proxy.
    Client,
    /// The server's own, which a virtual host needs.
    Upstream,
}

pub(crate) enum Failure {
    /// The request's target is not a path.
    Target,
    /// Nothing was sent.
    Unreachable(String),
    /// The connection ended before a reply.
    Broken,
}

pub(crate) struct Upstream {
    scheme: Scheme,
    authority: Authority,
    base_path: String,
    host: HostHeader,
    client: Client<HttpsConnector<HttpConnector>, Incoming>,
}

impl Upstream {
    pub fn new(url: &str, host: Option<HostHeader>, roots: &[u8]) -> Result<Self, Error> {
        let refuse = |reason| Error::Upstream { reason };
        let uri: Uri = url.parse().map_err(|_| refuse("is not a URL"))?;
        let (Some(scheme), Some(authority)) = (uri.scheme(), uri.authority()) else {
            return Err(refuse("lacks a scheme or a host"));
        };
        let secure = *scheme == Scheme::HTTPS;
        if !secure && *scheme != Scheme::HTTP {
            return Err(refuse("is neither http nor https"));
        }
        if uri.query().is_some() || authority.as_str().contains('@') {
            return Err(refuse("has a query or a user name"));
        }
        if authority.port_u16().is_none() && authority.as_str() != authority.host() {
            return Err(refuse("has an impossible port"));
        }
        let local = !secure && is_loopback(authority.host());

        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let tls = tls(secure, roots).map_err(|error| Error::Tls(error.to_string()))?;
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        let connector = connector.enable_http1().wrap_connector(tcp);
        Ok(Self {
            scheme: scheme.clone(),
            authority: authority.clone(),
            base_path: uri.path().trim_end_matches('/').to_owned(),
            host: host.unwrap_or(if local { HostHeader::Client } else { HostHeader::Upstream }),
            client: Client::builder(TokioExecutor::new()).build(connector),
        })
    }

    pub async fn send(
        &self,
        mut request: Request<Incoming>,
    ) -> Result<Response<Incoming>, Failure> {
        let target = request.uri().path_and_query().map(|target| target.as_str());
        let target = target.filter(|target| target.starts_with('/')).ok_or(Failure::Target)?;
        *request.uri_mut() = Uri::builder()
            .scheme(self.scheme.clone())
            .authority(self.authority.clone())
            .path_and_query(format!("{}{target}", self.base_path))
            .build()
            .map_err(|_| Failure::Target)?;
        *request.version_mut() = Version::HTTP_11;
        drop_hop_fields(request.headers_mut());
        if self.host == HostHeader::Upstream {
            request.headers_mut().remove(header::HOST);
        }

        let mut response =
            self.client.request(request).await.map_err(|error| self.failure(&error))?;
        *response.version_mut() = Version::HTTP_11;
        drop_hop_fields(response.headers_mut());
        Ok(response)
    }

    fn failure(&self, error: &legacy::Error) -> Failure {
        if !error.is_connect() {
            return Failure::Broken;
        }
        let mut cause: &dyn std::error::Error = error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        Failure::Unreachable(format!("cannot reach {}: {cause}", self.authority))
    }
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

fn tls(secure: bool, pem: &[u8]) -> Result<ClientConfig, Box<dyn std::error::Error>> {
    #[expect(deprecated, reason = "the core uses ring too, which builds anywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?;
    if !secure {
        // A plain upstream must work on a machine that has no certificate store.
        return Ok(config.with_root_certificates(RootCertStore::empty()).with_no_client_auth());
    }
    let roots = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>()?;
    if roots.is_empty() && !pem.is_empty() {
        return Err("the certificates to trust are not in PEM form".into());
    }
    let verifier = rustls_platform_verifier::Verifier::new_with_extra_roots(roots, provider)?;
    Ok(config
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}

/// Removes the fields that describe one connection rather than the message (RFC 9110, 7.6.1).
/// `Transfer-Encoding` stays, since both sides are HTTP/1.1 and hyper frames the body by it.
fn drop_hop_fields(headers: &mut HeaderMap) {
    let listed = headers.get_all(header::CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let listed: Vec<String> =
        listed.flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect();
    let fixed = ["connection", "expect", "keep-alive", "proxy-connection", "te", "upgrade"];
    for name in listed.iter().map(String::as_str).chain(fixed) {
        headers.remove(name);
    }
}
