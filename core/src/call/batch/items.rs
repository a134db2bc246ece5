//! The items of a batch in its request, and their results in its reply.

use std::collections::HashMap;

use bytes::Bytes;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::contract::{Batch, Pointer};
use crate::util::invalid::Invalid;
use crate::wire::json::{self, Node};

#[derive(Clone)]
pub(super) struct Item {
    pub key: String,
    /// The key came with the item, so an earlier run may have used it.
    pub given: bool,
    /// With its key.
    pub json: Bytes,
}

/// What a reply says of one item.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ItemResult {
    pub status: u16,
    pub replayed: bool,
    /// The value of a success or the error of a failure; `null` where it is missing.
    pub content: Bytes,
    /// The whole result.
    pub json: Bytes,
}

/// The items of a request. Those without a key get one that follows from the call's.
pub(super) fn keyed(batch: &Batch, body: &Bytes, call_key: &str) -> Result<Vec<Item>, Invalid> {
    json::check(body, "the body")?;
    let list = list(body, &batch.items)
        .ok_or_else(|| Invalid(format!("the batch needs a list of items at `{}`", batch.items)))?;
    if list.is_empty() {
        return Err(Invalid("the batch has no items; give at least one".into()));
    }
    if let Some(most) = batch.max_items.filter(|most| list.len() > *most) {
        let count = list.len();
        return Err(Invalid(format!("the batch has {count} items; send at most {most} at once")));
    }
    let mut places = HashMap::new();
    let key = |(index, item): (usize, &RawValue)| {
        let json = body.slice_ref(item.get().as_bytes());
        let refuse = |fault: &str| Invalid(format!("`{}/{index}` {fault}", batch.items));
        let item = match json::at(&json, &batch.key).map(json::text) {
            Some(None) => return Err(refuse("has a key that is not a string")),
            Some(Some(key)) if !key.is_empty() => Item { key, given: true, json },
            _ => {
                let key = derive_key(call_key, index);
                let keyed = json::set(&json, &batch.key, &json::quote(&key)).ok();
                let keyed = keyed.filter(|_| json.starts_with(b"{"));
                let json = keyed.ok_or_else(|| refuse("cannot hold a key; make it an object"))?;
                Item { key, given: false, json: json.into() }
            }
        };
        match places.insert(item.key.clone(), index) {
            Some(first) => Err(refuse(&format!("has the key of item {first}; give each its own"))),
            None => Ok(item),
        }
    };
    list.into_iter().enumerate().map(key).collect()
}

/// The first key that the caller has put on an item, however faulty the batch is otherwise.
pub(crate) fn first_given_key(batch: &Batch, body: &[u8]) -> Option<String> {
    let key = |item: &RawValue| json::text_at(item.get().as_bytes(), &batch.key);
    list(body, &batch.items)?.into_iter().filter_map(key).find(|key| !key.is_empty())
}

/// In the form of a UUID, which fits whatever field takes keys, however long the call's key is.
fn derive_key(call_key: &str, index: usize) -> String {
    let hash = Sha256::digest(format!("{index}:{call_key}"));
    let bytes = std::array::from_fn(|at| hash[at]);
    uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
}

/// A body with another list at a pointer. Its other bytes are unchanged.
pub(super) fn with_list<'a>(
    body: &[u8],
    pointer: &Pointer,
    entries: impl Iterator<Item = &'a Bytes>,
) -> Result<Bytes, Invalid> {
    let entries: Vec<_> = entries.map(|entry| String::from_utf8_lossy(entry)).collect();
    Ok(json::set(body, pointer, &format!("[{}]", entries.join(",")))?.into())
}

/// The answer to each key that was sent, where the reply has one that is certainly that item's.
pub(super) fn answers(batch: &Batch, reply: &Bytes, sent: &[&str]) -> Vec<Option<ItemResult>> {
    let results = list(reply, &batch.results).unwrap_or_default();
    let places: HashMap<&str, usize> = sent.iter().copied().zip(0..).collect();
    let keys: Vec<_> =
        results.iter().map(|result| json::text_at(result.get().as_bytes(), &batch.key)).collect();
    // Results are matched by position only if none is missing or out of order, and otherwise by
    // key.
    let in_order = results.len() == sent.len()
        && keys.iter().zip(sent).all(|(key, sent)| key.as_ref().is_none_or(|key| key == sent));

    let mut answers = vec![None; sent.len()];
    for (position, (result, key)) in results.into_iter().zip(keys).enumerate() {
        let by_key = || places.get(key.as_deref()?).copied();
        if let Some(place) = in_order.then_some(position).or_else(by_key) {
            answers[place] = answer(batch, reply.slice_ref(result.get().as_bytes()));
        }
    }
    answers
}

fn answer(batch: &Batch, json: Bytes) -> Option<ItemResult> {
    let status = json::text_at(&json, &batch.status)?.parse().ok()?;
    let content = match status {
        200..300 => json::at(&json, &batch.value),
        300..600 => json::at(&json, &batch.error),
        _ => return None,
    };
    Some(ItemResult {
        status,
        replayed: batch.replayed.as_ref().and_then(|at| json::bool_at(&json, at)) == Some(true),
        content: content.map_or("null".into(), |value| json.slice_ref(value.get().as_bytes())),
        json,
    })
}

fn list<'a>(json: &'a [u8], pointer: &Pointer) -> Option<Vec<&'a RawValue>> {
    match Node::of(json::at(json, pointer)?)? {
        Node::List(entries) => Some(entries),
        _ => None,
    }
}

#[cfg(test)]
mod tests;
