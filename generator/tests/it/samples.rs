//! The arguments of example calls, and the smoke test that makes those calls.

use std::fs;

use serde_json::{Value, json};
use surefoot_generator::{Language, Model, Target, generate};

use crate::support::{accepted, load_files, operation};

fn model(paths: Value, smoke_test: bool) -> Model {
    let settings = json!({"package": {"name": "shop", "smoke_test": smoke_test}});
    let info = json!({"title": "Shop", "version": "1"});
    let document =
        json!({"openapi": "3.1.0", "info": info, "x-surefoot": settings, "paths": paths});
    accepted(load_files(document.to_string(), &[])).model
}

#[test]
fn a_sample_keeps_the_limits_of_its_schema() {
    let id = json!({"type": "string", "pattern": "^AC[0-9]{4}$", "example": "ACXXXX"});
    for (schema, sample) in [
        (id.clone(), json!("AC1111")),
        (json!({"type": "string", "minLength": 7}), json!("valuexx")),
        (json!({"type": "integer", "exclusiveMinimum": 7, "multipleOf": 5}), json!(10)),
        (json!({"type": "array", "items": id}), json!(["AC1111"])),
        (json!({"oneOf": [id, {"type": "string", "maxLength": 2}]}), json!("AC1111")),
        (json!({"oneOf": [id, {"type": "integer"}]}), json!("AC1111")),
        (
            json!({"type": "array", "items": {"type": "boolean"}, "minItems": 2}),
            json!([true, true]),
        ),
    ] {
        let schema = json!({"required": ["value"], "properties": {"value": schema}});
        let body = json!({"content": {"application/json": {"schema": schema}}});
        let model = model(json!({"/things": {"post": {"requestBody": body}}}), false);
        let made = operation(&model, "things.create").sample.body.as_ref().unwrap();
        assert_eq!(made.as_str(), json!({"value": sample}).to_string());
    }
}

#[test]
fn a_required_object_in_a_form_is_not_left_empty() {
    let features = json!({"properties": {"refunds": {"type": "boolean"}}});
    let schema = json!({"required": ["features"], "properties": {"features": features}});
    let body = json!({"content": {"application/x-www-form-urlencoded": {"schema": schema}}});
    let model = model(json!({"/things": {"post": {"requestBody": body}}}), false);
    let made = operation(&model, "things.create").sample.body.as_ref().unwrap();
    assert_eq!(made.as_str(), r#"{"features":{"refunds":true}}"#);
}

#[test]
fn a_smoke_test_is_written_on_request_and_deletes_last_and_children_first() {
    let paths = json!({
        "/ants/{id}": {"delete": {}},
        "/ants/{id}/legs/{leg}": {"delete": {}},
        "/bees/{id}": {"get": {}},
    });
    for (language, file) in [
        (Language::Rust, "tests/smoke.rs"),
        (Language::Python, "tests/test_smoke.py"),
        (Language::TypeScript, "test/smoke.test.mjs"),
        (Language::Kotlin, "src/test/kotlin/shop/examples/SmokeIT.kt"),
        (Language::Swift, "Tests/ShopSmoke/Smoke.swift"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("sdk");
        let written = |smoke_test| {
            let target = Target { language, out: out.clone(), runtime: None, bundle: false };
            let model = model(paths.clone(), smoke_test);
            generate(&model, &[target]).unwrap().apply().unwrap();
            fs::read_to_string(out.join(file)).ok()
        };
        assert_eq!(written(false), None);
        let text = written(true).unwrap().to_lowercase().replace(['_', '.'], "");
        let places = ["beesget", "antslegsdelete", "antsdelete"].map(|it| text.find(it).unwrap());
        assert!(places.is_sorted(), "{text}");
    }
}
