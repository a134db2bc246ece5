//! The attempts in flight, from sending a request until its reply's headers arrive or it fails.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use http::HeaderValue;
use surefoot_rules::{AttemptResult, Hop};

use super::timeouts::Timeouts;
use super::{AttemptError, Call, Setup};
use crate::host::platform::BoxFuture;
use crate::host::transport::{
    Connecting, HttpRequest, HttpResponse, TransportError, TransportErrorKind,
};
use crate::observe::exchange::ExchangeLog;
use crate::state::auth::ResolvedAuth;
use crate::state::budget::BudgetGuard;
use crate::state::cancel::Interrupt;
use crate::state::context::Context;
use crate::state::pacing::Permit;
use crate::util::parts::{Part, Tracing};
use crate::{ErrorKind, Failure, Url};

/// One request of an attempt, before its body is attached.
pub(super) struct Outgoing {
    pub url: Url,
    pub request: HttpRequest,
    pub id: Option<HeaderValue>,
    pub hop: Hop,
    pub log: Option<Box<ExchangeLog>>,
}

/// One attempt, which is several requests if it is redirected.
pub(super) struct Attempt<'a> {
    pub number: u32,
    pub started: Duration,
    pub auth: Arc<ResolvedAuth>,
    pub permit: Option<Permit<'a>>,
    pub _budget: Option<BudgetGuard<'a>>,
    /// The redirects that it has followed.
    pub followed: u32,
    /// A hedged attempt may be sent while this one is open.
    pub allows_hedge: bool,
    /// Another attempt was open at the same time.
    pub overlapped: bool,
}

/// How one request was answered.
pub(super) struct Exchange {
    pub url: Url,
    pub id: Option<HeaderValue>,
    pub hop: Hop,
    pub reply: Result<HttpResponse, AttemptError>,
}

/// A call has one attempt open, or two when a slow one is hedged.
#[derive(Default)]
pub(super) struct OpenAttempts<'a>(Vec<(Attempt<'a>, BoxFuture<'a, Exchange>)>);

impl<'a> OpenAttempts<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether another attempt may go now.
    pub(super) fn has_room(&self) -> bool {
        self.0.iter().all(|(attempt, _)| attempt.allows_hedge)
    }

    pub(super) fn add(&mut self, mut attempt: Attempt<'a>, request: BoxFuture<'a, Exchange>) {
        for (other, _) in &mut self.0 {
            (other.overlapped, attempt.overlapped) = (true, true);
        }
        self.0.push((attempt, request));
    }

    /// Frees the pacing permits of the open attempts, so that a slow one does not hold up its own
    /// hedge.
    pub(super) fn release_permits(&mut self) {
        self.0.iter_mut().flat_map(|(attempt, _)| &mut attempt.permit).for_each(Permit::release);
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Takes out the first attempt to be answered. With none open, it never completes.
    pub(super) async fn next_reply(&mut self) -> (Attempt<'a>, Exchange) {
        poll_fn(|cx| {
            for place in 0..self.0.len() {
                if let Poll::Ready(answered) = self.0[place].1.as_mut().poll(cx) {
                    return Poll::Ready((self.0.remove(place).0, answered));
                }
            }
            Poll::Pending
        })
        .await
    }
}

impl Call {
    /// Sends one request of an attempt that began at `started`.
    pub(super) fn transmit<'a>(
        &mut self,
        context: &'a Context,
        setup: &Setup,
        Outgoing { url, mut request, id, hop, mut log }: Outgoing,
        started: Duration,
    ) -> BoxFuture<'a, Exchange> {
        // A request can queue for a connection for longer than the server will remember its key.
        let time_to_resend = self.is_resend().then(|| self.time_to_resend()).flatten();
        let span = self.start_span(setup, &url, hop, &mut request);
        let mut activity = None;
        if !hop.as_get {
            (request.body, activity) = self.http_body();
        }
        if let Some(log) = &mut log {
            log.label += &format!(" number={}", self.requests);
            Tracing::run(|| log.request(&request, (!hop.as_get).then_some(&self.message.payload)));
        }
        let is_transfer = self.uploads || self.mode.streams;
        let timeouts = Timeouts {
            end: self.attempt_limit(started),
            send_by: time_to_resend.map(|left| context.shared.moment_in(left)),
            idle: is_transfer.then(|| context.options.idle_limit()),
            // Streams may keep their connections for ever, so the queue for one may never move.
            queueing_is_idle: self.operation.stream.is_some(),
            activity,
        };
        let connecting = request.connecting.clone();
        let sending = context.shared.transport.send(request);

        Box::pin(async move {
            let sent = timeouts.around(context, sending, &connecting).await;
            let reply = match sent {
                Ok(Ok(mut reply)) => {
                    if let Some(log) = log {
                        Tracing::run(|| log.reply(&mut reply));
                    }
                    Ok(reply)
                }
                Ok(Err(error)) => Err(transport_failed(error, &connecting)),
                Err(interrupt) => {
                    let is_unsent = connecting.get();
                    let doing = if is_unsent { "connecting" } else { "waiting for the reply" };
                    let result =
                        AttemptResult::interrupted(is_unsent, interrupt == Interrupt::Timeout);
                    Err(AttemptError::new(result, interrupt.failure(doing)))
                }
            };
            // From here the request counts as sent, unless its result says otherwise.
            connecting.set(false);
            span.end(reply.as_ref().map(|reply| reply.status).map_err(|error| error.failure.kind));
            Exchange { url, id, hop, reply }
        })
    }

    /// When an attempt that began at `started` must be over.
    pub(super) fn attempt_limit(&self, started: Duration) -> Option<Duration> {
        let own =
            self.context.options.attempt_timeout.map(|timeout| started.saturating_add(timeout));
        [own, self.deadline].into_iter().flatten().min()
    }
}

fn transport_failed(error: TransportError, connecting: &Connecting) -> AttemptError {
    use AttemptResult::{Lost, Unsent};
    let (result, kind) = match error.kind {
        TransportErrorKind::NotSent => (Unsent { retryable: true }, ErrorKind::Connection),
        TransportErrorKind::Certificate => (Unsent { retryable: false }, ErrorKind::Certificate),
        TransportErrorKind::Broken => (Lost { retryable: true }, ErrorKind::Connection),
        TransportErrorKind::Source => {
            (AttemptResult::interrupted(connecting.get(), false), ErrorKind::InvalidInput)
        }
        TransportErrorKind::Aborted => {
            (AttemptResult::interrupted(connecting.get(), false), ErrorKind::Connection)
        }
    };
    AttemptError::new(result, Failure::new(kind, error.message))
}
