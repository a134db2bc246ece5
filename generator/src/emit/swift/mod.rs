//! The Swift emitter. The package that it writes stands on the module `Surefoot`.

mod bundle;
mod choices;
mod client;
mod initialiser;
mod manual;
mod methods;
mod models;
mod names;
mod package;
mod resources;
mod sample;
mod smoke;
mod syntax;
mod tokens;

pub(crate) use names::module;
pub use sample::round_trip_program;

use std::collections::BTreeMap;

use super::layout::Code;
use super::{Bundle, Sdk, Target};
use crate::model::{IntegerFormat, Literal, Model, Shape, StringFormat, Type, TypeId};
use crate::output::{File, GenerateError, NOTICE};

/// What every file of the package needs to know.
struct Context<'a> {
    model: &'a Model,
    module: String,
    bundled: bool,
    /// The client's type.
    client: String,
    /// By [`TypeId`].
    type_names: Vec<String>,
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
    let mut sdk = package::sdk(&context, target, bundle)?;
    sdk.files.extend(client::files(&context));
    sdk.files.extend(resources::files(&context));
    sdk.files.extend(context.type_files());
    sdk.files
        .extend(model.package.smoke_test.then(|| smoke::files(&context)).into_iter().flatten());
    sdk.files.extend(super::manual::files(model, &context, bundle));
    Ok(sdk)
}

impl<'a> Context<'a> {
    fn new(model: &'a Model, bundled: bool) -> Self {
        Self {
            model,
            module: names::module(model),
            bundled,
            client: names::client(model),
            type_names: names::types(model),
        }
    }

    fn runtime_module(&self) -> String {
        if self.bundled { format!("{}Runtime", self.module) } else { "Surefoot".into() }
    }

    /// Every file sees the runtime through the client's import of it.
    fn source(&self, path: &str, code: Code) -> File {
        let path = format!("Sources/{}/{path}.swift", self.module);
        File::generated(path, format!("// {NOTICE}\n\n{}", code.finish()))
    }

    /// Types are grouped by their first word, since the compiler slows with each further file.
    fn type_files(&self) -> Vec<File> {
        let mut groups = BTreeMap::<_, Code>::new();
        for (index, definition) in self.model.types.iter().enumerate() {
            let code = groups.entry(names::group(&definition.name)).or_default();
            code.gap();
            match &definition.shape {
                Shape::Struct(object) => models::write(code, self, TypeId(index), object),
                Shape::Enum(members) => choices::write_enum(code, self, TypeId(index), members),
                Shape::Union(union) => choices::write_union(code, self, TypeId(index), union),
            }
        }
        let file = |(group, code)| self.source(&format!("Models/{group}+Models"), code);
        groups.into_iter().map(file).collect()
    }

    fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Json => "JSON".into(),
            Type::Boolean | Type::Const(Literal::Boolean(_)) => "Bool".into(),
            Type::Integer(IntegerFormat::U53 | IntegerFormat::U64) => "UInt64".into(),
            Type::Integer(IntegerFormat::Big) | Type::Decimal | Type::Const(Literal::Number(_)) => {
                "JSONNumber".into()
            }
            Type::Integer(_) | Type::Const(Literal::Integer(_)) => "Int".into(),
            Type::Number => "Double".into(),
            Type::String(StringFormat::Date) => "CalendarDate".into(),
            Type::String(StringFormat::DateTime) => "Timestamp".into(),
            Type::String(StringFormat::Base64) => "Base64Data".into(),
            Type::String(_) | Type::Const(Literal::String(_)) => "String".into(),
            Type::File => "UploadSource".into(),
            Type::List(item) => format!("[{}]", self.ty(item)),
            Type::Map(item) => format!("[String: {}]", self.ty(item)),
            Type::Nullable(inner) => self.ty(inner) + "?",
            Type::Named(id) => self.type_names[id.0].clone(),
        }
    }
}
