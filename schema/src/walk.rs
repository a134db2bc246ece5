//! Finds the way through references, `allOf` and unions.

use std::collections::HashSet;
use std::ops::Index;

use serde_json::Value;
use surefoot_generator::values::Pattern;

use crate::{Direction, Kind, Schema, SchemaId, Spec};

/// The longest chain of schemas that only lead to each other.
const MAX_CHAIN: usize = 64;

pub(crate) struct Schemas(pub Vec<Schema>);

/// A declared member of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property<'a> {
    /// Its name.
    pub name: &'a str,
    /// What its value must fit.
    pub schema: SchemaId,
    /// Whether the schema requires it, and not only a branch of a union.
    pub required: bool,
    /// Whether only replies have it.
    pub read_only: bool,
    /// Whether only requests have it.
    pub write_only: bool,
}

impl Spec {
    /// The schema at a JSON Pointer, such as `/data/0/id`. Of a union, the first branch that has
    /// the place counts.
    pub fn at(&self, schema: SchemaId, pointer: &str) -> Option<SchemaId> {
        let steps = pointer.split('/').skip(1);
        let found = steps.fold(vec![schema], |ids, step| {
            let step = step.replace("~1", "/").replace("~0", "~");
            let possible = self.schemas.possible(&ids);
            let items = step.parse().map(|index| self.schemas.item(&possible, index));
            [items.unwrap_or_default(), self.schemas.member(&possible, &step)].concat()
        });
        found.first().copied()
    }

    /// The members that a schema declares, and then those of its unions' branches.
    pub fn properties(&self, schema: SchemaId) -> Vec<Property<'_>> {
        let certain = self.schemas.parts(&[schema]);
        let all = certain.iter().copied().chain(self.schemas.possible(&[schema]));
        let mut seen = HashSet::new();
        let declared =
            all.flat_map(|id| &self[id].properties).filter(|(name, _)| seen.insert(name));
        let described = declared.map(|(name, id)| Property {
            name,
            schema: *id,
            required: certain.iter().any(|part| self[*part].required.contains(name)),
            read_only: self.schemas.is_absent(*id, Direction::Request),
            write_only: self.schemas.is_absent(*id, Direction::Reply),
        });
        described.collect()
    }

    /// The schema that this one only refers to, wraps or makes nullable, or else itself.
    pub fn resolve(&self, schema: SchemaId) -> SchemaId {
        self.schemas.chain(schema).last().unwrap_or(schema)
    }

    /// The document's name for a schema, or for the one that it stands for.
    pub fn name(&self, schema: SchemaId) -> Option<&str> {
        self.schemas.chain(schema).filter_map(|id| self[id].name.as_deref()).last()
    }

    /// The kinds of value that a schema may allow. Empty if it does not say.
    pub fn kinds(&self, schema: SchemaId) -> Vec<Kind> {
        self.schemas.kinds(&self.schemas.possible(&[schema]))
    }
}

impl Schemas {
    /// A schema, and each that the one before it stands for.
    pub fn chain(&self, id: SchemaId) -> impl Iterator<Item = SchemaId> {
        let inner = |id: &SchemaId| {
            let schema = &self[*id];
            let is_real = |id: &SchemaId| !self.is_null(*id) && !self.only_annotates(*id);
            let mut inner = schema.bases().chain(schema.branches()).filter(is_real);
            let adds = !schema.properties.is_empty() || schema.items.is_some();
            inner.next().filter(|_| inner.next().is_none() && !adds)
        };
        std::iter::successors(Some(id), inner).take(MAX_CHAIN)
    }

    fn only_annotates(&self, id: SchemaId) -> bool {
        let schema = &self[id];
        schema.types.is_empty()
            && schema.properties.is_empty()
            && schema.required.is_empty()
            && schema.values.is_empty()
            && schema.items.is_none()
            && schema.bases().chain(schema.branches()).next().is_none()
    }

    /// Whether null is its only value.
    pub fn is_null(&self, id: SchemaId) -> bool {
        self[id].types == [Kind::Null] || self[id].values == [Value::Null]
    }

    /// These schemas, and all that they extend. The most specific come first.
    pub fn parts(&self, ids: &[SchemaId]) -> Vec<SchemaId> {
        reach(ids, |id| self[id].bases().collect())
    }

    /// The parts, with every branch and subtype that a value might also fit.
    pub fn possible(&self, ids: &[SchemaId]) -> Vec<SchemaId> {
        reach(ids, |id| {
            let schema = &self[id];
            let conditional = schema.condition.iter().flat_map(|it| [it.then, it.otherwise]);
            let subtypes = schema.discriminator.iter().flat_map(|it| it.subtypes.iter().copied());
            let all = schema.bases().chain(schema.branches()).chain(conditional).chain(subtypes);
            all.collect()
        })
    }

    /// What these schemas say of an object's member: its declarations, or else their rules for others.
    pub fn member(&self, ids: &[SchemaId], name: &str) -> Vec<SchemaId> {
        let matching = ids.iter().flat_map(|id| &self[*id].pattern_properties);
        let matching =
            matching.filter(|(it, _)| Pattern::of(it).is_some_and(|it| it.is_match(name)));
        let declared = ids.iter().filter_map(|id| self[*id].property(name));
        let found: Vec<_> = declared.chain(matching.map(|(_, id)| *id)).collect();
        if !found.is_empty() {
            return found;
        }
        let others = ids.iter().filter_map(|id| self[*id].additional_properties);
        others.filter(|id| *id != SchemaId::NOTHING).collect()
    }

    /// What these schemas say of a list's item.
    pub fn item(&self, ids: &[SchemaId], index: usize) -> Vec<SchemaId> {
        let item = |id: &SchemaId| self[*id].prefix_items.get(index).copied().or(self[*id].items);
        ids.iter().filter_map(item).collect()
    }

    /// Every kind that any of these schemas declares or implies.
    pub fn kinds(&self, ids: &[SchemaId]) -> Vec<Kind> {
        let kinds = ids.iter().flat_map(|id| {
            let schema = &self[*id];
            let own = if schema.types.is_empty() { implied(schema) } else { schema.types.clone() };
            own.into_iter().chain(schema.nullable.then_some(Kind::Null))
        });
        let mut kinds: Vec<_> = kinds.collect();
        kinds.sort();
        kinds.dedup();
        kinds
    }

    /// Whether a member with this schema is not sent in that direction.
    pub fn is_absent(&self, id: SchemaId, direction: Direction) -> bool {
        self.parts(&[id]).into_iter().any(|part| match direction {
            Direction::Request => self[part].read_only,
            Direction::Reply => self[part].write_only,
        })
    }
}

impl Index<SchemaId> for Schemas {
    type Output = Schema;

    fn index(&self, id: SchemaId) -> &Schema {
        &self.0[id.0]
    }
}

/// Each schema that `next` leads to, once, and before those that it leads to.
fn reach(ids: &[SchemaId], next: impl Fn(SchemaId) -> Vec<SchemaId>) -> Vec<SchemaId> {
    let (mut reached, mut waiting) = (Vec::new(), ids.iter().rev().copied().collect::<Vec<_>>());
    while let Some(id) = waiting.pop() {
        if !reached.contains(&id) {
            reached.push(id);
            waiting.extend(next(id).into_iter().rev());
        }
    }
    reached
}

/// The kinds that a schema without `type` is about.
fn implied(schema: &Schema) -> Vec<Kind> {
    let limits = &schema.limits;
    let is_object = !schema.properties.is_empty()
        || !schema.required.is_empty()
        || !schema.pattern_properties.is_empty()
        || schema.additional_properties.is_some();
    let kind = match limits.format.as_deref() {
        _ if !schema.values.is_empty() => return schema.values.iter().map(kind_of).collect(),
        _ if is_object => Kind::Object,
        _ if schema.items.is_some() || !schema.prefix_items.is_empty() => Kind::Array,
        Some("int32" | "int64") => Kind::Integer,
        Some("float" | "double") => Kind::Number,
        Some(_) => Kind::String,
        None if limits.minimum.or(limits.maximum).is_some() => Kind::Number,
        None if *limits != Default::default() => Kind::String,
        None => return Vec::new(),
    };
    vec![kind]
}

fn kind_of(value: &Value) -> Kind {
    match value {
        Value::Null => Kind::Null,
        Value::Bool(_) => Kind::Boolean,
        Value::Number(number) if number.is_f64() => Kind::Number,
        Value::Number(_) => Kind::Integer,
        Value::String(_) => Kind::String,
        Value::Array(_) => Kind::Array,
        Value::Object(_) => Kind::Object,
    }
}
