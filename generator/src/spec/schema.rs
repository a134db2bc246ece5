//! A JSON Schema, in one form for every dialect.

use indexmap::IndexMap;
use serde_json::Value;

use crate::values::Limits;

/// An index into [`Declarations::schemas`](super::Declarations::schemas).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SchemaId(pub usize);

impl SchemaId {
    /// Every value fits it.
    pub const ANYTHING: Self = Self(0);
    /// No value fits it.
    pub const NOTHING: Self = Self(1);
}

/// A value of the keyword `type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names are JSON Schema's")]
pub enum Kind {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

/// The keywords of one schema.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the names are JSON Schema's")]
pub struct Schema {
    /// Its key among the document's schemas.
    pub name: Option<String>,
    pub reference: Option<SchemaId>,
    /// Before OpenAPI 3.1, a constraint beside `$ref` binds nobody.
    pub only_refers: bool,
    /// Empty if any is allowed.
    pub types: Vec<Kind>,
    /// Null fits, whatever the other keywords say.
    pub nullable: bool,
    /// From `enum` or `const`. Empty if any is allowed.
    pub values: Vec<Value>,
    pub limits: Limits,

    pub items: Option<SchemaId>,
    pub prefix_items: Vec<SchemaId>,
    pub min_items: Option<usize>,
    pub max_items: Option<usize>,
    pub unique_items: bool,
    pub contains: Option<SchemaId>,
    pub min_contains: Option<usize>,
    pub max_contains: Option<usize>,
    pub unevaluated_items: Option<SchemaId>,

    pub properties: Vec<(String, SchemaId)>,
    pub required: Vec<String>,
    pub additional_properties: Option<SchemaId>,
    pub pattern_properties: Vec<(String, SchemaId)>,
    pub property_names: Option<SchemaId>,
    pub min_properties: Option<usize>,
    pub max_properties: Option<usize>,
    /// From `dependentSchemas`, `dependentRequired` and `dependencies`.
    pub dependents: Vec<(String, SchemaId)>,
    pub unevaluated_properties: Option<SchemaId>,

    pub all_of: Vec<SchemaId>,
    pub any_of: Vec<SchemaId>,
    pub one_of: Vec<SchemaId>,
    pub not: Option<SchemaId>,
    pub condition: Option<Box<Condition>>,
    pub discriminator: Option<Box<Discriminator>>,

    pub read_only: bool,
    pub write_only: bool,
    pub default: Option<Value>,
    pub examples: Vec<Value>,
}

/// `if`, `then` and `else`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names are JSON Schema's")]
pub struct Condition {
    pub test: SchemaId,
    pub then: SchemaId,
    pub otherwise: SchemaId,
}

/// The member that tells a union's branches, or a base's subtypes, apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Discriminator {
    /// The member's name.
    pub property: String,
    /// The schema for each value that the document maps.
    pub mapping: IndexMap<String, SchemaId>,
    /// The schemas that extend this one.
    pub subtypes: Vec<SchemaId>,
}

impl Schema {
    /// The schemas that every value of this one also fits.
    pub fn bases(&self) -> impl Iterator<Item = SchemaId> {
        self.reference.into_iter().chain(self.all_of.iter().copied())
    }

    /// The branches of `oneOf` and `anyOf`.
    pub fn branches(&self) -> impl Iterator<Item = SchemaId> {
        self.one_of.iter().chain(&self.any_of).copied()
    }

    /// The schema of a declared member.
    pub fn property(&self, name: &str) -> Option<SchemaId> {
        self.properties.iter().find(|(own, _)| own == name).map(|(_, id)| *id)
    }
}
