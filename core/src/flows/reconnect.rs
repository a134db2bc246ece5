//! When a stream or a download whose connection has ended connects again.
//!
//! Each new connection is a call, with retries of its own. This bounds the connections that open
//! well and then bring nothing.

use std::time::Duration;

use crate::call::OpenReply;
use crate::{Error, ErrorKind, Event, Failure, Request, RetryPolicy, StopReason};

#[derive(Default)]
pub(crate) struct Reconnection {
    streak: Streak,
    /// The deadline that the application set, which covers every connection.
    deadline: Option<Duration>,
    /// When the next connection may be made.
    due: Duration,
}

/// The connections that have ended since the last progress.
#[derive(Clone, Copy, Default)]
struct Streak {
    ended: u32,
    broken: u32,
}

impl Streak {
    /// The wait before the next connection. A server may close a quiet stream as often as it
    /// likes, so only broken connections use up attempts.
    fn extend(
        &mut self,
        broken: bool,
        policy: &RetryPolicy,
        jitter: f64,
    ) -> Result<Duration, StopReason> {
        self.ended = self.ended.saturating_add(1);
        self.broken = if broken { self.broken.saturating_add(1) } else { 0 };
        if broken && self.broken >= policy.max_attempts {
            return Err(StopReason::AttemptsExhausted);
        }
        policy.wait(self.ended, None, Duration::MAX, jitter)
    }
}

impl Reconnection {
    pub fn new(first: &OpenReply) -> Self {
        Self { deadline: first.reader.deadline, ..Self::default() }
    }

    pub fn note_progress(&mut self) {
        self.streak = Streak::default();
    }

    /// Sets the time of the next connection, no sooner than the server `asked`, up to the idle
    /// timeout. `cut` is what broke the last one, unless it closed in good order.
    pub fn plan(
        &mut self,
        request: &Request,
        cut: Option<&Failure>,
        asked: Option<Duration>,
    ) -> Result<(), StopReason> {
        let (context, operation) = (&request.context, &request.operation.name);
        if let Some(cut) =
            cut.filter(|cut| !matches!(cut.kind, ErrorKind::Connection | ErrorKind::Timeout))
        {
            return Err(cut.stop);
        }
        let backoff = self.streak.extend(
            cut.is_some(),
            &context.options.retry_policy(),
            context.shared.jitter(),
        );
        // The server's wait is capped by the idle timeout, the longest silence that the application
        // accepts.
        let wait = backoff?.max(asked.unwrap_or_default().min(context.options.idle_limit()));
        self.due = context.now().saturating_add(wait);
        let Some(cut) = cut else { return Ok(()) };

        if self.deadline.is_some_and(|deadline| self.due >= deadline) {
            return Err(StopReason::Deadline);
        }
        // Reconnecting after a connection that delivered data is not a retry, and takes no budget.
        if self.streak.broken > 1 && !context.region.budget.spend(context.now()) {
            context.report_budget_exhausted(operation);
            return Err(StopReason::BudgetExhausted);
        }
        context.emit(|| Event::Retry {
            operation: operation.clone(),
            attempt: self.streak.broken,
            reason: cut.kind,
            status: cut.status,
            wait,
            budget: context.region.budget.available(),
        });
        Ok(())
    }

    /// Waits until the connection is due, and makes it.
    pub async fn open(&self, mut request: Request) -> Result<OpenReply, Error> {
        let context = request.context.clone();
        let due = context.within(self.deadline, context.shared.clock.sleep_until(self.due)).await;
        due.map_err(|interrupt| request.failure(interrupt.failure("waiting to reconnect")))?;
        if let Some(deadline) = self.deadline {
            request = request.deadline(deadline.saturating_sub(context.now()));
        }
        request.open().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(broken: impl IntoIterator<Item = bool>) -> Result<Vec<u128>, StopReason> {
        let (mut streak, policy) = (Streak::default(), RetryPolicy::default());
        broken
            .into_iter()
            .map(|broken| Ok(streak.extend(broken, &policy, 0.5)?.as_millis()))
            .collect()
    }

    #[test]
    fn broken_connections_in_a_row_use_up_the_attempts() {
        assert_eq!(waits([true; 4]), Ok(vec![100, 200, 400, 800]));
        assert_eq!(waits([true; 5]), Err(StopReason::AttemptsExhausted));
        assert!(waits([true, true, true, true, false, true]).is_ok());
    }

    #[test]
    fn orderly_closes_slow_down_but_never_stop() {
        assert_eq!(waits([false; 100]).unwrap().last(), Some(&5000));
    }
}
