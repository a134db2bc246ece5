//! The fields of a form, by OpenAPI's Encoding Object. A multipart body's follow the same rules.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::escape::Escape;
use super::styles::{self, Field, Pairs};
use crate::contract::{BodyField, Style};
use crate::util::invalid::Invalid;
use crate::wire::json::{Members, Node};

/// How one field is written.
pub(super) enum Written<'a> {
    /// In a parameter's style, and escaped.
    Styled(Pairs),
    /// Each under the field's name, and not yet escaped.
    Values(Vec<Value<'a>>),
}

pub(super) struct Value<'a> {
    pub text: Cow<'a, str>,
    pub is_json: bool,
}

/// `application/x-www-form-urlencoded`. `declared` is `None` if no document describes the form.
pub(super) fn encode(
    members: &Members,
    declared: Option<&BTreeMap<String, BodyField>>,
) -> Result<String, Invalid> {
    // A server that takes one field in brackets takes that way those that its document lacks.
    let is_deep = |field: &BodyField| field.style == Some(Style::DeepObject);
    let uses_brackets = declared.is_none_or(|fields| fields.values().any(is_deep));
    let mut pairs = Vec::new();
    for (name, value) in members {
        let field = declared.and_then(|fields| fields.get(name.as_ref()));
        let name = wire_name(name, field);
        let written = if field.is_none() && uses_brackets {
            let style = if value.get().starts_with('{') { Style::DeepObject } else { Style::Form };
            Written::Styled(Field::new(name, style, None, Escape::Form).pairs(value)?)
        } else {
            let is_reserved = field.is_some_and(|field| field.allow_reserved);
            write(
                name,
                value,
                field,
                if is_reserved { Escape::ReservedInQuery } else { Escape::Form },
            )?
        };
        match written {
            Written::Styled(mut styled) => pairs.append(&mut styled),
            Written::Values(values) => pairs.extend(
                values
                    .iter()
                    .map(|value| (Escape::Form.name(name), Escape::Form.apply(&value.text))),
            ),
        }
    }
    Ok(styles::query(&pairs))
}

pub(super) fn wire_name<'a>(name: &'a str, declared: Option<&'a BodyField>) -> &'a str {
    declared.and_then(|field| field.sent_as.as_deref()).unwrap_or(name)
}

/// Without a declared style, each item of a list is a value, and what is not a scalar is JSON.
pub(super) fn write<'a>(
    name: &str,
    value: &'a RawValue,
    declared: Option<&BodyField>,
    escape: Escape,
) -> Result<Written<'a>, Invalid> {
    let (style, explode) = declared.map_or((None, None), |field| (field.style, field.explode));
    let field = Field::new(name, style.unwrap_or(Style::Form), explode, escape);
    if style != Some(Style::Json) && (style.is_some() || explode.is_some()) {
        return field.pairs(value).map(Written::Styled);
    }
    let media_type = declared.filter(|field| !field.file).and_then(|f| f.media_type.as_deref());
    let wants_json = style.is_some() || media_type.is_some_and(|name| name.contains("json"));
    let items = match field.node(value)? {
        Node::List(items) if !wants_json || explode == Some(true) => items,
        _ => vec![value],
    };
    let mut values = Vec::new();
    for item in items.into_iter().filter(|item| item.get() != "null") {
        let node = field.node(item)?;
        // A schema often calls a field a string so that the caller can give JSON ready made.
        let is_ready = |text: &Cow<str>| {
            matches!(Node::parse(text.as_bytes()), Some(Node::Object(_) | Node::List(_)))
        };
        values.push(match styles::scalar(&node).filter(|text| !wants_json || is_ready(text)) {
            Some(text) => Value { text: text.into_owned().into(), is_json: wants_json },
            None => Value { text: item.get().into(), is_json: true },
        });
    }
    Ok(Written::Values(values))
}
