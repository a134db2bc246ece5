//! The retry budget that a client's calls share, and the retries that wait for it.

use std::future::poll_fn;
use std::sync::Mutex;
use std::task::Poll;
use std::time::Duration;

use surefoot_rules::{Budget, BudgetPolicy, BudgetWait, InFlight};

use crate::host::platform::Clock;
use crate::util::process::PerProcess;
use crate::util::sorted::{Place, Waiters};
use crate::util::sync::lock;

/// Where both are locked, `traffic` is locked first.
pub(crate) struct SharedBudget {
    budget: Mutex<Budget>,
    traffic: PerProcess<Mutex<Traffic>>,
}

#[derive(Default)]
struct Traffic {
    in_flight: InFlight,
    /// A retry is ranked by the newest attempt that it waits for.
    waiting: Waiters,
    arrivals: u64,
}

/// Held while an attempt is in flight or a retry is waiting. Dropping it wakes the retries that can
/// now go, or must give up.
pub(crate) struct BudgetGuard<'a> {
    budget: &'a Mutex<Budget>,
    traffic: &'a Mutex<Traffic>,
    attempt: Option<u64>,
    place: Option<Place>,
}

impl SharedBudget {
    pub(crate) fn new(policy: BudgetPolicy) -> Self {
        Self { budget: Mutex::new(Budget::new(policy)), traffic: PerProcess::default() }
    }

    pub(crate) fn available(&self) -> u64 {
        lock(&self.budget).available()
    }

    pub(crate) fn spend(&self, now: Duration) -> bool {
        lock(&self.budget).spend(now)
    }

    pub(crate) fn record_success(&self, now: Duration) {
        lock(&self.budget).record_success(now);
    }

    /// There is no budget, and nothing in flight that could earn any.
    pub(crate) fn is_hopeless(&self) -> bool {
        let traffic = lock(self.traffic.get());
        !traffic.in_flight.has_any_up_to(u64::MAX) && self.available() == 0
    }

    /// Notes an attempt that may earn budget. Record its success before dropping this.
    pub(crate) fn begin_attempt(&self) -> BudgetGuard<'_> {
        let mut guard = self.guard();
        guard.attempt = Some(lock(guard.traffic).in_flight.begin());
        guard
    }

    /// Waits until there is budget, but takes none. Returns false if none is coming. `wait` keeps
    /// one retry's time limit across several calls of this.
    pub(crate) async fn wait(&self, clock: &dyn Clock, wait: &mut Option<BudgetWait>) -> bool {
        let (mut guard, mut timer) = (self.guard(), None);
        poll_fn(|cx| {
            let until = {
                let (traffic, budget) = (&mut *lock(guard.traffic), lock(&self.budget));
                if budget.available() > 0 {
                    return Poll::Ready(true);
                }
                let (in_flight, now) = (&traffic.in_flight, clock.now());
                let wait = wait.get_or_insert_with(|| BudgetWait::begin(&budget, in_flight, now));
                let Some(until) = wait.renew(&budget, in_flight, now) else {
                    return Poll::Ready(false);
                };
                traffic.arrivals += 1;
                let arrival = guard.place.map_or(traffic.arrivals, |(_, arrival)| arrival);
                let place = (wait.behind(), arrival);
                traffic.waiting.remove(guard.place.replace(place).filter(|held| *held != place));
                traffic.waiting.insert(place, cx.waker());
                until
            };
            let timer = timer.get_or_insert_with(|| clock.sleep_until(until));
            timer.as_mut().poll(cx).map(|()| self.available() > 0)
        })
        .await
    }

    fn guard(&self) -> BudgetGuard<'_> {
        BudgetGuard {
            budget: &self.budget,
            traffic: self.traffic.get(),
            attempt: None,
            place: None,
        }
    }
}

impl Drop for BudgetGuard<'_> {
    fn drop(&mut self) {
        let Traffic { in_flight, waiting, .. } = &mut *lock(self.traffic);
        waiting.remove(self.place);
        if let Some(attempt) = self.attempt {
            in_flight.end(attempt);
        }
        // If there is budget, only the first waiter is woken. It wakes the next when its own guard
        // is dropped.
        let mut waiting = waiting.iter().peekable();
        if let Some((_, first)) = waiting.next_if(|_| lock(self.budget).available() > 0) {
            first.wake_by_ref();
        }
        if self.attempt.is_some() {
            let overdue = waiting.take_while(|((behind, _), _)| !in_flight.has_any_up_to(*behind));
            overdue.for_each(|(_, waker)| waker.wake_by_ref());
        }
    }
}
