//! Structs, as data classes.

use super::Context;
use super::choices::{preamble, serializer, supertypes};
use super::scope::{Scope, slots};
use super::syntax::{self, string};
use crate::emit::facts;
use crate::emit::layout::{Code, Doc, Expr};
use crate::model::{Field, Struct, Type, TypeId, Usage};
use crate::output::File;

/// A struct's fields, as its class holds them.
pub struct Layout<'a> {
    /// In the constructor's order: first those that have no default.
    pub arguments: Vec<&'a Field>,
    /// Those for which the constructor has no room. They are kept in `extra`.
    pub overflow: Vec<&'a Field>,
    usage: Usage,
}

impl<'a> Layout<'a> {
    pub fn of(object: &'a Struct, usage: Usage) -> Self {
        let mut layout = Self { arguments: Vec::new(), overflow: Vec::new(), usage };
        let mut fields: Vec<_> = object.fields.iter().collect();
        fields.sort_by_key(|field| (!layout.is_needed(field), !field.required));
        let mut used = 0;
        (layout.arguments, layout.overflow) = fields.into_iter().partition(|field| {
            used += slots(&field.ty, field.always_present(usage));
            used <= syntax::ARGUMENT_SLOTS
        });
        layout
    }

    /// Whether the constructor has no default for it.
    pub fn is_needed(&self, field: &Field) -> bool {
        field.always_present(self.usage) && constant(field).is_none()
    }
}

pub fn property(field: &Field) -> String {
    syntax::camel(&field.name, "extra")
}

/// The value that the SDK fills in for the caller.
pub fn constant(field: &Field) -> Option<String> {
    match &field.ty {
        Type::Const(value) if field.required && !field.read_only => Some(syntax::literal(value)),
        _ => None,
    }
}

pub fn file(context: &Context<'_>, id: TypeId, object: &Struct) -> File {
    let (class, usage) = (context.class(id), context.model[id].usage);
    let layout = Layout::of(object, usage);
    let (mut scope, mut code) = (Scope::new(context, ".types"), Code::default());
    preamble(&mut code, &mut scope, id);
    code.open(format!("data class {class}("));
    for field in &layout.arguments {
        describe(&mut code, &mut scope, field);
        let ty = match field.always_present(usage) {
            true => scope.ty(&field.ty),
            false => scope.optional(&field.ty),
        };
        let default = match layout.is_needed(field) {
            true => String::new(),
            false => format!(" = {}", constant(field).as_deref().unwrap_or("null")),
        };
        code.line(format!("val {}: {ty}{default},", property(field)));
    }
    let extra = scope.runtime("Extra");
    code.line(format!("override val extra: {extra} = {extra}.NONE,"));
    code.dedent();
    let base = format!("{}()", scope.runtime("Model"));
    supertypes(&mut code, &mut scope, ")", &base, id);

    for field in &layout.overflow {
        code.gap();
        describe(&mut code, &mut scope, field);
        let (ty, codec) = (scope.optional(&field.ty), scope.codec(&field.ty));
        let wire = string(&field.wire);
        code.line(format!("val {}: {ty} get() = extra.decode({wire}, {codec})", property(field)));
    }
    // Fields that overflow into `extra` could not be told from the other members there.
    let additional = object.additional().filter(|_| layout.overflow.is_empty());
    if let Some(ty) = additional {
        let mut name = "additionalProperties".to_owned();
        while object.fields.iter().any(|field| property(field) == name) {
            name.push('_');
        }
        let (ty, codec) = (scope.ty(ty), scope.codec(ty));
        code.gap();
        code.line(
            "/** The members of [extra] that have the type which the API declares for them. */",
        );
        code.line(format!("val {name}: Map<String, {ty}> get() = decodeAdditional({codec})"));
    }
    code.gap();
    write(&mut code, &mut scope, object, &layout);
    code.gap();
    read(&mut code, &mut scope, class, &layout, additional);
    code.close("}");
    scope.file(class, code)
}

fn describe(code: &mut Code, scope: &mut Scope<'_>, field: &Field) {
    syntax::kdoc(code, &Doc::all(&facts::of_field(field)));
    syntax::deprecation(code, field.deprecated);
    scope.uses(field.deprecated);
}

fn write(code: &mut Code, scope: &mut Scope<'_>, object: &Struct, layout: &Layout<'_>) {
    let head = format!("override fun write(into: {})", scope.support("FieldWriter"));
    if layout.arguments.is_empty() {
        return code.line(head + " = Unit");
    }
    code.open(head + " {");
    let is_held = |field: &&Field| !layout.overflow.iter().any(|other| other.wire == field.wire);
    for field in object.fields.iter().filter(is_held) {
        let name = property(field);
        let how = if field.always_present(layout.usage) { "required" } else { "optional" };
        let value = if name == "into" { "this.into" } else { &name };
        let mut arguments = vec![string(&field.wire), value.to_owned()];
        // The runtime pairs a property with its member by their letters and digits.
        if letters(&name) != letters(&field.wire) {
            arguments.push(format!("property = {}", string(name.trim_matches('`'))));
        }
        arguments.extend(field.secret.then(|| "secret = true".into()));
        code.list(&format!("into.{how}("), arguments, ")");
    }
    code.close("}");
}

fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}

fn read(
    code: &mut Code,
    scope: &mut Scope<'_>,
    class: &str,
    layout: &Layout<'_>,
    additional: Option<&Type>,
) {
    code.open(format!("companion object : {}<{class}>() {{", scope.support("StructCodec")));
    let mut values = Vec::new();
    for field in &layout.arguments {
        let how = if field.always_present(layout.usage) { "required" } else { "optional" };
        values.push(format!("from.{how}({}, {})", string(&field.wire), scope.codec(&field.ty)));
    }
    values
        .push(format!("from.extra({})", additional.map(|ty| scope.codec(ty)).unwrap_or_default()));
    let head = format!("override fun read(from: {}): {class} = ", scope.support("FieldReader"));
    code.expr(&head, &Expr::call(class, values.into_iter().map(Expr::from)), "");
    serializer(code, scope, class);
    code.close("}");
}
