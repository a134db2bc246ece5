use std::time::Duration;

use surefoot_rules::{Admission, Allowance, Pacer, Signal, Ticket};

use crate::support::{ms, secs};

const SILENCE: Signal = Signal { success: false, hold: None, allowance: None };
const SUCCESS: Signal = Signal { success: true, ..SILENCE };

fn hold(seconds: u64) -> Signal {
    Signal { hold: Some(secs(seconds)), ..SILENCE }
}

fn remaining(remaining: u64) -> Signal {
    Signal { allowance: Some(Allowance { remaining, reset: None }), ..SUCCESS }
}

#[track_caller]
fn go(pacer: &mut Pacer, now: Duration) -> Ticket {
    match pacer.admit(now) {
        Admission::Go(ticket) => ticket,
        other => panic!("not admitted: {other:?}"),
    }
}

#[track_caller]
fn exchange(pacer: &mut Pacer, signal: Signal, now: Duration) {
    let ticket = go(pacer, now);
    pacer.finish(ticket, signal, now);
}

/// A pacer that heard one reply at time zero.
fn after(signal: Signal) -> Pacer {
    let mut pacer = Pacer::default();
    exchange(&mut pacer, signal, secs(0));
    pacer
}

/// A pacer that was rejected twice at time zero, the second time for `seconds`.
fn lowered(seconds: u64) -> Pacer {
    let mut pacer = after(hold(0));
    exchange(&mut pacer, hold(seconds), secs(0));
    pacer
}

/// The room once the attempt that goes first after a hold has succeeded.
fn room_after_hold(mut pacer: Pacer, now: Duration) -> usize {
    exchange(&mut pacer, SUCCESS, now);
    room(pacer, now)
}

/// How many of a thousand attempts may be in flight together.
fn room(mut pacer: Pacer, now: Duration) -> usize {
    (0..1000).filter(|_| matches!(pacer.admit(now), Admission::Go(_))).count()
}

#[test]
fn nothing_waits_until_the_server_signals_a_limit() {
    assert_eq!(room(after(SUCCESS), secs(0)), 1000);
    assert_eq!(room(after(SILENCE), secs(0)), 1000);
}

#[test]
fn no_more_are_in_flight_than_the_last_count_allows() {
    assert_eq!(room(after(remaining(3)), secs(0)), 3);
    assert_eq!(room(after(remaining(0)), secs(0)), 1, "somebody must ask, with no reset to await");
    let mut pacer = after(remaining(3));
    exchange(&mut pacer, remaining(7), secs(0));
    assert_eq!(room(pacer, secs(0)), 7);
}

#[test]
fn an_overtaken_count_may_lower_the_limit_but_not_raise_it() {
    for (late, expected) in [(9, 5), (2, 2)] {
        let mut pacer = Pacer::default();
        let slow = go(&mut pacer, secs(0));
        exchange(&mut pacer, remaining(5), secs(0));
        pacer.finish(slow, remaining(late), secs(0));
        assert_eq!(room(pacer, secs(0)), expected);
    }
}

#[test]
fn a_spent_allowance_is_waited_out_and_then_one_attempt_goes_alone() {
    let spent = |reset| Some(Allowance { remaining: 0, reset: Some(secs(reset)) });
    for signal in
        [Signal { allowance: spent(5), ..SUCCESS }, Signal { allowance: spent(9), ..hold(5) }]
    {
        let mut pacer = after(signal);
        assert_eq!(pacer.admit(secs(4)), Admission::WaitUntil(secs(5)));
        go(&mut pacer, secs(5));
        assert_eq!(pacer.admit(secs(50)), Admission::WaitForRoom);
    }
}

#[test]
fn after_one_rejection_one_attempt_gets_a_head_start_and_the_limit_is_as_it_was() {
    let some_left = Signal { allowance: remaining(9).allowance, ..hold(5) };
    for (before, rejection, limit) in
        [(SUCCESS, hold(5), 1000), (SUCCESS, some_left, 1000), (remaining(7), hold(5), 7)]
    {
        let rejected = || {
            let mut pacer = after(before);
            exchange(&mut pacer, rejection, secs(0));
            pacer
        };
        let mut pacer = rejected();
        assert_eq!(pacer.admit(ms(4999)), Admission::WaitUntil(secs(5)));
        exchange(&mut pacer, SILENCE, secs(6));
        assert_eq!(pacer.admit(ms(6249)), Admission::WaitUntil(ms(6250)));
        assert_eq!(room(pacer, ms(6250)), limit);
        assert_eq!(room_after_hold(rejected(), secs(5)), limit);
    }
}

#[test]
fn each_further_rejection_halves_what_was_in_use() {
    for (rejections, limit) in [(1, 1000), (2, 19), (3, 9), (4, 4), (5, 2), (6, 1), (40, 1)] {
        let mut pacer = Pacer::default();
        let tickets: Vec<_> = (0..40).map(|_| go(&mut pacer, secs(0))).collect();
        for (number, ticket) in tickets.into_iter().enumerate() {
            pacer.finish(ticket, if number < rejections { hold(1) } else { SUCCESS }, secs(0));
        }
        assert_eq!(room_after_hold(pacer, secs(1)), limit, "{rejections} rejections");
    }
}

#[test]
fn a_rejection_is_no_repeat_a_hundred_successes_or_a_minute_after_the_last_hold() {
    for (wait, successes, first_at, rejected_at, limit) in [
        (1, 99, 1, 1, 1),
        (1, 100, 1, 1, 1000),
        (1, 1, 30, 60, 1),
        (1, 1, 30, 61, 1000),
        // A probe ended this hold.
        (3600, 2, 60, 119, 1),
    ] {
        let mut pacer = after(hold(wait));
        (0..successes).for_each(|_| exchange(&mut pacer, SUCCESS, secs(first_at)));
        exchange(&mut pacer, hold(1), secs(rejected_at));
        let found = room_after_hold(pacer, secs(rejected_at + 1));
        assert_eq!(found, limit, "{successes} successes, and again at {rejected_at} s");
    }

    let mut pacer = after(hold(3600));
    [60, 100].into_iter().for_each(|at| exchange(&mut pacer, SUCCESS, secs(at)));
    exchange(&mut pacer, hold(1), secs(120));
    assert_eq!(room_after_hold(pacer, secs(121)), 1000, "a minute after the probe");
}

#[test]
fn a_lowered_limit_doubles_for_each_calm_as_long_as_the_hold() {
    for (wait, successes_at, limit) in [
        (5, &[9_999][..], 1),
        (5, &[10_000], 2),
        (5, &[10_000, 14_999], 2),
        (5, &[10_000, 15_000, 20_000], 8),
        (0, &[999], 1),
        (0, &[1000], 2),
        (3600, &[60_000, 119_999], 1),
        (3600, &[60_000, 100_000, 120_000], 2),
    ] {
        let mut pacer = lowered(wait);
        successes_at.iter().for_each(|at| exchange(&mut pacer, SUCCESS, ms(*at)));
        let now = ms(*successes_at.last().unwrap());
        assert_eq!(room(pacer, now), limit, "a hold of {wait} s, and then {successes_at:?}");
    }

    let mut pacer = after(hold(1));
    exchange(&mut pacer, hold(5), secs(10));
    assert_eq!(room_after_hold(pacer, secs(20)), 2, "a later hold is measured from its start");
}

#[test]
fn replies_to_attempts_from_before_a_hold_do_not_shorten_it() {
    for signal in [SUCCESS, remaining(50), hold(1)] {
        let mut pacer = Pacer::default();
        let (first, second) = (go(&mut pacer, secs(0)), go(&mut pacer, secs(0)));
        pacer.finish(first, hold(10), secs(0));
        pacer.finish(second, signal, secs(1));
        assert_eq!(pacer.admit(secs(3)), Admission::WaitUntil(secs(10)), "{signal:?}");
    }
}

#[test]
fn one_probe_a_minute_may_end_a_long_hold() {
    let mut pacer = after(hold(3600));
    assert_eq!(pacer.admit(secs(59)), Admission::WaitUntil(secs(60)));
    exchange(&mut pacer, SILENCE, secs(60));
    assert_eq!(pacer.admit(secs(61)), Admission::WaitUntil(secs(120)));
    exchange(&mut pacer, SUCCESS, secs(120));
    assert_eq!(room(pacer, secs(121)), 1000);
}

#[test]
fn without_a_count_the_limit_grows_by_one_for_twenty_successes() {
    for (successes, expected) in [(19, 1), (20, 2), (39, 2), (40, 3)] {
        let mut pacer = lowered(1);
        for _ in 0..successes {
            exchange(&mut pacer, SUCCESS, secs(1));
            exchange(&mut pacer, SILENCE, secs(1));
        }
        assert_eq!(room(pacer, secs(1)), expected, "{successes} successes");
    }
}

#[test]
fn a_call_that_cannot_sit_out_a_hold_is_told_the_rest_of_it() {
    for (wait, now, deadline, rest) in [
        (10, 2, 5, Some(8)),
        (10, 2, 10, Some(8)),
        (10, 2, 11, None),
        (10, 10, 10, None),
        (3600, 59, 100, Some(3541)),
        (3600, 60, 100, None),
    ] {
        let found = after(hold(wait)).outlasts(secs(now), secs(deadline));
        assert_eq!(found, rest.map(secs), "a hold of {wait} s, at {now} s");
    }
}

#[test]
fn a_limit_is_forgotten_after_a_quiet_minute() {
    assert_eq!(room(after(remaining(2)), secs(59)), 2);
    assert_eq!(room(after(remaining(2)), secs(60)), 1000);
    assert_eq!(room(after(hold(30)), secs(89)), 1);
    assert_eq!(room(after(hold(30)), secs(90)), 1000);

    assert_eq!(room(lowered(30), secs(90)), 1000);
    assert!(after(SUCCESS).is_idle(secs(0)) && !after(hold(0)).is_idle(secs(59)));

    let mut busy = after(remaining(2));
    go(&mut busy, secs(0));
    assert_eq!(room(busy, secs(600)), 1);
}
