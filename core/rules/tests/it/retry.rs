use std::time::Duration;

use surefoot_contract::{CodeRole, RetryClass};
use surefoot_rules::{
    AttemptKind, AttemptResult, Attempts, RetryPolicy, Situation, SlowAttempt, StopReason as Stop,
};

use crate::support::*;

const FOREVER: Duration = Duration::MAX;

fn made(costs: &[AttemptKind]) -> Attempts {
    let mut attempts = Attempts::default();
    costs.iter().for_each(|kind| attempts.count(*kind));
    assert_eq!(attempts.made() as usize, costs.len());
    attempts
}

fn next(
    costs: &[AttemptKind],
    result: AttemptResult,
    situation: Situation,
) -> Result<AttemptKind, Stop> {
    let ledger = after(situation, &[result]);
    made(costs).next(&RetryPolicy::default(), &result, &situation, &ledger, true, true)
}

fn in_progress() -> AttemptResult {
    AttemptResult::Refused(coded(409, CodeRole::InProgress))
}

#[test]
fn the_class_decides_what_may_be_sent_again() {
    let certificate = AttemptResult::Unsent { retryable: false };
    let query = Situation { writes: false, ..UNPROTECTED };
    for (result, situation, expected) in [
        (LOST, FIRST, Ok(AttemptKind::Retry)),
        (CUT, FIRST, Ok(AttemptKind::Retry)),
        (LOST, SAFE, Ok(AttemptKind::Retry)),
        (UNSENT, UNPROTECTED, Ok(AttemptKind::Retry)),
        (refused(429), UNPROTECTED, Ok(AttemptKind::Retry)),
        (LOST, UNPROTECTED, Err(Stop::Unprotected)),
        (CUT, UNPROTECTED, Err(Stop::Unprotected)),
        (LOST, query, Err(Stop::Unprotected)),
        (certificate, FIRST, Err(Stop::NotRetryable)),
        (refused(400), FIRST, Err(Stop::NotRetryable)),
    ] {
        assert_eq!(
            next(&[AttemptKind::First], result, situation),
            expected,
            "{result:?} {situation:?}"
        );
    }
}

#[test]
fn a_body_that_cannot_be_replayed_is_never_resent() {
    let (policy, ledger) = (RetryPolicy::default(), after(FIRST, &[UNSENT]));
    let found = made(&[AttemptKind::First]).next(&policy, &UNSENT, &FIRST, &ledger, false, true);
    assert_eq!(found, Err(Stop::NotReplayable));
}

#[test]
fn there_are_at_most_five_attempts_besides_remedies_and_polls() {
    use AttemptKind::*;
    assert_eq!(next(&[First, Remedy, Retry, FirstPoll, Poll, Retry], LOST, FIRST), Ok(Retry));
    assert_eq!(
        next(&[First, Retry, Retry, Retry, Retry], LOST, FIRST),
        Err(Stop::AttemptsExhausted)
    );
    let ledger = after(FIRST, &[]);
    for result in [LOST, in_progress()] {
        let found =
            made(&[First]).next(&RetryPolicy::never(), &result, &FIRST, &ledger, true, true);
        assert_eq!(found, Err(Stop::AttemptsExhausted));
    }
}

#[test]
fn a_declared_in_progress_costs_one_retry_however_often_it_is_asked_again() {
    use AttemptKind::*;
    assert_eq!(next(&[First], in_progress(), FIRST), Ok(FirstPoll));
    assert_eq!(next(&[First, Retry, Retry, Retry, FirstPoll], in_progress(), FIRST), Ok(Poll));
    assert_eq!(next(&[First, FirstPoll], refused(409), RESENT), Ok(Retry));
    let (policy, ledger) = (RetryPolicy::default(), after(FIRST, &[]));
    let upload = made(&[First]).next(&policy, &in_progress(), &FIRST, &ledger, true, false);
    assert_eq!(upload, Ok(Retry));
    let paid = [First, Retry, FirstPoll, Poll, Remedy].map(AttemptKind::takes_budget);
    assert_eq!(paid, [false, true, true, false, false]);
}

#[test]
fn polls_back_off_and_the_last_goes_just_before_the_deadline() {
    let wait = |polls: usize, asked, left, jitter| {
        let costs =
            [vec![AttemptKind::First, AttemptKind::FirstPoll], vec![AttemptKind::Poll; polls - 1]]
                .concat();
        made(&costs).wait(&RetryPolicy::default(), AttemptKind::Poll, asked, left, jitter)
    };
    assert_eq!(
        [1, 2, 3, 9].map(|n| wait(n, None, FOREVER, 1.0)),
        [400, 800, 1600, 10_000].map(|t| Ok(ms(t)))
    );
    assert_eq!(
        [1, 2, 5, 6].map(|n| wait(n, None, FOREVER, 0.0)),
        [50, 100, 800, 1000].map(|t| Ok(ms(t)))
    );
    assert_eq!(wait(9, None, secs(3), 1.0), Ok(ms(2500)));
    assert_eq!(wait(9, None, ms(550), 1.0), Ok(ms(50)));
    assert_eq!(wait(9, None, ms(549), 1.0), Err(Stop::Deadline));
    assert_eq!(wait(9, Some(secs(2)), secs(3), 0.0), Ok(secs(2)));
    assert_eq!(wait(9, Some(ms(2501)), secs(3), 0.0), Err(Stop::Deadline));
    let retry = made(&[AttemptKind::First, AttemptKind::Retry]);
    assert_eq!(
        retry.wait(&RetryPolicy::default(), AttemptKind::Retry, None, FOREVER, 1.0),
        Ok(ms(400))
    );
}

#[test]
fn a_query_or_a_keyed_write_is_hedged_at_half_time() {
    let slow = |class, writes, keys_overlap| SlowAttempt { class, writes, keys_overlap };
    let at = |costs: &[AttemptKind], policy: RetryPolicy, slow| {
        made(costs).hedge_at(&policy, &slow, secs(10), secs(70))
    };
    let (usual, keyed) = (RetryPolicy::default(), slow(RetryClass::Keyed, true, true));
    assert_eq!(at(&[AttemptKind::First], usual, keyed), Some(secs(40)));
    assert_eq!(
        at(&[AttemptKind::First, AttemptKind::Remedy], usual, slow(RetryClass::Safe, false, true)),
        Some(secs(40))
    );
    assert_eq!(at(&[AttemptKind::First, AttemptKind::Retry], usual, keyed), None);
    assert_eq!(at(&[AttemptKind::First], RetryPolicy::never(), keyed), None);
    for alone in [
        slow(RetryClass::Keyed, true, false),
        slow(RetryClass::Safe, true, true),
        slow(RetryClass::Unprotected, false, true),
    ] {
        assert_eq!(at(&[AttemptKind::First], usual, alone), None, "{alone:?}");
    }
}

#[test]
fn backoff_is_full_jitter_doubling_from_200_ms_to_10_s() {
    for (attempts, most) in [(1, 200), (2, 400), (3, 800), (6, 6400), (7, 10_000), (999, 10_000)] {
        let wait = |jitter| RetryPolicy::default().wait(attempts, None, FOREVER, jitter);
        assert_eq!([0.0, 0.25, 1.0].map(wait), [0, most / 4, most].map(|wait| Ok(ms(wait))));
    }
}

#[test]
fn retry_after_replaces_backoff_and_jitter_only_adds() {
    for (asked, left, jitter, wait) in [
        (ms(1500), FOREVER, 0.0, ms(1500)),
        (ms(1500), FOREVER, 0.5, ms(1600)),
        (ms(0), FOREVER, 0.0, ms(0)),
        (secs(45), secs(60), 0.0, secs(45)),
        (ms(1000), ms(1100), 1.0, ms(1050)),
    ] {
        assert_eq!(RetryPolicy::default().wait(4, Some(asked), left, jitter), Ok(wait));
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
