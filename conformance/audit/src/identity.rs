//! Tells objects apart, by the ids that the server made for them.

use std::collections::BTreeMap;

use serde_json::Value;
use surefoot::contract::Pointer;
use surefoot_generator::model::Name;

use crate::exchange::{Exchange, scalar};
use crate::operation::among;

/// The names of an object's own id, the likeliest first.
pub const OWN: [&str; 7] = ["id", "_id", "uuid", "guid", "sid", "uid", "gid"];
/// An id with one of these words belongs to a request, and is new in every reply.
const OF_REQUESTS: &str = "call correlation debug idempotency log req request response span trace";

/// Whether a field or a parameter is named as one that holds ids.
pub fn is_id_name(name: &str) -> bool {
    let name = Name::new(name);
    name.words().last().is_some_and(|last| {
        among("id ids uuid uuids guid guids sid sids uid uids gid arn arns", last)
    })
}

/// An object's own id.
pub fn own_id(object: &Value) -> Option<&Value> {
    OWN.iter().find_map(|name| object.get(name).filter(|id| scalar(id).is_some()))
}

/// The ids in a write's reply that the request did not give, by where they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ids(BTreeMap<String, Value>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    Different,
    /// There is no id to tell by.
    Unknown,
}

impl Ids {
    /// `declared` is where the user says that the id is.
    pub fn of_reply(exchange: &Exchange, declared: Option<&Pointer>) -> Self {
        let mut ids = Self::of(&exchange.json, exchange, declared);
        // The rest of a URL may be signed anew for each reply.
        let location = exchange.header("location").and_then(|url| url.split('?').next());
        let last = location.and_then(|path| path.rsplit('/').find(|segment| !segment.is_empty()));
        if let Some(last) = last.filter(|_| ids.0.is_empty() && exchange.status == 201)
            && !was_sent(exchange, last)
        {
            ids.0.insert("Location".to_owned(), last.into());
        }
        ids
    }

    /// The ids of one object within a reply.
    pub fn of(object: &Value, exchange: &Exchange, declared: Option<&Pointer>) -> Self {
        if let Some(pointer) = declared {
            let id = object.pointer(pointer.as_str()).filter(|id| scalar(id).is_some());
            return Self(id.map(|id| (pointer.to_string(), id.clone())).into_iter().collect());
        }
        let mut found = within(object, exchange);
        // Many APIs wrap the object, as in `{"data": {…}}`.
        let mut inner = object.as_object().into_iter().flatten().filter(|(_, v)| v.is_object());
        if found.is_empty()
            && own_id(object).is_none()
            && let Some((name, inner)) = inner.find(|(name, _)| !name.contains("meta"))
        {
            let wrapped = within(inner, exchange).into_iter();
            found = wrapped.map(|(place, id)| (format!("/{name}{place}"), id)).collect();
        }
        Self(found)
    }

    /// The id, unless there are none or several to choose from.
    pub fn only(&self) -> Option<&Value> {
        self.0.values().next().filter(|_| self.0.len() == 1)
    }

    /// Where in the reply each id is.
    pub fn places(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn compare(&self, other: &Self) -> Likeness {
        let shared = self.0.iter().filter_map(|(place, id)| Some(id == other.0.get(place)?));
        match shared.reduce(|all, one| all && one) {
            Some(true) => Likeness::Same,
            Some(false) => Likeness::Different,
            None => Likeness::Unknown,
        }
    }

    /// For people.
    pub fn describe(&self) -> String {
        match self.only() {
            Some(id) => scalar(id).unwrap_or_default(),
            None => {
                let named = |(place, id): (&String, &Value)| format!("{}={id}", &place[1..]);
                self.0.iter().map(named).collect::<Vec<_>>().join(" ")
            }
        }
    }
}

fn within(object: &Value, exchange: &Exchange) -> BTreeMap<String, Value> {
    let is_made = |id: &Value| match id {
        Value::String(text) => !text.is_empty() && !was_sent(exchange, text),
        // A small number may equal another of the request's by chance, unless that is an id too.
        Value::Number(number) => last_id_in_path(exchange) != Some(&number.to_string()),
        _ => false,
    };
    let entry = |(name, id): (&str, &Value)| (Pointer::to([name]).to_string(), id.clone());
    if let Some(own) = OWN.iter().find_map(|name| Some((*name, object.get(name)?))) {
        return Some(own).filter(|(_, id)| is_made(id)).map(entry).into_iter().collect();
    }
    let is_of_object = |name: &str| {
        is_id_name(name) && !Name::new(name).words().iter().any(|word| among(OF_REQUESTS, word))
    };
    let members = object.as_object().into_iter().flatten().map(|(name, id)| (name.as_str(), id));
    members.filter(|(name, id)| is_of_object(name) && is_made(id)).map(entry).collect()
}

fn segments(exchange: &Exchange) -> impl DoubleEndedIterator<Item = &str> {
    exchange.target.split('?').next().unwrap_or_default().split('/')
}

/// The id that a write such as `PATCH /books/7` acts on.
fn last_id_in_path(exchange: &Exchange) -> Option<&str> {
    segments(exchange).next_back()
}

fn was_sent(exchange: &Exchange, id: &str) -> bool {
    let body = String::from_utf8_lossy(&exchange.request_body);
    segments(exchange).any(|segment| segment == id)
        || body.contains(&Value::from(id).to_string())
        || body.split(['&', '=']).any(|part| part == id)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ids(target: &str, sent: &'static str, json: Value) -> String {
        let (target, request_body) = (target.to_owned(), sent.into());
        Ids::of_reply(&Exchange { target, request_body, json, ..Exchange::default() }, None)
            .describe()
    }

    #[test]
    fn only_an_id_that_the_server_made_for_the_object_counts() {
        assert_eq!(ids("/a", "", json!({ "id": "a1", "owner_id": "u1" })), "a1");
        assert_eq!(ids("/a", "", json!({ "runId": "r1", "requestId": "q1" })), "r1");
        assert_eq!(ids("/a", "", json!({ "meta": { "id": 2 }, "order": { "id": 7 } })), "7");
        assert_eq!(ids("/a/7/notes", "", json!({ "id": 7 })), "7");
        assert_eq!(ids("/a/7", "", json!({ "id": 7 })), "");
        assert_eq!(ids("/a/a1/refund", "", json!({ "id": "a1", "event": { "id": "e1" } })), "");
        assert_eq!(ids("/a", r#"{"id":"mine"}"#, json!({ "id": "mine" })), "");
        assert_eq!(ids("/a", "", json!({ "trace_id": "t1", "paid": true })), "");
    }
}
