//! The one thread that runs calls, sockets and timers. The first call starts it.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::task::Poll;
use std::{io, thread};

use futures_util::future::{Either, select};
use surefoot_bridge::{Error, Pending};
use tokio::runtime::{Builder, Handle};
use tokio::task::JoinHandle;

use crate::failure::Result;
use crate::{CoreCancel, CoreFailure};

struct Runtime {
    handle: Handle,
    thread: thread::ThreadId,
}

static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
    let handle = runtime.handle().clone();
    let run = move || runtime.block_on(pending::<()>());
    let thread = thread::Builder::new().name("surefoot".into()).spawn(run)?.thread().id();
    Ok(Runtime { handle, thread })
});

/// Work on the runtime's thread, which dropping this stops.
struct Running<T> {
    runtime: &'static Runtime,
    /// `None` once it has ended.
    work: Arc<Mutex<Option<Pending<T>>>>,
    task: JoinHandle<std::result::Result<T, Error>>,
}

/// Runs `work` on the runtime's thread. Dropping the future cancels it.
pub(crate) async fn run<T: Send + 'static>(work: Pending<T>) -> Result<T> {
    let runtime = RUNTIME.as_ref().map_err(|error| CoreFailure::Broken {
        reason: format!("the runtime's thread cannot start: {error}"),
    })?;
    let work = Arc::new(Mutex::new(Some(work)));
    let shared = work.clone();
    let task = runtime.handle.spawn(poll_fn(move |context| {
        let mut work = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let polled = work.as_mut().map_or(Poll::Pending, |work| work.as_mut().poll(context));
        work.take_if(|_| polled.is_ready());
        polled
    }));
    let mut running = Running { runtime, work, task };
    match (&mut running.task).await {
        Ok(result) => Ok(result?),
        // A panic outside any call. The core reports one within a call, with its outcome.
        Err(_) => {
            Err(CoreFailure::Broken { reason: "the runtime panicked; please report this".into() })
        }
    }
}

/// The same, for a host that cannot drop a future. `work` must lose nothing by being dropped.
pub(crate) async fn run_until<T: Send + 'static>(
    work: Pending<T>,
    cancel: Option<Arc<CoreCancel>>,
) -> Result<T> {
    let Some(cancel) = cancel else { return run(work).await };
    if cancel.signal.is_cancelled() {
        return Err(CoreFailure::Interrupted);
    }
    // The race is run on the runtime's thread. On the host's, a cancellation that came just as the
    // work ended would throw away a page that the cursor has passed.
    let race = async move {
        match select(work, pin!(cancel.signal.cancelled())).await {
            Either::Left((result, _)) => result.map(Some),
            Either::Right(_) => Ok(None),
        }
    };
    run(Box::pin(race)).await?.ok_or(CoreFailure::Interrupted)
}

impl<T> Drop for Running<T> {
    /// The work is dropped here, not later on the runtime's thread, so that a cancelled write is
    /// already pending when its caller looks.
    fn drop(&mut self) {
        let work = if thread::current().id() == self.runtime.thread {
            // The lock is already held if a listener is cancelling the call that called it.
            self.work.try_lock().ok().and_then(|mut work| work.take())
        } else {
            self.work.lock().unwrap_or_else(PoisonError::into_inner).take()
        };
        self.task.abort();
        if let Some(work) = work {
            let _entered = self.runtime.handle.enter();
            drop(work);
        }
    }
}
