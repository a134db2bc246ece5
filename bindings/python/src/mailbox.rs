//! How the core calls Python: it leaves an errand, which the waiting caller runs between polls.
//!
//! So an application's callback runs in the caller's own thread and context, with no lock held.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::task::AtomicWaker;
use pyo3::prelude::*;
use tokio::sync::oneshot;

use crate::runtime::lock;

/// A Python object that can be cloned without the GIL.
pub type Function = Arc<Py<PyAny>>;

/// What Python gives back: a token and the seconds that it lasts, or a piece of a file.
type Given = Result<(Bytes, Option<f64>), String>;

/// A function, its argument as JSON, and where its result goes if one is wanted.
struct Errand(Function, String, Option<Answer>);

#[derive(Default)]
pub struct Mailbox {
    state: Mutex<State>,
    /// The task that empties it.
    pub owner: AtomicWaker,
    /// Whether debug events are logged.
    pub verbose: AtomicBool,
}

#[derive(Default)]
struct State {
    errands: Vec<Errand>,
    closed: bool,
    /// An interrupt that arrived while Python code ran within a poll.
    interrupt: Option<PyErr>,
}

/// Dropped unanswered, it says that the caller gave up.
#[pyclass(frozen, module = "surefoot._native")]
pub struct Answer(Mutex<Option<oneshot::Sender<Given>>>);

thread_local! {
    static CURRENT: RefCell<Option<Arc<Mailbox>>> = const { RefCell::new(None) };
}

impl Mailbox {
    /// That of the task which this thread is polling.
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    pub fn receiving<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(Some(self.clone()));
        let result = work();
        CURRENT.set(outer);
        result
    }

    pub fn is_verbose(&self) -> bool {
        self.verbose.load(Ordering::Relaxed)
    }

    pub fn tell(&self, function: &Function, argument: String) {
        self.post(Errand(function.clone(), argument, None));
    }

    /// `None` if the caller gave up.
    pub async fn ask(&self, function: &Function, argument: String) -> Option<Given> {
        let (sender, receiver) = oneshot::channel();
        self.post(Errand(function.clone(), argument, Some(Answer(Mutex::new(Some(sender))))));
        receiver.await.ok()
    }

    pub fn interrupt(&self, error: PyErr) {
        let _earlier = lock(&self.state).interrupt.replace(error);
    }

    /// Whether there are errands.
    pub fn check(&self) -> PyResult<bool> {
        let mut state = lock(&self.state);
        state.interrupt.take().map_or(Ok(!state.errands.is_empty()), Err)
    }

    /// Once `closing`, later errands are dropped, so that nothing waits on them for ever.
    pub fn collect(&self, py: Python<'_>, closing: bool) -> Vec<Collected> {
        let mut state = lock(&self.state);
        state.closed |= closing;
        let errands = std::mem::take(&mut state.errands);
        drop(state);
        let open = |Errand(function, argument, answer)| (function.clone_ref(py), argument, answer);
        errands.into_iter().map(open).collect()
    }

    fn post(&self, errand: Errand) {
        let mut state = lock(&self.state);
        if state.closed {
            return;
        }
        state.errands.push(errand);
        drop(state);
        // A task looks in its mailbox after each poll.
        if !Self::current().is_some_and(|current| std::ptr::eq(&*current, self)) {
            self.owner.wake();
        }
    }
}

pub type Collected = (Py<PyAny>, String, Option<Answer>);

#[pymethods]
impl Answer {
    fn give(&self, data: &[u8], seconds: Option<f64>) {
        self.send(Ok((Bytes::copy_from_slice(data), seconds)));
    }

    fn fail(&self, message: String) {
        self.send(Err(message));
    }

    fn abandon(&self) {
        lock(&self.0).take();
    }
}

impl Answer {
    fn send(&self, given: Given) {
        if let Some(sender) = lock(&self.0).take() {
            // The call may have ended meanwhile.
            let _ = sender.send(given);
        }
    }
}
