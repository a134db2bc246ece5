use std::time::Duration;

use surefoot_contract::{CodeRole, RetryClass};
use surefoot_rules::{
    Attempts, Cost, Ending, RetryPolicy, Situation, SlowAttempt, StopReason as Stop,
};

use crate::support::*;

const FOREVER: Duration = Duration::MAX;

fn made(costs: &[Cost]) -> Attempts {
    let mut attempts = Attempts::default();
    costs.iter().for_each(|cost| attempts.count(*cost));
    assert_eq!(attempts.made() as usize, costs.len());
    attempts
}

fn next(costs: &[Cost], ending: Ending, situation: Situation) -> Result<Cost, Stop> {
    let ledger = after(situation, &[ending]);
    made(costs).next(&RetryPolicy::default(), (&ending, &situation), &ledger, true, true)
}

fn in_progress() -> Ending {
    Ending::Refused(coded(409, CodeRole::InProgress))
}

#[test]
fn the_class_decides_what_may_be_sent_again() {
    let certificate = Ending::Unsent { retryable: false };
    let query = Situation { writes: false, ..UNPROTECTED };
    for (ending, situation, expected) in [
        (LOST, FIRST, Ok(Cost::Retry)),
        (CUT, FIRST, Ok(Cost::Retry)),
        (LOST, SAFE, Ok(Cost::Retry)),
        (UNSENT, UNPROTECTED, Ok(Cost::Retry)),
        (refused(429), UNPROTECTED, Ok(Cost::Retry)),
        (LOST, UNPROTECTED, Err(Stop::Unprotected)),
        (CUT, UNPROTECTED, Err(Stop::Unprotected)),
        (LOST, query, Err(Stop::Unprotected)),
        (certificate, FIRST, Err(Stop::NotRetryable)),
        (refused(400), FIRST, Err(Stop::NotRetryable)),
    ] {
        assert_eq!(next(&[Cost::First], ending, situation), expected, "{ending:?} {situation:?}");
    }
}

#[test]
fn a_body_that_cannot_be_replayed_is_never_resent() {
    let (policy, ledger) = (RetryPolicy::default(), after(FIRST, &[UNSENT]));
    let found = made(&[Cost::First]).next(&policy, (&UNSENT, &FIRST), &ledger, false, true);
    assert_eq!(found, Err(Stop::NotReplayable));
}

#[test]
fn there_are_at_most_five_attempts_besides_remedies_and_polls() {
    use Cost::*;
    assert_eq!(next(&[First, Remedy, Retry, FirstPoll, Poll, Retry], LOST, FIRST), Ok(Retry));
    assert_eq!(
        next(&[First, Retry, Retry, Retry, Retry], LOST, FIRST),
        Err(Stop::AttemptsExhausted)
    );
    let ledger = after(FIRST, &[]);
    for ending in [LOST, in_progress()] {
        let found =
            made(&[First]).next(&RetryPolicy::never(), (&ending, &FIRST), &ledger, true, true);
        assert_eq!(found, Err(Stop::AttemptsExhausted));
    }
}

#[test]
fn a_declared_in_progress_costs_one_retry_however_often_it_is_asked_again() {
    use Cost::*;
    assert_eq!(next(&[First], in_progress(), FIRST), Ok(FirstPoll));
    assert_eq!(next(&[First, Retry, Retry, Retry, FirstPoll], in_progress(), FIRST), Ok(Poll));
    assert_eq!(next(&[First, FirstPoll], refused(409), RESENT), Ok(Retry));
    let (policy, ledger) = (RetryPolicy::default(), after(FIRST, &[]));
    let upload = made(&[First]).next(&policy, (&in_progress(), &FIRST), &ledger, true, false);
    assert_eq!(upload, Ok(Retry));
    let paid = [First, Retry, FirstPoll, Poll, Remedy].map(Cost::takes_budget);
    assert_eq!(paid, [false, true, true, false, false]);
}

#[test]
fn polls_back_off_and_the_last_goes_just_before_the_deadline() {
    let wait = |polls: usize, asked, left, chance| {
        let costs = [vec![Cost::First, Cost::FirstPoll], vec![Cost::Poll; polls - 1]].concat();
        made(&costs).wait(&RetryPolicy::default(), Cost::Poll, asked, left, chance)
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
    let retry = made(&[Cost::First, Cost::Retry]);
    assert_eq!(retry.wait(&RetryPolicy::default(), Cost::Retry, None, FOREVER, 1.0), Ok(ms(400)));
}

#[test]
fn a_second_attempt_goes_at_half_time_beside_a_first_that_is_a_query_or_keyed() {
    let slow = |class, writes, keys_overlap| SlowAttempt { class, writes, keys_overlap };
    let at = |costs: &[Cost], policy: RetryPolicy, slow| {
        made(costs).second_at(&policy, &slow, secs(10), secs(70))
    };
    let (usual, keyed) = (RetryPolicy::default(), slow(RetryClass::Keyed, true, true));
    assert_eq!(at(&[Cost::First], usual, keyed), Some(secs(40)));
    assert_eq!(
        at(&[Cost::First, Cost::Remedy], usual, slow(RetryClass::Safe, false, true)),
        Some(secs(40))
    );
    assert_eq!(at(&[Cost::First, Cost::Retry], usual, keyed), None);
    assert_eq!(at(&[Cost::First], RetryPolicy::never(), keyed), None);
    for alone in [
        slow(RetryClass::Keyed, true, false),
        slow(RetryClass::Safe, true, true),
        slow(RetryClass::Unprotected, false, true),
    ] {
        assert_eq!(at(&[Cost::First], usual, alone), None, "{alone:?}");
    }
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
