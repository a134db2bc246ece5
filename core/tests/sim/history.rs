//! What was asked, sent, executed and reported, as seen from outside the client.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use crate::network::Sent;
use crate::plan::Op;

#[derive(Default)]
pub struct History {
    pub writes: Vec<Write>,
    pub calls: Vec<Call>,
    pub sessions: Vec<Session>,
    /// The call whose future is being polled.
    pub current: usize,
    /// Processes are numbered from zero, and each but the last ends in a crash.
    pub process: usize,
    pub newest_answered: usize,
}

/// One thing that the application wants done, however many calls that takes.
pub struct Write {
    pub op: Op,
    /// The writes of its batch, or itself alone.
    pub batch: Writes,
    pub caller_key: bool,
    /// The server always refuses it.
    pub invalid: bool,
    pub began: Duration,
    pub process: usize,
    /// How often the application has made the call afresh. Resuming does not count.
    pub runs: u32,
    pub sends: u32,
    pub key: Option<String>,
    pub region: Option<usize>,
    /// A PUT or an unprotected write that the server refuses once it has been done.
    pub is_unique: bool,
    pub executions: Vec<Attempt>,
    /// The attempts whose reply was an unseen second copy's refusal, of which nothing could tell.
    pub misleading: Vec<(Attempt, Resender)>,
    /// The calls that have had a reply which says that it was done.
    pub acknowledged_to: Vec<usize>,
    /// The process died after such a reply, and before that call could return.
    pub died_acknowledged: bool,
    /// Its first run was answered with a replay, because a proxy sent it twice.
    pub looks_repeated: bool,
    pub told_applied: bool,
    pub told_not_applied: bool,
}

/// A call's number, and the attempt's within it.
pub type Attempt = (usize, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resender {
    Browser,
    Proxy,
}

#[derive(Default)]
pub struct Call {
    pub op: Op,
    pub session: usize,
    pub writes: Writes,
    pub resumes: bool,
    pub deadline: Duration,
    pub ended: Option<Duration>,
    /// What the session had been promised when the call began.
    pub must_see: Writes,
    /// The items of a batch that a reply has said were done.
    pub done: Writes,
    pub last_sent: Option<Sent>,
    pub attempts: u32,
    pub newest_arrived: u32,
    pub open: u32,
    pub last_answered: u32,
    /// How the attempt that ended last was answered, if it was.
    pub last_status: Option<u16>,
    /// That was an "in progress" which the contract declares.
    pub last_was_progress: bool,
    pub has_polled: bool,
    /// The attempts that count towards the limit, the first aside.
    pub retries: u32,
    /// The attempts whose success was on its way to the client before the deadline, and whole.
    pub answered_in_time: Vec<u32>,
    /// It returned an error, and had not been cancelled.
    pub has_failed: bool,
    /// The one resend for a new token has been made.
    pub refreshed: bool,
    pub not_before: Option<Duration>,
    /// It may have had its turn before a hold began, and been waiting for a token since.
    pub fetched_token: bool,
}

/// A client and its copies. A restart or a failover begins another.
#[derive(Default)]
pub struct Session {
    pub region: Option<usize>,
    pub imported: bool,
    /// The writes that the rules say every later read must see.
    pub promised: Writes,
    /// The writes that a later read must see if its path names them.
    pub promised_by_name: Writes,
    pub successes: Vec<Duration>,
    pub retries: Vec<Duration>,
    pub holds: [Range<Duration>; Op::ALL.len()],
}

/// A set of writes, by their numbers. It is also all that a state token stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Writes(pub u128);

impl Writes {
    pub fn of(write: usize) -> Self {
        Self(1 << write)
    }

    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let end = u128::BITS - self.0.leading_zeros();
        (self.0.trailing_zeros()..end).map(|n| n as usize).filter(move |n| self.0 >> n & 1 == 1)
    }

    pub fn from_hex(text: &str) -> Self {
        Self(u128::from_str_radix(text, 16).unwrap())
    }
}

impl FromIterator<usize> for Writes {
    fn from_iter<I: IntoIterator<Item = usize>>(writes: I) -> Self {
        Self(writes.into_iter().fold(0, |all, write| all | 1 << write))
    }
}

impl fmt::Debug for Writes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// The writes that a request's body, or an exported intent, names as `<7>`.
pub fn named_in(text: &str) -> impl Iterator<Item = usize> {
    text.split('<').skip(1).filter_map(|rest| rest.split_once('>')?.0.parse().ok())
}
