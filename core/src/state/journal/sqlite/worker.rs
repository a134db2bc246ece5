//! The thread that owns the connection. All that queues during one commit goes into the next.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};

use futures_channel::oneshot;

use super::error::StoreError;
use super::fork_guard;
use super::store::Store;

/// It ends once this is dropped and the queue is empty.
pub(super) struct Worker(Sender<Box<dyn Job>>);

trait Job: Send {
    /// Fails only with a fault that ends the transaction, and so concerns the other jobs.
    fn run(&mut self, store: &Store) -> Result<(), StoreError>;
    /// `committed` is how the job's transaction ended.
    fn answer(self: Box<Self>, committed: Result<(), StoreError>);
}

struct Task<F, T> {
    work: Option<F>,
    result: Option<Result<T, StoreError>>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl Worker {
    /// Without a store, it opens one when it is first asked.
    pub(super) fn start(path: PathBuf, store: Option<Store>) -> Self {
        let (queue, jobs) = channel();
        let thread = std::thread::Builder::new().name("surefoot-journal".into());
        // If no thread can be had, the queue is closed and every request says so.
        drop(thread.spawn(move || serve(&path, store, &jobs)));
        Self(queue)
    }

    pub(super) fn ask<T, F>(
        &self,
        work: F,
    ) -> impl Future<Output = Result<T, StoreError>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        drop(self.0.send(Box::new(Task { work: Some(work), result: None, reply })));
        async {
            answer.await.unwrap_or_else(|_| Err(StoreError::Other("its thread is gone".into())))
        }
    }
}

impl<T: Send, F: FnOnce(&Store) -> Result<T, StoreError> + Send> Job for Task<F, T> {
    fn run(&mut self, store: &Store) -> Result<(), StoreError> {
        self.result = self.work.take().map(|work| work(store));
        match &self.result {
            Some(Err(error @ (StoreError::Moved | StoreError::Damaged))) => Err(error.clone()),
            Some(Err(error)) if store.was_rolled_back() => Err(error.clone()),
            _ => Ok(()),
        }
    }

    fn answer(self: Box<Self>, committed: Result<(), StoreError>) {
        let Self { work, result, reply } = *self;
        // Work that never ran may hold a lock, which must be free before the caller goes on.
        drop(work);
        drop(reply.send(committed.and_then(|()| result.expect("a committed job has run"))));
    }
}

fn serve(path: &Path, mut store: Option<Store>, queue: &Receiver<Box<dyn Job>>) {
    while let Ok(first) = queue.recv() {
        let mut jobs = vec![first];
        let guard = fork_guard::enter();
        let committed = transact(path, &mut store, &mut jobs, queue);
        if committed.is_err() {
            // Closing rolls back, and the next request finds the file as it then is.
            store = None;
        }
        drop(guard);
        jobs.into_iter().for_each(|job| job.answer(committed.clone()));
    }
    let _guard = fork_guard::enter();
    drop(store);
}

fn transact(
    path: &Path,
    store: &mut Option<Store>,
    jobs: &mut Vec<Box<dyn Job>>,
    queue: &Receiver<Box<dyn Job>>,
) -> Result<(), StoreError> {
    let store = match store {
        Some(store) => Ok(store),
        None => Store::open(path, false).map(|opened| store.insert(opened)),
    };
    let store = store.and_then(|store| store.begin_transaction().map(|()| store));
    // Jobs that queued during the wait for the file join this transaction, or fail with it.
    jobs.extend(queue.try_iter());
    let store = store?;
    jobs.iter_mut().try_for_each(|job| job.run(store))?;
    store.commit()
}
