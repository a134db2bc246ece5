//! Media types, read alike from OpenAPI's `content` and Swagger's `consumes` and `produces`.

use super::{Builder, Found};
use crate::document::Node;

/// How a body is encoded, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// One JSON value.
    Json,
    /// `application/x-www-form-urlencoded`.
    Form,
    /// `multipart/form-data`.
    Multipart,
    /// A file.
    Binary,
    /// Text that is not JSON.
    Text,
    /// Server-sent events.
    Events,
    /// A JSON value on each line.
    Lines,
    /// A wildcard, which the schema must settle.
    Any,
}

#[derive(Clone)]
pub(super) struct Media<'d> {
    pub name: &'d str,
    pub format: Format,
    /// What holds `schema`, `itemSchema`, `encoding` and `examples`.
    pub node: &'d Node,
    pub schema: Option<&'d Node>,
}

/// The format that a media type names.
pub fn format_of(media_type: &str) -> Format {
    let lower = media_type.to_ascii_lowercase();
    let essence = lower.split(';').next().unwrap_or_default().trim();
    let subtype = essence.rsplit(['/', '+']).next().unwrap_or_default().trim_start_matches("x-");
    match (essence, subtype) {
        ("text/event-stream", _) => Format::Events,
        (_, "jsonl" | "ndjson" | "jsonlines" | "json-seq") | ("application/stream+json", _) => {
            Format::Lines
        }
        (_, "json") if lower.contains("stream=") => Format::Lines,
        (_, "json") => Format::Json,
        ("application/x-www-form-urlencoded", _) => Format::Form,
        ("multipart/form-data", _) => Format::Multipart,
        ("*/*" | "application/*", _) => Format::Any,
        // Exports can be large, and images are files whatever they are made of.
        ("text/csv" | "text/tab-separated-values" | "image/svg+xml", _) => Format::Binary,
        (_, "xml" | "yaml" | "sdp" | "graphql" | "jwt") => Format::Text,
        _ if essence.starts_with("text/") => Format::Text,
        _ => Format::Binary,
    }
}

impl Media<'_> {
    /// Plain JSON comes before its dialects, and a merge patch before other patches.
    pub fn rank(&self) -> (Format, u8) {
        let essence = self.name.split(';').next().unwrap_or_default().trim();
        let known = ["application/json", "application/merge-patch+json"]
            .iter()
            .position(|name| *name == essence);
        (self.format, known.map_or(2, |at| at as u8) + if self.name.contains('*') { 4 } else { 0 })
    }
}

impl<'d> Builder<'_, 'd> {
    /// The media of a request body or a response, the best first. For Swagger 2.0, `listed_in` is
    /// the key that lists them.
    pub(super) fn media(
        &self,
        holder: &'d Node,
        found: &Found<'d>,
        listed_in: &str,
    ) -> Vec<Media<'d>> {
        let mut all: Vec<_> = if self.document.is_swagger() {
            let names = self.swagger_media_types(found, listed_in);
            let is_described = |name: &&str| {
                holder.has("schema")
                    || matches!(format_of(name), Format::Binary | Format::Events | Format::Lines)
            };
            names.into_iter().filter(is_described).map(|name| self.medium(name, holder)).collect()
        } else {
            let content = holder.entries("content");
            content
                .map(|(name, node)| self.medium(name, self.document.follow_or_stay(node).node))
                .collect()
        };
        // Swagger lists media types for a whole operation, so a typed object is JSON regardless.
        if self.document.is_swagger()
            && all.iter().all(|media| media.format == Format::Text)
            && holder.get("schema").is_some_and(|schema| self.is_structured(schema))
            && all.iter().all(|media| media.name.starts_with("text/plain"))
        {
            all = vec![self.medium("application/json", holder)];
        }
        all.sort_by_key(Media::rank);
        all
    }

    pub(super) fn swagger_media_types(&self, found: &Found<'d>, key: &str) -> Vec<&'d str> {
        let owner = if found.node.has(key) { found.node } else { self.document.root };
        let names: Vec<_> = owner.texts(key).collect();
        if names.is_empty() { vec!["*/*"] } else { names }
    }

    fn medium(&self, name: &'d str, node: &'d Node) -> Media<'d> {
        let schema = node.get("schema").filter(|schema| !schema.is_null());
        let says = |key, value| {
            schema.is_some_and(|schema| {
                self.types.parts(schema).iter().any(|part| part.text(key) == Some(value))
            })
        };
        let bytes = says("format", "binary") || says("type", "file");
        let (name, format) = match format_of(name) {
            Format::Json | Format::Text | Format::Any if bytes => (name, Format::Binary),
            // Spring declares raw bytes so. Base64 would need a type of text.
            Format::Any if says("format", "byte") => (name, Format::Binary),
            Format::Any if says("type", "string") && !self.document.is_swagger() => {
                (name, Format::Text)
            }
            Format::Any if schema.is_some_and(|schema| schema.children().next().is_some()) => {
                ("application/json", Format::Json)
            }
            Format::Any => (name, Format::Binary),
            Format::Json if name.contains('*') => ("application/json", Format::Json),
            format => (name, format),
        };
        Media { name, format, node, schema }
    }

    /// Whether a schema describes an object with fields, or a list.
    pub(super) fn is_structured(&self, schema: &'d Node) -> bool {
        self.types
            .parts(schema)
            .iter()
            .any(|part| part.entries("properties").next().is_some() || part.has("items"))
    }

    /// Reports a schema that goes unused because its media type is neither JSON nor a form.
    pub(super) fn pass_through(&mut self, media: &Media<'d>) {
        if let Some(schema) = media.schema.filter(|schema| self.is_structured(schema)) {
            let why = format!("`{}` is passed as it is, not encoded or decoded", media.name);
            self.types.give_up(
                schema,
                &why,
                "if the server also speaks JSON, add `application/json`",
            );
        }
    }
}
