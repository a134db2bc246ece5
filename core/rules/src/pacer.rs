//! How many attempts may be in flight under one of the server's limits.

use std::time::Duration;

/// During a long hold one attempt may go this often, in case the hold is no longer meant.
const PROBE_INTERVAL: Duration = Duration::from_secs(60);
/// A limit that nothing has confirmed for this long is forgotten.
const MEMORY: Duration = Duration::from_secs(60);
const SUCCESSES_PER_STEP: u32 = 20;

/// Lets everything through until the server signals a limit.
#[derive(Debug, Default)]
pub struct Pacer {
    in_flight: u64,
    limit: Option<u64>,
    hold: Option<Hold>,
    successes: u32,
    issued: u64,
    /// The newest ticket whose reply set the limit.
    heard: u64,
    /// Tickets up to this one were out when the last hold began, so their good news is old.
    before_hold: u64,
    last_reply: Duration,
}

#[derive(Clone, Copy, Debug)]
struct Hold {
    until: Duration,
    next_probe: Duration,
}

/// Stands for one attempt in flight.
#[derive(Debug, PartialEq, Eq)]
pub struct Ticket(u64);

#[derive(Debug, PartialEq, Eq)]
pub enum Admission {
    Go(Ticket),
    /// Ask again at this moment, or when an attempt ends.
    WaitUntil(Duration),
    /// Ask again when an attempt ends.
    WaitForRoom,
}

/// What a reply said of the limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signal {
    pub success: bool,
    /// The wait asked for by a rejection for quota or overload.
    pub hold: Option<Duration>,
    pub allowance: Option<Allowance>,
}

/// The requests left, and how long until there are more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    pub remaining: u64,
    pub reset: Option<Duration>,
}

impl Pacer {
    /// The rest of a hold that a call with this deadline cannot sit out, unless it can probe now.
    pub fn outlasts(&self, now: Duration, deadline: Duration) -> Option<Duration> {
        let hold = self.hold.filter(|hold| now < hold.until.min(hold.next_probe))?;
        (hold.until >= deadline).then(|| hold.until - now)
    }

    /// Asks on behalf of the first attempt in the queue.
    pub fn admit(&mut self, now: Duration) -> Admission {
        if self.is_idle(now) {
            self.limit = None;
        }
        match &mut self.hold {
            Some(hold) if now < hold.until => {
                if now < hold.next_probe {
                    return Admission::WaitUntil(hold.until.min(hold.next_probe));
                }
                hold.next_probe = now.saturating_add(PROBE_INTERVAL);
            }
            _ if self.limit.is_some_and(|limit| self.in_flight >= limit) => {
                return Admission::WaitForRoom;
            }
            _ => {}
        }
        self.in_flight += 1;
        self.issued += 1;
        Admission::Go(Ticket(self.issued))
    }

    /// Ends an attempt. Without a reply, pass the default signal.
    pub fn finish(&mut self, Ticket(ticket): Ticket, signal: Signal, now: Duration) {
        self.in_flight -= 1;
        self.last_reply = now;
        let current = ticket > self.before_hold;
        if let Some(wait) = signal.hold {
            return self.begin_hold(wait, now);
        }
        match signal.allowance {
            _ if !current => {}
            Some(Allowance { remaining: 0, reset: Some(reset) }) => self.begin_hold(reset, now),
            allowance => {
                if signal.success {
                    self.hold = None;
                }
                match allowance {
                    Some(allowance) => self.count(ticket, allowance.remaining.max(1)),
                    None if signal.success => self.grow(),
                    None => {}
                }
            }
        }
    }

    /// Whether it holds nothing worth keeping.
    pub fn is_idle(&self, now: Duration) -> bool {
        let quiet_since = self.last_reply.max(self.hold.map_or(Duration::ZERO, |hold| hold.until));
        self.in_flight == 0 && (self.limit.is_none() || now.saturating_sub(quiet_since) >= MEMORY)
    }

    /// Begins or extends a hold.
    pub fn begin_hold(&mut self, wait: Duration, now: Duration) {
        let until = now.saturating_add(wait).max(self.hold.map_or(now, |hold| hold.until));
        self.hold = Some(Hold { until, next_probe: now.saturating_add(PROBE_INTERVAL) });
        self.limit = Some(1);
        self.successes = 0;
        self.before_hold = self.issued;
    }

    /// A reply that was overtaken may lower the limit, but not raise it.
    fn count(&mut self, ticket: u64, remaining: u64) {
        self.limit = match self.limit {
            Some(limit) if ticket < self.heard => Some(limit.min(remaining)),
            _ => Some(remaining),
        };
        self.heard = self.heard.max(ticket);
    }

    fn grow(&mut self) {
        let Some(limit) = &mut self.limit else { return };
        self.successes += 1;
        if self.successes == SUCCESSES_PER_STEP {
            self.successes = 0;
            *limit = limit.saturating_add(1);
        }
    }
}
