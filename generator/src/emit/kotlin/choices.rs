//! Open enums and open unions, and what every model's declaration has.

use std::collections::HashSet;

use super::Context;
use super::scope::Scope;
use super::syntax::{self, string};
use crate::emit::layout::{Code, Doc};
use crate::model::{Enum, IntegerFormat, Json, JsonKind, Literal, Model, Type, TypeId};
use crate::model::{Union, Variant};
use crate::output::File;

/// A class's initialiser has 64 kB of code, so any further members are made when they are read.
const STORED_MEMBERS: usize = 2000;

pub fn preamble(code: &mut Code, scope: &mut Scope<'_>, id: TypeId) {
    let definition = &scope.context.model[id];
    syntax::kdoc(code, &[Doc::of(&definition.description)]);
    syntax::deprecation(code, definition.deprecated);
    let serializable = scope.import("kotlinx.serialization", "Serializable");
    code.line(format!("@{serializable}({}.Companion::class)", scope.named(id)));
}

/// Opens a class's body. A struct or an enum is itself a case of each union that can hold it.
pub fn supertypes(code: &mut Code, scope: &mut Scope<'_>, head: &str, base: &str, id: TypeId) {
    let unions = scope.context.unions[id.0].iter().map(|union| scope.named(*union)).collect();
    open_class(code, head, base, unions);
}

fn open_class(code: &mut Code, head: &str, base: &str, interfaces: Vec<String>) {
    let Some((last, others)) = interfaces.split_last() else {
        return code.open(format!("{head} : {base} {{"));
    };
    if head == ")" {
        code.open(format!(") : {base},"));
    } else {
        code.open(format!("{head} :"));
        code.line(format!("{base},"));
    }
    others.iter().for_each(|interface| code.line(format!("{interface},")));
    code.line(format!("{last} {{"));
}

/// kotlinx.serialization looks for this method on the companion itself.
pub fn serializer(code: &mut Code, scope: &mut Scope<'_>, class: &str) {
    code.gap();
    let serializer = scope.import("kotlinx.serialization", "KSerializer");
    code.line(format!("fun serializer(): {serializer}<{class}> = this"));
}

pub fn enum_file(context: &Context<'_>, id: TypeId, members: &Enum) -> File {
    let (mut scope, mut code) = (Scope::new(context, ".types"), Code::default());
    let class = context.class(id);
    let kind = match members.kind {
        JsonKind::String => Type::STRING,
        JsonKind::Integer => Type::Integer(IntegerFormat::I64),
        _ => Type::Number,
    };
    let (ty, codec) = (scope.ty(&kind), scope.codec(&kind));
    preamble(&mut code, &mut scope, id);
    let base = format!("{}<{ty}>(value)", scope.runtime("OpenEnum"));
    supertypes(&mut code, &mut scope, &format!("class {class}(value: {ty})"), &base, id);
    let base = scope.support("EnumCodec");
    code.open(format!("companion object : {base}<{ty}, {class}>({codec}) {{"));
    for (index, member) in members.members.iter().enumerate() {
        let value = match kind {
            Type::Number => syntax::double(&member.value.to_string()),
            _ => syntax::literal(&member.value),
        };
        let name = member.name.screaming();
        code.gap();
        syntax::kdoc(&mut code, &[Doc::of(&member.description)]);
        code.line(match index < STORED_MEMBERS {
            true => format!("@JvmField val {name}: {class} = {class}({value})"),
            false => format!("val {name}: {class} get() = {class}({value})"),
        });
    }
    code.gap();
    code.line(format!("override fun of(value: {ty}): {class} = {class}(value)"));
    serializer(&mut code, &mut scope, class);
    code.close("}");
    code.close("}");
    scope.file(class, code)
}

/// The nested class of each variant that is not a class of its own, and last of the unknown one.
pub fn cases(context: &Context<'_>, union: &Union) -> Vec<Option<String>> {
    let mut taken = HashSet::new();
    let mut claim = |name: String| {
        let mut name = context.apart(name);
        while !taken.insert(name.to_ascii_lowercase()) {
            name = context.apart(name + "_");
        }
        Some(name)
    };
    let unknown = claim("Unrecognised".into());
    let cases = union.variants.iter().map(|variant| match variant.ty {
        Type::Named(_) => None,
        _ => claim(variant.name.pascal() + "Value"),
    });
    cases.chain([unknown]).collect()
}

pub fn union_file(context: &Context<'_>, id: TypeId, union: &Union) -> File {
    let (mut scope, mut code) = (Scope::new(context, ".types"), Code::default());
    let (class, cases) = (context.class(id), cases(context, union));
    let wrapper = scope.runtime("Variant");
    preamble(&mut code, &mut scope, id);
    code.open(format!("sealed interface {class} {{"));
    for (variant, case) in union.variants.iter().zip(&cases) {
        let Some(case) = case else { continue };
        let ty = scope.ty(&variant.ty);
        code.gap();
        syntax::kdoc(&mut code, &[Doc::of(&variant.description)]);
        if let Type::Const(value) = &variant.ty {
            code.block(
                format!("data object {case} : {class}, {wrapper} {{"),
                format!("override val value: {ty} get() = {}", syntax::literal(value)),
            );
        } else {
            wrap(&mut code, &format!("{case}(override val value: {ty})"), class, &wrapper);
        }
    }
    let (unknown, json) =
        (cases.last().cloned().flatten().unwrap_or_default(), scope.json_element());
    code.gap();
    code.line("/** A value that this version of the SDK does not know. */");
    wrap(&mut code, &format!("{unknown}(override val value: {json})"), class, &wrapper);

    code.gap();
    let tag = union.discriminator.as_deref().map(string).unwrap_or_default();
    code.open(format!("companion object : {}<{class}>({tag}) {{", scope.support("UnionCodec")));
    code.open(format!("override fun declare(choices: {}<{class}>) {{", scope.support("Choices")));
    for (variant, case) in union.variants.iter().zip(&cases) {
        let make = match (case, &variant.ty) {
            (None, _) => ")".into(),
            (Some(case), Type::Const(_)) => format!(") {{ {case} }}"),
            (Some(case), _) => format!(") {{ {case}(it) }}"),
        };
        let fit = syntax::json(fit(context.model, variant).as_str());
        code.list("choices.add(", [scope.codec(&variant.ty), fit], &make);
    }
    code.close("}");
    code.gap();
    code.line(format!("override fun unrecognised(value: {json}): {class} = {unknown}(value)"));
    serializer(&mut code, &mut scope, class);
    code.close("}");
    code.close("}");
    scope.file(class, code)
}

fn wrap(code: &mut Code, declaration: &str, union: &str, wrapper: &str) {
    code.open(format!("data class {declaration} :"));
    code.lines(&format!("{union},\n{wrapper}"));
    code.dedent();
}

/// How a variant is recognised. It is data, since code for a wide union would outgrow a method.
fn fit(model: &Model, variant: &Variant) -> Json {
    let Variant { fit, ty, .. } = variant;
    let constants = fit.constants.iter().map(|(name, value)| (name.as_str(), value.to_json()));
    let fields = model.as_struct(ty).into_iter().flat_map(|object| &object.fields);
    let mut members = vec![("kind", Json::string(&fit.kind.name()))];
    members
        .extend(variant.lists().map(|(key, l)| (key, Json::array(l.iter().map(Literal::to_json)))));
    members.push(("constants", Json::object(constants)));
    members.push(("declares", Json::array(fields.map(|field| Json::string(&field.wire)))));
    Json::object(members.into_iter().filter(|(_, json)| !matches!(json.as_str(), "[]" | "{}")))
}
