//! What does and does not prove an outcome, when others stand between the client and the API.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use surefoot::contract::{Contract, Operation};
use surefoot::journal::SqliteJournal;
use surefoot::native::{NativeTransport, NetworkSettings};
use surefoot::platform::BoxFuture;
use surefoot::transport::{HttpRequest, HttpResponse, Transport, TransportError};
use surefoot::{Body, Client, Credential, Error, ErrorKind, Intent, Outcome, Request, StopReason};
use surefoot::{Event, Options, RetryPolicy};

use crate::rig::{create_export, create_payments};
use crate::support::*;

const PAGE: &str = "<!DOCTYPE html><title>Back soon</title>";

fn page(status: u16) -> Step {
    reply(status).header("Content-Type", "text/html").text(PAGE)
}

fn redirect(status: u16) -> Step {
    reply(status).header("Location", "/payments/1").text("")
}

fn keyed(mut fields: Value) -> Arc<Operation> {
    fields["retry"] = "keyed".into();
    fields.as_object_mut().unwrap().entry("idempotency").or_insert(json!({}));
    operation("POST", "/payments", fields)
}

fn once(request: Request) -> Request {
    request.options(Options::new().retry(RetryPolicy::never()))
}

fn is_catchable(error: &Error) -> bool {
    json!(error)["catchable_by_kind"] == true
}

/// The native transport, owning up to resends as a browser's does.
struct Resending(NativeTransport);

impl Transport for Resending {
    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        self.0.send(request)
    }

    fn may_resend(&self) -> bool {
        true
    }
}

#[tokio::test]
async fn an_error_states_the_reason_for_its_outcome() {
    let server = Scripted::start([reply(402), lose(), reply(201).cut(), reply(404)]).await;
    let (client, (_held, closed)) = (plain(&server.url), closed_port());
    let requests = [pay(&client), pay(&client), pay(&client), read(&client), pay(&plain(&closed))];
    let mut found = Vec::new();
    for request in requests {
        let error = json!(request.await.unwrap_err());
        found.push(format!("{}: {}", error["outcome"], error["outcome_reason"]).replace('"', ""));
    }
    let expected = [
        "not_applied: refused with 402",
        "unknown: sent, and no reply came",
        "applied: accepted with 201",
        "not_applied: not a write",
        "not_applied: never sent",
    ];
    assert_eq!(found, expected);
}

#[tokio::test]
async fn a_first_plain_refusal_stays_one_and_is_sent_once() {
    for status in [400, 404, 409, 422] {
        let server = Scripted::start([reply(status), reply(status)]).await;
        for client in [plain(&server.url), standard(&server.url)] {
            let error = pay(&client).await.unwrap_err();
            assert_eq!((error.outcome, error.attempts), (Outcome::NotApplied, 1), "{status}");
        }
    }
}

#[tokio::test]
async fn a_499_may_come_after_the_work_was_done() {
    let server = Scripted::start([reply(499), reply(499), reply(200)]).await;
    let client = plain(&server.url);
    assert_eq!(pay(&client).await.unwrap_err().outcome, Outcome::Unknown);
    assert_eq!((server.seen().len(), client.pending().await.unwrap().len()), (1, 1));
    assert_eq!(read(&client).await.unwrap().meta().attempts(), 2);
}

#[tokio::test]
async fn a_refusal_after_a_redirect_proves_nothing_and_an_unkeyed_write_is_not_sent_again() {
    for status in [405, 429] {
        let server = Scripted::start([redirect(307), reply(status)]).await;
        let client = plain(&server.url);
        assert_eq!(pay(&client).await.unwrap_err().outcome, Outcome::Unknown, "{status}");
        assert_eq!((server.seen().len(), client.pending().await.unwrap().len()), (2, 1));
    }
}

#[tokio::test]
async fn a_409_to_a_fresh_key_is_in_progress_if_the_contract_or_a_wait_says_so() {
    let declared = keyed(json!({ "idempotency": { "conflict": "in-progress" } }));
    for (operation, first) in
        [(declared, reply(409)), (keyed(json!({})), reply(409).header("Retry-After", "0"))]
    {
        let server = Scripted::start([first.clone(), reply(201), first]).await;
        let request = plain(&server.url).call(operation);
        assert_eq!(request.clone().await.unwrap().meta().attempts(), 2);
        let error = once(request).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::InProgress, Outcome::Unknown));
    }
}

#[tokio::test]
async fn a_gateways_page_is_not_the_apis_acceptance() {
    let json_only = json!({ "accept": "application/json" });
    let server = Scripted::start([page(200), reply(201), page(200), page(200).cut()]).await;
    let client = plain(&server.url);
    assert_eq!(client.call(keyed(json_only.clone())).await.unwrap().status(), 201);
    let keys = server.headers("idempotency-key");
    assert_eq!(keys[0], keys[1]);

    for pending in [1, 2] {
        let error = client.call(operation("POST", "/a", json_only.clone())).await.unwrap_err();
        assert_eq!((error.outcome, error.stop), (Outcome::Unknown, StopReason::Unprotected));
        assert_eq!(client.pending().await.unwrap().len(), pending);
    }
    server.then([page(200), page(200), page(200)]);
    assert_eq!(pay(&client).await.unwrap_err().outcome, Outcome::Unknown);
    client.call(operation("POST", "/a", json!({ "accept": "text/html" }))).await.unwrap();
    assert_eq!(read(&client).await.unwrap().body(), PAGE);
}

#[tokio::test]
async fn only_the_apis_own_404_settles_a_delete_in_doubt() {
    for gateways in [page(404), reply(404).text("404 page not found"), reply(410).text("")] {
        let server = Scripted::start([reply(502), gateways]).await;
        let client = plain(&server.url);
        assert_eq!(client.request("DELETE", "/a").await.unwrap_err().outcome, Outcome::Unknown);
        assert_eq!(client.pending().await.unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_delete_that_returns_nothing_succeeds_once_it_is_settled_even_by_another_process() {
    let server = Scripted::start([lose(), reply(404), reply(404), lose(), reply(410)]).await;
    let client = plain(&server.url);
    let delete = client.call(operation("DELETE", "/a", json!({ "returns_nothing": true })));
    let done = delete.clone().await.unwrap();
    assert_eq!((done.status(), done.body().len()), (404, 0));
    assert_eq!(delete.clone().await.unwrap_err().outcome, Outcome::NotApplied);
    assert!(client.pending().await.unwrap().is_empty());

    let exported = once(delete).await.unwrap_err().intent().unwrap().export();
    let resumed = plain(&server.url).resume(&Intent::import(&exported).unwrap()).await;
    assert_eq!(resumed.unwrap().status(), 410);
}

#[tokio::test]
async fn a_declared_303_is_a_success_and_leads_to_the_result_if_there_is_one() {
    let steps = [redirect(303), redirect(303), reply(200).text("7"), redirect(303), reply(403)];
    let server = Scripted::start(steps).await;
    let client = plain(&server.url);
    let bare = operation("POST", "/a", json!({ "results": [303], "returns_nothing": true }));
    let reply = client.call(bare).await.unwrap();
    assert_eq!((reply.status(), reply.meta().header("location")), (303, Some("/payments/1")));

    let with_content = client.call(operation("POST", "/a", json!({ "results": [303] })));
    assert_eq!(with_content.clone().await.unwrap().body(), "7");
    let error = with_content.await.unwrap_err();
    let found = (error.outcome, error.kind, error.status);
    assert_eq!(found, (Outcome::Applied, ErrorKind::Protocol, Some(403)));
    let methods: Vec<_> = server.seen().into_iter().map(|seen| seen.method).collect();
    assert_eq!(methods, ["POST", "POST", "GET", "POST", "GET"]);
    assert!(client.pending().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_declared_304_is_not_modified_unless_the_write_is_already_in_doubt() {
    let unchanged = || reply(304).text("");
    let server = Scripted::start([unchanged(), lose(), unchanged(), unchanged()]).await;
    let client = plain(&server.url);
    let start = client.call(keyed(json!({ "results": [304] })));
    let reply = start.clone().await.unwrap();
    assert_eq!(reply.status(), 304);
    assert_eq!(reply.json::<Value>().unwrap_err().outcome, Outcome::NotApplied);
    assert!(client.pending().await.unwrap().is_empty());

    assert_eq!(start.await.unwrap_err().outcome, Outcome::Unknown);
    assert_eq!(pay(&client).await.unwrap_err().outcome, Outcome::Unknown, "it is not declared");
}

#[tokio::test]
async fn a_reply_is_classified_as_it_came_and_scrubbed_only_for_display() {
    let declared = contract(json!({
        "profile": "standard",
        "errors": { "codes": { "payments-in-progress": { "role": "in-progress" } } },
    }));
    let body = json!({ "code": "payments-in-progress", "detail": "busy with payments" });
    let server = Scripted::start([reply(400).json(body)]).await;
    let client = quick(declared, &server.url).header("X-Api-Key", "payments").build().unwrap();
    let error = once(pay(&client)).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::InProgress, Outcome::Unknown));
    assert_eq!(error.code.as_deref(), Some("payments-in-progress"));
    assert!(error.message.ends_with("busy with [redacted]"), "{error}");
}

#[tokio::test]
async fn an_undeclared_422_to_the_callers_key_may_mean_in_progress() {
    let server = Scripted::start([reply(422).json(json!({ "errorCode": "704" }))]).await;
    let error = pay(&standard(&server.url)).idempotency_key("order-1").await.unwrap_err();
    assert_eq!((error.outcome, error.attempts), (Outcome::Unknown, 1));
    assert!(is_catchable(&error));
}

#[tokio::test]
async fn under_the_callers_key_whatever_keeps_a_write_from_being_sent_leaves_it_unknown() {
    let server = Scripted::start([]).await;
    let client = standard(&server.url);
    let gone = tempfile::tempdir().unwrap().path().join("receipt.pdf");
    let upload = client.request("POST", "/files").body(Body::file(gone));
    for request in [upload, pay(&client).header("X-Note", "a\nb"), pay(&client).refuse("closed")] {
        let error = request.clone().await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::InvalidInput, Outcome::NotApplied));
        let error = request.idempotency_key("order-1").await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::InvalidInput, Outcome::Unknown));
        assert!(is_catchable(&error) && error.intent().unwrap().key() == Some("order-1"));
    }
    let unusable = pay(&client).idempotency_key("a\nb").await.unwrap_err();
    assert_eq!((unusable.outcome, server.seen().len()), (Outcome::NotApplied, 0));
}

#[tokio::test]
async fn a_handler_for_a_status_never_gets_a_write_that_is_known_to_have_been_sent() {
    let server = Scripted::start([reply(401), reply(401), reply(401), lose(), reply(401)]).await;
    let client = standard(&server.url);
    let order = |key: &str| pay(&client).idempotency_key(key);
    let first = order("a").await.unwrap_err();
    assert!(first.outcome == Outcome::Unknown && is_catchable(&first));

    let errors = [
        order("a").await,
        client.resume(first.intent().unwrap()).await,
        order("a").refuse("closed").await,
        order("b").await,
    ];
    for error in errors.map(Result::unwrap_err) {
        assert!(error.outcome == Outcome::Unknown && !is_catchable(&error), "{error:?}");
    }
    assert_eq!(server.seen().len(), 5);
}

#[tokio::test]
async fn where_the_host_may_resend_a_second_copys_refusal_proves_nothing() {
    let rows =
        [("POST", 409, true), ("PUT", 412, true), ("DELETE", 404, true), ("POST", 429, false)];
    for (method, status, catchable) in rows {
        let server = Scripted::start([reply(status)]).await;
        let transport = Resending(NativeTransport::new(NetworkSettings::default()).unwrap());
        let client = quick(Contract::plain(), &server.url).transport(transport).build().unwrap();
        let error = client.request(method, "/a").await.unwrap_err();
        assert_eq!((error.outcome, is_catchable(&error)), (Outcome::Unknown, catchable));
        assert_eq!(server.seen().len(), 1, "{method} {status}");
    }
}

#[tokio::test]
async fn a_key_that_belongs_to_a_credential_is_not_sent_again_with_another() {
    let server = Scripted::start([lose(), reply(201)]).await;
    let client = quick(Contract::plain(), &server.url).principal("shop").token("first-token");
    let client = client.build().unwrap();
    let request = client.call(keyed(json!({ "idempotency": { "scope": "credential" } })));
    let error = once(request).await.unwrap_err();
    let intent = Intent::import(&error.intent().unwrap().export()).unwrap();

    client.rotate_credential(None, Credential::token("second-token")).unwrap();
    let refused = client.resume(&intent).await.unwrap_err();
    assert_eq!((refused.outcome, refused.stop), (Outcome::Unknown, StopReason::ContextChanged));
    client.rotate_credential(None, Credential::token("first-token")).unwrap();
    client.resume(&intent).await.unwrap();
    assert_eq!(server.headers("authorization"), ["Bearer first-token"; 2]);
}

#[tokio::test]
async fn such_a_key_follows_a_new_credential_only_while_nothing_can_have_run() {
    for (first, sent) in [(lose(), 1), (reply(429), 2)] {
        let server = Scripted::start([first, lose()]).await;
        let slot = Arc::new(std::sync::OnceLock::<Client>::new());
        let own = slot.clone();
        let client = quick(Contract::plain(), &server.url).token("first-token");
        let client = client.on_event(move |event| {
            if let Event::Retry { attempt, .. } = event {
                let token = Credential::token(format!("token-{attempt}"));
                own.get().unwrap().rotate_credential(None, token).unwrap();
            }
        });
        let client = slot.get_or_init(|| client.build().unwrap());
        let request = client.call(keyed(json!({ "idempotency": { "scope": "credential" } })));
        let error = request.await.unwrap_err();
        assert_eq!((error.stop, server.seen().len()), (StopReason::ContextChanged, sent));

        // The write belongs to the token that may have run it.
        let used = server.headers("authorization").pop().unwrap().replace("Bearer ", "");
        client.rotate_credential(None, Credential::token(used)).unwrap();
        let pending = client.pending().await.unwrap();
        assert_eq!(pending.len(), 1);
        client.resume(&pending[0]).await.unwrap_err();
        assert!(server.seen().len() > sent);
    }
}

#[tokio::test]
async fn a_write_that_is_dropped_at_any_step_before_its_result_is_pending() {
    let folder = tempfile::tempdir().unwrap();
    for key in [None, Some("order")] {
        let server = Scripted::start(vec![reply(201); 200]).await;
        let journal = SqliteJournal::open(folder.path().join(key.unwrap_or("minted"))).unwrap();
        let client = quick(Contract::standard(), &server.url).journal(journal).build().unwrap();
        let mut dropped_after_arrival = 0;
        for polls in 1.. {
            let (request, before) = (pay(&client), server.seen().len());
            let request = match key {
                Some(key) => request.idempotency_key(format!("{key}-{polls}")),
                None => request,
            };
            let (mut call, mut left) = (Box::pin(request.send()), polls);
            let is_delivered = std::future::poll_fn(|context| {
                left -= 1;
                match call.poll_unpin(context) {
                    std::task::Poll::Pending if left > 0 => std::task::Poll::Pending,
                    polled => std::task::Poll::Ready(polled.is_ready()),
                }
            });
            let is_delivered = is_delivered.await;
            drop(call);
            let (has_arrived, pending) = (server.seen().len() > before, client.pending().await);
            let pending = pending.unwrap();
            if is_delivered {
                assert!(pending.is_empty());
                break;
            }
            assert!(!has_arrived || pending.len() == 1, "lost after {polls} polls");
            dropped_after_arrival += usize::from(has_arrived);
            for intent in pending {
                client.resume(&intent).await.unwrap();
            }
        }
        assert!(dropped_after_arrival > 0);
    }
}

#[tokio::test]
async fn a_binding_can_put_an_undelivered_write_back_and_forget_settled_keys() {
    let folder = tempfile::tempdir().unwrap();
    let server = Scripted::start(vec![reply(201); 4]).await;
    let journal = SqliteJournal::open(folder.path().join("writes.db")).unwrap();
    let durable = quick(Contract::standard(), &server.url).journal(journal).build().unwrap();
    for (client, remembered) in [(standard(&server.url), 0), (durable, 1)] {
        let reply = pay(&client).idempotency_key("order-1").await.unwrap();
        client.keep_pending(reply.meta());
        assert_eq!(client.forget_settled(Duration::ZERO).await.unwrap(), 0);
        client.resume(&client.pending().await.unwrap()[0]).await.unwrap();
        assert!(client.pending().await.unwrap().is_empty());
        assert_eq!(client.forget_settled(Duration::from_secs(3600)).await.unwrap(), 0);
        assert_eq!(client.forget_settled(Duration::ZERO).await.unwrap(), remembered);
    }
    assert_eq!(server.headers("idempotency-key"), ["order-1"; 4]);
}

#[tokio::test]
async fn a_batch_that_is_stopped_before_sending_is_unknown_if_an_item_has_the_callers_key() {
    let client = standard(&Scripted::start([]).await.url);
    for (item, outcome) in
        [(json!({}), Outcome::NotApplied), (json!({ "idempotency_key": "a" }), Outcome::Unknown)]
    {
        let batch = client.call(create_payments()).json(&json!({ "items": [{}, item] }));
        let error = batch.refuse("closed").batch().await.unwrap_err();
        assert_eq!((error.outcome, is_catchable(&error)), (outcome, false));
    }
}

#[tokio::test]
async fn a_failure_to_attach_never_says_that_the_operation_was_not_started() {
    let server = Scripted::start([reply(401)]).await;
    let export = standard(&server.url).call(create_export());
    let errors = [
        export.clone().attach_id("e1").await.unwrap_err(),
        export.refuse("a bad option").attach_id("e1").await.unwrap_err(),
        surefoot::SavedOperation::import("{").unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.outcome), [Outcome::Unknown; 3]);
    assert_eq!(server.seen().len(), 1);
}
