//! `generate` and `inspect`.

use std::fs;

use serde_json::json;

use crate::support::Folder;

#[test]
fn inspect_gives_each_operation_its_facts_with_overlays_applied() {
    let folder = Folder::new();
    folder.write("plain.yaml", include_str!("../fixtures/plain.yaml"));
    folder.write(
        "keys.yaml",
        "overlay: 1.0.0\ninfo: { title: Keys, version: '1' }\nactions:\n  - target: $\n    \
         update: { x-surefoot: { idempotency: { header: Idempotency-Key } } }\n",
    );
    let bare = &folder.run("inspect plain.yaml --json").exits(0).json()["operations"][0];
    let facts = ["id", "method", "path", "kind", "retry", "pagination"].map(|name| &bare[name]);
    assert_eq!(
        json!(facts),
        json!(["addNote", "POST", "/books/{book}/notes", "mutation", "unprotected", null])
    );
    let text = folder.run("inspect plain.yaml").exits(0).stdout;
    assert!(
        text.contains(bare["name"].as_str().unwrap()) && text.contains("unprotected"),
        "{text}"
    );
    let keyed = folder.run("inspect plain.yaml --overlay keys.yaml --json").exits(0).json();
    assert_eq!(keyed["operations"][0]["retry"], "keyed");
}

#[test]
fn generate_writes_a_package_and_check_notices_a_change_without_undoing_it() {
    let folder = Folder::new();
    let generate = "generate api.yaml --lang rust --out sdk --package acme";
    let check = format!("{generate} --check");
    folder.run(&check).exits(1).says("Cargo.toml");
    assert_eq!(folder.names(), ["api.yaml"]);

    assert!(folder.run(generate).exits(0).stdout.contains("cargo add"));
    let manifest = fs::read_to_string(folder.path("sdk/Cargo.toml")).unwrap();
    assert!(manifest.contains("name = \"acme\""), "{manifest}");
    folder.run(&check).exits(0);

    let edited = fs::read_to_string(folder.path("sdk/src/lib.rs")).unwrap() + "// An edit.\n";
    folder.write("sdk/src/lib.rs", &edited);
    folder.run(&check).exits(1).says("lib.rs");
    assert_eq!(fs::read_to_string(folder.path("sdk/src/lib.rs")).unwrap(), edited);
}

#[test]
fn all_languages_get_a_folder_each() {
    let folder = Folder::new();
    folder.run("generate api.yaml --lang all --out sdks").exits(0);
    assert!(folder.path("sdks/rust/Cargo.toml").exists());
    folder.run("generate api.yaml --lang cobol --out other").exits(2).says("rust");
}

#[test]
fn a_broken_document_is_located_and_nothing_is_written() {
    let folder = Folder::new();
    let plain = include_str!("../fixtures/plain.yaml");
    folder.write("bad.yaml", format!("x-surefoot:\n  idempotncy: false\n{plain}"));
    let refused = folder.run("generate bad.yaml --lang rust --out sdk").exits(2);
    refused.says("bad.yaml:2:").says("`idempotency`");
    assert_eq!(folder.names(), ["api.yaml", "bad.yaml"]);
    let error = folder.run("inspect bad.yaml --json").exits(2).json();
    assert_eq!(error["diagnostics"][0]["line"], 2);
}

#[test]
fn someone_elses_file_is_not_overwritten() {
    let folder = Folder::new();
    folder.write("Cargo.toml", "mine");
    folder.run("generate api.yaml --lang rust --out .").exits(2).says("Cargo.toml");
    assert_eq!(folder.names(), ["Cargo.toml", "api.yaml"]);
    assert_eq!(fs::read_to_string(folder.path("Cargo.toml")).unwrap(), "mine");
}
