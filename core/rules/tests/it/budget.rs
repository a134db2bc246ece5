use std::time::Duration;

use surefoot_rules::{Budget, BudgetPolicy, BudgetWait, InFlight};

use crate::support::{ms, secs};

fn without_reserve() -> Budget {
    Budget::new(BudgetPolicy { reserve: 0, ..BudgetPolicy::default() })
}

fn succeed(budget: &mut Budget, times: u32, now: Duration) {
    (0..times).for_each(|_| budget.record_success(now));
}

/// Counts the retries that are granted out of many asked for.
fn drain(budget: &mut Budget, now: Duration) -> usize {
    (0..1000).filter(|_| budget.spend(now)).count()
}

#[test]
fn five_hundred_successes_earn_exactly_a_hundred_retries() {
    let mut budget = without_reserve();
    (0..500).for_each(|call| budget.record_success(ms(call * 50)));
    for spent in 0..100 {
        assert_eq!(budget.available(), 100 - spent);
        assert!(budget.spend(secs(25)));
    }
    assert!(!budget.spend(secs(25)));
    assert_eq!(budget.available(), 0);
}

#[test]
fn by_default_it_is_a_fifth_of_successes_and_ten_more() {
    for (successes, retries) in [(0, 10), (4, 10), (5, 11), (9, 11), (500, 110)] {
        let mut budget = Budget::new(BudgetPolicy::default());
        succeed(&mut budget, successes, secs(1));
        assert_eq!(drain(&mut budget, secs(1)), retries, "{successes} successes");
    }
}

#[test]
fn a_refused_retry_costs_nothing() {
    let mut budget = without_reserve();
    assert_eq!(drain(&mut budget, secs(0)), 0);
    succeed(&mut budget, 5, secs(0));
    assert_eq!(budget.available(), 1);
}

#[test]
fn an_outage_does_not_refill_it_but_a_later_success_does() {
    let mut budget = Budget::new(BudgetPolicy::default());
    assert_eq!(drain(&mut budget, secs(0)), 10);
    assert_eq!(drain(&mut budget, secs(3600)), 0);
    budget.record_success(secs(3600));
    assert_eq!(budget.available(), 10);
}

#[test]
fn successes_count_for_thirty_seconds() {
    for (later, left) in [(ms(29_999), 20), (secs(30), 20), (ms(30_001), 0)] {
        let mut budget = without_reserve();
        succeed(&mut budget, 100, secs(7));
        budget.record_success(secs(7) + later);
        assert_eq!(budget.available(), left, "after {later:?}");
    }
}

#[test]
fn the_window_slides_by_the_second() {
    let mut budget = without_reserve();
    succeed(&mut budget, 100, secs(0));
    succeed(&mut budget, 25, ms(999));
    succeed(&mut budget, 50, secs(1));
    budget.record_success(ms(30_500));
    assert_eq!(budget.available(), 10);
}

#[test]
fn no_more_than_a_hundred_and_the_reserve_go_without_a_success_between_them() {
    let mut budget = Budget::new(BudgetPolicy::default());
    succeed(&mut budget, 1250, secs(0));
    for granted in [110, 110, 40, 0] {
        assert_eq!(drain(&mut budget, secs(0)), granted);
        budget.record_success(secs(0));
    }
}

#[test]
fn a_retry_waits_five_seconds_at_most_and_only_for_attempts_already_in_flight() {
    let (budget, mut in_flight) = (without_reserve(), InFlight::default());
    let [first, second] = [in_flight.begin(), in_flight.begin()];
    let mut wait = BudgetWait::begin(&budget, &in_flight, secs(1));
    in_flight.begin();
    in_flight.end(first);
    assert_eq!(wait.behind(), second);
    assert_eq!(wait.renew(&budget, &in_flight, ms(5999)), Some(secs(6)));
    assert_eq!(wait.renew(&budget, &in_flight, secs(6)), None);
    in_flight.end(second);
    assert_eq!(wait.renew(&budget, &in_flight, secs(2)), None);
}

#[test]
fn a_retry_that_is_earned_waits_behind_those_that_a_success_let_go_first() {
    for (earlier_successes, succeeds, goes_on) in
        [(3000, true, true), (3000, false, false), (0, true, false)]
    {
        let (mut budget, mut in_flight) = (without_reserve(), InFlight::default());
        succeed(&mut budget, earlier_successes, secs(0));
        drain(&mut budget, secs(0));
        let first = in_flight.begin();
        let mut wait = BudgetWait::begin(&budget, &in_flight, secs(0));
        succeed(&mut budget, u32::from(succeeds), secs(0));
        in_flight.end(first);
        drain(&mut budget, secs(0));
        in_flight.begin();
        assert_eq!(wait.renew(&budget, &in_flight, secs(1)).is_some(), goes_on);
    }
}
