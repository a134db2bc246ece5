//! An operation's sample arguments, as a call.

use surefoot_contract::Location;

use super::resources::member_name;
use super::syntax;
use crate::emit::json;
use crate::emit::layout::Expr;
use crate::emit::naming::{method_path, parameter_key};
use crate::model::{BodyContent, Model, Operation, Type};

pub fn call(model: &Model, operation: &Operation) -> Expr {
    let (mut arguments, mut params) = (Vec::new(), Vec::new());
    for (parameter, sample) in operation.parameters.iter().zip(&operation.sample.arguments) {
        let Some(sample) = sample else { continue };
        match parameter.location {
            Location::Path => arguments.push(value(sample.as_str())),
            _ => {
                params.push(labelled(&parameter_key(operation, parameter), value(sample.as_str())))
            }
        }
    }
    let body = operation.body.as_ref().map(|body| match (&body.content, &operation.sample.body) {
        (BodyContent::Text, _) => Some("\"text\"".into()),
        (BodyContent::Binary, _) => Some("new Blob([\"content\"])".into()),
        (BodyContent::Multipart(ty), Some(sample)) => Some(form(model, ty, sample.as_str())),
        (_, sample) => sample.as_ref().map(|sample| value(sample.as_str())),
    });
    match body {
        Some(Some(body)) => arguments.push(body),
        Some(None) if !params.is_empty() => arguments.push("undefined".into()),
        _ => {}
    }
    if !params.is_empty() {
        arguments.push(Expr::list("{ ", params, " }"));
    }
    let function = format!("client.{}", method_path(operation, member_name));
    match <[_; 1]>::try_from(arguments) {
        Ok([Expr::List(open, items, close)]) => {
            Expr::List(format!("{function}({open}"), items, close + ")")
        }
        Ok(only) => Expr::call(&function, only),
        Err(arguments) => Expr::call(&function, arguments),
    }
}

fn form(model: &Model, ty: &Type, sample: &str) -> Expr {
    let members = json::members(sample).into_iter().flatten().map(|(wire, sample)| {
        let field = model.as_struct(ty).and_then(|form| form.field(&wire));
        let file = || Expr::from("new File([\"content\"], \"file.txt\")");
        let given = match field.map(|field| field.ty.non_null()) {
            Some(Type::File) => file(),
            Some(Type::List(item)) if *item.non_null() == Type::File => {
                Expr::list("[", [file()], "]")
            }
            _ => value(sample.get()),
        };
        labelled(&wire, given)
    });
    Expr::list("{ ", members, " }")
}

fn value(sample: &str) -> Expr {
    match sample.bytes().next() {
        Some(b'{') => {
            let members = json::members(sample).into_iter().flatten();
            Expr::list("{ ", members.map(|(wire, json)| labelled(&wire, value(json.get()))), " }")
        }
        Some(b'[') => {
            Expr::list("[", json::items(sample).into_iter().flatten().map(|j| value(j.get())), "]")
        }
        Some(b'"') => json::ascii(sample).into(),
        _ => syntax::number(sample).into(),
    }
}

fn labelled(wire: &str, value: Expr) -> Expr {
    value.prefixed(&format!("{}: ", syntax::key(wire)))
}
