//! Enums and unions. Both are Swift enums, with a case for what this version does not know.

use super::syntax::{self, escaped, labelled, string};
use super::{Context, models, names};
use crate::emit::layout::{Code, Doc, Expr};
use crate::model::{Enum, JsonKind, Literal, Type, TypeId, Union, Variant};

pub fn cases(members: &Enum) -> Vec<String> {
    names::members(members.members.iter().map(|member| &member.name), names::OF_CHOICE)
}

pub fn variants(union: &Union) -> Vec<String> {
    names::members(union.variants.iter().map(|variant| &variant.name), names::OF_CHOICE)
}

pub fn write_enum(code: &mut Code, context: &Context<'_>, id: TypeId, members: &Enum) {
    models::describe(code, &context.model[id]);
    enumeration(code, &context.type_names[id.0], members);
}

pub fn enumeration(code: &mut Code, name: &str, members: &Enum) {
    let raw = match members.kind {
        JsonKind::Integer => "Int",
        JsonKind::Number => "Double",
        _ => "String",
    };
    let cases = cases(members);
    code.open(format!("public enum {name}: APIEnum {{"));
    for (member, case) in members.members.iter().zip(&cases) {
        syntax::docs(code, &[Doc::of(&member.description)]);
        code.line(format!("case {}", escaped(case)));
    }
    code.line("/// A value that this version of the SDK does not know.");
    code.line(format!("case unrecognised({raw})"));

    code.gap();
    let all = Expr::list("[", cases.iter().map(|case| format!(".{case}").into()), "]");
    syntax::write(code, "public static let allCases: [Self] = ", &all, "");
    code.gap();
    code.open(format!("public var rawValue: {raw} {{"));
    code.line("switch self {");
    for (member, case) in members.members.iter().zip(&cases) {
        let value = match &member.value {
            Literal::String(text) => string(text),
            number => syntax::number(&number.to_string()),
        };
        code.line(format!("case .{case}: {value}"));
    }
    code.lines("case .unrecognised(let value): value\n}");
    code.close("}");
    code.close("}");
}

pub fn write_union(code: &mut Code, context: &Context<'_>, id: TypeId, union: &Union) {
    let definition = &context.model[id];
    let cases: Vec<_> = union.variants.iter().zip(variants(union)).collect();
    let text = cases.iter().find(|(variant, _)| variant.ty == Type::STRING);
    let text = text.filter(|_| definition.usage.request);
    let literal = if text.is_some() { ", ExpressibleByStringInterpolation" } else { "" };

    models::describe(code, definition);
    code.open(format!("public enum {}: APIUnion{literal} {{", context.type_names[id.0]));
    for (variant, case) in &cases {
        syntax::docs(code, &[Doc::of(&variant.description)]);
        match &variant.ty {
            Type::Const(_) => code.line(format!("case {}", escaped(case))),
            ty => code.line(format!("case {}({})", escaped(case), context.ty(ty))),
        }
    }
    code.line("/// A value that none of the variants in this version of the SDK takes.");
    code.line("case unrecognised(JSON)");
    if let Some((_, case)) = text {
        code.gap();
        code.line(format!("public init(stringLiteral text: String) {{ self = .{case}(text) }}"));
    }

    code.gap();
    code.open("public var _json: JSON? {");
    code.line("switch self {");
    for (variant, case) in &cases {
        code.line(match &variant.ty {
            Type::Const(value) => format!("case .{case}: {}", json(value).flat()),
            _ => format!("case .{case}(let value): value._json"),
        });
    }
    code.lines("case .unrecognised(let json): json\n}");
    code.close("}");

    code.gap();
    let entries = Expr::list("[", cases.iter().map(|(variant, case)| entry(variant, case)), "]");
    let discriminator =
        union.discriminator.iter().map(|name| labelled("discriminator", string(name)));
    let table = Expr::call("_Variants<Self>", discriminator.chain([entries]));
    syntax::write(code, "public static let _variants = ", &table, "");
    code.close("}");
}

fn entry(variant: &Variant, case: &str) -> Expr {
    let Variant { fit, ty, .. } = variant;
    let mut test = vec![Expr::from(format!(".{}", fit.kind.name()))];
    test.extend(
        variant.lists().map(|(key, l)| labelled(key, Expr::list("[", l.iter().map(json), "]"))),
    );
    if !fit.constants.is_empty() {
        let constants = fit.constants.iter().map(|(name, value)| (name, json(value)));
        test.push(syntax::dictionary("constants: ", constants, ""));
    }
    let maker = if matches!(ty, Type::Const(_)) { ".constant" } else { ".variant" };
    let case = format!("Self.{case}{}", models::integer_format(ty));
    Expr::call(maker, [case.into(), Expr::call("_Fit", test)])
}

fn json(value: &Literal) -> Expr {
    syntax::json(value.to_json().as_str())
}
