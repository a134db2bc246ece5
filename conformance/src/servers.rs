//! The four servers of a case: wiremock where it can play the script, a raw socket where not.

mod mock;
mod raw;
mod request;
mod response;
mod script;
#[cfg(test)]
mod tests;
mod tls;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use serde_json::{Map, Value};
use wiremock::MockServer;

use crate::case::{Action, Case, Control, Server};
use raw::RawServer;
pub(crate) use script::{Log, Received, Script};

pub(crate) struct Servers {
    pub script: Arc<Script>,
    raw: BTreeMap<Server, RawServer>,
    _mocks: Vec<MockServer>,
}

impl Servers {
    pub async fn start(case: &Case) -> io::Result<Self> {
        let script = Arc::new(Script::new(case.routes.clone()));
        let identity = (!case.tls.is_empty()).then(tls::Identity::new).transpose()?;
        let (mut raw, mut mocks, mut ports) = (BTreeMap::new(), Vec::new(), Map::new());
        for server in Server::ALL {
            let tls = identity.as_ref().filter(|_| case.tls.contains(&server));
            let port = if needs_raw_socket(case, server) {
                let acceptor = tls.map(|identity| identity.acceptor.clone());
                let started = RawServer::start(server, script.clone(), acceptor)?;
                raw.entry(server).or_insert(started).port()
            } else {
                let started = mock::start(server, script.clone()).await?;
                let port = started.address().port();
                mocks.push(started);
                port
            };
            let scheme = if tls.is_some() { "https" } else { "http" };
            script.define(&server.to_string(), format!("{scheme}://127.0.0.1:{port}"));
            ports.insert(server.to_string(), port.into());
        }
        script.define("port", Value::Object(ports));
        if let Some(identity) = identity {
            script.define("ca", identity.authority_pem);
        }
        Ok(Self { script, raw, _mocks: mocks })
    }

    /// Makes a server accept or refuse connections.
    pub async fn set_listening(&mut self, server: Server, listening: bool) -> io::Result<()> {
        let raw = self.raw.get_mut(&server).expect("a server that stops or starts is raw");
        if listening { raw.listen() } else { raw.refuse().await }
    }
}

fn needs_raw_socket(case: &Case, server: Server) -> bool {
    let switched = case.steps.iter().any(|step| {
        matches!(step.action, Action::Runner(
            Control::Stop { server: named } | Control::Start { server: named }
        ) if named == server)
    });
    let routes = case.routes.iter().filter(|(name, _)| name.server == server);
    let mut replies = routes.flat_map(|(_, route)| &route.replies);
    switched || case.tls.contains(&server) || replies.any(|reply| reply.needs_raw_socket())
}
