//! `surefoot conform`, with a driver that is a few lines of shell.

use std::fs;

use crate::support::Folder;

/// It lacks sessions, and finds nothing pending.
const DRIVER: &str = r#"
while read -r line; do
  id=${line#*'"id":"'}
  echo '{"id":"'"${id%%'"'*}"'","protocol":1,"name":"shell","lacks":["sessions"],"intents":[]}'
done"#;

const CASES: &str = "
format: 1
cases:
  - { name: right, checks: [X1], steps: [{ do: pending, expect: { intents: [] } }] }
  - { name: wrong, checks: [X2], steps: [{ do: pending, expect: { intents: [{}] } }] }
  - { name: beyond, checks: [X3], steps: [{ do: reset_session }] }";

const RUN: &str = "conform --driver 'sh driver.sh' --cases cases";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("driver.sh", DRIVER);
    fs::create_dir(folder.path("cases")).unwrap();
    folder.write("cases/ours.yaml", CASES);
    folder
}

#[test]
fn a_failed_case_gives_status_1_and_every_report() {
    let folder = folder();
    let ran = folder.run(&format!("{RUN} --filter ours/ --junit out.xml --matrix out.md"));
    assert_eq!(ran.status, Some(1), "{ran:?}");
    assert!(ran.stdout.starts_with("FAILED ours/wrong (X2)\n  step 1: intents\n"), "{ran:?}");
    assert!(ran.stdout.contains("shell: 1 passed, 1 failed, 1 unsupported"), "{ran:?}");
    let read = |name| fs::read_to_string(folder.path(name)).unwrap();
    assert!(read("out.xml").contains(r#"tests="3" failures="1" skipped="1""#));
    assert!(read("out.md").contains("| X3 |  | unsupported |"));
}

#[test]
fn passed_and_unsupported_cases_give_status_0() {
    let ran = folder().run(&format!("{RUN} --filter X1 --filter X3"));
    assert_eq!(ran.status, Some(0), "{ran:?}");
    assert!(ran.stdout.contains("shell: 1 passed, 0 failed, 1 unsupported"), "{ran:?}");
}

#[test]
fn bad_input_gives_status_2_and_no_report() {
    let folder = folder();
    let before = folder.names();
    for (arguments, expected) in [
        ("--driver ./missing", "the driver `./missing` could not be run"),
        ("--driver 'echo hello'", "did not answer `hello`: it printed neither"),
        ("--driver 'sh driver.sh' --filter nothing-like-it", "filter `nothing-like-it`"),
        ("--driver 'sh driver.sh' --cases .", "api.yaml: missing field `format`"),
        ("--driver 'sh driver.sh' --matrix missing/out.md", "cannot write missing/out.md"),
    ] {
        let ran = folder.run(&format!("conform {arguments} --junit out.xml"));
        assert_eq!(ran.status, Some(2), "{ran:?}");
        assert!(ran.stderr.contains(expected), "{ran:?}");
    }
    assert_eq!(folder.names(), before);
}

#[test]
fn the_binary_holds_all_that_a_drivers_author_needs() {
    let folder = Folder::new();
    assert!(folder.run("conform --openapi").stdout.contains("name: things.create"));
    assert!(folder.run("conform --schema").stdout.contains(r#""title": "CaseFile""#));
    let listed = folder.run("conform --list --filter R38").stdout;
    assert!(listed.starts_with("budget/an-outage-gets-ten-retries-in-all (R38"), "{listed}");
}
