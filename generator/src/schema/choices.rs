//! Lists what a value may be, through nested `oneOf`, `anyOf`, `type` lists and subtypes.

use std::collections::HashSet;

use super::Types;
use super::flat::{Flat, is_significant};
use crate::document::{MAX_DEPTH, Node, NodeId};
use crate::model::JsonKind;

/// The most alternatives that may come of choices that apply together, and so multiply.
pub(super) const MAX_COMBINATIONS: usize = 256;

/// One kind of value that a union takes.
#[derive(Clone)]
pub(super) struct Alternative<'d> {
    /// Its roots all apply; the last is the branch itself.
    pub flat: Flat<'d>,
    pub kind: JsonKind,
    /// The schemas allow other kinds too, or stand for a union of subtypes.
    pub narrowed: bool,
    /// The properties that discriminate the choices within which it stands.
    pub tagged_by: Vec<&'d str>,
}

#[derive(Default)]
pub(super) struct Expansion<'d> {
    pub alternatives: Vec<Alternative<'d>>,
    pub discriminators: Vec<&'d Node>,
    pub nullable: bool,
    /// Some branch takes any value.
    pub open: bool,
    pub too_large: bool,
    combinations: usize,
    seen: HashSet<Vec<NodeId>>,
}

impl<'d> Types<'d> {
    /// Records which schemas extend one that has a discriminator but lists no alternatives.
    pub(super) fn find_subtypes(&mut self) {
        for (_, declared) in Self::declared(self.document) {
            let in_file =
                declared.text("$ref").is_some_and(|reference| !reference.starts_with('#'));
            let schema = self
                .document
                .step(declared)
                .filter(|_| in_file)
                .map_or(declared, |target| target.node);
            if !schema.has("allOf") || (schema.flag("nullable") && !is_significant(schema)) {
                continue;
            }
            for part in self.flatten(&[schema]).parts {
                let is_base = part.owner.is_some_and(|owner| owner.node.id() == part.node.id());
                if is_base
                    && part.node.has("discriminator")
                    && !part.node.has("oneOf")
                    && !part.node.has("anyOf")
                {
                    self.subtypes.entry(part.node.id()).or_default().push(schema);
                }
            }
        }
    }

    /// Whether a named schema extends an object. It is a type of its own, even if it adds nothing.
    pub(super) fn is_subtype(&self, schema: &'d Node) -> bool {
        if !self.is_named(schema)
            || schema.flag("nullable")
            || !schema.list("allOf").iter().any(|base| self.document.refers(base))
        {
            return false;
        }
        let flat = self.flatten(&[schema]);
        let is_object =
            flat.property_names().next().is_some() || flat.get("discriminator").is_some();
        is_object && self.open_choice(&flat).is_none()
    }

    /// The subtypes, where the schema is their base and nothing more.
    pub(super) fn family(&self, flat: &Flat<'d>) -> Option<(&'d Node, &[&'d Node])> {
        let (base, subtypes) =
            flat.nodes().rev().find_map(|part| Some((part, self.subtypes.get(&part.id())?)))?;
        let alone = self.flatten(&[base]);
        let adds = flat
            .nodes()
            .any(|part| !alone.contains(part) && (is_significant(part) || self.is_subtype(part)));
        (!adds).then_some((base, subtypes.as_slice()))
    }

    /// The first `oneOf` or `anyOf` that affects the type and whose branch is not yet taken.
    pub(super) fn open_choice(&self, flat: &Flat<'d>) -> Option<&'d [Node]> {
        self.open_choices(flat).next()
    }

    fn open_choices(&self, flat: &Flat<'d>) -> impl Iterator<Item = &'d [Node]> {
        let is_taken = |holder: &Node, branch: &'d Node| {
            let extends =
                |node: &Node| node.id() != holder.id() && flat.contains(node) && node.has("allOf");
            flat.contains(branch)
                || self.document.step(branch).is_some_and(|target| extends(target.node))
        };
        let only_constrains = |branch: &'d Node| {
            let branch = self.flatten(&[branch]);
            let shaped =
                ["properties", "items", "enum", "const", "oneOf", "anyOf", "additionalProperties"]
                    .iter()
                    .any(|k| branch.get(k).is_some());
            let kinds = branch.declared_kinds();
            !shaped
                && !branch.dangling
                && !branch.is_nullable()
                && (kinds.is_empty() || kinds == flat.kinds())
        };
        let open = flat.choices().filter(move |(holder, branches)| {
            flat.enumeration().is_none()
                && !branches.iter().any(|branch| is_taken(holder, branch))
                && !branches.iter().all(only_constrains)
        });
        open.map(|(_, branches)| branches)
    }

    /// The schemas of one branch: the branch alone, unless those round it say more.
    pub(super) fn branch(&self, outer: &Flat<'d>, branch: &'d Node) -> Vec<&'d Node> {
        let alone = self.flatten(&[branch]);
        let kinds = alone.kinds();
        let nested = alone.choices().next().is_some();
        let names: HashSet<_> = alone.property_names().collect();
        let more_choices =
            outer.choices().nth(1).is_some() && self.open_choices(outer).nth(1).is_some();
        let more_members = more_choices || outer.property_names().any(|name| !names.contains(name));
        let adds = match kinds.as_slice() {
            _ if alone.is_only_null() => false,
            [] => more_members || (!nested && !outer.kinds().is_empty()),
            [JsonKind::Object] => more_members,
            [JsonKind::Array] => alone.get("items").is_none() && outer.get("items").is_some(),
            _ => alone.declared_kinds().is_empty() && !outer.declared_kinds().is_empty(),
        };
        outer.roots.iter().copied().filter(|_| adds).chain([branch]).collect()
    }

    pub(super) fn expand(&self, flat: Flat<'d>, into: &mut Expansion<'d>, depth: usize) {
        into.nullable |= flat.is_nullable();
        into.combinations += usize::from(flat.roots.len() > 2);
        into.too_large |= depth > MAX_DEPTH || into.combinations > MAX_COMBINATIONS;
        let identity = flat
            .nodes()
            .filter(|part| is_significant(part) || part.has("type") || self.is_named(part))
            .map(Node::id);
        let identity: Vec<_> = identity.collect();
        if into.too_large
            || flat.is_only_null()
            || (!identity.is_empty() && !into.seen.insert(identity))
        {
            return;
        }
        let (first, mut discriminator) = (into.alternatives.len(), None);
        if let Some(branches) = self.open_choice(&flat) {
            discriminator = flat.get("discriminator");
            into.discriminators.extend(discriminator);
            for branch in branches {
                self.expand(self.flatten(&self.branch(&flat, branch)), into, depth + 1);
            }
        } else if let Some((base, subtypes)) = self.family(&flat) {
            discriminator = base.get("discriminator");
            into.discriminators.extend(discriminator);
            let object = |schema, narrowed| Alternative {
                flat: self.flatten(&[schema]),
                kind: JsonKind::Object,
                narrowed,
                tagged_by: Vec::new(),
            };
            for &subtype in subtypes {
                let plain = object(subtype, self.subtypes.contains_key(&subtype.id()));
                if self.open_choice(&plain.flat).is_some() {
                    self.expand(plain.flat, into, depth + 1);
                } else {
                    let narrowed = plain.narrowed || plain.flat.kinds() != [JsonKind::Object];
                    into.alternatives.push(Alternative { narrowed, ..plain });
                }
            }
            into.alternatives.push(object(base, true));
        } else {
            let kinds = flat.kinds();
            into.open |= kinds.is_empty();
            let narrowed = kinds.len() > 1;
            into.alternatives.extend(kinds.into_iter().map(|kind| Alternative {
                flat: flat.clone(),
                kind,
                narrowed,
                tagged_by: Vec::new(),
            }));
        }
        for alternative in &mut into.alternatives[first..] {
            alternative.tagged_by.extend(discriminator.and_then(property_of));
        }
    }
}

/// In Swagger 2.0 a discriminator is only its property's name.
pub(crate) fn property_of(discriminator: &Node) -> Option<&str> {
    discriminator.text("propertyName").or(discriminator.as_text())
}
