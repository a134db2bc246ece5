//! Makes and changes values in ways that keep them within their schemas.

use serde_json::{Map, Value, json};
use surefoot_contract::Pointer;
use surefoot_sandbox::server::{put, take};
use surefoot_schema::{Direction, Kind, Property, Recipe, SchemaId, Spec};

use crate::plan::Shape;

/// A name with its words run together, so that `pageSize` and `page_size` are one.
pub fn word(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn is_among(words: &str, name: &str) -> bool {
    let name = word(name);
    words.split(' ').any(|known| known == name)
}

/// As it stands in a path or a header.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// A seed for one thing, which is the same on every platform and in every run.
pub fn seed_for(seed: u64, name: &str) -> u64 {
    let digest = ring::digest::digest(&ring::digest::SHA256, format!("{seed} {name}").as_bytes());
    digest.as_ref()[..8].iter().fold(0, |all, byte| all << 8 | u64::from(*byte))
}

/// What the handlers do with the schemas of replies.
pub trait Replies {
    fn spec(&self) -> &Spec;

    fn allows(&self, schema: SchemaId, value: &Value) -> bool {
        self.spec().check(schema, Direction::Reply, value).is_empty()
    }

    /// An example if one fits, or else a value that is made from the schema.
    fn invent(&self, shape: &Shape, recipe: Recipe) -> Value {
        let mut examples = shape.examples.iter().filter(|_| recipe.examples);
        let example = examples.find(|example| self.allows(shape.schema, example)).cloned();
        example.unwrap_or_else(|| self.spec().make(shape.schema, recipe).value)
    }

    /// Writes what is known over a value, as far as its schema has room. Names may differ in case.
    fn tell(&self, schema: SchemaId, value: &mut Value, facts: &Value) {
        if !facts.is_null() && *facts != json!({}) {
            self.spec().merge(schema, Direction::Reply, value, &self.adapt(schema, facts));
        }
    }

    /// The same for one place.
    fn tell_at(&self, schema: SchemaId, value: &mut Value, at: &Pointer, fact: Value) {
        let mut facts = Value::Null;
        put(&mut facts, at, fact);
        self.tell(schema, value, &facts);
    }

    /// A value with the schema's own names, and with numbers or their digits as it has them.
    fn adapt(&self, schema: SchemaId, value: &Value) -> Value {
        let spec = self.spec();
        let only = |kind, other| {
            let kinds = spec.kinds(schema);
            kinds.contains(&kind) && !kinds.contains(&other)
        };
        match value {
            Value::Object(members) => {
                let declared = spec.properties(schema);
                let adapted = members.iter().map(|(name, member)| match named(&declared, name) {
                    Some(it) if it.name == name || !members.contains_key(it.name) => {
                        (it.name.to_owned(), self.adapt(it.schema, member))
                    }
                    _ => (name.clone(), member.clone()),
                });
                adapted.collect()
            }
            Value::String(digits) if only(Kind::Integer, Kind::String) => {
                digits.parse::<i64>().map_or_else(|_| value.clone(), Value::from)
            }
            Value::Number(number) if only(Kind::String, Kind::Integer) => {
                let is_kept = spec.kinds(schema).contains(&Kind::Number);
                if is_kept { value.clone() } else { number.to_string().into() }
            }
            _ => value.clone(),
        }
    }

    /// Sets one place if the value fits there. Unlike `tell`, it does not check the rest.
    fn set(&self, schema: SchemaId, value: &mut Value, at: &Pointer, fact: Value) -> bool {
        let own = self.spec().at(schema, at.as_str()).unwrap_or(SchemaId::ANYTHING);
        let fact = self.adapt(own, &fact);
        self.allows(own, &fact).then(|| put(value, at, fact)).is_some()
    }

    /// Makes a place null or absent, if the schema allows either.
    fn clear(&self, schema: SchemaId, value: &mut Value, at: &Pointer) -> bool {
        let spec = self.spec();
        let (Some((parent, _)), Some(name)) = (at.as_str().rsplit_once('/'), at.segments().last())
        else {
            return false;
        };
        let members = spec.at(schema, parent).map(|it| spec.properties(it)).unwrap_or_default();
        match members.iter().find(|member| member.name == name) {
            Some(member) if spec.kinds(member.schema).contains(&Kind::Null) => {
                value.pointer(parent).is_none_or(Value::is_null)
                    || self.set(schema, value, at, Value::Null)
            }
            Some(member) if member.required => false,
            _ => {
                take(value, at);
                true
            }
        }
    }

    /// The values that an `enum` lists.
    fn choices(&self, schema: SchemaId) -> Vec<&str> {
        let spec = self.spec();
        let own = &spec[spec.resolve(schema)];
        let branches = own.branches().map(|branch| &spec[spec.resolve(branch)]);
        let values = [own].into_iter().chain(branches).flat_map(|schema| &schema.values);
        values.filter_map(Value::as_str).collect()
    }

    /// Adds the required members that an object lacks.
    fn complete(&self, schema: SchemaId, value: &mut Value, seed: u64) {
        let made =
            self.spec().make(schema, Recipe { optional: false, ..Recipe::reply(seed) }).value;
        let Value::Object(members) = value else { return };
        for member in self.spec().properties(schema).iter().filter(|member| member.required) {
            if let Some(made) = made.get(member.name) {
                members.entry(member.name).or_insert_with(|| made.clone());
            }
        }
    }

    /// Makes an object depart from its schema, in a member that the contract does not rely on.
    fn spoil(&self, schema: SchemaId, value: &mut Value, relied_on: &[String]) {
        const USUAL: &str = "id code status state settled succeeded result error retryable fault \
            requestid params";
        let mut members = self.spec().properties(schema);
        members.retain(|it| !relied_on.iter().any(|name| name == it.name));
        members.sort_by_key(|it| (is_among(USUAL, it.name), !it.required));
        let spoilt = members.iter().flat_map(|member| {
            [None, Some(json!([[]])), Some(json!(0.5))].map(|wrong| {
                let mut object = value.as_object().cloned().unwrap_or_else(Map::new);
                match wrong {
                    Some(wrong) => object.insert(member.name.into(), wrong),
                    None => object.remove(member.name),
                };
                Value::from(object)
            })
        });
        let found = spoilt.chain([json!(0.5), json!([])]).find(|it| !self.allows(schema, it));
        if let Some(found) = found {
            *value = found;
        }
    }
}

impl Replies for Spec {
    fn spec(&self) -> &Spec {
        self
    }
}

/// The member with this name, or else with the same words.
pub fn named<'a, 'p>(members: &'a [Property<'p>], name: &str) -> Option<&'a Property<'p>> {
    members.iter().find(|member| member.name == name).or_else(|| {
        let wanted = word(name);
        members.iter().find(|member| word(member.name) == wanted)
    })
}

/// The first choice that has one of these words in it, the earlier words first.
pub fn closest<'c>(choices: &[&'c str], words: &str) -> Option<&'c str> {
    let with =
        |wanted| choices.iter().filter(|it| word(it).contains(wanted)).min_by_key(|it| it.len());
    words.split(' ').find_map(with).copied()
}
