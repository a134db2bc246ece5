//! The promises that can be checked only once every request has arrived or been lost.

use std::time::Duration;

use crate::counters::{Rule, Scenario};
use crate::history::{History, Resender, Write, Writes};
use crate::plan::Op;
use crate::require;
use crate::world::World;

impl World {
    /// A journal covers a crash during a call, which is over once its result has come.
    pub fn crashed(&mut self, moment: Duration) {
        let History { calls, writes, .. } = &mut self.history;
        for write in writes {
            write.died_acknowledged |=
                write.acknowledged_to.iter().any(|call| calls[*call].ended == Some(moment));
        }
    }

    /// `listed` is what `pending` now gives.
    pub fn audit(&mut self, listed: impl Fn() -> Writes) {
        for (id, call) in std::mem::take(&mut self.history.calls).into_iter().enumerate() {
            // A batch's reply may refuse its items, and end in an error all the same.
            if !call.answered_in_time.is_empty() && call.op != Op::Batch {
                require!(self, AnswerInTimeSucceeds, !call.has_failed, "c{id} had its answer");
            }
        }
        for (id, write) in std::mem::take(&mut self.history.writes).into_iter().enumerate() {
            let (times, evident) = (write.executions.len(), self.attempts_that_ran(&write));
            match write.op {
                Op::Keyed | Op::Batch if times > 0 => {
                    require!(self, AtMostOnce, times == 1, "write {id} ran {times} times");
                }
                Op::Unprotected if times > 0 => {
                    require!(self, AtMostOnce, evident <= 1, "write {id} was sent again");
                }
                _ => {}
            }
            if write.told_not_applied {
                require!(self, NotAppliedIsTrue, evident == 0, "write {id} ran");
            }
            let is_remembered = self.plan.durable || write.process == self.history.process;
            if evident > 0 && !write.told_applied && !write.died_acknowledged && is_remembered {
                let is_listed = listed().covers(Writes::of(id));
                require!(self, DoubtIsListed, is_listed, "write {id} ran, and nobody knows of it");
            }
        }
    }

    /// How many of the client's own attempts were executed, less those that no client could tell
    /// from a refusal. The known limits are counted here.
    fn attempts_that_ran(&mut self, write: &Write) -> usize {
        let mut attempts = write.executions.clone();
        attempts.sort_unstable();
        attempts.dedup();
        if write.op == Op::Unprotected && attempts.len() < write.executions.len() {
            self.saw(Scenario::RepeatedByBrowser);
        }
        attempts.retain(|attempt| {
            let misled = write.misleading.iter().find(|(misleading, _)| misleading == attempt);
            match misled.filter(|_| write.told_not_applied || write.op == Op::Unprotected) {
                Some((_, Resender::Proxy)) => self.saw(Scenario::MisledByProxy),
                Some((_, Resender::Browser)) => self.saw(Scenario::MisledByBrowser),
                None => {}
            }
            misled.is_none()
        });
        attempts.len()
    }
}
