//! A struct: its pydantic model, and the typed dict that can be given in its place.

use super::scope::{Scope, Way};
use super::syntax::{self, literal, string};
use super::types;
use crate::emit::facts;
use crate::emit::layout::{Code, Doc, Expr};
use crate::model::{Extra, Field, Struct, Type, TypeId, Usage};

/// The names of pydantic's own attributes, which a field must not hide.
const TAKEN: &str = "construct copy dict from_orm json model_computed_fields model_config \
    model_construct model_copy model_dump model_dump_json model_extra model_fields \
    model_fields_set model_json_schema model_parametrized_name model_post_init model_rebuild \
    model_validate model_validate_json model_validate_strings mro parse_file parse_obj parse_raw \
    register schema schema_json to_dict to_json update_forward_refs validate";

pub fn attribute(field: &Field) -> String {
    syntax::snake(&field.name, TAKEN)
}

pub fn write(code: &mut Code, scope: &mut Scope<'_>, id: TypeId, object: &Struct) {
    let context = scope.context;
    let definition = &context.model[id];
    code.open(format!("class {}({}):", context.type_name(id), scope.runtime("Model")));
    if types::describe(code, definition, "") {
        code.gap();
    } else if object.fields.is_empty() && !matches!(object.extra, Extra::Typed(_)) {
        code.line("pass");
    }
    for field in &object.fields {
        model_field(code, scope, field, definition.usage);
        syntax::docstring(code, &Doc::all(&facts::of_field(field)));
    }
    if let Extra::Typed(ty) = &object.extra {
        typed_extra(code, scope, ty);
    }
    code.dedent();
    if !types::has_param(definition) {
        return;
    }
    syntax::section(code);
    let name = context.param_name(id);
    let Extra::Typed(extra) = &object.extra else {
        return typed_dict(code, scope, &name, id, object);
    };
    // mypy allows a typed dict no other keys, so a mapping of any of the members' types will do.
    typed_dict(code, scope, "_Declared", id, object);
    let members: Vec<_> = object.fields.iter().map(|field| &field.ty).chain([extra]).collect();
    let member = string(&scope.union(&members, Way::Given, &[]));
    let (alias, key) = (scope.import("typing", "TypeAlias"), scope.builtin("str"));
    let mapping = scope.import("collections.abc", "Mapping");
    syntax::section(code);
    code.line(format!("{name}: {alias} = _Declared | {mapping}[{key}, {member}]"));
}

/// A type checker would take the runtime's annotation for a field, so it is shown a property.
fn typed_extra(code: &mut Code, scope: &mut Scope<'_>, member: &Type) {
    let members = scope.ty(&Type::Map(Box::new(member.clone())), Way::Received);
    code.gap();
    code.open(format!("if {}:", scope.import("typing", "TYPE_CHECKING")));
    code.line(format!("@{}", scope.builtin("property")));
    code.line(format!("def model_extra(self) -> {members}: ..."));
    code.close("else:");
    code.indent();
    code.line(format!("__extra__: {members}"));
    code.dedent();
}

fn model_field(code: &mut Code, scope: &mut Scope<'_>, field: &Field, usage: Usage) {
    let (name, is_present) = (attribute(field), field.always_present(usage));
    let default = match &field.ty {
        Type::Const(value) if is_present => Some(literal(value)),
        _ => (!is_present).then(|| "None".to_owned()),
    };
    let annotation =
        scope.union(&[&field.ty], Way::Received, if is_present { &[] } else { &["None"] });
    let mut settings = Vec::new();
    // A type checker would take a plain `alias` for the name of the constructor's argument.
    if name != field.wire {
        let wire = string(&field.wire);
        settings.extend(["validation", "serialization"].map(|way| format!("{way}_alias={wire}")));
    }
    settings.extend(field.secret.then(|| "repr=False".to_owned()));
    settings.extend(field.deprecated.then(|| format!("deprecated=\"{name} is deprecated\"")));
    match default {
        _ if !settings.is_empty() => {
            let open = format!("{name}: {annotation} = {}(", scope.import("pydantic", "Field"));
            let default = default.map(|value| format!("default={value}"));
            code.list(&open, default.into_iter().chain(settings), ")");
        }
        Some(value) => code.line(format!("{name}: {annotation} = {value}")),
        None => code.line(format!("{name}: {annotation}")),
    }
}

/// Its keys are the API's own, so that it is sent as it is.
fn typed_dict(code: &mut Code, scope: &mut Scope<'_>, name: &str, id: TypeId, object: &Struct) {
    let base = scope.import("typing_extensions", "TypedDict");
    let mut annotate = |field: &Field| match scope.ty(&field.ty, Way::Given) {
        ty if field.required && !field.read_only => {
            format!("{}[{ty}]", scope.import("typing_extensions", "Required"))
        }
        ty => ty,
    };
    if !object.fields.iter().all(|field| syntax::is_attribute(&field.wire)) {
        let keys = object.fields.iter().map(|field| (&field.wire, string(&annotate(field))));
        let arguments = [string(name).into(), syntax::dict(keys), "total=False".into()];
        return code.expr(&format!("{name} = "), &Expr::call(&base, arguments), "");
    }
    let lines: Vec<_> =
        object.fields.iter().map(|f| format!("{}: {}", f.wire, annotate(f))).collect();
    code.open(format!("class {name}({base}, total=False):"));
    code.line(format!("\"\"\"`{}` as a dict.\"\"\"", scope.context.type_name(id)));
    code.gap();
    for (field, line) in object.fields.iter().zip(lines) {
        code.line(line);
        syntax::docstring(code, &Doc::all(&facts::of_field(field)));
    }
    code.dedent();
}
