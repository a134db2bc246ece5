//! Every kind of expectation can fail, when a sound client meets a case that asks the wrong thing.

use surefoot_conformance::{Settings, Suite, Verdict};

use crate::{FAULTY, run};

const GET: &str = "do: call, operation: things.get, params: { id: a }";

#[tokio::test]
async fn each_kind_of_expectation_fails_where_it_is_not_met() {
    let twice = format!("steps: [{{ {GET}, repeat: 2, parallel: 2 }}]");
    let overlapping = format!(
        "steps: [{{ {GET}, background: true, as: a }}, {{ do: arrived, route: GET /things/a, count: 1 }}, {{ {GET} }}, \
         {{ do: release, gate: g }}, {{ do: join, step: a }}]"
    );
    let route = "api GET /things/a";
    let table = [
        ("replies: [{ times: 3 }]", twice.clone(), format!("{route}: requests")),
        (
            "replies: [{}, {}], same: [headers.absent]",
            twice.clone(),
            format!("{route}: headers.absent"),
        ),
        ("replies: [{}, {}], differ: [target]", twice.clone(), format!("{route}: target")),
        ("replies: [{}, {}], falls: [target]", twice.clone(), format!("{route}: target")),
        (
            "replies: [{}, { sees: { method: PUT } }]",
            twice.clone(),
            format!("{route}, request 2: method"),
        ),
        (
            "replies: [{ gate: g }, { max_in_flight: 1 }]",
            overlapping,
            format!("{route}, request 2: in flight"),
        ),
        ("replies: [{ status: 400 }]", format!("steps: [{{ {GET} }}]"), "step 1".into()),
        (
            "replies: [{}]",
            format!("steps: [{{ {GET} }}, {{ do: count, route: GET /things/a, is: 0 }}]"),
            format!("step 2: {route}: requests"),
        ),
        (
            "replies: [{ json: 1 }, { json: 2 }]",
            format!(
                "steps: [{{ {GET}, repeat: 2, tally: [{{ match: {{ value: 1 }}, count: 2 }}] }}]"
            ),
            "step 1".into(),
        ),
        (
            "replies: [{ times: 2, json: 1 }]",
            format!("steps: [{{ {GET}, repeat: 2, tally: [{{ match: {{}}, varies: value }}] }}]"),
            "step 1: value".into(),
        ),
        (
            "replies: [{}]",
            format!("steps: [{{ {GET}, expect: {{}}, lacking: {{ streams: {{ value: 1 }} }} }}]"),
            "step 1: value".into(),
        ),
        ("replies: [{}, {}]", format!("{twice}, events: [{{ match: {{}} }}]"), "events".into()),
        (
            "replies: [{}]",
            format!(
                "steps: [{{ {GET} }}, {{ do: write_file, name: f, text: xyz }}], never_stored: [y]"
            ),
            "file f".into(),
        ),
    ];
    let mut suite = Suite::default();
    for (index, (script, rest, _)) in table.iter().enumerate() {
        let case = format!(
            "{{ name: a, checks: [a], routes: {{ GET /things/a: {{ {script} }} }}, {rest} }}"
        );
        suite.add(&index.to_string(), &format!("{{ format: 1, cases: [{case}] }}")).unwrap();
    }
    let report = run(&suite, FAULTY, &[], &Settings::default()).await;
    for (case, (_, _, place)) in report.cases.iter().zip(&table) {
        let Verdict::Failed { failures, .. } = &case.verdict else { panic!("{case:?}") };
        assert_eq!(failures.iter().map(|failure| &failure.place).collect::<Vec<_>>(), [place]);
    }
}
