//! The model's sample values as Swift: a call for a reference page, and the document's examples.

use super::methods::Method;
use super::models::{self, Slot};
use super::syntax::{self, labelled, string};
use super::{Context, choices, resources};
use crate::emit::layout::{Code, Expr};
use crate::emit::{json, samples};
use crate::model::{BodyContent, IntegerFormat, Literal, Model, Operation, Shape, Type, TypeId};

pub fn call(context: &Context<'_>, operation: &Operation) -> Expr {
    let method = Method::new(context, operation);
    let parameters = method.parameters.iter().zip(&operation.sample.arguments);
    let given = |required| {
        let wanted = parameters.clone().filter(move |(slot, _)| slot.required == required);
        wanted
            .filter_map(|(slot, value)| argument(context, slot, value.as_ref().map(|v| v.as_str())))
    };
    let sample = operation.sample.body.as_ref().map(|sample| sample.as_str());
    let body = operation.body.as_ref().filter(|body| body.required || sample.is_some());
    let whole = |value: Expr| vec![labelled("body", value)];
    let body = match (body.map(|body| &body.content), &method.fields) {
        (None, _) => Vec::new(),
        (Some(BodyContent::Text), _) => whole("\"text\"".into()),
        (Some(BodyContent::Binary), _) => whole(".path(\"file.bin\")".into()),
        (Some(BodyContent::Multipart(Type::Json)), _) => {
            whole("[\"file\": UploadSource.path(\"file.bin\")]".into())
        }
        (Some(BodyContent::Value(ty) | BodyContent::Multipart(ty)), None) => {
            whole(value(context, ty.non_null(), sample.unwrap_or("{}")))
        }
        (Some(_), Some(fields)) => {
            arguments(context, fields.iter().map(|(field, slot)| (&field.wire, slot)), sample)
        }
    };
    let function = format!("client.{}", resources::path(context.model, operation));
    Expr::call(&function, given(true).chain(body).chain(given(false)))
}

fn arguments<'a>(
    context: &Context<'_>,
    slots: impl Iterator<Item = (&'a String, &'a Slot<'a>)>,
    object: Option<&str>,
) -> Vec<Expr> {
    let members = object.and_then(json::members).unwrap_or_default();
    let member = |wire: &String| members.get(wire).map(|value| value.get());
    slots.filter_map(|(wire, slot)| argument(context, slot, member(wire))).collect()
}

fn argument(context: &Context<'_>, slot: &Slot<'_>, sample: Option<&str>) -> Option<Expr> {
    let expr = match sample {
        _ if slot.constant().is_some() => return None,
        Some(sample) if slot.is_maybe() && sample != "null" => {
            Expr::call(".value", [value(context, slot.ty, sample)])
        }
        Some(sample) if !slot.is_maybe() => value(context, slot.ty, sample),
        _ if !slot.required => return None,
        _ if slot.ty.is_nullable() => "nil".into(),
        // No finite value has this type, or the sample left it out.
        _ => untyped(context, slot.ty, "{}"),
    };
    Some(labelled(&slot.name, expr))
}

fn value(context: &Context<'_>, ty: &Type, sample: &str) -> Expr {
    let text = || string(&serde_json::from_str::<String>(sample).unwrap_or_else(|_| sample.into()));
    match ty {
        Type::Nullable(_) if sample == "null" => "nil".into(),
        Type::Nullable(inner) => value(context, inner, sample),
        Type::Json => syntax::json(sample),
        Type::Boolean | Type::Const(Literal::Boolean(_)) => (sample == "true").to_string().into(),
        Type::Const(constant) => syntax::constant(constant).into(),
        Type::Decimal | Type::Integer(IntegerFormat::Big) | Type::String(_) => text().into(),
        Type::Integer(format) => {
            let fits = match format {
                IntegerFormat::U64 => sample.parse::<u64>().is_ok(),
                _ => sample.parse::<i64>().is_ok(),
            };
            syntax::number(if fits { sample } else { "1" }).into()
        }
        Type::Number => {
            let number = sample.parse::<f64>().ok().filter(|number| number.is_finite());
            format!("{:?}", number.unwrap_or(1.0)).into()
        }
        Type::File => format!(".path({})", text()).into(),
        Type::List(item) => {
            let items = json::items(sample).unwrap_or_default();
            Expr::list("[", items.iter().map(|one| value(context, item, one.get())), "]")
        }
        Type::Map(item) => {
            let members = json::members(sample).into_iter().flatten();
            syntax::dictionary(
                "",
                members.map(|(key, one)| (key, value(context, item, one.get()))),
                "",
            )
        }
        Type::Named(id) => {
            named(context, *id, sample).unwrap_or_else(|| untyped(context, ty, sample))
        }
    }
}

fn named(context: &Context<'_>, id: TypeId, sample: &str) -> Option<Expr> {
    let definition = &context.model[id];
    Some(match &definition.shape {
        Shape::Enum(members) => {
            let place = members.members.iter().position(|one| samples::is(&one.value, sample));
            format!(".{}", choices::cases(members).get(place.unwrap_or(0))?).into()
        }
        Shape::Union(union) => {
            let variant = samples::variant(union, sample)?;
            let mut cases = union.variants.iter().zip(choices::variants(union));
            let case = format!(".{}", cases.find(|(one, _)| one.name == variant.name)?.1);
            match &variant.ty {
                Type::Const(_) => case.into(),
                &Type::STRING => value(context, &variant.ty, sample),
                ty => Expr::call(&case, [value(context, ty, sample)]),
            }
        }
        Shape::Struct(object) if models::is_writable(definition) => {
            let slots = models::slots(definition, object);
            let slots = object.fields.iter().map(|field| &field.wire).zip(&slots);
            Expr::call(&context.type_names[id.0], arguments(context, slots, Some(sample)))
        }
        Shape::Struct(_) => return None,
    })
}

fn untyped(context: &Context<'_>, ty: &Type, sample: &str) -> Expr {
    Expr::call(&format!("try {}", context.ty(ty)), [labelled("fromJSON", syntax::json(sample))])
}

/// A file that passes each of the document's examples to `check`, with its type and its subject.
pub fn round_trip_program(model: &Model) -> String {
    let context = Context::new(model, false);
    let mut code = Code::default();
    code.line(format!("import {}", context.module));
    code.gap();
    code.open("func checkExamples() {");
    for example in &model.examples {
        let (subject, value) = (string(&example.subject), string(example.value.as_str()));
        code.line(format!("check({}.self, {subject}, {value})", context.ty(&example.ty)));
    }
    code.close("}");
    code.finish()
}
