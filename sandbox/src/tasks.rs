//! The sandbox's own threads, and the tasks that must end before they do.

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::watch;
use tokio::task::JoinHandle;

/// Dropping it ends every task, and returns when the ports and the data file are free.
pub struct Threads {
    runtime: Option<Runtime>,
    pub tasks: Tasks,
}

/// Spawns tasks that block on the store. Tokio's own shutdown does not wait for one of those,
/// which then panics at its next timer.
#[derive(Clone)]
pub struct Tasks {
    pub runtime: Handle,
    ending: watch::Sender<bool>,
}

impl Threads {
    pub fn start() -> std::io::Result<Self> {
        let mut builder = Builder::new_multi_thread();
        // Handlers may recurse through schemas as deep as a document has them.
        builder.thread_stack_size(16 << 20);
        let runtime = builder.worker_threads(2).thread_name("sandbox").enable_all().build()?;
        let tasks = Tasks { runtime: runtime.handle().clone(), ending: Default::default() };
        Ok(Self { runtime: Some(runtime), tasks })
    }
}

impl Tasks {
    /// The task gives nothing if the sandbox stopped first.
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<Option<T>> {
        let mut ending = self.ending.subscribe();
        self.runtime.spawn(async move {
            tokio::select! {
                biased;
                _ = ending.wait_for(|ending| *ending) => None,
                value = work => Some(value),
            }
        })
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        let (Some(runtime), ending) = (self.runtime.take(), self.tasks.ending.clone()) else {
            return;
        };
        ending.send_replace(true);
        // Tokio will not wait for a runtime from inside another, and the caller may be in one.
        let _ = std::thread::spawn(move || runtime.block_on(ending.closed())).join();
    }
}
