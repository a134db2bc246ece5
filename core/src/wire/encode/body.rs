//! Encodes a body as the operation declares: JSON, a form, multipart or raw bytes.

use std::borrow::Cow;

use bytes::Bytes;

use super::escape::Escape;
use super::{form, format_1, multipart, read_only};
use crate::contract::{BodyEncoding, Operation, Pointer};
use crate::util::invalid::Invalid;
use crate::util::parts::{Forms, Part};
use crate::wire::body::{Body, Content};
use crate::wire::json::{self, Members, Node};
use crate::wire::payload::{Payload, Piece};

pub(super) const JSON: &str = "application/json";
pub(super) const BINARY: &str = "application/octet-stream";
const FORM: &str = "application/x-www-form-urlencoded";

/// A body that may still have fields set in it.
pub(super) struct Draft<'a> {
    operation: &'a Operation,
    body: Cow<'a, Body>,
}

impl<'a> Draft<'a> {
    pub fn new(operation: &'a Operation, body: &'a Body) -> Self {
        let mut body = Cow::Borrowed(body);
        if let Some(declared) = &operation.body
            && let Content::Json(fields) | Content::Multipart { fields, .. } = &body.content
            && let Some(stripped) = read_only::strip(fields, &declared.read_only)
            && let Content::Json(fields) | Content::Multipart { fields, .. } =
                &mut body.to_mut().content
        {
            *fields = stripped.into();
        }
        Self { operation, body }
    }

    pub fn set_if_absent(&mut self, pointer: &Pointer, value_json: &str) -> Result<(), Invalid> {
        match fields(&self.body).and_then(|fields| json::at(fields, pointer)) {
            Some(_) => Ok(()),
            None => self.set(pointer, value_json),
        }
    }

    pub fn set(&mut self, pointer: &Pointer, value_json: &str) -> Result<(), Invalid> {
        set_field(self.body.to_mut(), pointer, value_json)
    }

    pub fn check_present(&self) -> Result<(), Invalid> {
        let required = self.operation.body.as_ref().filter(|declared| declared.required);
        match (required, &self.body.content) {
            (Some(declared), Content::Empty) => Err(Invalid(format!(
                "`{}` needs a body; give one as {}",
                self.operation.name,
                if declared.encoding == BodyEncoding::Raw { "bytes or a file" } else { "JSON" }
            ))),
            _ => Ok(()),
        }
    }

    /// The payload and its media type.
    pub fn encode(&self, key: Option<&str>) -> Result<(Payload, Option<Cow<'_, str>>), Invalid> {
        let declared = self.operation.body.as_ref();
        let given = self.body.media_type.as_deref();
        let encoding = encoding(self.operation, &self.body);
        let parts = |fields, files| {
            let (payload, media_type) =
                Forms::run(|| multipart::encode(&members(fields)?, files, self.operation, key))?;
            Ok((payload, Some(Cow::Owned(media_type))))
        };
        let (payload, fallback) = match (&self.body.content, encoding) {
            (Content::Empty, _) => return Ok((Payload::default(), None)),
            (Content::Raw(piece), _) => (Payload::from_pieces(vec![piece.clone()], None), BINARY),
            (Content::Multipart { fields, files }, _) => return parts(fields, files),
            (Content::Json(fields), Some(BodyEncoding::Multipart)) => return parts(fields, &[]),
            (Content::Json(fields), Some(BodyEncoding::Form)) => {
                let described = declared.map(|declared| &declared.fields);
                let text = Forms::run(|| match self.operation.format {
                    1 => format_1::form(&members(fields)?, described, Escape::Form),
                    _ => form::encode(&members(fields)?, described),
                })?;
                (Bytes::from(text).into(), FORM)
            }
            (Content::Json(bytes), Some(BodyEncoding::Raw)) => (bytes.clone().into(), JSON),
            (Content::Json(bytes), Some(BodyEncoding::Json) | None) => {
                json::check(bytes, "the body")?;
                (bytes.clone().into(), JSON)
            }
        };
        let declared = declared.and_then(|declared| concrete(&declared.media_type));
        Ok((payload, Some(Cow::Borrowed(given.or(declared).unwrap_or(fallback)))))
    }
}

/// The body's own media type overrules what the operation declares.
fn encoding(operation: &Operation, body: &Body) -> Option<BodyEncoding> {
    match body.media_type.as_deref() {
        Some(given) if given.starts_with(FORM) => Some(BodyEncoding::Form),
        Some(given) if given.contains("json") => Some(BodyEncoding::Json),
        _ => operation.body.as_ref().map(|declared| declared.encoding),
    }
}

/// Whether it may be sent as a form or as multipart. Even an empty body may be given a field.
#[cfg(target_family = "wasm")]
pub(crate) fn is_form(operation: &Operation, body: &Body) -> bool {
    matches!(body.content, Content::Multipart { .. })
        || matches!(encoding(operation, body), Some(BodyEncoding::Form | BodyEncoding::Multipart))
}

/// A declared media type, unless it is a range or a list, which cannot be sent.
pub(super) fn concrete(media_type: &str) -> Option<&str> {
    Some(media_type).filter(|name| !name.is_empty() && !name.contains(['*', ',']))
}

/// The bytes that hold a body's fields, if they are JSON.
pub(crate) fn fields(body: &Body) -> Option<&Bytes> {
    match &body.content {
        Content::Json(fields)
        | Content::Multipart { fields, .. }
        | Content::Raw(Piece::Memory(fields)) => Some(fields),
        Content::Empty | Content::Raw(_) => None,
    }
}

pub(super) fn set_field(
    body: &mut Body,
    pointer: &Pointer,
    value_json: &str,
) -> Result<(), Invalid> {
    match &mut body.content {
        Content::Empty => {
            body.content = Content::Json(json::set(b"{}", pointer, value_json)?.into())
        }
        Content::Json(fields)
        | Content::Multipart { fields, .. }
        | Content::Raw(Piece::Memory(fields)) => {
            *fields = json::set(fields, pointer, value_json)?.into();
        }
        Content::Raw(_) => {
            let fault =
                format!("`{pointer}` cannot be set in a file or a stream; give the body as JSON");
            return Err(Invalid(fault));
        }
    }
    Ok(())
}

fn members(fields: &[u8]) -> Result<Members<'_>, Invalid> {
    if let Some(Node::Object(members)) = Node::parse(fields) {
        return Ok(members);
    }
    json::check(fields, "the body")?;
    Err(Invalid("the body is sent as named fields; give it as a JSON object".into()))
}
