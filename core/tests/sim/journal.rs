//! A durable journal: it keeps only exported text, takes time, fails, and outlives a crash.

use std::time::Duration;

use surefoot::Intent;
use surefoot::journal::{Begun, Hold, Journal, JournalError, Record};
use surefoot::platform::BoxFuture;

use crate::counters::Fault;
use crate::plan::Defect;
use crate::runtime::{now, sleep, up_to};
use crate::world::{strikes, with};

/// The longest that one write to the disk takes.
pub const SYNC_MS: u64 = 10;

#[derive(Default)]
pub struct Disk(Vec<Entry>);

struct Entry {
    id: String,
    exported: String,
    applied: bool,
    holders: u32,
}

/// One process's handle on the disk.
#[derive(Clone, Copy)]
pub struct DiskJournal {
    pub dies_at: Option<Duration>,
}

struct Lock {
    journal: DiskJournal,
    intent: Intent,
    applied: Option<bool>,
}

impl Disk {
    pub fn release_locks(&mut self) {
        self.0.iter_mut().for_each(|entry| entry.holders = 0);
    }

    fn hold(&mut self, intent: &Intent) -> Option<Record> {
        let Some(entry) = self.0.iter_mut().find(|entry| entry.id == intent.id()) else {
            let (id, exported) = (intent.id().to_owned(), intent.export());
            self.0.push(Entry { id, exported, applied: false, holders: 1 });
            return None;
        };
        entry.holders += 1;
        Some(Record { intent: entry.intent(), applied: entry.applied, running: entry.holders > 1 })
    }

    fn release(&mut self, intent: &Intent, applied: Option<bool>) {
        let at = self.0.iter().position(|entry| entry.id == intent.id()).unwrap();
        let entry = &mut self.0[at];
        entry.holders -= 1;
        if applied == Some(true) {
            entry.applied = true;
            if intent.has_caller_key() {
                entry.exported = entry.intent().redacted().export();
            }
        }
        let is_done = if entry.applied { !intent.has_caller_key() } else { applied.is_some() };
        if is_done && entry.holders == 0 {
            self.0.remove(at);
        }
    }
}

impl Entry {
    fn intent(&self) -> Intent {
        Intent::import(&self.exported).unwrap()
    }

    fn is_pending(&self) -> bool {
        !self.applied && self.holders == 0
    }
}

fn write_to_disk() -> Result<(), JournalError> {
    if strikes(Fault::JournalFailed) {
        Err(JournalError("the disk is full".into()))
    } else {
        Ok(())
    }
}

impl Journal for DiskJournal {
    fn begin(&self, intent: Intent) -> BoxFuture<'_, Result<Begun, JournalError>> {
        Box::pin(async {
            write_to_disk()?;
            let earlier = with(|world| world.disk.hold(&intent));
            // As in the SQLite journal, a new entry is withdrawn if its call is dropped meanwhile.
            let applied = earlier.is_none().then_some(false);
            let mut hold = Box::new(Lock { journal: *self, intent, applied });
            sleep(up_to(SYNC_MS)).await;
            hold.applied = None;
            Ok(Begun { hold, earlier })
        })
    }

    fn pending(&self) -> BoxFuture<'_, Result<Vec<Intent>, JournalError>> {
        let pending = with(|world| {
            let lost = usize::from(world.plan.has(Defect::JournalLosesEntries));
            world.disk.0.iter().filter(|e| e.is_pending()).skip(lost).map(Entry::intent).collect()
        });
        Box::pin(async { Ok(pending) })
    }

    fn restore(&self, intent: Intent) {
        if self.dies_at.is_some_and(|death| now() >= death) {
            return;
        }
        with(|world| {
            let first = world.disk.hold(&intent).map_or(intent.clone(), |record| record.intent);
            let entry = world.disk.0.iter_mut().find(|entry| entry.id == intent.id()).unwrap();
            (entry.applied, entry.exported) =
                (false, intent.sent_since(first.first_sent()).export());
            world.disk.release(&intent, None);
        });
    }

    fn dismiss<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<bool, JournalError>> {
        unreachable!("the application dismisses nothing")
    }
}

impl Hold for Lock {
    fn settle(mut self: Box<Self>, applied: bool) -> BoxFuture<'static, Result<(), JournalError>> {
        let written = write_to_disk();
        self.applied = written.is_ok().then_some(applied);
        Box::pin(async {
            sleep(up_to(SYNC_MS)).await;
            written
        })
    }
}

/// A crash is played by dropping tasks, whose destructors a real one would not run.
impl Drop for Lock {
    fn drop(&mut self) {
        if self.journal.dies_at.is_none_or(|death| now() < death) {
            with(|world| world.disk.release(&self.intent, self.applied));
        }
    }
}
