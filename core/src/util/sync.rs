//! Small tools for state that concurrent calls share.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt;
use futures_util::future::{Shared, WeakShared};

use super::threads::BoxFuture;
use crate::util::process::PerProcess;

/// No lock is held while foreign code runs, so a poisoned one still guards consistent state.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets concurrent callers share one piece of work. Any of them drives it, so one that gives up
/// does not fail the others, and it is abandoned when all have.
pub(crate) struct SingleFlight<T>(PerProcess<Mutex<Option<WeakShared<BoxFuture<'static, T>>>>>);

impl<T: Clone> SingleFlight<T> {
    pub(crate) fn join(
        &self,
        start: impl FnOnce() -> BoxFuture<'static, T>,
    ) -> Shared<BoxFuture<'static, T>> {
        let mut current = lock(self.0.get());
        let running = current.as_ref().and_then(WeakShared::upgrade);
        running.filter(|work| work.peek().is_none()).unwrap_or_else(|| {
            let work = start().shared();
            *current = work.downgrade();
            work
        })
    }
}

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self(PerProcess::default())
    }
}
