use std::collections::HashSet;

use serde_json::{Value, json};
use surefoot_schema::{Direction, Recipe};

use crate::support::{check, named, with_schema};

#[test]
fn values_fit_whatever_the_seed() {
    let formats = "date date-time time duration email hostname ipv4 ipv6 uri uuid byte";
    let formats = formats.split(' ').map(|format| json!({"type": "string", "format": format}));
    let others = [
        json!({"type": "string", "pattern": "^AC[0-9a-fA-F]{32}$", "minLength": 34, "maxLength": 34}),
        json!({"type": "string", "pattern": r"^[\w-]+(\.[a-z]+)*@$", "minLength": 40}),
        json!({"type": "string", "pattern": "^(on|off)_", "minLength": 9, "maxLength": 9}),
        json!({"type": "string", "maxLength": 2}),
        json!({"type": "integer", "maximum": -7, "multipleOf": 5}),
        json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}),
        json!({"type": "number", "minimum": 0.1, "maximum": 0.35, "multipleOf": 0.1}),
        json!({"allOf": [{"type": "number", "minimum": 500}, {"type": "integer", "maximum": 501}]}),
        json!({"type": "array", "items": {"enum": [1, 2, 3]}, "minItems": 3, "uniqueItems": true}),
        json!({"type": "array", "items": {"type": "integer"}, "contains": {"const": 7}}),
        json!({"prefixItems": [{"type": "boolean"}, {"type": "string"}], "items": false}),
        json!({"type": "object", "minProperties": 2, "propertyNames": {"pattern": "^x-[0-9]+$"}}),
        json!({"properties": {"a": {}, "b": {}}, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}),
        json!({"properties": {"a": {}, "b": {}}, "required": ["a"], "dependentRequired": {"a": ["b"]}}),
        json!({"required": ["a"], "if": {"required": ["a"]}, "then": {"required": ["b"]}}),
        json!({"enum": ["a", "b"], "not": {"const": "a"}}),
    ];
    for schema in formats.chain(others) {
        let loaded = with_schema("3.1.0", schema.clone(), json!({}));
        for recipe in (0..8).flat_map(|seed| [Recipe::request(seed), Recipe::reply(seed)]) {
            let made = loaded.0.make(loaded.1, recipe);
            assert!(made.fits, "{schema}: {}", made.value);
            assert_eq!(check(&loaded, recipe.direction, made.value), [""; 0], "{schema}");
        }
    }
}

#[test]
fn a_seed_decides_the_value() {
    let schema = json!({"required": ["id"], "properties": {"id": {"type": "string"}}});
    let (spec, id) = with_schema("3.1.0", schema, json!({}));
    let make = |seed| spec.make(id, Recipe::request(seed)).value.to_string();
    assert_eq!(make(7), make(7));
    assert_eq!((0..100).map(make).collect::<HashSet<_>>().len(), 100);
}

#[test]
fn examples_are_used_where_they_fit_and_are_pointed_out() {
    let schema = json!({"properties": {
        "id": {"type": "string", "example": "cus_1"},
        "idle": {"type": "integer", "example": "soon"},
        "owner": {"required": ["name"], "examples": [{}, {"name": "Shop"}]},
    }});
    let (spec, id) = with_schema("3.1.0", schema, json!({}));
    let made = spec.make(id, Recipe::reply(1));
    assert_eq!(made.from_examples, ["/id", "/owner"]);
    assert_eq!(
        (&made.value["id"], &made.value["owner"]["name"]),
        (&json!("cus_1"), &json!("Shop"))
    );
    assert!(made.value["idle"].is_i64());
    assert!(made.is_from_example("/owner/name") && !made.is_from_example("/idle"));

    let fresh = spec.make(id, Recipe { examples: false, ..Recipe::reply(1) });
    assert!(fresh.from_examples.is_empty() && fresh.value["id"] != "cus_1");
}

#[test]
fn a_request_has_no_read_only_member_and_a_reply_no_write_only_one() {
    let schema = json!({
        "required": ["id", "password"],
        "properties": {"id": {"readOnly": true}, "password": {"writeOnly": true}, "note": {}},
        "example": {"id": 1, "password": "x"},
    });
    let (spec, id) = with_schema("3.0.3", schema, json!({}));
    let names = |recipe| {
        spec.make(id, recipe).value.as_object().unwrap().keys().cloned().collect::<Vec<_>>()
    };
    assert_eq!(names(Recipe::request(1)), ["password"]);
    assert_eq!(names(Recipe::reply(1)), ["id", "note"]);
}

#[test]
fn cycles_end_and_a_schema_with_no_value_says_so() {
    let schemas = json!({
        "Node": {"required": ["children", "parent", "next"], "properties": {
            "children": {"type": "array", "items": named("Node")},
            "parent": {"anyOf": [named("Node"), {"type": "null"}]},
            "next": {"oneOf": [named("Node"), {"type": "string"}]},
            "twin": named("Node"),
        }},
        "Endless": {
            "type": "object",
            "required": ["a", "b"],
            "properties": {"a": named("Endless"), "b": named("Endless")},
        },
    });
    let (spec, id) = with_schema("3.1.0", named("Node"), schemas.clone());
    assert!(spec.make(id, Recipe::reply(1)).fits);
    let (spec, id) = with_schema("3.1.0", named("Endless"), schemas);
    assert!(!spec.make(id, Recipe::reply(1)).fits);
}

#[test]
fn each_subtype_is_made_with_its_own_tag() {
    let kind = |member: &str| json!({"allOf": [named("Method"), {"required": [member]}]});
    let schemas = json!({
        "Method": {
            "properties": {"type": {"type": "string"}},
            "discriminator": {"propertyName": "type", "mapping": {"card": "Card"}},
        },
        "Card": kind("number"),
        "Bank": kind("iban"),
    });
    let (spec, id) = with_schema("3.0.3", named("Method"), schemas);
    let made = (0..16).map(|seed| spec.make(id, Recipe::reply(seed)).value);
    let seen: HashSet<_> = made.map(|it| (it["type"].to_string(), it["iban"].is_null())).collect();
    assert_eq!(seen, [(r#""card""#.to_owned(), true), (r#""Bank""#.to_owned(), false)].into());
}

#[test]
fn a_merge_keeps_only_the_changes_that_fit() {
    let line = json!({"required": ["id"], "properties": {"id": {}, "count": {"type": "integer"}}});
    let schema = json!({"properties": {
        "name": {"type": "string"},
        "owner": {"type": "object"},
        "password": {"writeOnly": true},
        "labels": {"additionalProperties": {"type": "string"}},
        "lines": {"items": line},
    }});
    let (spec, id) = with_schema("3.1.0", schema, json!({}));
    let mut value: Value = json!({"name": "old", "owner": {}, "lines": [{"id": 1}]});
    let wanted = json!({
        "name": "new", "owner": "usr_1", "password": "x", "unknown": 1,
        "labels": {"a": "b"}, "lines": [{"count": 2}, {"count": 3}],
    });
    spec.merge(id, Direction::Reply, &mut value, &wanted);
    let lines = json!([{"id": 1, "count": 2}, {"id": 1, "count": 3}]);
    assert_eq!(value, json!({"name": "new", "owner": {}, "labels": {"a": "b"}, "lines": lines}));
}

#[test]
fn a_schema_is_known_through_its_wrappers() {
    let schemas = json!({"Thing": {"required": ["id"], "properties": {"id": {"readOnly": true}}}});
    let page = json!({"properties": {
        "data": {"type": "array", "items": named("Thing")},
        "last": {"anyOf": [{"allOf": [named("Thing")]}, {"type": "null"}]},
    }});
    let (spec, id) = with_schema("3.1.0", page, schemas);
    let [item, last] = ["/data/0", "/last"].map(|pointer| spec.at(id, pointer).unwrap());
    assert_eq!((spec.resolve(item), spec.name(last)), (spec.resolve(last), Some("Thing")));
    let id_member = spec.properties(item)[0];
    assert!(id_member.name == "id" && id_member.required && id_member.read_only);
    assert_eq!(spec.at(id, "/data/0/other"), None);
}
