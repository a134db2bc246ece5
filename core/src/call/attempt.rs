//! One attempt: waiting for a turn, the last checks, and the exchange with its redirects.

use std::time::Duration;

use bytes::Bytes;
use http::Method;
use http::header::{CONTENT_TYPE, LOCATION};
use surefoot_rules::{Ending, Hop, Redirect};

use super::{Call, Setback, Setup, entry, headers};
use crate::cancel::Interrupt;
use crate::contract::RetryClass;
use crate::pacing::{self, Pass};
use crate::region::Regional;
use crate::response::Opened;
use crate::transport::{Connecting, HttpBody, HttpRequest, HttpResponse, TransportErrorKind};
use crate::{Client, ErrorKind, Event, Failure, Meta, StopReason, Url};

/// A token obtained longer ago than this may be near its expiry, so it is asked for again.
const FRESH_GRANT: Duration = Duration::from_secs(1);

pub(super) type Attempted = Result<(Opened, Bytes), Setback>;

/// One request of an attempt, before its body is attached.
struct Outgoing {
    url: Url,
    request: HttpRequest,
    id: Option<http::HeaderValue>,
    hop: Hop,
}

/// The last reply of an attempt.
pub(super) struct Arrived {
    pub meta: Meta,
    pub body: crate::transport::ByteStream,
    /// It came from another origin, which knows nothing of the contract.
    pub bare: bool,
}

impl Call {
    /// The outer error is an obstacle that kept the attempt from being made.
    pub(super) async fn attempt(
        &mut self,
        setup: &mut Setup,
        from_budget: bool,
    ) -> Result<Attempted, Box<Failure>> {
        let client = self.client.clone();
        let pass = self.take_turn(&client, &client.regional, setup).await?;
        if self.attempts > 0 || client.now().saturating_sub(setup.granted_at) > FRESH_GRANT {
            setup.grants = self.obtain_grants(&setup.url).await?;
        }
        let first = Hop { bare: false, as_get: false };
        let outgoing = self.outgoing(setup, setup.url.clone(), first).await?;
        self.check_before_sending(setup, from_budget)?;

        self.attempts += 1;
        let started = client.now();
        let limit = self.attempt_limit(started);
        client.emit(|| Event::Attempt {
            operation: self.operation.name.clone(),
            attempt: self.attempts,
            key: self.key.as_ref().map(|key| key.text.to_string()),
        });
        let attempted = match self.exchange(setup, outgoing, limit).await {
            Ok(arrived) => self.receive(setup, arrived, pass, started).await,
            Err(setback) => Err(setback),
        };
        client.emit(|| {
            let (status, error, request_id) = match &attempted {
                Ok((Opened { meta, .. }, _)) => (Some(meta.status), None, meta.request_id()),
                Err(Setback { failure, .. }) => {
                    (failure.status, Some(failure.kind), failure.request_id.as_deref())
                }
            };
            Event::AttemptEnded {
                operation: self.operation.name.clone(),
                attempt: self.attempts,
                status,
                error,
                request_id: request_id.map(str::to_owned),
                elapsed: client.now().saturating_sub(started),
            }
        });
        Ok(attempted)
    }

    async fn take_turn<'a>(
        &self,
        client: &'a Client,
        regional: &'a Regional,
        setup: &Setup,
    ) -> Result<Option<Pass<'a>>, Box<Failure>> {
        if !client.shared.paces {
            return Ok(None);
        }
        let (operation, tenant) = (&self.operation.name, client.options.tenant.as_deref());
        // A call that holds a turn may need a token, whose fetch must not queue behind it.
        let scope = match self.role.bootstrap {
            true => pacing::scope(Default::default(), operation, Some(setup.url.origin()), None),
            false => {
                let by = client.contract().pacing.scope;
                pacing::scope(by, &self.topic(), tenant, setup.principal.as_deref())
            }
        };
        let (began, limit) = (client.now(), self.limit());
        let turn = regional.lanes.enter(&*client.shared.clock, scope, limit);
        let turn = client.within(Some(limit), turn).await;
        match turn.map_err(|interrupt| interrupt.failure("waiting for the server's limit"))? {
            Ok(pass) => {
                if pass.waited() {
                    let wait = client.now().saturating_sub(began);
                    client.emit(|| Event::Paced { operation: operation.clone(), wait });
                }
                Ok(Some(pass))
            }
            Err(rest) => {
                let message = "nothing was sent, because the server has asked for a pause";
                let mut failure = Failure::new(ErrorKind::RateLimited, message);
                failure.retry_after = Some(rest);
                Err(failure.stopped(StopReason::Deadline))
            }
        }
    }

    /// Nothing waits between these checks and the send.
    fn check_before_sending(&self, setup: &Setup, from_budget: bool) -> Result<(), Box<Failure>> {
        if self.client.is_cancelled() {
            return Err(Interrupt::Cancelled.failure("about to send"));
        }
        if self.deadline.is_some_and(|deadline| self.client.now() >= deadline) {
            return Err(Interrupt::Timeout.failure("before sending"));
        }
        let found_earlier = self.entry.as_ref().is_some_and(|entry| entry.earlier.is_some())
            || self.item_keys.iter().any(|key| key.is_known);
        if self.attempts > 0 || self.resumed.is_some() || found_earlier {
            self.check_retention()?;
        }
        let has_key_or_writes = self.key.is_some() || self.operation.kind.writes();
        if has_key_or_writes && setup.grants.principal != setup.principal {
            let remedy = "the credential is now another principal's";
            return Err(entry::refusal(StopReason::ContextChanged, remedy));
        }
        if from_budget && !self.client.spend_retry(&self.operation.name) {
            return Err(entry::refusal(StopReason::BudgetExhausted, "try again later"));
        }
        Ok(())
    }

    /// When to stop waiting for headers. Half the deadline is kept back for a retry only if one
    /// could follow, since giving up on a slow reply for nothing would leave a write in doubt.
    fn attempt_limit(&self, now: Duration) -> Option<Duration> {
        let options = &self.client.options;
        if options.attempt_timeout.is_some() {
            return self.body_limit(now);
        }
        let deadline = self.deadline?;
        let could_retry = self.counted_attempts() == 1
            && self.operation.retry != RetryClass::Unprotected
            && !self.uploads
            && options.retry_policy().max_attempts > 1
            && self.client.retry_budget() > 0;
        Some(if could_retry { now + deadline.saturating_sub(now) / 2 } else { deadline })
    }

    /// When an attempt that began at `started` must be over.
    pub(super) fn body_limit(&self, started: Duration) -> Option<Duration> {
        let own =
            self.client.options.attempt_timeout.map(|timeout| started.saturating_add(timeout));
        [own, self.deadline].into_iter().flatten().min()
    }

    async fn outgoing(&self, setup: &Setup, url: Url, hop: Hop) -> Result<Outgoing, Box<Failure>> {
        let method = if hop.as_get { Method::GET } else { self.method.clone() };
        let (mut headers, id, target);
        if hop.bare {
            (headers, id, target) =
                (headers::bare(&self.attempt_headers(setup)?.0), None, url.clone());
        } else {
            (headers, id) = self.attempt_headers(setup)?;
            let signed = setup.grants.apply(&self.client, method.as_str(), &url, &mut headers);
            let signed = self.client.within(Some(self.limit()), signed).await;
            target = signed.map_err(|interrupt| interrupt.failure("signing the request"))??;
        }
        if hop.as_get {
            headers.remove(CONTENT_TYPE);
        }
        let request = HttpRequest {
            method,
            url: target.as_str().to_owned(),
            headers,
            body: HttpBody::Bytes(Bytes::new()),
            connecting: Connecting::default(),
        };
        Ok(Outgoing { url, request, id, hop })
    }

    async fn exchange(
        &mut self,
        setup: &Setup,
        mut outgoing: Outgoing,
        limit: Option<Duration>,
    ) -> Result<Arrived, Setback> {
        let mut followed = 0;
        loop {
            let Outgoing { url, mut request, id, hop } = outgoing;
            let span = self.start_span(setup, &url, &mut request);
            let sent = self.transmit(request, hop, limit).await;
            span.end(sent.as_ref().map(|reply| reply.status).map_err(|(_, failure)| failure.kind));
            let reply = match sent {
                Ok(reply) => reply,
                Err((ending, mut failure)) => {
                    failure.request_id = id.and_then(|id| Some(id.to_str().ok()?.to_owned()));
                    // A redirect does not prove that the request before it did nothing.
                    let ending = match ending {
                        Ending::Unsent { retryable } if followed > 0 => Ending::Lost { retryable },
                        other => other,
                    };
                    return Err(Setback { ending, failure, remedy: None });
                }
            };
            let meta = Meta {
                status: reply.status,
                headers: reply.headers,
                attempts: self.attempts,
                key: self.key.as_ref().map(|key| key.text.clone()),
                sent_request_id: id,
                url,
                place: setup.route.place.clone(),
                operation: self.operation.clone(),
                envelope: self.client.shared.envelope.clone(),
                received: self.client.shared.clock.wall(),
                scrubber: self.scrubber(setup).into(),
            };
            let Some((url, next)) = self.redirect(setup, &meta, hop, followed) else {
                return Ok(Arrived { meta, body: reply.body, bare: hop.bare });
            };
            followed += 1;
            outgoing = self.outgoing(setup, url, next).await.map_err(|failure| Setback {
                ending: Ending::Lost { retryable: false },
                failure,
                remedy: None,
            })?;
        }
    }

    fn redirect(
        &self,
        setup: &Setup,
        reply: &Meta,
        last: Hop,
        followed: u32,
    ) -> Option<(Url, Hop)> {
        if !matches!(reply.status, 300..=399) {
            return None;
        }
        let target = reply.url.join(reply.header(LOCATION)?).ok()?;
        let offer = Redirect {
            status: reply.status,
            followed,
            writes: self.operation.kind.writes(),
            bodiless: last.as_get || matches!(self.method, Method::GET | Method::HEAD),
            replayable: self.message.payload.is_replayable(),
            on_origin: !last.bare && target.origin() == setup.url.origin(),
            downgrades: reply.url.is_https() && !target.is_https(),
            pinned: self.role.bootstrap || self.client.region().is_some(),
        };
        let hop = offer.follow()?;
        Some((target, Hop { as_get: hop.as_get || last.as_get, ..hop }))
    }

    /// Sends one request and waits for its reply's headers. The attempt stays in flight until
    /// the reply has been judged.
    async fn transmit(
        &mut self,
        mut request: HttpRequest,
        hop: Hop,
        limit: Option<Duration>,
    ) -> Result<HttpResponse, (Ending, Box<Failure>)> {
        let mut activity = None;
        if !hop.as_get {
            (request.body, activity) = self.http_body();
        }
        let redirected = self.in_flight.is_some();
        if !redirected {
            self.in_flight = Some(request.connecting.clone());
        }
        let (client, sent_at) = (&self.client, self.client.now());
        let is_transfer = self.uploads || self.role.streams;
        let idle_at = || {
            let latest = activity.as_ref().map_or(sent_at, |activity| activity.latest());
            is_transfer.then(|| latest.saturating_add(client.options.idle_limit()))
        };

        let mut sending = client.shared.transport.send(request);
        let result = loop {
            let until = [limit, idle_at()].into_iter().flatten().min();
            match client.within(until, &mut sending).await {
                Err(Interrupt::Timeout) if until != limit && idle_at() > until => {}
                result => break result,
            }
        };
        drop(sending);

        let error = match result {
            Ok(Ok(reply)) => {
                self.in_flight = Some(Connecting::default());
                return Ok(reply);
            }
            Ok(Err(error)) => error,
            Err(interrupt) => {
                let retryable = interrupt == Interrupt::Timeout;
                let ending = self.abandon_flight(retryable).unwrap_or(Ending::Lost { retryable });
                let unsent = matches!(ending, Ending::Unsent { .. });
                let doing = if unsent { "connecting" } else { "waiting for the reply" };
                return Err((ending, interrupt.failure(doing)));
            }
        };
        self.in_flight = None;
        let (ending, kind) = match error.kind {
            TransportErrorKind::NotSent => {
                (Ending::Unsent { retryable: true }, ErrorKind::Connection)
            }
            TransportErrorKind::Certificate => {
                (Ending::Unsent { retryable: false }, ErrorKind::Certificate)
            }
            TransportErrorKind::Broken => (Ending::Lost { retryable: true }, ErrorKind::Connection),
            TransportErrorKind::Source => {
                (Ending::Lost { retryable: false }, ErrorKind::InvalidInput)
            }
        };
        Err((ending, Failure::new(kind, error.message)))
    }
}
