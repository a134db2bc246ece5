//! The `types` package: a module for each type, imported when it is first named.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::scope::{Place, Scope, Way};
use super::syntax::{self, dict, literal, named, string};
use super::{Context, models};
use crate::emit::layout::{Code, Doc, Expr};
use crate::model::{Definition, Enum, JsonKind, Shape, TypeId, Union, Variant};
use crate::output::File;

const ABOUT: &str = r#""""The API's types. Each is imported when it is first named.""""#;

pub fn files(context: &Context<'_>) -> Vec<File> {
    let runtime = context.runtime(2, "sdk");
    let mut stub = Code::default();
    stub.line(ABOUT);
    stub.gap();
    let mut files = Vec::new();
    for (index, definition) in context.model.types.iter().enumerate() {
        let (id, name) = (TypeId(index), syntax::class(&definition.name));
        let module = syntax::type_module(&name);
        let param = has_param(definition).then(|| context.param_name(id));
        for name in [name].into_iter().chain(param) {
            stub.line(format!("from .{module} import {name} as {name}"));
        }
        files.push(context.source(&format!("types/{module}.py"), &file(context, id)));
    }
    let loader = format!(
        "{ABOUT}\n\nfrom {runtime} import load_type\n\n\n\
         def __getattr__(name: str) -> object:\n    \
         return globals().setdefault(name, load_type(__name__, name))\n"
    );
    files.push(context.source("types/__init__.py", &loader));
    files.push(context.source("types/__init__.pyi", &stub.finish()));
    files
}

pub fn has_param(definition: &Definition) -> bool {
    definition.usage.request && !matches!(definition.shape, Shape::Enum(_))
}

fn file(context: &Context<'_>, id: TypeId) -> String {
    let definition = &context.model[id];
    let mentioned = definition.shape.types().into_iter().filter_map(|ty| ty.mentions());
    let mut declared: HashSet<_> = mentioned.chain([id]).map(|id| context.type_name(id)).collect();
    for field in definition.shape.fields() {
        declared.extend([models::attribute(field), field.wire.clone()]);
    }
    // Type checkers know this import only by its own name, and a key cannot hide it.
    declared.remove("TYPE_CHECKING");
    let mut scope = Scope::new(context, Place::Type(id), declared);
    let mut code = Code::default();
    match &definition.shape {
        Shape::Struct(object) => models::write(&mut code, &mut scope, id, object),
        Shape::Enum(members) => open_enum(&mut code, &mut scope, definition, members),
        Shape::Union(union) => open_union(&mut code, &mut scope, id, union),
    }
    scope.finish(&[], code)
}

pub fn describe(code: &mut Code, definition: &Definition, more: &str) -> bool {
    let deprecated = if definition.deprecated { "Deprecated." } else { "" };
    syntax::docstring(
        code,
        &[Doc::of(&definition.description), Doc::Ours(deprecated), Doc::Theirs(more)],
    )
}

fn open_enum(code: &mut Code, scope: &mut Scope<'_>, definition: &Definition, members: &Enum) {
    let alias = scope.import("typing", "TypeAlias");
    let before = format!("{}: {alias} = ", syntax::class(&definition.name));
    if members.kind == JsonKind::Number {
        code.line(before + &scope.builtin("float"));
    } else {
        let other = if members.kind == JsonKind::String { "UnknownStr" } else { "UnknownInt" };
        let open = format!("{before}{}[", scope.import("typing", "Literal"));
        let values = members.members.iter().map(|member| literal(&member.value));
        code.list(&open, values, &format!("] | {}", scope.runtime(other)));
    }
    let notes = members.members.iter().filter_map(|member| {
        let description = member.description.as_ref()?.replace('\n', " ");
        Some(format!("- {}: {description}\n", crate::emit::prose::code(&member.value.to_string())))
    });
    describe(code, definition, &notes.collect::<String>());
}

fn open_union(code: &mut Code, scope: &mut Scope<'_>, id: TypeId, union: &Union) {
    let context = scope.context;
    let definition = &context.model[id];
    let mut names = vec![(context.type_name(id), Way::Received)];
    names.extend(has_param(definition).then(|| (context.param_name(id), Way::Given)));
    let types: Vec<_> = union.variants.iter().map(|variant| &variant.ty).collect();
    let is_recursive = types.iter().any(|ty| ty.mentions() == Some(id));

    code.open(format!("if {}:", scope.import("typing", "TYPE_CHECKING")));
    for (name, way) in &names {
        let before = format!("{name}: {} = ", scope.import("typing", "TypeAlias"));
        let annotation = scope.union(&types, *way, &[]);
        if is_recursive {
            code.line(before + &string(&annotation));
        } else if before.len() + annotation.len() <= code.room() {
            code.line(before + &annotation);
        } else {
            code.open(before + "(");
            let lines = types.iter().map(|ty| scope.alternatives(ty, &types, *way).join(" | "));
            for (index, line) in lines.collect::<IndexSet<_>>().iter().enumerate() {
                code.line(format!("{}{line}", if index > 0 { "| " } else { "" }));
            }
            code.close(")");
        }
        if *way == Way::Received {
            describe(code, definition, "");
        }
    }
    code.close("else:");
    code.indent();
    let mut arguments = vec![Expr::from("__name__")];
    arguments.extend(union.variants.iter().map(|one| variant(scope, one)));
    arguments
        .extend(union.discriminator.iter().map(|tag| named("discriminator", string(tag).into())));
    let before: String = names.iter().map(|(name, _)| format!("{name} = ")).collect();
    code.expr(&before, &Expr::call(&scope.runtime("one_of"), arguments), "");
}

fn variant(scope: &mut Scope<'_>, variant: &Variant) -> Expr {
    let Variant { ty, fit, .. } = variant;
    let first = [string(&scope.ty(ty, Way::Received)), string(&fit.kind.name())].map(Expr::from);
    let lists = variant.lists().map(|(name, list)| {
        named(name, Expr::list("[", list.iter().map(|one| literal(one).into()), "]"))
    });
    let constants = dict(fit.constants.iter().map(|(name, value)| (name, literal(value))));
    let constants = (!fit.constants.is_empty()).then(|| named("constants", constants));
    Expr::call(&scope.runtime("Variant"), first.into_iter().chain(lists).chain(constants))
}
