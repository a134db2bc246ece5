//! The report as text, as JSON and as JUnit XML.

use std::process::Command;

use serde_json::json;

use super::shop::{Shop, is, reply};
use crate::support::{Ran, outside};

/// It ignores keys, and its ids hold what neither a terminal nor XML should be given.
fn unruly() -> Shop {
    Shop::new(|books, request| {
        let mut order = books.add(Some(request).filter(|request| is(request, "POST /orders"))?);
        order["id"] = format!("<&\"]]>\u{1b}[2J\u{0}\u{ffff}é{}", books.orders.len()).into();
        Some(reply(201, order))
    })
}

const LINE: &str = "--writes orders.create --skip read-your-writes";

#[test]
fn a_broken_finding_has_its_exchanges_its_number_and_its_mend() {
    let shop = unruly();
    let audited = shop.audit(LINE).breaks(&["replay"]);
    let finding = audited.finds("orders.create", "replay", "broken", "it gave another object");
    let key = shop.seen()[0].headers["idempotency-key"].to_str().unwrap().to_owned();
    let exchanges = finding["exchanges"].as_array().unwrap().iter();
    let shown: Vec<_> = exchanges
        .map(|one| {
            json!([
                one["method"],
                one["target"],
                one["request"]["headers"]["idempotency-key"],
                one["status"]
            ])
        })
        .collect();
    assert_eq!(shown, vec![json!(["POST", "/orders", key, 201]); 2]);
    assert_eq!(finding["requirement"], "R23");

    let listed = audited.finds("orders.list", "paging", "held", "");
    assert_eq!(
        listed["exchanges"][0]["reply"]["body"],
        json!(null),
        "a customer's data is not shown needlessly"
    );

    let ran = Ran::of(&mut shop.command(LINE)).exits(1).says("[1/7] orders.create");
    for words in [
        "Broken: orders.create, replay (R23)",
        "> POST /orders",
        "< 201",
        "idempotency: false",
        "can disprove a promise, but not prove it",
    ] {
        assert!(ran.stdout.contains(words), "{words}: {}", ran.stdout);
    }
    assert!(!(ran.stdout + &ran.stderr).contains(['\u{1b}', '\0']));
}

const READ_JUNIT: &str = "
import json, sys, junitparser
[suite] = junitparser.JUnitXml.fromfile(sys.argv[1])
stated = [suite.tests, suite.failures, suite.errors, suite.skipped]
suite.update_statistics()
assert stated == [suite.tests, suite.failures, suite.errors, suite.skipped], stated
results = lambda case: [[type(result).__name__, result.message] for result in case.result]
print(json.dumps([[case.classname, case.name, results(case)] for case in suite]))
";

#[test]
#[ignore = "slow: needs junitparser"]
fn junitparser_reads_the_same_findings_as_the_json_has() {
    let shop = unruly();
    let audited = shop.audit(&format!("{LINE} --junit report.xml --max-requests 9"));
    assert!(
        ["held", "broken", "not_checked"].iter().all(|verdict| !audited.checks(verdict).is_empty())
    );
    let case = |finding: &serde_json::Value| {
        let results = match finding["verdict"].as_str().unwrap() {
            "held" => json!([]),
            "broken" => json!([["Failure", finding["evidence"]]]),
            _ => json!([["Skipped", finding["evidence"]]]),
        };
        json!([finding["operation"], finding["check"], results])
    };
    let mut expected: Vec<_> = audited.findings().iter().map(case).collect();
    expected.push(json!(["*", "complete", [["Error", audited.report["incomplete"]]]]));

    let mut python = Command::new(outside("SUREFOOT_AUDIT_PYTHON"));
    python.args(["-c", READ_JUNIT]).arg(shop.folder.path("report.xml"));
    assert_eq!(Ran::of(&mut python).exits(0).json(), json!(expected));
}
