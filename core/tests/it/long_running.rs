//! Starting, awaiting, cancelling and re-attaching long-running operations.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot::contract::Operation;
use surefoot::{Cancel, Client, ErrorKind, OperationHandle, Options, Outcome, Request};
use surefoot::{RetryPolicy, SavedOperation};
use surefoot_chaos::{Fault, Faults};
use surefoot_sandbox::Switch;

use crate::rig::{Rig, create_export, value};
use crate::streams::sse;
use crate::support::{Scripted, Step, lose, operation, plain, reply};

const SOON: Duration = Duration::from_millis(1);

fn export(client: &Client) -> Request {
    client.call(create_export()).json(&json!({ "format": "csv" }))
}

async fn provoked_export(rig: &Rig, failure: &str) -> OperationHandle {
    export(&rig.test_client()).options(Options::new().provoke(failure)).start().await.unwrap()
}

/// The states on the way to success.
async fn states(handle: &OperationHandle) -> Vec<String> {
    let mut states = Vec::new();
    let last = handle.wait(None, |status| states.extend(status.state.clone())).await.unwrap();
    assert_eq!(last.succeeded, Some(true));
    states.dedup();
    states
}

/// An API that has only a status field to poll.
fn job(mut lifecycle: Value) -> Arc<Operation> {
    lifecycle["state"] = json!("/status");
    lifecycle["states"] = json!({ "done": { "terminal": true, "succeeded": true } });
    let path = |name| json!({ "name": name, "in": "path", "required": true });
    let [account, fields] = [("X-Account", "header"), ("fields", "query")]
        .map(|(name, at)| json!({ "name": name, "in": at }));
    let parameters = json!([path("project"), path("job"), account, fields]);
    let poll = operation("GET", "/{project}/jobs/{job}", json!({ "parameters": parameters }));
    let long_running =
        json!({ "lifecycle": lifecycle, "poll": { "operation": poll, "id_parameter": "job" } });
    let parameters = json!([path("project"), account, fields]);
    operation(
        "POST",
        "/{project}/jobs",
        json!({ "parameters": parameters, "long_running": long_running }),
    )
}

fn status(status: &str) -> Step {
    reply(200).json(json!({ "status": status }))
}

#[tokio::test]
async fn an_export_is_awaited_across_broken_streams() {
    let rig = Rig::start(Faults { cut: 1.0, ..Faults::default() }).await;
    rig.seed(10);
    let order = ["queued", "gathering", "transcoding", "uploading", "complete"];
    let mut exports = 0;
    // On a busy machine an export may be over before its stream has enough events to be cut.
    while rig.proxy.counts().cuts < 3 {
        exports += 1;
        assert!(exports <= 50, "too few streams were cut");
        rig.proxy.script([Some(Fault::LoseReply), None, Some(Fault::Reset)]);
        let handle = export(&rig.client()).start().await.unwrap();
        let seen = states(&handle).await;
        let place = |state| order.iter().position(|it| it == state).unwrap();
        assert!(seen.iter().is_sorted_by_key(place), "{seen:?}");
        assert!(value(handle.status().result.unwrap())["size"].as_u64() > Some(0));
    }
    let counts = rig.proxy.counts();
    println!("{exports} exports: {counts:?}");
    assert_eq!((counts.resets, counts.lost_replies), (exports, exports));
    assert_eq!(rig.executions("exports.create") as u64, exports);
    assert!(rig.statuses("exports.get").is_empty(), "no poll is needed");
}

#[tokio::test]
async fn an_export_is_awaited_by_polling_when_streaming_is_switched_off() {
    let rig = Rig::start(Faults::default()).await;
    let switch = Switch { operation: Some("exports.watch".into()), ..Switch::default() };
    rig.sandbox.configure(|conditions| conditions.switches.push(switch)).unwrap();
    rig.proxy.script([None, None, Some(Fault::Reset), Some(Fault::Cut), Some(Fault::LoseReply)]);
    let handle = export(&rig.client()).start().await.unwrap();

    assert_eq!(states(&handle).await.last().unwrap(), "complete");
    assert_eq!((rig.statuses("exports.watch"), rig.proxy.counts().faults()), (vec![503], 3));
    assert!(rig.statuses("exports.get").len() >= 3);
}

#[tokio::test]
async fn a_failed_operation_is_an_error_with_its_code() {
    let rig = Rig::start(Faults::default()).await;
    let handle = provoked_export(&rig, "failed-export").await;
    let error = handle.wait(None, |_| {}).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::OperationFailed, Outcome::Applied));
    assert_eq!(error.code.as_deref(), Some("export_failed"));
    assert!(
        error.to_string().starts_with("exports.create: the operation ended as `failed`: "),
        "{error}"
    );
    assert!(handle.status().retryable);
}

#[tokio::test]
async fn a_timeout_leaves_the_operation_running_and_a_clone_can_cancel_it() {
    let rig = Rig::start(Faults::default()).await;
    rig.sandbox.configure(|conditions| conditions.export_step_ms = 10_000).unwrap();
    let handle = provoked_export(&rig, "slow-export").await;
    assert!(!handle.wait(Some(Duration::from_millis(50)), |_| {}).await.unwrap().settled);

    let waiting = handle.clone();
    let waiting = tokio::spawn(async move { waiting.wait(None, |_| {}).await });
    assert_eq!(handle.cancel().await.unwrap().state.as_deref(), Some("cancelled"));
    assert_eq!(waiting.await.unwrap().unwrap_err().code.as_deref(), Some("export_cancelled"));
}

#[tokio::test]
async fn a_saved_operation_is_found_again_only_in_its_region() {
    let rig = Rig::start(Faults::default()).await;
    let saved = export(&rig.client()).start().await.unwrap().save().export();
    let (saved, client) = (SavedOperation::import(&saved).unwrap(), rig.client());
    let handle = client.call(create_export()).attach(&saved).await.unwrap();
    assert_eq!(states(&handle).await.last().unwrap(), "complete");
    let by_id = client.call(create_export()).attach_id(saved.id().unwrap()).await.unwrap();
    assert_eq!((by_id.status(), by_id.save()), (handle.status(), saved.clone()));

    let mistyped = format!("{}0", saved.id().unwrap());
    let error = client.call(create_export()).attach_id(&mistyped).await.unwrap_err();
    assert_eq!(
        (error.kind, error.outcome),
        (ErrorKind::NotFound, Outcome::Unknown),
        "it may have expired"
    );

    let abroad = client.failover(None).await.unwrap().client;
    let error = abroad.call(create_export()).attach(&saved).await.unwrap_err();
    assert_eq!((error.kind, error.attempts), (ErrorKind::ForeignRegion, 0));
}

#[tokio::test]
async fn a_start_with_an_unknown_outcome_resumes_to_the_same_operation() {
    let rig = Rig::start(Faults::default()).await;
    rig.proxy.script([Some(Fault::LoseReply)]);
    let client = rig.client();
    let once = export(&client).options(Options::new().retry(RetryPolicy::never()));
    let error = once.start().await.unwrap_err();
    let reply = client.resume(error.intent().unwrap()).await.unwrap();
    states(&client.call(create_export()).attach_reply(&reply).unwrap()).await;
    assert_eq!(rig.executions("exports.create"), 1);
}

#[tokio::test]
async fn a_status_field_is_polled_under_the_starting_calls_path() {
    let server = Scripted::start([
        reply(202).json(json!({ "job": 7 })),
        status("novel").header("Retry-After", "0.2"),
        status("done"),
    ])
    .await;
    let request = plain(&server.url).call(job(json!({ "id": "/job" }))).param("project", "p");
    let request = request.param("X-Account", "s3cret").param("fields", "job");
    let handle = request.start().await.unwrap().with_poll_interval(SOON);
    assert_eq!(states(&handle).await, ["novel", "done"]);

    let seen = server.seen();
    assert_eq!([&seen[1].target, &seen[2].target], ["/p/jobs/7"; 2]);
    assert_eq!(server.headers("X-Account"), ["s3cret"; 3]);
    assert!(seen[2].at - seen[1].at >= Duration::from_millis(200));
    assert!(!handle.save().export().contains("s3cret"));
}

#[tokio::test]
async fn a_url_to_poll_is_followed_only_on_the_origin() {
    let elsewhere = Scripted::start([]).await;
    let accepted = |url: &str| reply(202).header("Location", url);
    let server = Scripted::start([
        accepted("/status/7?v=1"),
        status("done"),
        accepted(&elsewhere.url),
        reply(202),
    ])
    .await;
    let request =
        plain(&server.url).call(job(json!({ "url_header": "Location" }))).param("project", "p");
    let handle = request.clone().start().await.unwrap();
    assert_eq!(handle.status().resource, "{}");
    assert_eq!(handle.watch(None).next().await.unwrap().unwrap().state.unwrap(), "done");
    assert_eq!(server.seen()[1].target, "/status/7?v=1");

    let error = request.clone().start().await.unwrap().poll().await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Protocol, Outcome::Applied));
    assert!(elsewhere.seen().is_empty());
    let error = request.start().await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Decode, Outcome::Applied));
}

#[tokio::test]
async fn a_wait_outlasts_a_failed_poll_but_not_a_refused_one() {
    let server = Scripted::start([reply(202).json(json!({ "id": "a" }))]).await;
    server.then(vec![lose(); 5]);
    server.then([status("running"), reply(403), status("done")]);
    let request = plain(&server.url).call(job(json!({}))).param("project", "p");
    let handle = request.start().await.unwrap().with_poll_interval(SOON);
    let error = handle.wait(None, |_| {}).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::PermissionDenied, Outcome::Applied));
    assert_eq!(states(&handle).await, ["running", "done"]);
}

#[tokio::test]
async fn a_stream_that_tells_nothing_is_checked_by_a_poll_and_then_given_up() {
    let running = || reply(200).json(json!({ "id": "a", "settled": false }));
    let silent = || sse("data: ping\n\n");
    let server =
        Scripted::start([running(), silent(), running(), silent(), running(), silent(), running()])
            .await;
    server.then([reply(200).json(json!({ "settled": true }))]);
    states(&export(&plain(&server.url)).start().await.unwrap().with_poll_interval(SOON)).await;
    let streamed: Vec<_> =
        server.seen().iter().map(|seen| seen.target.ends_with("/events")).collect();
    assert_eq!(streamed, [false, true, false, true, false, true, false, false]);
}

#[tokio::test]
async fn cancelling_a_wait_does_not_cancel_the_operation() {
    let server = Scripted::start([reply(202).json(json!({ "id": "a", "settled": false }))]).await;
    let cancel = Cancel::new();
    let request = export(&plain(&server.url)).options(Options::new().cancel(cancel.clone()));
    let error = request.start().await.unwrap().wait(None, |_| cancel.cancel()).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Cancelled, Outcome::Applied));
    assert_eq!(server.seen().len(), 1);
}

#[tokio::test]
async fn cancelling_a_start_that_has_succeeded_leaves_its_handle_usable() {
    let (rig, cancel) = (Rig::start(Faults::default()).await, Cancel::new());
    let start = || export(&rig.client()).start_with(Options::new().cancel(cancel.clone()));
    let handle = start().await.unwrap();
    cancel.cancel();
    assert_eq!(states(&handle).await.last().unwrap(), "complete");
    assert_eq!(start().await.unwrap_err().kind, ErrorKind::Cancelled);
}

#[tokio::test]
async fn a_receipt_that_is_not_text_does_not_lose_the_operation() {
    let receipt = reply(202).header("Content-Type", "text/plain; charset=utf-16").text("x");
    let done = reply(200).json(json!({ "status": "done" }));
    let server = Scripted::start([receipt.header("Location", "/jobs/1"), done]).await;
    let request = plain(&server.url).call(job(json!({ "url_header": "Location" })));
    let handle = request.param("project", "p").start().await.unwrap();
    assert_eq!(handle.poll().await.unwrap().succeeded, Some(true));
}

#[tokio::test]
async fn an_operations_own_type_is_not_its_error_code() {
    for (error, code) in [(json!(null), None), (json!({ "type": "/no-room" }), Some("/no-room"))] {
        let ended =
            json!({ "type": "export", "settled": true, "succeeded": false, "error": error });
        let server = Scripted::start([reply(200).json(ended)]).await;
        let request = plain(&server.url).call(job(json!({}))).param("project", "p");
        assert_eq!(request.start().await.unwrap().failure().unwrap().code.as_deref(), code);
    }
}
