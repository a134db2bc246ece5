//! A class for each resource, in a file of its own, so that a bundler can leave it out.

use surefoot_contract::Location;

use super::source;
use super::syntax::{self, docs, key, member};
use super::types::{optional, outside, returned};
use crate::emit::facts::{self, Kind};
use crate::emit::layout::{Code, Doc, Expr};
use crate::emit::naming::{self, parameter_key};
use crate::emit::paths;
use crate::model::Type;
use crate::model::{BodyContent, EventType, Model, Name, Operation, Reply, Resource};
use crate::output::File;

/// Members that would change how JavaScript treats any object.
const SPECIAL: [&str; 4] = ["constructor", "then", "toString", "valueOf"];
/// The members of the runtime's client.
const CLIENT_MEMBERS: [&str; 16] = [
    "alternates",
    "dismiss",
    "exportSession",
    "failover",
    "forgetSettled",
    "newSession",
    "pending",
    "region",
    "request",
    "resetSession",
    "resume",
    "resumeBatch",
    "retryBudget",
    "rotateCredential",
    "withOptions",
    "withSession",
];

pub fn class(resource: &Resource) -> String {
    format!("{}Resource", resource.full_name.pascal())
}

/// Its module, from `src/resources/`.
pub fn module(resource: &Resource) -> String {
    paths::file_stem(&resource.full_name.kebab())
}

pub fn member_name(name: &Name, on_client: bool) -> String {
    let name = name.camel();
    let clashes = SPECIAL.contains(&&*name) || (on_client && CLIENT_MEMBERS.contains(&&*name));
    if clashes { name + "_" } else { name }
}

/// The interface of an operation's parameters outside the path, if it has any.
pub fn params_type(model: &Model, operation: &Operation) -> Option<String> {
    let name = operation.full_name.with("params");
    let clashes = model.types.iter().any(|ty| ty.name == name);
    let has_any = operation.parameters.iter().any(|p| p.location != Location::Path);
    has_any.then(|| name.pascal() + if clashes { "_" } else { "" })
}

pub fn files(model: &Model) -> Vec<File> {
    let resources = model.root.walk().split_off(1);
    resources.into_iter().map(|resource| file(model, resource)).collect()
}

fn file(model: &Model, resource: &Resource) -> File {
    let mut code = Code::default();
    docs(&mut code, &[Doc::Theirs(resource.description.as_deref().unwrap_or_default())], false);
    code.open(format!("export class {} extends runtime.Resource {{", class(resource)));
    members(&mut code, model, resource);
    code.close("}");
    declarations(&mut code, model, resource);
    let code = code.finish();
    let imports = syntax::imports("../", &code) + &child_imports(resource, "./");
    source(&format!("resources/{}.ts", module(resource)), &format!("{imports}\n{code}"))
}

pub fn child_imports(resource: &Resource, folder: &str) -> String {
    let import =
        |child| format!("import {{ {} }} from \"{folder}{}.js\";\n", class(child), module(child));
    resource.children.iter().map(import).collect()
}

/// The children and methods of a resource or of the client.
pub fn members(code: &mut Code, model: &Model, resource: &Resource) {
    let on_client = resource.name.is_empty();
    let client = if on_client { "this" } else { "this._client" };
    for child in &resource.children {
        code.gap();
        docs(code, &[Doc::Theirs(child.description.as_deref().unwrap_or_default())], false);
        code.open(format!("get {}(): {} {{", member_name(&child.name, on_client), class(child)));
        code.line(format!("return runtime.resource({client}, {});", class(child)));
        code.close("}");
    }
    for operation in resource.operations.iter().map(|id| &model[*id]) {
        code.gap();
        method(code, model, operation, client);
        if Kind::of(operation) == Kind::LongRunning {
            code.gap();
            attach_method(code, model, resource, operation, client);
        }
    }
}

/// The parameter types and descriptors of a resource's operations.
pub fn declarations(code: &mut Code, model: &Model, resource: &Resource) {
    let operations = || resource.operations.iter().map(|id| &model[*id]);
    for operation in operations() {
        let Some(name) = params_type(model, operation) else { continue };
        code.gap();
        code.open(format!("export interface {name} {{"));
        for parameter in operation.parameters.iter().filter(|p| p.location != Location::Path) {
            let [description, default] =
                facts::with_default(parameter.description.as_deref(), parameter.default.as_ref());
            docs(code, &[Doc::Theirs(&description), Doc::Theirs(&default)], parameter.deprecated);
            let (name, ty) =
                (member(&parameter_key(operation, parameter)), outside(model, &parameter.ty));
            code.line(match parameter.required {
                true => format!("{name}: {ty};"),
                false => format!("{name}?: {} | undefined;", optional(&name, ty)),
            });
        }
        code.close("}");
    }
    for operation in operations() {
        code.gap();
        let before = format!("const {} = ", operation.full_name.screaming());
        syntax::descriptor(code, &before, &operation.descriptor, ";");
    }
}

fn method(code: &mut Code, model: &Model, operation: &Operation, client: &str) {
    let (introduction, conduct) = (facts::introduction(operation), facts::conduct(operation));
    let parts = [Doc::Theirs(&introduction), Doc::Theirs(&conduct)];
    docs(code, &parts, operation.descriptor.deprecated);

    let (inputs, arguments) = inputs(model, operation);
    let (output, function, reading) = output(model, operation);
    let name = member_name(&operation.name, operation.resource.is_empty());
    code.list(&format!("{name}("), inputs, &format!("): {output} {{"));
    code.indent();
    let arguments = Expr::list("{ ", arguments, " }");
    let given = [client.into(), operation.full_name.screaming().into(), arguments];
    let call = Expr::call(
        &format!("runtime.{function}"),
        given.into_iter().chain(reading.map(Expr::from)),
    );
    code.expr("return ", &call, ";");
    code.close("}");
}

/// The method's arguments, and the members under which the runtime takes them.
fn inputs(model: &Model, operation: &Operation) -> (Vec<String>, Vec<Expr>) {
    let (mut inputs, mut arguments, mut params) = (Vec::new(), Vec::new(), Vec::new());
    let (path, others): (Vec<_>, Vec<_>) =
        operation.parameters.iter().partition(|parameter| parameter.location == Location::Path);
    for parameter in path {
        let (name, wire) =
            (syntax::argument(&parameter.name), key(&parameter_key(operation, parameter)));
        inputs.push(format!("{name}: {}", outside(model, &parameter.ty)));
        params.push(Expr::from(if name == wire { name } else { format!("{wire}: {name}") }));
    }
    if !params.is_empty() {
        let spread = (!others.is_empty()).then(|| "...params".into());
        arguments.push(Expr::list("params: { ", spread.into_iter().chain(params), " }"));
    } else if !others.is_empty() {
        arguments.push("params".into());
    }

    let needs_params = others.iter().any(|parameter| parameter.required);
    if let Some(body) = &operation.body {
        let (ty, argument) = match &body.content {
            BodyContent::Value(ty) => (unfilled(model, ty, &body.filled), "json: body"),
            BodyContent::Multipart(ty) if model.as_struct(ty).is_some() => {
                (unfilled(model, ty.non_null(), &body.filled), "multipart: body")
            }
            BodyContent::Multipart(_) => ("object".into(), "multipart: body"),
            BodyContent::Text => ("string".into(), "body"),
            BodyContent::Binary => ("runtime.Upload".into(), "body"),
        };
        inputs.push(match (body.required, needs_params) {
            (true, _) => format!("body: {ty}"),
            (false, true) => format!("body: {ty} | undefined"),
            (false, false) => format!("body?: {ty}"),
        });
        arguments.push(argument.into());
        if !body.media_types.is_empty() {
            let names = body.media_types.iter().map(|name| Expr::from(syntax::string(name)));
            arguments.push(Expr::list("mediaTypes: [", names, "]"));
        }
    }
    if let Some(ty) = params_type(model, operation) {
        inputs.push(format!("params{}: {ty}", if needs_params { "" } else { "?" }));
    }
    let continues = matches!(Kind::of(operation), Kind::Listing | Kind::Stream);
    inputs.push(format!("options?: runtime.{}Options", if continues { "Cursor" } else { "Call" }));
    arguments.push("options".into());
    (inputs, arguments)
}

/// A body's type, in which the caller may leave out what the runtime fills in.
fn unfilled(model: &Model, ty: &Type, filled: &[String]) -> String {
    let fields = filled.iter().filter_map(|wire| model.as_struct(ty)?.field(wire));
    let names: Vec<_> = fields.filter(|f| f.required).map(|f| syntax::string(&f.wire)).collect();
    match names.is_empty() {
        true => outside(model, ty),
        false => {
            format!("runtime.Filled<{}, {}>", outside(model, ty.non_null()), names.join(" | "))
        }
    }
}

/// What the method returns, the runtime's function for it, and how that reads the reply.
fn output(model: &Model, operation: &Operation) -> (String, &'static str, Option<&'static str>) {
    let ty = |ty| returned(model, ty);
    let (value, reading) = match &operation.reply {
        Reply::Json { ty: value, optional: true } => {
            (format!("{} | undefined", ty(value)), Some("\"optional\""))
        }
        Reply::Json { ty: value, .. } | Reply::Stream { item: EventType::Json(value) } => {
            (ty(value), None)
        }
        Reply::Text | Reply::Stream { .. } => ("string".into(), Some("\"text\"")),
        Reply::Empty | Reply::Download => ("void".into(), Some("\"nothing\"")),
    };
    match (Kind::of(operation), &operation.page_item, &operation.batch) {
        (Kind::Listing, Some(item), _) => {
            (format!("runtime.Listing<{}, {value}>", ty(item)), "listing", None)
        }
        (Kind::Batch, _, Some(batch)) => {
            (format!("Promise<runtime.BatchResults<{}>>", ty(&batch.value)), "batch", None)
        }
        (Kind::LongRunning, ..) => (handle(model, operation), "startOperation", None),
        (Kind::Stream, ..) => (format!("runtime.Streaming<{value}>"), "stream", reading),
        (Kind::Download, ..) => ("Promise<runtime.Download>".into(), "download", None),
        _ => (format!("runtime.Call<{value}>"), "send", reading),
    }
}

fn handle(model: &Model, operation: &Operation) -> String {
    let parts = operation.long_running.iter().flat_map(|types| {
        [&types.resource, &types.state, &types.progress, &types.result]
            .map(|ty| returned(model, ty))
    });
    format!("Promise<runtime.OperationHandle<{}>>", parts.collect::<Vec<_>>().join(", "))
}

fn attach_method(code: &mut Code, model: &Model, of: &Resource, start: &Operation, client: &str) {
    let name = naming::attach_method(model, of, start, Name::camel);
    let about = format!("Follows an operation that `{}` started earlier.", start.name.camel());
    docs(code, &[Doc::Ours(&about)], start.descriptor.deprecated);
    code.list(
        &format!("{name}("),
        ["source: runtime.OperationSource", "options?: runtime.Options"].map(String::from),
        &format!("): {} {{", handle(model, start)),
    );
    code.indent();
    let descriptor = start.full_name.screaming();
    code.line(format!("return runtime.attachOperation({client}, {descriptor}, source, options);"));
    code.close("}");
}
