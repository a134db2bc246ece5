//! Starting an attempt: waiting for its time, its turn and the budget, and the last checks.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{Either, select};
use http::Method;
use http::header::CONTENT_TYPE;
use surefoot_rules::Hop;

use super::in_flight::{Answered, Flight, Flights, Outgoing};
use super::retry::Next;
use super::{Call, Setup, journal_entry, request_headers};
use crate::host::transport::{Connecting, HttpBody, HttpRequest};
use crate::state::auth::Grants;
use crate::state::cancel::Interrupt;
use crate::state::pacing::{self, Pass};
use crate::{Client, ErrorKind, Event, Failure, StopReason, Url};

/// A token obtained longer ago than this may be near its expiry, so it is asked for again.
const FRESH_GRANT: Duration = Duration::from_secs(1);

/// An attempt that may go, and has been paid for. Nothing may wait between this and the send.
pub(super) struct Clearance<'a> {
    next: Next,
    pass: Option<Pass<'a>>,
    outgoing: Outgoing,
}

/// What a call waits for.
pub(super) enum Step<'a> {
    Answered(Flight<'a>, Answered),
    Cleared(Clearance<'a>),
    /// Something keeps the next attempt from being made.
    Blocked(Box<Failure>),
}

impl Call {
    /// Waits until an open attempt is answered, or the `next` one may go.
    pub(super) async fn next_step<'a>(
        &mut self,
        client: &'a Client,
        setup: &mut Setup,
        next: Option<Next>,
        flights: &mut Flights<'a>,
    ) -> Step<'a> {
        let answered = |(flight, reply)| Step::Answered(flight, reply);
        let Some(next) = next else { return answered(flights.next_reply().await) };
        if let Some(moment) = next.not_before.filter(|_| next.is_second) {
            let slow = client.shared.clock.sleep_until(moment);
            if let Either::Left((reply, _)) = select(pin!(flights.next_reply()), slow).await {
                return answered(reply);
            }
            flights.give_up_turns();
        }
        match select(pin!(flights.next_reply()), pin!(self.clear(client, setup, next))).await {
            Either::Left((reply, _)) => answered(reply),
            Either::Right((cleared, _)) => cleared.map_or_else(Step::Blocked, Step::Cleared),
        }
    }

    async fn clear<'a>(
        &mut self,
        client: &'a Client,
        setup: &mut Setup,
        next: Next,
    ) -> Result<Clearance<'a>, Box<Failure>> {
        let mut budget_wait = None;
        if let Some(moment) = next.not_before.filter(|_| !next.is_second) {
            // A retry that will find no budget is spared its sleep.
            if next.cost.takes_budget() {
                self.wait_for_budget(client, &mut budget_wait).await?;
            }
            let sleep = client.within(None, client.shared.clock.sleep_until(moment));
            sleep.await.map_err(|interrupt| interrupt.failure("waiting to retry"))?;
        }
        loop {
            if next.cost.takes_budget() {
                self.wait_for_budget(client, &mut budget_wait).await?;
            }
            let pass = self.take_turn(client, setup).await?;
            let waited = client.now().saturating_sub(setup.granted_at);
            if self.attempts.made() > 0 || waited > FRESH_GRANT {
                setup.grants = Arc::new(self.obtain_grants(&setup.url).await?);
                Box::pin(self.follow_credential(setup)).await?;
            }
            let first = Hop { bare: false, as_get: false };
            let outgoing = self.outgoing(setup, &setup.grants, setup.url.clone(), first).await?;
            self.check_before_sending(setup)?;
            if !next.cost.takes_budget() || client.regional.budget.spend(client.now()) {
                return Ok(Clearance { next, pass, outgoing });
            }
        }
    }

    /// Sends the attempt, and returns the one to send beside it if it is slow.
    pub(super) fn launch<'a>(
        &mut self,
        client: &'a Client,
        setup: &Setup,
        Clearance { next, pass, outgoing }: Clearance<'a>,
        flights: &mut Flights<'a>,
    ) -> Option<Next> {
        let presence = (!self.role.bootstrap).then(|| client.regional.budget.begin_attempt());
        if next.is_second {
            self.report_retry(ErrorKind::Timeout, None, Duration::ZERO);
        }
        self.attempts.count(next.cost);
        let (number, started) = (self.attempts.made(), client.now());
        client.emit(|| Event::Attempt {
            operation: self.operation.name.clone(),
            attempt: number,
            key: self.key.as_ref().map(|key| key.text.to_string()),
        });
        let second = self.plan_second().filter(|_| flights.is_empty());
        let flight = Flight {
            number,
            started,
            grants: setup.grants.clone(),
            pass,
            _presence: presence,
            followed: 0,
            allows_second: second.is_some(),
            overlapped: false,
        };
        self.unrecorded.push((number, outgoing.request.connecting.clone()));
        flights.add(flight, self.transmit(client, setup, outgoing, started));
        second
    }

    async fn take_turn<'a>(
        &self,
        client: &'a Client,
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
        let turn = client.regional.lanes.enter(&*client.shared.clock, scope, limit);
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

    fn check_before_sending(&self, setup: &Setup) -> Result<(), Box<Failure>> {
        if self.client.is_cancelled() {
            return Err(Interrupt::Cancelled.failure("about to send"));
        }
        if self.deadline.is_some_and(|deadline| self.client.now() >= deadline) {
            return Err(Interrupt::Timeout.failure("before sending"));
        }
        if self.is_resend() {
            self.check_retention()?;
        }
        let has_key_or_writes = self.key.is_some() || self.operation.kind.writes();
        if has_key_or_writes && setup.grants.key_owner != setup.key_owner {
            let remedy = "the credential has changed, and the server would not know the key";
            return Err(journal_entry::refusal(StopReason::ContextChanged, remedy));
        }
        Ok(())
    }

    pub(super) async fn outgoing(
        &self,
        setup: &Setup,
        grants: &Grants,
        url: Url,
        hop: Hop,
    ) -> Result<Outgoing, Box<Failure>> {
        let method = if hop.as_get { Method::GET } else { self.method.clone() };
        let (mut headers, id, target);
        if hop.bare {
            (headers, id, target) =
                (request_headers::bare(&self.attempt_headers(setup)?.0), None, url.clone());
        } else {
            (headers, id) = self.attempt_headers(setup)?;
            let signed = grants.apply(&self.client, method.as_str(), &url, &mut headers);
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
}
