//! Files as people save them, references between them, overlays and limits.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;

use surefoot_generator::model::{Literal, Type};
use surefoot_generator::{Inspection, Options, load};

use crate::support::{
    HEAD, accepted, confirm, definition, error, fixture, fixture_path, load_files, load_text,
    model, names, refused,
};

fn overlay(actions: &str) -> String {
    format!("overlay: 1.1.0\ninfo: {{ title: Test, version: '1' }}\nactions:\n{actions}")
}

#[test]
fn a_file_gives_the_same_model_however_it_was_saved() {
    let clean = fs::read_to_string(fixture_path("operations.yaml")).unwrap();
    let utf16: Vec<_> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("---\n{clean}...\n---\n"),
        clean.replace("\"200\":", "200:").replace("4XX", "4xx").replace("3.2.0", "3.2"),
        clean.replace("required: true", "required: \"true\""),
    ];
    for variant in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(accepted(load_files(variant, &[])).model, fixture("operations.yaml"));
    }
}

#[test]
fn json_and_anchors_give_what_plain_yaml_does() {
    let plain = model(
        "components: { schemas: { A: { description: 😀/, properties: { a: { type: string }, b: { type: string } } } } }",
    );
    let anchored =
        "x-parts: { text: &text { type: string }, base: &base { a: *text, b: { type: integer } } }
components: { schemas: { A: { description: 😀/, properties: { <<: *base, b: *text } } } }";
    assert_eq!(model(anchored), plain);
    let json = "{\n\t\"openapi\":\"3.1.0\",\"info\":{\"title\":\"Test\",\"version\":\"1.0.0\"},\n\t\"components\":\t{\"schemas\":{\"A\":{\
        \"description\":\"\\ud83d\\ude00\\/\",\"properties\":{\"a\":{\"type\":\"string\"},\"b\":{\"type\":\"string\"}}}}}}";
    assert_eq!(accepted(load_files(json, &[])).model, plain);
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_with_its_place() {
    for (bytes, line, message) in [
        (&b""[..], 0, "empty"),
        (b"openapi: 3.1.0\npaths: [\n  a: }", 2, "not valid JSON or YAML"),
        (b"openapi: 3.1.0\ninfo: { title: caf\xe9 }", 2, "not UTF-8"),
        (b"openapi: 3.1.0\npaths:\n  /a: { get: {} }\n  /a: { put: {} }", 4, "given twice"),
        (b"openapi: 3.1.0\n---\nopenapi: 3.0.0", 3, "second document"),
        (b"info: {}\nopenapi: 4.0.0", 2, "not supported"),
        (b"<html></html>", 1, "not an OpenAPI document"),
    ] {
        let found = refused(load_files(bytes, &[]));
        assert!(found.message.contains(message) && found.place.line == line, "{found}");
    }
}

#[test]
fn references_join_files_and_keep_the_documents_names() {
    let model = fixture("split/openapi.yaml");
    assert_eq!(names(&model), ["orders.create"]);
    assert_eq!(definition(&model, "Purchase"), "total?: Money, replaces?: &Purchase");
    assert_eq!(definition(&model, "Money"), "currency?: Currency");
}

#[test]
fn an_overlay_reaches_an_operation_in_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("overlay.yaml");
    fs::write(&path, confirm(Inspection::new(&fixture("split/openapi.yaml")).overlay().unwrap()))
        .unwrap();
    let loaded = accepted(load(&fixture_path("split/openapi.yaml"), &[path], &Options::default()));
    assert!(loaded.model.operations[0].descriptor.idempotency.is_some());
    assert_eq!(loaded.model.types, fixture("split/openapi.yaml").types);
}

#[test]
fn a_reference_never_reaches_the_network() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/a.yaml", listener.local_addr().unwrap());
    let loaded = accepted(load_text(&format!(
        "components: {{ schemas: {{ A: {{ properties: {{ a: {{ $ref: '{url}' }} }} }} }} }}"
    )));
    assert_eq!(definition(&loaded.model, "A"), "a?: json");
    assert!(loaded.warnings[0].message.contains("is not fetched"));
    assert!(listener.accept().is_err());
}

#[test]
fn a_reference_leaves_the_folder_only_when_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let (inside, outside) = (folder.path().join("api"), folder.path().join("other.yaml"));
    fs::create_dir(&inside).unwrap();
    fs::write(&outside, "properties: { a: { type: string } }").unwrap();
    let mut references = vec!["../other.yaml".to_owned(), "%2e%2e/other.yaml".to_owned()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, inside.join("link.yaml")).unwrap();
        references.extend(["link.yaml".to_owned(), outside.display().to_string()]);
    }
    for reference in references {
        let document = inside.join("openapi.yaml");
        fs::write(
            &document,
            format!("{HEAD}components: {{ schemas: {{ A: {{ $ref: '{reference}' }} }} }}"),
        )
        .unwrap();
        assert!(refused(load(&document, &[], &Options::default())).remedy.contains("--allow-refs"));
        let options =
            Options { allowed_folders: vec![folder.path().to_owned()], ..Options::default() };
        assert_eq!(definition(&accepted(load(&document, &[], &options)).model, "A"), "a?: string");
    }
}

#[test]
fn overlays_update_copy_and_remove_in_order() {
    let document = format!(
        "{HEAD}paths: {{ /a: {{ get: {{ tags: [x, drop, y, drop] }} }}, /b: {{ get: {{}} }}, /c: {{}} }}"
    );
    let first = overlay(
        "
  - { target: \"$.paths['/b']\", remove: true }
  - { target: \"$..tags[?@ == 'drop']\", remove: true }
  - { target: \"$.paths['/a'].get\", update: { tags: [z], summary: Old } }
  - { target: \"$.paths['/c']\", copy: \"$.paths['/a']\" }",
    );
    let second = overlay("  - { target: \"$.paths['/c'].get.summary\", update: New }");
    let loaded = accepted(load_files(document, &[&first, &second]));
    assert_eq!(loaded.warnings, []);
    let seen = loaded
        .model
        .operations
        .iter()
        .map(|o| format!("{} {} {:?}", o.path, o.tags.concat(), o.summary));
    assert_eq!(seen.collect::<Vec<_>>(), [r#"/a xyz Some("Old")"#, r#"/c xyz Some("New")"#]);
}

#[test]
fn a_fault_in_an_overlay_is_placed_in_the_overlay() {
    let unmatched =
        accepted(load_files(HEAD, &[&overlay("  - target: $.nothing\n    update: { a: 1 }")]));
    assert!(unmatched.warnings[0].to_string().contains("`$.nothing` matches nothing"));
    assert_eq!(unmatched.warnings[0].place.line, 4);
    for (action, line, expected) in [
        (
            "  - target: $\n    update:\n      x-surefoot: { profil: plain }",
            6,
            "did you mean `profile`?",
        ),
        (
            "  - target: $\n    update:\n    x-surefoot: { profile: plain }",
            6,
            "under an action's `update:`",
        ),
        ("  - target: $\n    updates: {}", 5, "did you mean `update`?"),
        ("  - target: $.paths./a\n    remove: true", 4, "in brackets"),
        ("  - target: $", 4, "needs one of"),
    ] {
        let found = refused(load_files(HEAD, &[&overlay(action)]));
        assert!(found.place.file.ends_with("overlay0.yaml") && found.place.line == line, "{found}");
        assert!(found.to_string().contains(expected), "{found}");
    }
}

#[test]
fn a_file_over_the_size_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((128 << 20) + 1).unwrap();
    assert!(refused(load(file.path(), &[], &Options::default())).message.contains("128 MB"));
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    let nested = |depth: usize| {
        format!(
            "components: {{ schemas: {{ A: {}{{}}{} }} }}",
            "{ items: ".repeat(depth),
            "}".repeat(depth)
        )
    };
    accepted(load_text(&nested(252)));
    for depth in [253, 100_000] {
        assert!(error(&nested(depth)).message.contains("more than 256 deep"));
    }
}

fn schemas(count: usize, schema: impl Fn(String) -> String) -> String {
    let lines = (0..count).map(|at| {
        format!(
            "    S{at}: {}\n",
            schema(format!("{{ $ref: '#/components/schemas/S{}' }}", (at + 1) % count))
        )
    });
    format!("components:\n  schemas:\n{}", lines.collect::<String>())
}

#[test]
fn a_loop_with_no_type_in_it_is_refused() {
    for wrap in ["NEXT", "{ allOf: [NEXT] }", "{ oneOf: [NEXT] }", "{ anyOf: [NEXT, NEXT] }"] {
        for length in [1, 3] {
            let found = error(&schemas(length, |next| wrap.replace("NEXT", &next)));
            assert!(found.message.contains("loop with no type"), "{wrap}: {found}");
        }
    }
    let parameter =
        "paths: { /a: { get: { parameters: [{ $ref: '#/x-p' }] } } }\nx-p: { $ref: '#/x-p' }";
    assert!(error(parameter).message.contains("loop with no type"));
}

#[test]
fn a_long_chain_of_objects_is_not_nesting() {
    let model = model(&schemas(3000, |next| {
        format!("{{ required: [next], properties: {{ next: {next} }} }}")
    }));
    assert_eq!(definition(&model, "S2999"), "next: &S0");
}

#[test]
fn aliases_and_copies_that_multiply_are_refused() {
    let mut aliases = "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..12 {
        writeln!(aliases, "x-{level}: &a{level} [{}]", format!("*a{}, ", level - 1).repeat(9))
            .unwrap();
    }
    assert!(error(&aliases).message.contains("expand to far more"));
    let doubling = overlay(&"  - { target: $.tags, copy: $.tags }\n".repeat(40));
    let document = format!("{HEAD}tags: [{}]", "a".repeat(1 << 16));
    assert!(refused(load_files(document, &[&doubling])).message.contains("expand to far more"));
}

#[test]
fn choices_that_multiply_are_left_untyped_and_reported() {
    let choice = |at| {
        format!(
            "{{ oneOf: [{{ properties: {{ a{at}: {{}} }} }}, {{ properties: {{ b{at}: {{}} }} }}] }}"
        )
    };
    let choices: Vec<_> = (0..30).map(choice).collect();
    let loaded = accepted(load_text(&format!(
        "components: {{ schemas: {{ A: {{ allOf: [{}] }} }} }}",
        choices.join(", ")
    )));
    assert!(loaded.warnings[0].message.contains("combine into more than"));
}

#[test]
fn a_slip_that_is_hard_to_see_is_named() {
    for (text, cause) in [
        ("```yaml\nopenapi: 3.1.0\n```", "Markdown fence"),
        ("openapi: 3.1.0\ninfo:\u{a0}{}\npaths: {}", "no-break space"),
        ("openapi: 3.1.0\ninfo:\n\ttitle: A", "not tabs"),
        ("// The API\n{ \"openapi\": \"3.1.0\" }", "remove the comment"),
        ("openapi: 3.1.0\n<<<<<<< HEAD\npaths: {}", "merge conflict"),
    ] {
        let found = refused(load_files(text, &[]));
        assert!(found.remedy.contains(cause), "{found}");
    }
}

#[test]
fn json_that_is_not_also_yaml_is_read_with_its_places() {
    let long = "k".repeat(1100);
    for (description, key, read) in
        [("a\u{7f}b", "k", "a\u{7f}b"), ("a", &long, "a"), ("\u{9f}\\ud800", "k", "\u{9f}\u{fffd}")]
    {
        let document = format!(
            r#"{{"openapi": "3.1.0", "info": {{"title": "Test", "version": 1.10}},
"components": {{"schemas": {{"A": {{"example": {{"{key}": [null, true]}}, "properties": {{
  "é": {{"const": "{description}"}}, "b": {{"$ref": "nowhere.json"}}}}}}}}}}}}"#
        );
        let loaded = accepted(load_files(&document, &[]));
        let fields = &loaded.model.types[0].shape.as_struct().unwrap().fields;
        let Type::Const(Literal::String(found)) = &fields[0].ty else { panic!("{fields:?}") };
        assert!(found.starts_with(read) && loaded.model.info.version == "1.10", "{found:?}");
        let (place, line) = (&loaded.warnings[0].place, document.lines().nth(2).unwrap());
        let column = line.split(r#""$ref""#).next().unwrap().chars().count() as u32 + 1;
        assert_eq!((place.line, place.column), (3, column));
    }
}

#[test]
fn a_name_made_of_many_levels_still_fits_a_file_name() {
    let field = |level: u8| format!("a_long_name_for_a_level_{}", char::from(b'a' + level));
    let nested = (0..14).rev().fold("{ type: string }".to_owned(), |inner, level| {
        format!("{{ properties: {{ {}: {inner} }} }}", field(level))
    });
    let model = model(&format!("components: {{ schemas: {{ Root: {nested} }} }}"));
    let names: HashSet<_> = model.types.iter().map(|definition| definition.name.snake()).collect();
    assert_eq!(names.len(), 14);
    assert!(names.iter().all(|name| name.len() <= 200 && name.starts_with("root")), "{names:#?}");
    assert!(names.iter().any(|name| name.ends_with(&field(12))), "{names:#?}");
}
