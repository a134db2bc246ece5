//! Open enums and open unions.

use std::collections::HashSet;

use super::scope::{MODEL, Scope, is_text};
use super::syntax::{self, string};
use super::types::preamble;
use crate::emit::layout::{Code, Doc, Expr};
use crate::model::{Definition, Enum, JsonKind, Literal, Type, Union, Variant};

const UNRECOGNISED: &str = "/// A value that this version of the SDK does not know.";

pub fn write_enum(code: &mut Code, scope: &mut Scope<'_>, definition: &Definition, members: &Enum) {
    let name = syntax::type_name(&definition.name);
    let is_text = members.kind == JsonKind::String;
    let derives =
        if is_text { "Clone, Debug, PartialEq, Eq, Hash" } else { "Clone, Debug, PartialEq, Eq" };
    preamble(code, definition, derives);
    code.open(format!("pub enum {name} {{"));
    for member in &members.members {
        code.docs("///", &[Doc::of(&member.description)]);
        code.line(syntax::variant(&member.name) + ",");
    }
    code.line(UNRECOGNISED);
    let other = scope.ty(if is_text { &Type::STRING } else { &Type::Json });
    code.line(format!("Unrecognised({other}),"));
    code.close("}");

    let table = members.members.iter().map(|member| {
        format!("{} = {}", syntax::variant(&member.name), string(&member.value.to_string()))
    });
    let kind = if is_text { "string_enum" } else { "json_enum" };
    code.gap();
    code.list(&format!("surefoot::{kind}!({name} {{ "), table, " });");
}

pub fn write_union(code: &mut Code, scope: &mut Scope<'_>, definition: &Definition, union: &Union) {
    let name = syntax::type_name(&definition.name);
    preamble(code, definition, "Clone, Debug, PartialEq");
    code.open(format!("pub enum {name} {{"));
    for variant in &union.variants {
        let label = syntax::variant(&variant.name);
        code.docs("///", &[Doc::of(&variant.description)]);
        if matches!(variant.ty, Type::Const(_)) {
            code.line(format!("{label},"));
        } else {
            let ty = scope.ty(&variant.ty);
            let is_boxed = scope.model.as_struct(&variant.ty).is_some();
            let ty = if is_boxed { format!("{}<{ty}>", scope.import(MODEL, "Boxed")) } else { ty };
            code.line(format!("{label}({ty}),"));
        }
    }
    code.line(UNRECOGNISED);
    code.line(format!("Unrecognised({}),", scope.import(MODEL, "Json")));
    code.close("}");

    if definition.is_built() {
        conversions(code, scope, &name, union);
    }

    let tag = union.discriminator.as_ref().map(|tag| format!(" by {}", string(tag)));
    let open = format!("surefoot::union!({name}{} {{ ", tag.unwrap_or_default());
    code.gap();
    code.expr("", &Expr::list(&open, union.variants.iter().map(row), " });"), "");
}

/// How a variant is recognised, as `union!` takes it.
fn row(variant: &Variant) -> Expr {
    let (label, fit) = (syntax::variant(&variant.name), &variant.fit);
    let (head, is_constant) = match &variant.ty {
        Type::Const(value) => (format!("{label} = {}", literal(value)), true),
        _ => (format!("{label}: {:?}", fit.kind), false),
    };
    let list = |key: &str, items: Vec<String>| {
        Expr::list(&format!("{key} ["), items.into_iter().map(Expr::from), "]")
    };
    // A constant's head already has its one value.
    let lists = variant.lists().filter(|(key, _)| !(is_constant && *key == "values"));
    let mut lists: Vec<_> =
        lists.map(|(key, all)| list(key, all.iter().map(literal).collect())).collect();
    let constants = fit.constants.iter().map(|(key, v)| format!("{}: {}", string(key), literal(v)));
    lists.extend((constants.len() > 0).then(|| list("constants", constants.collect())));
    if lists.is_empty() { head.into() } else { Expr::list(&format!("{head} {{ "), lists, " }") }
}

fn literal(value: &Literal) -> String {
    match value {
        Literal::String(text) => string(text),
        // An exponent makes it a float to Rust, which has no integer past 128 bits.
        Literal::Number(digits) if !digits.contains(['.', 'e', 'E']) => format!("{digits}e0"),
        other => other.to_string(),
    }
}

/// `From` for each type, to the first variant that holds it.
fn conversions(code: &mut Code, scope: &mut Scope<'_>, name: &str, union: &Union) {
    let mut seen = HashSet::new();
    for variant in union.variants.iter().filter(|variant| !matches!(variant.ty, Type::Const(_))) {
        let ty = scope.ty(&variant.ty);
        if !seen.insert(ty.clone()) {
            continue;
        }
        let value = match scope.model.as_struct(&variant.ty) {
            Some(_) => format!("{}::new(value)", scope.import(MODEL, "Boxed")),
            None => "value".into(),
        };
        let borrowed = is_text(&variant.ty).then(|| ("&str".into(), "value.into()".into()));
        for (from, value) in [(ty, value)].into_iter().chain(borrowed) {
            code.gap();
            code.open(format!("impl {} for {name} {{", scope.wrapped("From", &from)));
            code.block(
                format!("fn from(value: {from}) -> Self {{"),
                format!("Self::{}({value})", syntax::variant(&variant.name)),
            );
            code.close("}");
        }
    }
}
