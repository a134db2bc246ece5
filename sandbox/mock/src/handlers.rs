//! The handlers: each operation does what its role says, and answers as its document declares.

mod feed;
mod jobs;
mod listing;
mod page;
mod reply;
mod resources;
mod streams;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::{Method, Uri};
use rusqlite::Connection;
use serde_json::Value;
use surefoot_sandbox::server::{Content, Context, ErrorReply, Failure, Incoming, Operation};
use surefoot_sandbox::server::{Payload, Problem, Service};
use surefoot_sandbox::{Conditions, Error, Promise};
use surefoot_schema::{Format, Spec};
use tokio::sync::Semaphore;

pub use self::reply::required_headers;
use crate::objects::{self, Objects};
use crate::plan::{Collection, Plan, Role, Route};
use crate::request::BODY_BUDGET;
use crate::values::{Replies, seed_for};

pub struct Handlers {
    plan: Arc<Plan>,
    body_budget: Arc<Semaphore>,
}

/// One request, while it is carried out.
struct Call<'a, 'c> {
    plan: &'a Arc<Plan>,
    spec: &'a Spec,
    operation: &'c Operation,
    route: &'a Route,
    collection: &'a Collection,
    context: &'a mut Context<'c>,
    payload: Payload,
}

impl Handlers {
    pub fn new(plan: Plan) -> Self {
        Self { plan: Arc::new(plan), body_budget: Semaphore::new(BODY_BUDGET).into() }
    }
}

impl Service for Handlers {
    fn route(&self, method: &Method, uri: &Uri) -> Result<usize, Problem> {
        self.plan.route(method, uri).map(|(index, _)| index)
    }

    fn read<'a>(&'a self, request: Incoming<'a>) -> BoxFuture<'a, Result<Payload, Problem>> {
        Box::pin(self.plan.read(request, &self.body_budget))
    }

    fn handle(&self, context: &mut Context, payload: Payload) -> Result<Content, Problem> {
        let (plan, operation) = (&self.plan, context.operation);
        let route = &plan.routes[operation.index];
        let collection = &plan.collections[route.collection];
        context.work = operation.estimate(0)?.max(payload.estimate);
        context.rows_returned = 1;
        Call { plan, spec: &plan.spec, operation, route, collection, context, payload }.answer()
    }

    fn finish_batch(&self, operation: &Operation, mut reply: Value) -> Value {
        let Plan { spec, settings, .. } = &*self.plan;
        let content =
            self.plan.endpoint(operation.index).success().and_then(|it| it.contents.first());
        let (Some(content), Some(batch)) = (content, &operation.batch) else { return reply };
        if let Some(schema) = spec.at(content.schema, &format!("{}/0", batch.results)) {
            let results = reply.pointer_mut(batch.results.as_str()).and_then(Value::as_array_mut);
            results.into_iter().flatten().for_each(|it| spec.complete(schema, it, settings.seed));
        }
        spec.complete(content.schema, &mut reply, settings.seed);
        reply
    }

    fn explain(&self, failure: &Failure, conditions: &Conditions) -> ErrorReply {
        self.plan.explain(failure, conditions)
    }

    fn prepare(&self, db: &Connection) -> rusqlite::Result<()> {
        db.execute_batch(objects::TABLES)
    }

    fn seed(&self, _: &Connection, _: i64, _: i64, _: i64) -> Result<(), Error> {
        Err(Error::Invalid("a mock is seeded when it starts; give it `--items`".into()))
    }
}

impl<'c> Call<'_, 'c> {
    fn answer(mut self) -> Result<Content, Problem> {
        let success = self.plan.endpoint(self.operation.index).success();
        self.context.headers = required_headers(self.plan, success, self.seed("headers"));
        // Work is followed on the primary, since a lagging view would only make its caller wait.
        if self.route.follows.is_some() {
            self.context.position = self.context.head()?;
        }
        self.check_ancestors()?;
        self.redirect();
        let contents = success.map_or(&[][..], |reply| &reply.contents);
        if let Some(stream) = self.wanted_stream() {
            if self.operation.writes() {
                self.act()?;
            }
            return self.stream(stream, contents);
        }
        let content = self.choose(contents);
        let mut value = match (self.route.role, content) {
            (Role::List, Some(content)) if content.format == Format::Json => self.page(content)?,
            _ if self.operation.long_running.is_some() => self.start_job(content)?,
            _ => {
                let job = self.followed_job()?;
                let (id, facts) = self.act()?;
                if self.operation.batch.is_some() {
                    self.context.status = 201;
                    return Ok(Content::Json(self.show(&id, &facts)));
                }
                let mut value = content.map(|it| self.reply(it, &id, &facts)).unwrap_or_default();
                if let Some((job, content)) = job.zip(content) {
                    job.describe(self.plan, content.schema, &mut value);
                }
                value
            }
        };
        let Some(content) = content else { return Ok(Content::Empty) };
        if self.context.breaks(Promise::ReplySchema) {
            self.spoil(content, &mut value);
        }
        self.encode(content, value)
    }

    fn objects(&self) -> Objects<'c> {
        Objects::of(self.context)
    }

    /// A read gives the same values each time, and a write new ones.
    fn seed(&self, purpose: &str) -> u64 {
        let place = self.route.subject.place(&self.payload.parameters);
        let position = if self.operation.writes() { self.context.position } else { 0 };
        seed_for(self.plan.settings.seed, &format!("{purpose} {place} {position}"))
    }

    fn set_header(&mut self, name: &str, value: String) {
        self.context.headers.push((name.into(), value));
    }
}
