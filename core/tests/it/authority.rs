//! A certificate authority, and servers on loopback that keep connections open and speak TLS.

use std::convert::Infallible;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn root(&self) -> Vec<u8> {
        self.0.pem().into()
    }

    /// A certificate and its key, as PEM.
    pub fn issue(&self, name: &str, until_year: i32) -> String {
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        params.not_after = rcgen::date_time_ymd(until_year, 1, 1);
        let key = KeyPair::generate().unwrap();
        params.signed_by(&key, &self.0).unwrap().pem() + &key.serialize_pem()
    }
}

/// A server's side of TLS. With `clients`, it demands a certificate from that authority.
pub fn acceptor(pem: &str, clients: Option<&Authority>) -> TlsAcceptor {
    #[expect(deprecated, reason = "it is the provider that the client has")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(authority.0.der().clone()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
    });
    let chain = vec![CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()];
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, PrivateKeyDer::from_pem_slice(pem.as_bytes()).unwrap())
        .unwrap();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Arc::new(config).into()
}

/// The client of one connection.
#[derive(Clone, Copy)]
pub struct Peer {
    pub port: u16,
    pub has_certificate: bool,
}

pub trait Handler:
    Fn(http::Request<Incoming>, Peer) -> http::Response<String> + Clone + Send + Sync + 'static
{
}
impl<F> Handler for F where
    F: Fn(http::Request<Incoming>, Peer) -> http::Response<String> + Clone + Send + Sync + 'static
{
}

pub struct Server {
    pub url: String,
    task: JoinHandle<()>,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub async fn listen<F>(scheme: &str, talk: impl Fn(TcpStream) -> F + Send + 'static) -> Server
where
    F: Future<Output: Send> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    let task = tokio::spawn(async move {
        let mut connections = JoinSet::new();
        while let Ok((socket, _)) = listener.accept().await {
            connections.spawn(talk(socket));
        }
    });
    Server { url, task }
}

pub async fn serve_plain(handler: impl Handler) -> Server {
    listen("http", move |socket| {
        let peer = Peer { port: socket.peer_addr().unwrap().port(), has_certificate: false };
        answer(socket, false, peer, handler.clone())
    })
    .await
}

pub async fn serve_tls(acceptor: TlsAcceptor, handler: impl Handler) -> Server {
    listen("https", move |socket| {
        let (port, handler) = (socket.peer_addr().unwrap().port(), handler.clone());
        let handshake = acceptor.accept(socket).into_fallible();
        async move {
            match handshake.await {
                Ok(stream) => {
                    let tls = stream.get_ref().1;
                    let peer = Peer { port, has_certificate: tls.peer_certificates().is_some() };
                    let is_http2 = tls.alpn_protocol() == Some(b"h2");
                    answer(stream, is_http2, peer, handler).await;
                }
                // Closing with bytes unread would reset the connection, and lose the alert.
                Err((_, mut socket)) => drop(socket.read_to_end(&mut Vec::new()).await),
            }
        }
    })
    .await
}

async fn answer(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    is_http2: bool,
    peer: Peer,
    handler: impl Handler,
) {
    let service = hyper::service::service_fn(move |request| {
        std::future::ready(Ok::<_, Infallible>(handler(request, peer)))
    });
    let io = TokioIo::new(stream);
    drop(match is_http2 {
        true => http2::Builder::new(TokioExecutor::new()).serve_connection(io, service).await,
        false => http1::Builder::new().serve_connection(io, service).await,
    });
}
