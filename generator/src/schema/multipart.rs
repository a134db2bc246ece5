//! The struct of a multipart body, the one place where a field may be a file.

use indexmap::IndexMap;

use super::{Hint, Types};
use crate::document::Node;
use crate::model::{Extra, Field, Shape, Struct, Type};
use crate::names::Scope;

impl<'d> Types<'d> {
    /// The form of `ty` for a multipart body. `is_file` picks out untyped fields that are files.
    pub fn multipart(&mut self, ty: &Type, is_file: &dyn Fn(&str) -> bool, hint: &Hint) -> Type {
        let Type::Named(original) = *ty.non_null() else { return Type::Json };
        let mut fields = self.form_fields(ty);
        for (field, _) in &mut fields {
            let file = match field.ty.non_null() {
                Type::Json if is_file(&field.wire) => Some(Type::File),
                Type::List(item) if **item == Type::Json && is_file(&field.wire) => {
                    Some(Type::List(Box::new(Type::File)))
                }
                other => self.as_file(other),
            };
            field.ty = file.unwrap_or_else(|| field.ty.clone());
        }
        let has_files = fields.iter().any(|(field, _)| holds_files(&field.ty));
        let is_struct = self.as_struct(ty).is_some();
        if fields.is_empty() || (is_struct && !has_files) {
            return if is_struct { Type::Named(original) } else { Type::Json };
        }
        let hint = if self.drafts[original.0].hint.is_declared() {
            self.drafts[original.0].hint.clone()
        } else {
            hint.clone()
        };
        if let Some(at) = self.forms.get(&original) {
            return Type::Named(*at);
        }
        let extra = self.as_struct(ty).map_or(Extra::Unspecified, |object| object.extra.clone());
        let (fields, sources) = fields.into_iter().unzip();
        let id = self.define(Shape::Struct(Struct { fields, extra }), &[], &hint);
        self.drafts[id.0].definition.description =
            self.drafts[original.0].definition.description.clone();
        self.drafts[id.0].sources = sources;
        self.drafts[id.0].form_of = Some(original);
        self.forms.insert(original, id);
        Type::Named(id)
    }

    /// A struct's fields; or those of all a union's structs, required only where each requires it.
    fn form_fields(&self, ty: &Type) -> Vec<(Field, Vec<&'d Node>)> {
        let structs = match self.shape(ty) {
            Some(Shape::Union(union)) => union.variants.iter().map(|variant| &variant.ty).collect(),
            _ => vec![ty],
        };
        let mut merged: IndexMap<&str, (Field, Vec<&Node>)> = IndexMap::new();
        let mut names = Scope::default();
        for (field, sources) in structs.iter().flat_map(|ty| self.fields(ty)) {
            let (first, _) = merged.entry(&field.wire).or_insert_with(|| {
                (Field { name: names.claim(&field.name), ..field.clone() }, sources.to_vec())
            });
            if first.ty != field.ty {
                first.ty =
                    self.as_file(&first.ty).or(self.as_file(&field.ty)).unwrap_or(Type::Json);
            }
        }
        let everywhere = |wire: &str| {
            structs
                .iter()
                .all(|ty| self.fields(ty).any(|(field, _)| field.wire == wire && field.required))
        };
        merged
            .iter_mut()
            .filter(|_| structs.len() > 1)
            .for_each(|(wire, (field, _))| field.required = everywhere(wire));
        merged.into_values().collect()
    }

    /// `File` or a list of them, where the type allows files. A list also serves for "one or many".
    fn as_file(&self, ty: &Type) -> Option<Type> {
        match ty.non_null() {
            Type::File => Some(Type::File),
            Type::List(item) if *item.non_null() == Type::File => {
                Some(Type::List(Box::new(Type::File)))
            }
            Type::Named(id) if let Shape::Union(union) = &self[*id] => {
                let direct =
                    union.variants.iter().filter(|variant| variant.ty.mentions().is_none());
                direct
                    .filter_map(|variant| self.as_file(&variant.ty))
                    .max_by_key(|file| *file != Type::File)
            }
            _ => None,
        }
    }
}

pub(crate) fn holds_files(ty: &Type) -> bool {
    match ty {
        Type::List(item) => **item == Type::File,
        other => *other == Type::File,
    }
}
