//! Which member or variant a sample value is, for emitters that write it as typed code.

use super::json;
use crate::model::{JsonKind, Literal, Model, Type, Union, Variant};

pub fn is(literal: &Literal, value: &str) -> bool {
    let parse = serde_json::from_str::<serde_json::Value>;
    parse(literal.to_json().as_str()).ok() == parse(value).ok()
}

/// The first variant whose tags and fit the value passes.
pub fn variant<'a>(union: &'a Union, value: &str) -> Option<&'a Variant> {
    let members = json::members(value).unwrap_or_default();
    let member = |name: &str| members.get(name).map(|value| value.get());
    let among = |all: &[Literal], value| all.is_empty() || all.iter().any(|one| is(one, value));
    let tag = union.discriminator.as_deref().and_then(member);
    union.variants.iter().find(|Variant { tags, fit, .. }| {
        let kind = kind(value);
        (kind == fit.kind || (kind, fit.kind) == (JsonKind::Integer, JsonKind::Number))
            && tag.is_none_or(|tag| among(tags, tag))
            && among(&fit.values, value)
            && fit.required.iter().all(|name| members.contains_key(name))
            && fit.constants.iter().all(|(name, one)| member(name).is_none_or(|v| is(one, v)))
    })
}

fn kind(value: &str) -> JsonKind {
    match value.bytes().next() {
        Some(b'"') => JsonKind::String,
        Some(b'[') => JsonKind::Array,
        Some(b'{') => JsonKind::Object,
        Some(b't' | b'f') => JsonKind::Boolean,
        _ if value.contains(['.', 'e', 'E']) => JsonKind::Number,
        _ => JsonKind::Integer,
    }
}

/// An example of such a type names a file, which no JSON can stand for.
pub fn holds_file(model: &Model, ty: &Type) -> bool {
    let is_file = |ty: &Type| match ty.non_null() {
        Type::List(item) => *item.non_null() == Type::File,
        ty => *ty == Type::File,
    };
    model.as_struct(ty).is_some_and(|object| object.fields.iter().any(|field| is_file(&field.ty)))
}
