//! The model's sample values as Python: a call for a reference page, and the document's examples.

use std::collections::HashSet;

use super::methods::Method;
use super::resources::member_name;
use super::scope::{Place, Scope, Way};
use super::syntax::{named, string};
use super::{Context, package};
use crate::emit::layout::{Code, Doc, Expr};
use crate::emit::{json, naming};
use crate::model::{BodyContent, Model, Operation, Type};

pub fn call(context: &Context<'_>, operation: &Operation) -> Expr {
    let method = Method::new(context, operation);
    let (mut first, mut rest) = (Vec::new(), Vec::new());
    for (parameter, sample) in method.parameters.iter().zip(&operation.sample.arguments) {
        match sample.as_ref().filter(|_| parameter.constant().is_none()) {
            Some(sample) if parameter.positional => first.push(value(sample.as_str())),
            Some(sample) => rest.push(named(&parameter.name, value(sample.as_str()))),
            None => {}
        }
    }
    let sample = operation.sample.body.as_ref().map(|sample| sample.as_str());
    match (operation.body.as_ref().map(|body| &body.content), sample) {
        (Some(BodyContent::Text), _) => rest.push(named(method.body, "\"text\"".into())),
        (Some(BodyContent::Binary), _) => rest.push(named(method.body, file("\"file.bin\""))),
        (Some(_), Some(sample)) if method.fields.is_some() => {
            let members = json::members(sample).unwrap_or_default();
            for field in method.open_fields() {
                let absent = (field.required && field.ty.is_nullable()).then_some("null");
                let sample = members.get(field.wire).map(|sample| sample.get()).or(absent);
                rest.extend(sample.map(|sample| named(&field.name, typed(field.ty, sample))));
            }
        }
        (Some(_), Some(sample)) => rest.push(named(method.body, value(sample))),
        _ => {}
    }
    Expr::call(
        &format!("client.{}", naming::method_path(operation, member_name)),
        first.into_iter().chain(rest),
    )
}

fn typed(ty: &Type, sample: &str) -> Expr {
    match (ty.non_null(), json::items(sample)) {
        (Type::File, _) if sample.starts_with('"') => file(sample),
        (Type::List(item), Some(items)) => {
            Expr::list("[", items.iter().map(|one| typed(item, one.get())), "]")
        }
        _ => value(sample),
    }
}

fn file(name: &str) -> Expr {
    Expr::call("Path", [value(name)])
}

/// Dicts have the API's own keys, so JSON needs only Python's spelling.
fn value(sample: &str) -> Expr {
    if let Some(members) = json::members(sample) {
        let members =
            members.iter().map(|(key, one)| value(one.get()).prefixed(&(string(key) + ": ")));
        return Expr::list("{", members, "}");
    }
    if let Some(items) = json::items(sample) {
        return Expr::list("[", items.iter().map(|item| value(item.get())), "]");
    }
    match sample {
        "true" => "True".into(),
        "false" => "False".into(),
        "null" => "None".into(),
        _ => serde_json::from_str::<String>(sample)
            .map_or(sample.into(), |text| string(&text).into()),
    }
}

/// A module with the document's examples, each with its subject and its type, as `EXAMPLES`.
pub fn round_trip_program(model: &Model) -> String {
    let context = Context::new(model, "".as_ref(), false);
    let mut scope = Scope::new(&context, Place::Root, HashSet::new());
    let mut code = Code::default();
    code.open("EXAMPLES = [");
    for example in &model.examples {
        let (subject, value) = (string(&example.subject), string(example.value.as_str()));
        code.line(format!("({subject}, {}, {value}),", scope.ty(&example.ty, Way::Received)));
    }
    code.close("]");
    let module = scope.finish(&[Doc::Ours("The examples of the API's document.")], code);
    module.replacen("from . import", &format!("from {} import", package::import_name(model)), 1)
}
