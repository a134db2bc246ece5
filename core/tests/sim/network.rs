//! The transport: it reads what the client sends, and writes replies.

use std::task::Poll;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, HeaderValue};
use surefoot::platform::BoxFuture;
use surefoot::transport::{Connecting, HttpBody, HttpRequest, HttpResponse, Transport};
use surefoot::transport::{TransportError, TransportErrorKind};

use crate::counters::{Fault, Scenario};
use crate::history::{Writes, named_in};
use crate::plan::{Defect, Op, REGIONS, REPLAY_MARKER};
use crate::proxy::{lose, relay};
use crate::runtime::{below, now, sleep, up_to};
use crate::server::Reply;
use crate::world::{World, strikes, with};

pub struct Network {
    pub browser: bool,
}

/// One request, as a server would read it.
#[derive(Clone)]
pub struct Sent {
    pub call: usize,
    pub attempt: u32,
    /// The end of the path, if the request follows a redirect.
    pub redirected_to: Option<String>,
    pub op: Op,
    pub region: usize,
    /// Each write, with its key.
    pub items: Vec<(usize, Option<String>)>,
    pub body: Bytes,
    pub request_id: HeaderValue,
    pub deadline_ms: u64,
    pub principal: u32,
    pub epoch: u32,
    pub presented: Writes,
    pub tokens: usize,
    pub has_foreign_token: bool,
}

impl Transport for Network {
    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        if request.url.ends_with("/discovery") {
            return Box::pin(discover());
        }
        let sent = with(|world| {
            let sent = world.parse(&request);
            world.sent(&sent);
            sent
        });
        let open = Open(sent.call);
        let connecting = request.connecting;
        Box::pin(async move {
            let _open = open;
            let reply = self.exchange(&connecting, &sent).await;
            with(|world| match reply {
                Ok(reply) => Ok(world.respond(sent, reply)),
                Err(error) => {
                    world.unanswered(&sent);
                    Err(error)
                }
            })
        })
    }

    fn may_resend(&self) -> bool {
        self.browser
    }
}

impl Network {
    async fn exchange(
        &self,
        connecting: &Connecting,
        sent: &Sent,
    ) -> Result<Reply, TransportError> {
        // A browser says nothing of how far a request got.
        connecting.set(!self.browser);
        if strikes(Fault::SlowConnect) {
            sleep(up_to(5000)).await;
        }
        if strikes(Fault::ConnectionRefused) {
            let kind =
                if self.browser { TransportErrorKind::Broken } else { TransportErrorKind::NotSent };
            return Err(TransportError::new(kind, "refused"));
        }
        connecting.set(false);
        relay(sent, self.browser).await
    }
}

/// Counts a request as open for as long as the client waits for it.
struct Open(usize);

impl Drop for Open {
    fn drop(&mut self) {
        with(|world| world.history.calls[self.0].open -= 1);
    }
}

async fn discover() -> Result<HttpResponse, TransportError> {
    sleep(up_to(40)).await;
    if strikes(Fault::RequestLost) {
        return lose().await;
    }
    let first = usize::from(with(|world| world.is_down(0)));
    let place =
        |region: usize| format!(r#""region":"{0}","endpoint":"https://{0}.test""#, REGIONS[region]);
    let (home, other) = (place(first), place(1 - first));
    let body = format!(r#"{{{home},"session_ttl_seconds":20,"alternates":[{{{other}}}]}}"#);
    let body = stream::iter([Ok(body.into())]).boxed();
    Ok(HttpResponse { status: 200, headers: HeaderMap::new(), body })
}

impl World {
    pub fn is_down(&mut self, region: usize) -> bool {
        let down = region == 0 && self.plan.outage.as_ref().is_some_and(|o| o.contains(&now()));
        if down {
            self.saw(Scenario::RegionDown);
            self.note(format_args!("    east is down"));
        }
        down
    }

    fn parse(&self, request: &HttpRequest) -> Sent {
        let header = |name| request.headers.get(name).map(|value| value.to_str().unwrap());
        let HttpBody::Bytes(body) = &request.body else { panic!("no body here is a stream") };
        let host = request.url.trim_start_matches("https://");
        let region = REGIONS.iter().position(|name| host.starts_with(name)).unwrap();
        let bearer = header("authorization").unwrap().trim_start_matches("Bearer secret-");
        let (principal, epoch) = bearer.split_once('-').unwrap();

        let (mut presented, mut tokens, mut has_foreign_token) = (Writes::default(), 0, false);
        for token in header("x-state-token").into_iter().flat_map(|list| list.split(", ")) {
            let (minted_in, view) = token.split_once('.').unwrap();
            presented.add(Writes::from_hex(view));
            has_foreign_token |= minted_in != REGIONS[region];
            tokens += 1;
        }
        let mut key = header("idempotency-key").map(str::to_owned);
        if self.plan.has(Defect::ProxyRewritesKeys) {
            key = key.map(|key| format!("{key}-{}", below(1000)));
        }
        let text = str::from_utf8(body).unwrap();
        let item_keys = text.split(r#""key":""#).skip(1).filter_map(|rest| rest.split('"').next());
        let mut keys = key.into_iter().chain(item_keys.map(str::to_owned));
        let call = self.history.current;
        let redirected_to = request.url.split_once("/moved/").map(|(_, end)| end.to_owned());
        let attempt = match redirected_to {
            Some(_) => self.history.calls[call].last_answered,
            None => self.history.calls[call].attempts + 1,
        };
        Sent {
            call,
            attempt,
            redirected_to,
            op: self.history.calls[call].op,
            region,
            items: named_in(text).map(|write| (write, keys.next())).collect(),
            body: body.clone(),
            request_id: request.headers["x-request-id"].clone(),
            deadline_ms: header("x-deadline-ms").unwrap().parse().unwrap(),
            principal: principal.parse().unwrap(),
            epoch: epoch.parse().unwrap(),
            presented,
            tokens,
            has_foreign_token,
        }
    }

    fn respond(&mut self, sent: Sent, reply: Reply) -> HttpResponse {
        let can_stray = sent.op == Op::Read && self.plan.discovery && reply.is_success();
        let strays = can_stray && self.strikes(Fault::Misrouted);
        let region = REGIONS[sent.region ^ usize::from(strays)];
        let is_cut = self.strikes(Fault::BodyCut);
        self.answered(&sent, &reply, is_cut, strays);

        let mut headers = HeaderMap::with_capacity(4);
        let mut set = |name, value: String| headers.insert(name, value.try_into().unwrap());
        if reply.is_page {
            set("content-type", "text/html".into());
        } else {
            // Errors have tokens too, of no view at all, which a client must not take up.
            set("x-state-token", format!("{region}.{:x}", reply.view.0));
            set("x-region", region.into());
        }
        if let Some(location) = &reply.location {
            set("location", location.clone());
        }
        if reply.replayed && self.plan.marks_replays {
            set(REPLAY_MARKER, "true".into());
        }
        if let Some(wait) = reply.retry_after
            && !self.plan.has(Defect::ProxyDropsRetryAfter)
        {
            set("retry-after", wait.as_secs_f64().to_string());
        }
        if let Some(remaining) = reply.remaining {
            set("ratelimit", format!(r#""api";r={remaining};t=2"#));
        }

        let status = reply.status;
        let body = if is_cut {
            stream::once(lose()).boxed()
        } else {
            let text = self.body_of(&reply, &sent.items).into();
            let end = stream::poll_fn(move |_| {
                with(|world| world.read_whole(&sent, &reply));
                Poll::Ready(None)
            });
            stream::iter([Ok(text)]).chain(end).boxed()
        };
        HttpResponse { status, headers, body }
    }

    fn body_of(&self, reply: &Reply, writes: &[(usize, Option<String>)]) -> String {
        let result = |(item, write): (&Reply, _)| {
            let (status, replayed, body) = (item.status, item.replayed, self.body_of(item, write));
            let member = if item.is_success() { "value" } else { "error" };
            format!(r#"{{"status":{status},"replayed":{replayed},"{member}":{body}}}"#)
        };
        let results: Vec<_> = reply.items.iter().zip(writes.chunks(1)).map(result).collect();
        match (reply.code.filter(|_| self.plan.codes), writes) {
            _ if reply.is_page => "<!doctype html><title>Sorry</title>".into(),
            (Some(code), _) => format!(r#"{{"code":"{code}"}}"#),
            (None, [(write, _)]) if results.is_empty() => format!(r#"{{"id":"w{write}"}}"#),
            (None, _) => format!(r#"{{"results":[{}]}}"#, results.join(",")),
        }
    }
}
