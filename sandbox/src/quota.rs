//! Quota in requests and in work, over fixed windows that open with a payer's first request.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::Quota;
use crate::problem::Problem;
use crate::shared::lock;

/// Where any credential is a payer of its own, there is no other bound on them.
const MAX_WINDOWS: usize = 10_000;

#[derive(Default)]
pub struct Windows(Mutex<HashMap<String, Window>>);

struct Window {
    opened: Instant,
    requests: u64,
    work: u64,
}

/// One payer's quota.
pub struct Limiter<'a> {
    windows: &'a Windows,
    payer: String,
    quota: Quota,
}

/// Estimated work that has been charged, and is to be corrected by its measurement.
#[must_use]
pub struct Charge {
    pub estimate: u64,
    window: Instant,
}

impl Windows {
    pub fn limiter(&self, payer: String, quota: Quota) -> Limiter<'_> {
        Limiter { windows: self, payer, quota }
    }

    pub fn reset(&self) {
        lock(&self.0).clear();
    }
}

impl Limiter<'_> {
    /// Every attempt costs a request, whatever becomes of it.
    pub fn count_request(&self) -> Result<(), Problem> {
        self.in_window(|window, wait| {
            if window.requests >= self.quota.requests {
                let detail = format!("This window's {} requests are spent.", self.quota.requests);
                return Err(self.exceeded("requests", detail, 1, 0, wait));
            }
            window.requests += 1;
            Ok(())
        })
    }

    pub fn admit(&self, estimate: u64) -> Result<Charge, Problem> {
        self.in_window(|window, wait| {
            let left = self.quota.work.saturating_sub(window.work);
            if estimate > left {
                let detail =
                    format!("This needs about {estimate} work units, and {left} are left.");
                return Err(self.exceeded("work", detail, estimate, left, wait));
            }
            window.work += estimate;
            Ok(Charge { estimate, window: window.opened })
        })
    }

    /// Charges what was measured, even past the limit. A later window owes only the excess.
    pub fn settle(&self, charge: Charge, measured: u64) {
        self.in_window(|window, _| {
            let refund = if window.opened == charge.window { u64::MAX } else { measured };
            window.work =
                window.work.saturating_add(measured).saturating_sub(charge.estimate.min(refund));
        });
    }

    /// The `RateLimit-Policy` and `RateLimit` fields.
    pub fn fields(&self) -> (String, String) {
        // Structured fields have integers of at most fifteen digits.
        let [requests, work] =
            [self.quota.requests, self.quota.work].map(|n| n.min(10u64.pow(15) - 1));
        let w = self.quota.window_seconds;
        let policy = format!(r#""requests";q={requests};w={w}, "work";q={work};qu="work";w={w}"#);
        let state = self.in_window(|window, t| {
            let requests = requests.saturating_sub(window.requests);
            let work = work.saturating_sub(window.work);
            format!(r#""requests";r={requests};t={t}, "work";r={work};t={t}"#)
        });
        (policy, state)
    }

    /// The requests in a window, those that are left, and the seconds until it ends.
    pub fn requests(&self) -> (u64, u64, u64) {
        let limit = self.quota.requests;
        self.in_window(|window, wait| (limit, limit.saturating_sub(window.requests), wait))
    }

    /// Also passes the seconds until the window ends, rounded up.
    fn in_window<T>(&self, act: impl FnOnce(&mut Window, u64) -> T) -> T {
        let length = Duration::from_secs(self.quota.window_seconds.into());
        let mut windows = lock(&self.windows.0);
        let now = Instant::now();
        if windows.len() >= MAX_WINDOWS && !windows.contains_key(&self.payer) {
            windows.retain(|_, window| now - window.opened < length);
            if windows.len() >= MAX_WINDOWS / 2 {
                windows.clear();
            }
        }
        let fresh = || Window { opened: now, requests: 0, work: 0 };
        let window = windows.entry(self.payer.clone()).or_insert_with(fresh);
        if now - window.opened >= length {
            *window = fresh();
        }
        let wait = length.as_secs() - (now - window.opened).as_secs();
        act(window, wait)
    }

    fn exceeded(&self, unit: &str, detail: String, cost: u64, left: u64, wait: u64) -> Problem {
        Problem::new("quota_exceeded", detail)
            .with("unit", unit)
            .with("estimated_cost", cost)
            .with("remaining", left)
            .with("window_seconds", self.quota.window_seconds)
            .retry_after(wait)
    }
}
