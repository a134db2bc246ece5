//! Finds the ids of the resources that a write changed or returned, so that a later read of one can
//! present that write's state token.

use std::borrow::Cow;

use http::header::LOCATION;
use percent_encoding::percent_decode_str;

use crate::wire::json::{self, Node};
use crate::{Meta, Url};

/// A larger reply is not searched for ids.
const MAX_BODY_BYTES: usize = 1 << 20;
/// Enough for `/results/0/payment/id`.
const MAX_DEPTH: usize = 4;
const ID_FIELDS: [&str; 7] = ["id", "key", "name", "number", "sid", "slug", "uuid"];

/// The path of a URL, decoded as ids are in a body.
pub(crate) fn path(url: &Url) -> Cow<'_, str> {
    decode(url.without_query().strip_prefix(url.origin()).unwrap_or_default())
}

/// The ids in a write's `target` and reply. A segment that is not in the `template` is one.
pub(crate) fn ids(template: &str, target: &str, reply: &Meta, body: &[u8]) -> Vec<String> {
    let is_argument = |segment: &&str| !segments(template).any(|fixed| fixed == *segment);
    let created = reply.header(LOCATION).and_then(|location| segments(location).last());
    let in_urls = segments(target).filter(is_argument).chain(created);
    let mut ids: Vec<_> = in_urls.map(|id| decode(id).into_owned()).collect();
    if body.len() <= MAX_BODY_BYTES {
        find_ids(body, MAX_DEPTH, &mut ids);
    }
    ids
}

/// An object with an `id` is the resource. Any other may be a wrapper around it.
fn find_ids(json: &[u8], depth: usize, ids: &mut Vec<String>) {
    let inner = match Node::parse(json) {
        Some(Node::List(items)) => items,
        Some(Node::Object(members)) => {
            let named = members.iter().filter(|(name, _)| is_id(name));
            ids.extend(named.filter_map(|(_, value)| json::text(value)));
            if members.iter().any(|(name, _)| name == "id") {
                return;
            }
            members.into_iter().map(|(_, value)| value).collect()
        }
        _ => return,
    };
    for value in inner.into_iter().filter(|value| depth > 1 && value.get().starts_with(['{', '[']))
    {
        find_ids(value.get().as_bytes(), depth - 1, ids);
    }
}

fn is_id(name: &str) -> bool {
    ID_FIELDS.contains(&name) || ["_id", "Id", "ID"].iter().any(|ending| name.ends_with(ending))
}

fn segments(url: &str) -> impl Iterator<Item = &str> {
    let path = url.split(['?', '#']).next().unwrap_or_default();
    path.split('/').filter(|segment| !segment.is_empty())
}

fn decode(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}
