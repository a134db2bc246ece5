//! Makes a value once its unions are settled.

use serde_json::{Map, Value};
use surefoot_generator::model::Name;
use surefoot_generator::values::{Limits, Pattern};

use super::{Maker, Place, TRIES};
use crate::check::Reading;
use crate::misfit::child;
use crate::{Direction, Kind, Schema, SchemaId};

/// Optional members are filled in objects that have fewer than this many round them.
const OPTIONAL_DEPTH: usize = 3;
/// How often a required member may lead back to a schema that is round it.
const MAX_ROUNDS: usize = 3;
/// A schema that asks for more items or members does not get them.
const MAX_COUNT: usize = 1000;

impl<'a> Maker<'a> {
    pub(super) fn fill(&mut self, parts: &[SchemaId], place: &Place) -> Value {
        let spec = self.spec;
        let schemas = || parts.iter().map(|id| &spec[*id]);
        if let Some(value) = self.listed(parts, place) {
            return value;
        }
        let limits = || schemas().fold(Limits::default(), |all, schema| all.and(&schema.limits));
        match self.kind(parts, place) {
            Kind::Null => Value::Null,
            Kind::Boolean => (self.dice.below(2) == 0).into(),
            Kind::Integer => limits().number(true, &mut self.dice).into(),
            Kind::Number => limits().number(false, &mut self.dice).into(),
            Kind::String => limits().text(&place.name, &mut self.dice).into(),
            Kind::Array => self.array(parts, place),
            Kind::Object => self.object(parts, place),
        }
    }

    /// One of the values that every `enum` and `const` allows.
    fn listed(&mut self, parts: &[SchemaId], place: &Place) -> Option<Value> {
        let lists = parts.iter().map(|id| &self.spec[*id].values).filter(|it| !it.is_empty());
        let mut values: Vec<_> = lists.clone().next()?.iter().collect();
        if values.iter().any(|value| lists.clone().all(|list| list.contains(value))) {
            values.retain(|value| lists.clone().all(|list| list.contains(value)));
        }
        let says_nothing = |value: &&Value| {
            value.is_null()
                || value.as_str().is_some_and(|it| it.is_empty() || it.ends_with("UNSPECIFIED"))
        };
        if place.tries == 0 && !values.iter().all(says_nothing) {
            values.retain(|value| !says_nothing(value));
        }
        // A server is likeliest to take the first.
        let is_first = self.recipe.direction == Direction::Request;
        let at = if is_first { place.tries } else { self.dice.below(values.len()) };
        Some(values[at % values.len()].clone())
    }

    /// A kind that every part allows.
    fn kind(&self, parts: &[SchemaId], place: &Place) -> Kind {
        let allows = |schema: &Schema, kind: &Kind| {
            schema.types.is_empty()
                || schema.types.contains(kind)
                || (*kind == Kind::Integer && schema.types.contains(&Kind::Number))
        };
        let mentioned = self.spec.schemas.kinds(parts);
        let mut kinds: Vec<_> = mentioned.iter().rev().copied().collect();
        kinds.retain(|kind| {
            *kind != Kind::Null && parts.iter().all(|id| allows(&self.spec[*id], kind))
        });
        // Where a number may also be sent as its digits, the number is meant.
        kinds.sort_by_key(|kind| *kind == Kind::String);
        let is_typed = parts.iter().any(|id| !self.spec[*id].types.is_empty());
        if mentioned.contains(&Kind::Null) && (is_typed || !kinds.is_empty()) {
            kinds.push(Kind::Null);
        }
        match kinds.len() {
            0 if mentioned.iter().all(|kind| *kind == Kind::Null) => Kind::Object,
            0 => mentioned[mentioned.len() - 1],
            _ if place.tries + 1 < TRIES => kinds[place.tries % (kinds.len() - 1).max(1)],
            count => kinds[place.tries % count],
        }
    }

    fn array(&mut self, parts: &[SchemaId], place: &Place) -> Value {
        let spec = self.spec;
        let schemas = || parts.iter().map(|id| &spec[*id]);
        let first = spec.schemas.item(parts, 0);
        let is_bare = first.iter().any(|id| self.recurs(*id) || *id == SchemaId::NOTHING)
            || place.depth > OPTIONAL_DEPTH + 1
            || place.tries > 2;
        let fixed =
            schemas().map(|it| it.prefix_items.len().max(usize::from(it.contains.is_some())));
        let least = schemas().flat_map(|it| it.min_items.max(it.min_contains)).chain(fixed).max();
        let least = least.unwrap_or(0).min(MAX_COUNT);
        let most = schemas().filter_map(|schema| schema.max_items).min().unwrap_or(usize::MAX);
        let mut items = Vec::new();
        for index in 0..least.max(usize::from(!is_bare)).min(most) {
            let mut ids = spec.schemas.item(parts, index);
            let contained = schemas().filter(|it| index < it.min_contains.unwrap_or(1));
            ids.extend(contained.filter_map(|schema| schema.contains));
            let pointer = child(&place.pointer, &index.to_string());
            // Later tries give other values, which a list of unique items needs.
            let tries = if schemas().any(|schema| schema.unique_items) { index } else { 0 };
            let place = Place { pointer, tries, ..place.clone() };
            let Some(item) = self.part(&ids, &place, index < least) else { break };
            items.push(item);
        }
        items.into()
    }

    fn object(&mut self, parts: &[SchemaId], place: &Place) -> Value {
        let (spec, direction) = (self.spec, self.recipe.direction);
        let schemas = || parts.iter().map(|id| &spec[*id]);
        let mut members = Map::new();
        if let Some((name, tags)) = self.tag(parts) {
            let ids = spec.schemas.member(parts, name);
            let tag = tags.into_iter().find(|tag| self.fits(&ids, Reading::Exact, tag));
            members.extend(tag.map(|tag| (name.to_owned(), tag)));
        }
        let is_sent = |name: &&String| {
            let ids = spec.schemas.member(parts, name);
            !ids.iter().any(|id| spec.schemas.is_absent(*id, direction))
        };
        for name in schemas().flat_map(|schema| &schema.required).filter(is_sent) {
            self.member(parts, name, true, place, &mut members);
        }
        let least = schemas().filter_map(|schema| schema.min_properties).max().unwrap_or(0);
        let most = schemas().filter_map(|schema| schema.max_properties).min().unwrap_or(usize::MAX);
        // Optional members often tell overlapping branches apart, and as often are what makes them
        // overlap, so tries go with and without them.
        let is_full = place.depth < OPTIONAL_DEPTH && self.recipe.optional;
        let is_full = is_full != (place.tries % 4 >= 2);
        let wanted = if is_full { most } else { least.min(MAX_COUNT) };
        let ruled_out = self.ruled_out(parts);
        let declared = schemas().flat_map(|schema| &schema.properties).map(|(name, _)| name);
        for name in declared.filter(is_sent).filter(|name| !ruled_out.contains(name)) {
            if members.len() < wanted {
                self.member(parts, name, false, place, &mut members);
            }
        }
        let is_map = schemas().all(|schema| schema.properties.is_empty())
            && schemas().any(|it| {
                let others = it.additional_properties.filter(|id| *id > SchemaId::NOTHING);
                others.is_some() || !it.pattern_properties.is_empty()
            });
        let wanted = least.max(usize::from(is_full && is_map)).min(most).min(MAX_COUNT);
        for _ in members.len()..wanted {
            let name = self.key(parts, place);
            self.member(parts, &name, members.len() < least, place, &mut members);
        }
        for (name, dependent) in schemas().flat_map(|schema| &schema.dependents) {
            let needed = &spec[*dependent].required[..];
            for needed in if members.contains_key(name) { needed } else { &[] } {
                self.member(parts, needed, true, place, &mut members);
            }
        }
        members.into()
    }

    /// The members that `not`, or a branch of `oneOf` that was not taken, would require.
    fn ruled_out(&self, parts: &[SchemaId]) -> Vec<&'a String> {
        let others = parts.iter().map(|id| &self.spec[*id]);
        let others = others.flat_map(|schema| schema.one_of.iter().chain(&schema.not));
        others.filter(|id| !parts.contains(id)).flat_map(|id| &self.spec[*id].required).collect()
    }

    /// A name for a member that no schema declares.
    fn key(&mut self, parts: &[SchemaId], place: &Place) -> String {
        let spec = self.spec;
        let schemas = || parts.iter().map(|id| &spec[*id]);
        let name = Name::new("key");
        let ids: Vec<_> = schemas().filter_map(|schema| schema.property_names).collect();
        let named = spec.schemas.parts(&ids);
        if let Some(Value::String(listed)) = self.listed(&named, place) {
            return listed;
        }
        let patterns = schemas().flat_map(|it| &it.pattern_properties).map(|(it, _)| it.clone());
        let patterns = patterns.filter(|source| Pattern::of(source).is_some()).take(1).collect();
        let limits = Limits { patterns, ..Limits::default() };
        named.iter().fold(limits, |all, id| all.and(&spec[*id].limits)).text(&name, &mut self.dice)
    }

    fn member(
        &mut self,
        parts: &[SchemaId],
        name: &str,
        required: bool,
        place: &Place,
        members: &mut Map<String, Value>,
    ) {
        if members.contains_key(name) {
            return;
        }
        let ids = self.spec.schemas.member(parts, name);
        let pointer = child(&place.pointer, name);
        let place = Place { pointer, name: Name::new(name), depth: place.depth + 1, tries: 0 };
        members.extend(self.part(&ids, &place, required).map(|value| (name.to_owned(), value)));
    }

    /// A member or an item. One that is not required is left out if it would recur or does not fit.
    fn part(&mut self, ids: &[SchemaId], place: &Place, required: bool) -> Option<Value> {
        let recurs = ids.iter().any(|id| self.recurs(*id));
        if !required && (recurs || ids.contains(&SchemaId::NOTHING)) {
            return None;
        }
        let is_nullable = |id: &SchemaId| self.spec.kinds(*id).contains(&Kind::Null);
        if (recurs || place.depth > OPTIONAL_DEPTH + 1)
            && !ids.is_empty()
            && ids.iter().all(is_nullable)
        {
            return Some(Value::Null);
        }
        let rounds = |id: &SchemaId| {
            let resolved = self.spec.resolve(*id);
            self.within.iter().filter(|outer| **outer == resolved).count()
        };
        if recurs && ids.iter().any(|id| rounds(id) >= MAX_ROUNDS) {
            return Some(Value::Null);
        }
        let known = self.from_examples.len();
        let (value, fits) = self.value(ids, place);
        if !required && !fits {
            self.from_examples.truncate(known);
        }
        (required || fits).then_some(value)
    }
}
