//! Which fields are boxed, and which must be optional, for every struct to have a modest size.

use std::collections::HashSet;

use crate::model::{Field, Model, Struct, Type, TypeId, Usage};

/// A struct estimated at more than this many words is boxed inside others. Unboxed, the largest
/// in real APIs take hundreds of kilobytes, and a few of them overflow a thread's stack.
const INLINE_WORDS: usize = 48;

pub struct Storage<'a> {
    model: &'a Model,
    words: Vec<usize>,
}

impl<'a> Storage<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut storage = Self { model, words: vec![0; model.types.len()] };
        // Inner structs first, without recursion, since a chain of them may be very long.
        let mut entered = vec![false; model.types.len()];
        let mut stack: Vec<_> = (0..model.types.len()).map(|index| (index, false)).collect();
        while let Some((index, is_ready)) = stack.pop() {
            let Some(object) = model.types[index].shape.as_struct() else { continue };
            if is_ready {
                let fields = object.fields.iter().map(|field| storage.field_words(field));
                storage.words[index] = fields.sum::<usize>() + 3;
            } else if !std::mem::replace(&mut entered[index], true) {
                stack.push((index, true));
                let inner = object.fields.iter().filter(|field| !field.indirect);
                stack.extend(inner.filter_map(|f| storage.inner(f)).map(|(id, _)| (id.0, false)));
            }
        }
        storage
    }

    /// A union needs no box, because its own structs are in boxes.
    pub fn is_boxed(&self, field: &Field) -> bool {
        self.inner(field).is_some_and(|(id, _)| field.indirect || self.words[id.0] > INLINE_WORDS)
    }

    /// Whether the field is always there. One that would contain itself for ever cannot be, nor
    /// can one that `new` would have no value for.
    pub fn is_required(&self, field: &Field, usage: Usage) -> bool {
        let is_read = usage.reply || !field.read_only;
        is_read && field.always_present(usage) && !is_endless(self.model, field)
    }

    fn inner(&self, field: &Field) -> Option<(TypeId, &'a Struct)> {
        inner(self.model, field.ty.non_null())
    }

    fn field_words(&self, field: &Field) -> usize {
        match self.inner(field) {
            Some(_) if self.is_boxed(field) => 1,
            Some((id, _)) => self.words[id.0],
            None => 3,
        }
    }
}

/// Whether following only required fields leads from this one back to it.
pub fn is_endless(model: &Model, field: &Field) -> bool {
    let (mut stack, mut seen) = (vec![field], HashSet::new());
    while let Some(next) = stack.pop() {
        if next.indirect
            && next.required
            && let Some((id, object)) = inner(model, &next.ty)
            && seen.insert(id)
        {
            if object.fields.iter().any(|other| std::ptr::eq(other, field)) {
                return true;
            }
            stack.extend(&object.fields);
        }
    }
    false
}

fn inner<'a>(model: &'a Model, ty: &Type) -> Option<(TypeId, &'a Struct)> {
    let Type::Named(id) = ty else { return None };
    Some((*id, model[*id].shape.as_struct()?))
}
