//! A struct for each resource.

use super::methods::Labelled;
use super::syntax::{self, escaped};
use super::{Context, names};
use crate::emit::layout::{Code, Doc};
use crate::model::{Model, Name, Operation, Resource};
use crate::output::File;
use crate::plan::Method;

pub fn files(context: &Context<'_>) -> Vec<File> {
    let file = |resource: &Resource| {
        let (name, mut code) = (names::resource(context, resource), Code::default());
        syntax::docs(&mut code, &[Doc::of(&resource.description)]);
        code.open(format!("public struct {name}: Sendable {{"));
        code.line("let _engine: _Engine");
        write_members(&mut code, context, resource);
        code.close("}");
        write_descriptors(&mut code, context.model, resource);
        context.source(&format!("Resources/{name}"), code)
    };
    context.model.root.walk().into_iter().skip(1).map(file).collect()
}

pub fn write_members(code: &mut Code, context: &Context<'_>, resource: &Resource) {
    let names = names::of_resource(context.model, resource);
    for (child, name) in resource.children.iter().zip(&names) {
        code.gap();
        syntax::docs(code, &[Doc::of(&child.description)]);
        let ty = names::resource(context, child);
        code.line(format!("public var {}: {ty} {{ .init(_engine: _engine) }}", escaped(name)));
    }
    for (operation, name) in methods(context.model, resource) {
        let method = Method::new(context.model, operation);
        let labelled = Labelled::new(context, &method);
        code.gap();
        labelled.write(code, &name);
        if let Some(attach) = method.attach() {
            let plain = Name::new("attach").join(&operation.name).camel();
            let is_taken = |name: &str| names.iter().any(|other| other == name);
            let free =
                if is_taken(&plain) { names::free(plain, "Operation", is_taken) } else { plain };
            code.gap();
            labelled.write_attach(code, &attach, &free, &name);
        }
    }
}

pub fn write_descriptors(code: &mut Code, model: &Model, resource: &Resource) {
    if resource.operations.is_empty() {
        return;
    }
    code.gap();
    code.open("private enum _Descriptors {");
    for (operation, name) in methods(model, resource) {
        code.gap();
        code.open(format!("static let {} = _Descriptor(", escaped(&name)));
        syntax::descriptor(code, "", &operation.descriptor);
        code.close(")");
    }
    code.close("}");
}

fn methods<'a>(
    model: &'a Model,
    resource: &'a Resource,
) -> impl Iterator<Item = (&'a Operation, String)> {
    let names = names::of_resource(model, resource).into_iter().skip(resource.children.len());
    resource.operations.iter().map(|id| &model[*id]).zip(names)
}

/// A method's path from the client.
pub fn path(model: &Model, operation: &Operation) -> String {
    let (mut resource, mut steps) = (&model.root, Vec::new());
    for step in &operation.resource {
        let children = resource.children.iter().zip(names::of_resource(model, resource));
        if let Some((child, name)) = children.into_iter().find(|(child, _)| child.name == *step) {
            resource = child;
            steps.push(name);
        }
    }
    let method = methods(model, resource).find(|(method, _)| method.name == operation.name);
    steps.extend(method.map(|(_, name)| name));
    steps.join(".")
}
