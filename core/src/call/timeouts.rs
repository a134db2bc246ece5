//! How long one request may wait for its reply's headers.

use std::future::poll_fn;
use std::time::Duration;

use super::upload::Activity;
use crate::host::platform::BoxFuture;
use crate::host::transport::Connecting;
use crate::state::cancel::Interrupt;
use crate::state::context::Context;

pub(super) struct Timeouts {
    pub end: Option<Duration>,
    /// The request is given up if it is still unsent then.
    pub send_by: Option<Duration>,
    /// For a transfer, how long nothing may move.
    pub idle: Option<Duration>,
    /// Whether waiting for a connection counts towards that.
    pub queueing_is_idle: bool,
    pub activity: Option<Activity>,
}

impl Timeouts {
    /// Drives `sending`, and has dropped it by the time it returns.
    pub(super) async fn around<T>(
        &self,
        context: &Context,
        mut sending: BoxFuture<'_, T>,
        connecting: &Connecting,
    ) -> Result<T, Interrupt> {
        let (mut queued_until, mut send_by) = (context.now(), self.send_by);
        loop {
            let until = self.next_limit(queued_until, send_by);
            let watched = poll_fn(|cx| {
                if self.idle.is_some() && !self.queueing_is_idle && connecting.get() {
                    queued_until = context.now();
                }
                sending.as_mut().poll(cx)
            });
            let result = context.within(until, watched).await;
            send_by = send_by.filter(|_| connecting.get());
            let has_moved =
                self.next_limit(queued_until, send_by).is_none_or(|new| Some(new) > until);
            if !(matches!(result, Err(Interrupt::Timeout)) && has_moved) {
                return result;
            }
        }
    }

    fn next_limit(&self, queued_until: Duration, send_by: Option<Duration>) -> Option<Duration> {
        let moved = self.activity.as_ref().map_or(queued_until, Activity::latest).max(queued_until);
        let idle = self.idle.map(|idle| moved.saturating_add(idle));
        [self.end, send_by, idle].into_iter().flatten().min()
    }
}
