//! The audit finds what is known of three servers' keys.

use std::process::Command;

use serde_json::Value;

use super::{Served, free_port, outside, start_gitea};
use crate::audit::Audited;
use crate::support::{Folder, checkout};

impl Served {
    fn audit(&self, line: &str) -> Audited {
        let mut audit = self
            .folder
            .command(&format!("audit api.yaml --base-url {} --rate 50 {line}", self.url));
        let audited =
            Audited::by(audit.envs(self.token.iter().map(|token| ("SUREFOOT_TOKEN", token))));
        println!("{}", audited.summary());
        audited
    }

    /// The ids in a listing, sorted as text.
    fn ids(&self, line: &str) -> Vec<String> {
        let id = |item: &Value| item["id"].to_string().trim_matches('"').to_owned();
        sorted(self.call(line).json().as_array().unwrap().iter().map(id).collect())
    }
}

fn sorted(mut ids: Vec<String>) -> Vec<String> {
    ids.sort();
    ids
}

fn made_by(audited: &Audited, operation: &str) -> Vec<String> {
    let made = audited.report["made"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["operation"] == operation);
    sorted(made.filter_map(|one| one["id"].as_str().map(str::to_owned)).collect())
}

#[test]
#[ignore = "slow: runs asgi-idempotency-header"]
fn asgi_idempotency_header_keeps_keys_but_accepts_a_changed_body() {
    let port = free_port();
    let mut server = Command::new(outside("SUREFOOT_AUDIT_PYTHON"));
    server.arg(checkout().join("cli/tests/programs/keyed.py")).arg(port.to_string());
    let api = Served::start(&mut server, port, "openapi.json");

    let audited = api.audit("--writes createOrder").breaks(&["key-reuse"]);
    audited.finds("orders.create", "key-reuse", "broken", "the first request's result");
    audited.finds("orders.create", "conflict", "held", "409 meant: the key is in progress");
    audited.finds("orders.create", "lost-reply", "held", "hung up");
    for check in ["replay", "key-lock"] {
        audited.finds("orders.create", check, "held", "");
    }
    assert_eq!(made_by(&audited, "orders.create"), api.ids("listOrders"));
}

/// Prefect takes long to start, so the port is taken first. `prefect server start` cannot do that.
const PREFECT: &str = "
import socket, sys
port = socket.socket()
port.bind(('127.0.0.1', int(sys.argv[1])))
import uvicorn
app = 'prefect.server.api.server:create_app'
uvicorn.Server(uvicorn.Config(app, factory=True, log_level='error')).run([port])
";

#[test]
#[ignore = "slow: runs Prefect"]
fn prefects_flow_runs_hold() {
    let (home, port) = (Folder::new(), free_port());
    let mut server = Command::new(outside("SUREFOOT_PREFECT_PYTHON"));
    server.args(["-c", PREFECT, &port.to_string()]);
    server.env("PREFECT_HOME", home.path("")).env("DO_NOT_TRACK", "1");
    for feature in [
        "SERVER_ANALYTICS_ENABLED",
        "CLOUD_ENABLE_ORCHESTRATION_TELEMETRY",
        "SERVER_UI_ENABLED",
        "API_BLOCKS_REGISTER_ON_START",
        "SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION",
    ] {
        server.env(format!("PREFECT_{feature}"), "false");
    }
    server.env("PREFECT__SERVER_WEBSERVER_ONLY", "true");
    let mut api = Served::start(&mut server, port, "api/openapi.json");
    api.url += "/api";

    // No file of inputs: the run's `flow_id` is that of a flow which the audit makes.
    let audited = api
        .audit("--writes flow_runs.create --writes flows.create --only flow_runs.read")
        .breaks(&[]);
    for check in ["replay", "lost-reply", "read-your-writes", "reply-schema"] {
        audited.finds("flow_runs.create", check, "held", "");
    }
    assert_eq!(made_by(&audited, "flow_runs.create"), api.ids("flow_runs.filter --body {}"));
    assert_eq!(made_by(&audited, "flows.create"), api.ids("flows.filter --body {}"));
}

const CLAIM: &str = "overlay: 1.1.0
info: { title: Wrong, version: 1.0.0 }
actions: [{ target: $, update: { x-surefoot: { idempotency: { header: Idempotency-Key } } } }]";

#[test]
#[ignore = "slow: runs Gitea"]
fn gitea_ignores_a_key_that_an_overlay_claims_for_it() {
    let home = Folder::new();
    let api = start_gitea(&home);
    api.call(r#"createCurrentUserRepo --body '{"name":"scratch"}'"#);
    api.folder.write("claim.yaml", CLAIM);
    api.folder
        .write("inputs.yaml", "issueCreateIssue: { parameters: { owner: owner, repo: scratch } }");
    let line = "--writes issueCreateIssue --writes createCurrentUserRepo --inputs inputs.yaml --only getVersion";

    let audited = api.audit(&format!("{line} --overlay claim.yaml"));
    let replays = |audited: &Audited| {
        let replays = audited.findings().iter().filter(|finding| finding["check"] == "replay");
        sorted(
            replays
                .map(|one| format!("{} {}", one["verdict"], one["evidence"]).replace('"', ""))
                .collect(),
        )
    };
    let expected = [
        "broken Sent again with its key, it gave another object: 1, then 2.",
        "broken Sent again with its key, it got 409, and not the first result.",
    ];
    assert_eq!(replays(&audited), expected);
    assert_eq!(api.ids("issueListIssues -p owner=owner -p repo=scratch"), ["1", "2"]);

    api.folder.write("mends.yaml", audited.overlay().unwrap());
    let mended = api.audit(&format!("{line} --overlay claim.yaml --overlay mends.yaml"));
    assert_eq!(
        replays(&mended),
        ["not_checked It declares no key. To try one, give `--try-key`."; 2]
    );

    let tried = api.audit(&format!("{line} --try-key Idempotency-Key"));
    assert!(
        tried.checks("not_checked").contains("undeclared-key")
            && !tried.checks("held").contains("undeclared-key")
    );
}
