//! Holds what the callers were told against what the ledger says.

use std::collections::BTreeSet;

use surefoot::Outcome;

use crate::drivers::{CallResult, Report};
use crate::ledger::Arrival;
use crate::plan::{Api, Fault, Write};
use crate::proxy::{Program, Protocol};

pub const HEADING: &str = "\
| Proxy | Protocol | Writes | Replies lost | Kills | Reloads | Resent by the proxy | Unknown | Settled by `resume` \
| Plain PUTs run again | Other writes run again | Known limit: 404, 409, 412 | Other false outcomes |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|";

pub struct Run {
    pub program: Program,
    pub protocol: Protocol,
    pub writes: Vec<Write>,
    pub report: Report,
    /// Of each write.
    pub arrivals: Vec<Vec<Arrival>>,
    pub kills: usize,
}

/// All that is known of one write.
#[derive(Debug)]
struct Story<'a> {
    write: &'a Write,
    result: &'a CallResult,
    resumed: Option<&'a CallResult>,
    arrivals: &'a [Arrival],
}

impl Story<'_> {
    fn runs(&self) -> usize {
        self.arrivals.iter().filter(|arrival| arrival.ran).count()
    }

    /// How many of the client's requests got through.
    fn exchanges(&self) -> usize {
        self.arrivals.iter().map(|arrival| &arrival.exchange).collect::<BTreeSet<_>>().len()
    }

    fn was_resent_by_proxy(&self) -> bool {
        self.exchanges() < self.arrivals.len()
    }

    fn met(&self, fault: Fault) -> bool {
        self.arrivals.iter().any(|arrival| arrival.fault == fault)
    }

    /// HTTP lets anyone send such a write again, and the server cannot tell.
    fn is_plain_put(&self) -> bool {
        self.write.method == "PUT" && !self.write.create_only
    }

    fn is_false(&self, result: &CallResult) -> bool {
        match result.outcome {
            Outcome::Applied => self.runs() == 0,
            Outcome::NotApplied => self.runs() > 0,
            Outcome::Unknown => false,
        }
    }

    /// The client's only request ran, and the proxy passed on the refusal of its own second copy.
    /// A contract that declares its keys and its 409 leaves no such excuse.
    fn is_known_limit(&self) -> bool {
        self.is_false(self.result)
            && self.result.outcome == Outcome::NotApplied
            && self.write.api != Api::Keyed
            && (self.exchanges() == 1 && self.was_resent_by_proxy())
            && matches!(self.result.status, Some(404 | 409 | 412))
            && self.arrivals.last().is_some_and(|last| last.status == self.result.status)
    }

    fn has_false_outcome(&self) -> bool {
        (self.is_false(self.result) && !self.is_known_limit())
            || self.resumed.is_some_and(|result| self.is_false(result))
    }

    fn is_settled_by_resume(&self) -> bool {
        self.resumed.is_some_and(|result| result.outcome != Outcome::Unknown)
    }

    fn broken_promise(&self) -> Option<&'static str> {
        let (write, in_doubt) = (self.write, self.result.outcome == Outcome::Unknown);
        let owed = usize::from(write.fault != Fault::Decline);
        Some(if self.runs() > 1 && !self.is_plain_put() {
            "it ran twice"
        } else if write.is_unprotected() && self.arrivals.len() > 1 {
            "it was sent twice"
        } else if self.has_false_outcome() {
            "its outcome is false"
        } else if in_doubt && self.resumed.is_none() {
            "it is in doubt and not pending"
        } else if in_doubt
            && write.is_keyed()
            && !(self.is_settled_by_resume() && self.runs() == owed)
        {
            "resuming did not settle it"
        } else if self.arrivals.iter().any(|arrival| arrival.key.is_some() != write.is_keyed()) {
            "its key is not as the contract says"
        } else {
            return None;
        })
    }
}

impl Run {
    fn stories(&self) -> impl Iterator<Item = Story<'_>> {
        assert_eq!(self.report.endings.len(), self.writes.len());
        self.writes.iter().zip(&self.report.endings).zip(&self.arrivals).map(
            |((write, result), arrivals)| {
                let resumed = result.intent.as_ref().and_then(|id| self.report.resumed.get(id));
                Story { write, result, resumed, arrivals }
            },
        )
    }

    fn count(&self, matches: impl Fn(&Story) -> bool) -> usize {
        self.stories().filter(matches).count()
    }

    fn distinct<'a, T: Ord>(&'a self, field: impl Fn(&'a Arrival) -> T) -> BTreeSet<T> {
        self.arrivals.iter().flatten().map(field).collect()
    }

    /// Those after which a new worker passed on a write.
    fn reloads(&self) -> usize {
        self.distinct(|arrival| &arrival.worker).len().saturating_sub(1)
    }

    pub fn row(&self) -> String {
        let limit = [404, 409, 412]
            .map(|status| self.count(|s| s.is_known_limit() && s.result.status == Some(status)));
        let cells = [
            self.program.name().to_owned(),
            self.protocol.name().trim_end_matches(".0").to_owned(),
            self.writes.len().to_string(),
            self.count(|s| s.met(Fault::LoseReply) || s.met(Fault::LoseEveryReply)).to_string(),
            self.kills.to_string(),
            self.reloads().to_string(),
            self.count(|s| s.was_resent_by_proxy()).to_string(),
            self.count(|s| s.result.outcome == Outcome::Unknown).to_string(),
            self.count(|s| s.is_settled_by_resume()).to_string(),
            self.count(|s| s.runs() > 1 && s.is_plain_put()).to_string(),
            self.count(|s| s.runs() > 1 && !s.is_plain_put()).to_string(),
            limit.map(|count| count.to_string()).join(", "),
            self.count(|s| s.has_false_outcome()).to_string(),
        ];
        format!("| {} |", cells.join(" | "))
    }

    pub fn failures(&self) -> Vec<String> {
        let tell = |story: Story| Some(format!("{}: {story:?}", story.broken_promise()?));
        let mut failures: Vec<_> = self.stories().filter_map(tell).collect();

        let in_doubt = self.count(|s| s.result.outcome == Outcome::Unknown);
        if self.report.resumed.len() > in_doubt {
            failures.push("a write that is not in doubt is pending".into());
        }
        let unsettled = self.report.resumed.iter().filter(|(_, e)| e.outcome == Outcome::Unknown);
        let left: BTreeSet<_> = self.report.still_pending.iter().collect();
        if left != unsettled.map(|(id, _)| id).collect() {
            failures.push("after resuming, the pending writes are not the unsettled ones".into());
        }
        let unmet = self.evidence().into_iter().filter(|(_, holds)| !holds);
        failures.extend(unmet.map(|(claim, _)| format!("the run does not show that {claim}")));
        failures
    }

    /// What must have happened for the run to prove anything.
    fn evidence(&self) -> Vec<(String, bool)> {
        let any = |matches: &dyn Fn(&Story) -> bool| self.count(matches) > 0;
        let spoken = self.distinct(|arrival| arrival.protocol.as_str());
        let answered = |story: &Story, status| {
            story.was_resent_by_proxy() && story.arrivals.iter().any(|a| a.status == Some(status))
        };
        let resends_as_described = match self.program {
            Program::Nginx => any(&|s| answered(s, 404)) && any(&|s| answered(s, 412)),
            Program::Haproxy => !any(&|s| s.was_resent_by_proxy()),
            Program::HaproxyRetrying => any(&|s| s.write.api == Api::Keyed && answered(s, 409)),
        };
        let is_refused = |s: &Story| {
            s.write.is_unprotected()
                && (s.result.outcome, s.result.status) == (Outcome::NotApplied, Some(402))
        };
        let general = [
            ("only the intended protocol was spoken", spoken == [self.protocol.name()].into()),
            ("both servers were used", self.distinct(|arrival| arrival.server).len() == 2),
            ("connections were reused", self.distinct(|a| a.reused_connection).contains(&true)),
            ("servers were killed", self.kills >= 3),
            ("the proxy reloaded", self.reloads() >= 3),
            ("the proxy resends as described", resends_as_described),
            (
                "most writes succeed",
                self.count(|s| s.result.error.is_none()) > self.writes.len() / 2,
            ),
            ("a plain refusal is not doubted", any(&is_refused)),
            ("a keyed write was resumed", any(&|s| s.write.is_keyed() && s.resumed.is_some())),
        ];
        let each_fault = Fault::ALL.map(|fault| {
            let keyed = any(&|s| s.met(fault) && s.write.is_keyed());
            let unprotected = any(&|s| s.met(fault) && s.write.is_unprotected());
            (format!("{fault:?} met keyed and unprotected writes"), keyed && unprotected)
        });
        general.map(|(claim, holds)| (claim.into(), holds)).into_iter().chain(each_fault).collect()
    }
}
