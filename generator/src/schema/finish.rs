//! Keeps the types that are needed, gives them their final names, and marks how they are used.

use std::collections::{BTreeMap, HashSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::hint::Origin;
use super::{Draft, Types};
use crate::model::{Definition, Field, Literal, Model, Name, Shape, Type, TypeId};
use crate::names::{Scope, identifier};

impl Types<'_> {
    /// Moves the types into the model. `unused` are named schemas to keep though nothing needs them.
    pub fn finish(mut self, model: &mut Model, mut unused: Vec<Type>) {
        self.simplify(model, &mut unused);
        let forms = self.forms_alone(model, &unused);
        unused.retain(|ty| ty.mentions().is_none_or(|id| !forms.contains(&id)));

        let (sent, received) = model.travelling_types();
        let (sent, received) = (self.reach(sent), self.reach(received));
        let spare = self.reach(unused.iter().collect());
        let kept: Vec<_> =
            (0..self.drafts.len()).filter(|&at| sent[at] || received[at] || spare[at]).collect();
        for &at in &kept {
            self.drafts[at].definition.usage.request = sent[at];
            self.drafts[at].definition.usage.reply = received[at];
        }
        self.write_tags(&kept, model);
        self.name(&kept, &forms, model);

        let mut order = kept;
        order.sort_by(|a, b| self.drafts[*a].definition.name.cmp(&self.drafts[*b].definition.name));
        let mut moved = vec![None; self.drafts.len()];
        order.iter().enumerate().for_each(|(new, &old)| moved[old] = Some(TypeId(new)));
        model
            .examples
            .retain(|example| example.ty.mentions().is_none_or(|id| moved[id.0].is_some()));
        let mut drafts: Vec<_> = self.drafts.into_iter().map(Some).collect();
        model.types =
            order.iter().filter_map(|&old| Some(drafts[old].take()?.definition)).collect();
        let renumber = |ty: &mut Type| {
            if let Type::Named(id) = ty.innermost_mut() {
                *id = moved[id.0].expect("a type that is mentioned is kept");
            }
        };
        model.types_mut().for_each(renumber);
        model
            .types
            .iter_mut()
            .flat_map(|definition| definition.shape.types_mut())
            .for_each(renumber);
        mark_indirection(&mut model.types);
    }

    /// Replaces unions that were left with fewer than two variants, and files outside forms.
    fn simplify(&mut self, model: &mut Model, unused: &mut [Type]) {
        let replacement = |draft: &Draft<'_>| match &draft.definition.shape {
            Shape::Union(union) if union.variants.len() < 2 => {
                Some(union.variants.first().map_or(Type::Json, |only| only.ty.clone()))
            }
            _ => None,
        };
        let replacements: Vec<_> = self.drafts.iter().map(replacement).collect();
        let simplify = |ty: &mut Type| {
            for round in 0.. {
                let Some(simpler) = ty.mentions().and_then(|id| replacements[id.0].as_ref()) else {
                    break;
                };
                // One that never ends is a list or map of itself.
                *ty.innermost_mut() = if round < 8 { simpler.clone() } else { Type::Json };
            }
            if let file @ Type::File = ty.innermost_mut() {
                *file = Type::STRING;
            }
            if *ty.non_null() == Type::Json {
                *ty = Type::Json;
            }
        };
        model.types_mut().chain(unused).for_each(simplify);
        for draft in &mut self.drafts {
            let is_form = draft.form_of.is_some();
            let types = draft.definition.shape.types_mut().into_iter();
            types.filter(|ty| !(is_form && super::holds_files(ty))).for_each(simplify);
        }
    }

    /// The types that are used only in their multipart form, which can then have their names.
    fn forms_alone(&self, model: &Model, unused: &[Type]) -> HashSet<TypeId> {
        let (sent, received) = model.travelling_types();
        let others =
            unused.iter().filter(|ty| ty.mentions().is_none_or(|id| !self.forms.contains_key(&id)));
        let needed = self.reach(sent.into_iter().chain(received).chain(others).collect());
        self.forms.keys().copied().filter(|original| !needed[original.0]).collect()
    }

    /// For each type, whether any of these leads to it.
    pub fn reach(&self, from: Vec<&Type>) -> Vec<bool> {
        let mut reached = vec![false; self.drafts.len()];
        let mut next: Vec<_> = from.into_iter().filter_map(Type::mentions).collect();
        while let Some(id) = next.pop() {
            if !std::mem::replace(&mut reached[id.0], true) {
                next.extend(self[id].types().into_iter().filter_map(Type::mentions));
            }
        }
        reached
    }

    /// Puts each tag in its variant's struct, so that choosing the variant is enough to send it.
    fn write_tags(&mut self, kept: &[usize], model: &Model) {
        let mut tags: BTreeMap<(TypeId, String), Vec<Literal>> = BTreeMap::new();
        let (sent, received) = model.travelling_types();
        let mut standalone: HashSet<_> =
            sent.into_iter().chain(received).filter_map(Type::mentions).collect();
        for shape in kept.iter().map(|&at| &self[TypeId(at)]) {
            let Shape::Union(union) = shape else {
                standalone.extend(shape.types().into_iter().filter_map(Type::mentions));
                continue;
            };
            for variant in union.variants.iter().filter(|variant| !variant.tags.is_empty()) {
                let Some(key) = variant.ty.mentions().zip(union.discriminator.clone()) else {
                    continue;
                };
                tags.entry(key).or_default().extend(variant.tags.iter().cloned());
            }
        }
        for ((id, wire), values) in tags {
            let Shape::Struct(object) = &mut self.drafts[id.0].definition.shape else { continue };
            let only = values
                .iter()
                .all(|value| *value == values[0])
                .then(|| Type::Const(values[0].clone()));
            // A struct that also travels outside the union may have no tag there, or another.
            let only_here = !standalone.contains(&id);
            if let Some(field) = object.fields.iter_mut().find(|field| field.wire == wire) {
                field.ty = only.filter(|_| only_here).unwrap_or_else(|| field.ty.clone());
                continue;
            }
            let mut names = Scope::default();
            object.fields.iter().for_each(|field| drop(names.claim(&field.name)));
            object.fields.push(Field {
                name: names.claim(&identifier(&wire, "field")),
                wire,
                ty: only.unwrap_or(Type::STRING),
                required: only_here,
                read_only: false,
                write_only: false,
                secret: false,
                indirect: false,
                deprecated: false,
                description: None,
                default: None,
            });
        }
    }

    /// The document's own names come first. A type that finds its name taken adds its kind.
    fn name(&mut self, kept: &[usize], forms_alone: &HashSet<TypeId>, model: &Model) {
        let mut scope = Scope::default();
        scope.try_claim(&model.package.client);
        scope.try_claim(&model.package.error);
        let beside_original =
            |draft: &Draft<'_>| draft.form_of.is_some_and(|id| !forms_alone.contains(&id));
        let mut order = kept.to_vec();
        order.sort_by_cached_key(|&at| {
            let (draft, hint) = (&self.drafts[at], &self.drafts[at].hint);
            let respelt =
                !matches!(&hint.origin, Origin::Declared(key) if *key == hint.name.pascal());
            (
                beside_original(draft),
                !hint.is_declared(),
                hint.origin != Origin::Chosen,
                respelt,
                hint.origin.clone(),
            )
        });
        order.retain(|&at| !scope.try_claim(&self.drafts[at].hint.name));
        for at in order {
            let draft = &mut self.drafts[at];
            let qualified = if let Origin::Declared(key) = &draft.hint.origin {
                Name::new(key).led_by("type")
            } else {
                draft.hint.name.clone()
            };
            let kind = match draft.definition.shape {
                _ if draft.form_of.is_some() => "form",
                Shape::Struct(_) => "object",
                Shape::Enum(_) => "enum",
                Shape::Union(_) => "union",
            };
            let is_error = draft.hint.name == model.package.error;
            let otherwise = || draft.hint.name.with(if is_error { "body" } else { kind });
            draft.definition.name =
                if scope.try_claim(&qualified) { qualified } else { scope.claim(&otherwise()) };
        }
        for &at in kept {
            let name = &mut self.drafts[at].definition.name;
            if name.snake().len() > LONGEST_NAME {
                *name = scope.claim(&shortened(name));
            }
        }
    }
}

/// A type may have a file of its own, whose name must fit in 255 bytes with what tools add to it.
const LONGEST_NAME: usize = 200;

/// The start of a name, which says where the type belongs, and its end, which says what it is.
fn shortened(name: &Name) -> Name {
    let snake = name.snake();
    let (start, end) = (&snake[..60], &snake[snake.len() - 60..]);
    let start = start.rsplit_once('_').map_or(start, |(whole, _)| whole);
    Name::new(start).with(end.split_once('_').map_or(end, |(_, whole)| whole))
}

/// Marks each field by which a type contains itself with no list or map between.
fn mark_indirection(types: &mut [Definition]) {
    let direct = |ty: &Type| if let Type::Named(id) = ty.non_null() { Some(id.0) } else { None };
    let mut graph = DiGraph::<(), (), usize>::default();
    types.iter().for_each(|_| _ = graph.add_node(()));
    for (from, definition) in types.iter().enumerate() {
        let inner: Vec<_> = match &definition.shape {
            Shape::Struct(object) => object.fields.iter().map(|field| &field.ty).collect(),
            other => other.types(),
        };
        for to in inner.into_iter().filter_map(direct) {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
    }
    let mut cycle = vec![0; types.len()];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| cycle[member.index()] = number);
    }
    for (at, definition) in types.iter_mut().enumerate() {
        let Shape::Struct(object) = &mut definition.shape else { continue };
        for field in &mut object.fields {
            field.indirect = direct(&field.ty).is_some_and(|to| cycle[to] == cycle[at]);
        }
    }
}
