//! Turns a handle with `async fn next(&mut self)` into something that can be polled.

use std::task::{Context, Poll, ready};

use crate::Error;
use crate::platform::{BoxFuture, MaybeSend};

pub(super) type Step<T> = Result<Option<T>, Error>;

pub(super) trait Source: MaybeSend + Sized + 'static {
    type Item;

    fn step(&mut self) -> impl Future<Output = Step<Self::Item>> + MaybeSend;
}

pub(super) struct Poller<S: Source> {
    /// Exactly one of these two is set.
    idle: Option<S>,
    busy: Option<BoxFuture<'static, (S, Step<S::Item>)>>,
    has_failed: bool,
}

impl<S: Source> Poller<S> {
    pub fn new(source: S) -> Self {
        Self { idle: Some(source), busy: None, has_failed: false }
    }

    /// The next step, with the source as that left it.
    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<(&mut S, Step<S::Item>)> {
        if let Some(mut source) = self.idle.take() {
            self.busy = Some(Box::pin(async {
                let step = source.step().await;
                (source, step)
            }));
        }
        let busy = self.busy.as_mut().expect("a poller that is not idle is busy");
        let (source, step) = ready!(busy.as_mut().poll(context));
        (self.busy, self.has_failed) = (None, step.is_err());
        Poll::Ready((self.idle.insert(source), step))
    }

    /// A source tries again after a failure, but a `Stream` must end there, or collecting it
    /// might never finish.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }
}

/// Gives a type with `poller` and `fn poll_step` the methods `try_next` and `poll_next`.
macro_rules! stream {
    ($(#[$doc:meta])* $name:ident<$($parameter:ident),+> => $item:ty) => {
        impl<$($parameter: $crate::typed::Content),+> $name<$($parameter),+> {
            $(#[$doc])*
            pub async fn try_next(&mut self) -> Result<Option<$item>, $crate::Error> {
                std::future::poll_fn(|context| self.poll_step(context)).await
            }
        }

        /// It ends after a call has failed.
        impl<$($parameter: $crate::typed::Content),+> futures_util::Stream for $name<$($parameter),+> {
            type Item = Result<$item, $crate::Error>;

            fn poll_next(
                mut self: std::pin::Pin<&mut Self>,
                context: &mut std::task::Context<'_>,
            ) -> std::task::Poll<Option<Self::Item>> {
                if self.poller.has_failed() {
                    return std::task::Poll::Ready(None);
                }
                self.poll_step(context).map(Result::transpose)
            }
        }

        impl<$($parameter),+> Unpin for $name<$($parameter),+> {}

        impl<$($parameter),+> std::fmt::Debug for $name<$($parameter),+> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

pub(super) use stream;
