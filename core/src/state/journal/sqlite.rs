//! The journal in a file, which several processes may share.

mod error;
mod fork_guard;
mod locks;
mod store;
mod worker;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use self::error::StoreError;
use self::locks::Claim;
use self::store::Store;
use self::worker::Worker;
use super::{Begun, Hold, Journal, JournalError, Offer};
use crate::Intent;
use crate::host::platform::BoxFuture;
use crate::util::process::PerProcess;

/// A journal in an SQLite file that only its owner can read.
///
/// A thread of its own does the writing, so it needs no runtime, and concurrent calls share a
/// commit. Clones share that thread. In a forked child it reopens itself.
#[derive(Clone)]
pub struct SqliteJournal(Arc<Inner>);

struct Inner {
    path: PathBuf,
    worker: PerProcess<Worker>,
}

struct SqliteHold {
    journal: SqliteJournal,
    claim: Claim,
    intent: Intent,
}

/// An entry that has been stored, but that its call has not received yet.
struct Delivery(Option<Begun>);

impl SqliteJournal {
    /// Opens the journal, and creates it if there is none. Its folder must exist.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, JournalError> {
        Self::start(path.as_ref(), true)
    }

    /// Opens the journal only if it exists, so that a mistyped path is not taken for an empty one.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self, JournalError> {
        Self::start(path.as_ref(), false)
    }

    /// The file, as an absolute path.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Forgets applied writes that were first sent over `age` ago, and says how many. Nothing
    /// then stops one of their keys from being sent after the server has forgotten it too.
    pub async fn forget_settled(&self, age: Duration) -> Result<usize, JournalError> {
        let before = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(age);
        Journal::forget_settled(self, before).await
    }

    fn start(path: &Path, create: bool) -> Result<Self, JournalError> {
        let _guard = fork_guard::enter();
        let store = Store::open(path, create).map_err(|error| error.at(path))?;
        let path = store.path().to_owned();
        let worker = PerProcess::new(Worker::start(path.clone(), Some(store)));
        Ok(Self(Arc::new(Inner { path, worker })))
    }

    /// Queues the work at once. The future completes when it has been committed.
    fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> BoxFuture<'static, Result<T, JournalError>> {
        let journal = self.0.clone();
        let answer = journal.worker.get_or(|| Worker::start(journal.path.clone(), None)).ask(work);
        Box::pin(async move { answer.await.map_err(|error| error.at(&journal.path)) })
    }
}

impl Journal for SqliteJournal {
    fn begin(&self, intent: Intent) -> BoxFuture<'_, Result<Begun, JournalError>> {
        self.begin_offered(intent, Offer::default())
    }

    fn begin_offered(
        &self,
        intent: Intent,
        offer: Offer,
    ) -> BoxFuture<'_, Result<Begun, JournalError>> {
        let journal = self.clone();
        let delivery = self.ask(move |store| {
            if !offer.take() {
                return Err(StoreError::Other("the call stopped waiting".into()));
            }
            let (claim, earlier) = store.begin(&intent)?;
            let hold = Box::new(SqliteHold { journal, claim, intent });
            Ok(Delivery(Some(Begun { hold, earlier })))
        });
        Box::pin(async { Ok(delivery.await?.0.take().expect("an entry is delivered once")) })
    }

    fn pending(&self) -> BoxFuture<'_, Result<Vec<Intent>, JournalError>> {
        self.ask(Store::pending)
    }

    fn dismiss<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<bool, JournalError>> {
        let id = id.to_owned();
        self.ask(move |store| store.dismiss(&id))
    }

    fn restore(&self, intent: Intent) {
        drop(self.ask(move |store| store.restore(&intent)));
    }

    fn forget_settled(&self, before: Duration) -> BoxFuture<'_, Result<usize, JournalError>> {
        self.ask(move |store| store.forget_settled(before))
    }
}

impl Hold for SqliteHold {
    fn settle(self: Box<Self>, applied: bool) -> BoxFuture<'static, Result<(), JournalError>> {
        let Self { journal, claim, intent } = *self;
        journal.ask(move |store| store.settle(claim, &intent, applied))
    }
}

/// A call that was dropped while its intent was being stored has sent nothing.
impl Drop for Delivery {
    fn drop(&mut self) {
        if let Some(Begun { hold, earlier: None }) = self.0.take() {
            drop(hold.settle(false));
        }
    }
}

impl fmt::Debug for SqliteJournal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SqliteJournal").field(&self.0.path).finish()
    }
}
