//! State that a forked child must not share with its parent.

use std::sync::OnceLock;

/// A value that each process makes for itself. A child neither uses nor drops its parent's, which
/// may be waiting on threads that the child lacks, or own sockets that the parent still reads.
pub(crate) struct PerProcess<T> {
    process: u32,
    /// `None` only while dropping.
    value: Option<T>,
    /// Only a child sets this, so no thread of the parent can have left it locked.
    child: OnceLock<Box<Self>>,
}

/// This process's id. WebAssembly has none, and cannot fork.
pub(crate) fn id() -> u32 {
    if cfg!(target_family = "wasm") { 0 } else { std::process::id() }
}

impl<T> PerProcess<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { process: id(), value: Some(value), child: OnceLock::new() }
    }

    /// This process's value, which in a new child is made by `afresh`.
    pub(crate) fn get_or(&self, afresh: impl FnOnce() -> T) -> &T {
        let mut latest = self;
        if cfg!(unix) {
            while let Some(child) = latest.child.get() {
                latest = child;
            }
            if latest.process != id() {
                latest = latest.child.get_or_init(|| Box::new(Self::new(afresh())));
            }
        }
        latest.value.as_ref().expect("the value stays until it is dropped")
    }
}

impl<T: Default> PerProcess<T> {
    pub(crate) fn get(&self) -> &T {
        self.get_or(T::default)
    }
}

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.process != id() || self.child.get().is_some() {
            std::mem::forget(self.value.take());
        }
    }
}
