//! Recognises the usual parts of a schema by their names: an id, a wrapper, a list, a page's size.

use serde_json::Value;
use surefoot_contract::{Location, Pointer, Slot};
use surefoot_sandbox::server::Operation;
use surefoot_schema::{Kind, SchemaId, Spec};

use crate::values::{is_among, word};

const IDS: [&str; 6] = ["id", "uuid", "sid", "uid", "guid", "gid"];
const WRAPPERS: &str = "data result item";
const LISTS: &str = "data items results records entries values value content elements list";
const SIZES: &str = "limit pagesize perpage maxresults maxpagesize maximumpagesize pagelimit \
    maxitems top take size count";

/// An object within a reply.
#[derive(Clone)]
pub struct Shape {
    pub at: Pointer,
    pub schema: SchemaId,
    /// What the reply's own examples have there.
    pub examples: Vec<Value>,
}

/// Where an object has the id that a path parameter of this name takes.
pub fn id_member(
    spec: &Spec,
    schema: SchemaId,
    parameter: Option<&str>,
    noun: &str,
) -> Option<Pointer> {
    let (parameter, noun) = (word(parameter.unwrap_or_default()), word(noun));
    let short = parameter.strip_prefix(&noun).unwrap_or_default();
    let last = ["name", "key", "slug"].into_iter().find(|last| parameter.ends_with(last));
    let own = format!("{noun}id");
    let names = [&*parameter, short].into_iter().chain(last).chain(IDS).chain([&*own]);
    let is_scalar = |schema| {
        let kinds = spec.kinds(schema);
        !kinds.contains(&Kind::Object)
            && kinds.iter().any(|it| matches!(it, Kind::String | Kind::Integer))
    };
    let find = |schema, wanted: &str| {
        let mut members = spec.properties(schema).into_iter();
        members.find(|it| word(it.name) == wanted && is_scalar(it.schema)).map(|it| it.name)
    };
    let names = names.filter(|name| !name.is_empty());
    let direct = names.clone().find_map(|name| Some(Pointer::to([find(schema, name)?])));
    let metadata = spec.at(schema, "/metadata");
    direct.or_else(|| {
        names.clone().find_map(|it| Some(Pointer::to(["metadata", find(metadata?, it)?])))
    })
}

/// Where a reply has its object: in a member such as `data`, or else at its root.
pub fn wrapper(spec: &Spec, schema: SchemaId, noun: &str) -> Pointer {
    if id_member(spec, schema, None, noun).is_some() {
        return Pointer::default();
    }
    let members = spec.properties(schema);
    let inner = members.iter().find(|member| {
        (is_among(WRAPPERS, member.name) || word(member.name) == word(noun))
            && !spec.properties(member.schema).is_empty()
            && (members.len() == 1 || id_member(spec, member.schema, None, noun).is_some())
    });
    Pointer::to(inner.map(|member| member.name))
}

/// Where a reply has a list of objects, if that is all that it is for.
pub fn list_member(spec: &Spec, schema: SchemaId, segment: &str) -> Option<Pointer> {
    let is_list = |schema| {
        spec.kinds(schema).contains(&Kind::Array)
            && spec.at(schema, "/0").is_some_and(|item| !spec.properties(item).is_empty())
    };
    if is_list(schema) {
        return Some(Pointer::default());
    }
    let members = spec.properties(schema);
    let list = members.iter().find(|member| {
        (is_among(LISTS, member.name) || word(member.name) == word(segment))
            && is_list(member.schema)
    });
    let is_thing = members.iter().any(|member| word(member.name) == "id");
    list.filter(|_| !is_thing).map(|member| Pointer::to([member.name]))
}

pub fn page_size(spec: &Spec, operation: &Operation) -> Option<(Slot, SchemaId)> {
    let endpoint = &spec.endpoints()[operation.index];
    let in_query = endpoint.parameters.iter().filter(|it| it.wire.location == Location::Query);
    let mut places: Vec<_> = in_query
        .map(|it| (word(&it.wire.name), Slot::Query(it.wire.name.clone()), it.schema))
        .collect();
    let paging = operation.paging.as_ref();
    // The size stands beside the position.
    let holder = match paging.and_then(|paging| paging.request.as_ref()) {
        Some(Slot::Body(pointer)) => pointer.as_str().rsplit_once('/').unwrap_or_default().0,
        _ => "",
    };
    let holding = endpoint.bodies.first().and_then(|body| spec.at(body.schema, holder));
    for member in holding.map(|schema| spec.properties(schema)).unwrap_or_default() {
        let pointer = format!("{holder}{}", Pointer::to([member.name])).try_into().ok()?;
        places.push((word(member.name), Slot::Body(pointer), member.schema));
    }
    let known = paging.and_then(|paging| paging.inferred.as_ref()?.size.as_ref());
    let known = places.iter().find(|(_, slot, _)| Some(slot) == known);
    let named = || SIZES.split(' ').find_map(|size| places.iter().find(|(name, ..)| name == size));
    known.or_else(named).map(|(_, slot, schema)| (slot.clone(), *schema))
}
