//! The thread that runs sockets and timers: one for each process, started by its first call.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{future, io, process, thread};

use tokio::runtime::{Builder, Handle};

/// Only ever locked by an attached thread, so a fork cannot inherit it locked.
static RUNNING: Mutex<Option<Runtime>> = Mutex::new(None);

/// It is never shut down. A forked child leaves its parent's alone, and starts another.
#[derive(Clone, Copy)]
pub struct Runtime {
    process: u32,
    pub handle: &'static Handle,
}

/// Starts it, unless it runs already. That takes descriptors, so it can fail.
#[pyo3::pyfunction]
pub fn start() -> io::Result<()> {
    Runtime::current().map(drop)
}

impl Runtime {
    pub fn current() -> io::Result<Self> {
        let mut running = lock(&RUNNING);
        match *running {
            Some(runtime) if !runtime.is_inherited() => Ok(runtime),
            _ => Ok(*running.insert(Self::start()?)),
        }
    }

    /// Whether this is a child of the process that started it. What was in flight there may hold
    /// locks of a thread that the child lacks, so it must be neither polled nor dropped.
    pub fn is_inherited(self) -> bool {
        self.process != process::id()
    }

    fn start() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
        let handle = Box::leak(Box::new(runtime.handle().clone()));
        let run = move || runtime.block_on(future::pending::<()>());
        thread::Builder::new().name("surefoot".into()).spawn(run)?;
        Ok(Self { process: process::id(), handle })
    }
}

/// Nothing that can panic runs under these locks.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
