//! The command reads a reply by the rules of `docs/decoding.md`.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use wiremock::{Request, ResponseTemplate};

use crate::stub::Stub;

const DOCUMENT: &str = "paths:
  /things:
    post:
      operationId: create
      x-surefoot: { idempotency: { header: Idempotency-Key } }
      responses: { '200': { content: { application/json: { schema: &thing { required: [id], properties: { id: { type: string } } } } } } }
    get:
      operationId: list
      parameters: [{ name: cursor, in: query, schema: { type: string } }]
      responses: { '200': { content: { application/json: { schema: { properties: { data: { items: *thing }, next_cursor: { type: string } } } } } } }
  /maybe:
    get: { operationId: maybe, responses: { '200': { content: { application/json: { schema: *thing } } }, '204': {} } }
  /text:
    get: { operationId: text, responses: { '200': { content: { text/plain: { schema: { type: string } } } } } }
  /unknown:
    get: { operationId: unknown, responses: { '200': {} } }
  /events:
    get: { operationId: events, responses: { '200': { content: { text/event-stream: { schema: *thing } } } } }";

const LATIN_JSON: &str = "application/json; charset=iso-8859-1";

fn answering(media_type: &str, body: &[u8]) -> Stub {
    let stub = Stub::replying(ResponseTemplate::new(200).set_body_raw(body, media_type));
    stub.describe(DOCUMENT);
    stub
}

#[test]
fn text_is_printed_in_utf_8_and_saved_as_it_came() {
    let stub = answering("text/plain; charset=iso-8859-1", b"caf\xe9");
    for operation in ["text", "unknown"] {
        assert_eq!(stub.call(operation).exits(0).stdout, "café");
        stub.call(&format!("{operation} -o saved")).exits(0);
        assert_eq!(fs::read(stub.folder.path("saved")).unwrap(), b"caf\xe9");
    }
}

#[test]
fn json_follows_its_charset_and_is_never_mended() {
    let body = b"{\"id\":\"caf\xe9\"}";
    assert_eq!(answering(LATIN_JSON, body).call("create").exits(0).json(), json!({ "id": "café" }));
    answering("application/json", body).call("create").exits(4).says("charset");
}

#[test]
fn a_resumed_reply_follows_its_charset() {
    let has_failed = AtomicBool::new(false);
    let stub = Stub::replying(move |_: &Request| match has_failed.swap(true, Ordering::Relaxed) {
        false => ResponseTemplate::new(500),
        true => ResponseTemplate::new(200).set_body_raw(*b"{\"id\":\"caf\xe9\"}", LATIN_JSON),
    });
    stub.describe(DOCUMENT).call("create --journal j.db --attempts 1").exits(3);
    let resume = format!("resume api.yaml --journal j.db --base-url {}", stub.url());
    let printed = stub.folder.run(&resume).exits(0).stdout;
    assert!(printed.ends_with("{\"id\":\"café\"}\n"), "{printed}");
}

#[test]
fn an_empty_body_is_refused_only_where_a_value_is_promised() {
    for body in [&b""[..], b" \n"] {
        let stub = answering("application/json", body);
        stub.call("create").exits(4).says("empty");
        assert_eq!(stub.call("maybe").exits(0).stdout, "");
    }
}

#[test]
fn an_item_that_is_not_json_is_never_printed() {
    let stub = answering("application/json", br#"{"data":[{"id":"1"},{"id":nope}]}"#);
    let failure = stub.call("list --all --json").exits(1).json();
    assert_eq!(failure["kind"], "decode");
}

#[test]
fn an_event_that_is_not_json_is_a_string_and_the_stream_goes_on() {
    let stub = answering("text/event-stream", b"data: {not\n\ndata: {\"id\":\"1\"}\n\n");
    assert_eq!(stub.call("events").exits(0).lines(), [json!("{not"), json!({ "id": "1" })]);
}
