//! Whether to try again, and after how long.

use std::time::Duration;

use surefoot_contract::RetryClass;

use crate::{AttemptResult, Ledger, Situation, StopReason};

/// A write in progress is asked about for the last time this long before the deadline.
const LAST_POLL: Duration = Duration::from_millis(500);
/// Polls take no budget, so they are at least this far apart whatever the policy. The gap doubles,
/// up to the next constant.
const POLL_FLOOR: Duration = Duration::from_millis(50);
const HIGHEST_POLL_FLOOR: Duration = Duration::from_secs(1);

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

    /// The sleep after `attempts` attempts, with `left` until the deadline. `jitter` is uniform in
    /// `0..1`. A wait that the server `asked` for is never shortened.
    pub fn wait(
        &self,
        attempts: u32,
        asked: Option<Duration>,
        left: Duration,
        jitter: f64,
    ) -> Result<Duration, StopReason> {
        let wait = match asked {
            // Jitter takes at most half of the time that would be left for the attempt.
            Some(asked) => {
                let spread = self.base.min(left.saturating_sub(asked) / 2);
                asked.saturating_add(part(spread, jitter))
            }
            None => {
                let doubled = 2u32.saturating_pow(attempts.saturating_sub(1));
                part(self.base.saturating_mul(doubled).min(self.cap), jitter)
            }
        };
        if wait < left { Ok(wait) } else { Err(StopReason::Deadline) }
    }
}

/// Why an attempt is made, which decides whether it counts towards the limit and takes retry
/// budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttemptKind {
    /// The call's first.
    First,
    /// An ordinary retry, or a hedge.
    Retry,
    /// The retry that follows a first "in progress", and pays for the polls after it.
    FirstPoll,
    /// Asks again about a write that is in progress. It is not counted, and takes no budget.
    Poll,
    /// See [`Remedy`](crate::Remedy).
    Remedy,
}

impl AttemptKind {
    /// Whether it needs a retry from the client's budget.
    pub fn takes_budget(self) -> bool {
        matches!(self, Self::Retry | Self::FirstPoll)
    }
}

/// The attempts that one call has made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempts {
    made: u32,
    /// Those that count towards the policy's limit.
    counted: u32,
    polls: u32,
}

impl Attempts {
    /// All of them, including those that do not count towards the limit.
    pub fn made(self) -> u32 {
        self.made
    }

    /// Notes an attempt that is being sent.
    pub fn count(&mut self, kind: AttemptKind) {
        self.made += 1;
        self.counted += u32::from(!matches!(kind, AttemptKind::Poll | AttemptKind::Remedy));
        self.polls += u32::from(matches!(kind, AttemptKind::FirstPoll | AttemptKind::Poll));
    }

    /// Whether the call may go on after an attempt that is in its `ledger`, and at what cost. It
    /// `can_poll` if it has a deadline, and a body that is cheap to send again.
    pub fn next(
        self,
        policy: &RetryPolicy,
        result: &AttemptResult,
        situation: &Situation,
        ledger: &Ledger,
        replayable: bool,
        can_poll: bool,
    ) -> Result<AttemptKind, StopReason> {
        let polls = can_poll
            && matches!(result, AttemptResult::Refused(refusal) if refusal.is_declared_progress(situation));
        if !result.retryable(situation) {
            Err(StopReason::NotRetryable)
        } else if !ledger.may_resend() {
            Err(StopReason::Unprotected)
        } else if !replayable {
            Err(StopReason::NotReplayable)
        } else if polls && self.polls > 0 {
            Ok(AttemptKind::Poll)
        } else if self.counted >= policy.max_attempts {
            Err(StopReason::AttemptsExhausted)
        } else {
            Ok(if polls { AttemptKind::FirstPoll } else { AttemptKind::Retry })
        }
    }

    /// The sleep before the next attempt. See [`RetryPolicy::wait`].
    pub fn wait(
        self,
        policy: &RetryPolicy,
        kind: AttemptKind,
        asked: Option<Duration>,
        left: Duration,
        jitter: f64,
    ) -> Result<Duration, StopReason> {
        if kind != AttemptKind::Poll {
            return policy.wait(self.counted, asked, left, jitter);
        }
        let doubled = 2u32.saturating_pow(self.polls - 1);
        let floor = POLL_FLOOR.saturating_mul(doubled).min(HIGHEST_POLL_FLOOR);
        let usual = policy.wait(self.polls + 1, asked, Duration::MAX, jitter)?.max(floor);
        let latest = left.saturating_sub(LAST_POLL);
        match asked.unwrap_or_default().max(POLL_FLOOR) <= latest {
            true => Ok(usual.min(latest)),
            false => Err(StopReason::Deadline),
        }
    }

    /// When to hedge the attempt that has just been sent, if it has no reply by then. The first
    /// stays open, since the server may only be slow.
    pub fn hedge_at(
        self,
        policy: &RetryPolicy,
        slow: &SlowAttempt,
        now: Duration,
        deadline: Duration,
    ) -> Option<Duration> {
        // A late copy of an unkeyed PUT or DELETE could undo the write after it.
        let is_harmless = match slow.class {
            RetryClass::Keyed => slow.keys_overlap,
            RetryClass::Safe => !slow.writes,
            RetryClass::Unprotected => false,
        };
        (is_harmless && self.counted == 1 && policy.max_attempts > 1)
            .then(|| now + deadline.saturating_sub(now) / 2)
    }
}

/// What decides whether a slow attempt may be hedged.
#[derive(Clone, Copy, Debug)]
pub struct SlowAttempt {
    /// When the call may be sent again.
    pub class: RetryClass,
    /// The call can change something.
    pub writes: bool,
    /// The server locks a key for as long as its request runs.
    pub keys_overlap: bool,
}

fn part(whole: Duration, fraction: f64) -> Duration {
    Duration::try_from_secs_f64(whole.as_secs_f64() * fraction).unwrap_or(whole)
}
