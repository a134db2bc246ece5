//! A schema with its `$ref` and `allOf` followed: all that applies to one value.

use std::collections::HashSet;

use super::Types;
use super::scalars::literal;
use crate::document::{MAX_DEPTH, Node, NodeId, Target, Value};
use crate::model::{Json, JsonKind, Literal};

#[derive(Clone, Default)]
pub(super) struct Flat<'d> {
    pub roots: Vec<&'d Node>,
    /// The most specific last.
    pub parts: Vec<Part<'d>>,
    pub dangling: bool,
    pub loops: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Part<'d> {
    pub node: &'d Node,
    /// The schema, reached by reference, that this is or stands in.
    pub owner: Option<Target<'d>>,
}

impl<'d> Types<'d> {
    pub(super) fn flatten(&self, roots: &[&'d Node]) -> Flat<'d> {
        let mut flat = Flat { roots: roots.to_vec(), ..Flat::default() };
        let mut seen = HashSet::new();
        for &node in roots {
            self.gather(Part { node, owner: None }, &mut flat, &mut seen, 0);
        }
        flat
    }

    fn gather(
        &self,
        part: Part<'d>,
        flat: &mut Flat<'d>,
        seen: &mut HashSet<NodeId>,
        depth: usize,
    ) {
        if depth > MAX_DEPTH {
            return self.report_excess(part.node);
        }
        let leads_on = self.document.refers(part.node) || part.node.has("allOf");
        if (leads_on || depth > 0 || !flat.parts.is_empty()) && !seen.insert(part.node.id()) {
            flat.loops |= !flat.contains(part.node);
            return;
        }
        match self.document.step(part.node) {
            Some(target) => {
                self.gather(Part { node: target.node, owner: Some(target) }, flat, seen, depth + 1)
            }
            None => flat.dangling |= self.document.refers(part.node),
        }
        for node in part.node.list("allOf") {
            self.gather(Part { node, ..part }, flat, seen, depth + 1);
        }
        flat.parts.push(part);
    }

    /// The one schema that gives this one its shape, where the rest only annotate it.
    pub(super) fn only_wraps(&self, schema: &'d Node) -> Option<Target<'d>> {
        if is_significant(schema) || self.is_subtype(schema) {
            return None;
        }
        let inline = schema.list("allOf").iter().map(|node| Target { node, reference: "" });
        let mut inner: Vec<_> = self.document.step(schema).into_iter().chain(inline).collect();
        if inner.len() > 1 || schema.has("type") || schema.has("format") {
            inner.retain(|target| self.flatten(&[target.node]).nodes().any(is_significant));
        }
        inner.pop().filter(|_| inner.is_empty())
    }

    /// The schemas that annotate a value: all that apply, and the other side of an "or null".
    pub(super) fn annotated(&self, roots: &[&'d Node]) -> Vec<&'d Node> {
        let flat = self.flatten(roots);
        let inner = flat.choices().find_map(|(_, branches)| {
            let mut others = branches.iter().filter(|branch| !is_null_type(branch));
            others.next().filter(|_| others.next().is_none())
        });
        let inner = inner.map(|branch| self.flatten(&[branch])).unwrap_or_default();
        inner.nodes().chain(flat.nodes()).collect()
    }
}

/// The description in the most specific of these schemas that has one, which is the last.
pub(crate) fn description_of(schemas: &[&Node]) -> Option<String> {
    schemas.iter().rev().find_map(|schema| schema.prose("description"))
}

/// Likewise for `default`.
pub(crate) fn default_of(schemas: &[&Node]) -> Option<Json> {
    let default = schemas.iter().rev().find_map(|schema| schema.get("default"));
    default.filter(|value| !value.is_null()).map(Node::to_json)
}

/// Whether a schema says more than a plain type does.
pub(super) fn is_significant(schema: &Node) -> bool {
    schema.members().any(|(key, value)| match key {
        "properties"
        | "patternProperties"
        | "additionalProperties"
        | "required"
        | "enum"
        | "oneOf"
        | "anyOf"
        | "prefixItems"
        | "items" => value.children().next().is_some(),
        "const" => true,
        _ => false,
    })
}

fn is_null_type(schema: &Node) -> bool {
    schema.get("type").is_some_and(|name| name.is_null() || name.as_text() == Some("null"))
}

pub(crate) fn type_names(schema: &Node) -> impl Iterator<Item = &str> {
    let declared = schema.get("type").filter(|node| !node.is_map());
    let names = declared.map(|node| {
        if let Value::List(names) = &node.value { names } else { std::slice::from_ref(node) }
    });
    names.into_iter().flatten().map(|name| name.as_text().unwrap_or("null"))
}

pub(crate) fn kind_named(name: &str) -> Option<JsonKind> {
    Some(match name.trim().to_ascii_lowercase().as_str() {
        "string" | "file" => JsonKind::String,
        "integer" | "int" | "long" => JsonKind::Integer,
        "number" | "float" | "double" => JsonKind::Number,
        "boolean" | "bool" => JsonKind::Boolean,
        "array" => JsonKind::Array,
        "object" => JsonKind::Object,
        _ => return None,
    })
}

fn allowed(schema: &Node) -> &[Node] {
    schema.get("const").map_or_else(|| schema.list("enum"), std::slice::from_ref)
}

impl<'d> Flat<'d> {
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = &'d Node> + use<'d, '_> {
        self.parts.iter().map(|part| part.node)
    }

    pub fn contains(&self, node: &Node) -> bool {
        self.nodes().any(|part| part.id() == node.id())
    }

    /// The most specific value of a keyword.
    pub fn get(&self, keyword: &str) -> Option<&'d Node> {
        self.nodes().rev().find_map(|part| part.get(keyword))
    }

    pub fn is_nullable(&self) -> bool {
        self.nodes().any(|part| {
            part.flag("nullable")
                || part.flag("x-nullable")
                || type_names(part).any(|name| name == "null")
                || allowed(part).iter().any(Node::is_null)
        })
    }

    /// Whether null is the only value, as in `type: "null"` or `{ nullable: true, enum: [null] }`.
    pub fn is_only_null(&self) -> bool {
        let only_null = |values: &[Node]| !values.is_empty() && values.iter().all(Node::is_null);
        self.nodes().any(|part| only_null(allowed(part)))
            || (self.is_nullable()
                && self.kinds().is_empty()
                && self.choices().next().is_none()
                && !self.dangling)
    }

    /// Each `oneOf` and `anyOf`, with the schema that holds it.
    pub fn choices(&self) -> impl Iterator<Item = (&'d Node, &'d [Node])> + use<'d, '_> {
        let lists =
            self.nodes().flat_map(|part| [(part, part.list("oneOf")), (part, part.list("anyOf"))]);
        lists.filter(|(_, branches)| !branches.is_empty())
    }

    pub fn property_names(&self) -> impl Iterator<Item = &'d str> + use<'d, '_> {
        self.nodes().flat_map(|part| part.entries("properties")).map(|(name, _)| name)
    }

    /// The kinds that `type` allows. Where parts contradict each other, the most specific wins.
    pub fn declared_kinds(&self) -> Vec<JsonKind> {
        self.nodes().fold(Vec::new(), |so_far, part| {
            let mut own: Vec<_> = type_names(part).filter_map(kind_named).collect();
            own.sort();
            own.dedup();
            let integral =
                |kind: &JsonKind| *kind == JsonKind::Integer && own.contains(&JsonKind::Number);
            let both: Vec<_> = so_far
                .iter()
                .copied()
                .filter(|k| own.is_empty() || own.contains(k) || integral(k))
                .collect();
            if both.is_empty() { own } else { both }
        })
    }

    /// ASP.NET Core writes numbers, but also reads them from strings, and says so in each schema.
    fn is_number_or_its_digits(&self, kinds: &[JsonKind]) -> bool {
        let is_numeric = |kind: &JsonKind| matches!(kind, JsonKind::Integer | JsonKind::Number);
        let pattern = self.get("pattern").and_then(Node::as_text).unwrap_or_default();
        kinds.len() == 2
            && kinds.contains(&JsonKind::String)
            && kinds.iter().any(is_numeric)
            && pattern.starts_with(r"^-?(?:0|[1-9]\d*)")
    }

    /// The kinds of value that are allowed, by `type` or else by what the keywords imply.
    pub fn kinds(&self) -> Vec<JsonKind> {
        let mut kinds = self.declared_kinds();
        if self.is_number_or_its_digits(&kinds) {
            kinds.retain(|kind| *kind != JsonKind::String);
        }
        let mut listed: Vec<_> = self.values().iter().map(Literal::kind).collect();
        if listed.contains(&JsonKind::Number) || kinds == [JsonKind::Number] {
            listed
                .iter_mut()
                .filter(|kind| **kind == JsonKind::Integer)
                .for_each(|kind| *kind = JsonKind::Number);
        }
        // An `enum` beside `type: array` is meant for the items.
        if !listed.is_empty()
            && !kinds.contains(&JsonKind::Array)
            && !kinds.contains(&JsonKind::Object)
        {
            listed.sort();
            listed.dedup();
            return listed;
        }
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| self.get(keyword).is_some());
        if kinds.is_empty() {
            let format = self.get("format").and_then(Node::as_text).unwrap_or_default();
            kinds.extend(match format {
                _ if has(&["properties", "additionalProperties", "patternProperties"]) => {
                    Some(JsonKind::Object)
                }
                _ if has(&["items", "prefixItems"]) => Some(JsonKind::Array),
                "int32" | "int64" => Some(JsonKind::Integer),
                "float" | "double" => Some(JsonKind::Number),
                "binary" | "byte" | "date" | "date-time" | "uuid" | "uri" | "email" => {
                    Some(JsonKind::String)
                }
                _ => has(&["pattern", "minLength", "maxLength", "contentMediaType"])
                    .then_some(JsonKind::String),
            });
        }
        kinds
    }

    /// The schema whose `enum` or `const` counts: the narrowest, and of those the most specific.
    pub fn enumeration(&self) -> Option<(&'d Node, &'d [Node])> {
        let lists = self.nodes().rev().map(|part| (part, allowed(part)));
        lists.filter(|(_, values)| !values.is_empty()).min_by_key(|(_, values)| values.len())
    }

    /// The scalars that `enum` or `const` allows; none if they allow any.
    pub fn values(&self) -> Vec<Literal> {
        let Some((_, values)) = self.enumeration() else { return Vec::new() };
        let kinds = self.declared_kinds();
        values.iter().filter_map(|value| literal(value, &kinds)).collect()
    }
}
