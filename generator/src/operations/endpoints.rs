//! Records what each operation declares, for programs that check or make requests and replies.

use serde_json::{Map, Value};
use surefoot_contract::{self as contract, Location, Style};

use super::content::{Format, Media, format_of};
use super::streams::repeats_whole;
use super::{Builder, Found, examples_of};
use crate::document::{Document, Node};
use crate::model::{BodyContent, OperationId, Type};
use crate::names::Placed;
use crate::names::words::among;
use crate::spec::{Content, Declarations, Endpoint, Kind, Parameter, Reader, Reply};
use crate::spec::{Schema, SchemaId};

impl<'d> Builder<'_, 'd> {
    /// `starts` has the index of each entry's first method.
    pub(super) fn declarations(
        &self,
        entries: &[(Found<'d>, Placed)],
        starts: &[usize],
    ) -> Declarations {
        let mut reader = Reader::new(self.document);
        let ends = starts.iter().copied().skip(1).chain([self.model.operations.len()]);
        let methods = starts.iter().zip(ends).map(|(start, end)| (*start..end).map(OperationId));
        let endpoints = entries.iter().zip(methods);
        let endpoints = endpoints
            .map(|((found, _), methods)| self.endpoint(found, methods.collect(), &mut reader))
            .collect();
        Declarations { root: root(self.document), endpoints, schemas: reader.finish() }
    }

    fn endpoint(
        &self,
        found: &Found<'d>,
        operations: Vec<OperationId>,
        reader: &mut Reader<'d>,
    ) -> Endpoint {
        let declared: Vec<_> = self.declared_parameters(found).iter().map(|it| it.node).collect();
        let (bodies, body_required) = self.declared_bodies(found, &declared, reader);
        let reply = |(status, node): (_, &'d Node)| {
            let headers = node.entries("headers").filter(|(name, _)| !is_framing(name));
            let headers = headers.map(|(name, node)| {
                let node = self.document.follow_or_stay(node).node;
                self.declared_parameter(node, self.wire(node, name, Location::Header), reader)
            });
            let headers = headers.collect();
            Reply { status, headers, contents: self.contents(node, found, "produces", reader) }
        };
        let statuses = self.statuses(found).into_iter().map(|(status, it)| (status, it.node));
        let replies = statuses.map(reply).collect();
        let sent = &self.model[operations[0]].descriptor.parameters;
        Endpoint {
            parameters: self.endpoint_parameters(&declared, sent, reader),
            operations,
            bodies,
            body_required,
            replies,
            declared: members(found.node, |key| key.starts_with("x-") || key == "security").into(),
        }
    }

    /// Those of the descriptor, whose styles the settings may have changed, and then the rest.
    fn endpoint_parameters(
        &self,
        declared: &[&'d Node],
        sent: &[contract::Parameter],
        reader: &mut Reader<'d>,
    ) -> Vec<Parameter> {
        let place = |node: &'d Node| {
            let location = serde_json::from_value(node.text("in")?.to_lowercase().into()).ok()?;
            Some((node, location, node.text("name")?))
        };
        let mut rest: Vec<(_, Location, _)> = declared.iter().copied().filter_map(place).collect();
        let mut parameters = Vec::new();
        for wire in sent {
            let bare = |name: &str| name.trim_matches(['+', '*']).trim_end_matches("[]").to_owned();
            let find = |same: &dyn Fn(&str) -> bool| {
                rest.iter().position(|(_, location, name)| *location == wire.location && same(name))
            };
            let at = find(&|name| name == wire.name)
                .or_else(|| find(&|name| bare(name) == bare(&wire.name)));
            parameters.push(match at.map(|at| rest.remove(at)) {
                Some((node, ..)) => {
                    let required = wire.location == Location::Path || node.flag("required");
                    let wire = contract::Parameter { required, ..wire.clone() };
                    self.declared_parameter(node, wire, reader)
                }
                None => {
                    Parameter { wire: wire.clone(), schema: SchemaId::ANYTHING, examples: vec![] }
                }
            });
        }
        for (node, location, name) in rest {
            if location != Location::Header || !is_framing(name) {
                let wire = self.wire(node, name, location);
                parameters.push(self.declared_parameter(node, wire, reader));
            }
        }
        parameters
    }

    fn wire(&self, node: &'d Node, name: &str, location: Location) -> contract::Parameter {
        let mut wire = contract::Parameter::new(name, location);
        wire.required = node.flag("required");
        (wire.style, wire.explode) = match node.entries("content").next() {
            Some((name, _)) if format_of(name) == Format::Json => (Some(Style::Json), None),
            _ => self.style(node, location),
        };
        wire
    }

    fn declared_parameter(
        &self,
        node: &'d Node,
        wire: contract::Parameter,
        reader: &mut Reader<'d>,
    ) -> Parameter {
        let media = node.entries("content").next();
        let media = media.map(|(_, media)| self.document.follow_or_stay(media).node);
        // In Swagger 2.0 a parameter is its own schema.
        let schema = media.unwrap_or(node).get("schema").or(node.has("type").then_some(node));
        let examples = [node].into_iter().chain(media);
        let examples = examples.flat_map(|holder| examples_of(self.document, holder));
        Parameter {
            wire,
            schema: schema.map_or(SchemaId::ANYTHING, |schema| reader.id(schema)),
            examples: examples.map(Node::to_serde).collect(),
        }
    }

    /// The bodies, and whether one is required.
    fn declared_bodies(
        &self,
        found: &Found<'d>,
        parameters: &[&'d Node],
        reader: &mut Reader<'d>,
    ) -> (Vec<Content>, bool) {
        let within =
            |place| parameters.iter().copied().filter(move |p| p.text("in") == Some(place));
        let fields: Vec<_> =
            within("formData").filter_map(|p| Some((p.text("name")?, p))).collect();
        if fields.is_empty() {
            let body = self.document.member(found.node, "requestBody").or(within("body").next());
            return body.map_or((Vec::new(), false), |body| {
                (self.contents(body, found, "consumes", reader), body.flag("required"))
            });
        }
        let required = fields.iter().filter(|(_, field)| field.flag("required"));
        let required: Vec<_> = required.map(|(name, _)| (*name).to_owned()).collect();
        let is_required = !required.is_empty();
        let properties = fields.iter().map(|(name, it)| ((*name).to_owned(), reader.id(it)));
        let (types, properties) = (vec![Kind::Object], properties.collect());
        let schema = reader.add(Schema { types, properties, required, ..Schema::default() });
        let content = |media_type: &str| Content {
            media_type: media_type.to_owned(),
            format: format_of(media_type),
            schema,
            item: None,
            examples: Vec::new(),
            fields: self.body_fields(&BodyContent::Value(Type::Json), fields.clone()),
        };
        let forms = ["application/x-www-form-urlencoded", "multipart/form-data"];
        (forms.map(content).into(), is_required)
    }

    fn contents(
        &self,
        holder: &'d Node,
        found: &Found<'d>,
        listed_in: &str,
        reader: &mut Reader<'d>,
    ) -> Vec<Content> {
        let all = self.media(holder, found, listed_in);
        let content = |media: &Media<'d>| {
            let is_form = matches!(media.format, Format::Form | Format::Multipart);
            let encodings = media.node.entries("encoding").filter(|_| is_form).collect();
            Content {
                media_type: media.name.trim().to_owned(),
                format: media.format,
                schema: media.schema.map_or(SchemaId::ANYTHING, |schema| reader.id(schema)),
                item: self.item(media, &all, reader),
                examples: self.examples(media.node).into_iter().map(Node::to_serde).collect(),
                fields: self.body_fields(&BodyContent::Value(Type::Json), encodings),
            }
        };
        all.iter().map(content).collect()
    }

    fn item(
        &self,
        media: &Media<'d>,
        all: &[Media<'d>],
        reader: &mut Reader<'d>,
    ) -> Option<SchemaId> {
        let sse = media.format == Format::Events;
        if !sse && (media.format != Format::Lines || repeats_whole(media, all)) {
            return None;
        }
        let (schemas, _) = self.event_schemas(media, sse)?;
        let is_text = |schema: &&'d Node| {
            self.types.parts(schema).iter().any(|part| part.text("type") == Some("string"))
        };
        if schemas.iter().all(is_text) {
            return None;
        }
        let any_of: Vec<_> = schemas.into_iter().map(|schema| reader.id(schema)).collect();
        Some(match any_of[..] {
            [only] => only,
            _ => reader.add(Schema { any_of, ..Schema::default() }),
        })
    }
}

/// OpenAPI has other words for these headers, and HTTP for the rest.
fn is_framing(name: &str) -> bool {
    let framing = "accept authorization content-length content-type host transfer-encoding";
    among(framing, &name.to_lowercase())
}

fn members(node: &Node, wanted: impl Fn(&str) -> bool) -> Map<String, Value> {
    let members = node.members().filter(|(key, _)| wanted(key));
    members.map(|(key, member)| (key.to_owned(), member.to_serde())).collect()
}

fn root(document: &Document<'_>) -> Value {
    let large = "paths webhooks x-webhooks components definitions parameters responses";
    let mut root = members(document.root, |key| !among(large, key));
    let schemes = document.components("securitySchemes");
    let schemes = schemes.map(|(name, it)| (name, document.follow_or_stay(it).node.to_serde()));
    let components = [("securitySchemes", schemes.collect::<Value>())];
    root.insert("components".to_owned(), components.into_iter().collect());
    root.into()
}
