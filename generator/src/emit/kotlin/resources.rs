//! Resources: for each, a class with its methods, and then their descriptors.

use super::methods::Method;
use super::scope::Scope;
use super::{Context, syntax};
use crate::emit::layout::{Code, Doc};
use crate::emit::prose;
use crate::model::{Name, Resource};
use crate::output::File;

const MEMBERS: &str = "engine equals hashCode toString";

/// What the runtime gives the client.
const CLIENT_MEMBERS: &str = "alternates close dismiss engine equals exportSession failover \
    forgetSettled hashCode newSession over pending region request resetSession resume resumeBatch \
    retryBudget rotateCredential toString use withOptions withResponse withSession";

pub fn files(context: &Context<'_>) -> Vec<File> {
    let resources = context.model.root.walk().into_iter().skip(1);
    resources.map(|resource| file(context, resource)).collect()
}

fn file(context: &Context<'_>, resource: &Resource) -> File {
    let (mut scope, mut code) = (Scope::new(context, ".resources"), Code::default());
    let (class, engine) = (class(context, resource), scope.support("Engine"));
    syntax::kdoc(&mut code, &[Doc::Theirs(resource.description.as_deref().unwrap_or_default())]);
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
    syntax::camel(name, if is_root { CLIENT_MEMBERS } else { MEMBERS })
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
    for id in &resource.operations {
        Method::new(context, &context.model[*id]).write(code, scope, resource);
    }
}

pub fn write_descriptors(code: &mut Code, scope: &mut Scope<'_>, resource: &Resource) {
    let context = scope.context;
    for operation in resource.operations.iter().map(|id| &context.model[*id]) {
        let name = Method::descriptor_name(operation);
        code.gap();
        code.open(format!("private val {name} = {}(", scope.support("Operation")));
        syntax::descriptor(code, &operation.descriptor);
        code.close(")");
    }
}
