//! Where unresolved writes are kept: in memory by default, or durably.

mod memory;
mod offer;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::time::Duration;

use futures_util::FutureExt;

pub(crate) use self::memory::MemoryJournal;
pub(crate) use self::offer::Offer;
#[cfg(feature = "sqlite")]
pub use self::sqlite::SqliteJournal;
use crate::host::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::{Error, ErrorKind, Failure, Intent};

/// Keeps intents from before they are sent until their outcome is known. It only stores; the
/// core decides what each entry means.
pub trait Journal: MaybeSend + MaybeSync + 'static {
    /// Locks the entry with this intent's id, storing the intent if there is none. The intent
    /// must be durable when the future completes. Several calls may hold one entry at once.
    fn begin(&self, intent: Intent) -> BoxFuture<'_, Result<Begun, JournalError>>;

    /// As `begin`, but stores nothing unless it wins the `offer`. Until then, the call may give up
    /// waiting.
    #[doc(hidden)]
    fn begin_offered(
        &self,
        intent: Intent,
        offer: Offer,
    ) -> BoxFuture<'_, Result<Begun, JournalError>> {
        offer.take();
        self.begin(intent)
    }

    /// The unresolved entries that nobody holds, oldest first.
    fn pending(&self) -> BoxFuture<'_, Result<Vec<Intent>, JournalError>>;

    /// Removes an unresolved entry that nobody holds, and says whether there was one.
    fn dismiss<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<bool, JournalError>>;

    /// Makes a write pending again that was settled as applied, because its result never reached
    /// the caller. It is asked from a destructor, so it must not wait; it takes effect before any
    /// later request. The default suits a journal whose `begin` does its work when first polled.
    fn restore(&self, intent: Intent) {
        drop(self.begin(intent).now_or_never());
    }

    /// Removes the applied entries that nobody holds and that were first sent no later than
    /// `before`, since the Unix epoch, and says how many. The default suits a journal that keeps
    /// none.
    fn forget_settled(&self, _before: Duration) -> BoxFuture<'_, Result<usize, JournalError>> {
        Box::pin(std::future::ready(Ok(0)))
    }

    /// Whether entries outlive the process. Such a journal is never given sensitive fields.
    fn is_durable(&self) -> bool {
        true
    }
}

/// An entry that [`Journal::begin`] has locked.
pub struct Begun {
    /// The lock, by which the call settles the entry.
    pub hold: Box<dyn Hold>,
    /// What the entry held before, if it existed.
    pub earlier: Option<Record>,
}

/// What an earlier call left in an entry.
#[derive(Clone, Debug)]
pub struct Record {
    /// As that call stored it, perhaps redacted.
    pub intent: Intent,
    /// It was settled as applied. Otherwise it is unresolved.
    pub applied: bool,
    /// Another call holds the entry now.
    pub running: bool,
}

/// One call's lock on an entry. Dropping it leaves the entry as it is, and releases the lock
/// before any later request to the same journal is served.
pub trait Hold: MaybeSend + MaybeSync {
    /// Records the outcome and releases the lock, even if the future is then dropped.
    ///
    /// An applied entry with a caller's key is best remembered, [redacted](Intent::redacted), so
    /// that the key is refused once the server may have forgotten it. An entry that was not
    /// applied is removed, durably, unless it is marked as applied or another call holds it.
    fn settle(self: Box<Self>, applied: bool) -> BoxFuture<'static, Result<(), JournalError>>;
}

/// Why a journal could not be read or written, with the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct JournalError(pub String);

impl From<JournalError> for Box<Failure> {
    fn from(JournalError(message): JournalError) -> Self {
        Failure::new(ErrorKind::Journal, message)
    }
}

impl From<JournalError> for Error {
    fn from(error: JournalError) -> Self {
        Box::<Failure>::from(error).of_no_write()
    }
}
