//! `surefoot call`, for each kind of operation.

use std::collections::BTreeSet;
use std::fs::{self, File};

use serde_json::json;
use surefoot_sandbox::REGIONS;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::support::{Api, Folder, PAYMENT, Ran, Running};

#[test]
fn an_operation_is_called_by_name_or_by_id_and_its_body_printed() {
    let api = Api::new();
    let paid = api.call(&format!("payments.create --body '{PAYMENT}'")).exits(0);
    assert_eq!(paid.stderr, "");
    let ledger = api.sandbox.ledger().unwrap();
    assert_eq!((ledger.payments.len(), ledger.payments[0].amount), (1, 2500));
    let fetched = api.call(&format!("getPayment -p id={}", ledger.payments[0].id)).exits(0);
    assert_eq!(fetched.json(), paid.json());
}

#[test]
fn a_body_comes_from_a_file_as_people_save_it_or_from_standard_input() {
    let api = Api::new();
    api.folder
        .write("body.json", "\u{feff}{\r\n \"amount\": 7,\r\n \"currency\": \"usd\"\r\n}\r\n");
    assert_eq!(api.call("payments.create --body @body.json").exits(0).json()["amount"], 7);
    let stdin = File::open(api.folder.path("body.json")).unwrap();
    let piped = Ran::of(api.command("payments.create --body @-").stdin(stdin));
    assert_eq!(piped.exits(0).json()["amount"], 7);
}

#[test]
fn a_state_token_carries_a_write_to_the_next_command() {
    let api = Api::new();
    api.sandbox.configure(|now| now.replica_lag_ms = 600_000).unwrap();
    let paid = api.call(&format!("payments.create -v --body '{PAYMENT}'")).exits(0);
    let meta: serde_json::Value = paid.stderr.lines().last().unwrap().parse().unwrap();
    let get = format!("payments.get -p id={}", paid.json()["id"]);
    api.call(&get).exits(1);
    api.call(&format!("{get} --state-token {}", meta["state_token"])).exits(0);
}

#[test]
fn all_prints_each_item_of_each_page_on_a_line() {
    let api = Api::new();
    api.sandbox.seed_payments(REGIONS[0], 25).unwrap();
    let items = api.call("payments.list -p limit=10 --all").exits(0).lines();
    let references: BTreeSet<_> = items.iter().map(|item| item["reference"].to_string()).collect();
    assert_eq!((items.len(), references.len(), api.requests()), (25, 25, 3));
    let page = api.call("payments.list -p limit=10").exits(0).json();
    assert_eq!(page["data"].as_array().unwrap().len(), 10);
}

#[test]
fn a_closed_pipe_ends_a_listing_quietly_and_fetches_no_more() {
    let api = Api::new();
    api.sandbox.seed_payments(REGIONS[0], 5000).unwrap();
    let mut listing = Running::start(&mut api.command("payments.list -p limit=10 --all"));
    listing.line();
    assert_eq!(listing.close_pipe().finish().exits(0).stderr, "");
    assert!(api.requests() < 500);
}

#[test]
fn a_feed_continues_from_its_checkpoint() {
    let api = Api::new();
    let sequences = || {
        let changes = api.call("changes.list -p limit=2 --all --checkpoint feed").exits(0).lines();
        changes.iter().map(|change| change["sequence"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    api.sandbox.seed_payments(REGIONS[0], 3).unwrap();
    assert_eq!(sequences(), [1, 2, 3]);
    assert!(sequences().is_empty());
    api.call(&format!("payments.create --body '{PAYMENT}'")).exits(0);
    assert_eq!(sequences(), [4]);
}

#[test]
fn a_long_running_operation_is_started_awaited_and_attached_to() {
    let api = Api::new();
    let create = r#"exports.create --body '{"format":"csv"}'"#;
    let settled = api.call(&format!("{create} --wait")).exits(0).says(": complete");
    assert_eq!(settled.json()["succeeded"], true);

    let started = api.call(create).exits(0).json();
    assert_eq!(started["settled"], false);
    let attached = api.call(&format!("exports.create --attach {}", started["id"])).exits(0).json();
    assert_eq!((&attached["id"], &attached["settled"]), (&started["id"], &json!(true)));
    assert_eq!(api.sandbox.ledger().unwrap().executions.len(), 2);
    api.call("exports.create --attach mistyped").exits(3);

    let failed = api.call_in_test_mode(&format!("{create} --wait --provoke failed-export --json"));
    assert_eq!(failed.exits(4).json()["code"], "export_failed");
}

#[test]
fn a_stream_prints_each_event_on_a_line() {
    let api = Api::new();
    let id = &api.call(r#"exports.create --body '{"format":"csv"}'"#).exits(0).json()["id"];
    let events = api.call(&format!("exports.watch -p id={id}")).exits(0).lines();
    assert_eq!(events.last().unwrap()["state"], "complete");
    let in_full = api.call(&format!("exports.watch -p id={id} --full-events")).exits(0).json();
    assert_eq!((&in_full["event"], &in_full["data"]["id"]), (&json!("settled"), id));
}

#[test]
fn a_file_goes_up_in_a_form_or_as_the_body_and_comes_back_the_same() {
    let api = Api::new();
    let content: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    api.folder.write("scan.bin", &content);
    let uploads = [
        r#"files.upload --file file=scan.bin --body '{"purpose":"receipt"}'"#,
        "files.upload_raw -p name=scan.bin --body @scan.bin",
    ];
    for upload in uploads {
        let stored = api.call(upload).exits(0).json();
        assert_eq!(stored["name"], "scan.bin");
        api.call(&format!("files.download -p id={} -o copy.bin", stored["id"])).exits(0);
        assert_eq!(fs::read(api.folder.path("copy.bin")).unwrap(), content);
    }
}

#[test]
fn a_failed_call_leaves_its_output_file_as_it_was() {
    let api = Api::new();
    api.folder.write("kept", "earlier");
    api.call("files.download -p id=absent -o kept").exits(1);
    api.call("files.download -p id=absent -o new").exits(1);
    assert_eq!(fs::read_to_string(api.folder.path("kept")).unwrap(), "earlier");
    assert_eq!(api.folder.names(), ["api.yaml", "kept"]);
}

#[test]
fn a_batch_gives_each_item_its_outcome_and_the_whole_one_status() {
    let api = Api::new();
    let batch = |currencies: [&str; 2]| {
        let items = currencies.map(|currency| json!({ "amount": 5, "currency": currency }));
        api.call(&format!("payments.create_batch --body '{}'", json!({ "items": items })))
    };
    assert_eq!(batch(["usd", "eur"]).exits(0).lines()[1]["value"]["currency"], "eur");
    let partly = batch(["usd", "xxx"]).exits(4).says("1 applied, 1 not applied").lines();
    assert_eq!(
        (&partly[0]["outcome"], &partly[1]["outcome"]),
        (&json!("applied"), &json!("not_applied"))
    );
    assert_eq!(partly[1]["error"]["code"], "payment_declined");
    batch(["xxx", "xxx"]).exits(1);
    assert_eq!(api.payments(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn arguments_and_the_credential_go_where_the_document_says() {
    let folder = Folder::new();
    folder.write("plain.yaml", include_str!("../fixtures/plain.yaml"));
    let server = MockServer::start().await;
    let reply = ResponseTemplate::new(200).set_body_string("{\"n\": 1.10}");
    Mock::given(matchers::any()).respond_with(reply).mount(&server).await;
    let line = format!(
        "call plain.yaml addNote --base-url {}/v1 -p book=a/b -p tag=x -p tag=y=z -p draft=true \
         -H 'X-Team: blue' --body '{{\"text\":\"a b\"}}'",
        server.uri()
    );
    let ran = Ran::of(folder.command(&line).env("SUREFOOT_TOKEN", "k-1\r\n")).exits(0);
    assert_eq!(ran.stdout, "{\"n\": 1.10}\n");

    let seen = &server.received_requests().await.unwrap()[0];
    assert_eq!(seen.url.path(), "/v1/books/a%2Fb/notes");
    assert_eq!(seen.url.query(), Some("tag=x&tag=y%3Dz&draft=true"));
    assert_eq!(
        (&seen.headers["x-api-key"], &seen.headers["x-team"]),
        (&"k-1".parse().unwrap(), &"blue".parse().unwrap())
    );
    assert_eq!(seen.body, b"text=a+b");
}
