//! The contract, applied to every operation as its declaration says.
//!
//! [`Exchange::answer`] is the order of the checks; `execute` holds the part that a key protects.

mod batch;
pub mod body;
mod download;
pub mod envelope;
mod execute;
mod records;
mod reply;
mod stream;
mod test_mode;
mod view;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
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
use self::test_mode::TestFailure;
use crate::api::{Api, Operation};
use crate::identity::{Applicant, Caller};
use crate::problem::Problem;
use crate::quota::Limiter;
use crate::routes::{RequestId, Site};
use crate::service::{Content, Incoming};
use crate::shared::{Region, RegionState, Shared, lock};
use crate::{Conditions, Promise, Switch, time};

/// How long a write takes while a promise is broken that fails only in a race.
const RACE: Duration = Duration::from_millis(150);

pub async fn serve(site: Site, region: Region, id: RequestId, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let (shared, connection) = (site.shared.clone(), Connection::default());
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
        hung_up: connection.0.clone(),
    };
    // A task of its own, so that a client that goes away cannot stop a write half done.
    let task = shared.tasks.spawn(async move {
        let mut body = body.into_data_stream();
        let answer = exchange.answer(&mut body).await.unwrap_or_else(Answer::from);
        discard(body);
        exchange.reply(answer).await
    });
    let response = task.await.ok().flatten();
    response.unwrap_or_else(|| Problem::internal("the request ended early").respond(&shared, &id))
}

/// Sets its flag when dropped, as a request's future is when the client hangs up.
#[derive(Default)]
struct Connection(Arc<AtomicBool>);

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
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
    operation: Option<Arc<Operation>>,
    caller: Option<Caller>,
    /// Redacted, for the archive.
    payload: Option<Value>,
    envelope: Envelope,
    view: Option<i64>,
    hung_up: Arc<AtomicBool>,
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
    hung_up: &'a AtomicBool,
}

/// What a request, or one item of a batch, came to.
struct Answer {
    result: Result<Success, Problem>,
    /// The position of the view that it shows.
    position: Option<i64>,
    work: u64,
    replayed: bool,
    /// This attempt changed something.
    wrote: bool,
}

struct Success {
    status: u16,
    headers: Vec<(String, String)>,
    content: Content,
}

impl Answer {
    /// Whether it is kept under its key, to be replayed.
    fn is_stored(&self, api: &Api) -> bool {
        self.result.as_ref().err().is_none_or(|problem| api.stores(problem))
    }
}

impl From<Problem> for Answer {
    fn from(problem: Problem) -> Self {
        Self { result: Err(problem), position: None, work: 0, replayed: false, wrote: false }
    }
}

impl Exchange {
    async fn answer(&mut self, body: &mut BodyDataStream) -> Result<Answer, Problem> {
        let (site, head) = (&self.site, &self.head);
        let (shared, api) = (&*site.shared, &*site.shared.api);
        let (conditions, region) = (&*self.conditions, self.region);
        let state = shared.region(region);
        lock(&state.usage).requests += 1;
        let operation = &api.operations[shared.service.route(&head.method, &head.uri)?];
        self.operation = Some(operation.clone());
        let keeps = |promise| !conditions.breaks(promise, Some(operation));

        // First, so that a stranger can neither spend quota nor make records.
        let (caller, requirement) = Applicant { site, conditions, head }.authenticate(operation)?;
        let caller = &*self.caller.insert(caller);
        let within_rate = limiter(state, conditions, caller).count_request();
        envelope::verify_tenant(api, &head.headers, conditions, caller)?;
        if keeps(Promise::Scopes) {
            caller.require(requirement)?;
        }
        within_rate?;
        let _slot = Slot::take(&state.in_flight, conditions.max_in_flight)?;

        self.envelope = Envelope::read(api, &head.headers, operation, self.started)?;
        if keeps(Promise::TestFailures) {
            self.envelope.test_failure = TestFailure::read(api, &head.headers, caller)?;
        }
        let view = view::choose(shared, conditions, region, operation, &head.headers)?;
        self.view = Some(view);
        let (id, envelope, hung_up) = (&self.id.0, &self.envelope, &self.hung_up);
        let call = Call { shared, conditions, region, id, caller, envelope, view, hung_up };

        let reading = shared.service.read(Incoming { operation, head, site, body });
        let payload = call.in_time(reading).await??;
        self.payload = Some(payload.redacted(operation));
        call.check_switches(operation, payload.estimate)?;

        if let Some(batch) = &operation.batch {
            return call.execute_batch(operation, batch, payload).await;
        }
        let in_body = envelope::key_in_body(operation, &payload.body)?;
        let key = envelope.key.as_deref().or(in_body.as_deref());
        call.execute(Unit { operation, key, payload, is_item: false, shed_if_new: false }).await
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
    async fn delay(&self, operation: &Operation) -> Result<(), Problem> {
        let races = [Promise::KeyLock, Promise::LostReply, Promise::Conflict]
            .into_iter()
            .any(|promise| self.conditions.breaks(promise, Some(operation)));
        let least = if races && operation.idempotency.is_some() { RACE } else { Duration::ZERO };
        let delay = Duration::from_millis(self.conditions.execution_delay_ms)
            .max(least)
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
