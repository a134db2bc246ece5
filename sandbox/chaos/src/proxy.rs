//! Starting, steering and stopping a proxy.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};

use crate::plan::Plan;
use crate::upstream::Upstream;
use crate::{Counts, Error, Fault, Faults, HostHeader, connection};

/// A running proxy. Dropping it closes its port and every connection.
#[derive(Debug)]
pub struct Proxy {
    address: SocketAddr,
    plan: Plan,
    listening: JoinHandle<()>,
}

impl Proxy {
    /// Describes a proxy in front of `upstream`, an `http` or `https` URL. Its path, if it has one,
    /// goes before the path of every request.
    pub fn to(upstream: impl Into<String>) -> Builder {
        Builder { upstream: upstream.into(), ..Builder::default() }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What clients use in place of the upstream's URL. It has no final slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// What it has done so far.
    pub fn counts(&self) -> Counts {
        self.plan.counts()
    }

    /// Changes the rates for requests that arrive from now on.
    pub fn set_faults(&self, faults: Faults) -> Result<(), Error> {
        self.plan.set_faults(faults)
    }

    /// Fixes the fates of the next requests, whatever the rates. `None` lets one pass.
    pub fn script(&self, fates: impl IntoIterator<Item = impl Into<Option<Fault>>>) {
        self.plan.script(fates.into_iter().map(Into::into));
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.listening.abort();
    }
}

/// The settings of a [`Proxy`] that has not started.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    upstream: String,
    port: u16,
    seed: u64,
    faults: Faults,
    spared: Vec<String>,
    host: Option<HostHeader>,
    roots: Vec<u8>,
}

impl Builder {
    /// The loopback port to listen on. The default, 0, takes any free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// The same seed and rates give the nth request the same fate.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The faults to start with.
    pub fn faults(self, faults: Faults) -> Self {
        Self { faults, ..self }
    }

    /// Lets requests whose path starts with `prefix` pass unharmed.
    pub fn spare(mut self, prefix: impl Into<String>) -> Self {
        self.spared.push(prefix.into());
        self
    }

    /// By default a plain-HTTP upstream on loopback gets the client's `Host`, and any other its own.
    pub fn host_header(self, host: HostHeader) -> Self {
        Self { host: Some(host), ..self }
    }

    /// Trusts the certificates in `pem` as well as the system's, for an `https` upstream.
    pub fn trust(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { roots: pem.into(), ..self }
    }

    /// Starts listening, on the current tokio runtime.
    pub async fn start(self) -> Result<Proxy, Error> {
        let upstream = Upstream::new(&self.upstream, self.host, &self.roots)?;
        let plan = Plan::new(self.seed, self.faults, self.spared)?;
        let refused = |cause| Error::Listen { port: self.port, cause };
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let listening = tokio::spawn(listen(listener, Arc::new(upstream), plan.clone()));
        Ok(Proxy { address, plan, listening })
    }
}

async fn listen(listener: TcpListener, upstream: Arc<Upstream>, plan: Plan) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((socket, _)) => {
                connections.spawn(connection::serve(socket, upstream.clone(), plan.clone()));
            }
            // Usually a shortage of file descriptors, which passes as connections close.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}
