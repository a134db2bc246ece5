//! How many attempts may be in flight under one of the server's limits.

use std::time::Duration;

/// During a long hold one attempt may go this often, in case the hold is no longer meant.
const PROBE_INTERVAL: Duration = Duration::from_secs(60);
/// A limit that nothing has confirmed for this long is forgotten.
const MEMORY: Duration = Duration::from_secs(60);
/// After a hold, how long the first attempt has to be rejected before others follow it.
const HEAD_START: Duration = Duration::from_millis(250);
const SUCCESSES_PER_STEP: u64 = 20;
/// A rejection that comes this many successes after the last one is not a repeat of it.
const SUCCESSES_TO_RESET: u64 = 100;
/// A lowered limit doubles no more often than this.
const MIN_DOUBLING_INTERVAL: Duration = Duration::from_secs(1);

/// Lets everything through until the server signals a limit.
///
/// Where the server gives no count, one rejection only holds attempts for its wait. Each that
/// follows halves the limit, which grows again while there are none.
#[derive(Debug, Default)]
pub struct Pacer {
    in_flight: u64,
    limit: Option<u64>,
    hold: Option<Hold>,
    recovery: Option<Recovery>,
    /// Since the last hold began.
    successes: u64,
    issued: u64,
    /// The newest ticket whose reply set the limit.
    newest_counted: u64,
    /// Tickets up to this one were issued before the last hold began, so their successes say
    /// nothing of the limit now.
    before_hold: u64,
    last_reply: Duration,
}

/// A pause that the server asked for. It is kept after its end, until an attempt has succeeded.
#[derive(Clone, Copy, Debug)]
struct Hold {
    until: Duration,
    next_probe: Duration,
    /// When others may follow the attempt that went first.
    others_follow: Option<Duration>,
}

/// The time since the last hold.
#[derive(Clone, Copy, Debug)]
struct Recovery {
    since: Duration,
    doubled: Duration,
    /// The limit doubles after this long without a rejection. It is the hold's own length, which
    /// is the best guess at the server's window.
    interval: Duration,
}

/// Stands for one attempt in flight.
#[derive(Debug, PartialEq, Eq)]
pub struct Ticket(u64);

/// The pacer's answer to an attempt that wants to go.
#[derive(Debug, PartialEq, Eq)]
pub enum Admission {
    /// Send it, and give the ticket to [`Pacer::finish`] afterwards.
    Go(Ticket),
    /// Ask again at this moment, or when an attempt ends.
    WaitUntil(Duration),
    /// Ask again when an attempt ends.
    WaitForRoom,
}

/// What a reply said of the limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signal {
    /// The status was below 400.
    pub success: bool,
    /// The wait asked for by a rejection for quota or overload.
    pub hold: Option<Duration>,
    /// The tightest limit that the reply's headers report.
    pub allowance: Option<Allowance>,
}

/// The requests left, and how long until there are more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// In requests that cost as much as this one.
    pub remaining: u64,
    /// `None` if the server does not say.
    pub reset: Option<Duration>,
}

impl Pacer {
    /// The time left of a hold that ends after `deadline`. `None` if there is no such hold, or if a
    /// probe may go now.
    pub fn outlasts(&self, now: Duration, deadline: Duration) -> Option<Duration> {
        let hold = self.hold.filter(|hold| now < hold.until.min(hold.next_probe))?;
        (hold.until >= deadline).then(|| hold.until - now)
    }

    /// Whether the first attempt in the queue may go now.
    pub fn admit(&mut self, now: Duration) -> Admission {
        if self.is_idle(now) {
            (self.limit, self.hold, self.recovery) = (None, None, None);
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
            Some(Hold { others_follow: Some(moment), .. }) if now < *moment => {
                return Admission::WaitUntil(*moment);
            }
            Some(hold) => {
                hold.others_follow.get_or_insert(now.saturating_add(HEAD_START));
            }
            None => {}
        }
        self.in_flight += 1;
        self.issued += 1;
        Admission::Go(Ticket(self.issued))
    }

    /// Ends an attempt. Without a reply, pass the default signal.
    pub fn finish(&mut self, Ticket(ticket): Ticket, signal: Signal, now: Duration) {
        match (signal.hold, signal.allowance) {
            (Some(wait), Some(Allowance { remaining: 0, .. })) => self.run_out(wait, now),
            (Some(wait), _) => self.reject(wait, now),
            _ if ticket <= self.before_hold => {}
            (None, Some(Allowance { remaining: 0, reset: Some(reset) })) => {
                self.run_out(reset, now);
            }
            (None, allowance) => {
                if signal.success {
                    self.succeed(now);
                }
                match allowance {
                    Some(allowance) => self.count(ticket, allowance.remaining.max(1)),
                    None if signal.success => self.grow(now),
                    None => {}
                }
            }
        }
        self.in_flight -= 1;
        self.last_reply = now;
    }

    /// Whether it holds nothing worth keeping.
    pub fn is_idle(&self, now: Duration) -> bool {
        let quiet_since = self.last_reply.max(self.hold.map_or(Duration::ZERO, |hold| hold.until));
        let knows_nothing = self.limit.is_none() && self.recovery.is_none();
        self.in_flight == 0 && (knows_nothing || now.saturating_sub(quiet_since) >= MEMORY)
    }

    /// The server reports that the allowance is used up.
    fn run_out(&mut self, wait: Duration, now: Duration) {
        self.limit = Some(1);
        self.begin_hold(wait, now);
    }

    fn reject(&mut self, wait: Duration, now: Duration) {
        let is_recent = self.recovery.is_some_and(|last| now.saturating_sub(last.since) < MEMORY);
        if is_recent && self.successes < SUCCESSES_TO_RESET {
            let in_use = self.in_flight.min(self.limit.unwrap_or(u64::MAX));
            self.limit = Some((in_use / 2).max(1));
        }
        self.begin_hold(wait, now);
    }

    /// Begins or extends a hold.
    pub fn begin_hold(&mut self, wait: Duration, now: Duration) {
        let until = now.saturating_add(wait).max(self.hold.map_or(now, |hold| hold.until));
        let next_probe = now.saturating_add(PROBE_INTERVAL);
        self.hold = Some(Hold { until, next_probe, others_follow: None });
        let interval = (until - now).clamp(MIN_DOUBLING_INTERVAL, MEMORY);
        self.recovery = Some(Recovery { since: until, doubled: until, interval });
        self.successes = 0;
        self.before_hold = self.issued;
    }

    fn succeed(&mut self, now: Duration) {
        self.hold = None;
        self.successes += 1;
        // A probe may have ended the hold early.
        if let Some(Recovery { since, doubled, .. }) = &mut self.recovery {
            (*since, *doubled) = (now.min(*since), now.min(*doubled));
        }
    }

    /// Sets the limit from a reply's count. The reply to an older attempt may lower it, but not
    /// raise it.
    fn count(&mut self, ticket: u64, remaining: u64) {
        self.limit = match self.limit {
            Some(limit) if ticket < self.newest_counted => Some(limit.min(remaining)),
            _ => Some(remaining),
        };
        self.newest_counted = self.newest_counted.max(ticket);
    }

    fn grow(&mut self, now: Duration) {
        let Some(limit) = &mut self.limit else { return };
        if let Some(recovery) = &mut self.recovery
            && now - recovery.doubled >= recovery.interval
        {
            recovery.doubled = now;
            *limit = limit.saturating_mul(2);
        } else if self.successes.is_multiple_of(SUCCESSES_PER_STEP) {
            *limit = limit.saturating_add(1);
        }
    }
}
