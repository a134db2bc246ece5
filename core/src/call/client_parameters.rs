//! Gives a call the parameters that are set once on its client.

use crate::Invalid;
use crate::contract::{ClientParameter, Location, Operation};
use crate::state::context::Context;
use crate::util::invalid::listed;
use crate::wire::body::Body;
use crate::wire::encode::{self, Argument};
use crate::wire::json;

/// Adds an argument for each of the client's parameters that a request takes and does not have.
pub(super) fn fill(
    context: &Context,
    operation: &Operation,
    arguments: &mut Vec<Argument>,
    body: &Body,
) {
    let declared = &context.shared.api.parameters;
    if declared.is_empty() {
        return;
    }
    let given = encode::located(operation, arguments, body);
    for parameter in declared {
        let (name, location) = (&parameter.name, parameter.location);
        let takes_it = parameter.everywhere
            || operation.parameters.iter().any(|own| parameter.is(&own.name, own.location));
        let has_it = given.iter().any(|own| own.is_for(name, location) && !is_null(&own.json))
            || (location == Location::Header
                && context.options.headers.iter().any(|(own, _)| parameter.is(own, location)));
        if takes_it
            && !has_it
            && let Some(json) = value(context, parameter)
        {
            arguments.retain(|own| !own.is_for(name, location));
            arguments.push(Argument { name: name.clone(), location: Some(location), json });
        }
    }
}

/// Refuses a name that the API does not have, since the call would go out without its value.
pub(super) fn check(context: &Context) -> Result<(), Invalid> {
    let declared = &context.shared.api.parameters;
    let is_known = |name: &str| declared.iter().any(|known| known.is(name, known.location));
    match context.options.parameters.iter().find(|(name, _)| !is_known(name)) {
        None => Ok(()),
        Some((name, _)) => {
            let known = listed(&mut declared.iter().map(|known| &known.name));
            Err(Invalid(format!("the client has no parameter `{name}`; it takes {known}")))
        }
    }
}

/// The client's value for a header, as text.
pub(super) fn header(context: &Context, name: &str) -> Option<String> {
    let declared = &context.shared.api.parameters;
    let parameter = declared.iter().find(|known| known.is(name, Location::Header))?;
    json::text_at(value(context, parameter)?.as_bytes(), &Default::default())
}

fn value(context: &Context, parameter: &ClientParameter) -> Option<String> {
    let mut given = context.options.parameters.iter();
    match given.rfind(|(name, json)| parameter.is(name, parameter.location) && !is_null(json)) {
        Some((_, json)) => Some(json.clone()),
        None => parameter.default.as_deref().map(json::quote),
    }
}

fn is_null(json: &str) -> bool {
    json.trim() == "null"
}
