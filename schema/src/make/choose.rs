//! Settles which branch of each union a value will take.

use serde_json::Value;

use super::{Maker, Place};
use crate::{Direction, Schema, SchemaId};

impl<'a> Maker<'a> {
    /// The parts, and then those of one branch of each union among them.
    pub(super) fn choose(&mut self, mut parts: Vec<SchemaId>, place: &Place) -> Vec<SchemaId> {
        let spec = self.spec;
        let mut next = 0;
        while let Some(&id) = parts.get(next) {
            next += 1;
            let schema = &spec[id];
            // A value that lacks the members of `if` mostly passes it, and so needs `then`.
            let conditional = schema.condition.iter().map(|it| match place.tries % 3 {
                0 => Vec::new(),
                1 => vec![it.test, it.then],
                _ => vec![it.otherwise],
            });
            let mut added: Vec<_> = conditional.flatten().collect();
            for branches in [&schema.one_of[..], &schema.any_of, &subtypes(schema)] {
                let is_taken =
                    |branch: &SchemaId| parts.contains(&spec[*branch].reference.unwrap_or(*branch));
                if !branches.iter().any(is_taken) {
                    added.extend(self.branch(schema, branches, place));
                }
            }
            for part in spec.schemas.parts(&added) {
                if !parts.contains(&part) {
                    parts.push(part);
                }
            }
        }
        parts
    }

    /// The first branch that leads somewhere new, or another with each try.
    fn branch(&mut self, union: &Schema, branches: &[SchemaId], place: &Place) -> Option<SchemaId> {
        let mut order = branches.to_vec();
        // The branches of a tagged union are equals. Of any other, the first is the usual one.
        if union.discriminator.is_some() && self.recipe.direction == Direction::Reply {
            order.rotate_left(self.dice.below(branches.len()));
        }
        order.sort_by_key(|id| (self.recurs(*id), self.spec.schemas.is_null(*id)));
        order.get(place.tries % order.len().max(1)).copied()
    }

    /// How many branches these schemas' unions have.
    pub(super) fn branch_count(&self, ids: &[SchemaId]) -> usize {
        let parts = self.spec.schemas.parts(ids);
        parts.iter().map(|id| self.spec[*id].branches().count()).sum()
    }

    /// Whether a value of this schema would lie within another of the same, or be a list of such.
    pub(super) fn recurs(&self, id: SchemaId) -> bool {
        let resolved = self.spec.resolve(id);
        let item = self.spec[resolved].items.map(|item| self.spec.resolve(item));
        [Some(resolved), item]
            .into_iter()
            .flatten()
            .any(|id| id != SchemaId::ANYTHING && self.within.contains(&id))
    }

    /// The member that tells which branch or subtype was chosen, and its likely values, best first.
    pub(super) fn tag(&self, parts: &[SchemaId]) -> Option<(&'a str, Vec<Value>)> {
        let (union, discriminator) =
            parts.iter().find_map(|id| Some((*id, self.spec[*id].discriminator.as_ref()?)))?;
        let mapped = discriminator.mapping.iter().filter(|(_, id)| parts.contains(id));
        let mut mapped: Vec<_> = mapped.collect();
        mapped.sort_by_key(|(_, id)| **id == union);
        let branches = self.spec[union].branches().chain(discriminator.subtypes.iter().copied());
        let taken = branches.filter(|id| parts.contains(id)).filter_map(|id| {
            let spec = self.spec;
            spec[spec[id].reference.unwrap_or(id)].name.as_deref()
        });
        let tags = mapped.into_iter().map(|(tag, _)| tag.as_str()).chain(taken);
        let typed = |tag: &str| [Some(tag.into()), tag.parse::<Value>().ok()];
        Some((&discriminator.property, tags.flat_map(typed).flatten().collect()))
    }
}

/// The subtypes of a base that lists none in a union of its own.
fn subtypes(schema: &Schema) -> Vec<SchemaId> {
    let discriminator = schema.discriminator.iter().filter(|_| schema.branches().next().is_none());
    discriminator.flat_map(|it| it.subtypes.iter().copied()).collect()
}
