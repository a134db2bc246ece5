//! The thread that owns the connection. All that queues during one commit goes into the next.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};

use futures_channel::oneshot;

use super::fault::Fault;
use super::gate;
use super::store::Store;

/// It ends once this is dropped and the queue is empty.
pub(super) struct Worker(Sender<Box<dyn Job>>);

trait Job: Send {
    /// Fails only with a fault that ends the transaction, and so concerns the other jobs.
    fn run(&mut self, store: &Store) -> Result<(), Fault>;
    /// `committed` is how the job's transaction ended.
    fn answer(self: Box<Self>, committed: Result<(), Fault>);
}

struct Asked<F, T> {
    work: Option<F>,
    result: Option<Result<T, Fault>>,
    reply: oneshot::Sender<Result<T, Fault>>,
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

    pub(super) fn ask<T, F>(&self, work: F) -> impl Future<Output = Result<T, Fault>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&Store) -> Result<T, Fault> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        drop(self.0.send(Box::new(Asked { work: Some(work), result: None, reply })));
        async { answer.await.unwrap_or_else(|_| Err(Fault::Other("its thread is gone".into()))) }
    }
}

impl<T: Send, F: FnOnce(&Store) -> Result<T, Fault> + Send> Job for Asked<F, T> {
    fn run(&mut self, store: &Store) -> Result<(), Fault> {
        self.result = self.work.take().map(|work| work(store));
        match &self.result {
            Some(Err(fault @ (Fault::Moved | Fault::Damaged))) => Err(fault.clone()),
            Some(Err(fault)) if store.was_rolled_back() => Err(fault.clone()),
            _ => Ok(()),
        }
    }

    fn answer(self: Box<Self>, committed: Result<(), Fault>) {
        let Self { work, result, reply } = *self;
        // Work that never ran may hold a lock, which must be free before the caller goes on.
        drop(work);
        drop(reply.send(committed.and_then(|()| result.expect("a committed job has run"))));
    }
}

fn serve(path: &Path, mut store: Option<Store>, queue: &Receiver<Box<dyn Job>>) {
    while let Ok(first) = queue.recv() {
        let mut jobs = vec![first];
        let inside = gate::enter();
        let committed = transact(path, &mut store, &mut jobs, queue);
        if committed.is_err() {
            // Closing rolls back, and the next request finds the file as it then is.
            store = None;
        }
        drop(inside);
        jobs.into_iter().for_each(|job| job.answer(committed.clone()));
    }
    let _inside = gate::enter();
    drop(store);
}

fn transact(
    path: &Path,
    store: &mut Option<Store>,
    jobs: &mut Vec<Box<dyn Job>>,
    queue: &Receiver<Box<dyn Job>>,
) -> Result<(), Fault> {
    let store = match store {
        Some(store) => Ok(store),
        None => Store::open(path, false).map(|opened| store.insert(opened)),
    };
    let store = store.and_then(|store| store.begin_transaction().map(|()| store));
    // Whatever queued while another process had the file joins in, or shares the failure.
    jobs.extend(queue.try_iter());
    let store = store?;
    jobs.iter_mut().try_for_each(|job| job.run(store))?;
    store.commit()
}
