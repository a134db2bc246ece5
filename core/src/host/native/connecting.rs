//! Detects whether a request is still waiting for its connection, and so is certainly unsent.
//!
//! hyper-util polls a new connection's future from inside the request's own future, and hands the
//! request over only after that future, or a pooled connection, is ready. So if the connector
//! returned `Pending` during a poll of the request, the request is unsent, and stays so until its
//! next poll. A connection that loses the race with the pool is finished by another task, whose
//! polls are never inside a request's.
//!
//! hyper-util also moves a request to another connection by itself, but only one that hyper gave
//! back unwritten, so the request is still unsent then.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};

use tower_service::Service;

use crate::host::platform::BoxFuture;
use crate::host::transport::Connecting;

thread_local! {
    static CONNECTOR_WAITED: Cell<bool> = const { Cell::new(false) };
}

/// Drives a request, keeping `connecting` true exactly while it waits on the connector.
pub(super) async fn watch<F: Future>(request: F, connecting: &Connecting) -> F::Output {
    let mut request = pin!(request);
    poll_fn(|cx| {
        connecting.set(false);
        CONNECTOR_WAITED.set(false);
        let poll = request.as_mut().poll(cx);
        connecting.set(poll.is_pending() && CONNECTOR_WAITED.get());
        poll
    })
    .await
}

/// A connector that notes when it has to wait.
#[derive(Clone)]
pub(super) struct Watched<S>(pub(super) S);

impl<S: Service<R, Future: Send + 'static>, R> Service<R> for Watched<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<S::Response, S::Error>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(cx)
    }

    fn call(&mut self, destination: R) -> Self::Future {
        let mut connection = Box::pin(self.0.call(destination));
        Box::pin(poll_fn(move |cx| {
            let poll = connection.as_mut().poll(cx);
            CONNECTOR_WAITED.set(poll.is_pending());
            poll
        }))
    }
}
