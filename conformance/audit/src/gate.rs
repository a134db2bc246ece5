//! The one way to the network. It decides what may be sent and when, and records what was.

mod pass;
mod scope;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use surefoot::Cancel;
use surefoot::native::NativeTransport;
use surefoot_generator::model::OperationId;
use tokio::time::{Instant, sleep_until};

pub use self::pass::{Manner, Pass, Purpose};
use crate::Invalid;
use crate::exchange::{Exchange, Shared};
use crate::ledger::{Ledger, Listener};
use crate::operation::Operation;
use crate::plan::Plan;

/// The audit ends if the server asks it to wait longer than this.
pub const LONGEST_HOLD: Duration = Duration::from_secs(60);
/// It also ends after this many requests in a row that were throttled, shed or not answered.
const MAX_FAILURES: u32 = 5;
const INTERRUPTED: &str = "The audit was interrupted.";

pub struct Gate {
    plan: Arc<Plan>,
    transport: NativeTransport,
    cancel: Cancel,
    pub ledger: Ledger,
    state: Mutex<State>,
}

struct State {
    /// The earliest moment for the next request.
    next: Instant,
    requests: u32,
    writes: BTreeMap<OperationId, u32>,
    failures: u32,
    /// Why nothing more is sent.
    stopped: Option<String>,
    /// Why some writes were not.
    curtailed: Option<String>,
    /// What the observers have yet to see.
    unobserved: Vec<Shared>,
}

impl Gate {
    pub fn new(plan: Arc<Plan>, cancel: Cancel, listener: Listener) -> Result<Self, Invalid> {
        let transport = NativeTransport::new(plan.settings.network.clone());
        Ok(Self {
            transport: transport.map_err(|why| Invalid(why.to_string()))?,
            ledger: Ledger::new(plan.clone(), listener),
            plan,
            cancel,
            state: Mutex::new(State {
                next: Instant::now(),
                requests: 0,
                writes: BTreeMap::new(),
                failures: 0,
                stopped: None,
                curtailed: None,
                unobserved: Vec::new(),
            }),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The time from one request to the next.
    pub fn interval(&self) -> Duration {
        Duration::from_secs_f64(1.0 / self.plan.settings.limits.rate)
    }

    /// Fails once nothing more may be sent.
    pub fn check_open(&self) -> Result<(), String> {
        let mut state = self.state();
        if self.cancel.is_cancelled() {
            state.stopped.get_or_insert_with(|| INTERRUPTED.to_owned());
        }
        state.stopped.clone().map_or(Ok(()), Err)
    }

    /// Gives `None` if the work is not done by `end`.
    pub async fn until<T>(
        &self,
        end: Instant,
        work: impl Future<Output = T>,
    ) -> Result<Option<T>, String> {
        self.check_open()?;
        tokio::select! {
            biased;
            done = work => Ok(Some(done)),
            () = sleep_until(end) => Ok(None),
            () = self.cancel.cancelled() => self.check_open().map(|()| None),
        }
    }

    pub async fn sleep_until(&self, end: Instant) -> Result<(), String> {
        self.until(end, std::future::pending::<()>()).await.map(drop)
    }

    /// Waits until a request could go at once.
    pub async fn turn(&self) -> Result<(), String> {
        let next = self.state().next;
        self.sleep_until(next).await
    }

    /// Counts a request, and makes the next wait for it.
    fn admit(&self, write: Option<Operation<'_>>) -> Result<(), String> {
        self.check_open()?;
        let (limits, mut state) = (&self.plan.settings.limits, self.state());
        if state.requests >= limits.requests {
            let why = format!(
                "The audit reached its limit of {} requests (`--max-requests`).",
                limits.requests
            );
            return Err(state.stopped.insert(why).clone());
        }
        if let Some(write) = write {
            let sent = state.writes.entry(write.id).or_default();
            if *sent >= limits.writes {
                let (name, most) = (write.name(), limits.writes);
                let why =
                    format!("`{name}` reached its limit of {most} requests (`--max-writes`).");
                return Err(state.curtailed.insert(why).clone());
            }
            *sent += 1;
        }
        state.requests += 1;
        state.next = state.next.max(Instant::now()) + self.interval();
        Ok(())
    }

    /// Keeps an exchange for the observers, and backs off if it shows a server in trouble.
    fn record(&self, exchange: &Shared, is_own_doing: bool) {
        let mut state = self.state();
        state.unobserved.push(exchange.clone());
        let asked = retry_after(exchange);
        let is_trouble = matches!(exchange.status, 0 | 429 | 502..=504)
            || (exchange.status == 403 && asked.is_some());
        if is_own_doing {
            return;
        }
        if !is_trouble {
            state.failures = 0;
            return;
        }
        state.failures += 1;
        let hold = asked.unwrap_or(self.interval() * 2u32.pow(state.failures.min(MAX_FAILURES)));
        if state.failures >= MAX_FAILURES {
            let last =
                exchange.failure.clone().unwrap_or_else(|| format!("status {}", exchange.status));
            let why = format!(
                "The audit stopped after {MAX_FAILURES} failures in a row, the last of them: {last}."
            );
            state.stopped.get_or_insert(why);
        } else if asked.is_some() && hold > LONGEST_HOLD {
            let why = format!(
                "The audit stopped, since the server asked it to wait {} s.",
                hold.as_secs()
            );
            state.stopped.get_or_insert(why);
        } else {
            state.next = state.next.max(Instant::now() + hold.min(LONGEST_HOLD));
        }
    }

    pub fn take_unobserved(&self) -> Vec<Shared> {
        std::mem::take(&mut self.state().unobserved)
    }

    /// The requests that were sent, and how many of them were writes.
    pub fn counts(&self) -> (u32, u32) {
        let state = self.state();
        (state.requests, state.writes.values().sum())
    }

    /// Why the audit did not send all that it meant to.
    pub fn shortfall(&self) -> Option<String> {
        self.check_open().err().or_else(|| self.state().curtailed.clone())
    }
}

/// The wait that a reply asks for.
pub fn retry_after(exchange: &Exchange) -> Option<Duration> {
    let text = exchange.header("retry-after")?.trim();
    if let Ok(seconds) = text.parse::<f64>() {
        return (seconds >= 0.0)
            .then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }
    let date = |text| httpdate::parse_http_date(text).ok();
    let now = exchange.header("date").and_then(date).unwrap_or_else(SystemTime::now);
    Some(date(text)?.duration_since(now).unwrap_or_default())
}
