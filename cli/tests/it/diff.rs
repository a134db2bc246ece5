//! `surefoot diff` with two documents.

mod order;
pub mod project;
mod verdicts;
#[cfg(target_os = "linux")]
mod workflow;

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use crate::support::Folder;

const SHOP: &str = include_str!("../fixtures/shop.yaml");

/// Each text is replaced by the one after it.
fn edited(document: &str, edits: &[&str]) -> String {
    edits.chunks(2).fold(document.to_owned(), |text, edit| {
        assert!(text.contains(edit[0]), "the document has no `{}`", edit[0]);
        text.replace(edit[0], edit[1])
    })
}

fn folder(old: &str, new: &str) -> Folder {
    let folder = Folder::new();
    folder.write("old.yaml", old);
    folder.write("new.yaml", new);
    folder
}

/// The report, once it is known that the exit status agrees with it.
fn report(old: &str, new: &str) -> Value {
    let ran = folder(old, new).run("diff old.yaml new.yaml --json");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let changes = report["changes"].as_array().unwrap_or_else(|| panic!("{report}"));
    let breaks = changes.iter().any(|change| change["breaks"] != json!([]));
    assert_eq!((ran.status, report["bump"] == "major"), (Some(breaks.into()), breaks), "{report}");
    report
}

fn changed(edits: &[&str]) -> Value {
    report(SHOP, &edited(SHOP, edits))
}

#[test]
fn a_change_has_its_verdicts_its_methods_and_its_place_in_both_documents() {
    let new = edited(SHOP, &["info:", "\n\ninfo:", "required: [sku]", "required: []"]);
    let line = SHOP.lines().position(|line| line.contains("sku: {")).unwrap() + 1;
    let place = |file, line| {
        let pointer = "/components/schemas/Part/properties/sku";
        json!({ "file": file, "line": line, "column": 9, "pointer": pointer })
    };
    let methods = ["orders.create", "orders.get", "orders.list"];
    let expected = json!([{
        "operation": "orders.create",
        "message": "`Part.sku`: field is now optional",
        "breaks": ["wire", "source"],
        "languages": ["rust", "python", "typescript", "kotlin", "swift"],
        "rule": "field-optional",
        "kind": "changed",
        "subjects": ["Part.sku"],
        "operations": methods,
        "wire_operations": methods,
        "error": null,
        "old": place("old.yaml", line),
        "new": place("new.yaml", line + 2),
    }]);
    assert_eq!(report(SHOP, &new)["changes"], expected);

    let text = folder(SHOP, &new).run("diff old.yaml new.yaml").exits(1).stdout;
    for part in [
        "breaking: `Part.sku`: field is now optional\n  breaks: wire, source (rust, python, ",
        &format!("  new:    new.yaml:{}:9 (/components/schemas/Part/properties/sku)", line + 2),
        "1 change, 1 breaking (1 wire, 1 source). The bump is major: 1.2.3 becomes 2.0.0.",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn the_bump_follows_the_largest_change_and_minds_versions_before_one() {
    let docs = ["Places an order.", "Places one order."];
    let addition = ["[open, paid, void]", "[open, paid, void, lost]"];
    let removal = ["        memo: { type: string, maxLength: 500 }\n", ""];
    for (edits, bump, after_one, before_one) in [
        (&[][..], "none", "1.2.3", "0.2.3"),
        (&docs, "patch", "1.2.4", "0.2.4"),
        (&[docs, addition].concat(), "minor", "1.3.0", "0.2.4"),
        (&[docs, addition, removal].concat(), "major", "2.0.0", "0.3.0"),
    ] {
        for (old, next) in [(SHOP.into(), after_one), (SHOP.replace("1.2.3", "0.2.3"), before_one)]
        {
            let report = report(&old, &edited(&old, edits));
            assert_eq!((&report["bump"], &report["next_version"]), (&json!(bump), &json!(next)));
        }
    }
    // A version that the team has chosen stands, if it is high enough.
    for (chosen, next) in [("1.3.0", "2.0.0"), ("3.0.0", "3.0.0"), ("2.0.0-rc.1", "2.0.0-rc.1")] {
        assert_eq!(changed(&[removal, ["1.2.3", chosen]].concat())["next_version"], next);
    }
}

#[test]
fn the_changelog_has_the_sdks_names_and_says_what_each_break_means() {
    let new = edited(
        SHOP,
        &[
            ["        giftNote: { type: [string, \"null\"] }\n", ""],
            ["retention: 24h", "retention: 1h"],
            ["[open, paid, void]", "[open, paid, void, lost]"],
            ["required: [amount, currency]", "required: [amount]"],
        ]
        .concat(),
    );
    let entry = folder(SHOP, &new).run("diff old.yaml new.yaml --markdown").exits(1).stdout;
    assert_eq!(report(SHOP, &new)["changelog"], entry);
    let (heading, rest) = entry.split_once('\n').unwrap();
    assert!(heading.starts_with("## 2.0.0 - 20"), "{heading}");
    let expected = "
### Breaking changes

- `orders.create`: `idempotency.retention` changed from `1day` to `1h`. \
**Earlier versions may repeat a write or lose items.**
- `Draft.gift_note`: field removed. Calls from earlier versions may fail. \
Code that uses it may need to change.
- `Draft.currency`: field is now optional. Code in Rust and Swift may need to change.

### Added

- `Status`: value `lost` added.
";
    assert_eq!(rest, expected);
}

#[test]
fn a_change_that_five_hundred_operations_share_is_told_once() {
    let document = |required: &[&str], longest: u32| {
        let operation = json!({ "get": {
            "parameters": [{ "$ref": "#/components/parameters/Filter" }],
            "responses": { "200": { "description": "It.", "content": { "application/json": {
                "schema": { "allOf": [
                    { "$ref": "#/components/schemas/Base" },
                    { "properties": { "own": { "type": "string" } } },
                ] },
            } } } },
        } });
        let paths: serde_json::Map<_, _> =
            (0..500).map(|number| (format!("/things{number}"), operation.clone())).collect();
        let filter = json!({ "type": "string", "maxLength": longest });
        json!({
            "openapi": "3.1.0",
            "info": { "title": "Many", "version": "1.0.0" },
            "paths": paths,
            "components": {
                "parameters": { "Filter": { "name": "filter", "in": "query", "schema": filter } },
                "schemas": {
                    "Base": { "required": required, "properties": { "id": { "type": "string" } } },
                },
            },
        })
        .to_string()
    };
    let report = report(&document(&["id"], 9), &document(&[], 5));
    let changes = report["changes"].as_array().unwrap().iter();
    let told: Vec<_> = changes
        .map(|it| (it["rule"].as_str().unwrap(), it["wire_operations"].as_array().unwrap().len()))
        .collect();
    assert_eq!(told, [("field-optional", 500), ("limit-tightened", 500)]);
    assert!(report["changelog"].as_str().unwrap().len() < 600, "{}", report["changelog"]);
}

#[test]
fn removing_an_operation_before_its_sunset_is_an_error() {
    let own = "x-surefoot: { name: carts.empty, retry: safe }";
    let line = SHOP.lines().find(|line| line.contains(own)).unwrap();
    let removed = edited(SHOP, &[line, "    summary: Gone."]);
    let ending = |sunset: &str| {
        let deprecation = format!("{{ sunset: {sunset}, replacement: orders.create }}");
        edited(
            SHOP,
            &["retry: safe", &format!("retry: safe, server: {{ deprecation: {deprecation} }}")],
        )
    };
    let message =
        "`carts.empty`: method deprecated, with its sunset on `2999-01-01`; use `orders.create`";
    let announced = report(SHOP, &ending("2999-01-01"));
    assert_eq!(
        (&announced["bump"], &announced["changes"][0]["message"]),
        (&json!("minor"), &json!(message))
    );

    let early =
        folder(&ending("2999-01-01"), &removed).run("diff old.yaml new.yaml").exits(1).stdout;
    let error = "error: `carts.empty`: method removed before its sunset on `2999-01-01`";
    assert!(early.starts_with(error), "{early}");

    let moved = edited(&ending("2999-01-01"), &["  /carts:", "  /baskets:"]);
    let error = report(&ending("2999-01-01"), &moved)["changes"][0]["error"].to_string();
    assert!(error.contains("until `2999-01-01`"), "{error}");

    let late = &report(&ending("2001-01-01"), &removed)["changes"][0];
    assert_eq!((&late["error"], &late["breaks"]), (&Value::Null, &json!(["wire", "source"])));
}

#[test]
fn a_documents_text_stays_text_in_markdown_and_in_a_terminal() {
    let text = r#""`` @team <b>x</b> [a](b) \n\n# Title\n::notice::x \e[31m""#;
    let edits = [
        ["[open, paid, void]", &format!("[open, paid, void, {text}]")],
        ["order.shipped:", &format!("{text}:")],
        ["\"^[a-z]{3}$\"", text],
        ["name: X-Key", &format!("name: {text}")],
        ["      busy:", &format!("      {text}:")],
        ["  /carts:", &format!("  \"/{}:", &text[1..])],
    ]
    .map(|edit| edit.map(str::to_owned));
    let folder = folder(
        SHOP,
        &edited(SHOP, &edits.iter().flatten().map(String::as_str).collect::<Vec<_>>()),
    );

    let entry = folder.run("diff old.yaml new.yaml --markdown").exits(1).stdout;
    let mut quoted = 0;
    for event in Parser::new(&entry) {
        match event {
            Event::Code(code) => quoted += usize::from(code.contains("@team")),
            Event::Text(text) => assert!(!text.contains(['@', '<', '[', '`']), "{entry}"),
            Event::Start(Tag::Heading { .. } | Tag::List(_) | Tag::Item | Tag::Strong)
            | Event::End(_) => {}
            other => panic!("{other:?} in {entry}"),
        }
    }
    assert!(quoted >= edits.len(), "{entry}");
    let shown = folder.run("diff old.yaml new.yaml").exits(1).stdout;
    assert!(!shown.contains('\u{1b}') && !shown.contains("\n::"), "{shown}");
}

/// GitHub takes a run of more than 80 backticks for text, and reads what follows as Markdown.
#[test]
fn no_code_span_needs_more_backticks_than_github_allows() {
    let ticks = "`".repeat(40);
    let values = format!("paid, void, \"{ticks}\\u200b{ticks} @team\"]");
    let entry = changed(&["paid, void]", &values])["changelog"].to_string();
    assert!(entry.contains(&ticks) && !entry.contains(&"`".repeat(81)), "{entry}");
}

#[test]
fn overlays_apply_to_both_documents_and_bad_input_is_no_break() {
    let folder = folder(SHOP, &edited(SHOP, &["required: [sku]", "required: []"]));
    let action = "{ target: $.components.schemas.Part, update: { x-surefoot: { name: Piece } } }";
    folder.write(
        "o.yaml",
        format!("overlay: 1.0.0\ninfo: {{ title: O, version: '1' }}\nactions: [{action}]"),
    );
    let text = folder.run("diff old.yaml new.yaml --overlay o.yaml").exits(1).stdout;
    assert!(text.starts_with("breaking: `Piece.sku`") && text.contains("1 change,"), "{text}");

    folder.write("new.yaml", "openapi: 3.1.0\npaths: [");
    assert!(folder.run("diff old.yaml new.yaml").exits(2).stderr.contains("new.yaml:2"));
    let error = folder.run("diff missing.yaml old.yaml --json").exits(2).stdout;
    assert_eq!(serde_json::from_str::<Value>(&error).unwrap()["kind"], "invalid_input");
}
