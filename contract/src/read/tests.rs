use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::de::DeserializeOwned;

use super::{FromJson, from_json};
use crate::{Api, Operation, SecurityScheme, Versioned};

/// Between them, these have every member of every type.
const API: &str = r#" { "f\u006frmat" : 2, "base_url": "https://a", "servers": ["b\n", "é"],
    "sensitive": ["s"], "security": { "k": { "name": "k", "type": "api-key", "in": "query" },
        "\"": { "type": "bearer", "token_url": "/t" } },
    "parameters": [{ "name": "p", "in": "path", "default": "d", "variable": "V",
        "everywhere": true }],
    "contract": { "profile": "standard", "state_tokens": "list",
        "idempotency": { "header": "K", "body": "/k", "quoted": true, "max_length": 30,
            "retention": "1day", "replay_marker": "R", "conflict": "key-reused",
            "scope": "credential", "overlap": false },
        "envelope": { "tenant": "T", "deadline": false }, "discovery": { "path": "/d", "at": "/a" },
        "errors": { "code": "/c", "message": "/m", "retryable": "/r", "retry_header": "H",
            "wait": "/w", "fault": "/f", "params": "/p", "request_id": "/i",
            "codes": { "x": { "role": "quota", "retryable": true, "fault": "client",
                "status": 429, "description": "d" } } },
        "pacing": { "scope": "tenant", "limit": "L", "remaining": "M", "reset": "S",
            "reset_unit": "date" },
        "test_mode": { "header": "F", "failures": { "a": "b" } } } } "#;

const OPERATION: &str = r#"{ "format": 2, "name": "a.b", "method": "POST", "path": "/a",
    "server": "/s", "kind": "long-running", "retry": "keyed", "idempotency": {},
    "parameters": [{ "name": "p", "in": "cookie", "required": true, "style": "deepObject",
        "explode": false, "allow_reserved": true, "allow_escapes": true, "structured": true,
        "fields": { "f": {} }, "also_in_body": "/p", "sensitive": true }],
    "body": { "media_type": "a/b", "encoding": "form", "required": true, "defaults": { "d": true },
        "fields": { "f": { "style": "json", "explode": true, "allow_reserved": true,
            "sent_as": "g", "media_type": "c/d", "file": true } },
        "read_only": [{ "omit": ["id"], "within": { "a": 10, "b": null }, "others": 0 }] },
    "accept": "e/f", "results": [303], "returns_nothing": true, "empty_reply": "refused",
    "download": true, "security": [{ "k": ["s"] }], "deadline": "5s", "sensitive": ["/n"],
    "deprecated": true,
    "paging": { "style": "page", "items": "/i", "request": { "query": "q" }, "next": "/n",
        "next_header": "N", "has_more": "/h", "done": "/d", "total": "/t", "pages": "/p",
        "first": 1, "cursor_only": true, "release": "/r", "resynchronise_from": "/f",
        "items_required": true,
        "backward": { "request": { "header": "B" }, "next": "/b", "next_header": "P",
            "has_more": "/m" },
        "inferred": { "number": "/u", "size": { "body": "/s" },
            "fallback": { "style": "link", "items": "" } } },
    "stream": { "format": "json-lines", "when": { "query": "w" }, "end": "E", "end_events": ["e"],
        "resume": true, "delivery": "exactly-once", "ordered": true },
    "long_running": { "wait": null, "cancel": null,
        "poll": { "id_parameter": "id", "operation": { "format": 2, "name": "a.c",
            "method": "GET", "path": "/c", "kind": "query", "retry": "safe" } },
        "lifecycle": { "id": "/i", "url_header": "U", "state": "/s", "settled": "/e",
            "succeeded": "/u", "progress": "/p", "result": "/r", "error": "/o", "initial": "a",
            "states": { "a": { "to": ["b"], "terminal": true, "succeeded": true,
                "retryable": true } } } },
    "batch": { "items": "/i", "key": "/k", "results": "/r", "status": "/s", "value": "/v",
        "error": "/e", "replayed": "/p", "max_items": 100 } }"#;

/// The generator reads and writes these types with serde, so the two readers must agree.
fn assert_agrees<T: FromJson + DeserializeOwned + PartialEq + Debug>(whole: &str) {
    assert!(from_json::<T>(whole.as_bytes()).is_ok());
    let start = whole.char_indices().take(400);
    let cut = start.map(|(at, c)| [&whole[..at], &whole[at + c.len_utf8()..]].concat());
    let value = serde_json::from_str(whole).unwrap();
    let edited = edits(&value).into_iter().map(|value| value.to_string());
    let repeated = whole.replacen('{', r#"{"format":2,"#, 1);
    let others = [whole.into(), repeated, format!("{whole}{{}}"), "null".into()];
    for json in cut.chain(edited).chain(others) {
        let ours = from_json::<T>(json.as_bytes()).ok();
        assert_eq!(ours, serde_json::from_str(&json).ok(), "{json}");
    }
}

/// The value with one member left out, added or replaced, in each possible way.
fn edits(value: &serde_json::Value) -> Vec<serde_json::Value> {
    use serde_json::{Value, json};
    let mut all = vec![json!(null), json!(false), json!(-1), json!(1.5), json!(65536), json!("x")];
    match value {
        Value::Array(items) => all.extend(edits(&items[0]).into_iter().map(|item| json!([item]))),
        Value::Object(members) => {
            let mut change = |name: &str, new: Option<Value>| {
                let mut members = members.clone();
                members.remove(name);
                members.extend(new.map(|new| (name.to_owned(), new)));
                all.push(members.into());
            };
            change("stray", Some(json!(1)));
            for (name, member) in members {
                change(name, None);
                edits(member).into_iter().for_each(|new| change(name, Some(new)));
            }
        }
        _ => {}
    }
    all
}

#[test]
fn it_accepts_and_refuses_what_serde_json_does() {
    assert_agrees::<Api>(API);
    assert_agrees::<Operation>(OPERATION);
}

#[test]
fn a_misplaced_value_is_named_by_its_keys_and_not_quoted() {
    let json = br#"{"a":{"format":"s3cret"}}"#;
    let error = from_json::<BTreeMap<String, Operation>>(json).unwrap_err();
    assert_eq!(error.to_string(), "in `a`: in `format`: invalid type: text, expected u32");
}

#[test]
fn a_scheme_takes_only_its_own_members() {
    for json in [r#"{"type":"basic","name":"a"}"#, r#"{"type":"api-key","name":"a"}"#] {
        assert!(from_json::<SecurityScheme>(json.as_bytes()).is_err(), "{json}");
    }
}

#[test]
fn deep_nesting_is_skipped_or_refused_without_recursion() {
    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let deep = format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
        let under = |key: &str| format!(r#"{{"format":2,"{key}":{deep}}}"#).into_bytes();
        assert!(from_json::<Versioned>(&under("other")).is_ok());
        for key in ["base_url", "servers", "security", "contract"] {
            assert!(from_json::<Api>(&under(key)).is_err(), "{key}");
        }
    }
}
