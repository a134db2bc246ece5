//! Resources: a file for each, with its methods, their builders and their descriptors.

use std::collections::HashSet;

use super::methods::{self, derived_name, handle_name, has_setters};
use super::scope::{Scope, TYPED};
use super::{source, syntax};
use crate::emit::layout::{Code, Doc};
use crate::emit::{json, naming, prose};
use crate::model::{Model, Name, Resource};
use crate::output::File;
use crate::plan::{self, Returns};

/// What `surefoot::client!` gives the client.
const CLIENT_METHODS: &str = "builder clone deref failover new_session with_options with_session";

pub fn files(model: &Model) -> Vec<File> {
    let mut resources = model.root.walk().split_off(1);
    resources.sort_by_key(|resource| module(resource));
    let mut index = Code::default();
    index.line("//! The API's operations, in the groups that the client hands out.");
    index.gap();
    resources.iter().for_each(|resource| index.line(format!("pub mod {};", module(resource))));
    let files = resources.iter().map(|resource| file(model, resource));
    files.chain([source("resources.rs", &index.finish())]).collect()
}

fn file(model: &Model, resource: &Resource) -> File {
    let name = syntax::type_name(&resource.full_name);
    let names = declared_names(model, resource, &name);
    let mut scope = Scope::new(model, &names, false);
    let mut code = Code::default();
    code.docs("///", &[Doc::of(&resource.description)]);
    code.line("#[derive(Clone, Copy, Debug)]");
    code.line(format!("pub struct {name}<'a>(pub(crate) &'a surefoot::Client);"));
    code.gap();
    let head = if resource.children.is_empty() {
        format!("impl {name}<'_>")
    } else {
        format!("impl<'a> {name}<'a>")
    };
    write_members(&mut code, &mut scope, resource, &name, &head);
    source(&format!("resources/{}.rs", module(resource)), &scope.file(Code::default(), code))
}

/// The names of the types that a resource's file declares.
pub fn declared_names(model: &Model, resource: &Resource, own: &str) -> HashSet<String> {
    let operations = resource.operations.iter().map(|id| &model[*id]);
    let derived = |one| ["call", "handle", "attachment"].map(|end| derived_name(model, one, end));
    operations.flat_map(derived).chain([own.to_owned()]).collect()
}

/// The methods of a resource or of the client, then their builders and descriptors.
pub fn write_members(
    code: &mut Code,
    scope: &mut Scope<'_>,
    resource: &Resource,
    own: &str,
    head: &str,
) {
    let model = scope.model;
    let is_root = resource.name.is_empty();
    let client = if is_root { "&self.0" } else { "self.0" };
    let mut all = Vec::new();
    for method in plan::methods(model, resource) {
        let (start, attach) = (method.operation, method.attach());
        all.push((method_name(&start.name, is_root), method));
        all.extend(attach.map(|m| (naming::attach_method(model, resource, start, Name::snake), m)));
    }

    code.open(format!("{head} {{"));
    for child in &resource.children {
        let (module, own) = (module(child), syntax::type_name(&child.full_name));
        let path = format!("{}::{module}::{own}", scope.import("crate", "resources"));
        let method = method_name(&child.name, is_root);
        code.gap();
        let description = child.description.as_deref().unwrap_or_default();
        code.docs("///", &[Doc::Theirs(prose::summary(description))]);
        let lifetime = if is_root { "'_" } else { "'a" };
        let head = format!("pub fn {method}(&self) -> {path}<{lifetime}> {{");
        code.block(head, format!("{path}({client})"));
    }
    all.iter().for_each(|(name, method)| methods::method(code, scope, method, name, client));
    code.close("}");

    for (name, method) in &all {
        if let Returns::Handle { resource, state, progress, result } = method.returns
            && !method.attaches
        {
            let (start, generic) = (method.operation, scope.import(TYPED, "OperationHandle"));
            let types = [resource, state, progress, result].map(|ty| scope.ty(ty));
            code.gap();
            code.line(format!("/// An operation that `{}` has started.", start.name));
            code.list(&format!("pub type {} = {generic}<", handle_name(model, start)), types, ">;");
        }
        methods::builder(code, scope, method, &format!("{own}::{}", name.trim_start_matches("r#")));
    }
    if !all.is_empty() {
        code.gap();
        code.open("mod descriptors {");
        code.line("use surefoot::typed::Descriptor;");
        for operation in resource.operations.iter().map(|id| &model[*id]) {
            let name = operation.name.screaming();
            let before = format!("pub static {name}: Descriptor = Descriptor::new(");
            code.gap();
            embed(code, &before, &operation.descriptor, ");");
        }
        code.close("}");
    }
}

/// A descriptor, as a raw string.
pub fn embed(code: &mut Code, before: &str, descriptor: &impl serde::Serialize, after: &str) {
    let text = json::lines(descriptor, code.room()).join("\n");
    let hashes = syntax::hashes(&text);
    code.lines(&format!("{before}r{hashes}\"{text}\"{hashes}{after}"));
}

/// Whether any of its operations has a type of its own.
pub fn declares_types(model: &Model, resource: &Resource) -> bool {
    plan::methods(model, resource).iter().any(|m| has_setters(m) || m.attach().is_some())
}

fn module(resource: &Resource) -> String {
    match resource.full_name.snake().as_str() {
        // Each resource's module holds one of this name.
        "descriptors" => "descriptors_".into(),
        name => syntax::module(name, "resources"),
    }
}

pub fn method_name(name: &Name, is_root: bool) -> String {
    syntax::snake(name, if is_root { CLIENT_METHODS } else { "" })
}
