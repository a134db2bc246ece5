//! Arguments from the document's examples and schemas, and the ids in them that must not be sent.

use serde_json::Value;
use surefoot::contract::Pointer;
use surefoot_generator::model::{BodyContent, Name};
use surefoot_schema::{Direction, Made, Recipe, SchemaId, Spec};

use super::each_text;
use crate::identity::is_id_name;
use crate::operation::{self, Operation, among};

/// Fields of free text, which can be given any value. The likeliest to be listed come first.
const LABELS: &str = "name title reference description label slug username note comment memo \
    summary subject text message holder purpose";

/// A body, with the schema that it must go on fitting.
pub struct Sample<'a> {
    spec: &'a Spec,
    schema: SchemaId,
    pub value: Value,
    /// The places whose values are the document's own, or the user's.
    examples: Vec<String>,
}

pub fn parameter(operation: Operation<'_>, at: usize) -> Option<Made> {
    let (wanted, declared) = (&operation.parameters[at], &operation.endpoint().parameters);
    let declared = declared
        .iter()
        .find(|one| one.wire.name == wanted.wire && one.wire.location == wanted.location)?;
    Some(operation.spec.make_parameter(declared, Recipe::request(1)))
}

/// Whether a value, under this name, may stand for an object that exists. One that was made up can
/// do so only by its name, as `customer_id: 1` does.
pub fn is_reference(spec: &Spec, name: &str, value: &Value, is_example: bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| is_reference(spec, name, item, is_example)),
        Value::String(text) if is_example && looks_like_id(text) => true,
        Value::String(_) | Value::Number(_) => {
            is_id_name(name)
                || operation::all(spec)
                    .any(|one| one.path_parameters() > 0 && names_item(name, one))
        }
        _ => false,
    }
}

/// Whether `customer` is what `/customers/{id}` is about.
fn names_item(name: &str, operation: Operation<'_>) -> bool {
    let shape = operation.shape();
    shape
        .windows(2)
        .any(|pair| pair[1] == "{}" && is_singular_of(&Name::new(name), &Name::new(&pair[0])))
}

/// Whether a field such as `flow_id` is named after a collection such as `flows`.
pub fn is_singular_of(field: &Name, collection: &Name) -> bool {
    let words = field.words().iter().filter(|word| !among("id uuid sid", word));
    let stem = words.cloned().collect::<Vec<_>>().join("_");
    let plurals = [
        stem.clone(),
        format!("{stem}s"),
        format!("{stem}es"),
        format!("{}ies", stem.trim_end_matches('y')),
    ];
    !stem.is_empty() && plurals.contains(&collection.snake())
}

/// Such as `ch_3Mml`, `INV-001`, a UUID, a long number or `projects/7`, but no date, phrase or URL.
fn looks_like_id(text: &str) -> bool {
    let is_token = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-/".contains(c));
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let is_mixed = |tail: &str| tail.chars().any(|c| c.is_ascii_digit() || c.is_ascii_uppercase());
    let is_prefixed = text.split_once(['_', '/']).is_some_and(|(head, tail)| {
        !head.is_empty() && head.chars().all(|c| c.is_ascii_lowercase()) && is_mixed(tail)
    });
    let is_numbered = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.contains(['-', '_'])
        && digits >= 3;
    is_token && (is_prefixed || is_numbered || (text.len() >= 20 && digits > 0))
}

impl<'a> Sample<'a> {
    /// `None` if the operation takes no structured body.
    pub fn of(operation: Operation<'a>, given: Option<Value>) -> Option<Self> {
        let is_structured = matches!(
            operation.body.as_ref()?.content,
            BodyContent::Value(_) | BodyContent::Multipart(_)
        );
        let (spec, content) = (operation.spec, operation.endpoint().bodies.first()?);
        let (value, examples) = match given.filter(|_| is_structured) {
            Some(value) => (value, vec![String::new()]),
            None => {
                let made = is_structured.then(|| spec.make_content(content, Recipe::request(1)))?;
                (made.value, made.from_examples)
            }
        };
        Some(Self { spec, schema: content.schema, value, examples })
    }

    /// Whether any of the value at a pointer comes from an example.
    fn is_example(&self, pointer: &str) -> bool {
        let is_within =
            |inner: &str, outer: &str| format!("{inner}/").starts_with(&format!("{outer}/"));
        self.examples.iter().any(|place| is_within(pointer, place) || is_within(place, pointer))
    }

    /// Makes a change, unless the body then fits its schema worse.
    pub fn try_change(&mut self, change: impl FnOnce(&mut Value)) -> bool {
        let misfits = |value| self.spec.check(self.schema, Direction::Request, value).len();
        let mut changed = self.value.clone();
        change(&mut changed);
        let is_kept = changed != self.value && misfits(&changed) <= misfits(&self.value);
        if is_kept {
            self.value = changed;
        }
        is_kept
    }

    /// Gives a list at least one item.
    pub fn ensure_item(&mut self, list: &Pointer) {
        let (at, spec) = (format!("{list}/0"), self.spec);
        if let (None, Some(schema)) = (self.value.pointer(&at), spec.at(self.schema, &at)) {
            self.examples.push(at);
            super::set(
                &mut self.value,
                list,
                vec![spec.make(schema, Recipe::request(1)).value].into(),
            );
        }
    }

    /// The members that may stand for objects that exist: each one's parent and name.
    pub fn references(&self) -> Vec<(String, String)> {
        let (mut found, mut open) = (Vec::new(), vec![(String::new(), &self.value)]);
        while let Some((at, value)) = open.pop() {
            for (name, member) in value.as_object().into_iter().flatten() {
                let place = format!("{at}{}", Pointer::to([name]));
                match is_reference(self.spec, name, member, self.is_example(&place)) {
                    true => found.push((at.clone(), name.clone())),
                    false => open.push((place, member)),
                }
            }
            let items = value.as_array().into_iter().flatten().enumerate();
            open.extend(items.map(|(index, item)| (format!("{at}/{index}"), item)));
        }
        found
    }

    /// Gives a member this value, or removes it.
    pub fn set(&mut self, parent: &str, name: &str, value: Option<Value>) -> bool {
        self.try_change(|body| {
            let Some(members) = body.pointer_mut(parent).and_then(Value::as_object_mut) else {
                return;
            };
            match value {
                Some(value) => members.insert(name.to_owned(), value),
                None => members.remove(name),
            };
        })
    }

    /// Puts the mark in the labels of the object at `parent`, or else in one more. It then names
    /// nothing that exists, and can be found in a listing.
    pub fn label(&mut self, parent: &str, mark: &str) -> bool {
        let spec = self.spec;
        let properties =
            spec.at(self.schema, parent).map(|schema| spec.properties(schema)).unwrap_or_default();
        let is_declared =
            |name: &&str| properties.iter().any(|one| one.name == *name && !one.read_only);
        let (given, absent): (Vec<_>, Vec<_>) = LABELS
            .split(' ')
            .filter(is_declared)
            .partition(|name| self.value.pointer(&format!("{parent}/{name}")).is_some());
        let marked = given.iter().filter(|name| self.set(parent, name, Some(mark.into()))).count();
        marked > 0 || absent.iter().any(|name| self.set(parent, name, Some(mark.into())))
    }

    /// An example's address may be somebody's, or be how the server finds an existing customer.
    pub fn replace_addresses(&mut self, mark: &str) {
        each_text(&mut self.value, &mut |value| {
            let is_address = |text: &str| {
                !text.contains([' ', '/'])
                    && text.split_once('@').is_some_and(|(_, host)| host.contains('.'))
            };
            if value.as_str().is_some_and(is_address) {
                *value = format!("{mark}@example.com").into();
            }
        });
    }

    /// Moves a number by one. Down comes first, since it may be an amount of money.
    pub fn change_number(&mut self) -> bool {
        let members = self.value.as_object().into_iter().flatten();
        let numbers: Vec<_> = members
            .filter(|(name, value)| !is_reference(self.spec, name, value, true))
            .filter_map(|(name, value)| Some((name.clone(), value.as_i64()?)))
            .collect();
        numbers.iter().any(|(name, number)| {
            let near = [number.saturating_sub(1), number.saturating_add(1)];
            near.into_iter().any(|near| near > 0 && self.set("", name, Some(near.into())))
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ids_are_told_from_other_texts() {
        for id in [
            "ch_3MmlLr",
            "cus_NffrFeUfNV",
            "123e4567-e89b-42d3-a456-426614174000",
            "projects/7",
            "PROJ-123",
            "ord-1042",
            "CUST_001",
        ] {
            assert!(super::looks_like_id(id), "{id}");
        }
        for text in [
            "usd",
            "in_progress",
            "2030-01-31",
            "2030-01-31T12:00:00Z",
            "text/plain",
            "4242424242424242",
        ] {
            assert!(!super::looks_like_id(text), "{text}");
        }
    }
}
