//! The contract, applied to every operation as its declaration says.
//!
//! [`Exchange::answer`] is the order of the checks; `execute` holds the part that a key protects.

mod batch;
mod body;
mod download;
mod envelope;
mod execute;
mod payload;
mod records;
mod reply;
mod stream;
mod test_mode;
mod view;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use axum::body::BodyDataStream;
use axum::extract::Request;
use axum::http::request::Parts;
use axum::response::Response;
use serde_json::Value;

pub use self::body::{discard, read_small_body};
use self::envelope::Envelope;
pub use self::envelope::is_request_id;
use self::execute::Unit;
pub use self::reply::set_header;
use crate::document::{API, Operation};
use crate::handlers::Content;
use crate::identity::Caller;
use crate::problem::Problem;
use crate::quota::Limiter;
use crate::routes::{RequestId, Site};
use crate::shared::{Region, RegionState, Shared, lock};
use crate::{Conditions, Switch, time};

pub async fn serve(site: Site, region: Region, id: RequestId, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let tasks = site.shared.tasks.clone();
    let mut exchange = Exchange {
        conditions: site.shared.conditions(),
        site,
        region,
        id: id.clone(),
        head,
        received: time::now(),
        started: Instant::now(),
        operation: None,
        caller: None,
        payload: None,
        envelope: Envelope::default(),
        view: None,
    };
    // A task of its own, so that a client that goes away cannot stop a write half done.
    let task = tasks.spawn(async move {
        let mut body = body.into_data_stream();
        let answer = exchange.answer(&mut body).await.unwrap_or_else(Answer::from);
        discard(body);
        exchange.reply(answer).await
    });
    let response = task.await.ok().flatten();
    response.unwrap_or_else(|| Problem::internal("the request ended early").respond(&id))
}

/// One attempt, and what has been learnt of it so far.
struct Exchange {
    site: Site,
    conditions: Arc<Conditions>,
    region: Region,
    id: RequestId,
    head: Parts,
    received: i64,
    started: Instant,
    operation: Option<&'static Operation>,
    caller: Option<Caller>,
    /// Redacted, for the archive.
    payload: Option<Value>,
    envelope: Envelope,
    view: Option<i64>,
}

/// An attempt that has been authenticated and is within its rate limit.
struct Call<'a> {
    shared: &'a Shared,
    conditions: &'a Conditions,
    region: Region,
    id: &'a str,
    caller: &'a Caller,
    envelope: &'a Envelope,
    /// The position that a query reads at.
    view: i64,
}

/// What a request, or one item of a batch, came to.
struct Answer {
    status: u16,
    content: Result<Content, Problem>,
    /// The position of the view that it shows.
    position: Option<i64>,
    work: u64,
    replayed: bool,
    /// This attempt changed something.
    wrote: bool,
}

impl Answer {
    /// Whether it is kept under its key, to be replayed.
    fn is_stored(&self) -> bool {
        self.content.as_ref().err().is_none_or(Problem::is_stored)
    }
}

impl From<Problem> for Answer {
    fn from(problem: Problem) -> Self {
        let (status, content) = (problem.status(), Err(problem));
        Self { status, content, position: None, work: 0, replayed: false, wrote: false }
    }
}

impl Exchange {
    async fn answer(&mut self, body: &mut BodyDataStream) -> Result<Answer, Problem> {
        let shared = &*self.site.shared;
        let (conditions, region) = (&*self.conditions, self.region);
        let state = shared.region(region);
        lock(&state.usage).requests += 1;
        let (operation, parameters) = API.route(&self.head.method, self.head.uri.path())?;
        self.operation = Some(operation);

        // First, so that a stranger can neither spend quota nor make records.
        let caller =
            &*self.caller.insert(Caller::authenticate(&self.site, conditions, &self.head)?);
        let within_rate = limiter(state, conditions, caller).count_request();
        envelope::verify_tenant(&self.head.headers, conditions, caller)?;
        caller.require(&operation.scopes)?;
        within_rate?;
        let _slot = Slot::take(&state.in_flight, conditions.max_in_flight)?;

        self.envelope = Envelope::read(&self.head.headers, operation, caller, self.started)?;
        let envelope = &self.envelope;
        let view = view::choose(shared, conditions, region, operation, &self.head.headers)?;
        self.view = Some(view);
        let call = Call { shared, conditions, region, id: &self.id.0, caller, envelope, view };

        let reading = payload::read(&shared.store, operation, parameters, &self.head, body);
        let payload = call.in_time(reading).await??;
        self.payload = Some(payload::redacted(operation, &payload.value));
        call.check_switches(operation, payload.estimate)?;

        if let Some(batch) = &operation.batch {
            return call.execute_batch(operation, batch, payload).await;
        }
        let unit = Unit {
            operation,
            key: envelope.key.as_deref(),
            payload: payload.value,
            upload: payload.upload,
            estimate: Some(payload.estimate),
            shed_if_new: false,
        };
        call.execute(unit).await
    }
}

fn limiter<'a>(state: &'a RegionState, conditions: &Conditions, caller: &Caller) -> Limiter<'a> {
    state.quota.limiter(caller.payer(), conditions.quota)
}

impl Call<'_> {
    fn check_switches(&self, operation: &Operation, estimate: u64) -> Result<(), Problem> {
        let matches = |switch: &Switch| {
            switch.operation.as_ref().is_none_or(|name| *name == operation.name)
                && switch.kind.is_none_or(|kind| kind == operation.kind)
                && switch.region.as_ref().is_none_or(|name| name == self.region.name())
                && switch.tenant.as_ref().is_none_or(|tenant| *tenant == self.caller.tenant)
                && switch.principal.as_ref().is_none_or(|id| self.caller.principals.contains(id))
                && switch.min_work.is_none_or(|least| estimate >= least)
        };
        if self.conditions.switches.iter().any(matches) {
            let detail =
                format!("An operator has switched off {} for this request.", operation.name);
            return Err(
                Problem::new("operation_unavailable", detail).with("operation", &*operation.name)
            );
        }
        Ok(())
    }

    /// Gives up at the caller's deadline.
    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Problem> {
        self.envelope.check_deadline()?;
        match self.envelope.deadline {
            Some(deadline) => tokio::time::timeout_at(deadline.into(), work)
                .await
                .map_err(|_| envelope::deadline_exceeded()),
            None => Ok(work.await),
        }
    }

    /// The time that executing takes, by the conditions and by test mode.
    async fn delay(&self) -> Result<(), Problem> {
        let delay = Duration::from_millis(self.conditions.execution_delay_ms)
            .saturating_add(self.envelope.test_failure.delay());
        if delay.is_zero() { Ok(()) } else { self.in_time(tokio::time::sleep(delay)).await }
    }
}

/// A place among the requests that a region is working on.
struct Slot<'a>(&'a AtomicUsize);

impl<'a> Slot<'a> {
    fn take(in_flight: &'a AtomicUsize, limit: usize) -> Result<Self, Problem> {
        let (taken, slot) = (in_flight.fetch_add(1, Ordering::Relaxed), Self(in_flight));
        if taken >= limit {
            return Err(Problem::new("overloaded", "The region is at capacity.").retry_after(1));
        }
        Ok(slot)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
