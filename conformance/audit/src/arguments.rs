//! What each request is sent with.

pub mod placeholders;
mod reads;
mod samples;
mod writes;

use std::collections::BTreeMap;

use serde_json::Value;
use surefoot::contract::Pointer;
use surefoot::{Body, Request};
use surefoot_generator::model::{BodyContent, Name, OperationId};

pub use self::reads::{for_read, for_read_at, with_unknown_id};
pub use self::writes::Series;
use crate::exchange::scalar;
use crate::identity::is_id_name;
use crate::operation::Operation;

/// The arguments of one request.
#[derive(Clone, Default)]
pub struct Arguments {
    /// By their index among the operation's parameters.
    pub parameters: BTreeMap<usize, Value>,
    /// For an upload, the file's content.
    pub body: Option<Value>,
    /// The members of the body's objects go in the opposite order.
    pub is_reversed: bool,
}

/// An object on the server.
#[derive(Clone)]
pub struct Object {
    /// The write that made it, or the listing that showed it.
    pub source: OperationId,
    /// The values in that operation's path.
    pub path: Vec<Option<Value>>,
    pub json: Value,
    pub id: Option<Value>,
}

impl Object {
    /// The first values of the path of `operation`, where that is about this object or beneath it.
    pub fn path_for(&self, operation: Operation<'_>) -> Option<Vec<Option<Value>>> {
        let source = Operation { id: self.source, ..operation };
        let (prefix, shape) = (source.shape(), operation.shape());
        let mut path = self.path.clone();
        let next = shape.strip_prefix(&prefix[..])?.first();
        if !prefix.last().is_some_and(|last| last.contains("{}")) {
            next.filter(|segment| segment.contains("{}"))?;
            let name = operation.parameters.get(path.len())?.wire.rsplit('.').next()?;
            let named = self.json.get(name).filter(|value| scalar(value).is_some());
            // `/issues/{index}` counts in another way, so the id 57 would be another's issue.
            let takes_id =
                is_id_name(name) || samples::is_singular_of(&Name::new(name), &source.noun());
            let is_number = |id: &Value| scalar(id).is_some_and(|text| text.parse::<u64>().is_ok());
            let id = self.id.as_ref().filter(|id| takes_id || !is_number(id));
            path.push(Some(named.or(id)?.clone()));
        }
        Some(path)
    }
}

impl Arguments {
    pub fn path(&self, operation: Operation<'_>) -> Vec<Option<Value>> {
        (0..operation.path_parameters()).map(|at| self.parameters.get(&at).cloned()).collect()
    }

    /// Fills the start of the path.
    pub fn set_path(&mut self, path: Vec<Option<Value>>) {
        let values = path.into_iter().enumerate();
        self.parameters.extend(values.filter_map(|(at, value)| Some((at, value?))));
    }

    pub fn onto(&self, operation: Operation<'_>, mut request: Request) -> Request {
        for (at, value) in &self.parameters {
            let parameter = &operation.parameters[*at];
            request =
                request.param_json(&parameter.wire, Some(parameter.location), value.to_string());
        }
        let Some((body, declared)) = self.body.as_ref().zip(operation.body.as_ref()) else {
            return request;
        };
        request.body(match declared.content {
            BodyContent::Value(_) if self.is_reversed => Body::json(reversed(body)),
            BodyContent::Value(_) => Body::json(body.to_string()),
            BodyContent::Multipart(_) => multipart(operation, body.clone()),
            BodyContent::Text | BodyContent::Binary => content(body),
        })
    }
}

fn content(value: &Value) -> Body {
    Body::bytes(scalar(value).unwrap_or_else(|| value.to_string()))
}

/// The text of a file's field is the file's content. Nothing is read from disk.
fn multipart(operation: Operation<'_>, mut fields: Value) -> Body {
    let declared = operation.descriptor().body.iter().flat_map(|body| &body.fields);
    let mut files = Vec::new();
    for (name, _) in declared.filter(|(_, field)| field.file) {
        let given = match fields.as_object_mut().and_then(|fields| fields.remove(name)) {
            Some(Value::Array(several)) => several,
            one => Vec::from_iter(one),
        };
        files.extend(
            given.iter().map(|one| (name.clone(), content(one).with_file_name("audit.txt"))),
        );
    }
    Body::multipart(fields.to_string(), files)
}

fn reversed(value: &Value) -> String {
    match value {
        Value::Object(members) => {
            let member = |(name, value): (&String, _)| {
                format!("{}: {}", Value::from(&**name), reversed(value))
            };
            format!("{{{}}}", members.iter().rev().map(member).collect::<Vec<_>>().join(", "))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(reversed).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Visits every string in a value.
fn each_text(value: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Object(members) => members.values_mut().for_each(|member| each_text(member, visit)),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, visit)),
        Value::String(_) => visit(value),
        _ => {}
    }
}

/// Puts a value at a pointer, with any objects that are missing on the way.
pub fn set(mut place: &mut Value, pointer: &Pointer, value: Value) {
    for name in pointer.segments() {
        if !place.is_object() {
            *place = Value::Object(Default::default());
        }
        place = &mut place[name];
    }
    *place = value;
}
