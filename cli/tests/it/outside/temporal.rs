//! A real Temporal server, which takes its idempotency key in the body.

mod audit;
mod signals;

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use surefoot_chaos::{Fault, Faults, Proxy};

use super::{Sdk, free_port, outside};
use crate::support::{Folder, Process, Ran, overlaid, wait_until};

const WORKFLOWS: u64 = 200;

fn temporal(line: &str) -> Command {
    let mut command = Command::new(outside("SUREFOOT_TEMPORAL"));
    command.args(line.split_whitespace()).env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
    command
}

struct Server {
    grpc: String,
    http: String,
    _process: Process,
}

impl Server {
    fn start() -> Self {
        let (grpc, http) = (free_port(), free_port());
        let mut command = temporal(&format!(
            "server start-dev --headless --ip 127.0.0.1 --port {grpc} --http-port {http} \
             --log-level never --dynamic-config-value frontend.enableServerVersionCheck=false \
             --dynamic-config-value activity.enableStandalone=true"
        ));
        let server = Self {
            grpc: format!("127.0.0.1:{grpc}"),
            http: format!("127.0.0.1:{http}"),
            _process: Process(command.stdout(Stdio::null()).spawn().unwrap()),
        };
        wait_until(|| server.workflows() == Some(0));
        server
    }

    /// By Temporal's own client, over gRPC.
    fn ask(&self, line: &str) -> Ran {
        Ran::of(&mut temporal(&format!("{line} --address {}", self.grpc)))
    }

    /// `None` until the server is up.
    fn workflows(&self) -> Option<u64> {
        self.ask("workflow count").stdout.trim().strip_prefix("Total: ")?.parse().ok()
    }
}

fn order() -> Value {
    json!({ "workflowType": { "name": "Order" }, "taskQueue": { "name": "orders" } })
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: compiles an SDK and runs Temporal"]
async fn temporal_starts_each_workflow_once_though_replies_are_lost() {
    let sdk = Sdk::generate("temporal", "temporal.yaml", Some("temporal.yaml"));
    let mut program = sdk.program(include_str!("../../programs/temporal.rs"));

    let server = Server::start();
    let faults = Faults { lose_reply: 0.1, ..Faults::default() };
    let direct = format!("http://{}", server.http);
    let proxy = Proxy::to(&direct).seed(1).faults(faults).start().await.unwrap();

    let seen = Ran::of(program.args([proxy.url(), direct, WORKFLOWS.to_string()])).exits(0).json();
    let counts = proxy.counts();
    println!("{seen}\n{counts:?}");
    let figure = |name: &str| seen[name].as_u64().unwrap();
    assert!(figure("lost_starts") >= 10 && counts.lost_replies >= figure("lost_starts"));
    assert!(figure("resumed") > 0 && figure("pages") > 1);
    assert_eq!(figure("already_started"), 0);
    assert_eq!((figure("listed"), figure("listed_with_our_run")), (WORKFLOWS, WORKFLOWS));
    assert_eq!(server.workflows(), Some(WORKFLOWS));
    assert_eq!(figure("status_with_a_new_key"), 409, "a second start would have been noticed");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: runs Temporal"]
async fn temporal_recognises_the_retry_of_each_write_that_the_overlay_keys() {
    let (server, folder) = (Server::start(), Folder::new());
    let proxy = Proxy::to(format!("http://{}", server.http)).start().await.unwrap();
    let activity = json!({
        "activityType": { "name": "Ship" }, "taskQueue": { "name": "orders" },
        "startToCloseTimeout": "60s",
    });
    let mut action = order();
    action["workflowId"] = json!("scheduled");
    let schedule = json!({ "schedule": { "action": { "startWorkflow": action } } });
    let version = json!({ "deploymentVersion": { "deploymentName": "a", "buildId": "1" } });

    for (write, body) in [
        ("StartWorkflowExecution -p workflowId=a", order()),
        ("StartActivityExecution -p activityId=a", activity),
        ("CreateSchedule -p scheduleId=a", schedule),
        ("CreateWorkerDeployment -p deploymentName=a", json!({})),
        ("CreateWorkerDeploymentVersion -p deployment_version.deployment_name=a", version),
    ] {
        let url = proxy.url();
        let line =
            format!("call {write} -p namespace=default --body '{body}' --json --base-url {url}");
        let call = || Ran::of(&mut overlaid(&folder, &line, "temporal.yaml", "temporal.yaml"));
        proxy.script([Fault::LoseReply]);
        call().exits(0);
        assert_eq!(call().exits(1).json()["status"], 409, "only the same key succeeds: {write}");
    }
    assert_eq!(proxy.counts().lost_replies, 5);
}
