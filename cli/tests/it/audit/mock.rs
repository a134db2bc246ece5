//! The mock breaks one promise at a time. The audit must find that one, and no other.

use std::thread;

use super::{Audited, sign};
use crate::support::{Folder, Running};

const WHOLE: &str = "--overlay pages.yaml --writes payments.create --writes payments.create_batch --writes exports.create";
/// A small maximum, so that a page can pass it.
const SMALL_PAGES: &str = "overlay: 1.1.0
info: { title: Small pages, version: 1.0.0 }
actions: [{ target: \"$.paths['/payments'].get\", update: { x-surefoot: { server: { page: { default: 10, max: 20 } } } } }]";

struct Mocked {
    folder: Folder,
    info: serde_json::Value,
    _mock: Running,
}

impl Mocked {
    fn start(folder: Folder, options: &str) -> Self {
        let mut mock = Running::start(&mut folder.command(&format!("mock api.yaml {options}")));
        Self { info: mock.line(), folder, _mock: mock }
    }

    fn payments(options: &str) -> Self {
        let folder = Folder::new();
        folder.write("pages.yaml", SMALL_PAGES);
        Self::start(folder, &format!("--overlay pages.yaml {options}"))
    }

    fn audit(&self, line: &str) -> Audited {
        let url = self.info["regions"][0]["url"].as_str().unwrap();
        let mut command =
            self.folder.command(&format!("audit api.yaml --base-url {url} --rate 2000 {line}"));
        sign(&mut command, &self.info);
        Audited::by(&mut command)
    }
}

/// A promise, the check that catches it, and whether an overlay can mend the document.
type Case = (&'static str, &'static str, bool);

/// Long enough for copies to overlap on a busy machine.
const SLOW_WRITES: &str = r#"--conditions '{"execution_delay_ms":500}'"#;
const KEYED: &str = "--writes payments.create --only payments.get --skip test-failures";

/// The mock's options, the part of the audit that meets these promises, and the promises.
const GROUPS: [(&str, &str, &[Case]); 7] = [
    (
        "",
        KEYED,
        &[
            ("replay=payments.create", "replay", true),
            ("replay-marker", "replay-marker", true),
            ("key-reuse", "key-reuse", false),
            ("key-order=payments.create", "key-order", false),
            ("key-scope", "key-scope", true),
            ("key-isolation", "key-isolation", false),
        ],
    ),
    (
        SLOW_WRITES,
        KEYED,
        &[
            ("key-lock=payments.create", "key-lock", true),
            ("lost-reply=payments.create", "lost-reply", true),
            ("conflict", "conflict", false),
        ],
    ),
    (
        "",
        "--only payments.list",
        &[
            ("paging-end", "paging", false),
            ("paging-short", "paging", false),
            ("paging-gap", "paging", false),
            ("paging-repeat", "paging", false),
            ("page-limit", "page-limit", false),
        ],
    ),
    (
        "",
        "--only balance --only payments.get -p id=payment_1",
        &[
            ("reply-schema=payments.get", "reply-schema", true),
            ("error-schema", "error-schema", true),
            ("request-id", "request-id", true),
            ("state-token", "state-token", true),
            ("state-token-check", "read-your-writes", true),
            ("region", "region", false),
            ("deprecation", "deprecation", false),
            ("authentication", "authentication", true),
        ],
    ),
    (
        "",
        "--writes payments.create_batch --writes files.upload_raw --only changes.subscribe",
        &[
            ("batch-keys", "batch-keys", true),
            ("error-status", "error-codes", true),
            ("stream-resume", "stream-resume", true),
            ("test-failures", "test-failures", true),
        ],
    ),
    (
        "",
        "--writes exports.create --only exports.get --skip test-failures",
        &[
            ("replay-body=exports.create", "replay", true),
            ("operation-states", "operation-states", true),
        ],
    ),
    // The audit's read must come before the replica catches up, on a busy machine too.
    (
        r#"--conditions '{"replica_lag_ms":4000}'"#,
        KEYED,
        &[("read-your-writes", "read-your-writes", true)],
    ),
];

/// Runs a test for each promise of a group, on a mock that breaks it.
fn for_each_case((options, _, cases): (&str, &str, &[Case]), test: impl Fn(&Mocked, Case) + Sync) {
    thread::scope(|scope| {
        for &case in cases {
            let (test, options) = (&test, format!("--break {} {options}", case.0));
            let thread = thread::Builder::new().name(case.0.to_owned());
            thread.spawn_scoped(scope, move || test(&Mocked::payments(&options), case)).unwrap();
        }
    });
}

fn assert_caught_and_mended(group: usize) {
    let line = format!("--overlay pages.yaml {}", GROUPS[group].1);
    for_each_case(GROUPS[group], |mocked, (_, check, has_mend)| {
        let overlay = mocked.audit(&line).breaks(&[check]).overlay();
        assert_eq!(overlay.is_some(), has_mend, "{overlay:?}");
        if let Some(overlay) = overlay {
            mocked.folder.write("mends.yaml", overlay);
            mocked.audit(&format!("{line} --overlay mends.yaml")).breaks(&[]);
        }
    });
}

#[test]
fn nothing_is_broken_until_a_promise_is() {
    Mocked::payments("").audit(WHOLE).breaks(&[]);
}

#[test]
fn broken_keys() {
    assert_caught_and_mended(0);
}

#[test]
fn broken_locks() {
    assert_caught_and_mended(1);
}

#[test]
fn broken_paging() {
    assert_caught_and_mended(2);
    let folder = Folder::new();
    folder.write("api.yaml", include_str!("../../fixtures/orders.yaml"));
    Mocked::start(folder, "--break paging-total").audit("--only orders.list").breaks(&["paging"]);
}

#[test]
fn broken_replies() {
    assert_caught_and_mended(3);
}

#[test]
fn broken_batches_streams_and_test_mode() {
    assert_caught_and_mended(4);
}

#[test]
fn broken_operations() {
    assert_caught_and_mended(5);
}

#[test]
fn stale_reads() {
    assert_caught_and_mended(6);
}

#[test]
#[ignore = "slow: audits the whole API once for each promise"]
fn a_broken_promise_disturbs_no_other_finding_of_a_whole_audit() {
    for group in GROUPS {
        for_each_case(group, |mocked, (_, check, _)| drop(mocked.audit(WHOLE).breaks(&[check])));
    }
}
