//! Replies that arrive as a series of events.

use surefoot_contract::{Kind, Location, Pointer, Slot, Stream, StreamFormat};

use super::arguments::Arguments;
use super::content::{Format, Media};
use super::replies::{Answer, Replies};
use super::{Builder, Found};
use crate::document::Node;
use crate::model::{EventType, Reply, Type};
use crate::names::Placed;
use crate::names::words::among;
use crate::schema::Hint;
use crate::{settings, vendor};

const END_MARKER: &str = "[DONE]";

impl<'d> Builder<'_, 'd> {
    /// The streamed answer, if the media types or `x-surefoot` say that there is one.
    pub(super) fn streamed_answer(
        &mut self,
        found: &Found<'d>,
        placed: &Placed,
        replies: &Replies<'d>,
        arguments: &Arguments<'d>,
        imported: Option<&Stream>,
    ) -> Option<Answer> {
        let own = found.settings.stream.as_ref().and_then(|stream| stream.value());
        let mut stream = own.or(imported).cloned().unwrap_or_default();
        let chosen =
            settings::place(found.node, &["stream"]).has("format").then_some(stream.format);
        let format_of = |media: &Media<'_>| match media.format {
            Format::Events => Some(StreamFormat::Sse),
            Format::Lines => Some(StreamFormat::JsonLines),
            _ => None,
        };
        let media = replies.media.iter().find(|media| {
            format_of(media).is_some_and(|format| chosen.is_none_or(|c| c == format))
        });
        let is_declared = own.or(imported).is_some();
        if media.is_none() && !is_declared && found.settings.kind != Some(Kind::Subscription) {
            return None;
        }
        stream.format = media.and_then(format_of).unwrap_or(stream.format);
        let answers_at_once = replies.media.iter().any(|media| format_of(media).is_none());
        match &stream.when {
            Some(switch) => {
                self.check_slot(switch, arguments, settings::place(found.node, &["stream", "when"]))
            }
            None if answers_at_once => stream.when = self.switch(arguments),
            None => {}
        }
        if own.is_none() && stream.end.is_none() && stream.format == StreamFormat::Sse {
            let mentioned =
                || self.mentions_end_marker(found, media, arguments).then_some(END_MARKER);
            let sentinel = media.and_then(|media| vendor::sentinel(self.document, media.node));
            stream.end = sentinel.or_else(mentioned).map(str::to_owned);
        }
        let hint = Hint::new(placed.full_name.with("event"));
        let item = match media {
            Some(media) => self.event_type(media, &stream, replies, &hint),
            None if let Some(schema) = vendor::event_schema(found.node) => {
                EventType::Json(self.types.of(schema, &hint))
            }
            None if stream.when.is_some() => EventType::Json(Type::Json),
            None => EventType::Json(replies.json.clone().unwrap_or(Type::Json)),
        };
        let accept = media
            .map(|media| media.name.trim())
            .or((stream.format == StreamFormat::Sse).then_some("text/event-stream"));
        Some(Answer {
            reply: Reply::Stream { item },
            accept: accept.map(str::to_owned),
            stream: Some(stream),
        })
    }

    /// The boolean argument that asks for a stream.
    fn switch(&self, arguments: &Arguments<'d>) -> Option<Slot> {
        let is_switch = |wire: &str, ty: &Type| {
            among("stream streaming watch follow", wire) && *ty.non_null() == Type::Boolean
        };
        let fields = arguments.body_type().map(|ty| self.fields(ty)).unwrap_or_default();
        let field = fields.into_iter().find(|(field, _)| is_switch(&field.wire, &field.ty));
        let parameter = arguments
            .parameters
            .iter()
            .map(|argument| &argument.typed)
            .find(|p| p.location == Location::Query && is_switch(&p.wire, &p.ty));
        field
            .map(|(field, _)| Slot::Body(Pointer::to([&field.wire])))
            .or(parameter.map(|p| Slot::Query(p.wire.clone())))
    }

    /// OpenAPI has no word for an end marker, so documents mention it in the text on streaming.
    fn mentions_end_marker(
        &self,
        found: &Found<'d>,
        media: Option<&Media<'d>>,
        arguments: &Arguments<'d>,
    ) -> bool {
        let fields = arguments.body_type().map(|ty| self.fields(ty)).unwrap_or_default();
        let on_streaming = fields
            .into_iter()
            .map(|(field, _)| field)
            .filter(|field| field.wire.starts_with("stream"));
        let options = on_streaming.flat_map(|field| {
            self.fields(&field.ty).into_iter().map(|(inner, _)| inner).chain([field])
        });
        let events = media
            .and_then(|media| media.schema)
            .map(|schema| self.types.parts(schema))
            .unwrap_or_default();
        let texts =
            events.into_iter().chain([found.node]).filter_map(|node| node.text("description"));
        texts
            .chain(options.filter_map(|field| field.description.as_deref()))
            .any(|text| text.contains(END_MARKER))
    }

    fn event_type(
        &mut self,
        media: &Media<'d>,
        stream: &Stream,
        replies: &Replies<'d>,
        hint: &Hint,
    ) -> EventType {
        let sse = stream.format == StreamFormat::Sse;
        let Some((schemas, data)) = self.event_schemas(media, sse) else {
            return if sse { EventType::Text } else { EventType::Json(Type::Json) };
        };
        if !sse && stream.when.is_some() && repeats_whole(media, &replies.media) {
            return EventType::Json(Type::Json);
        }
        let holds_json =
            |data: &&Node| data.text("contentMediaType").is_some_and(|name| name.contains("json"));
        match self.types.any_of(&schemas, hint) {
            Type::String(_) | Type::File if sse && !data.iter().any(holds_json) => EventType::Text,
            Type::String(_) | Type::File => EventType::Json(Type::Json),
            ty => EventType::Json(ty),
        }
    }

    /// The schemas of which an event's value fits one, and those of `data` if whole events are described.
    pub(super) fn event_schemas(
        &self,
        media: &Media<'d>,
        sse: bool,
    ) -> Option<(Vec<&'d Node>, Vec<&'d Node>)> {
        let (item, whole) = (media.node.get("itemSchema"), media.schema);
        let listed = whole.and_then(|schema| {
            self.types.parts(schema).into_iter().rev().find_map(|part| part.get("items"))
        });
        let schema = item.or(listed).or(whole)?;
        let data = if sse { self.event_data(schema, item.is_some()) } else { Vec::new() };
        let content = |data: &&'d Node| {
            self.types.parts(data).into_iter().rev().find_map(|part| part.get("contentSchema"))
        };
        let mut schemas: Vec<_> = data.iter().filter_map(content).collect();
        if schemas.is_empty() {
            schemas = if data.is_empty() { vec![schema] } else { data.clone() };
        }
        Some((schemas, data))
    }

    /// The schemas of `data`, where a schema describes whole events and not just their data.
    fn event_data(&self, schema: &'d Node, certain: bool) -> Vec<&'d Node> {
        let parts = self.types.parts(schema);
        let branches =
            parts.iter().flat_map(|part| part.list("oneOf").iter().chain(part.list("anyOf")));
        let branches: Vec<_> = branches.flat_map(|branch| self.types.parts(branch)).collect();
        let properties: Vec<_> =
            parts.iter().chain(&branches).flat_map(|part| part.entries("properties")).collect();
        let is_event =
            properties.iter().all(|(name, _)| among("data event id retry comment", name));
        properties
            .into_iter()
            .filter(|(name, _)| *name == "data" && (certain || is_event))
            .map(|(_, data)| data)
            .collect()
    }
}

/// One schema for both forms describes the whole reply, as Kubernetes's do, and not an event.
pub(super) fn repeats_whole(media: &Media<'_>, all: &[Media<'_>]) -> bool {
    let is_copy = |other: &Media<'_>| other.format == Format::Json && other.schema == media.schema;
    !media.node.has("itemSchema")
        && media.schema.is_some_and(|it| !it.has("items"))
        && all.iter().any(is_copy)
}
