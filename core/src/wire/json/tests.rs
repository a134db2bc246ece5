use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::seeded;

fn pointer(text: &str) -> Pointer {
    Pointer::try_from(text.to_owned()).unwrap()
}

fn set_text(json: &str, at: &str, value: &str) -> Result<String, Invalid> {
    set(json.as_bytes(), &pointer(at), value).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn values_are_read_as_written() {
    let json = br#"{"a/b":[0,{"n":12345678901234567890.10}],"\u0073":"x\n","t":true,"z":null}"#;
    assert_eq!(text_at(json, &pointer("/a~1b/1/n")).unwrap(), "12345678901234567890.10");
    assert_eq!(text_at(json, &pointer("/s")).unwrap(), "x\n");
    assert_eq!(bool_at(json, &pointer("/t")), Some(true));
    assert_eq!(number_at(json, &pointer("/a~1b/0")), Some(0.0));
    assert_eq!(text_at(json, &pointer("/t")), None);
    for absent in ["/z", "/z/a", "/a~1b/2", "/a~1b/01", "/a~1b/+1", "/s/0"] {
        assert!(at(json, &pointer(absent)).is_none(), "{absent}");
    }
}

#[test]
fn nothing_is_read_from_broken_json() {
    assert!(at(br#"{"a":1,"b":"#, &pointer("/a")).is_none());
}

#[test]
fn setting_leaves_other_bytes_alone() {
    assert_eq!(set_text("{ \"n\": 1.10 }\n", "/k", "2").unwrap(), "{ \"n\": 1.10,\"k\":2 }\n");
    assert_eq!(set_text(" { } ", "/a/b", "2").unwrap(), r#" {"a":{"b":2} } "#);
    assert_eq!(set_text(r#"{"a":null}"#, "/a/b", "2").unwrap(), r#"{"a":{"b":2}}"#);
    assert_eq!(set_text(r#"{"a":1,"a":1}"#, "/a", "2").unwrap(), r#"{"a":1,"a":2}"#);
}

#[test]
fn a_refusal_gives_the_place_and_no_value() {
    let error = set_text(r#"{"a":"secret"}"#, "/a/b", "2").unwrap_err().0;
    assert!(error.contains("make `a` an object") && !error.contains("secret"), "{error}");
    assert!(set_text("{\n,", "/a", "2").unwrap_err().0.contains("line 2"));
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        ".{0,4}".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("[a0/\"]", inner, 0..4).prop_map(|map| json!(map)),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn reading_and_setting_agree_with_a_full_parse(
        mut value in values(),
        names in prop::collection::vec("[a0/\"]", 0..3),
    ) {
        let (json, pointer) = (serde_json::to_vec_pretty(&value).unwrap(), Pointer::to(names));
        let read = at(&json, &pointer).map(|raw| serde_json::from_str::<Value>(raw.get()).unwrap());
        prop_assert_eq!(read.as_ref(), value.pointer(pointer.as_str()).filter(|v| !v.is_null()));

        let changed = set(&json, &pointer, "\"new\"").map(|json| serde_json::from_slice::<Value>(&json).unwrap());
        if let Some(place) = value.pointer_mut(pointer.as_str()) {
            *place = json!("new");
            prop_assert_eq!(changed, Ok(value));
        } else if let Ok(changed) = changed {
            prop_assert_eq!(changed.pointer(pointer.as_str()), Some(&json!("new")));
        }
    }
}
