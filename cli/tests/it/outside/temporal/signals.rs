//! A signal whose reply is lost only once its run has gone, and with it Temporal's memory of the key.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use serde_json::{Value, json};

use super::{Server, order};
use crate::support::{Folder, Process, Ran, outside, overlaid, wait_until};

const ROUNDS: usize = 5;

/// Shows that the test would notice a signal that is taken twice.
const KEY_EVERY_WRITE: &str = "overlay: 1.1.0
info: { title: Wrong, version: 1.0.0 }
actions: [{ target: $, update: { x-surefoot: { idempotency: { body: /requestId } } } }]";

#[test]
#[ignore = "slow: runs Temporal and a worker"]
fn temporal_takes_a_signal_at_most_once_though_its_reply_is_lost() {
    let server = Server::start();
    let mut worker = Command::new(outside("SUREFOOT_TEMPORAL_PYTHON"));
    worker.args(["-c", include_str!("../../../programs/temporal_worker.py"), &server.grpc]);
    let _worker = Process(worker.spawn().unwrap());
    let folder = Folder::new();
    folder.write("wrong.yaml", KEY_EVERY_WRITE);

    for with_start in [false, true] {
        for round in 0..ROUNDS {
            let (ran, taken) = signal(&server, &folder, with_start, &round.to_string(), "");
            assert_eq!(taken, 1, "with start: {with_start}");
            assert_eq!(ran.exits(3).json()["outcome"], "unknown");
        }
        let (ran, taken) = signal(&server, &folder, with_start, "keyed", "--overlay wrong.yaml");
        assert_eq!((ran.status, taken), (Some(0), 2), "with start: {with_start}");
    }
}

/// Makes one call with the default settings, and counts the signals in the workflow's histories.
fn signal(
    server: &Server,
    folder: &Folder,
    with_start: bool,
    name: &str,
    more: &str,
) -> (Ran, usize) {
    let id = format!("order-{with_start}-{name}");
    let call = |line: String| {
        Ran::of(&mut overlaid(folder, &format!("call {line}"), "temporal.yaml", "temporal.yaml"))
    };
    let line = if with_start {
        format!("SignalWithStartWorkflowExecution -p workflowId={id} --body '{}'", order())
    } else {
        let mut renewing = order();
        renewing["input"] = json!([true]);
        let start = format!("StartWorkflowExecution -p workflowId={id} --body '{renewing}'");
        call(format!("{start} -p namespace=default --base-url http://{}", server.http)).exits(0);
        format!("SignalWorkflowExecution -p workflow_execution.workflow_id={id} --body '{{}}'")
    };

    let mut first = None;
    let has_gone = || {
        let runs = runs(server, &id, None);
        first = runs.last().filter(|run| run.is_closed).map(|run| run.id.clone());
        first.is_some()
    };
    let ran = losing_first_reply(&server.http, has_gone, |url| {
        call(format!(
            "{line} -p namespace=default -p signalName=pay --json --base-url {url} {more}"
        ))
    });
    // A second start begins a chain of its own, which does not lead back to the first run.
    let first = first.expect("a reply was lost");
    let mut runs = BTreeSet::from_iter(runs(server, &id, None));
    runs.extend(self::runs(server, &id, Some(&first)));
    (ran, runs.iter().map(|run| run.signals).sum())
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    id: String,
    signals: usize,
    is_closed: bool,
}

/// A run (by default the current one) and those that it continues, read by Temporal's own client.
fn runs(server: &Server, workflow: &str, run: Option<&str>) -> Vec<Run> {
    let run = run.map(|run| format!("--run-id {run}")).unwrap_or_default();
    let history = server.ask(&format!("workflow show -o json -w {workflow} {run}")).exits(0).json();
    let events = history["events"].as_array().unwrap();
    let count = |kind: &str| {
        let kind = Value::from(format!("EVENT_TYPE_WORKFLOW_EXECUTION_{kind}"));
        events.iter().filter(|event| event["eventType"] == kind).count()
    };
    let started = &events[0]["workflowExecutionStartedEventAttributes"];
    let mut chain = vec![Run {
        id: started["originalExecutionRunId"].as_str().unwrap().to_owned(),
        signals: count("SIGNALED"),
        is_closed: count("COMPLETED") + count("CONTINUED_AS_NEW") > 0,
    }];
    if let Some(earlier) = started["continuedExecutionRunId"].as_str() {
        chain.extend(runs(server, workflow, Some(earlier)));
    }
    chain
}

/// Runs `call` with the URL of a relay, which holds the first reply until `ready` and then drops it.
fn losing_first_reply(
    upstream: &str,
    mut ready: impl FnMut() -> bool + Send,
    call: impl FnOnce(&str) -> Ran,
) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, done) = (listener.local_addr().unwrap(), AtomicBool::new(false));
    let pipe = |from: &TcpStream, to: &TcpStream| {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        thread::spawn(move || io::copy(&mut from, &mut to));
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            for (number, client) in
                listener.incoming().take_while(|_| !done.load(SeqCst)).enumerate()
            {
                let (client, mut server) = (client.unwrap(), TcpStream::connect(upstream).unwrap());
                pipe(&client, &server);
                if number > 0 {
                    pipe(&server, &client);
                    continue;
                }
                let mut status = [0; 12];
                server.read_exact(&mut status).unwrap();
                assert_eq!(&status, b"HTTP/1.1 200");
                wait_until(&mut ready);
                client.shutdown(Shutdown::Both).unwrap();
            }
        });
        let ran = call(&format!("http://{address}"));
        done.store(true, SeqCst);
        TcpStream::connect(address).unwrap();
        ran
    })
}
