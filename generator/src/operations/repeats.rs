//! Makes one argument of a path parameter and the body field that repeats it.

use std::collections::HashMap;

use surefoot_contract::{BodyEncoding, Location, Pointer};

use super::arguments::Arguments;
use super::{Builder, Found};
use crate::model::{Field, Name, Operation, Parameter, Type, TypeId};
use crate::names::words::among;

impl<'d> Builder<'_, 'd> {
    pub(super) fn share_with_body(&self, found: &Found<'d>, arguments: &mut Arguments<'d>) {
        let Arguments { path, parameters, body: Some(body) } = arguments else { return };
        let Some(ty) = body.typed.content.ty().cloned() else { return };
        for argument in parameters {
            let parameter = &argument.typed;
            let name = Name::new(&parameter.wire);
            let mut fields = self.types.fields(&ty).map(|(field, _)| field);
            let Some(field) = fields.find(|field| Name::new(&field.wire) == name) else { continue };
            let kind = self.scalar_kind(&parameter.ty);
            let inferred = parameter.location == Location::Path
                && kind.is_some()
                && kind == self.scalar_kind(&field.ty)
                && !field.read_only
                // Optional repeats come from gRPC transcoding, which makes no forms.
                && (field.required || body.wire.encoding == BodyEncoding::Json)
                && mean_the_same(&found.method, path, parameter, field);
            if argument.also_in_body.unwrap_or(inferred) {
                argument.wire.also_in_body = Some(Pointer::to([&field.wire]));
                body.typed.filled.push(field.wire.clone());
            }
        }
    }

    /// Makes each repeated field optional, unless its struct is also used where nothing fills it
    /// in: in a reply, inside another type, or as another operation's body.
    pub(crate) fn relax_repeats(&mut self) {
        let mut bodies: HashMap<TypeId, Vec<Vec<String>>> = HashMap::new();
        let (_, mut elsewhere) = self.model.travelling_types();
        for operation in &self.model.operations {
            elsewhere.extend(operation.parameters.iter().map(|parameter| &parameter.ty));
            let Some(body) = &operation.body else { continue };
            match body.content.ty().map(Type::non_null) {
                Some(Type::Named(id)) => {
                    elsewhere.extend(self.types[*id].types());
                    bodies.entry(*id).or_default().push(body.filled.clone());
                }
                other => elsewhere.extend(other),
            }
        }
        let elsewhere = self.types.reach(elsewhere);
        for operation in &mut self.model.operations {
            let Some(id) = operation.body.as_ref().and_then(|body| body.content.ty()?.mentions())
            else {
                continue;
            };
            for (at, wire) in repeated(operation) {
                let always_filled = !elsewhere[id.0]
                    && bodies.get(&id).is_some_and(|all| all.iter().all(|of| of.contains(&wire)));
                if always_filled {
                    self.types.make_optional(&Type::Named(id), &wire);
                }
                let sample = &mut operation.sample;
                let value = sample.arguments[at].as_ref().filter(|_| !always_filled);
                sample.body = sample.body.take().map(|body| body.replacing(&wire, value));
            }
        }
    }
}

/// The position of each parameter that the body repeats, and the field that repeats it.
fn repeated(operation: &Operation) -> Vec<(usize, String)> {
    let parameters = operation.descriptor.parameters.iter().enumerate();
    let fields = parameters.filter_map(|(at, parameter)| {
        Some((at, parameter.also_in_body.as_ref()?.segments().next()?))
    });
    fields.collect()
}

/// A shared name is not enough. In `PATCH /teams/{name}` the body's `name` is the new one, and in
/// `POST /lists/{id}/members` its `id` is the member's.
fn mean_the_same(method: &str, path: &str, parameter: &Parameter, field: &Field) -> bool {
    let name = Name::new(&parameter.wire);
    let is_id = name.words().last().is_some_and(|word| among("id uuid sid", word));
    if matches!(method, "PUT" | "PATCH") && !is_id {
        return false;
    }
    let after = path.rsplit_once(&format!("{{{}}}", parameter.wire)).map(|(_, after)| after);
    let is_addressed = after.is_some_and(|after| !after.trim_end_matches('/').contains('/'));
    let says_whose = !among("id uuid sid name key slug code type", &name.snake());
    let described_alike = field.description == parameter.description;
    (is_addressed && field.required)
        || (described_alike && (is_addressed || says_whose || field.description.is_some()))
}
