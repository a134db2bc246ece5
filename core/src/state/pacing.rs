//! Queues attempts, in order, under the limits that a server has signalled.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use surefoot_rules::{Admission, Allowance, Pacer, Signal, Ticket};

use crate::Meta;
use crate::contract::PacingScope;
use crate::host::platform::Clock;
use crate::util::process::PerProcess;
use crate::util::sync::lock;

/// A queue for each scope that has attempts in flight or a known limit.
#[derive(Default)]
pub(crate) struct Queues(PerProcess<Mutex<Table>>);

#[derive(Default)]
struct Table {
    queues: BTreeMap<u64, Queue>,
    sweep_at: usize,
    arrivals: u64,
}

#[derive(Default)]
struct Queue {
    pacer: Pacer,
    waiting: BTreeMap<u64, Waker>,
}

/// An attempt's right to be in flight under a limit. It also holds the attempt's place while that
/// queues.
pub(crate) struct Permit<'a> {
    table: &'a Mutex<Table>,
    clock: &'a dyn Clock,
    scope: u64,
    arrival: Option<u64>,
    ticket: Option<Ticket>,
    signal: Signal,
}

pub(crate) fn scope(
    by: PacingScope,
    operation: &str,
    tenant: Option<&str>,
    principal: Option<&str>,
) -> u64 {
    let operation = (by == PacingScope::Operation).then_some(operation);
    let tenant = tenant.filter(|_| by != PacingScope::Principal);
    let mut hasher = DefaultHasher::new();
    (operation, tenant, principal).hash(&mut hasher);
    hasher.finish()
}

impl Queues {
    /// Waits for a permit. If the server has asked for a pause that outlasts `deadline`, fails with
    /// the time that is left of it.
    pub(crate) async fn enter<'a>(
        &'a self,
        clock: &'a dyn Clock,
        scope: u64,
        deadline: Duration,
    ) -> Result<Permit<'a>, Duration> {
        let mut permit = Permit {
            table: self.0.get(),
            clock,
            scope,
            arrival: None,
            ticket: None,
            signal: Signal::default(),
        };
        let mut timer = None;
        poll_fn(|cx| {
            loop {
                let moment = match permit.ask(deadline, cx)? {
                    Admission::Go(ticket) => {
                        permit.ticket = Some(ticket);
                        return Poll::Ready(Ok::<_, Duration>(()));
                    }
                    Admission::WaitForRoom => return Poll::Pending,
                    Admission::WaitUntil(moment) => moment,
                };
                timer.take_if(|(set_for, _)| *set_for != moment);
                let (_, sleep) = timer.get_or_insert_with(|| (moment, clock.sleep_until(moment)));
                std::task::ready!(sleep.as_mut().poll(cx));
                timer = None;
            }
        })
        .await?;
        Ok(permit)
    }
}

impl Permit<'_> {
    /// Ends the attempt with what its reply said. `hold` is the wait that a rejection for quota
    /// or overload asked for.
    pub(crate) fn finish(mut self, meta: &Meta, hold: Option<Duration>) {
        self.signal = Signal { success: meta.status < 400, hold, allowance: allowance(meta) };
    }

    /// Stops counting the attempt as in flight. A hold that its reply asks for still begins.
    pub(crate) fn release(&mut self) {
        let (table, clock, scope, ticket) =
            (self.table, self.clock, self.scope, self.ticket.take());
        drop(Self { table, clock, scope, arrival: None, ticket, signal: Signal::default() });
    }

    /// Whether the attempt had to queue.
    pub(crate) fn waited(&self) -> bool {
        self.arrival.is_some()
    }

    fn ask(&mut self, deadline: Duration, cx: &Context<'_>) -> Result<Admission, Duration> {
        let now = self.clock.now();
        let table = &mut *lock(self.table);
        if table.queues.len() > table.sweep_at {
            table.queues.retain(|_, queue| !queue.is_idle(now));
            table.sweep_at = table.queues.len() * 2 + 16;
        }
        let queue = table.queues.entry(self.scope).or_default();
        if let Some(rest) = queue.pacer.outlasts(now, deadline) {
            return Err(rest);
        }

        let is_first = queue.waiting.keys().next().is_none_or(|first| Some(*first) == self.arrival);
        let admission = if is_first { queue.pacer.admit(now) } else { Admission::WaitForRoom };
        if matches!(admission, Admission::Go(_)) {
            self.arrival.and_then(|arrival| queue.waiting.remove(&arrival));
            queue.wake(1);
        } else {
            table.arrivals += 1;
            queue.waiting.insert(*self.arrival.get_or_insert(table.arrivals), cx.waker().clone());
        }
        Ok(admission)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let now = self.clock.now();
        let mut table = lock(self.table);
        let queue = table.queues.entry(self.scope).or_default();
        self.arrival.and_then(|arrival| queue.waiting.remove(&arrival));
        if let Some(ticket) = self.ticket.take() {
            queue.pacer.finish(ticket, self.signal, now);
        } else if let Some(wait) = self.signal.hold {
            queue.pacer.begin_hold(wait, now);
        }
        // A new hold may outlast the deadline of anyone in the queue, who should fail at once.
        let holds = self.signal.hold.is_some()
            || self.signal.allowance.is_some_and(|allowance| allowance.remaining == 0);
        queue.wake(if holds { usize::MAX } else { 1 });
    }
}

impl Queue {
    fn is_idle(&self, now: Duration) -> bool {
        self.waiting.is_empty() && self.pacer.is_idle(now)
    }

    fn wake(&self, how_many: usize) {
        self.waiting.values().take(how_many).for_each(Waker::wake_by_ref);
    }
}

/// The tightest of a reply's limits, in requests like this one.
fn allowance(meta: &Meta) -> Option<Allowance> {
    let in_requests = meta.rate_limits().into_iter().filter_map(|limit| {
        let left = limit.remaining?;
        let cost = match limit.unit.as_deref() {
            Some("work") => limit.cost.or_else(|| Some(meta.cost()?.ceil() as u64)).unwrap_or(1),
            _ => limit.cost.unwrap_or(1),
        };
        // While anything is left, a cheaper request may still fit.
        let remaining = (left / cost.max(1)).max(left.min(1));
        Some(Allowance { remaining, reset: limit.reset })
    });
    in_requests.min_by_key(|allowance| (allowance.remaining, std::cmp::Reverse(allowance.reset)))
}
