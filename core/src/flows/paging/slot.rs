//! Where a request carries its position.

use crate::contract::{Location, Pointer, Slot, Style};
use crate::wire::{encode, json};
use crate::{Invalid, Request};

/// The JSON that the request has in the slot.
pub(super) fn value(request: &Request, slot: &Slot) -> Option<String> {
    let own = encode::slot_value(slot, &request.arguments, &request.body);
    let within = || {
        let (at, member) = holder(request, slot)?;
        Some(json::at(request.arguments[at].json.as_bytes(), &member)?.get())
    };
    own.or_else(within).map(str::to_owned)
}

pub(super) fn fill(request: &mut Request, slot: &Slot, value: String) -> Result<(), Invalid> {
    let Some((at, member)) = holder(request, slot) else {
        return encode::fill_slot(slot, value, &mut request.arguments, &mut request.body);
    };
    let object = &mut request.arguments[at].json;
    *object = String::from_utf8_lossy(&json::set(object.as_bytes(), &member, &value)?).into_owned();
    Ok(())
}

/// The argument that has the slot as a member: an object, each of whose members is sent as a query
/// parameter, as Spring's `Pageable` is.
fn holder(request: &Request, slot: &Slot) -> Option<(usize, Pointer)> {
    let Slot::Query(name) = slot else { return None };
    let member = Pointer::to([name]);
    let mut exploded = request.operation.parameters.iter().filter(|parameter| {
        parameter.location == Location::Query
            && parameter.style() == Style::Form
            && parameter.explode()
    });
    let at = exploded.find_map(|parameter| {
        let at =
            request.arguments.iter().rposition(|a| a.is_for(&parameter.name, Location::Query))?;
        json::at(request.arguments[at].json.as_bytes(), &member).map(|_| at)
    })?;
    Some((at, member))
}
