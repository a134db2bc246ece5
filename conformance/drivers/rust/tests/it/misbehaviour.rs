//! A driver that misbehaves fails one case, and the run goes on.

use std::time::Duration;

use surefoot_conformance::protocol::Feature;
use surefoot_conformance::{DriverCommand, Report, Settings, Suite, Verdict};

use crate::{FAULTY, run};

/// Fetches these things, a case for each, in one process at a time.
async fn fetch(ids: &[&str], step_timeout: Duration) -> Report {
    let mut suite = Suite::default();
    for (index, id) in ids.iter().enumerate() {
        let case = format!(
            "format: 1
cases:
  - name: {id}
    checks: [robust]
    routes: {{ GET /things/{id}: {{ replies: [{{ json: {{ id: t1 }} }}] }} }}
    steps: [{{ do: call, operation: things.get, params: {{ id: {id} }} }}]"
        );
        suite.add(&index.to_string(), &case).unwrap();
    }
    run(&suite, FAULTY, &[], &Settings { jobs: 1, step_timeout, ..Settings::default() }).await
}

async fn assert_fails_alone(id: &str, step_timeout: Duration, reason: &str) -> Report {
    let report = fetch(&["fine", id, "fine"], step_timeout).await;
    let [before, bad, after] = &report.cases[..] else { panic!("{report}") };
    assert_eq!([&before.verdict, &after.verdict], [&Verdict::Passed; 2], "{report}");
    let Verdict::Failed { failures, .. } = &bad.verdict else { panic!("{report}") };
    assert_eq!(failures[0].place, "step 1");
    assert!(failures[0].actual.contains(reason), "{report}");
    report
}

const PATIENT: Duration = Duration::from_secs(60);

#[tokio::test]
async fn a_call_that_never_returns() {
    assert_fails_alone("hang", Duration::from_secs(8), "no answer within 8s").await;
}

#[tokio::test]
async fn a_process_that_stops_responding() {
    assert_fails_alone("freeze", Duration::from_secs(8), "no answer within 8s").await;
}

#[tokio::test]
async fn a_crash_is_reported_with_its_last_words() {
    let report = assert_fails_alone("crash", PATIENT, "it exited").await;
    assert!(report.to_string().contains("| last words"), "{report}");
}

#[tokio::test]
async fn rubbish_is_shown_but_cannot_reach_the_terminal() {
    let report = assert_fails_alone("rubbish", PATIENT, "<rubbish>").await.to_string();
    assert!(report.contains("<rubbish>") && !report.contains('\u{1b}'), "{report}");
}

#[tokio::test]
async fn a_line_that_never_ends() {
    let report = assert_fails_alone("flood", PATIENT, "neither an answer nor an event").await;
    assert!(report.to_string().len() < 2000);
}

#[tokio::test]
async fn a_case_that_needs_a_lacking_feature_is_unsupported_and_not_passed() {
    let mut suite = Suite::built_in();
    suite.select(&["batches/"]).unwrap();
    let report = run(&suite, FAULTY, &[], &Settings::default()).await;
    assert_eq!(report.totals().unsupported, suite.cases().len());
    assert_eq!(report.cases[0].verdict, Verdict::Unsupported([Feature::Batches].into()));
}

#[tokio::test]
async fn a_command_that_the_driver_cannot_carry_out_fails_even_where_an_error_is_expected() {
    let mut suite = Suite::default();
    let case = "{ format: 1, cases: [{ name: a, checks: [a], steps: [{ do: pending, expect: { error: null } }] }] }";
    suite.add("own", case).unwrap();
    let report = run(&suite, FAULTY, &[], &Settings::default()).await;
    assert!(report.to_string().contains("could not carry out the command"), "{report}");
}

#[tokio::test]
async fn a_program_that_is_not_there_is_an_error() {
    let command = DriverCommand::new(&format!("{FAULTY}-missing"), &[]);
    let (suite, settings) = (Suite::built_in(), Settings::default());
    let error = surefoot_conformance::run(&suite, &command, &settings, |_| {}).await.unwrap_err();
    assert!(error.to_string().contains("-missing` could not be run"), "{error}");
}
