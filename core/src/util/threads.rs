//! Futures, streams and bounds that are `Send` and `Sync` except under WebAssembly, where
//! JavaScript values cannot cross threads.

pub use target::{BoxFuture, BoxStream, MaybeSend, MaybeSync};

#[cfg(not(target_family = "wasm"))]
mod target {
    pub use futures_util::future::BoxFuture;
    pub use futures_util::stream::BoxStream;
    pub use std::marker::{Send as MaybeSend, Sync as MaybeSync};
}

#[cfg(target_family = "wasm")]
mod target {
    pub use futures_util::future::LocalBoxFuture as BoxFuture;
    pub use futures_util::stream::LocalBoxStream as BoxStream;

    /// `Send` on other targets. Here every type has it.
    pub trait MaybeSend {}
    impl<T: ?Sized> MaybeSend for T {}
    /// `Sync` on other targets. Here every type has it.
    pub trait MaybeSync {}
    impl<T: ?Sized> MaybeSync for T {}
}
