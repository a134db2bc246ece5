//! A team's own case files.

use std::fs;

use surefoot_conformance::Suite;
use surefoot_conformance::protocol::Feature;

const GET: &str = "{ do: call, operation: things.get }";

fn file(routes: &str, step: &str) -> String {
    format!(
        "format: 1\ncases:\n  - name: a\n    checks: [X1]\n    routes: {{ {routes} }}\n    steps: [{step}]\n"
    )
}

#[test]
fn a_mistake_that_would_weaken_a_case_is_refused_with_its_place() {
    let table = [
        ("", "{ do: call, operation: things.get, expcet: {} }", "unknown field `expcet`"),
        ("", "{ do: call, operation: things.get, options: { deadline: 1 } }", "`deadline_ms`"),
        ("", "{ do: call, operation: things.get, expect: { $mni: 1 } }", "unknown operator `$mni`"),
        ("", "{ do: call, operation: things.get, expect: { $regex: '(' } }", "unclosed group"),
        ("", "{ do: cal }", "unknown variant `cal`"),
        ("", "{ do: sleep, ms: 1, expect: {} }", "step 1: this step has no result"),
        ("", "{ do: pending, background: true, as: b, expect: {} }", "goes on the `join`"),
        ("", "{ do: pending, background: true, as: b }", "is never joined"),
        ("", "{ do: join, step: b }", "no background step is named `b`"),
        ("", "{ do: count, route: GET /a, is: 0 }", "not among the case's `routes`"),
        ("", "{ do: write_file, name: ../a, text: a }", "give a bare file name"),
        ("GET things: { replies: [{}] }", GET, "write `[SERVER] METHOD /path`"),
        ("eu GET /a: { replies: [{}] }", GET, "unknown variant `eu`"),
        ("GET /a: { replies: [] }", GET, "route `api GET /a`: `replies` is empty"),
        ("GET /a: { replies: [{ gap: 1 }] }", GET, "unknown field `gap`"),
        ("GET /a: { replies: [{ status: 99 }] }", GET, "from 200 to 599"),
        ("GET /a: { replies: [{ json: 1, text: a }] }", GET, "give only one of"),
    ];
    for (routes, step, expected) in table {
        let error = Suite::default().add("own", &file(routes, step)).unwrap_err();
        assert!(error.contains(expected), "{error}");
        assert!(error.contains("at line") || error.contains("case `a`"), "{error}");
    }
}

#[test]
fn a_newer_format_is_refused_before_its_fields_are_read() {
    let error = Suite::default().add("own", "format: 2\nsuites: []").unwrap_err();
    assert_eq!(error, "it has format 2, and this runner reads format 1");
}

#[test]
fn a_folder_adds_its_cases_however_an_editor_saved_them() {
    let folder = tempfile::tempdir().unwrap();
    let mut suite = Suite::default();
    assert!(suite.add_folder(folder.path()).unwrap_err().to_string().contains("no case files"));

    let windows = format!("\u{feff}{}", file("", GET).replace('\n', "\r\n"));
    fs::write(folder.path().join("one.yaml"), windows).unwrap();
    let json = r#"{"format":1,"cases":[{"name":"b","checks":["X2"],"steps":[{"do":"pending"}]}]}"#;
    fs::write(folder.path().join("two.json"), json).unwrap();
    fs::write(folder.path().join("README.md"), "Ours.").unwrap();
    suite.add_folder(folder.path()).unwrap();
    let names: Vec<_> = suite.cases().iter().map(|case| &case.name).collect();
    assert_eq!(names, ["one/a", "two/b"]);
    assert_eq!(suite.cases()[1].features(), [Feature::Intents].into());

    let error = suite.add_folder(folder.path()).unwrap_err().to_string();
    assert!(error.contains("one.yaml: there is already a case `one/a`"), "{error}");
}

#[test]
fn a_filter_selects_by_name_or_by_whole_requirement_and_must_select_something() {
    let mut suite = Suite::built_in();
    assert!(suite.select(&["R3", "R999"]).unwrap_err().to_string().starts_with("filter `R999`"));
    suite.select(&["R3", "models/"]).unwrap();
    let (models, others): (Vec<_>, Vec<_>) =
        suite.cases().iter().partition(|case| case.name.starts_with("models/"));
    assert!(!models.is_empty() && !others.is_empty());
    assert!(others.iter().all(|case| case.checks.iter().any(|id| id == "R3")));
}

#[test]
fn yaml_is_read_with_its_anchors_merge_keys_and_exact_scalars() {
    let steps = "&get { do: call, operation: things.get, params: { a: no, b: 18446744073709551615 } }, \
                 *get, { <<: *get, operation: things.list }";
    let plain =
        r#"{ do: call, operation: things.OP, params: { a: "no", b: 18446744073709551615 } }"#;
    let plain = ["get", "get", "list"].map(|name| plain.replace("OP", name)).join(", ");
    let [short, plain] = [steps, &plain].map(|steps| {
        let mut suite = Suite::default();
        suite.add("own", &file("", steps)).unwrap();
        format!("{:?}", suite.cases())
    });
    assert_eq!(short, plain);
    assert_eq!(short.matches("18446744073709551615").count(), 3);
}
