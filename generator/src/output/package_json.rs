//! Merges `package.json`, which both the generator and npm write.
//!
//! The manifest keeps what was generated last time. Whatever differs from that is the user's, and
//! stays until the generator itself changes the same value.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::ser::{PrettyFormatter, Serializer};

/// What release 0.1.0 wrote in every package. Its manifests kept only a digest.
const FIRST_RELEASE: &str = r##"{
    "type": "module",
    "engines": { "node": ">=20.19" },
    "exports": "./dist/index.js",
    "types": "./dist/index.d.ts",
    "files": ["dist", "runtime", "REFERENCE.md"],
    "sideEffects": ["./dist/index.js", "./dist/custom.js"],
    "scripts": { "prepare": "tsc" },
    "imports": { "#runtime": {
        "types": "./runtime/types/index.d.ts",
        "browser": "./runtime/browser.js",
        "node": "./runtime/node.js",
        "default": "./runtime/browser.js"
    } }
}"##;

/// JSON whose members keep their order, which has a meaning in `exports`. Equality ignores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Object(Object),
    List(Vec<Value>),
    Scalar(serde_json::Value),
}

pub(crate) type Object = IndexMap<String, Value>;

/// A `package.json` as it is on disk, and the changes that are made to it.
pub(super) struct Edited {
    found: Object,
    merged: Object,
    indent: String,
    /// Each begins in the middle of a sentence about the file.
    pub warnings: Vec<String>,
}

pub(crate) fn parse(text: &str) -> serde_json::Result<Object> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
}

impl Edited {
    pub fn new(text: &str) -> serde_json::Result<Self> {
        let found = parse(text)?;
        let line = text.lines().find(|line| line.trim_start().starts_with('"'));
        let indent = line.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);
        Ok(Self { merged: found.clone(), found, indent: indent.to_owned(), warnings: Vec::new() })
    }

    /// What release 0.1.0 must have generated. It kept the user's dependencies, so a digest that
    /// matches (`is_intact`) vouches only for the rest. Where nothing does, a value is the user's.
    pub fn first_release(&self, ours: &Object, is_intact: bool) -> Object {
        let fixed = parse(FIRST_RELEASE).unwrap_or_default();
        let generated = |(key, found): (&String, &Value)| {
            let value = match (ours.get(key), found) {
                (Some(Value::Object(ours)), Value::Object(found))
                    if key.ends_with("ependencies") =>
                {
                    let shared =
                        ours.clone().into_iter().filter(|(name, _)| found.contains_key(name));
                    // A bundle of that release depended on undici.
                    let undici = found.clone().into_iter().filter(|(name, _)| name == "undici");
                    let is_bundle = key == "dependencies" && self.found.contains_key("imports");
                    Value::Object(shared.chain(undici.filter(|_| is_bundle)).collect())
                }
                _ if is_intact => found.clone(),
                (ours, _) => fixed.get(key).or(ours)?.clone(),
            };
            Some((key.clone(), value))
        };
        self.found.iter().filter_map(generated).collect()
    }

    /// Makes the changes that lead from one generated file to the next.
    pub fn update(&mut self, before: &Object, after: &Object) {
        merge(&mut self.merged, before, after, "", &mut self.warnings);
    }

    /// The new text, if anything has changed.
    pub fn finish(&mut self, ours: &Object) -> Option<String> {
        // The code and the README have these too.
        for key in ["name", "version"] {
            if let Some((own, ours)) =
                self.merged.get(key).zip(ours.get(key)).filter(|(a, b)| a != b)
            {
                self.warnings.push(format!(
                    "has the {key} {}, but the rest of the SDK has {}; set `package.typescript.{key}`",
                    compact(own),
                    compact(ours)
                ));
            }
        }
        (self.merged != self.found).then(|| {
            let formatter = PrettyFormatter::with_indent(self.indent.as_bytes());
            let mut writer = Serializer::with_formatter(Vec::new(), formatter);
            self.merged.serialize(&mut writer).expect("JSON can be written to memory");
            String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
        })
    }
}

fn merge(
    own: &mut Object,
    before: &Object,
    after: &Object,
    path: &str,
    warnings: &mut Vec<String>,
) {
    own.retain(|key, value| after.contains_key(key) || before.get(key) != Some(value));
    let mut next = 0;
    for (key, new) in after {
        let old = before.get(key);
        match (own.get_mut(key), new) {
            _ if old == Some(new) => {}
            (None, _) => drop(own.shift_insert(next, key.clone(), new.clone())),
            (Some(value), _) if old == Some(value) || value == new => *value = new.clone(),
            (Some(Value::Object(value)), Value::Object(new)) => {
                let old = if let Some(Value::Object(old)) = old { old } else { &Object::new() };
                merge(value, old, new, &format!("{path}{key}."), warnings);
            }
            (Some(Value::List(items)), Value::List(new)) => {
                let old = if let Some(Value::List(old)) = old { old.as_slice() } else { &[] };
                items.retain(|item| new.contains(item) || !old.contains(item));
                let added = new.iter().filter(|item| !old.contains(item) && !items.contains(item));
                items.extend(added.cloned().collect::<Vec<_>>());
            }
            // The version of a tool is the user's choice.
            (Some(_), _) if path == "devDependencies." => {}
            (Some(value), _) => {
                let (was, is) = (compact(value), compact(new));
                warnings.push(format!(
                    "had {was} as its `{path}{key}`, which is now generated as {is}"
                ));
                *value = new.clone();
            }
        }
        next = own.get_index_of(key).map_or(next, |at| at + 1);
    }
    // An object that is no longer generated may hold some of the user's members too.
    for (key, old) in before.iter().filter(|(key, _)| !after.contains_key(*key)) {
        if let (Some(Value::Object(value)), Value::Object(old)) = (own.get_mut(key), old) {
            merge(value, old, &Object::new(), path, warnings);
        }
    }
}

fn compact(value: &Value) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
