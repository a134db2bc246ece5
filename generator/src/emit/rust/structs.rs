//! Structs, with a constructor for what is required and a setter for the rest.

use super::scope::{MODEL, Scope};
use super::storage::{Storage, is_endless};
use super::syntax::{self, string};
use super::types::preamble;
use crate::emit::layout::{Code, Doc};
use crate::emit::{facts, prose};
use crate::model::{Definition, Field, Model, Struct, Type};

/// A field, as Rust stores it.
struct Slot<'a> {
    field: &'a Field,
    name: String,
    is_required: bool,
    is_boxed: bool,
}

pub fn write(
    code: &mut Code,
    scope: &mut Scope<'_>,
    storage: &Storage<'_>,
    definition: &Definition,
    object: &Struct,
) {
    let name = syntax::type_name(&definition.name);
    let additional = object.additional();
    let slots = object.fields.iter().map(|field| Slot {
        field,
        name: field_name(object, field),
        is_required: storage.is_required(field, definition.usage),
        is_boxed: storage.is_boxed(field),
    });
    let slots: Vec<_> = slots.collect();
    let model = scope.model;
    let is_empty = slots.iter().all(|slot| !slot.is_required && !slot.is_given_at_once(model));

    let derives = if is_empty { "Clone, Default, PartialEq" } else { "Clone, PartialEq" };
    preamble(code, definition, derives);
    code.open(format!("pub struct {name} {{"));
    for slot in &slots {
        syntax::describe(code, &Doc::all(&facts::of_field(slot.field)), slot.field.deprecated);
        code.line(format!("pub {}: {},", slot.name, slot.ty(scope)));
    }
    if let Some(ty) = additional {
        code.line("/// The fields that have no name of their own.");
        code.line(format!("pub additional: {},", scope.ty(&Type::Map(Box::new(ty.clone())))));
    }
    code.line(format!("pub extra: {},", scope.import(MODEL, "Extra")));
    code.close("}");

    if definition.is_built() {
        code.gap();
        code.open(format!("impl {name} {{"));
        let takes_nothing = constructor(code, scope, &slots, additional.is_some(), is_empty);
        for slot in slots.iter().filter(|slot| has_setter(model, slot.field)) {
            setter(code, scope, slot);
        }
        code.close("}");
        if takes_nothing && !is_empty {
            code.gap();
            let head = format!("impl {} for {name} {{", scope.std("Default"));
            code.block(head, "fn default() -> Self {\n    Self::new()\n}");
        }
    }

    let table = slots.iter().map(|slot| {
        let presence = if slot.is_required { "required" } else { "optional" };
        format!("{}: {presence} {}", slot.name, string(&slot.field.wire))
    });
    let secrets = object.fields.iter().filter(|field| field.secret);
    let secrets: Vec<_> = secrets.map(|field| string(&field.wire)).collect();
    let secrets = if secrets.is_empty() {
        String::new()
    } else {
        format!(" secret [{}]", secrets.join(", "))
    };
    code.gap();
    let table = table.chain(additional.map(|_| "..additional".into()));
    code.list(&format!("surefoot::object!({name} {{ "), table, &format!(" }}{secrets});"));
}

/// Says whether it takes no arguments.
fn constructor(
    code: &mut Code,
    scope: &mut Scope<'_>,
    slots: &[Slot<'_>],
    has_additional: bool,
    is_empty: bool,
) -> bool {
    if is_empty {
        code.lines("pub fn new() -> Self {\n    Self::default()\n}");
        return true;
    }
    let (mut parameters, mut values) = (Vec::new(), Vec::new());
    for slot @ Slot { field, name, .. } in slots {
        let value = match &field.ty {
            Type::Const(value) if slot.is_given_at_once(scope.model) => {
                slot.store(scope, syntax::constant(value))
            }
            Type::Nullable(_) if is_argument(scope.model, field) => {
                parameters.push(format!("{name}: {}", scope.ty(&field.ty)));
                let value = match slot.is_boxed {
                    true => format!("{name}.map({}::new)", scope.import(MODEL, "Boxed")),
                    false => name.clone(),
                };
                let maybe = |scope: &mut Scope<'_>| scope.import(MODEL, "Maybe");
                if slot.is_required { value } else { format!("{}::or_null({value})", maybe(scope)) }
            }
            _ if is_argument(scope.model, field) => {
                let argument = scope.argument(&field.ty);
                parameters.push(format!("{name}: {}", argument.ty));
                slot.store(scope, argument.stored(name))
            }
            Type::Nullable(_) if !slot.is_required => {
                format!("{}::Absent", scope.import(MODEL, "Maybe"))
            }
            _ => "None".into(),
        };
        values.push(if value == *name { value } else { format!("{name}: {value}") });
    }
    if has_additional {
        values.push(format!("additional: {}::new()", scope.import("std::collections", "BTreeMap")));
    }
    values.push(format!("extra: {}::new()", scope.import(MODEL, "Extra")));

    let takes_nothing = parameters.is_empty();
    code.open_list("pub fn new(", parameters, ") -> Self {");
    code.list("Self { ", values, " }");
    code.close("}");
    takes_nothing
}

fn setter(code: &mut Code, scope: &mut Scope<'_>, slot: &Slot<'_>) {
    let argument = scope.argument(slot.field.ty.non_null());
    code.gap();
    let description = slot.field.description.as_deref().unwrap_or_default();
    syntax::describe(code, &[Doc::Theirs(prose::summary(description))], slot.field.deprecated);
    let parameters = ["mut self".into(), format!("value: {}", argument.ty)];
    code.line("#[must_use]");
    code.open_list(&format!("pub fn {}(", setter_name(slot.field)), parameters, ") -> Self {");
    code.line(format!("self.{} = {};", slot.name, slot.store(scope, argument.stored("value"))));
    code.line("self");
    code.close("}");
}

impl Slot<'_> {
    fn ty(&self, scope: &mut Scope<'_>) -> String {
        let mut ty = scope.ty(self.field.ty.non_null());
        if self.is_boxed {
            ty = format!("{}<{ty}>", scope.import(MODEL, "Boxed"));
        }
        match (self.is_required, self.field.ty.is_nullable()) {
            (true, false) => ty,
            (false, true) => format!("{}<{ty}>", scope.import(MODEL, "Maybe")),
            _ => scope.wrapped("Option", &ty),
        }
    }

    /// The expression that puts a value, which is not null, in this field.
    fn store(&self, scope: &mut Scope<'_>, mut value: String) -> String {
        if self.is_boxed {
            value = format!("{}::new({value})", scope.import(MODEL, "Boxed"));
        }
        match (self.is_required, self.field.ty.is_nullable()) {
            (true, false) => value,
            (false, true) => format!("{}::Value({value})", scope.import(MODEL, "Maybe")),
            _ => format!("Some({value})"),
        }
    }

    /// Whether `new` gives it a value.
    fn is_given_at_once(&self, model: &Model) -> bool {
        self.is_required || is_needed(model, self.field)
    }
}

fn field_name(object: &Struct, field: &Field) -> String {
    let taken = if object.additional().is_some() { "extra additional" } else { "extra" };
    syntax::snake(&field.name, taken)
}

fn is_needed(model: &Model, field: &Field) -> bool {
    field.required && !field.read_only && !is_endless(model, field)
}

/// Whether `new` takes the field. It fills in constants by itself.
pub fn is_argument(model: &Model, field: &Field) -> bool {
    is_needed(model, field) && !matches!(field.ty, Type::Const(_))
}

pub fn has_setter(model: &Model, field: &Field) -> bool {
    !field.read_only && !is_needed(model, field)
}

pub fn setter_name(field: &Field) -> String {
    syntax::snake(&field.name, "new default clone into")
}
