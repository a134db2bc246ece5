//! Sends a handler's events as server-sent events, at the pace that the client reads them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use futures_util::stream;
use tokio::sync::watch;

use crate::handlers::{Context, Event, Source};
use crate::identity::Caller;
use crate::problem::Problem;
use crate::shared::{Region, Shared};
use crate::store;

const HEARTBEAT: Duration = Duration::from_secs(5);

struct Subscription {
    shared: Arc<Shared>,
    region: Region,
    caller: Caller,
    source: Box<dyn Source>,
    deadline: Option<Instant>,
    commits: watch::Receiver<()>,
}

/// At the deadline the stream just closes. That is no failure: the client attaches again.
pub fn body(
    shared: Arc<Shared>,
    region: Region,
    caller: Caller,
    source: Box<dyn Source>,
    deadline: Option<Instant>,
) -> Body {
    let commits = shared.commits.subscribe();
    let subscription = Subscription { shared, region, caller, source, deadline, commits };
    Body::from_stream(stream::unfold(subscription, |mut subscription| async move {
        let text = subscription.next().await?;
        Some((Ok::<_, std::convert::Infallible>(text), subscription))
    }))
}

impl Subscription {
    async fn next(&mut self) -> Option<String> {
        let heartbeat = Instant::now() + HEARTBEAT;
        let wake = self.deadline.map_or(heartbeat, |deadline| deadline.min(heartbeat));
        loop {
            if self.source.is_finished() || self.deadline.is_some_and(|at| at <= Instant::now()) {
                return None;
            }
            self.commits.mark_unchanged();
            // A stream has no way to carry a problem. The client meets it when it attaches again.
            let events = self.poll().ok()?;
            if !events.is_empty() {
                return Some(events.iter().map(format).collect());
            }
            if tokio::time::timeout_at(wake.into(), self.commits.changed()).await.is_err() {
                return Some(": still here\n\n".into());
            }
        }
    }

    fn poll(&mut self) -> Result<Vec<Event>, Problem> {
        let Self { shared, region, caller, source, .. } = self;
        let conditions = shared.conditions();
        shared.store.transact_in_task(|db| {
            let book = store::book(db, *region, &caller.tenant, caller.test)?;
            let head = store::head(db, *region)?;
            source.poll(&mut Context::open(shared, &conditions, *region, caller, db, book, head))
        })
    }
}

fn format(Event { id, message }: &Event) -> String {
    let id = id.as_ref().map(|id| format!("id: {id}\n"));
    let message = message.as_ref().map(|(name, data)| format!("event: {name}\ndata: {data}\n"));
    format!("{}{}\n", id.unwrap_or_default(), message.unwrap_or_default())
}
