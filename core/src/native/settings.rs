//! How the native transport reaches servers.

use std::fmt;
use std::time::Duration;

/// Settings of a [`NativeTransport`](super::NativeTransport).
#[derive(Clone)]
pub struct NetworkSettings {
    /// How long resolving, connecting and the TLS handshake may take together. The default is 5 s.
    pub connect_timeout: Duration,
    pub proxy: Proxy,
    /// Certificates to trust beside the platform's. Each entry is PEM, and may hold several.
    pub root_certificates: Vec<Vec<u8>>,
    /// The client's certificate chain and its unencrypted private key, together as PEM.
    pub client_certificate: Option<Vec<u8>>,
    /// Whether to offer HTTP/2 in the TLS handshake, as is the default.
    pub http2: bool,
}

/// Which proxy requests go through.
#[derive(Clone, Default)]
pub enum Proxy {
    /// The one in `HTTPS_PROXY`, `HTTP_PROXY` or `ALL_PROXY`, except for hosts in `NO_PROXY` and
    /// for loopback.
    #[default]
    Environment,
    /// None, whatever the environment says.
    Direct,
    /// This `http` or `https` URL, for every request. It may hold a user name and password.
    Url(String),
}

impl Default for NetworkSettings {
    fn default() -> Self {
        Self {
            connect_timeout: Duration::from_secs(5),
            proxy: Proxy::default(),
            root_certificates: Vec::new(),
            client_certificate: None,
            http2: true,
        }
    }
}

impl fmt::Debug for NetworkSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NetworkSettings")
            .field("connect_timeout", &self.connect_timeout)
            .field("proxy", &self.proxy)
            .field("http2", &self.http2)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Environment => "Environment",
            Self::Direct => "Direct",
            Self::Url(_) => "Url(..)",
        })
    }
}
