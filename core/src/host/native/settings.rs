//! How the native transport reaches servers.

use std::fmt;
use std::time::Duration;

/// Settings of a [`NativeTransport`](super::NativeTransport).
#[derive(Clone)]
pub struct NetworkSettings {
    /// How long resolving, connecting and the TLS handshake may take together. The default is 5 s.
    pub connect_timeout: Duration,
    /// The default is the one that the environment names.
    pub proxy: Proxy,
    /// Certificates to trust beside the platform's. Each entry is PEM, and may hold several.
    pub root_certificates: Vec<Vec<u8>>,
    /// The client's certificate chain and its unencrypted private key, together as PEM.
    pub client_certificate: Option<Vec<u8>>,
    /// Whether to offer HTTP/2 in the TLS handshake, as is the default.
    pub http2: bool,
    /// How many connections may be open, to all hosts together. Further requests wait their turn.
    ///
    /// By default the clients of a process share one bound: two fifths of the file descriptors
    /// that the process has free, and at most 8,192.
    pub max_connections: Option<usize>,
    /// How many unused connections are kept for later requests. The default is 64.
    pub max_idle_connections: usize,
    /// How long an unused connection may still be reused. The default is 50 s, since many load
    /// balancers close theirs at 60 s, and a write that meets the closing has an unknown outcome.
    pub idle_connection_timeout: Duration,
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
            max_connections: None,
            max_idle_connections: 64,
            idle_connection_timeout: Duration::from_secs(50),
        }
    }
}

impl fmt::Debug for NetworkSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NetworkSettings")
            .field("connect_timeout", &self.connect_timeout)
            .field("proxy", &self.proxy)
            .field("http2", &self.http2)
            .field("max_connections", &self.max_connections)
            .field("max_idle_connections", &self.max_idle_connections)
            .field("idle_connection_timeout", &self.idle_connection_timeout)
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
