//! The transport: it reads what the client sends, loses, delays and repeats it, and writes replies.

use std::future::{pending, poll_fn};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, HeaderValue};
use surefoot::platform::BoxFuture;
use surefoot::transport::{HttpBody, HttpRequest, HttpResponse, Transport};
use surefoot::transport::{TransportError, TransportErrorKind};

use crate::history::{Writes, named_in};
use crate::plan::{Defect, Op, REGIONS, REPLAY_MARKER};
use crate::runtime::{below, now, percent, pick, sleep, spawn, up_to};
use crate::server::{Reply, serve};
use crate::tally::{Fault, Scene};
use crate::world::{World, strikes, with};

const LATE_MS: u64 = 25_000;

pub struct Network {
    pub browser: bool,
}

/// One attempt, as a server would read it.
#[derive(Clone)]
pub struct Sent {
    pub call: usize,
    pub attempt: u32,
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

/// Where a reply is left. The client may have gone by then.
#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<(Option<Reply>, Option<Waker>)>>);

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
        Box::pin(async move {
            // A browser says nothing of how far a request got.
            request.connecting.set(!self.browser);
            if strikes(Fault::SlowConnect) {
                sleep(up_to(5000)).await;
            }
            if strikes(Fault::ConnectionRefused) {
                let kind = if self.browser {
                    TransportErrorKind::Broken
                } else {
                    TransportErrorKind::NotSent
                };
                return Err(TransportError::new(kind, "refused"));
            }
            request.connecting.set(false);
            let reply = self.exchange(&sent).await?;
            Ok(with(|world| world.respond(sent, reply)))
        })
    }

    fn may_resend(&self) -> bool {
        self.browser
    }
}

impl Network {
    async fn exchange(&self, sent: &Sent) -> Result<Reply, TransportError> {
        if with(|world| world.is_down(sent.region)) {
            return if percent(50) { Ok(Reply::bare(502)) } else { lose().await };
        }
        // Other writes have no protection from this, and are promised none.
        if self.browser && sent.op.is_keyed() && strikes(Fault::UnseenResend) {
            launch(sent.clone());
            sleep(up_to(60)).await;
        }
        if strikes(Fault::RequestLost) {
            return lose().await;
        }
        if strikes(Fault::GatewayError) {
            if percent(50) {
                launch(sent.clone());
            }
            sleep(up_to(60)).await;
            return Ok(Reply::bare(pick(&[408, 502, 504])));
        }
        let mailbox = launch(sent.clone());
        if strikes(Fault::ReplyLost) {
            return lose().await;
        }
        Ok(mailbox.receive().await)
    }
}

/// The connection breaks, or goes silent for good.
async fn lose<T>() -> Result<T, TransportError> {
    if percent(30) {
        pending::<()>().await;
    }
    sleep(up_to(60)).await;
    Err(TransportError::new(TransportErrorKind::Broken, "reset"))
}

/// From here a request goes on, whatever becomes of its sender.
fn launch(sent: Sent) -> Mailbox {
    let mailbox = Mailbox::default();
    let back = mailbox.clone();
    spawn(async move {
        let travel = |late| up_to(if strikes(late) { pick(&[500, LATE_MS]) } else { 20 });
        sleep(travel(Fault::RequestLate)).await;
        with(|world| world.arrived(&sent));
        let reply = serve(&sent).await;
        // Unless the transport owns up to it, only a copy of a recorded request is harmless.
        let is_recorded = sent.op == Op::Keyed && matches!(reply.status, 200 | 402);
        if is_recorded && strikes(Fault::RequestDuplicated) {
            spawn(async move {
                sleep(up_to(5000)).await;
                serve(&sent).await;
            });
        }
        sleep(travel(Fault::ReplyLate)).await;
        back.put(reply);
    });
    mailbox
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
    fn is_down(&mut self, region: usize) -> bool {
        let down = region == 0 && self.plan.outage.as_ref().is_some_and(|o| o.contains(&now()));
        if down {
            self.saw(Scene::RegionDown);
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
        Sent {
            call,
            attempt: self.history.calls[call].attempts + 1,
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
        let can_stray = sent.op == Op::Read && self.plan.discovery && reply.status == 200;
        let strays = can_stray && self.strikes(Fault::Misrouted);
        let region = REGIONS[sent.region ^ usize::from(strays)];
        self.answered(&sent, &reply);

        let mut headers = HeaderMap::with_capacity(4);
        let mut set = |name, value: String| headers.insert(name, value.try_into().unwrap());
        // Errors have tokens too, of no view at all, which a client must not take up.
        set("x-state-token", format!("{region}.{:x}", reply.view.0));
        set("x-region", region.into());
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
        let body = if self.strikes(Fault::BodyCut) {
            stream::once(lose()).boxed()
        } else {
            let text = self.body_of(&reply).into();
            let end = stream::poll_fn(move |_| {
                with(|world| world.read_whole(&sent, &reply));
                Poll::Ready(None)
            });
            stream::iter([Ok(text)]).chain(end).boxed()
        };
        HttpResponse { status, headers, body }
    }

    fn body_of(&self, reply: &Reply) -> String {
        let result = |item: &Reply| {
            let (status, replayed, error) = (item.status, item.replayed, self.body_of(item));
            format!(r#"{{"status":{status},"replayed":{replayed},"error":{error}}}"#)
        };
        let results: Vec<_> = reply.items.iter().map(result).collect();
        match reply.code.filter(|_| self.plan.codes) {
            Some(code) => format!(r#"{{"code":"{code}"}}"#),
            None => format!(r#"{{"results":[{}]}}"#, results.join(",")),
        }
    }
}

impl Mailbox {
    fn put(&self, reply: Reply) {
        let (slot, waker) = &mut *self.0.lock().unwrap();
        *slot = Some(reply);
        waker.take().into_iter().for_each(Waker::wake);
    }

    async fn receive(&self) -> Reply {
        poll_fn(|context| {
            let (slot, waker) = &mut *self.0.lock().unwrap();
            *waker = Some(context.waker().clone());
            slot.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}
