//! `types.ts`. It names no global, so a model may be called `Record` or `Date`.

use super::source;
use super::syntax::{self, docs, literal, member};
use crate::emit::facts;
use crate::emit::layout::{Code, Doc};
use crate::model::{Definition, Enum, Extra, IntegerFormat, JsonKind, Model, Shape, Struct};
use crate::model::{Type, Union, Variant};
use crate::output::File;

/// A type as it is written outside `types.ts`.
pub fn outside(model: &Model, ty: &Type) -> String {
    written(model, ty, "types.")
}

fn written(model: &Model, ty: &Type, prefix: &str) -> String {
    match ty {
        Type::Json => "unknown".into(),
        Type::Boolean => "boolean".into(),
        Type::Integer(IntegerFormat::I32) | Type::Number => "number".into(),
        Type::Integer(_) => "runtime.Int64".into(),
        Type::Decimal => "runtime.Int64 | runtime.Decimal".into(),
        Type::String(_) => "string".into(),
        Type::File => "runtime.Upload".into(),
        Type::Const(value) => literal(value),
        Type::List(item) if matches!(**item, Type::Nullable(_) | Type::Decimal) => {
            format!("({})[]", written(model, item, prefix))
        }
        Type::List(item) => format!("{}[]", written(model, item, prefix)),
        Type::Map(value) => format!("{{ [key: string]: {} }}", written(model, value, prefix)),
        Type::Nullable(inner) => format!("{} | null", written(model, inner, prefix)),
        Type::Named(id) => format!("{prefix}{}", model[*id].name.pascal()),
    }
}

pub fn file(model: &Model) -> File {
    let mut code = Code::default();
    for definition in &model.types {
        code.gap();
        let description = Doc::Theirs(definition.description.as_deref().unwrap_or_default());
        docs(&mut code, &[description], definition.deprecated);
        match &definition.shape {
            Shape::Struct(object) => interface(&mut code, model, definition, object),
            Shape::Enum(choices) => open_enum(&mut code, definition, choices),
            Shape::Union(union) => open_union(&mut code, model, definition, union),
        }
    }
    if model.types.is_empty() {
        code.line("export {};");
    }
    let code = code.finish();
    let import = "import type * as runtime from \"./runtime.js\";\n\n";
    let import = if syntax::imports("", &code).contains("runtime") { import } else { "" };
    source("types.ts", &format!("{import}{code}"))
}

fn interface(code: &mut Code, model: &Model, definition: &Definition, object: &Struct) {
    code.open(format!("export interface {} {{", definition.name.pascal()));
    for field in &object.fields {
        let [description, default] =
            facts::with_default(field.description.as_deref(), field.default.as_ref());
        docs(code, &[Doc::Theirs(&description), Doc::Theirs(&default)], field.deprecated);
        code.line(format!(
            "{}{}{}: {};",
            if field.read_only { "readonly " } else { "" },
            member(&field.wire),
            if field.always_present(definition.usage) { "" } else { "?" },
            written(model, &field.ty, "")
        ));
    }
    // An index signature must admit the declared fields too.
    let others = match (&object.extra, object.fields.is_empty()) {
        (Extra::Typed(ty), true) => Some(written(model, ty, "")),
        (Extra::Forbidden, true) => Some("never".into()),
        (Extra::Typed(_), false) | (Extra::Unspecified, true) => Some("unknown".into()),
        (Extra::Forbidden | Extra::Unspecified, false) => None,
    };
    others.iter().for_each(|ty| code.line(format!("[key: string]: {ty};")));
    code.close("}");
}

/// `string & {}` takes any value, and still lets an editor offer the known ones.
fn open_enum(code: &mut Code, definition: &Definition, choices: &Enum) {
    let any = if choices.kind == JsonKind::String { "(string & {})" } else { "(number & {})" };
    let members =
        choices.members.iter().map(|one| (literal(&one.value), one.description.as_deref()));
    alternatives(code, definition, members.chain([(any.into(), None)]).collect());
}

fn open_union(code: &mut Code, model: &Model, definition: &Definition, union: &Union) {
    let tag = union.discriminator.as_deref();
    let mut variants: Vec<_> = (union.variants.iter())
        .map(|variant| (tagged(model, tag, variant), variant.description.as_deref()))
        .collect();
    if let Some(tag) = tag.filter(|_| definition.usage.reply) {
        variants.push((format!("runtime.UnknownVariant<{}>", syntax::string(tag)), None));
    }
    alternatives(code, definition, variants);
}

/// A variant narrows only if its tag is a literal that is always there.
fn tagged(model: &Model, tag: Option<&str>, variant: &Variant) -> String {
    let ty = written(model, &variant.ty, "");
    let field = tag.and_then(|tag| model.as_struct(&variant.ty)?.field(tag));
    match field.filter(|_| !variant.tags.is_empty()) {
        Some(field) if !matches!(field.ty.non_null(), Type::Const(_)) => {
            let tags: Vec<_> = variant.tags.iter().map(literal).collect();
            let optional = if field.required && !field.read_only { "" } else { "?" };
            format!("({ty} & {{ {}{optional}: {} }})", member(&field.wire), tags.join(" | "))
        }
        _ => ty,
    }
}

fn alternatives(code: &mut Code, definition: &Definition, all: Vec<(String, Option<&str>)>) {
    let head = format!("export type {} =", definition.name.pascal());
    let flat: Vec<_> = all.iter().map(|(ty, _)| ty.as_str()).collect();
    let flat = format!("{head} {};", flat.join(" | "));
    if flat.len() <= code.room() && all.iter().all(|(_, description)| description.is_none()) {
        return code.line(flat);
    }
    code.open(head);
    let Some(((last, last_description), others)) = all.split_last() else { return };
    for (ty, description) in others {
        docs(code, &[Doc::Theirs(description.unwrap_or_default())], false);
        code.line(format!("| {ty}"));
    }
    docs(code, &[Doc::Theirs(last_description.unwrap_or_default())], false);
    code.close(format!("    | {last};"));
}

/// The names of the members that hold decimal numbers, whose digits the runtime then keeps.
pub fn decimal_members(model: &Model) -> Vec<&str> {
    fn holds(model: &Model, ty: &Type, within_unions: bool) -> bool {
        match ty {
            Type::List(ty) | Type::Map(ty) | Type::Nullable(ty) => holds(model, ty, within_unions),
            Type::Named(id) if within_unions => match &model[*id].shape {
                Shape::Union(union) => union.variants.iter().any(|v| holds(model, &v.ty, false)),
                _ => false,
            },
            _ => *ty == Type::Decimal,
        }
    }
    let fields = model.types.iter().filter_map(|ty| ty.shape.as_struct()).flat_map(|s| &s.fields);
    let mut names: Vec<_> =
        fields.filter(|f| holds(model, &f.ty, true)).map(|field| field.wire.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}
