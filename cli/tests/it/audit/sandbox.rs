//! The sandbox keeps every promise of its document.

use std::collections::BTreeSet;

use serde_json::json;
use surefoot_sandbox::{Sandbox, Settings};

use super::{Audited, sign};
use crate::support::{Api, Folder};

const WRITES: [&str; 9] = [
    "payments.create",
    "payments.create_batch",
    "payments.refund",
    "cards.create",
    "exports.create",
    "exports.cancel",
    "files.upload",
    "files.upload_raw",
    "files.delete",
];

#[test]
fn every_check_holds_and_the_ledger_agrees_with_what_was_made() {
    let mut settings = Settings::default();
    // Long enough for copies to overlap, and for the audit to hang up on a write.
    settings.conditions.execution_delay_ms = 30;
    let (sandbox, folder) = (Sandbox::start(settings).unwrap(), Folder::new());
    folder.write("inputs.yaml", "payments.create: { between: [{ call: payments.refund }] }");
    let (url, writes) = (&sandbox.info().regions[0].url, WRITES.join(" --writes "));
    let reads = "--reads changes.list --reads reports.totals --inputs inputs.yaml";
    let mut command = folder
        .command(&format!("audit api.yaml --base-url {url} --rate 2000 {reads} --writes {writes}"));
    sign(&mut command, &json!(sandbox.info()));
    let audited = Audited::by(&mut command).breaks(&[]);

    let manual = include_str!("../../../../docs/audit.md").split("## The checks").nth(1).unwrap();
    let rows =
        manual.split("\n## ").next().unwrap().lines().filter_map(|line| line.strip_prefix("| `"));
    let checks: BTreeSet<_> = rows.map(|row| row.split('`').next().unwrap()).collect();
    let unheld = Vec::from_iter(&checks - &audited.checks("held"));
    assert_eq!(unheld, ["undeclared-key"], "{}", audited.summary());
    for write in
        WRITES.iter().filter(|write| !["payments.create_batch", "exports.cancel"].contains(write))
    {
        audited.finds(write, "replay", "held", "");
    }

    let ledger = sandbox.ledger().unwrap();
    let listed: BTreeSet<_> =
        audited.made("id").into_iter().filter(|id| id.starts_with("pay_")).collect();
    assert_eq!(listed, ledger.payments.iter().map(|payment| payment.id.as_str()).collect());
}

#[test]
fn by_default_nothing_is_executed_or_metered() {
    let api = Api::new();
    api.sandbox.seed_payments("eu-west", 30).unwrap();
    let before = api.sandbox.ledger().unwrap().executions;
    let url = &api.sandbox.info().regions[0].url;
    let audited =
        Audited::by(&mut api.signed(&format!("audit api.yaml --base-url {url} --rate 2000")))
            .breaks(&[]);
    audited.finds("payments.list", "paging", "held", "30 items");
    audited.finds("changes.subscribe", "stream-resume", "held", "");
    let ledger = api.sandbox.ledger().unwrap();
    assert_eq!((ledger.executions, ledger.regions["eu-west"].allowance_used), (before, 0));
}

#[test]
fn a_live_credential_is_not_blamed_for_refusing_to_fail() {
    let api = Api::new();
    let url = &api.sandbox.info().regions[0].url;
    let line =
        format!("audit api.yaml --base-url {url} --rate 2000 --only balance --writes cards.create");
    Audited::by(&mut api.signed(&line)).breaks(&[]).finds(
        "*",
        "test-failures",
        "not_checked",
        "credential for test mode",
    );
}

#[test]
fn at_the_front_door_it_says_where_the_api_is_and_does_not_go_there() {
    let api = Api::new();
    let info = api.sandbox.info();
    let audited = Audited::by(
        &mut api.signed(&format!("audit api.yaml --base-url {} --rate 2000", info.url)),
    );
    assert_eq!((audited.status, api.requests()), (Some(3), 0), "{}", audited.summary());
    assert!(audited.report["incomplete"].as_str().unwrap().contains(&info.regions[0].url));
}
