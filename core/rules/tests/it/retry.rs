use std::time::Duration;

use surefoot_rules::Outcome::{Applied, NotApplied, Unknown};
use surefoot_rules::{Ending, RetryPolicy, StopReason as Stop};

use crate::support::*;

const FOREVER: Duration = Duration::MAX;

#[test]
fn the_class_decides_what_may_be_sent_again() {
    let certificate = Ending::Unsent { retryable: false };
    for (ending, situation, outcome, expected) in [
        (LOST, FIRST, Unknown, Ok(())),
        (CUT, FIRST, Applied, Ok(())),
        (LOST, SAFE, Unknown, Ok(())),
        (UNSENT, UNPROTECTED, NotApplied, Ok(())),
        (Ending::Refused(status(429)), UNPROTECTED, NotApplied, Ok(())),
        (LOST, UNPROTECTED, Unknown, Err(Stop::Unprotected)),
        (CUT, UNPROTECTED, Applied, Err(Stop::Unprotected)),
        (certificate, FIRST, NotApplied, Err(Stop::NotRetryable)),
        (Ending::Refused(status(400)), FIRST, NotApplied, Err(Stop::NotRetryable)),
    ] {
        let found = RetryPolicy::default().permits(&ending, &situation, outcome, true, 1);
        assert_eq!(found, expected, "{ending:?} {situation:?}");
    }
}

#[test]
fn a_body_that_cannot_be_replayed_is_never_resent() {
    let found = RetryPolicy::default().permits(&UNSENT, &FIRST, NotApplied, false, 1);
    assert_eq!(found, Err(Stop::NotReplayable));
}

#[test]
fn there_are_at_most_five_attempts() {
    let after = |policy: RetryPolicy, made| policy.permits(&LOST, &FIRST, Unknown, true, made);
    assert_eq!(after(RetryPolicy::default(), 4), Ok(()));
    assert_eq!(after(RetryPolicy::default(), 5), Err(Stop::AttemptsExhausted));
    assert_eq!(after(RetryPolicy::never(), 1), Err(Stop::AttemptsExhausted));
}

#[test]
fn backoff_is_full_jitter_doubling_from_200_ms_to_10_s() {
    for (attempts, most) in [(1, 200), (2, 400), (3, 800), (6, 6400), (7, 10_000), (999, 10_000)] {
        let wait = |chance| RetryPolicy::default().wait(attempts, None, FOREVER, chance);
        assert_eq!([0.0, 0.25, 1.0].map(wait), [0, most / 4, most].map(|wait| Ok(ms(wait))));
    }
}

#[test]
fn retry_after_replaces_backoff_and_jitter_only_adds() {
    for (asked, left, chance, wait) in [
        (ms(1500), FOREVER, 0.0, ms(1500)),
        (ms(1500), FOREVER, 0.5, ms(1600)),
        (ms(0), FOREVER, 0.0, ms(0)),
        (secs(45), secs(60), 0.0, secs(45)),
        (ms(1000), ms(1100), 1.0, ms(1050)),
    ] {
        assert_eq!(RetryPolicy::default().wait(4, Some(asked), left, chance), Ok(wait));
    }
}

#[test]
fn a_wait_that_outlasts_the_deadline_fails_at_once() {
    for (asked, left) in [
        (Some(secs(61)), secs(60)),
        (Some(secs(60)), secs(60)),
        (Some(FOREVER), FOREVER),
        (None, ms(100)),
    ] {
        assert_eq!(RetryPolicy::default().wait(1, asked, left, 0.5), Err(Stop::Deadline));
    }
}

#[test]
fn an_error_says_when_the_budget_stopped_it() {
    assert!(Stop::BudgetExhausted.explain().contains("budget"));
}
