//! The handlers: each operation does what its role says, and answers as its document declares.

mod feed;
mod jobs;
mod listing;
mod page;
mod resources;
mod streams;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::{Method, Uri};
use rusqlite::Connection;
use serde_json::Value;
use surefoot_contract::Pointer;
use surefoot_sandbox::server::{Content, Context, ErrorReply, Failure, Incoming, Operation};
use surefoot_sandbox::server::{Payload, Problem, Service, put};
use surefoot_sandbox::{Conditions, Error, Promise};
use surefoot_schema::{self as schema, Format, Recipe, Reply, Spec};
use tokio::sync::Semaphore;

use crate::errors::media_type;
use crate::objects::{self, Objects};
use crate::plan::{Collection, Plan, Role, Route};
use crate::request::BODY_BUDGET;
use crate::values::{Replies, seed_for, text};

/// What a download holds, unless something was uploaded or the document has an example.
const PLACEHOLDER: &str = "Made by surefoot mock.\n";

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

impl<'a, 'c> Call<'a, 'c> {
    fn answer(mut self) -> Result<Content, Problem> {
        let success = self.plan.endpoint(self.operation.index).success();
        self.context.headers = required_headers(self.plan, success, self.seed("headers"));
        // Work is followed on the primary, since a lagging view would only make its caller wait.
        if self.route.follows.is_some() {
            self.context.position = self.context.head()?;
        }
        self.check_ancestors()?;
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

    /// The body that `Accept` names, or else the best one.
    fn choose(&self, contents: &'a [schema::Content]) -> Option<&'a schema::Content> {
        let whole =
            contents.iter().filter(|it| !matches!(it.format, Format::Events | Format::Lines));
        let accepted = whole.clone().find(|it| self.accepts(&it.media_type));
        let chosen = accepted.or(whole.clone().next()).or(contents.first());
        chosen.filter(|_| !matches!(self.context.status, 204 | 205 | 304))
    }

    fn accepts(&self, media_type: &str) -> bool {
        let essence = |name: &str| name.split(';').next().unwrap_or_default().trim().to_lowercase();
        self.payload.accept.split(',').any(|accepted| essence(accepted) == essence(media_type))
    }

    /// An object in the form that this operation gives it.
    fn show(&self, id: &str, object: &Value) -> Value {
        let Some(shape) = &self.route.shape else { return object.clone() };
        let stored = self.collection.shape.as_ref().filter(|_| self.route.role != Role::Other);
        let is_same = |it: &_| self.spec.resolve(shape.schema) == self.spec.resolve(*it);
        if stored.map(|it| &it.schema).is_some_and(is_same) && !object.is_null() {
            return object.clone();
        }
        let seed = self.seed(id);
        // A listing's items would all be the same example.
        let recipe = Recipe { examples: self.route.role != Role::List, ..Recipe::reply(seed) };
        let mut value = self.spec.invent(shape, recipe);
        if self.operation.writes() {
            self.spec.tell(shape.schema, &mut value, self.sent());
        }
        self.spec.tell(shape.schema, &mut value, object);
        if let Some(at) = self.route.id.as_ref().filter(|_| !id.is_empty()) {
            self.spec.tell_at(shape.schema, &mut value, at, id.into());
        }
        value
    }

    /// A whole reply that shows an object.
    fn reply(&self, content: &schema::Content, id: &str, object: &Value) -> Value {
        let made = || self.spec.make_content(content, Recipe::reply(self.seed("reply"))).value;
        let Some(shape) = self.route.shape.as_ref().filter(|_| content.format == Format::Json)
        else {
            return made();
        };
        let mut reply = if shape.at.as_str().is_empty() { Value::Null } else { made() };
        put(&mut reply, &shape.at, self.show(id, object));
        reply
    }

    fn spoil(&self, content: &schema::Content, reply: &mut Value) {
        let relied_on: Vec<_> = self.collection.id.iter().flat_map(Pointer::segments).collect();
        let inner = self
            .route
            .shape
            .as_ref()
            .and_then(|it| Some((it.schema, reply.pointer_mut(it.at.as_str())?)));
        match inner {
            Some((schema, object)) => self.spec.spoil(schema, object, &relied_on),
            None if self.route.role == Role::List => {}
            None => self.spec.spoil(content.schema, reply, &relied_on),
        }
    }

    fn encode(mut self, content: &schema::Content, value: Value) -> Result<Content, Problem> {
        let is_typed = !self.spec.properties(content.schema).is_empty();
        let example = content.examples.iter().find_map(Value::as_str);
        let (otherwise, body) = match content.format {
            Format::Json => ("application/json", Content::Json(value)),
            Format::Any if is_typed && !self.operation.download => {
                ("application/json", Content::Json(value))
            }
            Format::Text if !self.operation.download => (
                "text/plain",
                Content::Text(example.or(value.as_str()).unwrap_or(PLACEHOLDER).into()),
            ),
            Format::Form => {
                let members = value.as_object().into_iter().flatten();
                let mut form = form_urlencoded::Serializer::new(String::new());
                (
                    "",
                    Content::Text(
                        form.extend_pairs(members.map(|(name, it)| (name, text(it)))).finish(),
                    ),
                )
            }
            _ => {
                let bytes =
                    self.uploaded()?.unwrap_or_else(|| example.unwrap_or(PLACEHOLDER).into());
                let otherwise = match content.media_type.split_once("/*") {
                    Some(("image", _)) => "image/png",
                    Some(("audio", _)) => "audio/mpeg",
                    Some(("video", _)) => "video/mp4",
                    Some(("text", _)) => "text/plain",
                    _ => "application/octet-stream",
                };
                (otherwise, Content::bytes(&bytes)?)
            }
        };
        self.set_header("content-type", media_type(content, otherwise));
        Ok(body)
    }
}

/// Values for the header fields that a reply must have. The contract's own then replace them.
pub fn required_headers(plan: &Plan, reply: Option<&Reply>, seed: u64) -> Vec<(String, String)> {
    let declared = reply.into_iter().flat_map(|reply| &reply.headers);
    let is_framing = |name: &str| {
        let name = name.to_lowercase();
        ["content-length", "content-type", "content-encoding", "transfer-encoding", "connection"]
            .contains(&&*name)
    };
    let required = declared.filter(|header| header.wire.required && !is_framing(&header.wire.name));
    let made = required.map(|header| {
        let value = match plan.spec.make_parameter(header, Recipe::reply(seed)).value {
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
            value => text(&value),
        };
        (header.wire.name.clone(), value)
    });
    made.collect()
}
