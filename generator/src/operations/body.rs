//! Request bodies.

use std::collections::BTreeMap;

use surefoot_contract::{BodyEncoding, BodyField, Location, RequestBody, Style};

use super::arguments::{Arguments, Payload};
use super::content::{Format, Media, format_of};
use super::{Builder, Found};
use crate::document::Node;
use crate::model::{Body, BodyContent, Extra, Literal, Name, Type};
use crate::names::Placed;
use crate::names::words::among;
use crate::schema::{Hint, holds_files};
use crate::settings::{self, EncodingSettings};

impl<'d> Builder<'_, 'd> {
    /// The body of the main method and then, if files can go only in another, that one.
    pub(super) fn bodies(
        &mut self,
        found: &Found<'d>,
        placed: &Placed,
    ) -> Vec<Option<Payload<'d>>> {
        let hint = Hint::in_role(&placed.full_name, "request");
        let declared = if self.document.is_swagger() {
            let parameters = self.declared_parameters(found);
            let fields: Vec<_> = parameters
                .iter()
                .map(|p| p.node)
                .filter(|p| p.text("in") == Some("formData"))
                .collect();
            if !fields.is_empty() {
                return vec![Some(self.swagger_form(found, &fields, &hint))];
            }
            parameters.into_iter().find(|parameter| parameter.node.text("in") == Some("body"))
        } else {
            found.node.get("requestBody").map(|node| self.document.follow_or_stay(node))
        };
        let Some(declared) = declared else { return vec![None] };
        let hint = Hint::shared(declared, "request").unwrap_or(hint);
        let mut media = self.media(declared.node, found, "consumes");
        if self.document.refers(declared.node) {
            media.push(Media {
                name: "application/json",
                format: Format::Json,
                node: declared.node,
                schema: None,
            });
        }
        let Some(best) = media.first() else { return vec![None] };
        let mut main = self.payload(declared.node, best, &hint, &placed.dotted());
        if main.typed.content == BodyContent::Binary {
            main.typed.media_types = media.iter().map(|media| media.name.trim().into()).collect();
        }
        let multipart = media.iter().skip(1).find(|media| media.format == Format::Multipart);
        let upload = multipart.map(|media| {
            self.payload(
                declared.node,
                media,
                &Hint::in_role(&placed.full_name.with("with files"), "request"),
                &placed.dotted(),
            )
        });
        let upload = upload.filter(|upload| upload.wire.fields.values().any(|field| field.file));
        let main = Some(main).filter(|main| !self.is_vacuous(main));
        [main].into_iter().chain(upload.map(Some)).collect()
    }

    /// Documents describe one endpoint twice, the second time as `PATH#stream`. Only the body tells
    /// the server which is meant, so its switch is sent even where the schema calls it optional.
    pub(super) fn ask_for_stream(
        &self,
        found: &Found<'d>,
        streams: bool,
        arguments: &mut Arguments<'d>,
    ) {
        let Some(body) = &mut arguments.body else { return };
        let is_named = found.path.rsplit_once('#').is_some_and(|(_, name)| names_stream(name));
        let fields = body.typed.content.ty().map(|ty| self.fields(ty)).unwrap_or_default();
        for (field, _) in fields.iter().filter(|(field, _)| among("stream streaming", &field.wire))
        {
            let is_on = match field.ty.non_null() {
                Type::Const(Literal::Boolean(true)) => is_named || streams,
                Type::Boolean => is_named && !body.typed.filled.contains(&field.wire),
                _ => false,
            };
            if is_on {
                body.wire.defaults.insert(field.wire.clone(), true);
            }
        }
    }

    /// An optional body that may hold nothing.
    fn is_vacuous(&self, payload: &Payload<'d>) -> bool {
        let object = payload.typed.content.ty().and_then(|ty| self.types.as_struct(ty));
        !payload.typed.required
            && object
                .is_some_and(|object| object.fields.is_empty() && object.extra == Extra::Forbidden)
    }

    fn payload(
        &mut self,
        declared: &'d Node,
        media: &Media<'d>,
        hint: &Hint,
        operation: &str,
    ) -> Payload<'d> {
        let mut typed = || {
            media.schema.map_or(Type::Json, |schema| self.types.of(schema, hint).non_null().clone())
        };
        let content = match media.format {
            Format::Json | Format::Form => BodyContent::Value(typed()),
            Format::Multipart => {
                let ty = typed();
                let declared_type =
                    |wire: &str| media.node.get("encoding")?.get(wire)?.text("contentType");
                let is_file = |wire: &str| {
                    declared_type(wire).is_none_or(|name| format_of(name) != Format::Json)
                };
                BodyContent::Multipart(self.types.multipart(&ty, &is_file, hint))
            }
            Format::Text => BodyContent::Text,
            _ => BodyContent::Binary,
        };
        match &content {
            BodyContent::Value(ty) => {
                self.collect_examples(media.node, ty, &format!("{operation} request"))
            }
            BodyContent::Multipart(_) => {}
            BodyContent::Text | BodyContent::Binary => self.pass_through(media),
        }
        let encodings = media
            .node
            .entries("encoding")
            .filter(|_| matches!(media.format, Format::Form | Format::Multipart));
        let media_type = match content {
            BodyContent::Text if media.name.contains('*') => "text/plain",
            _ if media.name.contains('*') => "application/octet-stream",
            _ => media.name.trim(),
        };
        // Documents often forget `required`, which a required field implies.
        let has_required = content.ty().is_some_and(|ty| {
            self.types.fields(ty).any(|(field, _)| field.required && !field.read_only)
        });
        let required = declared.get("required").and_then(Node::as_bool).unwrap_or(has_required);
        let mut payload = self.bare_payload(content, media_type, required, encodings.collect());
        payload.typed.description = declared.prose("description");
        payload.sources.push(media.node);
        payload.sources.extend(media.schema.into_iter().flat_map(|one| self.types.parts(one)));
        payload
    }

    fn swagger_form(
        &mut self,
        found: &Found<'d>,
        parameters: &[&'d Node],
        hint: &Hint,
    ) -> Payload<'d> {
        let ty = self.types.form(parameters, hint);
        let offered: Vec<_> =
            self.swagger_media_types(found, "consumes").into_iter().map(format_of).collect();
        let has_files = self.types.fields(&ty).any(|(field, _)| holds_files(&field.ty));
        let only_multipart =
            offered.contains(&Format::Multipart) && !offered.contains(&Format::Form);
        let (content, media_type) = if has_files || only_multipart {
            let ty = self.types.multipart(&ty, &|_| false, hint);
            (BodyContent::Multipart(ty), "multipart/form-data")
        } else {
            (BodyContent::Value(ty), "application/x-www-form-urlencoded")
        };
        let encodings = parameters.iter().filter_map(|&node| Some((node.text("name")?, node)));
        let required = parameters.iter().any(|parameter| parameter.flag("required"));
        self.bare_payload(content, media_type, required, encodings.collect())
    }

    /// A payload with no description and no examples.
    fn bare_payload(
        &self,
        content: BodyContent,
        media_type: &str,
        required: bool,
        encodings: Vec<(&str, &'d Node)>,
    ) -> Payload<'d> {
        let wire = RequestBody {
            media_type: media_type.to_owned(),
            encoding: match content {
                BodyContent::Value(_) if format_of(media_type) == Format::Form => {
                    BodyEncoding::Form
                }
                BodyContent::Value(_) => BodyEncoding::Json,
                BodyContent::Multipart(_) => BodyEncoding::Multipart,
                BodyContent::Text | BodyContent::Binary => BodyEncoding::Raw,
            },
            required,
            fields: self.body_fields(&content, encodings),
            defaults: BTreeMap::new(),
            read_only: Vec::new(),
        };
        let typed =
            Body { content, required, description: None, filled: vec![], media_types: vec![] };
        Payload { typed, wire, sources: Vec::new() }
    }

    /// How the fields of a form are sent, where that departs from the defaults.
    pub(super) fn body_fields(
        &self,
        content: &BodyContent,
        encodings: Vec<(&str, &'d Node)>,
    ) -> BTreeMap<String, BodyField> {
        let mut fields: BTreeMap<_, _> = encodings
            .into_iter()
            .map(|(name, node)| (name.to_owned(), self.encoding(node)))
            .collect();
        let declared = content.ty().map(|ty| self.fields(ty)).unwrap_or_default();
        let uses_brackets = fields.values().any(|field| field.style == Some(Style::DeepObject));
        for (field, _) in declared {
            let sent = fields.entry(field.wire.clone()).or_default();
            match content {
                BodyContent::Multipart(_) => sent.file |= holds_files(&field.ty),
                // The runtime puts a field with no entry in brackets too. This entry changes nothing else.
                _ if uses_brackets && *sent == BodyField::default() && self.may_nest(&field.ty) => {
                    sent.media_type = Some("text/plain".to_owned());
                }
                _ => {}
            }
        }
        fields.retain(|_, field| *field != BodyField::default());
        fields
    }

    /// Whether a value may be an object, or a list of more than scalars.
    fn may_nest(&self, ty: &Type) -> bool {
        match ty.non_null() {
            Type::List(item) => !self.is_scalar(item),
            other => !self.is_scalar(other),
        }
    }

    /// Reads an Encoding Object, or a Swagger form's parameter.
    fn encoding(&self, node: &'d Node) -> BodyField {
        let (style, explode) = self.style(node, Location::Query);
        // A list or a wildcard says what is accepted, not what a part is.
        let media_type = node.prose("contentType").filter(|name| !name.contains([',', '*']));
        let is_json = media_type.as_ref().is_some_and(|name| format_of(name) == Format::Json);
        // Only from 3.2 does the media type clearly apply to each item of a list.
        let version = self.document.root.text("openapi").unwrap_or("3.0");
        let by_item = !version.starts_with("3.0") && !version.starts_with("3.1");
        let (style, explode) = match style {
            None if explode.is_some() || node.has("allowReserved") => (Some(Style::Form), explode),
            None if is_json && by_item => (Some(Style::Json), Some(true)),
            _ => (style, explode),
        };
        let sent_as = (!self.document.is_swagger())
            .then(|| settings::read::<EncodingSettings>(self.document, node).sent_as);
        BodyField {
            style,
            explode: explode
                .filter(|explode| style.is_none_or(|style| style.explodes() != *explode)),
            allow_reserved: node.flag("allowReserved"),
            sent_as: sent_as.flatten(),
            media_type,
            file: false,
        }
    }
}

/// Whether a path's fragment names the form that streams, which `non-stream` and `upstream` do not.
fn names_stream(fragment: &str) -> bool {
    let name = Name::new(fragment);
    let has = |words| name.words().iter().any(|word| among(words, word));
    has("stream streams streamed streaming") && !has("no non not without false off disabled 0")
}
