//! An operation's method, and its builder if it has optional arguments.

use surefoot_contract::Location;

use super::resources::method_name;
use super::scope::{Scope, TYPED, converts, is_text};
use super::syntax::{self, string};
use crate::emit::facts::{self, Kind};
use crate::emit::layout::{Code, Doc, Expr};
use crate::emit::{naming, prose};
use crate::model::{Body, BodyContent, EventType, Literal, Model, Name, Operation, Parameter};
use crate::model::{Reply, Resource, Type};

/// What `surefoot::call!` gives a builder.
const CALL_METHODS: [&str; 9] = [
    "clone",
    "deadline",
    "idempotency_key",
    "into_call",
    "into_future",
    "items",
    "options",
    "pages",
    "send",
];

pub fn method(code: &mut Code, scope: &mut Scope<'_>, operation: &Operation, client: &str) {
    let mut parameters = vec!["&self".to_owned()];
    let mut links = vec![start(scope, operation, client)];
    let mut notes = Vec::new();
    for parameter in operation.parameters.iter().filter(|parameter| parameter.required) {
        if let Type::Const(value) = parameter.ty.non_null() {
            let value = match value {
                Literal::String(text) => string(text),
                Literal::Integer(value) => format!("&{value}_i64"),
                other => format!("&{}", syntax::constant(other)),
            };
            links.push(
                format!(".{}({}, {value})", place(parameter), string(&parameter.wire)).into(),
            );
            continue;
        }
        let name = syntax::snake(&parameter.name, &[]);
        let (ty, link) = pass(scope, parameter, &name);
        parameters.push(format!("{name}: {ty}"));
        links.push(link.into());
        if let Some(description) = &parameter.description {
            let description = prose::summary(description).replace('\n', " ");
            notes.push(format!("- `{}`: {description}", name.trim_start_matches("r#")));
        }
    }
    if let Some(body) = operation.body.as_ref().filter(|body| body.required) {
        let (ty, link) = pass_body(scope, body);
        parameters.push(format!("body: {ty}"));
        links.push(link.into());
    }

    let errors = errors(scope.model, operation);
    code.gap();
    code.docs(
        "///",
        &[
            Doc::Theirs(&facts::introduction(operation)),
            Doc::Theirs(&facts::conduct(operation)),
            Doc::Theirs(&notes.join("\n")),
            Doc::Ours(&errors),
        ],
    );
    if operation.descriptor.deprecated {
        code.line("#[deprecated]");
    }
    let (returned, call) = if has_builder(operation) {
        let builder = builder_name(scope.model, operation);
        let call = Expr::call(&builder, [Expr::Chain(links)]);
        (builder, call)
    } else {
        (
            format!("{}<{}>", scope.import(TYPED, "Call"), output(scope, operation)),
            Expr::Chain(links),
        )
    };
    let name = method_name(&operation.name, operation.resource.is_empty());
    code.list(&format!("pub fn {name}("), parameters, &format!(") -> {returned} {{"));
    code.indent();
    code.expr("", &call, "");
    code.close("}");
}

pub fn attach(
    code: &mut Code,
    scope: &mut Scope<'_>,
    resource: &Resource,
    operation: &Operation,
    client: &str,
) {
    let name = naming::attach_method(scope.model, resource, operation, Name::snake);
    let (saved, error) = ("surefoot::SavedOperation", "surefoot::Error");
    let output = output(scope, operation);
    let returned = format!(") -> {} {{", scope.wrapped("Result", &format!("{output}, {error}")));
    code.gap();
    code.line(format!(
        "/// Takes up an operation that `{}` started, perhaps in another process.",
        operation.name
    ));
    let open = format!("pub async fn {name}(");
    code.list(&open, ["&self".into(), format!("saved: &{saved}")], &returned);
    code.indent();
    code.expr("", &start(scope, operation, client), ".attach(saved).await");
    code.close("}");
}

pub fn builder(code: &mut Code, scope: &mut Scope<'_>, operation: &Operation, own: &str) {
    let name = builder_name(scope.model, operation);
    let output = output(scope, operation);
    let method = method_name(&operation.name, operation.resource.is_empty());
    code.gap();
    code.line(format!(
        "/// The optional arguments of [`{own}::{}`].",
        method.trim_start_matches("r#")
    ));
    code.line("#[derive(Clone, Debug)]");
    code.line("#[must_use = \"a call is made only when it is awaited\"]");
    code.line(format!("pub struct {name}({}<{output}>);", scope.import(TYPED, "Call")));
    code.gap();
    code.open(format!("impl {name} {{"));
    for parameter in operation.parameters.iter().filter(|parameter| !parameter.required) {
        let docs =
            facts::with_default(parameter.description.as_deref(), parameter.default.as_ref());
        let (ty, link) = pass(scope, parameter, "value");
        code.gap();
        code.docs("///", &[Doc::Theirs(&docs[0]), Doc::Theirs(&docs[1])]);
        if parameter.deprecated {
            code.line("#[deprecated]");
        }
        setter(code, &setter_name(operation, parameter), &format!("value: {ty}"), &link);
    }
    if let Some(body) = operation.body.as_ref().filter(|body| !body.required) {
        let (ty, link) = pass_body(scope, body);
        code.gap();
        code.docs("///", &[Doc::Theirs(body.description.as_deref().unwrap_or_default())]);
        setter(code, "body", &format!("body: {ty}"), &link);
    }
    code.close("}");

    let table = match (Kind::of(operation), &operation.reply, &operation.page_item) {
        (Kind::Listing, Reply::Json { ty, .. }, Some(item)) => {
            format!("pages {}, {}", scope.ty(ty), scope.ty(item))
        }
        (Kind::Value, ..) => format!("replies {output}"),
        (Kind::Stream, ..) if resumes(operation) => format!("streams {output}"),
        _ => format!("opens {output}"),
    };
    code.gap();
    code.line(format!("surefoot::call!({name} {table});"));
}

fn setter(code: &mut Code, name: &str, parameter: &str, link: &str) {
    code.list(&format!("pub fn {name}("), ["self".into(), parameter.into()], ") -> Self {");
    code.indent();
    code.line(format!("Self(self.0{link})"));
    code.close("}");
}

fn start(scope: &mut Scope<'_>, operation: &Operation, client: &str) -> Expr {
    let call = scope.import(TYPED, "Call");
    format!("{call}::new({client}, &descriptors::{})", operation.name.screaming()).into()
}

/// The type in which a parameter is taken, and the call that hands it on.
fn pass(scope: &mut Scope<'_>, parameter: &Parameter, name: &str) -> (String, String) {
    let (place, wire, ty) = (place(parameter), string(&parameter.wire), parameter.ty.non_null());
    if is_text(ty) {
        return ("&str".into(), format!(".{place}({wire}, {name})"));
    }
    let (taken, turbofish, value) = by_value(scope, ty, name);
    (taken, format!(".{place}{turbofish}({wire}, &{value})"))
}

fn pass_body(scope: &mut Scope<'_>, body: &Body) -> (String, String) {
    let into = |scope: &Scope<'_>, ty: &str| format!("impl {}", scope.wrapped("Into", ty));
    let (method, ty) = match &body.content {
        BodyContent::Value(ty) => ("body", ty),
        BodyContent::Multipart(ty) => ("multipart", ty),
        BodyContent::Text => {
            return (into(scope, &scope.std("String")), ".text(body.into())".into());
        }
        BodyContent::Binary => return (scope.import("surefoot", "Body"), ".raw_body(body)".into()),
    };
    let (taken, turbofish, value) = by_value(scope, ty, "body");
    (taken, format!(".{method}{turbofish}(&{value})"))
}

/// The type that is taken, the type that `into` must give if it is used, and the value.
fn by_value(scope: &mut Scope<'_>, ty: &Type, name: &str) -> (String, String, String) {
    let argument = scope.argument(ty);
    let turbofish =
        if converts(scope.model, ty) { format!("::<{}>", scope.ty(ty)) } else { String::new() };
    let value = argument.stored(name);
    (argument.ty, turbofish, value)
}

fn output(scope: &mut Scope<'_>, operation: &Operation) -> String {
    if operation.long_running.is_some() {
        return handle_name(scope.model, operation);
    }
    let mut generic = |name: &str, types: &[&Type]| {
        let types: Vec<_> = types.iter().map(|ty| scope.ty(ty)).collect();
        format!("{}<{}>", scope.import(TYPED, name), types.join(", "))
    };
    if let Some(types) = &operation.batch {
        return generic("Batch", &[&types.value]);
    }
    match (&operation.reply, &operation.page_item) {
        (Reply::Json { ty, .. }, Some(item)) => generic("Page", &[ty, item]),
        (Reply::Stream { item: EventType::Json(ty) }, _) => generic("Events", &[ty]),
        (Reply::Stream { item: EventType::Text }, _) => {
            format!("{}<{}>", scope.import(TYPED, "Events"), scope.import(TYPED, "Text"))
        }
        (Reply::Json { ty, optional }, None) => {
            let name = scope.ty(ty);
            if *optional && !ty.is_nullable() { scope.wrapped("Option", &name) } else { name }
        }
        (Reply::Text, _) => scope.import(TYPED, "Text"),
        (Reply::Download, _) => scope.import("surefoot", "Download"),
        (Reply::Empty, _) => "()".into(),
    }
}

/// Which type to decode for which status.
fn errors(model: &Model, operation: &Operation) -> String {
    let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
    for error in &operation.errors {
        if let Some(Type::Named(id)) = error.ty.as_ref().map(Type::non_null) {
            groups.entry(*id).or_default().push(facts::status(error.status));
        }
    }
    let groups = groups.into_iter().map(|(id, statuses)| {
        let name = syntax::type_name(&model[id].name);
        let statuses = if statuses == ["default"] {
            String::new()
        } else {
            format!(" ({})", statuses.join(", "))
        };
        format!("[`{name}`](crate::types::{name}){statuses}")
    });
    match groups.collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        groups => format!("An error's body decodes as {}.", groups.join(" or ")),
    }
}

fn resumes(operation: &Operation) -> bool {
    operation.descriptor.stream.as_ref().is_some_and(|stream| stream.resume)
}

pub fn has_builder(operation: &Operation) -> bool {
    operation.parameters.iter().any(|parameter| !parameter.required)
        || operation.body.as_ref().is_some_and(|body| !body.required)
}

pub fn builder_name(model: &Model, operation: &Operation) -> String {
    derived_name(model, operation, "call")
}

pub fn handle_name(model: &Model, operation: &Operation) -> String {
    derived_name(model, operation, "handle")
}

/// The name of a type that goes with an operation, in the file of its resource or of the client.
fn derived_name(model: &Model, operation: &Operation, suffix: &str) -> String {
    let name = operation.name.with(suffix).pascal();
    let resource: String = operation.resource.iter().map(Name::pascal).collect();
    let is_taken = name == resource || name == model.package.client.pascal();
    if is_taken { name + "_" } else { name }
}

pub fn setter_name(operation: &Operation, parameter: &Parameter) -> String {
    let name = syntax::snake(&parameter.name, &CALL_METHODS);
    if name == "starting_at" && resumes(operation) { name + "_" } else { name }
}

fn place(parameter: &Parameter) -> &'static str {
    match parameter.location {
        Location::Path => "path",
        Location::Query => "query",
        Location::Header => "header",
        Location::Cookie => "cookie",
        Location::Querystring => "query_string",
    }
}
