//! A real Temporal server, which takes its idempotency key in the body.

use std::process::{Command, Stdio};

use surefoot_chaos::{Faults, Proxy};

use super::{Sdk, free_port, outside};
use crate::support::{Process, Ran, wait_until};

const WORKFLOWS: u64 = 200;

fn temporal(line: &str) -> Command {
    let mut command = Command::new(outside("SUREFOOT_TEMPORAL"));
    command.args(line.split_whitespace()).env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
    command
}

/// By Temporal's own client, over gRPC. `None` until the server is up.
fn workflows(port: u16) -> Option<u64> {
    let ran = Ran::of(&mut temporal(&format!("workflow count --address 127.0.0.1:{port}")));
    ran.stdout.trim().strip_prefix("Total: ")?.parse().ok()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: compiles an SDK and runs Temporal"]
async fn temporal_starts_each_workflow_once_though_replies_are_lost() {
    let sdk = Sdk::generate("temporal", "temporal.yaml", Some("temporal.yaml"));
    let mut program = sdk.program(include_str!("../../programs/temporal.rs"));

    let (grpc, http) = (free_port(), free_port());
    let mut server = temporal(&format!(
        "server start-dev --headless --ip 127.0.0.1 --port {grpc} --http-port {http} \
         --log-level never --dynamic-config-value frontend.enableServerVersionCheck=false"
    ));
    let _server = Process(server.stdout(Stdio::null()).spawn().unwrap());
    wait_until(|| workflows(grpc) == Some(0));
    let faults = Faults { lose_reply: 0.1, ..Faults::default() };
    let direct = format!("http://127.0.0.1:{http}");
    let proxy = Proxy::to(&direct).seed(1).faults(faults).start().await.unwrap();

    let seen = Ran::of(program.args([proxy.url(), direct, WORKFLOWS.to_string()])).exits(0).json();
    let counts = proxy.counts();
    println!("{seen}\n{counts:?}");
    let figure = |name: &str| seen[name].as_u64().unwrap();
    assert!(figure("lost_starts") >= 10 && counts.lost_replies >= figure("lost_starts"));
    assert!(figure("resumed") > 0 && figure("pages") > 1);
    assert_eq!(figure("already_started"), 0);
    assert_eq!((figure("listed"), figure("listed_with_our_run")), (WORKFLOWS, WORKFLOWS));
    assert_eq!(workflows(grpc), Some(WORKFLOWS));
    assert_eq!(figure("status_with_a_new_key"), 409, "a second start would have been noticed");
}
