//! Turns an object into the success that its operation declares.

use serde_json::Value;
use surefoot_contract::Pointer;
use surefoot_sandbox::server::{Content, Problem, put};
use surefoot_schema::{self as schema, Format, Recipe, Reply, SchemaId};

use super::Call;
use crate::errors::media_type;
use crate::plan::{Plan, Role};
use crate::request::LINK_PARAMETER;
use crate::values::{Replies, text};

/// What a download holds, unless something was uploaded or the document has an example.
const PLACEHOLDER: &str = "Made by surefoot mock.\n";

impl<'a> Call<'a, '_> {
    /// The body that `Accept` names, or else the best one.
    pub(super) fn choose(&self, contents: &'a [schema::Content]) -> Option<&'a schema::Content> {
        let whole =
            contents.iter().filter(|it| !matches!(it.format, Format::Events | Format::Lines));
        let accepted = whole.clone().find(|it| self.accepts(&it.media_type));
        let chosen = accepted.or(whole.clone().next()).or(contents.first());
        chosen.filter(|_| !matches!(self.context.status, 204 | 205 | 304))
    }

    /// A read whose only success is a redirect leads back to itself, and is answered there.
    pub(super) fn redirect(&mut self) {
        if self.operation.writes() || !matches!(self.context.status, 301..=303 | 307 | 308) {
            return;
        }
        if self.payload.parameters.contains_key(LINK_PARAMETER) {
            self.context.status = 200;
            self.context.headers.clear();
        } else {
            self.set_header("location", self.link(&"0".into()));
        }
    }

    fn accepts(&self, media_type: &str) -> bool {
        let essence = |name: &str| name.split(';').next().unwrap_or_default().trim().to_lowercase();
        self.payload.accept.split(',').any(|accepted| essence(accepted) == essence(media_type))
    }

    /// An object in the form that this operation gives it.
    pub(super) fn show(&self, id: &str, object: &Value) -> Value {
        let Some(shape) = &self.route.shape else { return object.clone() };
        let stored = self.collection.shape.as_ref().filter(|_| self.route.role != Role::Other);
        let is_same = |it: &_| self.spec.resolve(shape.schema) == self.spec.resolve(*it);
        if stored.map(|it| &it.schema).is_some_and(is_same) && !object.is_null() {
            return object.clone();
        }
        let seed = self.seed(id);
        // A listing's items would all be the same example.
        let recipe = Recipe { examples: self.route.role != Role::List, ..Recipe::reply(seed) };
        let mut value = self.spec.invent(shape, recipe);
        if self.operation.writes() {
            self.spec.tell(shape.schema, &mut value, self.sent());
        }
        self.spec.tell(shape.schema, &mut value, object);
        if let Some(stored) = stored {
            self.agree(shape.schema, &mut value, stored.schema, object);
        }
        if let Some(at) = self.route.id.as_ref().filter(|_| !id.is_empty()) {
            self.spec.tell_at(shape.schema, &mut value, at, id.into());
        }
        value
    }

    /// Takes out what was made up for members that the stored object has too, or could have.
    fn agree(&self, schema: SchemaId, value: &mut Value, stored: SchemaId, object: &Value) {
        let Some(mut members) = value.as_object().cloned() else { return };
        let known = self.spec.properties(stored);
        for member in self.spec.properties(schema).iter().filter(|it| !it.write_only) {
            match object.get(member.name) {
                Some(own) if self.spec.allows(member.schema, own) => {
                    members.insert(member.name.into(), own.clone());
                }
                None if !member.required && known.iter().any(|it| it.name == member.name) => {
                    members.remove(member.name);
                }
                _ => {}
            }
        }
        let agreed = members.into();
        if self.spec.allows(schema, &agreed) {
            *value = agreed;
        }
    }

    /// A whole reply that shows an object.
    pub(super) fn reply(&self, content: &schema::Content, id: &str, object: &Value) -> Value {
        let made = || self.spec.make_content(content, Recipe::reply(self.seed("reply"))).value;
        let Some(shape) = self.route.shape.as_ref().filter(|_| content.format == Format::Json)
        else {
            return made();
        };
        let mut reply = if shape.at.as_str().is_empty() { Value::Null } else { made() };
        put(&mut reply, &shape.at, self.show(id, object));
        reply
    }

    pub(super) fn spoil(&self, content: &schema::Content, reply: &mut Value) {
        let relied_on: Vec<_> = self.collection.id.iter().flat_map(Pointer::segments).collect();
        let inner = self
            .route
            .shape
            .as_ref()
            .and_then(|it| Some((it.schema, reply.pointer_mut(it.at.as_str())?)));
        match inner {
            Some((schema, object)) => self.spec.spoil(schema, object, &relied_on),
            None if self.route.role == Role::List => {}
            None => self.spec.spoil(content.schema, reply, &relied_on),
        }
    }

    pub(super) fn encode(
        mut self,
        content: &schema::Content,
        value: Value,
    ) -> Result<Content, Problem> {
        let is_typed = !self.spec.properties(content.schema).is_empty();
        let example = content.examples.iter().find_map(Value::as_str);
        let (otherwise, body) = match content.format {
            Format::Json => ("application/json", Content::Json(value)),
            Format::Any if is_typed && !self.operation.download => {
                ("application/json", Content::Json(value))
            }
            Format::Text if !self.operation.download => (
                "text/plain",
                Content::Text(example.or(value.as_str()).unwrap_or(PLACEHOLDER).into()),
            ),
            Format::Form => {
                let members = value.as_object().into_iter().flatten();
                let mut form = form_urlencoded::Serializer::new(String::new());
                (
                    "",
                    Content::Text(
                        form.extend_pairs(members.map(|(name, it)| (name, text(it)))).finish(),
                    ),
                )
            }
            _ => {
                let bytes =
                    self.uploaded()?.unwrap_or_else(|| example.unwrap_or(PLACEHOLDER).into());
                let otherwise = match content.media_type.split_once("/*") {
                    Some(("image", _)) => "image/png",
                    Some(("audio", _)) => "audio/mpeg",
                    Some(("video", _)) => "video/mp4",
                    Some(("text", _)) => "text/plain",
                    _ => "application/octet-stream",
                };
                (otherwise, Content::bytes(&bytes)?)
            }
        };
        self.set_header("content-type", media_type(content, otherwise));
        Ok(body)
    }
}

/// Values for the header fields that a reply must have. The contract's own then replace them.
pub fn required_headers(plan: &Plan, reply: Option<&Reply>, seed: u64) -> Vec<(String, String)> {
    let declared = reply.into_iter().flat_map(|reply| &reply.headers);
    let is_framing = |name: &str| {
        let name = name.to_lowercase();
        ["content-length", "content-type", "content-encoding", "transfer-encoding", "connection"]
            .contains(&&*name)
    };
    let required = declared.filter(|header| header.wire.required && !is_framing(&header.wire.name));
    let made = required.map(|header| {
        let value = match plan.spec.make_parameter(header, Recipe::reply(seed)).value {
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
            value => text(&value),
        };
        (header.wire.name.clone(), value)
    });
    made.collect()
}
