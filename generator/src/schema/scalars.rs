//! Strings, numbers, booleans, constants and enums.

use std::collections::HashSet;

use super::flat::Flat;
use super::{Hint, Types};
use crate::document::{Document, Node, Value, json_number};
use crate::model::{
    Enum, IntegerFormat, JsonKind, Literal, Member, Name, Shape, StringFormat, Type,
};
use crate::names::{Scope, identifier};
use crate::vendor;

/// One allowed value, with what the document calls it.
pub(super) struct Listed {
    pub value: Literal,
    pub label: Option<String>,
    pub description: Option<String>,
}

/// A scalar as a value of the declared kinds, since YAML leaves `enum: [1.0, 2.0]` unquoted.
pub(crate) fn literal(node: &Node, kinds: &[JsonKind]) -> Option<Literal> {
    let text = node.as_text()?;
    let number = || {
        let digits = json_number(text)?;
        Some(digits.parse().map_or(Literal::Number(digits), Literal::Integer))
    };
    let string = || Literal::String(text.to_owned());
    Some(match (&node.value, kinds) {
        (_, [JsonKind::String]) => string(),
        (Value::Number(_), _) | (_, [JsonKind::Integer | JsonKind::Number]) => {
            number().unwrap_or_else(string)
        }
        (Value::Bool(_), _) | (_, [JsonKind::Boolean]) => {
            node.as_bool().map_or_else(string, Literal::Boolean)
        }
        _ => string(),
    })
}

/// The values of one kind that a schema lists.
pub(super) fn listed(document: &Document<'_>, flat: &Flat<'_>, kind: JsonKind) -> Vec<Listed> {
    let Some((schema, values)) = flat.enumeration() else { return Vec::new() };
    let kinds = flat.declared_kinds();
    let nth = |keywords: [&str; 2], at: usize, value: &Node| {
        let holder = keywords.iter().find_map(|keyword| schema.get(keyword))?;
        let entry = holder.items().get(at).or_else(|| holder.get(value.as_text()?))?;
        Some(entry.as_text()?.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let all = values.iter().enumerate().filter_map(|(at, node)| {
        let (label, description) = vendor::member(document, schema, at, node.as_text()?);
        Some(Listed {
            value: literal(node, &kinds)?,
            label: label
                .map(str::to_owned)
                .or_else(|| nth(["x-enum-varnames", "x-enumNames"], at, node)),
            description: (description.map(str::to_owned))
                .or_else(|| nth(["x-enum-descriptions", "x-enumDescriptions"], at, node)),
        })
    });
    all.filter(|one| {
        one.value.kind() == kind
            || (kind, one.value.kind()) == (JsonKind::Number, JsonKind::Integer)
    })
    .collect()
}

impl<'d> Types<'d> {
    pub(super) fn scalar(&mut self, flat: &Flat<'d>, kind: JsonKind, hint: &Hint) -> Type {
        match listed(self.document, flat, kind) {
            values if values.is_empty() => plain(flat, kind),
            values => self.enumerated(values, kind, &flat.nodes().collect::<Vec<_>>(), hint),
        }
    }

    /// A constant for one value, and an enum for more.
    pub(super) fn enumerated(
        &mut self,
        mut values: Vec<Listed>,
        kind: JsonKind,
        parts: &[&'d Node],
        hint: &Hint,
    ) -> Type {
        let mut seen = HashSet::new();
        values.retain(|one| seen.insert(one.value.clone()));
        match values.as_slice() {
            [only] => Type::Const(only.value.clone()),
            _ if kind == JsonKind::Boolean => Type::Boolean,
            _ => self.define_enum(values, kind, parts, hint),
        }
    }

    pub(super) fn define_enum(
        &mut self,
        values: Vec<Listed>,
        kind: JsonKind,
        parts: &[&'d Node],
        hint: &Hint,
    ) -> Type {
        let texts: Vec<_> = values.iter().map(|one| one.value.to_string()).collect();
        // Protocol buffers repeat the enum's name in each value.
        let prefix = texts[0]
            .strip_suffix("UNSPECIFIED")
            .filter(|prefix| prefix.ends_with('_'))
            .unwrap_or_default();
        let signed: HashSet<_> = texts
            .iter()
            .filter(|text| text.contains('+'))
            .map(|text| text.replace('+', "-"))
            .collect();
        let wanted = values.iter().zip(&texts).map(|(one, text)| {
            let name = match (&one.label, &one.value) {
                (Some(label), _) => identifier(label, "value"),
                (None, Literal::Number(_)) => identifier(&text.replace('.', " point "), "value"),
                _ if signed.contains(text) => identifier(&text.replace('-', " minus "), "value"),
                _ => identifier(text.strip_prefix(prefix).unwrap_or(text), "value"),
            };
            (name, text.as_str())
        });
        let names = Scope::default().claim_all(wanted.collect());
        let member = |(one, name): (Listed, Name)| {
            let value = match one.value {
                Literal::Integer(value) if kind == JsonKind::Number => {
                    Literal::Number(value.to_string())
                }
                value => value,
            };
            Member { name, value, description: one.description }
        };
        let members = values.into_iter().zip(names).map(member).collect();
        Type::Named(self.define(Shape::Enum(Enum { kind, members }), parts, hint))
    }
}

/// The type of a scalar that lists no values. Bytes are `File` until the types are finished.
pub(super) fn plain(flat: &Flat<'_>, kind: JsonKind) -> Type {
    let text = |keyword| flat.get(keyword).and_then(Node::as_text);
    let format = text("format").unwrap_or_default();
    let holds_bytes = text("contentMediaType")
        .is_some_and(|media| !media.contains("json") && !media.starts_with("text/"));
    match (kind, format) {
        (JsonKind::Boolean, _) => Type::Boolean,
        (JsonKind::Integer, _) | (JsonKind::Number, "int32" | "int64" | "uint32" | "uint64") => {
            Type::Integer(integer(flat, format))
        }
        (JsonKind::Number, "decimal" | "decimal128" | "big-decimal" | "bigint") => Type::Decimal,
        (JsonKind::Number, _) => Type::Number,
        (_, "date") => Type::String(StringFormat::Date),
        (_, "date-time") => Type::String(StringFormat::DateTime),
        (_, "uuid") => Type::String(StringFormat::Uuid),
        (_, "byte" | "bytes" | "base64") => Type::String(StringFormat::Base64),
        _ if text("contentEncoding") == Some("base64") => Type::String(StringFormat::Base64),
        _ if format == "binary"
            || text("type") == Some("file")
            || text("contentEncoding") == Some("binary")
            || holds_bytes =>
        {
            Type::File
        }
        _ => Type::STRING,
    }
}

fn integer(flat: &Flat<'_>, format: &str) -> IntegerFormat {
    // As doubles, because documents often hold 64-bit limits that have been rounded to them.
    let bound = |keywords: [&str; 2]| {
        keywords.iter().find_map(|keyword| flat.get(keyword)?.as_text()?.parse::<f64>().ok())
    };
    let least = bound(["minimum", "exclusiveMinimum"]);
    let most = bound(["maximum", "exclusiveMaximum"]);
    let (low, high) = (least.unwrap_or(0.0), most.unwrap_or(0.0));
    let unsigned = format.starts_with("uint") || least.is_some_and(|least| least >= 0.0);
    let fits_32 = low >= f64::from(i32::MIN) && high <= f64::from(i32::MAX);
    let is_wide = format.contains("64") || ["long", "snowflake", "uint"].contains(&format);
    let is_bounded = most.is_some() && (unsigned || least.is_some());
    let fits_53 = low.abs().max(high.abs()) <= 2f64.powi(53) && (is_bounded || !is_wide);
    match format {
        "bigint" | "int128" | "uint128" => IntegerFormat::Big,
        _ if low < i64::MIN as f64 || high > u64::MAX as f64 => IntegerFormat::Big,
        _ if high > i64::MAX as f64 && unsigned => IntegerFormat::U64,
        _ if high > i64::MAX as f64 => IntegerFormat::Big,
        "uint64" | "uint" if fits_53 => IntegerFormat::U53,
        "uint64" | "uint" => IntegerFormat::U64,
        "int8" | "int16" | "int32" | "uint8" | "uint16" if fits_32 => IntegerFormat::I32,
        _ if fits_53 => IntegerFormat::I53,
        _ => IntegerFormat::I64,
    }
}
