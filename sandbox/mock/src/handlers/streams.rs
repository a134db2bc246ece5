//! Replies that are streams of events.

use std::sync::Arc;

use serde_json::Value;
use surefoot_contract::Stream;
use surefoot_sandbox::Promise;
use surefoot_sandbox::server::{Content, Context, Event, Problem, Source};
use surefoot_schema::{self as schema, Format, SchemaId};

use super::Call;
use super::feed::Log;
use crate::errors::media_type;
use crate::objects::Objects;
use crate::plan::Plan;
use crate::request::{LAST_EVENT, given};
use crate::values::{Replies, text};

const EVENT: &str = "evt";
/// The events in a stream that has an end.
const SHORT_STREAM: i64 = 5;
const EVENTS_AT_ONCE: usize = 64;

/// Turns values into one operation's events.
pub struct Framing {
    pub stream: Stream,
    /// None if the events are text.
    pub schema: Option<SchemaId>,
    /// A JSON text sequence starts each value with this.
    prefix: &'static str,
}

impl Framing {
    pub fn event(&self, value: &Value, is_last: bool) -> Event {
        let ends = &self.stream.end_events;
        let own = ["type", "event"].into_iter().find_map(|name| value[name].as_str());
        let own = own.filter(|name| !ends.iter().any(|end| end == name));
        let name = ends.first().filter(|_| is_last).map(String::as_str).or(own);
        let data = if self.schema.is_some() { value.to_string() } else { text(value) };
        Event {
            id: None,
            name: name.map(str::to_owned),
            data: Some(format!("{}{data}", self.prefix)),
        }
    }

    pub fn end(&self) -> Option<Event> {
        Some(Event { data: Some(self.stream.end.clone()?), ..Event::default() })
    }
}

impl<'a> Call<'a, '_> {
    /// The operation's stream, if it has only that or the request asks for it.
    pub(super) fn wanted_stream(&self) -> Option<&'a Stream> {
        let forms = self.plan.endpoint(self.operation.index).operations.iter();
        let mut forms = forms.map(|id| &self.spec.model[*id]);
        forms.find_map(|form| {
            let stream = form.descriptor.stream.as_ref()?;
            let is_wanted = match &stream.when {
                Some(switch) => given(self.operation, &self.payload, switch) == Some(&true.into()),
                None if form.is_alternative => form
                    .descriptor
                    .accept
                    .as_ref()
                    .is_some_and(|it| self.payload.accept == it.to_lowercase()),
                None => true,
            };
            is_wanted.then_some(stream)
        })
    }

    pub(super) fn stream(
        mut self,
        stream: &Stream,
        contents: &[schema::Content],
    ) -> Result<Content, Problem> {
        let framed = contents.iter().find(|it| matches!(it.format, Format::Events | Format::Lines));
        let content = framed.or(contents.first());
        let is_json =
            |content: &&schema::Content| matches!(content.format, Format::Json | Format::Lines);
        let schema = content.and_then(|it| it.item).or(content.filter(is_json).map(|it| it.schema));
        let media_type =
            content.map_or("text/event-stream".into(), |it| media_type(it, "text/event-stream"));
        let prefix = if media_type.contains("json-seq") { "\u{1e}" } else { "" };
        self.set_header("content-type", media_type);
        let framing = Framing { stream: stream.clone(), schema, prefix };
        if self.route.follows.is_some() {
            return self.watch_job(framing);
        }

        let log = Log::new(self.plan, schema.unwrap_or(SchemaId::ANYTHING), self.seed("events"));
        let last_sent = self.payload.parameters.get(LAST_EVENT).and_then(Value::as_str);
        let last_sent =
            last_sent.map(|id| self.context.verify(EVENT, "Last-Event-ID", id)).transpose()?;
        let after = last_sent.map_or(Log::start(self.plan), |[number]| number);
        let mut events = Subscription {
            plan: self.plan.clone(),
            log,
            framing,
            after,
            is_open: last_sent.is_some(),
        };
        let has_end = stream.end.is_some() || !stream.end_events.is_empty();
        if stream.resume && !has_end && !self.operation.writes() {
            self.context.position = self.context.head()?;
            match events.log.read(self.plan, self.context, after, 1) {
                Err(_) if last_sent.is_none() => {
                    let mut objects = Objects::of(self.context);
                    objects.position = self.context.expired_through()?;
                    events.after = objects.last_version()?;
                }
                first => drop(first?),
            }
            return Ok(Content::Events(Box::new(events)));
        }
        // Sent whole, a write's stream can be kept under its key.
        let last = Log::start(self.plan) + SHORT_STREAM;
        let numbers = after.saturating_add(1)..=last;
        let made = numbers.map(|at| {
            events.event(self.context, at, events.log.made_up(self.plan, at), at == last)
        });
        let all = made.chain(events.framing.end());
        Ok(Content::Text(all.map(|event| event.text(stream.format)).collect()))
    }
}

struct Subscription {
    plan: Arc<Plan>,
    log: Log,
    framing: Framing,
    after: i64,
    /// The client has an id to resume from.
    is_open: bool,
}

impl Subscription {
    fn event(&self, context: &Context, number: i64, mut value: Value, is_last: bool) -> Event {
        match self.framing.schema {
            Some(schema) if context.breaks(Promise::ReplySchema) => {
                self.plan.spec.spoil(schema, &mut value, &[])
            }
            Some(_) => {}
            None => value = format!("Event {}", number - Log::start(&self.plan)).into(),
        }
        let id = self.framing.stream.resume.then(|| context.sign(EVENT, &[number]));
        Event { id, ..self.framing.event(&value, is_last) }
    }
}

impl Source for Subscription {
    fn poll(&mut self, context: &mut Context) -> Result<Vec<Event>, Problem> {
        let mut events = Vec::new();
        // Without this, a client that broke off before its first event would have no place.
        if !std::mem::replace(&mut self.is_open, true) {
            events.push(Event { id: Some(context.sign(EVENT, &[self.after])), ..Event::default() });
        }
        for (number, value) in self.log.read(&self.plan, context, self.after, EVENTS_AT_ONCE)? {
            self.after = number;
            events.push(self.event(context, number, value, false));
        }
        Ok(events)
    }
}
