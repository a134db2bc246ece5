//! The retry budget, which keeps a client from multiplying the load on a failing server.

use std::collections::VecDeque;
use std::time::Duration;

/// Within the window, retries may not exceed `percent` of successes plus the `reserve`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BudgetPolicy {
    /// The retries that each hundred successes earn. The default is 20.
    pub percent: u32,
    /// The retries that are allowed with no successes at all. The default is 10.
    pub reserve: u32,
    /// How long successes and retries count for. The default is 30 s.
    pub window: Duration,
}

impl Default for BudgetPolicy {
    fn default() -> Self {
        Self { percent: 20, reserve: 10, window: Duration::from_secs(30) }
    }
}

/// The window slides in this many steps, so that memory does not grow with traffic.
const STEPS: u32 = 30;
/// The most retries, beyond the reserve, that may be made with no success between them. Otherwise a
/// busy client would spend all that it has earned in one burst when an outage begins.
const MAX_CONSECUTIVE_RETRIES: u64 = 100;
/// How long a retry waits for budget.
const MAX_WAIT: Duration = Duration::from_secs(5);

/// A client's recent successes and retries, held against a [`BudgetPolicy`].
#[derive(Debug)]
pub struct Budget {
    policy: BudgetPolicy,
    steps: VecDeque<Step>,
    /// The retries since the last success.
    run: u64,
    successes: u64,
}

#[derive(Debug)]
struct Step {
    start: Duration,
    successes: u64,
    retries: u64,
}

impl Budget {
    /// A budget that has only its reserve.
    pub fn new(policy: BudgetPolicy) -> Self {
        Self { policy, steps: VecDeque::new(), run: 0, successes: 0 }
    }

    /// How many retries could be made now.
    pub fn available(&self) -> u64 {
        self.balance().min(MAX_CONSECUTIVE_RETRIES + u64::from(self.policy.reserve) - self.run)
    }

    fn balance(&self) -> u64 {
        let successes: u64 = self.steps.iter().map(|step| step.successes).sum();
        let retries: u64 = self.steps.iter().map(|step| step.retries).sum();
        let earned = successes.saturating_mul(self.policy.percent.into()) / 100;
        (earned + u64::from(self.policy.reserve)).saturating_sub(retries)
    }

    /// Takes one retry, if there is one to take.
    #[must_use]
    pub fn spend(&mut self, now: Duration) -> bool {
        let allowed = self.available() > 0;
        if allowed {
            self.count(now, 0, 1);
            self.run += 1;
        }
        allowed
    }

    /// Only a success moves the window, so an outage does not refill the budget however long it is.
    pub fn record_success(&mut self, now: Duration) {
        let window = self.policy.window;
        while self.steps.pop_front_if(|step| now.saturating_sub(step.start) > window).is_some() {}
        self.count(now, 1, 0);
        self.run = 0;
        self.successes += 1;
    }

    fn count(&mut self, now: Duration, successes: u64, retries: u64) {
        match self.steps.back_mut() {
            Some(step) if now.saturating_sub(step.start) < self.policy.window / STEPS => {
                step.successes += successes;
                step.retries += retries;
            }
            _ => self.steps.push_back(Step { start: now, successes, retries }),
        }
    }
}

/// The attempts that are in flight, any of which may yet earn budget. They are numbered in order.
#[derive(Debug, Default)]
pub struct InFlight {
    begun: u64,
    open: VecDeque<u64>,
}

impl InFlight {
    /// Returns the new attempt's number.
    pub fn begin(&mut self) -> u64 {
        self.begun += 1;
        self.open.push_back(self.begun);
        self.begun
    }

    /// Notes that the attempt with this number is no longer in flight.
    pub fn end(&mut self, attempt: u64) {
        if let Ok(place) = self.open.binary_search(&attempt) {
            self.open.remove(place);
        }
    }

    /// Whether this attempt, or an earlier one, is still in flight.
    pub fn has_any_up_to(&self, attempt: u64) -> bool {
        self.open.front().is_some_and(|oldest| *oldest <= attempt)
    }
}

/// A retry that found no budget. Failures return sooner than successes, so it waits for the
/// attempts that were then in flight, which may earn some. In an outage those fail too, and it
/// gives up.
#[derive(Debug)]
pub struct BudgetWait {
    behind: u64,
    until: Duration,
    successes: u64,
}

impl BudgetWait {
    /// Starts to wait for the attempts that are in flight now.
    pub fn begin(budget: &Budget, in_flight: &InFlight, now: Duration) -> Self {
        let until = now.saturating_add(MAX_WAIT);
        Self { behind: in_flight.begun, until, successes: budget.successes }
    }

    /// The newest attempt that it waits for.
    pub fn behind(&self) -> u64 {
        self.behind
    }

    /// Call this while there is still no budget. Returns the moment at which to give up, or `None`
    /// to give up now.
    pub fn renew(
        &mut self,
        budget: &Budget,
        in_flight: &InFlight,
        now: Duration,
    ) -> Option<Duration> {
        // Calls are succeeding and budget has been earned, but other retries took it first, so keep
        // waiting.
        if budget.successes != self.successes && budget.balance() > 0 {
            (self.behind, self.successes) = (in_flight.begun, budget.successes);
        }
        (now < self.until && in_flight.has_any_up_to(self.behind)).then_some(self.until)
    }
}
