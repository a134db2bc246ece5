//! Names that every language derives in the same way.

use crate::model::{Model, Name, Operation, Resource};

/// A method's path from the client. `member` spells each step, and is told if it is the client's.
pub fn method_path(operation: &Operation, member: impl Fn(&Name, bool) -> String) -> String {
    let names = operation.resource.iter().chain([&operation.name]).enumerate();
    names.map(|(index, name)| member(name, index == 0)).collect::<Vec<_>>().join(".")
}

/// The method that takes up what `start` began. `case` is the language's, such as [`Name::snake`].
pub fn attach_method(
    model: &Model,
    resource: &Resource,
    start: &Operation,
    case: fn(&Name) -> String,
) -> String {
    let name = case(&Name::new("attach").join(&start.name));
    let methods = resource.operations.iter().map(|id| &model[*id].name);
    let mut members = methods.chain(resource.children.iter().map(|child| &child.name));
    if members.any(|member| case(member) == name) { name + "_" } else { name }
}
