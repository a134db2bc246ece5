use serde_json::json;
use surefoot_schema::Direction::{Reply, Request};

use crate::support::{check, document, headers, load_files, named, said, with_paths, with_schema};

const FITS: [&str; 0] = [];

#[test]
fn each_keyword_refuses_with_its_reason_and_accepts_what_fits() {
    #[rustfmt::skip]
    let cases = [
        (json!({"type": "integer"}), json!(1), json!("1"), "is a string, and must be an integer"),
        (json!({"enum": ["a", "b"]}), json!("b"), json!("c"), r#"must be one of "a", "b""#),
        (json!({"const": 3}), json!(3), json!(4), "must be 3"),
        (json!({"type": "string", "enum": [1]}), json!("1"), json!("2"), r#"must be "1""#),
        (json!({"minimum": 1, "exclusiveMinimum": true}), json!(2), json!(1), "must be more than 1"),
        (json!({"exclusiveMaximum": 5}), json!(4), json!(5), "must be less than 5"),
        (json!({"multipleOf": 0.01}), json!(0.07), json!(0.075), "must be a multiple of 0.01"),
        (json!({"format": "int32"}), json!(7), json!(1u64 << 31), "must have the format `int32`"),
        (json!({"format": "date"}), json!("2030-02-28"), json!("2030-02-30"), "must have the format `date`"),
        (json!({"maxLength": 2}), json!("éé"), json!("abc"), "must have a length of at most 2"),
        (json!({"pattern": r"^(?!x)\d{2}$"}), json!("12"), json!("١٢"), "must match `^[0-9]{2}$`"),
        (json!({"uniqueItems": true}), json!([1, 2]), json!([1, 1]), "has equal items at 0 and 1"),
        (json!({"prefixItems": [{}], "items": false}), json!([1]), json!([1, 2]), "has too many items"),
        (json!({"dependentRequired": {"a": ["b"]}}), json!({}), json!({"a": 1}), "at `/b` is required"),
        (json!({"additionalProperties": false}), json!({}), json!({"a/b": 1}), "at `/a~1b` is not a declared member"),
        (json!({"if": {"required": ["a"]}, "then": {"required": ["b"]}}), json!({}), json!({"a": 1}), "at `/b` is required"),
        (json!({"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false}), json!({"a": 1}), json!({"b": 1}), "at `/b` must not be sent"),
        (json!({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}), json!({"a": 1}), json!({"a": 1, "b": 1}), "fits more than one branch of `oneOf`"),
        (json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), json!(null), json!(true), "is a boolean, and must be a string or null"),
    ];
    for (schema, good, bad, reason) in cases {
        let schema = with_schema("3.1.0", schema, json!({}));
        assert_eq!(check(&schema, Reply, good), FITS, "{reason}");
        assert_eq!(check(&schema, Reply, bad), [format!("the body {reason}")]);
    }
}

#[test]
fn nullable_admits_null_beside_an_enum_and_a_reference() {
    let properties = json!({
        "plain": named("Size"),
        "listed": {"type": "string", "enum": ["a"], "nullable": true},
        "wrapped": {"allOf": [named("Size")], "nullable": true},
    });
    let schema = with_schema(
        "3.0.3",
        json!({"properties": properties}),
        json!({"Size": {"type": "integer"}}),
    );
    assert_eq!(
        check(&schema, Reply, json!({"plain": null, "listed": null, "wrapped": null})),
        ["the body at `/plain` is null, and must be an integer"]
    );
    assert_eq!(check(&schema, Reply, json!({"listed": "b", "wrapped": "1"})).len(), 2);
}

#[test]
fn a_constraint_beside_a_reference_binds_from_openapi_3_1() {
    let misfits = |version| {
        let schema = json!({"$ref": "#/components/schemas/Size", "maximum": 1});
        check(&with_schema(version, schema, json!({"Size": {"type": "integer"}})), Reply, json!(2))
    };
    assert_eq!(misfits("3.0.3"), FITS);
    assert_eq!(misfits("3.1.0"), ["the body must be at most 1"]);
}

#[test]
fn read_only_and_write_only_members_go_one_way() {
    let user = json!({"properties": {"id": {"readOnly": true}, "password": {"writeOnly": true}}});
    let schema = json!({"allOf": [named("User"), {"required": ["id", "password"]}]});
    let schema = with_schema("3.0.3", schema, json!({"User": user}));
    assert_eq!(check(&schema, Request, json!({})), ["the body at `/password` is required"]);
    assert_eq!(check(&schema, Request, json!({"id": 1, "password": "x"})), FITS);
    assert_eq!(
        check(&schema, Reply, json!({"password": "hunter2"})),
        ["the body at `/id` is required", "the body at `/password` must not be sent"]
    );
}

#[test]
fn a_misfit_in_a_union_is_that_of_the_branch_which_the_tag_names() {
    let kind = |member: &str| json!({"allOf": [named("Method")], "required": [member]});
    let mapping = json!({"card": "#/components/schemas/Card", "bank": "Bank"});
    let schemas = json!({
        "Method": {
            "oneOf": [named("Card"), named("Bank")],
            "discriminator": {"propertyName": "type", "mapping": mapping},
        },
        "Card": kind("number"),
        "Bank": kind("iban"),
    });
    let schema = with_schema("3.0.3", named("Method"), schemas);
    assert_eq!(check(&schema, Reply, json!({"type": "bank", "iban": 1, "number": 1})), FITS);
    let misfits = schema.0.check(schema.1, Reply, &json!({"type": "bank", "number": 1}));
    assert_eq!(misfits[0].schema.as_deref(), Some("Bank"));
    assert_eq!(said(misfits), ["the body at `/iban` is required"]);
}

#[test]
fn a_value_at_the_limit_of_nesting_is_judged() {
    let tree = json!({"anyOf": [{"type": "array", "items": named("Tree")}, {"type": "integer"}]});
    let schema = with_schema("3.1.0", named("Tree"), json!({"Tree": tree}));
    let misfits = check(&schema, Reply, (0..127).fold(json!("leaf"), |inner, _| json!([inner])));
    assert!(misfits[0].contains(&"/0".repeat(127)), "{misfits:?}");
}

#[test]
fn references_reach_other_files_and_overlays_apply() {
    let content = json!({"application/json": {"schema": {"$ref": "thing.json#/Thing"}}});
    let paths = json!({"/things": {"get": {"responses": {"200": {"content": content}}}}});
    let thing = json!({"Thing": {"items": {"$ref": "#/Part"}}, "Part": {"type": "integer"}});
    let action = json!({"target": "$..schema", "update": {"minItems": 2}});
    let overlay = json!({"overlay": "1.0.0", "info": {}, "actions": [action]});
    let api = document("3.1.0", paths, json!({}));
    let spec = load_files(&[("api.json", api), ("thing.json", thing), ("overlay.json", overlay)]);
    let json = headers(&[("content-type", "application/json")]);
    assert_eq!(
        said(spec.check_reply(&spec.endpoints()[0], 200, &json, br#"["a"]"#)),
        [
            "the body needs 2 or more items, and has 1",
            "the body at `/0` is a string, and must be an integer"
        ]
    );
}

#[test]
fn a_reply_is_checked_by_its_status_headers_and_media_type() {
    let json = |schema| json!({"application/json": {"schema": schema}});
    let spec = with_paths(json!({"/things": {"get": {"responses": {
        "200": {
            "headers": {"X-Left": {"required": true, "schema": {"type": "integer"}}},
            "content": json(json!({"type": "array"})),
        },
        "4XX": {"content": json(json!({"required": ["code"]}))},
    }}}}));
    let check = |status, media_type, left, body: &str| {
        let headers = headers(&[("content-type", media_type), (left, "5")]);
        said(spec.check_reply(&spec.endpoints()[0], status, &headers, body.as_bytes()))
    };
    let json = "application/json; charset=utf-8";
    assert_eq!(check(200, json, "x-left", "[]"), FITS);
    assert_eq!(check(200, json, "x-other", "[]"), ["the header `X-Left` is required"]);
    assert_eq!(check(200, json, "x-left", ""), ["the body is empty"]);
    assert_eq!(
        check(200, "text/html", "x-left", "[]"),
        ["the media type must be `application/json`"]
    );
    assert_eq!(
        check(404, "application/problem+json", "x-left", "{}"),
        ["the body at `/code` is required"]
    );
    assert_eq!(check(500, json, "x-left", "{}"), ["the status is 500, which is not declared"]);
}
