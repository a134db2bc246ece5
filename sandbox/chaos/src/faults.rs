//! The faults, how often each is wanted, and how often each happened.

use serde::{Deserialize, Serialize};

use crate::Error;

/// What can befall one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The server answers, and the connection closes without a byte of the reply.
    LoseReply,
    /// The connection is reset (TCP RST), and the server never sees the request.
    Reset,
    /// The status and headers arrive, and the connection closes part-way through the body.
    Cut,
    /// The server answers, and the reply is held back for [`Faults::delay_ms`].
    Delay,
    /// The proxy answers 429, and the server never sees the request.
    RateLimit,
    /// The proxy answers 503, and the server never sees the request.
    Unavailable,
}

/// The share of requests, from 0 to 1, that suffers each [`Fault`]. The default is none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Faults {
    /// See [`Fault::LoseReply`].
    pub lose_reply: f64,
    /// See [`Fault::Reset`].
    pub reset: f64,
    /// See [`Fault::Cut`].
    pub cut: f64,
    /// See [`Fault::Delay`].
    pub delay: f64,
    /// See [`Fault::RateLimit`].
    pub rate_limit: f64,
    /// See [`Fault::Unavailable`].
    pub unavailable: f64,
    /// How long a delayed reply is held.
    pub delay_ms: u64,
    /// The seconds of `Retry-After` on an injected 429 or 503; `None` leaves the header out.
    pub retry_after: Option<u32>,
}

impl Default for Faults {
    fn default() -> Self {
        Self {
            lose_reply: 0.0,
            reset: 0.0,
            cut: 0.0,
            delay: 0.0,
            rate_limit: 0.0,
            unavailable: 0.0,
            delay_ms: 500,
            retry_after: Some(1),
        }
    }
}

impl Faults {
    fn rates(&self) -> [(Fault, &'static str, f64); 6] {
        [
            (Fault::LoseReply, "lose_reply", self.lose_reply),
            (Fault::Reset, "reset", self.reset),
            (Fault::Cut, "cut", self.cut),
            (Fault::Delay, "delay", self.delay),
            (Fault::RateLimit, "rate_limit", self.rate_limit),
            (Fault::Unavailable, "unavailable", self.unavailable),
        ]
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let mut sum = 0.0;
        for (_, name, rate) in self.rates() {
            if !(0.0..=1.0).contains(&rate) {
                return Err(Error::Rate { name, rate });
            }
            sum += rate;
        }
        // Decimal rates that add up to 1 can exceed it by a rounding error.
        if sum > 1.0 + 1e-9 { Err(Error::RateSum(sum)) } else { Ok(()) }
    }

    /// The fault whose share of the interval from 0 to 1 holds `draw`.
    pub(crate) fn pick(&self, draw: f64) -> Option<Fault> {
        let mut edge = 0.0;
        self.rates().into_iter().find_map(|(fault, _, rate)| {
            edge += rate;
            (draw < edge).then_some(fault)
        })
    }
}

/// What has happened so far. A fault that was drawn but had nothing to act on, such as a cut of an
/// empty body, is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Requests received from clients.
    pub requests: u64,
    /// Requests that the server answered.
    pub answered: u64,
    /// Requests that failed because the server was unreachable or hung up: no fault of the proxy's.
    pub upstream_failures: u64,
    /// Replies that the server gave and the client never got.
    pub lost_replies: u64,
    /// Connections reset before the server saw the request.
    pub resets: u64,
    /// Replies cut off within the body.
    pub cuts: u64,
    /// Replies held back.
    pub delays: u64,
    /// Requests that the proxy answered with 429.
    pub rate_limited: u64,
    /// Requests that the proxy answered with 503.
    pub unavailable: u64,
}

impl Counts {
    /// Injected faults of every kind.
    pub fn faults(&self) -> u64 {
        self.lost_replies
            + self.resets
            + self.cuts
            + self.delays
            + self.rate_limited
            + self.unavailable
    }

    pub(crate) fn record(&mut self, fault: Fault) {
        *match fault {
            Fault::LoseReply => &mut self.lost_replies,
            Fault::Reset => &mut self.resets,
            Fault::Cut => &mut self.cuts,
            Fault::Delay => &mut self.delays,
            Fault::RateLimit => &mut self.rate_limited,
            Fault::Unavailable => &mut self.unavailable,
        } += 1;
    }
}
