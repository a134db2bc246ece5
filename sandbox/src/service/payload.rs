//! A request as its handler gets it, and as its key and the archive remember it.

use serde_json::{Map, Value, json};
use surefoot_contract::Pointer;
use tempfile::TempPath;
use tokio::sync::OwnedSemaphorePermit;

use crate::api::Operation;
use crate::signing::sha256;

const REDACTED: &str = "[redacted]";

/// A request that fits the document.
#[derive(Default)]
pub struct Payload {
    /// Whatever besides the body tells one request from another.
    pub parameters: Map<String, Value>,
    /// The names of the parameters that must not be archived.
    pub secrets: Vec<String>,
    /// Null if there is none.
    pub body: Value,
    /// The bytes of its file.
    pub upload: Option<TempPath>,
    /// The work that it is expected to take.
    pub estimate: u64,
    /// Its URL as the client wrote it, for handlers that give links.
    pub url: String,
    /// Its `Accept`, for handlers that have a choice of reply.
    pub accept: String,
    /// Its share of any limit on the memory that requests hold.
    pub reservation: Option<OwnedSemaphorePermit>,
}

impl Payload {
    /// The parameters and the body's members as one object, if that loses nothing.
    pub(crate) fn flatten(mut parameters: Map<String, Value>, body: Value) -> Value {
        match body {
            Value::Null => {}
            Value::Object(body) if !body.keys().any(|name| parameters.contains_key(name)) => {
                parameters.extend(body);
            }
            body => return json!({ "parameters": parameters, "body": body }),
        }
        parameters.into()
    }

    pub(crate) fn redacted(&self, operation: &Operation) -> Value {
        let (mut parameters, mut body) = (self.parameters.clone(), self.body.clone());
        for (_, value) in parameters.iter_mut().filter(|(name, _)| self.secrets.contains(name)) {
            *value = REDACTED.into();
        }
        for pointer in &operation.sensitive {
            redact(&mut body, &pointer.segments().collect::<Vec<_>>());
        }
        Self::flatten(parameters, body)
    }

    /// SHA-256 over the operation, the tenant and the payload with sorted keys, each on a line.
    pub(crate) fn fingerprint(&self, operation: &str, tenant: &str) -> String {
        let mut canonical = Self::flatten(self.parameters.clone(), self.body.clone());
        canonical.sort_all_objects();
        hex::encode(sha256(format!("{operation}\n{tenant}\n{canonical}\n").as_bytes()))
    }
}

fn redact(value: &mut Value, steps: &[String]) {
    let Some((step, rest)) = steps.split_first() else {
        *value = REDACTED.into();
        return;
    };
    if step == Pointer::ANY_DEPTH {
        redact(value, rest);
    }
    let children: Vec<(String, &mut Value)> = match value {
        Value::Object(members) => members.iter_mut().map(|(name, it)| (name.clone(), it)).collect(),
        Value::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        _ => return,
    };
    for (name, child) in children {
        if step == Pointer::ANY_DEPTH {
            redact(child, steps);
        } else if step == Pointer::ANY || *step == name {
            redact(child, rest);
        }
    }
}

/// Sets the value at a pointer, and makes the objects that lead to it.
pub fn put(root: &mut Value, pointer: &Pointer, value: Value) {
    let place = pointer.segments().fold(root, |parent, name| match name.parse::<usize>() {
        Ok(index) if parent.get(index).is_some() => &mut parent[index],
        _ if parent.is_object() => &mut parent[name],
        _ => {
            *parent = json!({});
            &mut parent[name]
        }
    });
    *place = value;
}

/// Removes the value at a pointer. It is null if there was none.
pub fn take(root: &mut Value, pointer: &Pointer) -> Value {
    let (Some((parent, _)), Some(name)) =
        (pointer.as_str().rsplit_once('/'), pointer.segments().last())
    else {
        return root.take();
    };
    let parent = root.pointer_mut(parent).and_then(Value::as_object_mut);
    parent.and_then(|members| members.remove(&name)).unwrap_or_default()
}
