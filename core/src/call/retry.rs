//! After a failed attempt: whether there is another, and when.

use std::time::Duration;

use surefoot_rules::{BudgetWait, Cost, Ending, Situation, SlowAttempt};

use super::in_flight::Flights;
use super::{Call, Setback, journal_entry};
use crate::{Client, ErrorKind, Event, Failure, Region, StopReason};

/// The attempt that the call will make next.
#[derive(Clone, Copy)]
pub(super) struct Next {
    pub cost: Cost,
    pub not_before: Option<Duration>,
    /// It goes only because the first attempt is slow.
    pub is_second: bool,
}

impl Next {
    pub const FIRST: Self = Self { cost: Cost::First, not_before: None, is_second: false };
}

impl Call {
    /// Returns the next attempt, which is `None` if another is open and must end first.
    pub(super) fn plan(
        &mut self,
        Setback { ending, mut failure, remedy }: Setback,
        situation: &Situation,
        flights: &Flights<'_>,
    ) -> (Result<Option<Next>, StopReason>, Box<Failure>) {
        if let Some(alternates) = self.note_health(&ending, &failure) {
            blame_region(&mut failure, alternates);
        }
        let now = self.client.now();
        let asked_until = failure.retry_after.map(|wait| now.saturating_add(wait));
        self.asked_until = asked_until.max(self.asked_until.filter(|until| *until > now));
        if !flights.has_room() {
            return (Ok(None), failure);
        }
        let replayable = self.message.payload.is_replayable();
        let planned = match remedy {
            Some(remedy) if self.remedies.take(remedy, &self.ledger, replayable) => {
                match self.asked_until {
                    Some(until) if until >= self.limit() => Err(StopReason::Deadline),
                    until => Ok((Cost::Remedy, until.unwrap_or(now).saturating_sub(now))),
                }
            }
            _ if failure.kind == ErrorKind::Cancelled => Err(StopReason::Cancelled),
            _ => self.plan_retry(&ending, situation, now),
        };
        let next = planned.map(|(cost, wait)| {
            self.report_retry(failure.kind, failure.status, wait);
            Some(Next { cost, not_before: Some(now.saturating_add(wait)), is_second: false })
        });
        (next, failure)
    }

    fn plan_retry(
        &self,
        ending: &Ending,
        situation: &Situation,
        now: Duration,
    ) -> Result<(Cost, Duration), StopReason> {
        let (client, policy) = (&self.client, &self.client.options.retry_policy());
        let replayable = self.message.payload.is_replayable();
        let can_poll = self.deadline.is_some() && !self.uploads;
        let cost =
            self.attempts.next(policy, (ending, situation), &self.ledger, replayable, can_poll)?;
        let asked = self.asked_until.map(|until| until.saturating_sub(now));
        let left = self.limit().saturating_sub(now);
        let wait = self.attempts.wait(policy, cost, asked, left, client.chance())?;
        if cost.takes_budget() && client.regional.budget.is_hopeless() {
            client.report_budget_exhausted(&self.operation.name);
            return Err(StopReason::BudgetExhausted);
        }
        Ok((cost, wait))
    }

    /// The attempt to send beside the one that has just gone, if that turns out to be slow.
    pub(super) fn plan_second(&self) -> Option<Next> {
        let (options, keys) = (&self.client.options, self.client.key_terms(&self.operation));
        if options.attempt_timeout.is_some() || self.uploads {
            return None;
        }
        let slow = SlowAttempt {
            class: self.operation.retry,
            writes: self.operation.kind.writes(),
            keys_overlap: keys.and_then(|keys| keys.overlap).unwrap_or(true),
        };
        let (policy, now) = (options.retry_policy(), self.client.now());
        let moment = self.attempts.second_at(&policy, &slow, now, self.deadline?)?;
        Some(Next { cost: Cost::Retry, not_before: Some(moment), is_second: true })
    }

    /// Returns once the budget has a retry, which is still to be taken.
    pub(super) async fn wait_for_budget(
        &self,
        client: &Client,
        wait: &mut Option<BudgetWait>,
    ) -> Result<(), Box<Failure>> {
        let waiting = client.regional.budget.wait(&*client.shared.clock, wait);
        match client.within(self.deadline, waiting).await {
            Ok(true) => Ok(()),
            Err(interrupt) if client.is_cancelled() => Err(interrupt.failure("waiting to retry")),
            Ok(false) | Err(_) => {
                client.report_budget_exhausted(&self.operation.name);
                Err(journal_entry::refusal(StopReason::BudgetExhausted, "try again later"))
            }
        }
    }

    pub(super) fn report_retry(&self, reason: ErrorKind, status: Option<u16>, wait: Duration) {
        self.client.emit(|| Event::Retry {
            operation: self.operation.name.clone(),
            attempt: self.attempts.made(),
            reason,
            status,
            wait,
            budget: self.client.retry_budget(),
        });
    }

    fn note_health(&self, ending: &Ending, failure: &Failure) -> Option<Vec<Region>> {
        if self.role.bootstrap || failure.kind == ErrorKind::Cancelled {
            return None;
        }
        self.client.note_health(ending.suggests_outage())
    }
}

/// When only time, the budget or the key's age stops a retry, the last attempt's failure is the
/// one to show.
pub(super) fn to_show(last: Option<Box<Failure>>, obstacle: Box<Failure>) -> Box<Failure> {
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
