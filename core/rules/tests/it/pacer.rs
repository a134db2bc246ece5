use std::time::Duration;

use surefoot_rules::{Admission, Allowance, Pacer, Signal, Ticket};

use crate::support::secs;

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
fn a_hold_lasts_the_stated_time_and_then_one_attempt_goes_first() {
    let spent = Some(Allowance { remaining: 0, reset: Some(secs(5)) });
    for signal in [hold(5), Signal { allowance: spent, ..SUCCESS }] {
        let mut pacer = after(signal);
        assert_eq!(pacer.admit(secs(4)), Admission::WaitUntil(secs(5)));
        go(&mut pacer, secs(5));
        assert_eq!(pacer.admit(secs(5)), Admission::WaitForRoom);
    }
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
    assert_eq!(room(pacer, secs(121)), 1);
}

#[test]
fn without_a_count_the_limit_grows_by_one_for_twenty_successes() {
    for (successes, expected) in [(19, 1), (20, 2), (39, 2), (40, 3)] {
        let mut pacer = after(hold(1));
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

    let mut busy = after(remaining(2));
    go(&mut busy, secs(0));
    assert_eq!(room(busy, secs(600)), 1);
}
