//! Waits for the journal, but not for long past a call's deadline or cancellation.

use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, select};

use super::{Call, panics};
use crate::state::journal::{Begun, Hold, JournalError, Offer};
use crate::{ErrorKind, Failure, Intent};

/// How long a call waits past its deadline for the journal to record its outcome, since that
/// decides what it can report.
const GRACE: Duration = Duration::from_secs(2);

impl Call {
    /// Stores an intent. Once the journal has started writing, the call waits even past its
    /// deadline. Otherwise an entry could be left pending for a write that was reported as not
    /// applied.
    pub(super) async fn store(&self, intent: &Intent) -> Result<Begun, Box<Failure>> {
        let (journal, offer) = (&self.context.shared.journal, Offer::default());
        let mut storing =
            journal.begin_offered(self.context.shared.for_journal(intent), offer.clone());
        let stored = match self.context.within(Some(self.limit()), &mut storing).await {
            Ok(stored) => stored,
            Err(interrupt) if offer.take() => {
                return Err(interrupt.failure("waiting for the journal"));
            }
            Err(_) => storing.await,
        };
        stored.map_err(not_sent)
    }

    pub(super) async fn settle(
        &self,
        hold: Box<dyn Hold>,
        applied: bool,
    ) -> Result<(), JournalError> {
        self.recorded(async move { hold.settle(applied).await }).await
    }

    /// Waits for the journal to record how the call ended. After a timeout the journal may still do
    /// so.
    pub(super) async fn recorded<T>(
        &self,
        work: impl Future<Output = Result<T, JournalError>>,
    ) -> Result<T, JournalError> {
        let panicked = || Err(JournalError(panics::MESSAGE.into()));
        let mut work = pin!(self.panics().around(work).map(|done| done.unwrap_or_else(panicked)));
        if let Ok(done) = self.context.within(Some(self.limit()), &mut work).await {
            return done;
        }
        let grace = self.context.shared.clock.sleep_until(self.context.shared.moment_in(GRACE));
        match select(work, grace).await {
            Either::Left((done, _)) => done,
            Either::Right(_) => Err(JournalError("the journal did not answer in time".into())),
        }
    }
}

pub(super) fn not_sent(error: JournalError) -> Box<Failure> {
    Failure::new(ErrorKind::Journal, format!("the write was not sent: {error}"))
}
