//! Sends a handler's events, at the pace that the client reads them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use surefoot_contract::StreamFormat;
use tokio::sync::watch;

use crate::api::Operation;
use crate::identity::Caller;
use crate::problem::Problem;
use crate::service::{Context, Event, Source};
use crate::shared::{Region, Shared};
use crate::store;

const HEARTBEAT: Duration = Duration::from_secs(5);

pub struct Subscription {
    pub shared: Arc<Shared>,
    pub region: Region,
    pub caller: Caller,
    pub operation: Arc<Operation>,
    pub source: Box<dyn Source>,
    /// At the deadline the stream just closes. That is no failure: the client attaches again.
    pub deadline: Option<Instant>,
}

impl IntoResponse for Subscription {
    fn into_response(self) -> Response {
        let format = self.operation.stream.as_ref().map(|it| it.format).unwrap_or_default();
        let state = (self.shared.commits.subscribe(), self);
        let texts = stream::unfold(state, move |(mut commits, mut subscription)| async move {
            let text = subscription.next(&mut commits, format).await?;
            Some((Ok::<_, std::convert::Infallible>(text), (commits, subscription)))
        });
        let media_type = match format {
            StreamFormat::Sse => "text/event-stream",
            StreamFormat::JsonLines => "application/jsonl",
        };
        ([("content-type", media_type)], Body::from_stream(texts)).into_response()
    }
}

impl Subscription {
    async fn next(
        &mut self,
        commits: &mut watch::Receiver<()>,
        format: StreamFormat,
    ) -> Option<String> {
        let heartbeat = Instant::now() + HEARTBEAT;
        let silence = self.deadline.map_or(heartbeat, |deadline| deadline.min(heartbeat));
        loop {
            if self.source.is_finished() || self.deadline.is_some_and(|at| at <= Instant::now()) {
                return None;
            }
            commits.mark_unchanged();
            // A stream has no way to carry a problem. The client meets it when it attaches again.
            let events = self.poll().ok()?;
            if !events.is_empty() {
                return Some(events.iter().map(|event| event.text(format)).collect());
            }
            let pause = self.source.interval().unwrap_or(HEARTBEAT).min(HEARTBEAT);
            let wake = silence.min(Instant::now() + pause);
            let is_quiet = tokio::time::timeout_at(wake.into(), commits.changed()).await.is_err();
            if is_quiet && wake == silence {
                let is_sse = format == StreamFormat::Sse;
                return Some(if is_sse { ": still here\n\n" } else { "\n" }.into());
            }
        }
    }

    fn poll(&mut self) -> Result<Vec<Event>, Problem> {
        let Self { shared, region, caller, operation, source, .. } = self;
        let conditions = &shared.conditions();
        shared.store.transact_in_task(|db| {
            let head = store::head(db, *region)?;
            let context = Context::open(shared, conditions, *region, caller, operation, db, head);
            source.poll(&mut context?)
        })
    }
}
