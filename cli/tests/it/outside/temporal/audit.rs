//! The audit finds which of Temporal's writes remember their `requestId`.

use super::{Server, order};
use crate::audit::Audited;
use crate::support::{Folder, overlaid, wait_until};

const KEY_SIGNALS: &str = "overlay: 1.1.0
info: { title: Wrong, version: 1.0.0 }
actions:
  - target: $.paths.*[?@.operationId == 'SignalWithStartWorkflowExecution']
    update: { x-surefoot: { idempotency: { body: /requestId } } }";

#[test]
#[ignore = "slow: runs Temporal"]
fn temporal_keeps_the_key_of_a_start_and_loses_that_of_a_signal_with_its_run() {
    let (server, folder, order) = (Server::start(), Folder::new(), order());
    let close = "[{ call: TerminateWorkflowExecution, parameters: { namespace: default, workflow_execution.workflow_id: '{unique}' } }]";
    folder.write("wrong.yaml", KEY_SIGNALS);
    folder.write(
        "inputs.yaml",
        format!(
            "StartWorkflowExecution:
               parameters: {{ namespace: default, workflowId: '{{unique}}' }}
               body: {order}
               between: {close}
             \nSignalWithStartWorkflowExecution:
               parameters: {{ namespace: default, workflowId: '{{unique}}', signalName: pay }}
               body: {order}
               between: {close}"
        ),
    );
    let audit = |more: &str| {
        let line = format!(
            "audit --base-url http://{} --rate 50 --inputs inputs.yaml --only GetSystemInfo \
             --writes TerminateWorkflowExecution {more}",
            server.http
        );
        let audited = Audited::by(&mut overlaid(&folder, &line, "temporal.yaml", "temporal.yaml"));
        println!("{}", audited.summary());
        audited
    };

    let audited = audit("--writes StartWorkflowExecution").breaks(&[]);
    for check in ["replay", "key-lock", "conflict", "lost-reply", "late-replay", "read-your-writes"]
    {
        audited.finds("v1.workflows.start", check, "held", "");
    }
    let runs = audited.made("id").len() as u64;
    wait_until(|| server.workflows() >= Some(runs));
    assert_eq!(server.workflows(), Some(runs), "each run is listed");

    let (signal, line) = (
        "v1.workflows.signal_with_start",
        "--writes SignalWithStartWorkflowExecution --overlay wrong.yaml",
    );
    let audited = audit(line).breaks(&["late-replay"]);
    audited.finds(signal, "replay", "not_checked", "so did a new key");
    audited.finds(signal, "late-replay", "broken", "it gave another object");
    folder.write("mends.yaml", audited.overlay().unwrap());
    audit(&format!("{line} --overlay mends.yaml")).breaks(&[]);
}
