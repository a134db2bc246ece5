//! Exit statuses that say whether a write happened, and the ways out of not knowing.

use serde_json::json;
use surefoot_sandbox::REGIONS;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::support::{Api, Folder, PAYMENT, Ran, Running, wait_until};

fn pay(options: &str) -> String {
    format!("payments.create --body '{PAYMENT}' {options}")
}

/// The server commits a payment, and the command never hears of it.
fn lose_a_reply(api: &Api, options: &str) -> Ran {
    api.sandbox.configure(|now| now.lose_replies = 1).unwrap();
    api.call(&pay(&format!("--attempts 1 {options}"))).exits(3)
}

/// A command whose payment is committed, and which is still waiting for the reply.
fn mid_write(api: &Api, options: &str) -> Running {
    api.sandbox.configure(|now| now.reply_delay_ms = 600_000).unwrap();
    let running = Running::start(&mut api.command(&pay(&format!("--deadline 1h {options}"))));
    wait_until(|| api.payments() == 1);
    api.sandbox.configure(|now| now.reply_delay_ms = 0).unwrap();
    running
}

fn resume(api: &Api, options: &str) -> Ran {
    let url = &api.sandbox.info().url;
    Ran::of(&mut api.signed(&format!("resume api.yaml --journal j.db --base-url {url} {options}")))
}

fn pending(folder: &Folder) -> Vec<serde_json::Value> {
    let listed = folder.run("pending --journal j.db --json").exits(0).json();
    listed["pending"].as_array().unwrap().clone()
}

#[test]
fn a_refusal_is_status_1_with_the_error_as_text_or_json() {
    let api = Api::new();
    let declined = pay("--provoke payment_declined");
    assert_eq!(api.call_in_test_mode(&declined).exits(1).says("payment_declined").stdout, "");
    let ran = api.call_in_test_mode(&format!("{declined} --json")).exits(1);
    let error = ran.json();
    assert_eq!(
        [&error["outcome"], &error["status"], &error["code"]],
        [&json!("not_applied"), &json!(402), &json!("payment_declined")]
    );
    assert_eq!((ran.stderr.as_str(), api.payments()), ("", 0));
}

#[test]
fn a_missing_credential_names_its_variable() {
    let api = Api::new();
    Ran::of(api.command("payments.list").env("SUREFOOT_TOKEN", "")).exits(1).says("SUREFOOT_TOKEN");
}

#[test]
fn a_lost_reply_is_retried_and_charged_once() {
    let api = Api::new();
    api.sandbox.configure(|now| now.lose_replies = 1).unwrap();
    api.call(&pay("")).exits(0);
    assert_eq!((api.requests(), api.payments()), (2, 1));
}

#[test]
fn the_advice_on_an_unknown_outcome_is_safe_even_if_discovery_has_moved() {
    for own in ["", "--idempotency-key order-1"] {
        let api = Api::new();
        let unknown = lose_a_reply(&api, own).says("may have been applied");
        api.sandbox.configure(|now| now.home_region = REGIONS[1].into()).unwrap();
        api.call(&pay(&format!("{own} {}", unknown.advice()))).exits(0);
        assert_eq!(api.payments(), 1);
    }
}

#[test]
fn a_signal_during_a_write_is_an_unknown_outcome() {
    for signal in ["INT", "TERM"] {
        let api = Api::new();
        let error = mid_write(&api, "--json").signal(signal).exits(3).json();
        assert_eq!([&error["kind"], &error["outcome"]], ["cancelled", "unknown"]);
        assert_eq!(error["idempotency_key"], json!(api.sandbox.ledger().unwrap().payments[0].key));
    }
}

#[test]
fn ctrl_c_while_waiting_says_how_to_wait_again() {
    let api = Api::new();
    api.sandbox.configure(|now| now.export_step_ms = 600_000).unwrap();
    let waiting =
        Running::start(&mut api.command(r#"exports.create --body '{"format":"csv"}' --wait"#));
    wait_until(|| api.requests() > 1);
    waiting.signal("INT").exits(4).says("--attach=");
}

#[test]
fn a_write_survives_kill_9_in_a_journal() {
    let api = Api::new();
    let running = mid_write(&api, "--journal j.db");
    assert!(pending(&api.folder).is_empty(), "a running call's write is not pending");
    assert_eq!(running.signal("KILL").status, None);

    let paid = &api.sandbox.ledger().unwrap().payments[0];
    let table = api.folder.run("pending --journal j.db").exits(0).stdout;
    assert!(table.contains(paid.key.as_ref().unwrap()) && !table.contains("currency"), "{table}");
    let resolved = resume(&api, "--json").exits(0).json();
    assert_eq!([&resolved["outcome"], &resolved["body"]["id"]], ["applied", &paid.id]);
    assert_eq!((pending(&api.folder).len(), api.payments()), (0, 1));
}

#[test]
fn each_write_is_resumed_in_its_own_region_and_waits_for_it() {
    let api = Api::new();
    let unknown = lose_a_reply(&api, "--journal j.db");
    lose_a_reply(&api, &format!("--journal j.db --region {}", REGIONS[1]));
    api.sandbox.stop_region(REGIONS[1]).unwrap();
    resume(&api, "--attempts 1").exits(3).says("1 applied, 0 not applied, 1 unknown");
    assert_eq!(pending(&api.folder)[0]["region"], REGIONS[1]);

    api.sandbox.restore_region(REGIONS[1]).unwrap();
    Ran::of(&mut api.signed(unknown.advice().strip_prefix("surefoot ").unwrap())).exits(0);
    assert_eq!((pending(&api.folder).len(), api.payments()), (0, 2));
}

#[test]
fn the_advice_resumes_a_write_as_the_principal_that_made_it() {
    let api = Api::new();
    let unknown = lose_a_reply(&api, "--journal j.db --principal 'the shop'");
    Ran::of(&mut api.signed(unknown.advice().strip_prefix("surefoot ").unwrap())).exits(0);
    assert_eq!((pending(&api.folder).len(), api.payments()), (0, 1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_whose_reply_cannot_be_stored_is_still_reported_as_written() {
    let api = Api::new();
    let full = || std::fs::File::create("/dev/full").unwrap();
    Ran::of(api.command(&pay("--json")).stdout(full())).exits(4).says("was applied");
    Ran::of(api.command("payments.list").stdout(full())).exits(1);
}

#[test]
fn a_closed_pipe_does_not_hide_an_unknown_outcome() {
    let api = Api::new();
    let ran = mid_write(&api, "--json").close_pipe().signal("INT");
    assert_eq!(ran.status, Some(3));
}

async fn plain_server(folder: &Folder, reply: ResponseTemplate) -> (MockServer, String) {
    folder.write("plain.yaml", include_str!("../fixtures/plain.yaml"));
    let server = MockServer::start().await;
    Mock::given(matchers::any()).respond_with(reply).mount(&server).await;
    let call = format!("call plain.yaml addNote -p book=b --base-url {}", server.uri());
    (server, call)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_answered_with_something_else_than_json_is_status_4() {
    let folder = Folder::new();
    let page = ResponseTemplate::new(200).set_body_raw("Saved.", "text/plain");
    let (_server, call) = plain_server(&folder, page).await;
    let error = folder.run(&format!("{call} --json")).exits(4).json();
    assert_eq!([&error["outcome"], &error["body"]], ["applied", "Saved."]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_without_a_key_is_sent_once_and_can_only_be_dismissed() {
    let folder = Folder::new();
    let trouble = ResponseTemplate::new(500).set_body_json(json!({ "detail": "\u{1b}[2Jtrouble" }));
    let (server, call) = plain_server(&folder, trouble).await;
    let unknown = folder.run(&format!("{call} --journal j.db")).exits(3).says("ask the server");
    assert!(!unknown.stderr.contains('\u{1b}'));
    folder.run(&format!("resume plain.yaml --journal j.db --base-url {}", server.uri())).exits(3);
    assert_eq!(server.received_requests().await.unwrap().len(), 1);

    let dismiss = format!("pending --journal j.db --dismiss {}", pending(&folder)[0]["id"]);
    folder.run(&dismiss).exits(0);
    assert!(pending(&folder).is_empty());
    folder.run(&dismiss).exits(2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_path_argument_fills_its_body_field_but_never_replaces_a_value() {
    let folder = Folder::new();
    let (server, _) = plain_server(&folder, ResponseTemplate::new(204)).await;
    let document = "openapi: 3.1.0
paths:
  /owners/{owner}/moves:
    post:
      operationId: move
      requestBody: { content: { application/json: { schema: { properties: { owner: { type: string } } } } } }";
    folder.write("moves.yaml", document);
    for body in ["{}", r#"{"owner":"new"}"#] {
        let url = server.uri();
        folder
            .run(&format!("call moves.yaml move -p owner=old --body '{body}' --base-url {url}"))
            .exits(0);
    }
    let seen = server.received_requests().await.unwrap();
    let bodies: Vec<serde_json::Value> = seen.iter().map(|one| one.body_json().unwrap()).collect();
    assert_eq!(bodies, [json!({ "owner": "old" }), json!({ "owner": "new" })]);
}

#[test]
fn a_resume_that_stops_early_claims_nothing_of_its_writes() {
    let api = Api::new();
    lose_a_reply(&api, "--journal j.db");
    let url = &api.sandbox.info().url;
    let mistakes = [
        format!("absent.yaml --base-url {url}"),
        "api.yaml --base-url nowhere".into(),
        format!("api.yaml --base-url {url} --ca-cert absent.pem"),
        format!("api.yaml --base-url {url} --deadline soon"),
    ];
    for mistake in mistakes {
        let line = format!("resume --journal j.db {mistake}");
        Ran::of(&mut api.signed(&line)).exits(3).says("outcome is unknown");
        let error = Ran::of(&mut api.signed(&format!("{line} --json"))).exits(3).json();
        assert_eq!(error["outcome_reason"], "the journal was not resumed", "{line}");
    }
    assert_eq!((pending(&api.folder).len(), api.payments()), (1, 1));
}

#[test]
fn a_second_run_with_the_same_key_that_stops_early_does_not_deny_the_first() {
    let api = Api::new();
    api.call(&pay("--idempotency-key order-1")).exits(0);
    let requests = api.requests();
    let mistakes = [
        "payments.create --body @cleaned-up.json".into(),
        "payments.create".into(),
        pay("-o absent/reply.json"),
        pay("--overlay absent.yaml"),
        pay("--ca-cert api.yaml"),
        pay("--deadline soon"),
    ];
    for mistake in mistakes {
        let error =
            api.call(&format!("{mistake} --idempotency-key=order-1 --json")).exits(3).json();
        assert_eq!([&error["kind"], &error["outcome"]], ["invalid_input", "unknown"], "{mistake}");
        let error = api.call(&format!("{mistake} --json")).exits(2).json();
        assert_eq!(error["outcome"], "not_applied", "{mistake}");
        assert!(error["outcome_reason"].is_string(), "{mistake}");
    }
    assert_eq!((api.requests(), api.payments()), (requests, 1));
}

#[test]
fn a_key_among_the_arguments_is_the_callers_own_too() {
    let folder = Folder::new();
    let document = "openapi: 3.1.0
paths:
  /holds:
    post:
      operationId: hold
      requestBody: { content: { application/json: { schema: { properties: { idempotency_key: { type: string } } } } } }
  /moves:
    post:
      operationId: move
      parameters: [{ name: Idempotency-Key, in: header, schema: { type: string } }]";
    folder.write("keys.yaml", document);
    let run = |line| folder.run(&format!("call keys.yaml {line}"));
    run(r#"hold --body '{"idempotency_key":"k"}'"#).exits(3).says("--base-url");
    run("hold --body @cleaned-up.json").exits(3);
    run("hold --body {}").exits(2).says("--base-url");
    run("move -p Idempotency-Key=k").exits(3);
    run("move").exits(2);
}

#[test]
fn settled_keys_are_forgotten_by_age_and_pending_writes_stay() {
    let api = Api::new();
    api.call(&pay("--journal j.db --idempotency-key order-1")).exits(0);
    lose_a_reply(&api, "--journal j.db");
    let forget = |age| api.folder.run(&format!("pending --journal j.db --forget-settled {age}"));
    forget("1d").exits(0).says("Forgot 0 settled keys");
    forget("0s").exits(0).says("Forgot 1 settled key.");
    forget("0s").exits(0).says("Forgot 0 settled keys");
    assert_eq!(pending(&api.folder).len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_success_without_a_body_is_status_0_and_leaves_the_output_file_alone() {
    let folder = Folder::new();
    let document = "openapi: 3.1.0
paths:
  /filters:
    post: { operationId: make, responses: { '303': { description: Made. } } }
    delete: { operationId: drop, responses: { '204': { description: Gone. } } }
    get:
      operationId: read
      responses:
        '200': { description: It., content: { application/json: { schema: { type: object } } } }
        '304': { description: No change. }";
    folder.write("filters.yaml", document);
    folder.write("kept.json", "{}");
    let server = MockServer::start().await;
    let on = |method, reply| Mock::given(matchers::method(method)).respond_with(reply);
    let made = ResponseTemplate::new(303).insert_header("location", "/filters/7");
    on("POST", made).mount(&server).await;
    on("GET", ResponseTemplate::new(304)).mount(&server).await;
    on("DELETE", ResponseTemplate::new(502)).up_to_n_times(1).mount(&server).await;
    let gone = ResponseTemplate::new(404).set_body_json(json!({ "code": "no_such_filter" }));
    on("DELETE", gone).mount(&server).await;

    let run = |line| folder.run(&format!("call filters.yaml {line} --base-url {}", server.uri()));
    assert_eq!(run("make").exits(0).says("303").stdout, "/filters/7\n");
    assert_eq!(run("read -o kept.json").exits(0).says("not modified").stdout, "");
    assert_eq!(run("drop").exits(0).says("gone").stdout, "");
    assert_eq!(std::fs::read_to_string(folder.path("kept.json")).unwrap(), "{}");
    assert_eq!(server.received_requests().await.unwrap().len(), 4);
}
