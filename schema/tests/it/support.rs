use std::fs;

use http::{HeaderMap, HeaderName};
use serde_json::{Value, json};
use surefoot_generator::Options;
use surefoot_schema::{Direction, Misfit, SchemaId, Spec};

/// Loads the first file, with those whose names begin `overlay` as its overlays.
pub fn load_files(files: &[(&str, Value)]) -> Spec {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (name, content) in files {
        fs::write(path(name), content.to_string()).unwrap();
    }
    let overlays = files.iter().filter(|(name, _)| name.starts_with("overlay"));
    let overlays: Vec<_> = overlays.map(|(name, _)| path(name)).collect();
    Spec::load(&path(files[0].0), &overlays, &Options::default()).unwrap()
}

pub fn document(version: &str, paths: Value, schemas: Value) -> Value {
    json!({
        "openapi": version,
        "info": {"title": "Shop", "version": "1"},
        "paths": paths,
        "components": {"schemas": schemas},
    })
}

pub fn with_paths(paths: Value) -> Spec {
    load_files(&[("api.json", document("3.1.0", paths, json!({})))])
}

/// A document whose one operation takes `schema`, and that schema's id.
pub fn with_schema(version: &str, schema: Value, named: Value) -> (Spec, SchemaId) {
    let body = json!({"content": {"application/json": {"schema": schema}}});
    let paths = json!({"/things": {"post": {"requestBody": body, "responses": {}}}});
    let spec = load_files(&[("api.json", document(version, paths, named))]);
    let id = spec.endpoints()[0].bodies[0].schema;
    (spec, id)
}

pub fn named(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

pub fn said(misfits: Vec<Misfit>) -> Vec<String> {
    misfits.iter().map(Misfit::to_string).collect()
}

pub fn check((spec, id): &(Spec, SchemaId), direction: Direction, value: Value) -> Vec<String> {
    said(spec.check(*id, direction, &value))
}

pub fn headers(fields: &[(&str, &str)]) -> HeaderMap {
    let field = |(name, value): &(&str, &str)| {
        (name.parse::<HeaderName>().unwrap(), value.parse().unwrap())
    };
    fields.iter().map(field).collect()
}
