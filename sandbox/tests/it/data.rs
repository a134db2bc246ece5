use std::fs;
use std::path::Path;

use rusqlite::Connection;
use surefoot_sandbox::{Sandbox, Settings};

use crate::support::*;

fn settings(data: &Path) -> Settings {
    let mut settings = Settings { data: Some(data.into()), ..Settings::default() };
    // The samples only get older.
    settings.conditions.key_retention_ms = u64::MAX;
    settings.conditions.feed_retention_ms = u64::MAX;
    settings
}

fn sql(path: &Path, statements: &str) {
    Connection::open(path).unwrap().execute_batch(statements).unwrap();
}

#[tokio::test]
async fn a_restart_keeps_credentials_keys_tokens_files_and_the_archive() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("my data.db");
    let first = start_with(settings(&data));
    let payment = first.pay(1).key("k").await;
    let file = first.request("POST", "/files/raw").body("application/octet-stream", "kept").await;
    let (token, revoked) =
        (first.info().token.clone(), first.as_client("agent").await.token.unwrap());
    first.sandbox.revoke_tokens().unwrap();
    drop(first);
    let (orphan, unrelated) = ("my data.db-files/file_orphan", "my data.db-files/notes.txt");
    [orphan, unrelated].iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());

    let api = start_with(settings(&data));
    assert_eq!(api.info().token, token);
    assert_eq!(api.with_token(&revoked).get("/payments").await.status, 401);
    assert_eq!(api.pay(1).key("k").after(&payment).await.bytes, payment.bytes);
    assert_eq!(api.get(&format!("/files/{}", file.text("/id"))).await.bytes, b"kept");
    assert_eq!(api.get(&format!("/requests/{}", payment.header("x-request-id"))).await.status, 200);
    assert_eq!([orphan, unrelated].map(|name| folder.path().join(name).exists()), [false, true]);
}

#[tokio::test]
async fn a_version_1_file_opens_and_its_unfinished_work_is_taken_up() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    sql(&data, include_str!("samples/data-1.sql"));
    sql(&folder.path().join("data-archive"), include_str!("samples/archive-1.sql"));
    let held: Value = serde_json::from_str(include_str!("samples/held-1.json")).unwrap();
    let held = |name: &str| held[name].as_str().unwrap().to_owned();
    let api = start_with(settings(&data));

    let replay = api.pay(2500).key("paid").header("X-State-Token", held("state_token")).await;
    assert_eq!((replay.replayed(), replay.text("/id")), (true, &*held("payment")));
    let declined =
        api.post("/payments", json!({ "amount": 1, "currency": "xxx" })).key("declined").await;
    assert_eq!((declined.replayed(), declined.status), (true, 402));
    let interrupted = api.pay(900).key("interrupted").await;
    assert_eq!((interrupted.replayed(), interrupted.status), (false, 201));

    let changes =
        api.get(&format!("/changes?cursor={}", held("checkpoint"))).after(&interrupted).await;
    assert_eq!(changes.each("changes", "/payment/amount"), [900]);
    let export = format!("/exports/{}", held("export"));
    eventually(async || api.get(&export).await.json["succeeded"] == true).await;
    assert_eq!(api.get("/requests/first").await.text("/operation"), "payments.create");
}

#[test]
fn a_file_that_is_not_ours_to_use_is_refused_and_left_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let [text, foreign, newer] = ["text", "foreign", "newer"].map(|name| folder.path().join(name));
    fs::write(&text, "Some notes that somebody would like to keep.\n").unwrap();
    sql(&foreign, "CREATE TABLE theirs (x)");
    drop(Sandbox::start(settings(&newer)).unwrap());
    sql(&newer, "PRAGMA user_version = 2");
    for (path, reason) in
        [(text, "not a sandbox's"), (foreign, "not a sandbox's"), (newer, "format 2")]
    {
        let before = fs::read(&path).unwrap();
        let error = Sandbox::start(settings(&path)).unwrap_err().to_string();
        assert!(error.contains(reason) && error.contains(path.to_str().unwrap()), "{error}");
        assert!(fs::read(&path).unwrap() == before);
    }
    let error = Sandbox::start(settings(&folder.path().join("absent/data"))).unwrap_err();
    assert!(error.to_string().contains("absent"), "{error}");
}

#[test]
fn two_sandboxes_cannot_share_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    let _first = Sandbox::start(settings(&data)).unwrap();
    let error = Sandbox::start(settings(&data)).unwrap_err().to_string();
    assert!(error.contains("another sandbox is using it"), "{error}");
}

#[tokio::test]
async fn no_card_number_or_token_reaches_the_disk() {
    const NUMBER: &str = "4000056655665556";
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    let api = start_with(settings(&data));
    let token = api.info().token.clone();
    for (field, status) in [("number", 201), ("misspelt", 400)] {
        let card = json!({ field: NUMBER, "cvc": "123", "holder": "Findable" });
        let reply = api.post("/cards", card).key(field).await;
        assert_eq!((reply.status, reply.json.to_string().contains(NUMBER)), (status, false));
    }
    drop(api);
    for name in ["data", "data-archive"] {
        let path = folder.path().join(name);
        let stored = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert_eq!(
            ["Findable", NUMBER, &token].map(|it| stored.contains(it)),
            [true, false, false]
        );
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
    }
}

#[tokio::test]
async fn the_archive_forgets_requests_past_its_retention() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    let api = start_with(settings(&data));
    for id in ["old", "new"] {
        api.pay(1).header("X-Request-Id", id).await;
    }
    drop(api);
    let age = "UPDATE requests SET at = at - 3600001 WHERE id = 'old'";
    sql(&folder.path().join("data-archive"), age);
    let requests = start_with(settings(&data)).sandbox.requests().unwrap();
    assert_eq!(requests.iter().map(|request| &request.id).collect::<Vec<_>>(), ["new"]);
}

#[tokio::test]
async fn a_token_from_after_a_restored_backup_is_never_served_stale() {
    let folder = tempfile::tempdir().unwrap();
    let [data, backup] = ["data", "backup"].map(|name| folder.path().join(name));
    drop(start_with(settings(&data)));
    fs::copy(&data, &backup).unwrap();
    let payment = start_with(settings(&data)).pay(1).await;
    let restored = start_with(settings(&backup));
    assert_eq!(restored.get("/payments").after(&payment).await.error(), (503, "replica_behind"));
}
