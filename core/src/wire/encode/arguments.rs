//! Matches a caller's arguments to an operation's parameters.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::{Argument, body, names_key};
use crate::contract::{Location, Operation, Parameter};
use crate::util::invalid::{Invalid, listed};
use crate::wire::body::Body;
use crate::wire::json;

/// A parameter with a value that is not null.
pub(super) struct Bound<'a> {
    pub parameter: Cow<'a, Parameter>,
    pub value: &'a RawValue,
}

impl Argument {
    /// Where two parameters share a name, `query:id` tells them apart without a location.
    pub(crate) fn is_for(&self, name: &str, location: Location) -> bool {
        let same = |given: &str| match location {
            Location::Header => given.eq_ignore_ascii_case(name),
            _ => given == name,
        };
        match self.location {
            Some(given) => given == location && same(&self.name),
            None => {
                let qualified = self.name.split_once(':').filter(|(at, _)| *at == place(location));
                same(&self.name) || qualified.is_some_and(|(_, name)| same(name))
            }
        }
    }
}

/// Declared parameters come first, in their own order, so that the order of a caller's arguments
/// does not change the request. For each, the last argument counts.
pub(super) fn bind<'a>(
    operation: &'a Operation,
    arguments: &'a [Argument],
    body: &'a Body,
) -> Result<Vec<Bound<'a>>, Invalid> {
    let mut undeclared = Vec::new();
    for argument in arguments.iter().filter(|argument| !names_key(operation, argument)) {
        let name = &argument.name;
        let mut declared =
            operation.parameters.iter().filter(|p| argument.is_for(&p.name, p.location));
        match (declared.next(), declared.next(), argument.location) {
            (Some(first), Some(second), None) => {
                let (first, second) = (place(first.location), place(second.location));
                return Err(Invalid(format!(
                    "`{}` has two parameters named `{name}`; write `{first}:{name}` or \
                     `{second}:{name}`",
                    operation.name
                )));
            }
            (Some(_), ..) => {}
            (None, _, Some(location))
                if location != Location::Path
                    || operation.path.contains(&format!("{{{name}}}")) =>
            {
                let parameter = Cow::Owned(Parameter::new(name, location));
                undeclared.extend(value_of(argument)?.map(|value| Bound { parameter, value }));
            }
            (None, ..) => return Err(unknown(operation, name)),
        }
    }

    let mut bound = Vec::new();
    for parameter in &operation.parameters {
        let given = arguments.iter().rfind(|a| a.is_for(&parameter.name, parameter.location));
        match given.map(value_of).transpose()?.flatten().or_else(|| in_body(parameter, body)) {
            // A whole record passed in place of its id would address some other resource.
            Some(value)
                if is_scalar(operation, parameter) && value.get().starts_with(['{', '[']) =>
            {
                let name = &parameter.name;
                return Err(Invalid(format!(
                    "the path parameter `{name}` is a list or an object; give one value, such as an id"
                )));
            }
            Some(value) => bound.push(Bound { parameter: Cow::Borrowed(parameter), value }),
            None if parameter.required && !frames_body(parameter) => {
                return Err(missing(operation, &parameter.name, parameter.location));
            }
            None => {}
        }
    }
    bound.append(&mut undeclared);
    bound.retain(|bound| !frames_body(&bound.parameter));
    Ok(bound)
}

/// What a request has for each parameter, whether or not it is complete.
pub(crate) fn located(operation: &Operation, arguments: &[Argument], body: &Body) -> Vec<Argument> {
    let mut located = Vec::new();
    for parameter in &operation.parameters {
        let given = arguments.iter().rfind(|a| a.is_for(&parameter.name, parameter.location));
        let json =
            given.map(|given| &*given.json).or_else(|| Some(in_body(parameter, body)?.get()));
        if let Some(json) = json {
            let (name, location) = (parameter.name.clone(), Some(parameter.location));
            located.push(Argument { name, location, json: json.to_owned() });
        }
    }
    for argument in arguments.iter().filter(|argument| argument.location.is_some()) {
        if !operation.parameters.iter().any(|p| argument.is_for(&p.name, p.location)) {
            located.push(argument.clone());
        }
    }
    located
}

fn in_body<'a>(parameter: &Parameter, body: &'a Body) -> Option<&'a RawValue> {
    json::at(body::fields(body)?, parameter.also_in_body.as_ref()?)
}

pub(super) fn missing(operation: &Operation, name: &str, location: Location) -> Invalid {
    let (operation, place) = (&operation.name, place(location));
    Invalid(format!("`{operation}` needs the {place} parameter `{name}`; give it a value"))
}

fn unknown(operation: &Operation, name: &str) -> Invalid {
    let known = listed(&mut operation.parameters.iter().map(|parameter| &parameter.name));
    Invalid(format!("`{}` has no parameter `{name}`; it takes {known}", operation.name))
}

fn value_of(argument: &Argument) -> Result<Option<&RawValue>, Invalid> {
    let value: &RawValue = serde_json::from_slice(argument.json.as_bytes()).map_err(|error| {
        Invalid(format!("the value of `{}` is not JSON: {error}", argument.name))
    })?;
    Ok(Some(value).filter(|value| value.get() != "null"))
}

fn is_scalar(operation: &Operation, parameter: &Parameter) -> bool {
    parameter.location == Location::Path && !parameter.structured && operation.format > 1
}

/// Some documents list these headers, but only the transport can get them right.
fn frames_body(parameter: &Parameter) -> bool {
    let is = |name| parameter.name.eq_ignore_ascii_case(name);
    parameter.location == Location::Header && (is("content-length") || is("transfer-encoding"))
}

fn place(location: Location) -> &'static str {
    match location {
        Location::Path => "path",
        Location::Query => "query",
        Location::Header => "header",
        Location::Cookie => "cookie",
        Location::Querystring => "querystring",
    }
}
