//! Forms as a descriptor of format 1 sends them. Its server may rely on those bytes, and a newer
//! runtime alone must not change them.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::escape::Escape;
use super::form::{self, Value, Written};
use super::styles::{self, Field};
use crate::contract::{BodyField, Style};
use crate::util::invalid::Invalid;
use crate::wire::json::Members;

pub(super) fn form(
    members: &Members,
    declared: Option<&BTreeMap<String, BodyField>>,
    escape: Escape,
) -> Result<String, Invalid> {
    let mut pairs = Vec::new();
    for (name, value) in members.iter().filter(|member| member.1.get() != "null") {
        let declared = declared.and_then(|fields| fields.get(name.as_ref()));
        pairs.append(&mut field(name, declared, value, escape).pairs(value)?);
    }
    Ok(styles::query(&pairs))
}

/// A field of a multipart body. A scalar is never quoted, whatever its media type.
pub(super) fn part<'a>(
    name: &str,
    value: &'a RawValue,
    declared: Option<&BodyField>,
) -> Result<Written<'a>, Invalid> {
    let field = field(name, declared, value, Escape::Nothing);
    if value.get() == "null" {
        return Ok(Written::Values(Vec::new()));
    }
    if declared.is_some_and(|field| field.style.is_some() || field.explode.is_some()) {
        return field.pairs(value).map(Written::Styled);
    }
    match styles::scalar(&field.node(value)?) {
        Some(text) => {
            Ok(Written::Values(vec![Value { text: text.into_owned().into(), is_json: false }]))
        }
        None => form::write(name, value, declared, Escape::Nothing),
    }
}

/// Unless a style is declared, an object goes in brackets.
fn field<'a>(
    name: &'a str,
    declared: Option<&BodyField>,
    value: &RawValue,
    escape: Escape,
) -> Field<'a> {
    let (style, explode) = declared.map_or((None, None), |field| (field.style, field.explode));
    let media_type = declared.and_then(|field| field.media_type.as_deref());
    let style = style.unwrap_or(match value.get().as_bytes() {
        [b'{' | b'[', ..] if media_type.is_some_and(|name| name.contains("json")) => Style::Json,
        [b'{', ..] if explode != Some(false) => Style::DeepObject,
        _ => Style::Form,
    });
    Field::new(name, style, explode, escape).in_format(1)
}
