//! Whether to try again, and after how long.

use std::time::Duration;

use surefoot_contract::RetryClass;

use crate::{Ending, Outcome, Situation, StopReason};

/// How often and how soon a call is tried again. The client's budget binds as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RetryPolicy {
    /// Attempts in all, the first included.
    pub max_attempts: u32,
    /// The longest first backoff. It doubles with each retry.
    pub base: Duration,
    /// The longest backoff.
    pub cap: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self { max_attempts: 5, base: Duration::from_millis(200), cap: Duration::from_secs(10) }
    }
}

impl RetryPolicy {
    /// One attempt only.
    pub fn never() -> Self {
        Self { max_attempts: 1, ..Self::default() }
    }

    /// Whether a call may go on after `attempts` attempts, the last of which left it at `outcome`.
    pub fn permits(
        &self,
        ending: &Ending,
        situation: &Situation,
        outcome: Outcome,
        replayable: bool,
        attempts: u32,
    ) -> Result<(), StopReason> {
        if !ending.retryable(situation) {
            Err(StopReason::NotRetryable)
        } else if situation.class == RetryClass::Unprotected && outcome != Outcome::NotApplied {
            Err(StopReason::Unprotected)
        } else if !replayable {
            Err(StopReason::NotReplayable)
        } else if attempts >= self.max_attempts {
            Err(StopReason::AttemptsExhausted)
        } else {
            Ok(())
        }
    }

    /// The sleep after `attempts` attempts, with `left` until the deadline. `chance` is uniform in
    /// `0..1`. A wait that the server `asked` for is never shortened.
    pub fn wait(
        &self,
        attempts: u32,
        asked: Option<Duration>,
        left: Duration,
        chance: f64,
    ) -> Result<Duration, StopReason> {
        let wait = match asked {
            // Jitter takes at most half of the time that would be left for the attempt.
            Some(asked) => {
                let spread = self.base.min(left.saturating_sub(asked) / 2);
                asked.saturating_add(part(spread, chance))
            }
            None => {
                let doubled = 2u32.saturating_pow(attempts.saturating_sub(1));
                part(self.base.saturating_mul(doubled).min(self.cap), chance)
            }
        };
        if wait < left { Ok(wait) } else { Err(StopReason::Deadline) }
    }
}

fn part(whole: Duration, fraction: f64) -> Duration {
    Duration::try_from_secs_f64(whole.as_secs_f64() * fraction).unwrap_or(whole)
}
