//! Keys, retry classes and paging: what is inferred, what is not, and what `inspect` says of it.

use serde_json::{Value, json};
use surefoot_contract::Paging;
use surefoot_generator::{Inspection, Model};

use crate::support::{HEAD, accepted, confirm, load_files, model, operation};

const WRITES: &str = "
paths:
  /headers:
    post: { parameters: [{ name: idempotency_KEY, in: header, required: true, schema: { type: string } }] }
  /fields:
    post: { requestBody: { content: { application/json: { schema: { required: [IdempotencyKey], properties: { IdempotencyKey: { type: string } } } } } } }
  /requests:
    post: { requestBody: { content: { application/json: { schema: { properties: { requestId: { type: string } } } } } } }
  /queries:
    post: { parameters: [{ name: Idempotency-Key, in: query, schema: { type: string } }] }
  /filters:
    post: { requestBody: { content: { application/json: { schema: { properties: { idempotency_key: { type: object } } } } } } }
    get: {}
    put: {}
";

/// Each operation's key, or else its retry class.
fn protection(root: &str) -> Value {
    let model = model(&format!("x-surefoot: {root}{WRITES}"));
    let each = model.operations.iter().map(|operation| &operation.descriptor);
    each.map(|d| d.idempotency.as_ref().map_or(json!(d.retry), |key| json!(key))).collect()
}

#[test]
fn only_a_header_or_text_field_named_idempotency_key_is_evidence() {
    let expected = json!([{ "header": "idempotency_KEY" }, { "body": "/IdempotencyKey" }, "unprotected", "unprotected", "unprotected", "safe", "safe"]);
    assert_eq!(protection("{}"), expected);
    let model = model(WRITES);
    assert_eq!(operation(&model, "headers.create").parameters, []);
    assert_eq!(
        operation(&model, "fields.create").body.as_ref().unwrap().filled,
        ["IdempotencyKey"]
    );
}

#[test]
fn a_field_that_names_an_earlier_write_is_left_to_the_caller() {
    let body = "requestBody: { content: { application/json: { schema: { properties: { idempotency_key: { type: string } } } } } }";
    let model = model(&format!(
        "paths:
  /payments/search: {{ post: {{ {body} }} }}
  /payments/cancel: {{ post: {{ operationId: CancelPaymentByIdempotencyKey, {body} }} }}
  /payments: {{ post: {{ {body} }} }}"
    ));
    let retries: Value = model.operations.iter().map(|o| json!(o.descriptor.retry)).collect();
    assert_eq!(retries, json!(["unprotected", "unprotected", "keyed"]));
}

#[test]
fn inspect_offers_no_write_as_a_read_and_no_tracing_header_as_a_key() {
    let model = model(
        "paths:
  /checks/{id}/deposit: { post: { operationId: checkDeposit } }
  /reports/query: { post: { responses: { 201: {} } } }
  /orders: { post: { parameters: [{ name: X-Request-Id, in: header }] } }
  /names/check: { post: {} }",
    );
    assert_eq!(to_declare(&model)[2], json!(["names.check"]));
    assert!(!Inspection::new(&model).overlay().unwrap().contains("X-Request-Id"));
}

#[test]
fn the_suggested_overlay_declares_nothing_until_a_guess_is_confirmed() {
    let document =
        format!("{HEAD}paths: {{ /orders: {{ post: {{}} }}, /names/check: {{ post: {{}} }} }}");
    let bare = accepted(load_files(&document, &[])).model;
    let suggested = Inspection::new(&bare).overlay().unwrap().to_owned();

    let unread = accepted(load_files(&document, &[&suggested]));
    assert_eq!(unread.model.operations, bare.operations);
    assert!(unread.warnings[0].message.contains("has no actions"));

    let confirmed = accepted(load_files(&document, &[&confirm(&suggested)])).model;
    let retries: Value = confirmed.operations.iter().map(|o| json!(o.descriptor.retry)).collect();
    assert_eq!(retries, json!(["keyed", "safe"]));
}

#[test]
fn a_body_key_at_the_root_applies_only_where_the_body_has_the_field() {
    let found = protection("{ idempotency: { body: /requestId } }");
    assert_eq!((&found[2], &found[3]), (&json!({ "body": "/requestId" }), &json!("unprotected")));
}

#[test]
fn the_standard_profile_keys_every_write_and_false_keys_none() {
    assert_eq!(protection("{ profile: standard }"), json!([{}, {}, {}, {}, {}, "safe", {}]));
    assert_eq!(protection("{ idempotency: false }")[0], "unprotected");
}

fn listing(parameters: &[(&str, &str)], reply: &str) -> String {
    let parameters = parameters
        .iter()
        .map(|(name, ty)| format!("{{ name: {name}, in: query, schema: {{ type: {ty} }} }}"));
    let reply =
        reply.replace("LIST", "{ type: array, items: { properties: { id: { type: string } } } }");
    let reply = reply
        .replace("TEXT", "{ type: string }")
        .replace("FLAG", "{ type: boolean }")
        .replace("COUNT", "{ type: integer }");
    let content = format!("content: {{ application/json: {{ schema: {reply} }} }}");
    format!(
        "{{ get: {{ parameters: [{}], responses: {{ 200: {{ {content} }} }} }} }}",
        parameters.collect::<Vec<_>>().join(", ")
    )
}

fn paging(parameters: &[(&str, &str)], reply: &str) -> Value {
    let model = model(&format!("paths: {{ /things: {} }}", listing(parameters, reply)));
    json!(model.operations[0].descriptor.paging.clone().map(Paging::declarable))
}

#[test]
fn the_common_shapes_of_paging_are_recognised() {
    assert_eq!(
        paging(
            &[("pageToken", "string")],
            "{ properties: { things: LIST, others: LIST, nextPageToken: TEXT } }"
        ),
        json!({ "style": "cursor", "items": "/things", "request": { "query": "pageToken" }, "next": "/nextPageToken" })
    );
    assert_eq!(
        paging(
            &[("cursor", "string")],
            "{ properties: { cursor: { properties: { data: LIST, next: TEXT, hasMore: FLAG } } } }"
        ),
        json!({ "style": "cursor", "items": "/cursor/data", "request": { "query": "cursor" }, "next": "/cursor/next", "has_more": "/cursor/hasMore" })
    );
    assert_eq!(
        paging(&[("starting_after", "string")], "{ properties: { data: LIST, has_more: FLAG } }"),
        json!({ "style": "last-item", "items": "/data", "request": { "query": "starting_after" }, "next": "/id", "has_more": "/has_more" })
    );
    assert_eq!(
        paging(
            &[("cursor", "string")],
            "{ properties: { results: LIST, next: { type: string, format: uri } } }"
        ),
        json!({ "style": "next-url", "items": "/results", "next": "/next" })
    );
    assert_eq!(
        paging(&[("offset", "integer")], "{ properties: { items: LIST, total: COUNT } }"),
        json!({ "style": "offset", "items": "/items", "request": { "query": "offset" }, "total": "/total" })
    );
    assert_eq!(
        paging(&[("page", "integer, default: 0")], "LIST"),
        json!({ "style": "page", "items": "", "request": { "query": "page" }, "first": 0 })
    );
    let linked = listing(&[("page", "integer")], "LIST")
        .replace("content:", "headers: { Link: {} }, content:");
    let model = model(&format!("paths: {{ /things: {linked} }}"));
    assert_eq!(
        json!(model.operations[0].descriptor.paging),
        json!({ "style": "link", "items": "", "inferred": {} })
    );
}

#[test]
fn paging_is_not_assumed_without_an_end_or_with_two_lists_to_choose_from() {
    assert_eq!(paging(&[("after", "string")], "LIST"), Value::Null);
    assert_eq!(
        paging(
            &[("cursor", "string")],
            "{ properties: { cats: LIST, dogs: LIST, next_cursor: TEXT } }"
        ),
        Value::Null
    );
}

fn to_declare(model: &Model) -> [Value; 3] {
    let report = json!(Inspection::new(model));
    ["unprotected_writes", "unrecognised_lists", "possible_reads"].map(|key| report[key].clone())
}

#[test]
fn the_overlay_that_inspect_prints_declares_all_that_it_lists() {
    let document = format!(
        "{HEAD}paths:
  /orders: {{ post: {{}} }}
  /orders/search: {{ post: {{}} }}
  /orders/get-or-create: {{ post: {{}} }}
  \"/it's \\\"odd\\\" \\\\ \\n#/notes\": {{ post: {{}} }}
  /shared: {{ $ref: '#/components/pathItems/Shared' }}
  /starts: {{ post: {{ requestBody: {{ content: {{ application/json: {{ schema: {{ properties: {{ requestId: {{ type: string }} }} }} }} }} }} }} }}
  /messages: {}
  /tops: {}
components: {{ pathItems: {{ Shared: {{ patch: {{}} }} }} }}
",
        listing(&[("after", "string")], "LIST"),
        listing(&[("limit", "integer")], "{ properties: { items: LIST, next_page: TEXT } }"),
    );
    let before = accepted(load_files(&document, &[])).model;
    let [writes, lists, reads] = to_declare(&before);
    assert_eq!(writes.as_array().unwrap().len(), 6);
    assert_eq!((lists, reads), (json!(["messages.list", "tops.list"]), json!(["orders.search"])));

    let text = Inspection::new(&before).to_string();
    let pasted = &text[text.find("# To declare them").unwrap()..];
    let after = accepted(load_files(&document, &[&confirm(pasted)]));
    assert_eq!(after.warnings, []);
    assert_eq!(to_declare(&after.model), [json!([]), json!([]), json!([])]);
    let descriptor = |name| json!(operation(&after.model, name).descriptor);
    assert_eq!(descriptor("orders.search")["retry"], "safe");
    assert_eq!(descriptor("starts.create")["idempotency"], json!({ "body": "/requestId" }));
    assert_eq!(descriptor("messages.list")["paging"]["style"], "last-item");
}

#[test]
fn inspect_gives_each_operation_as_json() {
    let model = model("paths: { /pets: { post: { operationId: createPet } } }");
    let expected = json!([{
        "id": "createPet", "method": "POST", "path": "/pets", "name": "pets.create",
        "kind": "mutation", "retry": "unprotected", "pagination": null, "alternatives": [],
    }]);
    assert_eq!(json!(Inspection::new(&model))["operations"], expected);
}

#[test]
fn what_is_declared_of_a_key_reaches_the_descriptor() {
    let key = json!({ "conflict": "in-progress", "scope": "credential", "overlap": false });
    assert_eq!(protection(&format!("{{ idempotency: {key} }}"))[0], key);
}
