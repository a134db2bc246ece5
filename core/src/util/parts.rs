//! Code that a web page downloads only when a call needs it.
//!
//! The npm package's build moves what is reached only through [`Part::run`] into a module of its
//! own, and running a part that is not loaded is a trap. So a call [`load`]s its parts before it
//! sends anything. Whatever may be needed only later, such as a retry or an error, is in no part.
//! Other hosts have all the code at once, and pay nothing for this.

use super::threads::BoxFuture;

/// The download of a part. The error says why it failed.
pub type Loading = BoxFuture<'static, Result<(), String>>;

/// A feature whose code can be loaded by itself.
pub trait Part {
    /// As in the name of its file.
    const NAME: &'static str;

    /// Runs code of this part, which must have been loaded.
    #[cfg(target_family = "wasm")]
    #[inline(never)]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        mark_part(Self::NAME);
        // Otherwise the compiler hands the caller what is constant in the result, such as a vtable.
        std::hint::black_box(work())
    }

    /// Runs code of this part.
    #[cfg(not(target_family = "wasm"))]
    #[inline(always)]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    /// The same for a future. It is boxed, so that its code is reached only through the part.
    #[cfg(target_family = "wasm")]
    fn run_async<'a, F: Future + 'a>(work: impl FnOnce() -> F) -> BoxFuture<'a, F::Output> {
        Self::run(|| Box::pin(work()) as BoxFuture<'a, F::Output>)
    }

    /// The same for a future.
    #[cfg(not(target_family = "wasm"))]
    #[inline(always)]
    fn run_async<F: Future>(work: impl FnOnce() -> F) -> F {
        work()
    }
}

macro_rules! parts {
    ($($(#[$doc:meta])* $part:ident = $name:literal,)*) => {$(
        $(#[$doc])*
        pub enum $part {}

        impl Part for $part {
            const NAME: &'static str = $name;
        }
    )*};
}

parts! {
    /// Several writes in one request.
    Batches = "batches",
    /// Replies that are read as files.
    Downloads = "downloads",
    /// Bodies that are sent as a form or as multipart.
    Forms = "forms",
    /// Long-running operations.
    Operations = "operations",
    /// Listings and change feeds.
    Pages = "pages",
    /// Event streams.
    Streams = "streams",
    /// Tokens that expire: OAuth, callbacks and DPoP.
    Tokens = "tokens",
    /// Spans, and the log of whole exchanges.
    Tracing = "tracing",
    /// Bodies that are sent in pieces.
    Uploads = "uploads",
}

/// The build finds each part's functions by their calls to this one.
#[cfg(target_family = "wasm")]
#[inline(never)]
fn mark_part(name: &'static str) {
    std::hint::black_box(name);
}

#[cfg(target_family = "wasm")]
thread_local!(static LOAD: std::cell::Cell<fn(&str) -> Option<Loading>> = const { std::cell::Cell::new(|_| None) });

/// Says how to [`load`] a part. The download must go on even if its future is dropped.
#[cfg(target_family = "wasm")]
pub fn provide(load: fn(&str) -> Option<Loading>) {
    LOAD.set(load);
}

/// Starts to download a part. `None` if it is there already.
#[inline]
pub fn load(name: &str) -> Option<Loading> {
    #[cfg(target_family = "wasm")]
    return LOAD.get()(name);
    #[cfg(not(target_family = "wasm"))]
    {
        let _ = name;
        None
    }
}
