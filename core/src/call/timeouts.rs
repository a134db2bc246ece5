//! How long one request may wait for its reply's headers.

use std::future::poll_fn;
use std::time::Duration;

use super::upload::Activity;
use crate::Client;
use crate::host::platform::BoxFuture;
use crate::host::transport::Connecting;
use crate::state::cancel::Interrupt;

pub(super) struct Limits {
    pub end: Option<Duration>,
    /// The request is given up if it is still unsent then.
    pub send_by: Option<Duration>,
    /// For a transfer, how long nothing may move.
    pub idle: Option<Duration>,
    /// Whether waiting for a connection counts towards that.
    pub queueing_is_idle: bool,
    pub activity: Option<Activity>,
}

impl Limits {
    /// Drives `sending`, and has dropped it by the time it returns.
    pub(super) async fn around<T>(
        &self,
        client: &Client,
        mut sending: BoxFuture<'_, T>,
        connecting: &Connecting,
    ) -> Result<T, Interrupt> {
        let (mut queued_until, mut send_by) = (client.now(), self.send_by);
        loop {
            let until = self.next_limit(queued_until, send_by);
            let watched = poll_fn(|context| {
                if self.idle.is_some() && !self.queueing_is_idle && connecting.get() {
                    queued_until = client.now();
                }
                sending.as_mut().poll(context)
            });
            let result = client.within(until, watched).await;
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
