//! The SQLite journal in one process: what it keeps, shares and forgets.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use surefoot::contract::Contract;
use surefoot::journal::{Journal, SqliteJournal};
use surefoot::{Client, ClientBuilder, ErrorKind, Intent, Options, Outcome};
use surefoot::{RetryPolicy, StopReason};
use tempfile::TempDir;
use tokio::sync::Notify;

use crate::support::*;

pub fn place() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().canonicalize().unwrap().join("writes.db");
    (folder, path)
}

/// A client that makes one attempt, with a journal that is opened anew.
pub fn journalled(url: &str, path: &Path) -> ClientBuilder {
    let journal = SqliteJournal::open(path).unwrap();
    quick(Contract::standard(), url).retry(RetryPolicy::never()).journal(journal)
}

pub fn intent(id: &str) -> Intent {
    let stored = json!({
        "format": 1, "id": id, "operation": "payments.create", "method": "POST", "retry": "keyed",
        "key": id, "caller_key": false, "first_sent_ms": 1000,
    });
    Intent::import(&stored.to_string()).unwrap()
}

pub async fn pending_ids(journal: &SqliteJournal) -> Vec<String> {
    journal.pending().await.unwrap().iter().map(|intent| intent.id().to_owned()).collect()
}

/// Every byte of the journal and its side files, free pages included.
pub fn on_disk(folder: &Path) -> String {
    let files = fs::read_dir(folder).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into_owned()
}

/// SQLite counts them in the file's header.
pub fn commits(path: &Path) -> u32 {
    u32::from_be_bytes(fs::read(path).unwrap()[24..28].try_into().unwrap())
}

#[tokio::test]
async fn a_write_in_doubt_is_resumed_by_another_client_with_the_same_key_and_bytes() {
    let ((_folder, path), server) = (place(), Scripted::start([lose(), reply(201)]).await);
    pay(&journalled(&server.url, &path).build().unwrap()).await.unwrap_err();

    let later = journalled(&server.url, &path).build().unwrap();
    let [intent] = &later.pending().await.unwrap()[..] else { panic!() };
    later.resume(intent).await.unwrap();
    let [first, second] = &server.seen()[..] else { panic!() };
    assert_eq!(first.body, second.body);
    assert_eq!(server.headers("idempotency-key"), [intent.key().unwrap(); 2]);
    assert!(later.pending().await.unwrap().is_empty());
}

#[tokio::test]
async fn an_entry_is_stored_before_the_send_and_locked_until_the_call_ends() {
    let ((folder, path), gate) = (place(), Arc::new(Notify::new()));
    let server = Scripted::start([lose(), lose().after(&gate)]).await;
    let [client, other] = [(); 2].map(|()| journalled(&server.url, &path).build().unwrap());
    let intent = pay(&client).await.unwrap_err().intent().unwrap().clone();
    assert!(client.dismiss(intent.id()).await.unwrap());
    assert!(!on_disk(folder.path()).contains(intent.id()));

    let running = tokio::spawn({
        let intent = intent.clone();
        async move { client.resume(&intent).await }
    });
    server.until_seen(2).await;
    assert!(on_disk(folder.path()).contains(intent.id()));
    assert!(other.pending().await.unwrap().is_empty());
    assert!(!other.dismiss(intent.id()).await.unwrap());
    assert_eq!(other.resume(&intent).await.unwrap_err().stop, StopReason::Locked);

    running.abort();
    running.await.unwrap_err();
    assert_eq!(other.pending().await.unwrap()[0].id(), intent.id());
    assert_eq!(server.seen().len(), 2);
}

#[tokio::test]
async fn calls_that_wait_together_share_one_commit() {
    let (_folder, path) = place();
    let journal = SqliteJournal::open(&path).unwrap();
    let before = commits(&path);
    let other = rusqlite::Connection::open(&path).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let waiting: Vec<_> = (0..64).map(|n| journal.begin(intent(&n.to_string()))).collect();
    other.execute_batch("ROLLBACK").unwrap();
    assert!(join_all(waiting).await.iter().all(Result::is_ok));
    assert_eq!((commits(&path) - before, pending_ids(&journal).await.len()), (1, 64));
}

#[tokio::test]
async fn a_call_that_is_dropped_before_its_intent_is_stored_leaves_nothing() {
    let (_folder, path) = place();
    let journal = SqliteJournal::open(&path).unwrap();
    drop(journal.begin(intent("abandoned")));
    // The first of these may be served before the entry is taken back, and while it is locked.
    for _ in 0..3 {
        assert!(pending_ids(&journal).await.is_empty());
    }
    assert!(journal.begin(intent("abandoned")).await.unwrap().earlier.is_none());
}

#[tokio::test]
async fn an_entry_stays_while_another_call_holds_it_and_applied_is_final() {
    let (_folder, path) = place();
    let journal = SqliteJournal::open(&path).unwrap();
    for (id, applied, pending) in [("applied", true, 0), ("refused", false, 1)] {
        let first = journal.begin(intent(id)).await.unwrap();
        let second = journal.begin(intent(id)).await.unwrap();
        assert!(first.earlier.is_none() && second.earlier.unwrap().running);
        first.hold.settle(applied).await.unwrap();
        drop(second.hold);
        assert_eq!(pending_ids(&journal).await.len(), pending);
    }
}

fn order(client: &Client, amount: u32) -> surefoot::Request {
    client
        .request("POST", "/payments")
        .json(&json!({ "amount": amount }))
        .idempotency_key("order-1")
}

#[tokio::test]
async fn a_settled_key_is_refused_once_the_server_may_have_forgotten_it() {
    let ((_folder, path), clock) = (place(), SkippingClock::default());
    let server = Scripted::start([201; 3].map(reply)).await;
    let client = || journalled(&server.url, &path).clock(clock.clone()).build().unwrap();
    order(&client(), 2500).await.unwrap();
    clock.skip(Duration::from_secs(5 * 60));
    order(&client(), 2500).await.unwrap();
    clock.skip(Duration::from_secs(5 * 60));

    let error = order(&client(), 2500).await.unwrap_err();
    assert_eq!((error.stop, error.outcome), (StopReason::RetentionExpired, Outcome::Applied));
    assert_eq!(server.seen().len(), 2);

    let journal = SqliteJournal::open(&path).unwrap();
    assert_eq!(journal.forget_settled(Duration::from_secs(3600)).await.unwrap(), 0);
    assert_eq!(journal.forget_settled(Duration::ZERO).await.unwrap(), 1);
    order(&client(), 2500).await.unwrap();
}

#[tokio::test]
async fn another_request_under_a_settled_key_is_never_called_applied() {
    let ((_folder, path), clock) = (place(), SkippingClock::default());
    let server = Scripted::start([reply(201), problem(409, "idempotency_key_reused")]).await;
    let client = journalled(&server.url, &path).clock(clock.clone()).build().unwrap();
    order(&client, 2500).await.unwrap();
    let error = order(&client, 900).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::KeyReused, Outcome::Unknown));

    clock.skip(Duration::from_secs(3600));
    let error = order(&client, 900).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::ResendRefused, Outcome::Unknown));
    assert_eq!(order(&client, 2500).await.unwrap_err().outcome, Outcome::Applied);
    assert!(client.pending().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_request_that_cannot_be_told_from_the_settled_one_is_not_called_applied() {
    type Write = fn(&Client, &'static str) -> surefoot::Request;
    let writes: [Write; 6] = [
        |client, number| {
            let fields = json!({ "retry": "keyed", "idempotency": {}, "sensitive": ["/number"] });
            client.call(operation("POST", "/cards", fields)).json(&json!({ "number": number }))
        },
        |client, text| {
            let once = Box::pin(futures_util::stream::iter([Ok(text.into())]));
            client.request("POST", "/files").body(surefoot::Body::stream(once, Some(1)))
        },
        |client, account| pay(client).header("Account", account),
        |client, token| pay(client).header("Authorization", token),
        |client, turn| if turn == "1" { pay(client).header("Cookie", "a=b") } else { pay(client) },
        |client, token| pay(&client.with_options(Options::new().header("Api-Key", token))),
    ];
    for (case, write) in writes.into_iter().enumerate() {
        let ((_folder, path), clock) = (place(), SkippingClock::default());
        let server = Scripted::start([reply(201), reply(401)]).await;
        let client = journalled(&server.url, &path).clock(clock.clone()).build().unwrap();
        let send = async |which| write(&client, which).idempotency_key("order-1").await;
        send("1").await.unwrap();
        assert_eq!(send("2").await.unwrap_err().outcome, Outcome::Unknown, "case {case}");

        clock.skip(Duration::from_secs(3600));
        let error = send("2").await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::ResendRefused, Outcome::Unknown));
    }
}

#[tokio::test]
async fn the_same_headers_and_credentials_make_the_same_request() {
    let ((_folder, path), server) = (place(), Scripted::start([reply(201), reply(401)]).await);
    let client = journalled(&server.url, &path).header("Api-Key", "k").build().unwrap();
    let write = order(&client, 2500).header("Account", "a");
    write.clone().await.unwrap();
    assert_eq!(write.await.unwrap_err().outcome, Outcome::Applied);
}

#[tokio::test]
async fn no_byte_of_a_settled_request_stays_in_any_file() {
    let (folder, path) = place();
    let server =
        Scripted::start([lose(), lose(), lose(), reply(201), reply(201), reply(400)]).await;
    let client = journalled(&server.url, &path).build().unwrap();
    let write = |pages: usize| {
        let body = json!({ "note": "planted-in-body ".repeat(pages * 256 + 1) });
        client.request("POST", "/payments?card=planted-in-url").json(&body)
    };
    for request in [write(0), write(20).idempotency_key("order-1"), write(3)] {
        request.await.unwrap_err();
    }
    let files = on_disk(folder.path());
    assert!(files.contains("planted-in-body") && files.contains("planted-in-url"));

    let [minted, own, dismissed] = &client.pending().await.unwrap()[..] else { panic!() };
    client.resume(minted).await.unwrap();
    client.resume(own).await.unwrap();
    client.dismiss(dismissed.id()).await.unwrap();
    assert_eq!(write(1).await.unwrap_err().outcome, Outcome::NotApplied);
    let files = on_disk(folder.path());
    assert!(!files.contains("planted") && files.contains("order-1"));
}

#[tokio::test]
async fn a_write_with_sensitive_fields_is_kept_without_them_and_resolved_by_its_key() {
    let ((folder, path), server) = (place(), Scripted::start([lose(), reply(201)]).await);
    let client = journalled(&server.url, &path).build().unwrap();
    let fields = json!({ "retry": "keyed", "idempotency": {}, "sensitive": ["/number"] });
    let save =
        client.call(operation("POST", "/cards", fields)).json(&json!({ "number": "planted" }));
    save.clone().await.unwrap_err();
    let files = on_disk(folder.path());
    assert!(!files.contains("planted") && !files.contains("fingerprint"));

    let [intent] = &client.pending().await.unwrap()[..] else { panic!() };
    assert_eq!(client.resume(intent).await.unwrap_err().kind, ErrorKind::ResendRefused);
    save.idempotency_key(intent.key().unwrap()).await.unwrap();
    assert!(client.pending().await.unwrap().is_empty());
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_can_read_the_files_even_after_a_careless_copy() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, path) = place();
    let files = || fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().path());
    for id in ["created", "copied"] {
        let journal = SqliteJournal::open(&path).unwrap();
        journal.begin(intent(id)).await.unwrap();
        let modes: Vec<_> =
            files().map(|f| f.metadata().unwrap().permissions().mode() & 0o777).collect();
        assert_eq!(modes, [0o600; 3]);
        files()
            .for_each(|file| fs::set_permissions(file, PermissionsExt::from_mode(0o644)).unwrap());
    }
}

#[cfg(unix)]
#[tokio::test]
async fn another_name_for_the_file_shares_its_locks() {
    let (folder, path) = place();
    let journal = SqliteJournal::open(&path).unwrap();
    let link = folder.path().join("file:link?mode=memory");
    std::os::unix::fs::symlink(&path, &link).unwrap();
    let linked = SqliteJournal::open(&link).unwrap();
    let begun = journal.begin(intent("held")).await.unwrap();
    assert!(pending_ids(&linked).await.is_empty());
    drop(begun);
    assert_eq!(pending_ids(&linked).await, ["held"]);
}
