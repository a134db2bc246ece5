//! Holds every reply in these tests to the document.

use std::sync::LazyLock;

use serde_json::Value;

use super::Reply;

static TREE: LazyLock<Value> =
    LazyLock::new(|| serde_saphyr::from_str(surefoot_sandbox::DOCUMENT).unwrap());

pub fn check(method: &str, path: &str, reply: &Reply) {
    if reply.headers.get("content-type").is_some_and(|it| it == "application/problem+json") {
        let declared = &TREE["x-surefoot"]["errors"]["codes"][reply.text("/code")];
        assert_eq!(declared["status"], reply.status);
        for member in ["status", "retryable", "fault"] {
            assert_eq!(reply.json[member], declared[member]);
        }
        assert_eq!(reply.text("/request_id"), reply.header("x-request-id"));
        assert!(fits(&TREE["components"]["schemas"]["Problem"], &reply.json), "{}", reply.json);
        return;
    }
    let Some(operation) = operation(method, path) else { return };
    for name in ["x-request-id", "x-region", "x-state-token", "ratelimit", "server-timing"] {
        reply.header(name);
    }
    let status = if reply.status == 206 { 200 } else { reply.status };
    let response = resolve(&operation["responses"][status.to_string()]);
    assert!(response.is_object(), "{method} {path} does not declare {status}");
    if let Some(content) = response["content"].get("application/json") {
        assert!(fits(&content["schema"], &reply.json), "{method} {path}: {}", reply.json);
    }
}

fn operation(method: &str, path: &str) -> Option<&'static Value> {
    let matches = |template: &str| {
        let mut pairs = template.split('/').zip(path.split('/'));
        template.matches('/').count() == path.matches('/').count()
            && pairs.all(|(expected, given)| expected == given || expected.starts_with('{'))
    };
    let mut items = TREE["paths"].as_object()?.iter().filter(|(template, _)| matches(template));
    items.find_map(|(_, item)| item.get(method.to_lowercase()))
}

fn resolve(value: &'static Value) -> &'static Value {
    value["$ref"].as_str().map_or(value, |target| TREE.pointer(&target[1..]).unwrap())
}

/// Stricter than JSON Schema: a field that the document does not mention is a misfit.
fn fits(schema: &'static Value, value: &Value) -> bool {
    let schema = resolve(schema);
    let list = |keyword| schema[keyword].as_array().into_iter().flatten();
    if schema["oneOf"].is_array() {
        return list("oneOf").filter(|choice| fits(choice, value)).count() == 1;
    }
    let allows = |name| schema["type"] == name || list("type").any(|it| *it == name);
    match value {
        Value::Null => allows("null"),
        Value::Bool(_) => allows("boolean"),
        Value::Number(number) => allows("integer") && number.is_i64(),
        Value::String(_) => {
            allows("string") && (schema["enum"].is_null() || list("enum").any(|it| it == value))
        }
        Value::Array(items) => allows("array") && items.iter().all(|it| fits(&schema["items"], it)),
        Value::Object(fields) => {
            allows("object")
                && list("required").all(|name| fields.contains_key(name.as_str().unwrap()))
                && fields.iter().all(|(name, field)| {
                    let declared = schema["properties"].get(name);
                    let declared = declared.unwrap_or(&schema["additionalProperties"]);
                    *declared == true || fits(declared, field)
                })
        }
    }
}
