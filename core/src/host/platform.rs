//! What differs between native hosts, WebAssembly and the simulator: threads, time and chance.

use std::time::Duration;

#[doc(hidden)]
pub use crate::util::parts;
pub use crate::util::threads::{BoxFuture, BoxStream, MaybeSend, MaybeSync};

/// WebAssembly has no files of its own, so its host reads them.
#[cfg(target_family = "wasm")]
pub mod files {
    use std::cell::Cell;

    use crate::host::transport::{ByteStream, TransportError, TransportErrorKind};

    thread_local!(static OPEN: Cell<fn(&str) -> ByteStream> = const { Cell::new(refuse) });

    /// Says how to read a file from its start, given its path.
    pub fn provide(open: fn(&str) -> ByteStream) {
        OPEN.set(open);
    }

    pub(crate) fn open(path: &str) -> ByteStream {
        OPEN.get()(path)
    }

    fn refuse(_: &str) -> ByteStream {
        let error = TransportError::new(TransportErrorKind::Source, "this host cannot read files");
        Box::pin(futures_util::stream::iter([Err(error)]))
    }
}

/// An application's function, as the core keeps it.
pub(crate) trait Callback<T>: Fn(&T) + MaybeSend + MaybeSync + 'static {}
impl<T, F: Fn(&T) + MaybeSend + MaybeSync + 'static> Callback<T> for F {}

/// The only way in which the core learns the time or waits.
pub trait Clock: MaybeSend + MaybeSync + 'static {
    /// Time since a fixed moment. It never goes back.
    fn now(&self) -> Duration;

    /// Time since the Unix epoch. Unlike [`now`](Self::now), it runs on while a machine sleeps.
    fn wall(&self) -> Duration;

    /// Completes once [`now`](Self::now) has reached `moment`, which may be very far off.
    fn sleep_until(&self, moment: Duration) -> BoxFuture<'static, ()>;
}

/// The source of keys, ids and jitter.
pub trait Entropy: MaybeSend + MaybeSync + 'static {
    /// Fills `bytes` with random ones, which must be unpredictable.
    fn fill(&self, bytes: &mut [u8]) -> std::io::Result<()>;
}

/// The operating system's generator. It keeps no state here, so a forked child cannot repeat its
/// parent's keys.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemEntropy;

impl Entropy for SystemEntropy {
    fn fill(&self, bytes: &mut [u8]) -> std::io::Result<()> {
        getrandom::fill(bytes).map_err(|error| std::io::Error::other(error.to_string()))
    }
}
