//! Reads schemas of any dialect, and forgives the slips that the types forgive.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Condition, Discriminator, Kind, Schema, SchemaId};
use crate::document::{self, Document, Node, NodeId};
use crate::model::JsonKind;
use crate::operations::examples_of;
use crate::schema::{Types, kind_named, literal, property_of, type_names};
use crate::values::Limits;

pub(crate) struct Reader<'d> {
    document: &'d Document<'d>,
    /// From OpenAPI 3.1, the keywords beside `$ref` apply.
    keeps_siblings: bool,
    schemas: Vec<Schema>,
    ids: HashMap<NodeId, SchemaId>,
    /// Those that have an id, and are yet to be read.
    waiting: Vec<(SchemaId, &'d Node)>,
    named: HashMap<&'d str, &'d Node>,
    /// For a base, the named schemas that have it in their `allOf`.
    subtypes: HashMap<NodeId, Vec<&'d Node>>,
}

impl<'d> Reader<'d> {
    pub fn new(document: &'d Document<'d>) -> Self {
        let mut subtypes: HashMap<_, Vec<_>> = HashMap::new();
        for (_, schema) in Types::declared(document) {
            for base in schema.list("allOf").iter().filter_map(|base| document.step(base)) {
                subtypes.entry(base.node.id()).or_default().push(schema);
            }
        }
        let version = document.root.text("openapi").unwrap_or("3.0").trim();
        let nothing = Schema { not: Some(SchemaId::ANYTHING), ..Schema::default() };
        Self {
            document,
            keeps_siblings: version.starts_with("3.1") || version.starts_with("3.2"),
            schemas: vec![Schema::default(), nothing],
            ids: HashMap::new(),
            waiting: Vec::new(),
            named: Types::declared(document).collect(),
            subtypes,
        }
    }

    pub fn id(&mut self, node: &'d Node) -> SchemaId {
        if !node.is_map() {
            let refuses = node.as_bool() == Some(false);
            return if refuses { SchemaId::NOTHING } else { SchemaId::ANYTHING };
        }
        if let Some(id) = self.ids.get(&node.id()) {
            return *id;
        }
        let id = self.add(Schema::default());
        self.ids.insert(node.id(), id);
        self.waiting.push((id, node));
        id
    }

    /// Adds a schema that the document only implies.
    pub fn add(&mut self, schema: Schema) -> SchemaId {
        self.schemas.push(schema);
        SchemaId(self.schemas.len() - 1)
    }

    pub fn finish(mut self) -> Vec<Schema> {
        while let Some((id, node)) = self.waiting.pop() {
            self.schemas[id.0] = self.read(node);
        }
        for (name, node) in Types::declared(self.document) {
            if let Some(id) = self.ids.get(&node.id()) {
                self.schemas[id.0].name = Some(name.to_owned());
            }
        }
        self.part_bases_from_their_unions();
        self.schemas
    }

    fn read(&mut self, node: &'d Node) -> Schema {
        let count = |key| node.number(key).filter(|count| *count >= 0.0).map(|it| it as usize);
        let reference = self.document.step(node).map(|target| self.id(target.node));
        let tuple = !node.list("items").is_empty();
        let mut schema = Schema {
            name: None,
            reference,
            only_refers: reference.is_some() && !self.keeps_siblings,
            types: types(node),
            nullable: node.flag("nullable") || node.flag("x-nullable"),
            values: values(node),
            limits: Limits::read(node),
            items: self.one(node, if tuple { "additionalItems" } else { "items" }),
            prefix_items: self.list(node, if tuple { "items" } else { "prefixItems" }),
            min_items: count("minItems"),
            max_items: count("maxItems"),
            unique_items: node.flag("uniqueItems"),
            contains: self.one(node, "contains"),
            min_contains: count("minContains"),
            max_contains: count("maxContains"),
            unevaluated_items: self.one(node, "unevaluatedItems"),
            properties: self.map(node, "properties"),
            required: names(node.list("required")),
            additional_properties: self.one(node, "additionalProperties"),
            pattern_properties: self.map(node, "patternProperties"),
            property_names: self.one(node, "propertyNames"),
            min_properties: count("minProperties"),
            max_properties: count("maxProperties"),
            dependents: self.dependents(node),
            unevaluated_properties: self.one(node, "unevaluatedProperties"),
            all_of: self.list(node, "allOf"),
            any_of: self.list(node, "anyOf"),
            one_of: self.list(node, "oneOf"),
            not: self.one(node, "not"),
            condition: self.condition(node),
            discriminator: self.discriminator(node),
            read_only: node.flag("readOnly"),
            write_only: node.flag("writeOnly"),
            default: node.get("default").map(Node::to_serde),
            examples: examples_of(self.document, node).into_iter().map(Node::to_serde).collect(),
        };
        // An `enum` of scalars beside `type: array` is meant for the items.
        let is_scalar = |value: &Value| !value.is_array() && !value.is_null();
        if schema.types == [Kind::Array] && schema.values.iter().any(is_scalar) {
            let values = std::mem::take(&mut schema.values);
            let all_of = schema.items.into_iter().collect();
            schema.items = Some(self.add(Schema { values, all_of, ..Schema::default() }));
        }
        schema
    }

    fn one(&mut self, node: &'d Node, key: &str) -> Option<SchemaId> {
        node.get(key).map(|child| self.id(child))
    }

    fn list(&mut self, node: &'d Node, key: &str) -> Vec<SchemaId> {
        node.list(key).iter().map(|child| self.id(child)).collect()
    }

    fn map(&mut self, node: &'d Node, key: &str) -> Vec<(String, SchemaId)> {
        node.entries(key).map(|(name, child)| (name.to_owned(), self.id(child))).collect()
    }

    fn dependents(&mut self, node: &'d Node) -> Vec<(String, SchemaId)> {
        let keys = ["dependentSchemas", "dependentRequired", "dependencies"];
        let dependent = |(name, child): (&str, &'d Node)| {
            let id = match child.items() {
                [] => self.id(child),
                listed => self.add(Schema { required: names(listed), ..Schema::default() }),
            };
            (name.to_owned(), id)
        };
        keys.into_iter().flat_map(|key| node.entries(key)).map(dependent).collect()
    }

    fn condition(&mut self, node: &'d Node) -> Option<Box<Condition>> {
        Some(Box::new(Condition {
            test: self.one(node, "if")?,
            then: self.one(node, "then").unwrap_or(SchemaId::ANYTHING),
            otherwise: self.one(node, "else").unwrap_or(SchemaId::ANYTHING),
        }))
    }

    fn discriminator(&mut self, node: &'d Node) -> Option<Box<Discriminator>> {
        let declared = node.get("discriminator")?;
        let property = property_of(declared)?.to_owned();
        let subtypes = self.subtypes.get(&node.id()).cloned().unwrap_or_default();
        let mapped = declared.entries("mapping").filter_map(|(tag, written)| {
            let by_name = self.named.get(written.as_text()?).copied();
            Some((tag, by_name.or_else(|| Some(self.document.resolve(written)?.node))?))
        });
        // Swagger 2.0 has no `mapping`, so there a subtype states its own tag.
        let stated = subtypes.iter().filter_map(|&subtype| {
            let tag = subtype.text("x-ms-discriminator-value");
            Some((tag.or(subtype.text("x-discriminator-value"))?, subtype))
        });
        let mapping: Vec<_> = mapped.chain(stated).collect();
        Some(Box::new(Discriminator {
            property,
            mapping: mapping.into_iter().map(|(tag, it)| (tag.to_owned(), self.id(it))).collect(),
            subtypes: subtypes.into_iter().map(|subtype| self.id(subtype)).collect(),
        }))
    }

    /// Documents often have a subtype extend a base whose `oneOf` lists that subtype. Read to the
    /// letter that never ends, so such a subtype gets the base without its union.
    fn part_bases_from_their_unions(&mut self) {
        for at in 0..self.schemas.len() {
            for index in 0..self.schemas[at].all_of.len() {
                let base = self.target(self.schemas[at].all_of[index]);
                let base = &self.schemas[base.0];
                if base.branches().any(|branch| self.target(branch) == SchemaId(at)) {
                    let bare = Schema { one_of: Vec::new(), any_of: Vec::new(), ..base.clone() };
                    self.schemas[at].all_of[index] = self.add(bare);
                }
            }
        }
    }

    fn target(&self, id: SchemaId) -> SchemaId {
        let chain = std::iter::successors(Some(id), |id| self.schemas[id.0].reference);
        chain.take(document::MAX_DEPTH).last().unwrap_or(id)
    }
}

fn names(listed: &[Node]) -> Vec<String> {
    let mut seen = HashSet::new();
    let names = listed.iter().filter_map(Node::as_text);
    names.filter(|name| seen.insert(*name)).map(str::to_owned).collect()
}

fn types(node: &Node) -> Vec<Kind> {
    let kind = |name| match kind_named(name) {
        Some(JsonKind::Boolean) => Some(Kind::Boolean),
        Some(JsonKind::Integer) => Some(Kind::Integer),
        Some(JsonKind::Number) => Some(Kind::Number),
        Some(JsonKind::String) => Some(Kind::String),
        Some(JsonKind::Array) => Some(Kind::Array),
        Some(JsonKind::Object) => Some(Kind::Object),
        None => (name == "null").then_some(Kind::Null),
    };
    // A type that nobody knows may stand for anything.
    let mut kinds = type_names(node).map(kind).collect::<Option<Vec<_>>>().unwrap_or_default();
    kinds.sort();
    kinds.dedup();
    kinds
}

/// The allowed values, as the declared type would have them, since YAML leaves text unquoted.
fn values(node: &Node) -> Vec<Value> {
    let kinds: Vec<_> = type_names(node).filter_map(kind_named).collect();
    let value = |node: &Node| {
        let typed = literal(node, &kinds).map(|value| value.to_json());
        typed.and_then(|it| serde_json::from_str(it.as_str()).ok()).unwrap_or(node.to_serde())
    };
    let listed = node.get("const").map_or_else(|| node.list("enum"), std::slice::from_ref);
    let mut seen = HashSet::new();
    listed.iter().map(value).filter(|value: &Value| seen.insert(value.to_string())).collect()
}
