//! One client connection: relays its requests and injects their faults.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::mpsc;

use crate::cut::{Cut, Relayed};
use crate::plan::Plan;
use crate::upstream::{Failure, Upstream};
use crate::{CONTROL_PATH, Fault, control};

pub(crate) type Reply = Response<Either<Relayed, Full<Bytes>>>;
pub(crate) type HangupSender = mpsc::UnboundedSender<Hangup>;

/// How a connection is ended without a proper HTTP reply.
pub(crate) enum Hangup {
    Close,
    Reset,
}

pub(crate) async fn serve(mut socket: TcpStream, upstream: Arc<Upstream>, plan: Plan) {
    // Failure to set an option means that the client has gone, which the first read shows.
    let _ = socket.set_nodelay(true);
    let (hang_up, mut hangups) = mpsc::unbounded_channel();
    let relay = &Relay { upstream, plan, hang_up };
    let service = service_fn(|request| async move {
        match relay.answer(request).await {
            Ok(reply) => Ok::<_, Infallible>(reply),
            Err(hangup) => {
                let _ = relay.hang_up.send(hangup);
                std::future::pending().await
            }
        }
    });
    let hangup = tokio::select! {
        // hyper goes first, so that it flushes what came before a cut.
        biased;
        _ = http1::Builder::new().serve_connection(TokioIo::new(&mut socket), service) => None,
        hangup = hangups.recv() => hangup,
    };
    if let Some(Hangup::Reset) = hangup {
        let _ = socket.set_zero_linger();
    }
}

struct Relay {
    upstream: Arc<Upstream>,
    plan: Plan,
    hang_up: HangupSender,
}

impl Relay {
    async fn answer(&self, request: Request<Incoming>) -> Result<Reply, Hangup> {
        if request.uri().path() == CONTROL_PATH {
            return Ok(control::answer(request, &self.plan).await);
        }
        let decision = self.plan.admit(request.uri().path());
        match decision.fault {
            Some(Fault::Reset) => {
                self.plan.record(Fault::Reset);
                return Err(Hangup::Reset);
            }
            Some(fault @ (Fault::RateLimit | Fault::Unavailable)) => {
                // A client that is still sending would see a broken pipe instead of the refusal.
                drain(request.into_body()).await;
                self.plan.record(fault);
                return Ok(refusal(fault, decision.settings.retry_after));
            }
            _ => {}
        }

        let response = match self.upstream.send(request).await {
            Ok(response) => response,
            Err(failure) => return self.report(failure),
        };
        self.plan.count(|counts| counts.answered += 1);
        let mut cut = None;
        match decision.fault {
            Some(Fault::LoseReply) => {
                // The server finishes its reply undisturbed, unless that may never end.
                if response.body().size_hint().exact().is_some() {
                    drain(response.into_body()).await;
                }
                self.plan.record(Fault::LoseReply);
                return Err(Hangup::Close);
            }
            Some(Fault::Delay) => {
                self.plan.record(Fault::Delay);
                tokio::time::sleep(Duration::from_millis(decision.settings.delay_ms)).await;
            }
            Some(Fault::Cut) => cut = Cut::of(&response, decision.depth),
            _ => {}
        }
        let (plan, hang_up) = (self.plan.clone(), self.hang_up.clone());
        Ok(response.map(|body| Either::Left(Relayed::new(body, cut, plan, hang_up))))
    }

    fn report(&self, failure: Failure) -> Result<Reply, Hangup> {
        let failed = || self.plan.count(|counts| counts.upstream_failures += 1);
        match failure {
            Failure::Target => Ok(problem(StatusCode::BAD_REQUEST, "the target must be a path")),
            Failure::Unreachable(reason) => {
                failed();
                Ok(problem(StatusCode::BAD_GATEWAY, &reason))
            }
            Failure::Broken => {
                failed();
                Err(Hangup::Close)
            }
        }
    }
}

async fn drain(mut body: Incoming) {
    while let Some(Ok(_)) = body.frame().await {}
}

fn refusal(fault: Fault, retry_after: Option<u32>) -> Reply {
    let status = match fault {
        Fault::RateLimit => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    let mut reply = problem(status, "an injected fault");
    if let Some(seconds) = retry_after {
        reply.headers_mut().insert(header::RETRY_AFTER, seconds.into());
    }
    reply
}

/// A reply of the proxy's own, as RFC 9457 problem details.
pub(crate) fn problem(status: StatusCode, detail: &str) -> Reply {
    let body = serde_json::json!({
        "title": status.canonical_reason(),
        "status": status.as_u16(),
        "detail": format!("surefoot chaos: {detail}"),
    });
    json(status, "application/problem+json", &body)
}

pub(crate) fn json(
    status: StatusCode,
    media_type: &'static str,
    body: &serde_json::Value,
) -> Reply {
    let mut reply = Response::new(Either::Right(Full::from(format!("{body}\n"))));
    *reply.status_mut() = status;
    reply.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(media_type));
    reply
}
