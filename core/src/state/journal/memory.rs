//! The journal of a client that was given none. It is bounded, and forgets what is settled.

use std::future::ready;
use std::sync::{Arc, Mutex};

use super::{Begun, Hold, Journal, JournalError, Record};
use crate::host::platform::BoxFuture;
use crate::observe::observers::Observers;
use crate::util::sync::lock;
use crate::{Event, Intent};

const MAX_PENDING: usize = 1000;
const MAX_PENDING_BYTES: usize = 64 << 20;

pub(crate) struct MemoryJournal(Arc<Store>);

struct Store {
    entries: Mutex<Entries>,
    observers: Observers,
}

#[derive(Default)]
struct Entries {
    /// In the order of their ids.
    #[expect(clippy::vec_box, reason = "thousands may have to shift")]
    by_id: Vec<Box<Entry>>,
    /// The entries that nobody holds, in the order of their numbers.
    pending: Vec<(u64, Intent)>,
    pending_bytes: usize,
    made: u64,
}

struct Entry {
    intent: Intent,
    number: u64,
    holders: usize,
    applied: bool,
}

struct MemoryHold {
    store: Arc<Store>,
    intent: Intent,
    applied: Option<bool>,
}

impl MemoryJournal {
    pub(crate) fn new(observers: Observers) -> Self {
        Self(Arc::new(Store { entries: Mutex::default(), observers }))
    }
}

impl Journal for MemoryJournal {
    fn begin(&self, intent: Intent) -> BoxFuture<'_, Result<Begun, JournalError>> {
        let earlier = lock(&self.0.entries).hold(&intent);
        let hold = Box::new(MemoryHold { store: self.0.clone(), intent, applied: None });
        Box::pin(ready(Ok(Begun { hold, earlier })))
    }

    fn pending(&self) -> BoxFuture<'_, Result<Vec<Intent>, JournalError>> {
        let pending = &lock(&self.0.entries).pending;
        Box::pin(ready(Ok(pending.iter().map(|(_, intent)| intent.clone()).collect())))
    }

    fn dismiss<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<bool, JournalError>> {
        Box::pin(ready(Ok(lock(&self.0.entries).remove_pending(id))))
    }

    fn is_durable(&self) -> bool {
        false
    }
}

impl Entries {
    fn find(&self, id: &str) -> Result<usize, usize> {
        self.by_id.binary_search_by_key(&id, |entry| entry.intent.id())
    }

    fn hold(&mut self, intent: &Intent) -> Option<Record> {
        let entry = match self.find(intent.id()) {
            Ok(at) => &mut self.by_id[at],
            Err(at) => {
                self.made += 1;
                let entry =
                    Entry { intent: intent.clone(), number: self.made, holders: 1, applied: false };
                self.by_id.insert(at, Box::new(entry));
                return None;
            }
        };
        let (number, running) = (entry.number, entry.holders > 0);
        entry.holders += 1;
        let record = Record { intent: entry.intent.clone(), applied: entry.applied, running };
        self.unlist(number);
        Some(record)
    }

    /// Takes an entry off the pending list, and says whether it was there.
    fn unlist(&mut self, number: u64) -> bool {
        let Ok(at) = self.pending.binary_search_by_key(&number, |(listed, _)| *listed) else {
            return false;
        };
        self.pending_bytes -= self.pending.remove(at).1.bytes_held();
        true
    }

    /// Returns the intents that had to make room.
    fn release(&mut self, id: &str, applied: Option<bool>) -> Vec<Intent> {
        let Ok(at) = self.find(id) else { return Vec::new() };
        let entry = &mut self.by_id[at];
        entry.holders -= 1;
        entry.applied |= applied == Some(true);
        if entry.holders > 0 {
            return Vec::new();
        }
        if entry.applied || applied.is_some() {
            self.by_id.remove(at);
            return Vec::new();
        }
        self.pending_bytes += entry.intent.bytes_held();
        let at = self.pending.partition_point(|(listed, _)| *listed < entry.number);
        self.pending.insert(at, (entry.number, entry.intent.clone()));

        let mut evicted = Vec::new();
        while (self.pending.len() > MAX_PENDING
            || (self.pending_bytes > MAX_PENDING_BYTES && self.pending.len() > 1))
            && let Some((_, oldest)) = self.pending.first().cloned()
        {
            self.remove_pending(oldest.id());
            evicted.push(oldest);
        }
        evicted
    }

    fn remove_pending(&mut self, id: &str) -> bool {
        let Ok(at) = self.find(id) else { return false };
        let was_pending = self.unlist(self.by_id[at].number);
        if was_pending {
            self.by_id.remove(at);
        }
        was_pending
    }
}

impl Hold for MemoryHold {
    fn settle(mut self: Box<Self>, applied: bool) -> BoxFuture<'static, Result<(), JournalError>> {
        self.applied = Some(applied);
        Box::pin(ready(Ok(())))
    }
}

impl Drop for MemoryHold {
    fn drop(&mut self) {
        let evicted = lock(&self.store.entries).release(self.intent.id(), self.applied);
        for intent in evicted {
            self.store.observers.emit(|| Event::IntentEvicted {
                operation: intent.operation().to_owned(),
                intent_id: intent.id().to_owned(),
                key: intent.key().map(str::to_owned),
            });
        }
    }
}
