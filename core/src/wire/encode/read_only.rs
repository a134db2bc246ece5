//! Leaves a body's `readOnly` fields out, so that a model that was read can be sent back.

use std::borrow::Cow;

use crate::contract::ReadOnly;
use crate::wire::json::{self, Node};

/// A type that contains itself has no end, so anything deeper is sent as it is.
const DEEPEST: usize = 128;

/// `None` if there is nothing to leave out.
pub(super) fn strip(body: &[u8], table: &[ReadOnly]) -> Option<String> {
    within(body, table, table.first()?, 0)
}

fn within(value: &[u8], table: &[ReadOnly], entry: &ReadOnly, depth: usize) -> Option<String> {
    let stripped = |value: &str, entry: Option<&ReadOnly>| {
        within(value.as_bytes(), table, entry.filter(|_| depth < DEEPEST)?, depth + 1)
    };
    let mut changed = false;
    let mut keep = |value, entry| {
        let stripped = stripped(value, entry);
        changed |= stripped.is_some();
        stripped.map_or(Cow::Borrowed(value), Cow::Owned)
    };
    match Node::parse(value)? {
        Node::List(items) => {
            let items: Vec<_> = items.iter().map(|item| keep(item.get(), Some(entry))).collect();
            changed.then(|| format!("[{}]", items.join(",")))
        }
        Node::Object(members) => {
            let sent = members.iter().filter(|(name, _)| !entry.omit.iter().any(|n| n == name));
            let sent = sent.map(|(name, value)| {
                let next = entry.within.get(&**name).copied().unwrap_or(entry.others);
                (name, keep(value.get(), next.and_then(|next| table.get(next))))
            });
            let sent: Vec<_> = sent.collect();
            (changed || sent.len() < members.len()).then(|| {
                let sent =
                    sent.iter().map(|(name, value)| format!("{}:{value}", json::quote(name)));
                format!("{{{}}}", sent.collect::<Vec<_>>().join(","))
            })
        }
        _ => None,
    }
}
