//! Fills a path template and writes the query string.

use percent_encoding::percent_decode_str;

use super::arguments::{Bound, missing};
use super::escape::Escape;
use super::styles::{self, Field};
use super::{form, format_1};
use crate::contract::{Location, Operation, Style};
use crate::util::invalid::Invalid;
use crate::wire::json::Node;

pub(super) fn target(operation: &Operation, bound: &[Bound]) -> Result<String, Invalid> {
    let (path, fixed_query) = operation.path.split_once('?').unwrap_or((&operation.path, ""));
    let mut target = expand(path, operation, bound, false)?;
    let mut separator = '?';
    let mut add = |text: &str| {
        if !text.is_empty() {
            target.push(std::mem::replace(&mut separator, '&'));
            target.push_str(text);
        }
    };
    add(&expand(fixed_query, operation, bound, true)?);
    for Bound { parameter, value } in bound {
        let escape = match (parameter.allow_reserved, operation.format) {
            (true, 1) => Escape::Value,
            (true, _) => Escape::ReservedInQuery,
            (false, _) => Escape::Component,
        };
        let field = Field::of(parameter, escape).in_format(operation.format);
        match parameter.location {
            Location::Query => add(&styles::query(&field.pairs(value)?)),
            Location::Querystring => add(&match (field.style, field.node(value)?) {
                (Style::Json, _) => Escape::Component.apply(value.get()),
                (Style::Text, Node::Text(text)) => Escape::Component.apply(&text),
                (_, Node::Object(members)) if operation.format == 1 => {
                    format_1::form(&members, None, Escape::Component)?
                }
                (_, Node::Object(members)) => form::encode(&members, Some(&parameter.fields))?,
                (_, Node::Text(written)) => written.into_owned(),
                _ => return Err(field.refuse("must be an object, or a query string as text")),
            }),
            _ => {}
        }
    }
    Ok(target)
}

fn expand(
    template: &str,
    operation: &Operation,
    bound: &[Bound],
    in_query: bool,
) -> Result<String, Invalid> {
    let mut expanded = String::with_capacity(template.len() + 32);
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('{')
        && let Some((name, after)) = after.split_once('}')
    {
        expanded.push_str(before);
        rest = after;
        let is_named =
            |b: &&Bound| b.parameter.location == Location::Path && b.parameter.name == name;
        match bound.iter().rfind(is_named) {
            Some(bound) => expanded.push_str(&segments(bound, in_query)?),
            // Braces in a query that a caller wrote out are only text.
            None if in_query => expanded.extend(["{", name, "}"]),
            None => return Err(missing(operation, name, Location::Path)),
        }
    }
    expanded.push_str(rest);
    Ok(expanded)
}

/// An empty or dot segment would address another resource, such as the whole collection.
fn segments(Bound { parameter, value }: &Bound, in_query: bool) -> Result<String, Invalid> {
    let escape = match (parameter.allow_reserved && !in_query, parameter.allow_escapes) {
        (true, true) => Escape::ReservedInPath,
        (true, false) => Escape::Segments,
        (false, _) => Escape::Component,
    };
    let field = Field::of(parameter, escape);
    let text = field.joined(value)?.unwrap_or_default();
    // Many servers decode a path before they resolve it.
    let decoded = match escape {
        Escape::ReservedInPath => percent_decode_str(&text).decode_utf8_lossy(),
        _ => text.as_str().into(),
    };
    let is_dots = |segment| matches!(segment, "." | "..");
    if text.split('/').any(str::is_empty) || decoded.split(['/', '\\']).any(is_dots) {
        return Err(field.refuse("is a path segment, so it cannot be empty, `.` or `..`"));
    }
    Ok(text)
}
