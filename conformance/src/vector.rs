//! Decoding vectors: a reply, and what every language must read from it. Each becomes a case.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::case::{Case, Content, Range};
use crate::protocol::Feature;

/// `decoding.yaml`, whose first lines explain the members.
#[derive(Deserialize)]
pub(crate) struct Vectors(BTreeMap<String, Vec<Vector>>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Vector {
    name: String,
    operation: Option<String>,
    status: Option<u16>,
    #[serde(rename = "type")]
    media_type: Option<String>,
    input: Content,
    strict: bool,
    variants: Map<String, Value>,
    values: Map<String, Value>,
    misfits: Vec<String>,
    misfit_count: Option<Range>,
    rounded: Vec<String>,
    written: Option<String>,
    refused: bool,
    refused_with: Option<Feature>,
}

impl Vectors {
    pub fn into_cases(self) -> Result<Vec<Case>, String> {
        let mut cases = Vec::new();
        for (requirement, vectors) in self.0 {
            for vector in vectors {
                let case = serde_json::from_value(vector.case(&requirement));
                cases.push(case.map_err(|error| format!("vector `{}`: {error}", vector.name))?);
            }
        }
        Ok(cases)
    }
}

impl Vector {
    fn case(&self, requirement: &str) -> Value {
        let operation = self.operation.as_deref().unwrap_or("samples.get");
        let writes = operation == "samples.create";
        let method = if writes { "POST" } else { "GET" };
        let route = format!("{method} /{}", operation.replace('.', "/"));
        let reply = json!({
            "status": self.status,
            "headers": { "Content-Type": self.media_type.as_deref().unwrap_or("application/json") },
            "content": self.input,
        });

        let input = String::from_utf8_lossy(&self.input.bytes()).into_owned();
        let written = json!({ "$json": self.written.clone().unwrap_or(input) });
        let typed = json!({ "written": written, "values": self.values, "variants": self.variants });
        // Without models, dates and bytes stay text, so only what is written back shows them.
        let mut plain = self.values.clone();
        plain.retain(|name, _| !["at", "day", "blob"].contains(&name.as_str()));
        let untyped = json!({ "written": written, "values": plain });
        let mut refusal = json!({ "error": { "kind": "decode" } });
        if writes {
            refusal["error"]["outcome"] = "applied".into();
        }
        // A driver that lacks both features is held to `models`, which comes first in `Feature`.
        let (expect, lacking) = match self.refused_with {
            _ if self.refused => (refusal, json!({})),
            Some(Feature::Models) => (refusal, json!({ "models": untyped })),
            Some(feature) => (refusal, json!({ "models": untyped, feature.to_string(): typed })),
            None => (typed, json!({ "models": untyped })),
        };

        json!({
            "name": self.name,
            "checks": [requirement],
            "client": { "strict": self.strict.then_some(true) },
            "routes": { route: { "replies": [reply] } },
            "steps": [{ "do": "decode", "operation": operation, "expect": expect, "lacking": lacking }],
            "events": self.events(),
        })
    }

    fn events(&self) -> Vec<Value> {
        if self.refused || self.refused_with.is_some() {
            return Vec::new();
        }
        let at = |path: &String, needs: Option<Feature>| {
            let pattern = json!({ "type": "misfit", "path": path });
            json!({ "match": pattern, "count": 1, "needs": needs })
        };
        let listed = Range::Exactly(self.misfits.len() + self.rounded.len());
        let total = self.misfit_count.unwrap_or(listed);
        let any = json!({ "type": "misfit" });
        let mut events = vec![
            json!({ "match": any, "count": total, "needs": Feature::Models }),
            // A language that checks no types still must not report more than is wrong.
            json!({ "match": any, "count": { "max": total.max() } }),
        ];
        events.extend(self.misfits.iter().map(|path| at(path, Some(Feature::Models))));
        events.extend(self.rounded.iter().map(|path| at(path, None)));
        events
    }
}
