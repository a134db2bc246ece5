//! Queues attempts, in order, under the limits that a server has signalled.

use std::future::poll_fn;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::task::{Context, Poll};
use std::time::Duration;

use surefoot_rules::{Admission, Allowance, Pacer, Signal, Ticket};

use crate::Meta;
use crate::contract::PacingScope;
use crate::host::platform::Clock;
use crate::util::process::PerProcess;
use crate::util::sorted::{Place, Waiters};
use crate::util::sync::lock;

/// A queue for each scope that has attempts in flight or a known limit.
#[derive(Default)]
pub(crate) struct Queues(PerProcess<Mutex<Table>>);

#[derive(Default)]
struct Table {
    /// In the order of their scopes.
    queues: Vec<(u64, Box<Queue>)>,
    sweep_at: usize,
    arrivals: u64,
}

#[derive(Default)]
struct Queue {
    pacer: Pacer,
    waiting: Waiters,
}

/// An attempt's right to be in flight under a limit. It also holds the attempt's place while that
/// queues.
pub(crate) struct Permit<'a> {
    table: &'a Mutex<Table>,
    clock: &'a dyn Clock,
    scope: u64,
    place: Option<Place>,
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
            place: None,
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
        drop(Self { table, clock, scope, place: None, ticket, signal: Signal::default() });
    }

    /// Whether the attempt had to queue.
    pub(crate) fn waited(&self) -> bool {
        self.place.is_some()
    }

    fn ask(&mut self, deadline: Duration, cx: &Context<'_>) -> Result<Admission, Duration> {
        let now = self.clock.now();
        let table = &mut *lock(self.table);
        if table.queues.len() > table.sweep_at {
            table.queues.retain(|(_, queue)| !queue.is_idle(now));
            table.sweep_at = table.queues.len() * 2 + 16;
        }
        table.arrivals += 1;
        let (arrival, queue) = (table.arrivals, table.queue(self.scope));
        if let Some(rest) = queue.pacer.outlasts(now, deadline) {
            return Err(rest);
        }

        let is_first = queue.waiting.first().is_none_or(|first| Some(first) == self.place);
        let admission = if is_first { queue.pacer.admit(now) } else { Admission::WaitForRoom };
        if matches!(admission, Admission::Go(_)) {
            queue.waiting.remove(self.place);
            queue.wake(1);
        } else {
            queue.waiting.insert(*self.place.get_or_insert((0, arrival)), cx.waker());
        }
        Ok(admission)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let now = self.clock.now();
        let mut table = lock(self.table);
        let queue = table.queue(self.scope);
        queue.waiting.remove(self.place);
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

impl Table {
    fn queue(&mut self, scope: u64) -> &mut Queue {
        let at = self.queues.binary_search_by_key(&scope, |(held, _)| *held).unwrap_or_else(|at| {
            self.queues.insert(at, (scope, Box::default()));
            at
        });
        &mut self.queues[at].1
    }
}

impl Queue {
    fn is_idle(&self, now: Duration) -> bool {
        self.waiting.first().is_none() && self.pacer.is_idle(now)
    }

    fn wake(&self, how_many: usize) {
        self.waiting.iter().take(how_many).for_each(|(_, waker)| waker.wake_by_ref());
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
