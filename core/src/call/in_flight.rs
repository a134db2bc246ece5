//! The attempts that are on their way: each request, until its reply's headers or its failure.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use http::HeaderValue;
use surefoot_rules::{Ending, Hop};

use super::timeouts::Limits;
use super::{Call, Setup};
use crate::host::platform::BoxFuture;
use crate::host::transport::{Connecting, HttpRequest, HttpResponse, TransportErrorKind};
use crate::state::auth::Grants;
use crate::state::budget::Presence;
use crate::state::cancel::Interrupt;
use crate::state::pacing::Pass;
use crate::{Client, ErrorKind, Failure, Url};

/// One request of an attempt, before its body is attached.
pub(super) struct Outgoing {
    pub url: Url,
    pub request: HttpRequest,
    pub id: Option<HeaderValue>,
    pub hop: Hop,
}

/// One attempt, which is several requests if it is redirected.
pub(super) struct Flight<'a> {
    pub number: u32,
    pub started: Duration,
    pub grants: Arc<Grants>,
    pub pass: Option<Pass<'a>>,
    pub _presence: Option<Presence<'a>>,
    /// The redirects that it has followed.
    pub followed: u32,
    /// Other attempts may go while it is open.
    pub allows_second: bool,
    /// One did.
    pub overlapped: bool,
}

/// How one request was answered.
pub(super) struct Answered {
    pub url: Url,
    pub id: Option<HeaderValue>,
    pub hop: Hop,
    pub reply: Result<HttpResponse, (Ending, Box<Failure>)>,
}

/// A call has one attempt open, or a slow one and another beside it.
#[derive(Default)]
pub(super) struct Flights<'a>(Vec<(Flight<'a>, BoxFuture<'a, Answered>)>);

impl<'a> Flights<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether another attempt may go now.
    pub(super) fn has_room(&self) -> bool {
        self.0.iter().all(|(flight, _)| flight.allows_second)
    }

    pub(super) fn add(&mut self, mut flight: Flight<'a>, request: BoxFuture<'a, Answered>) {
        for (other, _) in &mut self.0 {
            (other.overlapped, flight.overlapped) = (true, true);
        }
        self.0.push((flight, request));
    }

    /// An attempt that may be lost must not keep the one beside it waiting under a limit.
    pub(super) fn give_up_turns(&mut self) {
        self.0.iter_mut().flat_map(|(flight, _)| &mut flight.pass).for_each(Pass::step_aside);
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Takes out the first attempt to be answered. With none open, it never completes.
    pub(super) async fn next_reply(&mut self) -> (Flight<'a>, Answered) {
        poll_fn(|context| {
            for place in 0..self.0.len() {
                if let Poll::Ready(answered) = self.0[place].1.as_mut().poll(context) {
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
        client: &'a Client,
        setup: &Setup,
        Outgoing { url, mut request, id, hop }: Outgoing,
        started: Duration,
    ) -> BoxFuture<'a, Answered> {
        // A request can queue for a connection for longer than the server will remember its key.
        let time_to_resend = self.is_resend().then(|| self.time_to_resend()).flatten();
        let span = self.start_span(setup, &url, hop, &mut request);
        let mut activity = None;
        if !hop.as_get {
            (request.body, activity) = self.http_body();
        }
        let is_transfer = self.uploads || self.role.streams;
        let limits = Limits {
            end: self.attempt_limit(started),
            send_by: time_to_resend.map(|left| client.now().saturating_add(left)),
            idle: is_transfer.then(|| client.options.idle_limit()),
            // Streams may keep their connections for ever, so the queue for one may never move.
            queueing_is_idle: self.operation.stream.is_some(),
            activity,
        };
        let connecting = request.connecting.clone();
        let sending = client.shared.transport.send(request);

        Box::pin(async move {
            let result = limits.around(client, sending, &connecting).await;
            let reply = match result {
                Ok(Ok(reply)) => Ok(reply),
                Ok(Err(error)) => {
                    let (ending, kind) = meaning(error.kind, &connecting);
                    Err((ending, Failure::new(kind, error.message)))
                }
                Err(interrupt) => {
                    let doing =
                        if connecting.get() { "connecting" } else { "waiting for the reply" };
                    let ending = interrupted(&connecting, interrupt == Interrupt::Timeout);
                    Err((ending, interrupt.failure(doing)))
                }
            };
            // From here the request counts as sent, until its ending says otherwise.
            connecting.set(false);
            span.end(reply.as_ref().map(|reply| reply.status).map_err(|(_, failure)| failure.kind));
            Answered { url, id, hop, reply }
        })
    }

    /// When an attempt that began at `started` must be over.
    pub(super) fn attempt_limit(&self, started: Duration) -> Option<Duration> {
        let own =
            self.client.options.attempt_timeout.map(|timeout| started.saturating_add(timeout));
        [own, self.deadline].into_iter().flatten().min()
    }
}

/// The ending of a request whose future has been dropped.
pub(super) fn interrupted(connecting: &Connecting, retryable: bool) -> Ending {
    if connecting.get() { Ending::Unsent { retryable } } else { Ending::Lost { retryable } }
}

fn meaning(kind: TransportErrorKind, connecting: &Connecting) -> (Ending, ErrorKind) {
    match kind {
        TransportErrorKind::NotSent => (Ending::Unsent { retryable: true }, ErrorKind::Connection),
        TransportErrorKind::Certificate => {
            (Ending::Unsent { retryable: false }, ErrorKind::Certificate)
        }
        TransportErrorKind::Broken => (Ending::Lost { retryable: true }, ErrorKind::Connection),
        TransportErrorKind::Source => (interrupted(connecting, false), ErrorKind::InvalidInput),
    }
}
