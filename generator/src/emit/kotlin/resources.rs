//! Resources: for each, a class with its methods, and then their descriptors.

use super::methods::{Signature, descriptor_name};
use super::scope::Scope;
use super::{Context, syntax};
use crate::emit::layout::{Code, Doc};
use crate::emit::prose;
use crate::model::{Name, Resource};
use crate::output::File;
use crate::plan::{self, CLIENT_MEMBERS};

const MEMBERS: &str = "engine equals hashCode toString";

pub fn files(context: &Context<'_>) -> Vec<File> {
    let resources = context.model.root.walk().into_iter().skip(1);
    resources.map(|resource| file(context, resource)).collect()
}

fn file(context: &Context<'_>, resource: &Resource) -> File {
    let (mut scope, mut code) = (Scope::new(context, ".resources"), Code::default());
    let (class, engine) = (class(context, resource), scope.support("Engine"));
    syntax::kdoc(&mut code, &[Doc::of(&resource.description)]);
    code.open(format!("class {class} internal constructor(private val engine: {engine}) {{"));
    write_members(&mut code, &mut scope, resource);
    code.close("}");
    write_descriptors(&mut code, &mut scope, resource);
    scope.file(&class, code)
}

fn class(context: &Context<'_>, resource: &Resource) -> String {
    context.apart(resource.full_name.pascal() + "Resource")
}

pub fn member_name(name: &Name, is_root: bool) -> String {
    match is_root {
        true => {
            syntax::camel(name, &format!("{MEMBERS} {CLIENT_MEMBERS} close over use withResponse"))
        }
        false => syntax::camel(name, MEMBERS),
    }
}

pub fn write_members(code: &mut Code, scope: &mut Scope<'_>, resource: &Resource) {
    let context = scope.context;
    for child in &resource.children {
        let package = format!("{}.resources", context.package);
        let class = scope.import_plainly(&package, &class(context, child));
        let name = member_name(&child.name, resource.name.is_empty());
        code.gap();
        let description = child.description.as_deref().unwrap_or_default();
        syntax::kdoc(code, &[Doc::Theirs(prose::summary(description))]);
        code.line(format!("val {name}: {class} get() = {class}(engine)"));
    }
    for method in plan::methods(context.model, resource) {
        Signature::new(context.model, &method).write(code, scope, resource);
    }
}

pub fn write_descriptors(code: &mut Code, scope: &mut Scope<'_>, resource: &Resource) {
    for method in plan::methods(scope.context.model, resource) {
        let name = descriptor_name(&method);
        code.gap();
        code.open(format!("private val {name} = {}(", scope.support("Operation")));
        syntax::descriptor(code, &method.operation.descriptor);
        code.close(")");
    }
}
