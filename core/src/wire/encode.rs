//! Turns a descriptor and a caller's arguments into the target, headers and body of a request.

mod arguments;
mod body;
mod escape;
mod form;
mod format_1;
mod media_type;
mod multipart;
mod path;
mod read_only;
mod styles;

use http::header::{ACCEPT, CONTENT_TYPE, COOKIE, Entry};
use http::{HeaderMap, HeaderName, HeaderValue};

use self::arguments::Bound;
pub(crate) use self::arguments::located;
use self::body::Draft;
pub(crate) use self::body::fields;
#[cfg(target_family = "wasm")]
pub(crate) use self::body::is_form;
use self::escape::Escape;
use self::styles::Field;
use crate::contract::{
    Idempotency, KeyPlacement, Location, Operation, Pointer, Slot, StreamFormat, Style,
};
use crate::util::invalid::Invalid;
use crate::wire::body::Body;
use crate::wire::json;
use crate::wire::payload::Payload;

/// Far more than any server takes, and far fewer than a `HeaderMap` panics at.
const MAX_HEADERS: usize = 1000;

/// A value for one parameter. Null is the same as absent.
#[derive(Clone)]
pub(crate) struct Argument {
    pub name: String,
    /// With a location, the parameter need not be declared.
    pub location: Option<Location>,
    pub json: String,
}

pub(crate) struct Encoded {
    /// The path and the query.
    pub target: String,
    /// Parameters, cookies, `Content-Type`, `Accept` and the key's header.
    pub headers: HeaderMap,
    pub payload: Payload,
}

pub(crate) fn request(
    operation: &Operation,
    arguments: &[Argument],
    body: &Body,
    key: Option<&str>,
) -> Result<Encoded, Invalid> {
    let bound = arguments::bind(operation, arguments, body)?;
    let target = path::target(operation, &bound)?;
    let mut headers = parameter_headers(&bound, operation.format)?;

    let mut draft = Draft::new(operation, body);
    for Bound { parameter, value } in &bound {
        // The generator may have guessed that the parameter and the field are the same, so a value
        // already in the body is never replaced.
        if let Some(pointer) = &parameter.also_in_body {
            draft.set_if_absent(pointer, value.get())?;
        }
    }
    draft.check_present()?;
    for (name, value) in operation.body.iter().flat_map(|declared| &declared.defaults) {
        draft.set_if_absent(&Pointer::to([name]), &value.to_string())?;
    }
    if let (Some(key), Some(idempotency)) = (key, &operation.idempotency) {
        match idempotency.placement() {
            KeyPlacement::Body(pointer) => draft.set(pointer, &json::quote(key))?,
            KeyPlacement::Header(name) => set_key_header(&mut headers, name, idempotency, key)?,
        }
    }

    let (payload, media_type) = draft.encode(key)?;
    if let Some(media_type) = media_type
        && (media_type.contains("boundary=") || !headers.contains_key(CONTENT_TYPE))
    {
        headers.insert(CONTENT_TYPE, header_value("Content-Type", &media_type)?);
    }
    if let Entry::Vacant(entry) = headers.entry(ACCEPT)
        && let Some(accept) = accept(operation, arguments, body)
    {
        entry.insert(header_value("Accept", accept)?);
    }
    Ok(Encoded { target, headers, payload })
}

/// The request's path alone, whatever is wrong with the other arguments.
pub(crate) fn path(operation: &Operation, arguments: &[Argument], body: &Body) -> Option<String> {
    let mut operation = operation.clone();
    operation.parameters.retain(|parameter| parameter.location == Location::Path);
    let is_in_path = |argument: &&Argument| {
        argument.location == Some(Location::Path)
            || operation.parameters.iter().any(|p| argument.is_for(&p.name, p.location))
    };
    let arguments: Vec<_> = arguments.iter().filter(is_in_path).cloned().collect();
    path::target(&operation, &arguments::bind(&operation, &arguments, body).ok()?).ok()
}

pub(crate) fn set_key_header(
    headers: &mut HeaderMap,
    name: &str,
    idempotency: &Idempotency,
    key: &str,
) -> Result<(), Invalid> {
    // Checked unquoted, since quoting would hide a line break.
    let mut value = header_value(name, key)?;
    if idempotency.quoted {
        value = header_value(name, &json::quote(key))?;
    }
    headers.insert(header_name(name)?, value);
    Ok(())
}

/// A key that the caller has put in the key's body field, or passed under its header's name.
pub(crate) fn given_key(
    operation: &Operation,
    arguments: &[Argument],
    body: &Body,
) -> Option<String> {
    let key = match operation.idempotency.as_ref()?.placement() {
        KeyPlacement::Body(pointer) => json::text_at(body::fields(body)?, pointer),
        KeyPlacement::Header(_) => {
            let argument = arguments.iter().rfind(|argument| names_key(operation, argument))?;
            json::text_at(argument.json.as_bytes(), &Default::default())
        }
    };
    key.filter(|key| !key.is_empty())
}

/// The JSON that a request has in a slot, unless that is absent or null.
pub(crate) fn slot_value<'a>(
    slot: &Slot,
    arguments: &'a [Argument],
    body: &'a Body,
) -> Option<&'a str> {
    match slot {
        Slot::Body(pointer) => Some(json::at(body::fields(body)?, pointer)?.get()),
        _ => {
            let argument = arguments.iter().rfind(|argument| argument.fills(slot))?;
            Some(argument.json.trim()).filter(|json| *json != "null")
        }
    }
}

/// Puts JSON in a slot of a request, in place of what was there.
pub(crate) fn fill_slot(
    slot: &Slot,
    json: String,
    arguments: &mut Vec<Argument>,
    body: &mut Body,
) -> Result<(), Invalid> {
    let (name, location) = match slot {
        Slot::Body(pointer) => return body::set_field(body, pointer, &json),
        Slot::Query(name) => (name, Location::Query),
        Slot::Header(name) => (name, Location::Header),
    };
    arguments.retain(|argument| !argument.fills(slot));
    arguments.push(Argument { name: name.clone(), location: Some(location), json });
    Ok(())
}

impl Argument {
    fn fills(&self, slot: &Slot) -> bool {
        match slot {
            Slot::Query(name) => self.is_for(name, Location::Query),
            Slot::Header(name) => self.is_for(name, Location::Header),
            Slot::Body(_) => false,
        }
    }
}

fn names_key(operation: &Operation, argument: &Argument) -> bool {
    let placement = operation.idempotency.as_ref().map(Idempotency::placement);
    matches!(placement, Some(KeyPlacement::Header(name)) if argument.is_for(name, Location::Header))
}

/// An operation that can answer either way asks for a stream only when its switch is on.
fn accept<'a>(operation: &'a Operation, arguments: &[Argument], body: &Body) -> Option<&'a str> {
    let declared = operation.accept.as_deref();
    let Some(stream) = &operation.stream else { return declared };
    let switched_on = |slot| slot_value(slot, arguments, body) == Some("true");
    match stream.format {
        StreamFormat::Sse if stream.when.as_ref().is_none_or(switched_on) => {
            Some("text/event-stream")
        }
        _ => declared,
    }
}

fn parameter_headers(bound: &[Bound], format: u32) -> Result<HeaderMap, Invalid> {
    let mut headers = HeaderMap::new();
    let mut cookies = Vec::new();
    for Bound { parameter, value } in bound {
        let name = parameter.name.as_str();
        match parameter.location {
            Location::Header => {
                if let Some(text) = Field::of(parameter, Escape::Header).joined(value)? {
                    check_header_count(headers.len() + 1)?;
                    headers.append(header_name(name)?, header_value(name, &text)?);
                }
            }
            Location::Cookie => {
                let escape = match parameter.style() {
                    Style::Cookie => Escape::Nothing,
                    _ if parameter.allow_reserved && format > 1 => Escape::ReservedInCookie,
                    _ => Escape::Component,
                };
                for (name, text) in Field::of(parameter, escape).in_format(format).pairs(value)? {
                    if name.contains([';', '=']) || text.contains(';') {
                        let name = &parameter.name;
                        return Err(Invalid(format!("the cookie `{name}` holds a `;`; encode it")));
                    }
                    cookies.push(format!("{name}={text}"));
                }
            }
            _ => {}
        }
    }
    if !cookies.is_empty() {
        let mut value = header_value("Cookie", &cookies.join("; "))?;
        value.set_sensitive(true);
        headers.append(COOKIE, value);
    }
    Ok(headers)
}

pub(crate) fn check_header_count(count: usize) -> Result<(), Invalid> {
    if count > MAX_HEADERS {
        return Err(Invalid(format!("the request has over {MAX_HEADERS} headers; send fewer")));
    }
    Ok(())
}

pub(crate) fn header_name(name: &str) -> Result<HeaderName, Invalid> {
    HeaderName::try_from(name).map_err(|_| {
        Invalid(format!(
            "`{}` is not a header name; use letters, digits and `-`",
            name.escape_default()
        ))
    })
}

/// Only printable ASCII means the same to every server and browser.
pub(crate) fn header_value(name: &str, text: &str) -> Result<HeaderValue, Invalid> {
    let value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii());
    value.ok_or_else(|| {
        Invalid(format!(
            "the header `{name}` holds a line break or another character outside printable \
             ASCII; remove or encode it"
        ))
    })
}

#[cfg(test)]
mod tests;
