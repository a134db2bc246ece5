//! `multipart/form-data` (RFC 7578): the fields in their order, then the files.

use bytes::Bytes;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::body::{BINARY, JSON, concrete};
use super::escape::Escape;
use super::form::{self, Written};
use super::{format_1, header_value, media_type};
use crate::contract::{BodyField, Operation};
use crate::host::platform::{Entropy, SystemEntropy};
use crate::util::invalid::Invalid;
use crate::wire::body::{Body, Content};
use crate::wire::json::Members;
use crate::wire::payload::{Payload, Piece};

struct Part {
    headers: String,
    content: Piece,
}

/// The payload and its media type.
pub(super) fn encode(
    fields: &Members,
    files: &[(String, Body)],
    operation: &Operation,
    key: Option<&str>,
) -> Result<(Payload, String), Invalid> {
    let declared = |name: &str| operation.body.as_ref()?.fields.get(name);
    let mut parts = Vec::new();
    for (name, value) in fields {
        add_field(name, value, declared(name), operation.format, &mut parts)?;
    }
    for (name, file) in files {
        parts.extend(file_part(name, file, declared(name), operation.format)?);
    }

    let boundary = boundary(&parts, key)?;
    let text = |text: String| Piece::Memory(text.into());
    let mut pieces = Vec::new();
    let mut line_break = "";
    for Part { headers, content } in parts {
        pieces.extend([text(format!("{line_break}--{boundary}\r\n{headers}\r\n")), content]);
        line_break = "\r\n";
    }
    pieces.push(text(format!("{line_break}--{boundary}--\r\n")));
    let media_type = format!("multipart/form-data; boundary={boundary}");
    Ok((Payload::from_pieces(pieces, Some(boundary)), media_type))
}

/// With a key, the boundary is derived from it and not random, so that a job that runs again sends
/// identical bytes. Content in memory is hashed in too, and so cannot be crafted to contain the
/// boundary.
fn boundary(parts: &[Part], key: Option<&str>) -> Result<String, Invalid> {
    let mut hash = [0; 32];
    match key {
        Some(key) => {
            let mut hasher = Sha256::new_with_prefix(key);
            for part in parts {
                hasher.update(&part.headers);
                hasher.update(part.content.bytes().unwrap_or_default());
            }
            hash = hasher.finalize().into();
        }
        None => SystemEntropy
            .fill(&mut hash)
            .map_err(|error| Invalid(format!("no multipart boundary could be made: {error}")))?,
    }
    Ok(hex::encode(&hash[..20]))
}

fn add_field(
    name: &str,
    value: &RawValue,
    declared: Option<&BodyField>,
    format: u32,
    parts: &mut Vec<Part>,
) -> Result<(), Invalid> {
    let name = form::wire_name(name, declared);
    let text = |text: &str| Piece::Memory(Bytes::copy_from_slice(text.as_bytes()));
    let media_type = declared.and_then(|field| concrete(field.media_type.as_deref()?));
    let file_name = declared.is_some_and(|field| field.file).then_some(name);
    let written = match format {
        1 => format_1::part(name, value, declared)?,
        _ => form::write(name, value, declared, Escape::Nothing)?,
    };
    match written {
        Written::Styled(pairs) => {
            for (name, value) in pairs {
                parts.push(Part::new(&name, None, None, text(&value))?);
            }
        }
        Written::Values(values) => {
            for value in values {
                // An object cannot be written as XML, so its part says what it really is.
                let declared = media_type.filter(|name| !(value.is_json && name.contains("xml")));
                let media_type = declared.or(value.is_json.then_some(JSON));
                parts.push(Part::new(name, file_name, media_type, text(&value.text))?);
            }
        }
    }
    Ok(())
}

fn file_part(
    name: &str,
    file: &Body,
    declared: Option<&BodyField>,
    format: u32,
) -> Result<Option<Part>, Invalid> {
    let (content, fallback) = match &file.content {
        Content::Empty => return Ok(None),
        Content::Json(bytes) => (Piece::Memory(bytes.clone()), JSON),
        Content::Raw(piece) if format == 1 => (piece.clone(), BINARY),
        Content::Raw(piece) => (
            piece.clone(),
            file.file_name.as_deref().and_then(media_type::of_file).unwrap_or(BINARY),
        ),
        Content::Multipart { .. } => {
            return Err(Invalid(format!("the part `{name}` is itself multipart; give a file")));
        }
    };
    let wire_name = form::wire_name(name, declared);
    let declared = declared.and_then(|field| concrete(field.media_type.as_deref()?));
    let media_type = file.media_type.as_deref().or(declared).unwrap_or(fallback);
    let file_name = file.file_name.as_deref().unwrap_or(name);
    Part::new(wire_name, Some(file_name), Some(media_type), content).map(Some)
}

impl Part {
    fn new(
        name: &str,
        file_name: Option<&str>,
        media_type: Option<&str>,
        content: Piece,
    ) -> Result<Self, Invalid> {
        let mut headers = format!("Content-Disposition: form-data; name=\"{}\"", escape(name));
        if let Some(file_name) = file_name {
            headers.extend(["; filename=\"", &escape(file_name), "\""]);
        }
        if let Some(media_type) = media_type {
            header_value("Content-Type", media_type)?;
            headers.extend(["\r\nContent-Type: ", media_type]);
        }
        headers.push_str("\r\n");
        Ok(Self { headers, content })
    }
}

/// As browsers do, and the backslash too, which some servers take to escape the closing quote.
fn escape(name: &str) -> String {
    name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C")
}
