//! The transport that the core is given for one call.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::LOCATION;
use surefoot::native::NativeTransport;
use surefoot::platform::BoxFuture;
use surefoot::transport::{
    ByteStream, Connecting, HttpBody, HttpRequest, HttpResponse, Transport, TransportError,
    TransportErrorKind,
};
use surefoot_generator::model::OperationId;
use tokio::time::{Instant, sleep};

use super::{Gate, INTERRUPTED, scope};
use crate::exchange::{Caller, Exchange, Shared};

/// No more of a reply is read.
const MAX_REPLY_BYTES: usize = 8 << 20;
/// After an interruption, a write that is on its way has this long to say what it made.
const GRACE: Duration = Duration::from_secs(3);

/// What a call is for.
#[derive(Clone, Default)]
pub struct Purpose {
    /// `None` for discovery.
    pub operation: Option<OperationId>,
    pub caller: Caller,
    pub key: Option<String>,
    pub is_provoked: bool,
    pub manner: Manner,
}

/// How a request is sent, and its reply read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Manner {
    #[default]
    Ordinary,
    /// With others, and so without waiting for a turn. Later requests wait the longer.
    Together,
    /// On a connection of its own, as a retry after a broken one is.
    NewConnection,
    /// The connection is closed this long after the request has left, unless a reply has begun.
    HangUp(Duration),
    /// The body is left for the caller, to read as it comes or not at all.
    Streaming,
}

/// Lets through the requests of one call, and remembers them.
#[derive(Clone)]
pub struct Pass {
    gate: Arc<Gate>,
    purpose: Purpose,
    log: Arc<Mutex<Log>>,
}

#[derive(Default)]
struct Log {
    has_written: bool,
    exchanges: Vec<Shared>,
    refusal: Option<String>,
}

impl Pass {
    pub fn new(gate: &Arc<Gate>, purpose: Purpose) -> Self {
        Self { gate: gate.clone(), purpose, log: Arc::default() }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The exchanges since this was last called.
    pub fn take(&self) -> Vec<Shared> {
        std::mem::take(&mut self.log().exchanges)
    }

    /// Why a request was not sent.
    pub fn refusal(&self) -> Option<String> {
        self.log().refusal.clone()
    }

    async fn admit(&self, request: &mut HttpRequest) -> Result<Exchange, String> {
        let Self { gate, purpose, .. } = self;
        let operation = purpose.operation.map(|id| gate.plan.operation(id));
        let write = operation.filter(|operation| operation.writes());
        let target = scope::check(&gate.plan, operation, request.method.as_str(), &request.url)?;
        if write.is_some() && std::mem::replace(&mut self.log().has_written, true) {
            return Err("A write is sent once for each call.".to_owned());
        }
        let body = match std::mem::replace(&mut request.body, HttpBody::Bytes(Bytes::new())) {
            HttpBody::Bytes(bytes) => bytes,
            HttpBody::Stream { stream, .. } => {
                let pieces: Vec<_> = stream.try_collect().await.map_err(|error| error.message)?;
                pieces.concat().into()
            }
        };
        request.body = HttpBody::Bytes(body.clone());
        if purpose.manner != Manner::Together {
            gate.turn().await?;
        }
        gate.admit(write)?;
        Ok(Exchange {
            operation: purpose.operation,
            caller: purpose.caller,
            is_provoked: purpose.is_provoked,
            method: request.method.to_string(),
            target,
            request_headers: request.headers.clone(),
            request_body: body,
            ..Exchange::default()
        })
    }

    async fn pass(&self, mut request: HttpRequest) -> Result<HttpResponse, TransportError> {
        let Self { gate, purpose, .. } = self;
        let mut exchange = self.admit(&mut request).await.map_err(|why| {
            self.log().refusal = Some(why.clone());
            aborted(why)
        })?;
        let write = purpose.operation.map(|id| gate.plan.operation(id)).filter(|one| one.writes());
        let entry = write.map(|write| gate.ledger.open(write, &exchange, purpose.key.as_deref()));

        let (started, deadline) = (Instant::now(), gate.plan.settings.limits.deadline);
        let interrupted = async {
            gate.cancel.cancelled().await;
            sleep(if write.is_some() { GRACE } else { Duration::ZERO }).await;
        };
        let body = tokio::select! {
            body = self.exchange(request, &mut exchange) => body,
            () = sleep(deadline) => Err(aborted(format!("no whole reply came within {deadline:?}"))),
            () = interrupted => {
                self.log().refusal = Some(INTERRUPTED.to_owned());
                Err(aborted("the audit was interrupted"))
            }
        };
        exchange.elapsed = started.elapsed();
        exchange.failure = body.as_ref().err().map(|error| error.message.clone());

        let kind = body.as_ref().err().map(|error| error.kind);
        match (write.zip(entry), kind) {
            (
                Some((_, entry)),
                Some(TransportErrorKind::NotSent | TransportErrorKind::Certificate),
            ) => {
                gate.ledger.discard(entry);
            }
            (Some((write, entry)), _) => gate.ledger.close(entry, write, &exchange),
            (None, _) => {}
        }
        let (status, mut headers) = (exchange.status, exchange.headers.clone());
        // With nowhere to go, the core follows no redirect.
        if matches!(status, 300..400) {
            headers.remove(LOCATION);
        }
        let hung_up = status == 0 && matches!(purpose.manner, Manner::HangUp(_));
        let exchange = Arc::new(exchange);
        gate.record(&exchange, hung_up || (purpose.is_provoked && status != 0));
        self.log().exchanges.push(exchange);
        body.map(|body| HttpResponse { status, headers, body })
    }

    /// Sends the request, and notes the reply as far as it comes.
    async fn exchange(
        &self,
        mut request: HttpRequest,
        exchange: &mut Exchange,
    ) -> Result<ByteStream, TransportError> {
        let (gate, manner) = (&self.gate, self.purpose.manner);
        let transport = match manner {
            Manner::NewConnection => NativeTransport::new(gate.plan.settings.network.clone())
                .map_err(|why| TransportError::new(TransportErrorKind::NotSent, why.to_string()))?,
            _ => gate.transport.clone(),
        };
        request.connecting = Connecting::default();
        let hanging_up = hang_up(manner, request.connecting.clone());
        let mut reply = tokio::select! {
            biased;
            reply = transport.send(request) => reply?,
            () = hanging_up => return Err(aborted("the audit hung up before the reply")),
        };
        (exchange.status, exchange.headers) = (reply.status, reply.headers);
        if manner == Manner::Streaming && exchange.succeeded() {
            return Ok(bounded(reply.body));
        }
        let mut body = Vec::new();
        reply.body = bounded(reply.body);
        while let Some(piece) = reply.body.try_next().await? {
            body.extend_from_slice(&piece);
        }
        exchange.json = serde_json::from_slice(&body).unwrap_or_default();
        (exchange.body, exchange.is_whole) = (body.into(), true);
        Ok(Box::pin(stream::iter([Ok(exchange.body.clone())])))
    }
}

impl Transport for Pass {
    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        Box::pin(self.pass(request))
    }
}

async fn hang_up(manner: Manner, connecting: Connecting) {
    let Manner::HangUp(delay) = manner else { return std::future::pending().await };
    while connecting.get() {
        sleep(Duration::from_millis(1)).await;
    }
    sleep(delay).await;
}

fn bounded(body: ByteStream) -> ByteStream {
    let mut read = 0;
    Box::pin(body.map(move |piece| {
        read += piece.as_ref().map_or(0, Bytes::len);
        match read > MAX_REPLY_BYTES {
            true => Err(aborted(format!("the reply is over {} MiB", MAX_REPLY_BYTES >> 20))),
            false => piece,
        }
    }))
}

fn aborted(message: impl Into<String>) -> TransportError {
    TransportError::new(TransportErrorKind::Aborted, message)
}
