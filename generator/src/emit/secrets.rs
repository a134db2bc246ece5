//! The fields that an SDK's debug output leaves out.

use std::collections::HashSet;

use crate::model::{BodyContent, Field, Model, Shape, StringFormat, Type};

/// Passwords, and what any operation declares to be `sensitive`.
pub struct Secrets<'a> {
    model: &'a Model,
    sensitive: HashSet<*const Field>,
}

impl<'a> Secrets<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut secrets = Self { model, sensitive: HashSet::new() };
        for operation in &model.operations {
            if let Some(BodyContent::Value(ty) | BodyContent::Multipart(ty)) =
                operation.body.as_ref().map(|body| &body.content)
            {
                for pointer in &operation.descriptor.sensitive {
                    secrets.mark(ty, &pointer.segments().collect::<Vec<_>>(), None);
                }
            }
        }
        secrets
    }

    /// `field` is one of the model's own.
    pub fn contains(&self, field: &Field) -> bool {
        self.sensitive.contains(&std::ptr::from_ref(field)) || self.is_password(&field.ty, true)
    }

    /// Marks the last field on the path, which holds the secret or the list or map around it.
    fn mark(&mut self, ty: &Type, path: &[impl AsRef<str>], last: Option<&Field>) {
        let model = self.model;
        match (ty.non_null(), path) {
            (Type::List(inner) | Type::Map(inner), [_, rest @ ..]) => self.mark(inner, rest, last),
            (Type::Named(id), [step, rest @ ..]) => match &model[*id].shape {
                Shape::Struct(object) => match object.field(step.as_ref()) {
                    Some(field) => self.mark(&field.ty, rest, Some(field)),
                    None => self.sensitive.extend(last.map(std::ptr::from_ref)),
                },
                shape => shape.types().into_iter().for_each(|ty| self.mark(ty, path, last)),
            },
            _ => self.sensitive.extend(last.map(std::ptr::from_ref)),
        }
    }

    fn is_password(&self, ty: &Type, within_unions: bool) -> bool {
        match ty {
            Type::List(inner) | Type::Map(inner) | Type::Nullable(inner) => {
                self.is_password(inner, within_unions)
            }
            Type::Named(id) if within_unions => match &self.model[*id].shape {
                Shape::Union(union) => {
                    union.variants.iter().any(|v| self.is_password(&v.ty, false))
                }
                _ => false,
            },
            _ => *ty == Type::String(StringFormat::Password),
        }
    }
}
