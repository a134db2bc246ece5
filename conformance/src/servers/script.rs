//! Chooses each reply and records each request, for all of a case's servers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::watch;

use super::request::Request;
use super::response::Response;
use crate::Failure;
use crate::case::{Reply, Route, RouteName, Server};
use crate::variables::Variables;

pub(crate) struct Script {
    routes: BTreeMap<RouteName, Route>,
    log: watch::Sender<Log>,
}

/// All that has happened in a case, as the servers know it.
#[derive(Default)]
pub(crate) struct Log {
    pub requests: BTreeMap<RouteName, Vec<Received>>,
    /// When each request that the case names arrived.
    pub named: BTreeMap<String, Instant>,
    pub variables: Variables,
    /// Replies that could not be made.
    pub failures: Vec<Failure>,
    opened: BTreeSet<String>,
}

pub(crate) struct Received {
    pub request: Value,
    pub arrived: Instant,
    /// The requests on the route, this one included, that could not yet have had their replies.
    pub in_flight: usize,
    earliest_reply: Instant,
    gate: Option<String>,
}

impl Script {
    pub(super) fn new(routes: BTreeMap<RouteName, Route>) -> Self {
        Self { routes, log: watch::Sender::default() }
    }

    pub fn log(&self) -> watch::Ref<'_, Log> {
        self.log.borrow()
    }

    pub fn define(&self, name: &str, value: impl Into<Value>) {
        self.log.send_modify(|log| log.variables.set(name, value));
    }

    pub fn release(&self, gate: &str) {
        self.log.send_modify(|log| log.opened.extend([gate.to_owned()]));
    }

    pub async fn until(&self, condition: impl FnMut(&Log) -> bool) {
        // The sender is `self.log`, so the channel cannot close.
        let _ = self.log.subscribe().wait_for(condition).await;
    }

    pub(super) async fn until_released(&self, gate: &str) {
        self.until(|log| log.opened.contains(gate)).await;
    }

    /// Records a request and makes its reply. Preflights and default discovery go unrecorded.
    pub(super) fn answer(&self, server: Server, request: &Request) -> Response {
        if request.is_preflight() {
            return Response::preflight(request);
        }
        let name =
            RouteName { server, method: request.method.clone(), path: request.path().into() };
        let route = self.routes.get(&name);
        let mut response = None;
        self.log.send_modify(|log| {
            let discovery = route.is_none().then(|| default_discovery(&name)).flatten();
            let reply = route.map(|route| route.reply(log.count(&name)));
            if discovery.is_none() {
                log.record(&name, request, reply);
            }
            let Some(reply) = reply.or(discovery.as_ref()) else { return };
            match Response::new(reply, server, request, &log.variables) {
                Ok(made) => response = Some(made),
                Err(failure) => log.failures.push(failure.within(&format!("reply to {name}"))),
            }
        });
        response.unwrap_or_else(|| Response::unscripted(request))
    }
}

impl Log {
    pub fn count(&self, route: &RouteName) -> usize {
        self.requests.get(route).map_or(0, Vec::len)
    }

    fn record(&mut self, route: &RouteName, request: &Request, reply: Option<&Reply>) {
        let arrived = Instant::now();
        let request = request.to_json();
        self.variables.set("request", request.clone());
        if let Some(name) = reply.and_then(|reply| reply.name.as_ref()) {
            self.variables.set(name, request.clone());
            self.named.insert(name.clone(), arrived);
        }
        let earlier = self.requests.entry(route.clone()).or_default();
        let unanswered = earlier.iter().filter(|seen| {
            seen.earliest_reply > arrived
                || seen.gate.as_ref().is_some_and(|gate| !self.opened.contains(gate))
        });
        let delay = Duration::from_millis(reply.and_then(|reply| reply.delay_ms).unwrap_or(0));
        let seen = Received {
            request,
            arrived,
            in_flight: unanswered.count() + 1,
            earliest_reply: arrived + delay,
            gate: reply.and_then(|reply| reply.gate.clone()),
        };
        earlier.push(seen);
    }
}

fn default_discovery(name: &RouteName) -> Option<Reply> {
    let asked = name.server == Server::Home && name.method == "GET" && name.path == "/discovery";
    asked.then(|| Reply {
        json: Some(json!({
            "endpoint": "${api}", "region": "eu", "session_ttl_seconds": 3600, "alternates": []
        })),
        ..Reply::default()
    })
}
