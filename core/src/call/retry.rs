//! After a failed attempt: whether there is another, and when.

use std::time::Duration;

use surefoot_rules::{
    AttemptKind, AttemptResult, Attempts, BudgetWait, Remedies, Situation, SlowAttempt,
};

use super::in_flight::OpenAttempts;
use super::{AttemptError, Call, journal_entry};
use crate::state::context::Context;
use crate::{ErrorKind, Event, Failure, Region, StopReason};

/// What a call has used of its attempts.
#[derive(Default)]
pub(super) struct Retries {
    attempts: Attempts,
    remedies: Remedies,
    /// When the longest wait that the server has asked of this call ends.
    asked_until: Option<Duration>,
}

impl Retries {
    pub fn attempts_made(&self) -> u32 {
        self.attempts.made()
    }

    pub fn count(&mut self, kind: AttemptKind) {
        self.attempts.count(kind);
    }
}

/// The attempt that the call will make next.
#[derive(Clone, Copy)]
pub(super) struct Next {
    pub kind: AttemptKind,
    pub not_before: Option<Duration>,
    /// It is sent beside the first attempt, because that is slow.
    pub is_hedge: bool,
}

impl Next {
    pub const FIRST: Self = Self { kind: AttemptKind::First, not_before: None, is_hedge: false };
}

impl Call {
    /// Returns the next attempt, which is `None` if another is open and must end first.
    pub(super) fn plan(
        &mut self,
        AttemptError { result, failure, remedy }: &mut AttemptError,
        situation: &Situation,
        open: &OpenAttempts<'_>,
    ) -> Result<Option<Next>, StopReason> {
        if let Some(alternates) = self.note_health(result, failure) {
            blame_region(failure, alternates);
        }
        let (now, limit) = (self.context.now(), self.limit());
        let Retries { remedies, asked_until, .. } = &mut self.retries;
        let asked = failure.retry_after.map(|wait| now.saturating_add(wait));
        *asked_until = asked.max(asked_until.filter(|until| *until > now));
        if !open.has_room() {
            return Ok(None);
        }
        let replayable = self.message.payload.is_replayable();
        let (kind, wait) = match *remedy {
            Some(remedy) if remedies.take(remedy, self.ledgers.request(), replayable) => {
                match *asked_until {
                    Some(until) if until >= limit => return Err(StopReason::Deadline),
                    until => (AttemptKind::Remedy, until.unwrap_or(now).saturating_sub(now)),
                }
            }
            _ if failure.kind == ErrorKind::Cancelled => return Err(StopReason::Cancelled),
            _ => self.plan_retry(result, situation, now)?,
        };
        self.report_retry(failure.kind, failure.status, wait);
        Ok(Some(Next { kind, not_before: Some(now.saturating_add(wait)), is_hedge: false }))
    }

    fn plan_retry(
        &self,
        result: &AttemptResult,
        situation: &Situation,
        now: Duration,
    ) -> Result<(AttemptKind, Duration), StopReason> {
        let (context, policy) = (&self.context, &self.context.options.retry_policy());
        let replayable = self.message.payload.is_replayable();
        let can_poll = self.deadline.is_some() && !self.uploads;
        let (Retries { attempts, asked_until, .. }, ledger) =
            (&self.retries, self.ledgers.request());
        let kind = attempts.next(policy, result, situation, ledger, replayable, can_poll)?;
        let asked = asked_until.map(|until| until.saturating_sub(now));
        let left = self.limit().saturating_sub(now);
        let wait = attempts.wait(policy, kind, asked, left, context.shared.jitter())?;
        if kind.takes_budget() && context.region.budget.is_hopeless() {
            context.report_budget_exhausted(&self.operation.name);
            return Err(StopReason::BudgetExhausted);
        }
        Ok((kind, wait))
    }

    /// The hedged attempt to send if the one that has just gone turns out to be slow.
    pub(super) fn plan_hedge(&self) -> Option<Next> {
        let (options, keys) =
            (&self.context.options, self.context.shared.idempotency_of(&self.operation));
        if options.attempt_timeout.is_some() || self.uploads {
            return None;
        }
        let slow = SlowAttempt {
            class: self.operation.retry,
            writes: self.operation.kind.writes(),
            keys_overlap: keys.and_then(|keys| keys.overlap).unwrap_or(true),
        };
        let (policy, now) = (options.retry_policy(), self.context.now());
        let moment = self.retries.attempts.hedge_at(&policy, &slow, now, self.deadline?)?;
        Some(Next { kind: AttemptKind::Retry, not_before: Some(moment), is_hedge: true })
    }

    /// Waits until the budget has a retry, but does not take it.
    pub(super) async fn wait_for_budget(
        &self,
        context: &Context,
        wait: &mut Option<BudgetWait>,
    ) -> Result<(), Box<Failure>> {
        let waiting = context.region.budget.wait(&*context.shared.clock, wait);
        match context.within(self.deadline, waiting).await {
            Ok(true) => Ok(()),
            Err(interrupt) if context.options.is_cancelled() => {
                Err(interrupt.failure("waiting to retry"))
            }
            Ok(false) | Err(_) => {
                context.report_budget_exhausted(&self.operation.name);
                Err(journal_entry::resend_refused(StopReason::BudgetExhausted, "try again later"))
            }
        }
    }

    pub(super) fn report_retry(&self, reason: ErrorKind, status: Option<u16>, wait: Duration) {
        self.context.emit(|| Event::Retry {
            operation: self.operation.name.clone(),
            attempt: self.retries.attempts_made(),
            reason,
            status,
            wait,
            budget: self.context.region.budget.available(),
        });
    }

    fn note_health(&self, result: &AttemptResult, failure: &Failure) -> Option<Vec<Region>> {
        if self.mode.bootstrap || failure.kind == ErrorKind::Cancelled {
            return None;
        }
        self.context.region.note_health(&self.context.shared, result.suggests_outage())
    }
}

/// Chooses the failure to report when an `obstacle` stops a retry. If that is only the deadline,
/// the budget or the key's age, the last attempt's failure is more useful.
pub(super) fn failure_to_report(
    last: Option<Box<Failure>>,
    obstacle: Box<Failure>,
) -> Box<Failure> {
    use ErrorKind::{RateLimited, ResendRefused, Timeout};
    match last {
        Some(mut last) if matches!(obstacle.kind, Timeout | RateLimited | ResendRefused) => {
            last.retry_after = obstacle.retry_after.or(last.retry_after);
            last.stopped(obstacle.stop)
        }
        _ => obstacle,
    }
}

fn blame_region(failure: &mut Failure, alternates: Vec<Region>) {
    let names: Vec<_> = alternates.iter().map(|region| region.name.as_str()).collect();
    failure.kind = ErrorKind::RegionUnavailable;
    failure.message =
        format!("the region keeps failing (alternates: {}): {}", names.join(", "), failure.message);
    failure.alternates = alternates;
}
