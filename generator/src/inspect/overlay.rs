//! The overlay that `surefoot inspect` suggests.

use std::fmt::Write;

use serde_json::{Value, json};
use surefoot_contract::{Kind, OrFalse, Paging};

use crate::Model;
use crate::model::Operation;

const READS: &str = "\
POSTs that look like reads. Uncomment each that changes nothing, and it will be retried.";
const WRITES: &str = "\
Unprotected writes: after a lost reply these end as `unknown`, and are not sent again.
Uncomment one only if the API's own documentation promises to honour that key; a server
that ignores it will run every retry. For a write that is harmless to repeat, put
`retry: safe`. To accept one as it is, put `retry: unprotected`.";
const LISTS: &str = "\
Lists whose paging was not recognised, so a call returns one page. Uncomment each right guess;
`paging: false` says that there is nothing to follow.";

/// Every action is a guess, and a wrong one repeats writes or loses items. So each is a comment.
pub fn suggest(model: &Model) -> Option<String> {
    let mut actions = String::new();
    let mut section = |heading: &str, declare: &dyn Fn(&Operation) -> Option<Value>| {
        let declared: Vec<_> = model
            .primary_operations()
            .filter_map(|operation| Some((operation, declare(operation)?)))
            .collect();
        if !declared.is_empty() {
            actions.extend(heading.lines().map(|line| format!("  ## {line}\n")));
        }
        for (operation, settings) in declared {
            let (target, name) =
                (flow(&json!(operation.advice.target)), &operation.descriptor.name);
            let _ = writeln!(
                actions,
                "  # - target: {target} # {name}\n  #   update: {{ x-surefoot: {} }}",
                flow(&settings)
            );
        }
    };
    section(READS, &|operation| {
        operation.advice.looks_like_read.then(|| json!({ "kind": Kind::Query }))
    });
    section(WRITES, &|operation| {
        let key = operation.advice.key.as_ref().filter(|_| !operation.advice.looks_like_read)?;
        Some(json!({ "idempotency": key }))
    });
    section(LISTS, &|operation| {
        let paging: &OrFalse<Paging> = operation.advice.paging.as_ref()?;
        Some(json!({ "paging": paging }))
    });
    let head =
        "overlay: 1.1.0\ninfo: { title: Declarations for Surefoot, version: 1.0.0 }\nactions:\n";
    (!actions.is_empty()).then(|| format!("{head}{actions}"))
}

/// A value on one line of YAML, with quotes only where they are needed.
pub fn flow(value: &Value) -> String {
    match value {
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(key, _)| (*key != "style", *key));
            let members: Vec<_> =
                members.into_iter().map(|(key, value)| format!("{key}: {}", flow(value))).collect();
            format!("{{ {} }}", members.join(", "))
        }
        Value::String(text) => {
            let begins_well = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/');
            let plain =
                begins_well && text.chars().all(|c| c.is_ascii_alphanumeric() || "/_-".contains(c));
            let is_keyword =
                ["null", "true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text));
            let escape = |c: char| {
                if c.is_control() { format!("\\u{:04X}", c as u32) } else { c.to_string() }
            };
            if plain && !is_keyword {
                text.clone()
            } else {
                value.to_string().chars().map(escape).collect()
            }
        }
        other => other.to_string(),
    }
}
