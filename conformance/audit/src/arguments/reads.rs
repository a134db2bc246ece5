//! The arguments of a read: the user's, then the ids of objects that are known, then samples.

use serde_json::Value;
use surefoot_generator::model::{StringFormat, Type};

use super::Arguments;
use super::samples::{self, Sample};
use crate::findings::Checked;
use crate::operation::Operation;
use crate::random;
use crate::session::Session;

pub fn for_read(session: &Session<'_>, operation: Operation<'_>) -> Checked<Arguments> {
    complete(operation, known(session, operation)?)
}

/// The same, with a path that starts with these values.
pub fn for_read_at(
    session: &Session<'_>,
    operation: Operation<'_>,
    path: Vec<Option<Value>>,
) -> Checked<Arguments> {
    let mut arguments = known(session, operation)?;
    arguments.set_path(path);
    complete(operation, arguments)
}

/// The arguments for an object that does not exist. `None` unless the path ends in an id.
pub fn with_unknown_id(session: &Session<'_>, operation: Operation<'_>) -> Option<Arguments> {
    operation.shape().last().filter(|last| last.contains("{}"))?;
    let last = operation.path_parameters().checked_sub(1)?;
    let id = match operation.parameters[last].ty.non_null() {
        Type::String(StringFormat::Uuid) => random::uuid().into(),
        Type::String(StringFormat::Plain) => random::mark().into(),
        Type::Integer(_) => i32::MAX.into(),
        _ => return None,
    };
    let mut arguments = known(session, operation).ok()?;
    arguments.parameters.insert(last, id);
    complete(operation, arguments).ok()
}

fn known(session: &Session<'_>, operation: Operation<'_>) -> Checked<Arguments> {
    let (plan, mut arguments) = (session.plan, Arguments::default());
    plan.permit(operation)?;
    for (name, text) in &plan.settings.parameters {
        let Ok(at) = operation.find_parameter(name) else { continue };
        let json = plan.spec.model.parse_argument(&operation.parameters[at], &[text]);
        let json = json.map_err(|error| format!("{error}."))?;
        arguments.parameters.insert(at, serde_json::from_str(json.as_str()).unwrap_or_default());
    }
    let input = plan.input(operation);
    let given = input
        .parameters
        .iter()
        .filter_map(|(name, value)| Some((operation.find_parameter(name).ok()?, value.clone())));
    arguments.parameters.extend(given);
    arguments.body.clone_from(&input.body);

    let given = arguments.path(operation);
    let agrees = |path: &Vec<Option<Value>>| {
        path.iter().zip(&given).all(|(known, given)| given.is_none() || known == given)
    };
    let known = session.known.borrow();
    // Of those that fill the most, the earliest: what the audit made comes before others' data.
    let paths = known.iter().rev().filter_map(|object| object.path_for(operation));
    arguments.set_path(paths.filter(agrees).max_by_key(Vec::len).unwrap_or_default());
    Ok(arguments)
}

fn complete(operation: Operation<'_>, mut arguments: Arguments) -> Checked<Arguments> {
    for (at, parameter) in operation.parameters.iter().enumerate() {
        if !parameter.required || arguments.parameters.contains_key(&at) {
            continue;
        }
        let sample = samples::parameter(operation, at).map(|made| made.value);
        let name = &parameter.wire;
        let sample = sample.filter(|_| at >= operation.path_parameters());
        let missing = || format!("No value for `{name}` is known; give `-p {name}=VALUE`.");
        arguments.parameters.insert(at, sample.ok_or_else(missing)?);
    }
    if arguments.body.is_none() && operation.body.as_ref().is_some_and(|body| body.required) {
        arguments.body = Sample::of(operation, None).map(|sample| sample.value);
    }
    Ok(arguments)
}
