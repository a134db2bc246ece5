//! The model's sample values as Kotlin: a call for a reference page, and the document's examples.

use super::methods::Method;
use super::resources::member_name;
use super::scope::Scope;
use super::structs::{self, Layout};
use super::syntax::{self, string};
use super::{Context, choices};
use crate::emit::layout::{Code, Expr};
use crate::emit::{json, naming, samples};
use crate::model::{BodyContent, Field, IntegerFormat, Model, Operation, Shape, StringFormat};
use crate::model::{Type, TypeId};

/// How many examples one function checks, to keep it far below the JVM's limit.
const CHECKS: usize = 200;

pub fn call(scope: &mut Scope<'_>, operation: &Operation) -> Expr {
    let method = Method::new(scope.context, operation);
    let mut arguments = Vec::new();
    for parameter in method.parameters.iter().filter(|parameter| parameter.required) {
        let mut all = operation.parameters.iter().zip(&operation.sample.arguments);
        let sample =
            all.find(|(one, _)| one.name == parameter.source.name).and_then(|p| p.1.as_ref());
        let sample = sample.map_or_else(missing, |json| value(scope, parameter.ty, json.as_str()));
        arguments.push(named(&parameter.name, sample));
    }
    let sample = operation.sample.body.as_ref().map(|sample| sample.as_str());
    let body = match (operation.body.as_ref().map(|body| &body.content), &method.spread) {
        (None, _) => None,
        (_, Some((_, fields))) => {
            let members = sample.and_then(json::members).unwrap_or_default();
            for field in fields {
                let sample = members.get(&field.source.wire).map(|sample| sample.get());
                let sample = member(scope, field.source, field.required, sample);
                arguments.extend(sample.map(|sample| named(&field.name, sample)));
            }
            None
        }
        (Some(BodyContent::Text), _) => Some(string("text").into()),
        (Some(BodyContent::Binary), _) => Some(value(scope, &Type::File, "\"file.bin\"")),
        (Some(BodyContent::Multipart(ty)), _) if scope.context.model.as_struct(ty).is_none() => {
            Some(
                format!("mapOf(\"file\" to {})", value(scope, &Type::File, "\"file.bin\"").flat())
                    .into(),
            )
        }
        (Some(BodyContent::Value(ty) | BodyContent::Multipart(ty)), _) => {
            Some(sample.map_or_else(missing, |sample| value(scope, ty.non_null(), sample)))
        }
    };
    arguments.extend(body.map(|body| named("body", body)));
    scope.uses(operation.descriptor.deprecated);
    Expr::call(&format!("client.{}", naming::method_path(operation, member_name)), arguments)
}

fn named(name: &str, value: Expr) -> Expr {
    value.prefixed(&format!("{name} = "))
}

/// For a value that no finite example can give.
fn missing() -> Expr {
    "TODO()".into()
}

fn member(scope: &mut Scope<'_>, field: &Field, needed: bool, json: Option<&str>) -> Option<Expr> {
    scope.uses(field.deprecated);
    match json {
        Some(json) => Some(value(scope, &field.ty, json)),
        None if needed && field.ty.is_nullable() => Some("null".into()),
        None => needed.then(missing),
    }
}

fn value(scope: &mut Scope<'_>, ty: &Type, sample: &str) -> Expr {
    let text = || string(&serde_json::from_str(sample).unwrap_or_else(|_| sample.to_owned()));
    let whole = sample.parse::<i128>().unwrap_or(1);
    match ty {
        Type::Nullable(_) if sample == "null" => "null".into(),
        Type::Nullable(inner) => value(scope, inner, sample),
        Type::Json => {
            let json = scope.import("kotlinx.serialization.json", "Json");
            format!("{json}.parseToJsonElement({})", syntax::json(sample)).into()
        }
        Type::Boolean => (sample == "true").to_string().into(),
        Type::Integer(IntegerFormat::I32) => i32::try_from(whole).unwrap_or(1).to_string().into(),
        Type::Integer(IntegerFormat::I64) => syntax::long(whole.try_into().unwrap_or(1)).into(),
        Type::Integer(IntegerFormat::U64) => {
            format!("{}uL", u64::try_from(whole).unwrap_or(1)).into()
        }
        Type::Integer(IntegerFormat::Big) => format!("\"{whole}\".toBigInteger()").into(),
        Type::Decimal => format!("{}.toBigDecimal()", string(sample)).into(),
        Type::Number => syntax::double(sample).into(),
        Type::Const(value) => syntax::literal(value).into(),
        Type::String(StringFormat::Date | StringFormat::DateTime | StringFormat::Base64) => {
            format!("{}({})", scope.ty(ty), text()).into()
        }
        Type::String(_) => text().into(),
        Type::File => {
            format!("{}({}({}))", scope.ty(ty), scope.import("java.io", "File"), text()).into()
        }
        Type::List(item) => {
            let items = json::items(sample).unwrap_or_default();
            Expr::call("listOf", items.iter().map(|one| value(scope, item, one.get())))
        }
        Type::Map(item) => {
            let members = json::members(sample).unwrap_or_default().into_iter();
            let pair = |(key, one): (String, &serde_json::value::RawValue)| {
                value(scope, item, one.get()).prefixed(&format!("{} to ", string(&key)))
            };
            Expr::call("mapOf", members.map(pair))
        }
        Type::Named(id) => model(scope, *id, sample).unwrap_or_else(missing),
    }
}

fn model(scope: &mut Scope<'_>, id: TypeId, sample: &str) -> Option<Expr> {
    let definition = &scope.context.model[id];
    Some(match &definition.shape {
        Shape::Enum(members) => {
            let member = members.members.iter().find(|member| samples::is(&member.value, sample));
            let name = member.or(members.members.first())?.name.screaming();
            format!("{}.{name}", scope.named(id)).into()
        }
        Shape::Union(union) => {
            let variant = samples::variant(union, sample)?;
            let index = union.variants.iter().position(|other| other.name == variant.name)?;
            let inner = value(scope, &variant.ty, sample);
            match (&choices::cases(scope.context, union)[index], &variant.ty) {
                (None, _) => inner,
                (Some(case), Type::Const(_)) => format!("{}.{case}", scope.named(id)).into(),
                (Some(case), _) => Expr::call(&format!("{}.{case}", scope.named(id)), [inner]),
            }
        }
        Shape::Struct(object) => {
            let (members, layout) = (json::members(sample)?, Layout::of(object, definition.usage));
            let open = layout.arguments.iter().filter(|field| structs::constant(field).is_none());
            let arguments = open.filter_map(|field| {
                let sample = members.get(&field.wire).map(|sample| sample.get());
                let sample = member(scope, field, layout.is_needed(field), sample)?;
                Some(named(&structs::property(field), sample))
            });
            let arguments: Vec<_> = arguments.collect();
            Expr::call(&scope.named(id), arguments)
        }
    })
}

/// A program, in the class `Examples`, that passes the document's examples through the SDK's types.
///
/// It prints a line for each: `fits`, `misfits`, `refused` or `changed`, then the subject.
pub fn round_trip_program(model: &Model) -> String {
    let context = Context::new(model, false);
    let (mut scope, mut code) = (Scope::new(&context, ".examples"), Code::default());
    let examples = model.examples.iter().filter(|example| !samples::holds_file(model, &example.ty));
    let examples: Vec<_> = examples.collect();
    for (index, some) in examples.chunks(CHECKS).enumerate() {
        code.open(format!("fun examples{index}() {{"));
        for example in some {
            let (codec, json) = (scope.codec(&example.ty), syntax::json(example.value.as_str()));
            code.line(format!("check({codec}, {json}, {})", string(&example.subject)));
        }
        code.close("}");
    }
    code.open("fun main() {");
    (0..examples.len().div_ceil(CHECKS)).for_each(|index| code.line(format!("examples{index}()")));
    code.close("}");
    code.lines(include_str!("round_trip.txt"));
    let head = "@file:Suppress(\"DEPRECATION\")\n@file:JvmName(\"Examples\")";
    format!("{head}\n\n{}{}", scope.imports(), code.finish())
}
