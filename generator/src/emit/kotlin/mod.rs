//! The Kotlin emitter. The Maven project that it writes stands on `bindings/kotlin`.
//!
//! Models carry their own small codecs, so no compiler plugin runs and nothing needs reflection.

mod bundle;
mod choices;
mod client;
mod constructor;
mod manual;
mod methods;
mod project;
mod resources;
mod sample;
mod scope;
mod smoke;
mod structs;
mod syntax;
mod tokens;

pub(crate) use bundle::resource;
pub(crate) use project::{coordinates, package};
pub use sample::round_trip_program;

use std::collections::HashSet;

use super::{Bundle, Sdk, Target};
use crate::model::{Model, Shape, Type, TypeId};
use crate::output::{File, GenerateError};

/// What every file of the SDK needs to know.
struct Context<'a> {
    model: &'a Model,
    package: String,
    /// The runtime's package.
    runtime: String,
    /// The class of each of the model's types.
    classes: Vec<String>,
    client: String,
    /// Every class that the API names.
    taken: HashSet<String>,
    /// For each type, the unions that it is a variant of.
    unions: Vec<Vec<TypeId>>,
}

pub(super) fn programs(model: &Model) -> Vec<String> {
    super::manual::programs(model, &Context::new(model, false))
}

pub(super) fn emit(
    model: &Model,
    target: &Target,
    bundle: Option<&Bundle<'_>>,
) -> Result<Sdk, GenerateError> {
    let context = Context::new(model, bundle.is_some());
    let mut files = project::files(&context, target)?;
    files.extend([client::file(&context), client::api_file(&context)]);
    files.extend(resources::files(&context));
    files.extend((0..model.types.len()).map(|index| definition(&context, TypeId(index))));
    files.extend(model.package.smoke_test.then(|| smoke::file(&context)));
    files.extend(super::manual::files(model, &context, bundle));
    let instructions = project::instructions(&context, target)?;
    let mut sdk = Sdk { files, instructions, ..Sdk::default() };
    if let Some(bundle) = bundle {
        bundle::add(&mut sdk, &context, bundle)?;
    }
    Ok(sdk)
}

fn definition(context: &Context<'_>, id: TypeId) -> File {
    match &context.model[id].shape {
        Shape::Struct(object) => structs::file(context, id, object),
        Shape::Enum(members) => choices::enum_file(context, id, members),
        Shape::Union(union) => choices::union_file(context, id, union),
    }
}

impl<'a> Context<'a> {
    fn new(model: &'a Model, bundled: bool) -> Self {
        let package = project::package(model);
        let client = model.package.client.pascal();
        let mut taken: HashSet<_> = model.types.iter().map(|ty| ty.name.pascal()).collect();
        taken.insert(client.clone());
        let classes = model.types.iter().map(|ty| syntax::class(&ty.name, &mut taken)).collect();

        let mut unions = vec![Vec::new(); model.types.len()];
        for (index, definition) in model.types.iter().enumerate() {
            let Shape::Union(union) = &definition.shape else { continue };
            for variant in &union.variants {
                if let Type::Named(TypeId(member)) = variant.ty {
                    unions[member].push(TypeId(index));
                    unions[member].dedup();
                }
            }
        }
        let runtime = if bundled { format!("{package}.runtime") } else { "surefoot".into() };
        Self { model, package, runtime, classes, client, taken, unions }
    }

    fn class(&self, id: TypeId) -> &str {
        &self.classes[id.0]
    }

    /// The name, changed if it must be to differ from every class of the API's.
    fn apart(&self, mut name: String) -> String {
        while self.taken.contains(&name) {
            name.push('_');
        }
        name
    }

    fn is_bundled(&self) -> bool {
        self.runtime != "surefoot"
    }
}
