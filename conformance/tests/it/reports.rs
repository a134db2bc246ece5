use std::time::Duration;

use surefoot_conformance::protocol::Feature;
use surefoot_conformance::report::{junit, matrix};
use surefoot_conformance::{CaseResult, Failure, Report, Suite, Verdict};

const CASES: &str = "
format: 1
cases:
  - { name: a, checks: [X1, X2], steps: [{ do: pending }] }
  - { name: b, checks: [X2, X3], steps: [{ do: pending }] }";

fn suite() -> Suite {
    let mut suite = Suite::default();
    suite.add("own", CASES).unwrap();
    suite
}

fn report(driver: &str, second: Verdict) -> Report {
    let elapsed = Duration::from_millis(1500);
    let suite = suite();
    let cases = suite.cases().iter().zip([Verdict::Passed, second]).map(|(case, verdict)| {
        CaseResult { name: case.name.clone(), checks: case.checks.clone(), verdict, elapsed }
    });
    Report { driver: driver.into(), cases: cases.collect(), elapsed }
}

fn reports() -> [Report; 2] {
    let failures = vec![Failure::new("step 1: value", "\"a\"", "<b> & \u{0}c")];
    [
        report("a|<b>", Verdict::Failed { failures, stderr: vec!["oops".into()] }),
        report("thin", Verdict::Unsupported([Feature::Intents].into())),
    ]
}

#[test]
fn the_terminal_shows_expected_beside_actual() {
    let [failed, thin] = reports().map(|report| report.to_string());
    let expected = r#"FAILED own/b (X2, X3)
  step 1: value
    expected: "a"
    actual:   <b> &  c
  | oops

a|<b>: 1 passed, 1 failed, 0 unsupported in 1.5 s"#;
    assert_eq!(failed, expected);
    assert_eq!(
        thin,
        "unsupported without intents: 1\nthin: 1 passed, 0 failed, 1 unsupported in 1.5 s"
    );
}

#[test]
fn the_matrix_never_counts_unsupported_as_passed() {
    let expected = r"| Requirement | The client | a\|\<b\> | thin |
| --- | --- | --- | --- |
| X1 |  | 1/1 | 1/1 |
| X2 |  | **1 of 2 failed** | 1/2, 1 unsupported |
| X3 |  | **1 of 1 failed** | unsupported |
| All cases |  | **1 of 2 failed** | 1/2, 1 unsupported |
";
    assert_eq!(matrix(&suite(), &reports()), expected);
}

#[test]
fn junit_escapes_what_a_driver_said() {
    let expected = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="a|&lt;b&gt;" tests="2" failures="1" skipped="0" time="1.500">
    <testcase classname="a|&lt;b&gt;" name="own/a" time="1.500"/>
    <testcase classname="a|&lt;b&gt;" name="own/b" time="1.500">
      <failure message="step 1: value">step 1: value
  expected: &quot;a&quot;
  actual:   &lt;b&gt; &amp;  c</failure>
      <system-err>oops</system-err>
    </testcase>
  </testsuite>
  <testsuite name="thin" tests="2" failures="0" skipped="1" time="1.500">
    <testcase classname="thin" name="own/a" time="1.500"/>
    <testcase classname="thin" name="own/b" time="1.500">
      <skipped message="the driver lacks intents"/>
    </testcase>
  </testsuite>
</testsuites>
"#;
    assert_eq!(junit(&reports()), expected);
}
