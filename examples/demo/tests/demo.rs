//! The demo's claims, from the program that `cargo xtask demo` runs.

use std::process::Command;

use serde_json::Value;

/// Checks both applications' figures, for `orders` and any further options.
fn check(orders: u64, options: &str) {
    let output = Command::new(env!("CARGO_BIN_EXE_surefoot-demo"))
        // A lag that no busy machine outlasts, so that only a state token can make a read fresh.
        .args(["--json", "--replica-lag", "60000", "--orders", &orders.to_string()])
        .args(options.split_whitespace())
        .output()
        .unwrap();
    let story = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{story}");
    let all: Value = serde_json::from_slice(&output.stdout).unwrap();
    let figure = |who: &str, name: &str| all[who][name].as_u64().unwrap();

    for who in ["surefoot", "retry_loop"] {
        assert!(figure(who, "faults") >= orders / 10, "{all}");
        assert!(figure(who, "lost_to_outage") > 0, "{all}");
        assert_eq!(figure(who, "regions_charged"), 2, "{all}");
        assert!(figure(who, "reads") >= orders * 9 / 10, "{all}");
    }
    let surefoot = ["charged", "duplicated", "lost", "stale_reads"];
    assert_eq!(surefoot.map(|name| figure("surefoot", name)), [orders, 0, 0, 0], "{all}");
    assert!(figure("retry_loop", "duplicated") > 0, "{all}");
    assert!(figure("retry_loop", "stale_reads") > 0, "{all}");
}

#[test]
fn surefoot_duplicates_loses_and_misreads_nothing_where_a_plain_loop_does() {
    check(300, "");
}

#[test]
fn one_caller_reads_nothing_stale_from_a_one_token_server() {
    check(100, "--one-token --callers 1");
}
