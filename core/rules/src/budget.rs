//! The retry budget, which keeps a client from multiplying the load on a failing server.

use std::collections::VecDeque;
use std::time::Duration;

/// Within the window, retries may not exceed `percent` of successes plus the `reserve`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BudgetPolicy {
    pub percent: u32,
    pub reserve: u32,
    pub window: Duration,
}

impl Default for BudgetPolicy {
    fn default() -> Self {
        Self { percent: 20, reserve: 10, window: Duration::from_secs(30) }
    }
}

/// The window slides in this many steps, so that memory does not grow with traffic.
const STEPS: u32 = 30;

#[derive(Debug)]
pub struct Budget {
    policy: BudgetPolicy,
    steps: VecDeque<Step>,
}

#[derive(Debug)]
struct Step {
    start: Duration,
    successes: u64,
    retries: u64,
}

impl Budget {
    pub fn new(policy: BudgetPolicy) -> Self {
        Self { policy, steps: VecDeque::new() }
    }

    /// How many retries could be made now.
    pub fn available(&self) -> u64 {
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
        }
        allowed
    }

    /// Only a success moves the window, so an outage does not refill the budget however long it is.
    pub fn record_success(&mut self, now: Duration) {
        let window = self.policy.window;
        while self.steps.pop_front_if(|step| now.saturating_sub(step.start) > window).is_some() {}
        self.count(now, 1, 0);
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
