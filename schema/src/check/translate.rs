//! Writes a schema as plain JSON Schema, for one direction and one reading.

use serde_json::{Map, Value, json};
use surefoot_generator::values::{Limits, Pattern};

use super::{Reading, formats};
use crate::walk::Schemas;
use crate::{Direction, Kind, Schema, SchemaId};

/// A schema that is nested deeper becomes a unit of its own, to bound the stack.
const MAX_DEPTH: usize = 6;
/// The later draft has more keywords, and takes several times as long to compile.
const DRAFT_7: &str = "http://json-schema.org/draft-07/schema";
const DRAFT_2019: &str = "https://json-schema.org/draft/2019-09/schema";

/// What the validator takes as one document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Unit {
    pub id: SchemaId,
    pub direction: Direction,
    pub reading: Reading,
}

impl Unit {
    pub fn url(self) -> String {
        format!("schema:/{:?}/{:?}/{}", self.direction, self.reading, self.id.0)
    }

    /// The unit that a URL is in.
    pub fn at(url: &str) -> Option<Self> {
        let mut steps = url.strip_prefix("schema:/")?.split(['/', '#']);
        Some(Self {
            direction: if steps.next()? == "Reply" { Direction::Reply } else { Direction::Request },
            reading: if steps.next()? == "Exact" { Reading::Exact } else { Reading::Fair },
            id: SchemaId(steps.next()?.parse().ok()?),
        })
    }
}

/// The unit's document, and the units that it refers to.
pub(super) fn translate(schemas: &Schemas, unit: Unit) -> (Value, Vec<Unit>) {
    let mut writer = Writer { schemas, unit, needed: Vec::new(), draft: DRAFT_7, depth: 0 };
    let schema = writer.schema(unit.id, &[]);
    (json!({"$schema": writer.draft, "allOf": [schema]}), writer.needed)
}

struct Writer<'a> {
    schemas: &'a Schemas,
    unit: Unit,
    needed: Vec<Unit>,
    draft: &'static str,
    depth: usize,
}

#[derive(Default)]
struct Keywords {
    members: Map<String, Value>,
    all_of: Vec<Value>,
}

impl Keywords {
    fn set(&mut self, keyword: &str, value: Option<impl Into<Value>>) {
        self.members.extend(value.map(|value| (keyword.to_owned(), value.into())));
    }

    fn list(&mut self, keyword: &str, items: Vec<Value>) {
        self.set(keyword, Some(items).filter(|items| !items.is_empty()));
    }

    fn map(&mut self, keyword: &str, members: Map<String, Value>) {
        self.set(keyword, Some(members).filter(|members| !members.is_empty()));
    }

    fn finish(mut self) -> Value {
        let all_of = std::mem::take(&mut self.all_of);
        self.list("allOf", all_of);
        self.members.into()
    }
}

impl<'a> Writer<'a> {
    fn refer(&mut self, id: SchemaId) -> Value {
        let unit = Unit { id, ..self.unit };
        self.needed.push(unit);
        json!({"$ref": unit.url()})
    }

    fn inner(&mut self, id: SchemaId) -> Value {
        self.beside(id, &[])
    }

    /// A schema for the same value as the one round it, in which the members `absent` are not sent.
    fn beside(&mut self, id: SchemaId, absent: &[&'a str]) -> Value {
        if self.depth >= MAX_DEPTH {
            return self.refer(id);
        }
        self.depth += 1;
        let schema = self.schema(id, absent);
        self.depth -= 1;
        schema
    }

    fn schema(&mut self, id: SchemaId, absent: &[&'a str]) -> Value {
        if let SchemaId::ANYTHING | SchemaId::NOTHING = id {
            return (id == SchemaId::ANYTHING).into();
        }
        let (schemas, direction) = (self.schemas, self.unit.direction);
        let schema = &schemas[id];
        let mut keywords = Keywords::default();
        keywords.all_of.extend(schema.reference.map(|target| self.refer(target)));
        if !schema.only_refers || self.unit.reading == Reading::Exact {
            let parts = schemas.parts(&[id]);
            let declared = parts.iter().flat_map(|part| &schemas[*part].properties);
            let own = declared.filter(|(_, member)| schemas.is_absent(*member, direction));
            let absent: Vec<_> = own.map(|(name, _)| &**name).chain(absent.to_vec()).collect();
            keywords.list("type", schema.types.iter().map(|kind| name_of(*kind).into()).collect());
            keywords.list("enum", schema.values.clone());
            self.limits(&schema.limits, &mut keywords);
            self.array(schema, &mut keywords);
            self.object(schema, &absent, &mut keywords);
            self.combinations(schema, &absent, &mut keywords);
        }
        let written = match (keywords.members.is_empty(), keywords.all_of.len()) {
            (true, 1) => keywords.all_of.remove(0),
            _ => keywords.finish(),
        };
        let nullable = schemas.parts(&[id]).into_iter().any(|part| schemas[part].nullable);
        let says_more = schema.nullable || written.get("$ref").is_none();
        if nullable && says_more {
            json!({"if": {"type": "null"}, "else": written})
        } else {
            written
        }
    }

    fn limits(&self, limits: &Limits, keywords: &mut Keywords) {
        let format = limits.format.as_deref();
        keywords.set("format", format.filter(|it| formats::is_judged(it, self.unit.reading)));
        let pattern = limits.patterns.first().and_then(|source| Pattern::of(source));
        keywords.set("pattern", pattern.as_deref().map(Pattern::as_str));
        keywords.set("minLength", limits.min_length);
        keywords.set("maxLength", limits.max_length);
        for (bound, inclusive, exclusive) in [
            (limits.minimum, "minimum", "exclusiveMinimum"),
            (limits.maximum, "maximum", "exclusiveMaximum"),
        ] {
            if let Some(bound) = bound {
                keywords
                    .set(if bound.exclusive { exclusive } else { inclusive }, Some(bound.value));
            }
        }
        let is_binary = |step: &f64| (step * 1024.0).fract() == 0.0;
        keywords.set("multipleOf", limits.multiple_of.filter(is_binary));
        let decimal = limits.multiple_of.and_then(formats::for_step);
        keywords.all_of.extend(decimal.map(|format| json!({"format": format})));
    }

    fn array(&mut self, schema: &Schema, keywords: &mut Keywords) {
        let rest = if schema.prefix_items.is_empty() { "items" } else { "additionalItems" };
        keywords.list("items", schema.prefix_items.iter().map(|id| self.inner(*id)).collect());
        keywords.set(rest, schema.items.map(|id| self.inner(id)));
        keywords.set("minItems", schema.min_items);
        keywords.set("maxItems", schema.max_items);
        keywords.set("uniqueItems", schema.unique_items.then_some(true));
        keywords.set("contains", schema.contains.map(|id| self.inner(id)));
        keywords.set("minContains", schema.min_contains);
        keywords.set("maxContains", schema.max_contains);
        keywords.set("unevaluatedItems", schema.unevaluated_items.map(|id| self.inner(id)));
        if schema.min_contains.or(schema.max_contains).is_some()
            || schema.unevaluated_items.is_some()
        {
            self.draft = DRAFT_2019;
        }
    }

    fn object(&mut self, schema: &Schema, absent: &[&'a str], keywords: &mut Keywords) {
        // Servers ignore a `readOnly` member, so that a client can send back what it read.
        let refuses =
            self.unit.direction == Direction::Reply || self.unit.reading == Reading::Exact;
        let properties = schema.properties.iter().map(|(name, id)| {
            let is_absent = absent.contains(&&**name);
            (name.clone(), if is_absent { (!refuses).into() } else { self.inner(*id) })
        });
        keywords.map("properties", properties.collect());
        let required = schema.required.iter().filter(|name| !absent.contains(&name.as_str()));
        keywords.list("required", required.map(|name| name.as_str().into()).collect());
        let patterns = schema.pattern_properties.iter().filter_map(|(source, id)| {
            Some((Pattern::of(source)?.as_str().to_owned(), self.inner(*id)))
        });
        let patterns: Map<_, _> = patterns.collect();
        // If a pattern cannot be judged, nor can it be told which members are additional.
        if patterns.len() == schema.pattern_properties.len() {
            let others = schema.additional_properties.map(|id| self.inner(id));
            keywords.set("additionalProperties", others);
        }
        keywords.map("patternProperties", patterns);
        keywords.set("propertyNames", schema.property_names.map(|id| self.inner(id)));
        keywords.set("minProperties", schema.min_properties);
        keywords.set("maxProperties", schema.max_properties);
        for (name, id) in &schema.dependents {
            keywords.all_of.push(json!({"dependencies": {name: self.beside(*id, absent)}}));
        }
        if let Some(id) = schema.unevaluated_properties {
            keywords.set("unevaluatedProperties", Some(self.inner(id)));
            self.draft = DRAFT_2019;
        }
    }

    fn combinations(&mut self, schema: &Schema, absent: &[&'a str], keywords: &mut Keywords) {
        let mut each = |ids: &[SchemaId]| -> Vec<_> {
            ids.iter().map(|id| self.beside(*id, absent)).collect()
        };
        keywords.all_of.append(&mut each(&schema.all_of));
        keywords.list("anyOf", each(&schema.any_of));
        let one_of = each(&schema.one_of);
        // Documents say `oneOf` of types that overlap, and mean it only of rules such as `required`.
        let is_rule = |id: &SchemaId| {
            let branch = &self.schemas[*id];
            !branch.required.is_empty()
                && branch.properties.is_empty()
                && branch.bases().count() == 0
        };
        if self.unit.reading == Reading::Exact || schema.one_of.iter().all(is_rule) {
            keywords.list("oneOf", one_of);
        } else {
            keywords.all_of.push(json!({"anyOf": one_of}));
        }
        keywords.set("not", schema.not.map(|id| self.inner(id)));
        if let Some(condition) = &schema.condition {
            keywords.set("if", Some(self.inner(condition.test)));
            keywords.set("then", Some(self.beside(condition.then, absent)));
            keywords.set("else", Some(self.beside(condition.otherwise, absent)));
        }
        let Some(discriminator) = &schema.discriminator else { return };
        let property = &discriminator.property;
        for (tag, target) in &discriminator.mapping {
            if schema.branches().any(|branch| self.schemas[branch].reference == Some(*target)) {
                let test = json!({
                    "type": "object",
                    "required": [property],
                    "properties": {property: {"const": tag}},
                });
                keywords.all_of.push(json!({"if": test, "then": self.refer(*target)}));
            }
        }
    }
}

fn name_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Null => "null",
        Kind::Boolean => "boolean",
        Kind::Integer => "integer",
        Kind::Number => "number",
        Kind::String => "string",
        Kind::Array => "array",
        Kind::Object => "object",
    }
}
