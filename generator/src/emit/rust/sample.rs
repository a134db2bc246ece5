//! Rust expressions for JSON values, and example calls made of them.

use std::collections::HashSet;

use super::methods::setter_name;
use super::package::crate_name;
use super::resources::method_name;
use super::scope::{Scope, converts, is_text};
use super::structs;
use super::syntax::{self, string};
use crate::emit::layout::{Code, Expr};
use crate::emit::{json, samples};
use crate::model::{
    BodyContent, IntegerFormat, Literal, Model, Operation, Shape, StringFormat, Type,
};

/// An example call, up to what makes it.
pub fn call(model: &Model, operation: &Operation) -> Vec<Expr> {
    let writer = Writer { model, root: crate_name(model) };
    let (mut arguments, mut setters) = (Vec::new(), Vec::new());
    for (parameter, value) in operation.parameters.iter().zip(&operation.sample.arguments) {
        let ty = parameter.ty.non_null();
        let value = value.as_ref().map(|value| writer.argument(ty, value.as_str()));
        match (parameter.required, value) {
            (true, _) if matches!(ty, Type::Const(_)) => {}
            (true, value) => arguments.push(value.unwrap_or_else(missing)),
            (false, Some(value)) => setters
                .push(Expr::call(&format!(".{}", setter_name(operation, parameter)), [value])),
            (false, None) => {}
        }
    }
    if let Some(body) = &operation.body {
        let value = match &body.content {
            BodyContent::Value(ty) | BodyContent::Multipart(ty) => {
                operation.sample.body.as_ref().map(|value| writer.argument(ty, value.as_str()))
            }
            BodyContent::Text => Some("\"text\"".into()),
            BodyContent::Binary => {
                Some(format!("{}::Body::file(\"file.bin\")", writer.root).into())
            }
        };
        match (body.required, value) {
            (true, value) => arguments.push(value.unwrap_or_else(missing)),
            (false, value) => setters.extend(value.map(|value| Expr::call(".body", [value]))),
        }
    }
    let steps = operation.resource.iter().enumerate();
    let path: String =
        steps.map(|(index, name)| format!(".{}()", method_name(name, index == 0))).collect();
    let method = method_name(&operation.name, operation.resource.is_empty());
    let call = Expr::call(&format!("client{path}.{method}"), arguments);
    [call].into_iter().chain(setters).collect()
}

/// For a value that no finite example can give.
fn missing() -> Expr {
    "todo!()".into()
}

struct Writer<'a> {
    model: &'a Model,
    root: String,
}

impl Writer<'_> {
    /// A value for a function that takes it as [`Scope::argument`] says.
    fn argument(&self, ty: &Type, value: &str) -> Expr {
        let items = json::items(value).unwrap_or_default();
        let members = json::members(value).unwrap_or_default();
        match ty {
            _ if is_text(ty) => text(value).into(),
            Type::List(item) if is_text(item) && items.is_empty() => "Vec::<String>::new()".into(),
            Type::List(item) if is_text(item) => {
                Expr::list("[", items.iter().map(|i| text(i.get()).into()), "]")
            }
            Type::List(item) => {
                Expr::list("[", items.iter().map(|i| self.exact(item, i.get())), "]")
            }
            Type::Map(item) if is_text(item) && members.is_empty() => {
                "[(\"key\", \"value\")]".into()
            }
            Type::Map(item) if is_text(item) => {
                let pairs = members
                    .iter()
                    .map(|(key, value)| format!("({}, {})", string(key), text(value.get())));
                Expr::list("[", pairs.map(Expr::from), "]")
            }
            Type::Named(id) if converts(self.model, ty) => match &self.model[*id].shape {
                Shape::Union(union)
                    if samples::variant(union, value).is_some_and(|v| v.ty == Type::STRING) =>
                {
                    text(value).into()
                }
                _ => self.exact(ty, value),
            },
            _ => self.exact(ty, value),
        }
    }

    fn exact(&self, ty: &Type, value: &str) -> Expr {
        let root = &self.root;
        match ty {
            Type::Nullable(_) if value == "null" => "None".into(),
            Type::Nullable(inner) => Expr::call("Some", [self.exact(inner, value)]),
            Type::Json => format!("{}.parse::<{root}::Json>()?", syntax::json(value)).into(),
            Type::Decimal | Type::Integer(IntegerFormat::Big) => {
                format!("{}.parse::<{root}::Number>()?", string(value)).into()
            }
            Type::Boolean | Type::Const(Literal::Boolean(_)) => {
                (value == "true").to_string().into()
            }
            Type::Integer(format) => {
                let number = value.parse::<i128>().unwrap_or(1);
                let fits = match format {
                    IntegerFormat::I32 => i32::try_from(number).is_ok(),
                    IntegerFormat::U64 => u64::try_from(number).is_ok(),
                    _ => i64::try_from(number).is_ok(),
                };
                if fits { number } else { 1 }.to_string().into()
            }
            Type::Number => syntax::float(value).into(),
            Type::Const(value) => syntax::constant(value).into(),
            Type::String(StringFormat::Date) => {
                format!("{root}::Date::from_text({})", text(value)).into()
            }
            Type::String(StringFormat::DateTime) => {
                format!("{root}::DateTime::from_text({})", text(value)).into()
            }
            Type::String(StringFormat::Base64) => {
                format!("{root}::Base64::from_text({})", text(value)).into()
            }
            Type::String(_) => format!("{}.into()", text(value)).into(),
            Type::File => format!("{root}::Upload::file({})", text(value)).into(),
            Type::List(item) => {
                let items = json::items(value).unwrap_or_default();
                Expr::list("vec![", items.iter().map(|value| self.exact(item, value.get())), "]")
            }
            Type::Map(item) => {
                let pairs = json::members(value).into_iter().flatten().map(|(key, value)| {
                    Expr::call(
                        "",
                        [format!("{}.into()", string(&key)).into(), self.exact(item, value.get())],
                    )
                });
                Expr::list("[", pairs, "].into()")
            }
            Type::Named(id) => {
                let name = format!("types::{}", syntax::type_name(&self.model[*id].name));
                self.named(&name, &self.model[*id].shape, value).unwrap_or_else(missing)
            }
        }
    }

    fn named(&self, name: &str, shape: &Shape, value: &str) -> Option<Expr> {
        Some(match shape {
            Shape::Enum(members) => {
                let member =
                    members.members.iter().find(|member| samples::is(&member.value, value));
                format!("{name}::{}", syntax::variant(&member.or(members.members.first())?.name))
                    .into()
            }
            Shape::Union(union) => {
                let variant = samples::variant(union, value)?;
                let path = format!("{name}::{}", syntax::variant(&variant.name));
                let inner = self.exact(&variant.ty, value);
                match &variant.ty {
                    Type::Const(_) => path.into(),
                    ty if self.model.as_struct(ty).is_some() => {
                        Expr::call(&format!("{name}::from"), [inner])
                    }
                    _ => Expr::call(&path, [inner]),
                }
            }
            Shape::Struct(object) => {
                let members = json::members(value)?;
                let (mut arguments, mut setters) = (Vec::new(), Vec::new());
                for field in &object.fields {
                    let value = members.get(&field.wire).map(|value| value.get());
                    if structs::is_argument(self.model, field) {
                        let value = value.or(field.ty.is_nullable().then_some("null"));
                        arguments.push(
                            value.map_or_else(missing, |value| self.argument(&field.ty, value)),
                        );
                    } else if let Some(value) =
                        value.filter(|_| structs::has_setter(self.model, field))
                    {
                        let setter = format!(".{}", structs::setter_name(field));
                        setters
                            .push(Expr::call(&setter, [self.argument(field.ty.non_null(), value)]));
                    }
                }
                setters.insert(0, Expr::call(&format!("{name}::new"), arguments));
                Expr::Chain(setters)
            }
        })
    }
}

/// The literal for a JSON string.
fn text(json: &str) -> String {
    string(&serde_json::from_str::<String>(json).unwrap_or_else(|_| json.to_owned()))
}

/// A program that passes the document's examples through the SDK's types.
///
/// It goes beside the SDK's `lib.rs`, and has the types as a module of its own so that only those
/// with examples are turned into machine code. It prints a line for each example:
/// `fits`, `misfits`, `refused` or `changed`, then the subject.
pub fn round_trip_program(model: &Model) -> String {
    let names = HashSet::new();
    let mut scope = Scope::new(model, &names, false);
    let mut code = Code::default();
    code.open("fn main() {");
    for example in model.examples.iter().filter(|example| !samples::holds_file(model, &example.ty))
    {
        let (subject, value) = (string(&example.subject), syntax::json(example.value.as_str()));
        code.line(format!("check::<{}>({subject}, {value});", scope.ty(&example.ty)));
    }
    code.close("}");
    code.gap();
    code.lines(include_str!("round_trip.txt"));
    let mut head = Code::default();
    head.lines("#![allow(deprecated, unused)]\n#![recursion_limit = \"65536\"]\n\nmod types;");
    scope.forget_imports_of("crate");
    scope.file(head, code)
}
