//! Journal files as they may be found: old, new, damaged, foreign, or without room to grow.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use serde_json::json;
use surefoot::contract::Contract;
use surefoot::journal::{Journal, SqliteJournal};
use surefoot::native::TokioClock;
use surefoot::platform::{BoxFuture, Clock};
use surefoot::testing::{Mock, Reply};
use surefoot::{Cancel, Client, ErrorKind, Options, Outcome};

use crate::journal::{commits, intent, journalled, pending_ids, place};
use crate::support::*;

/// The real clock, on a day of the test's choosing.
struct On(Duration, TokioClock);

impl Clock for On {
    fn now(&self) -> Duration {
        self.1.now()
    }

    fn wall(&self) -> Duration {
        self.0
    }

    fn sleep_until(&self, moment: Duration) -> BoxFuture<'static, ()> {
        self.1.sleep_until(moment)
    }
}

fn run_sql(path: &Path, sql: &str) {
    Connection::open(path).unwrap().execute_batch(sql).unwrap();
}

fn refusal(path: &Path) -> String {
    let message = SqliteJournal::open(path).unwrap_err().to_string();
    assert!(message.contains(path.to_str().unwrap()), "{message}");
    message
}

async fn assert_not_sent(client: &Client, server: &Scripted, why: &str) {
    let error = pay(client).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Journal, Outcome::NotApplied));
    assert!(error.message.contains(why), "{error}");
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn a_journal_in_format_1_is_read() {
    let ((_folder, path), mock) = (place(), Mock::new());
    run_sql(&path, include_str!("journal-v1.sql"));
    mock.on("POST", "/payments", [Reply::json(201, "{}")]);
    let client = |seconds_later: u64| {
        let clock = On(Duration::from_secs(1_798_700_000 + seconds_later), TokioClock::default());
        let journal = SqliteJournal::open_existing(&path).unwrap();
        Client::builder(Contract::standard())
            .mock(&mock)
            .journal(journal)
            .clock(clock)
            .build()
            .unwrap()
    };
    let [intent] = &client(60).pending().await.unwrap()[..] else { panic!() };
    client(60).resume(intent).await.unwrap();
    let settled = pay(&client(86_400)).idempotency_key("order-1").await.unwrap_err();
    assert_eq!(settled.outcome, Outcome::Applied);

    let [sent] = &mock.requests()[..] else { panic!() };
    assert_eq!(sent.headers["idempotency-key"], "order-2");
    assert_eq!(sent.body, r#"{"amount":2500}"#);
}

#[tokio::test]
async fn a_newer_format_stops_writes_even_while_the_journal_is_open() {
    let ((_folder, path), server) = (place(), Scripted::start([]).await);
    let client = journalled(&server.url, &path).build().unwrap();
    run_sql(&path, "PRAGMA user_version = 2");
    assert!(refusal(&path).contains("has format 2 and this release reads format 1; upgrade"));
    assert_not_sent(&client, &server, "has format 2").await;

    server.then([reply(200)]);
    read(&client).await.unwrap();
}

#[test]
fn a_file_that_is_not_a_journal_is_left_as_it_is() {
    let (folder, path) = place();
    run_sql(&path, "CREATE TABLE orders (id)");
    let database = fs::read(&path).unwrap();
    for content in [database, b"order,amount\n1,2500\n".repeat(500), b"{}".into(), b"\n".into()] {
        fs::write(&path, &content).unwrap();
        let permissions = path.metadata().unwrap().permissions();
        assert!(refusal(&path).contains("is not a Surefoot journal"));
        assert_eq!(fs::read(&path).unwrap(), content);
        assert_eq!(path.metadata().unwrap().permissions(), permissions);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
    assert!(refusal(folder.path()).contains("is not a Surefoot journal"));
}

#[test]
fn a_missing_file_or_folder_is_named_and_an_empty_file_becomes_a_journal() {
    let (_folder, path) = place();
    let error = SqliteJournal::open_existing(&path).unwrap_err();
    assert!(error.0.contains("does not exist; check the path") && !path.exists(), "{error}");
    assert!(refusal(&path.join("deeper.db")).contains("its folder does not exist"));
    fs::write(&path, "").unwrap();
    SqliteJournal::open(&path).unwrap();
}

#[tokio::test]
async fn a_damaged_file_stops_writes() {
    let ((_folder, path), server) = (place(), Scripted::start([]).await);
    run_sql(&path, include_str!("journal-v1.sql"));
    let mut bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    assert!(refusal(&path).contains("is damaged"));

    bytes[4096..].fill(0xAB);
    fs::write(&path, bytes).unwrap();
    assert_not_sent(&journalled(&server.url, &path).build().unwrap(), &server, "is damaged").await;
}

#[tokio::test]
async fn a_changed_digit_is_noticed_and_its_entry_can_be_dismissed() {
    let (_folder, path) = place();
    run_sql(&path, &include_str!("journal-v1.sql").replace(":2500", ":9500"));
    let journal = SqliteJournal::open(&path).unwrap();
    journal.begin(intent("sound")).await.unwrap();
    let message = journal.pending().await.unwrap_err().0;
    assert!(message.contains("has a damaged entry"), "{message}");
    assert!(journal.dismiss(message.split('`').nth(1).unwrap()).await.unwrap());
    assert_eq!(pending_ids(&journal).await, ["sound"]);
}

#[tokio::test]
async fn the_wait_for_a_locked_journal_ends_with_the_call_and_stores_nothing() {
    for lock in ["BEGIN IMMEDIATE", "BEGIN; SELECT * FROM entries"] {
        let ((_folder, path), server) = (place(), Scripted::start([]).await);
        let (client, cancel) = (journalled(&server.url, &path).build().unwrap(), Cancel::new());
        let other = Connection::open(&path).unwrap();
        other.execute_batch(lock).unwrap();

        let late = pay(&client).deadline(Duration::from_millis(50)).await.unwrap_err();
        assert_eq!((late.kind, late.outcome), (ErrorKind::Timeout, Outcome::NotApplied));
        let waiting = pay(&client).options(Options::new().cancel(cancel.clone())).send();
        let (ended, ()) = tokio::join!(biased; waiting, async { cancel.cancel() });
        let ended = ended.unwrap_err();
        assert_eq!((ended.kind, ended.outcome), (ErrorKind::Cancelled, Outcome::NotApplied));

        // An entry that was stored and then taken back would be left by a crash in between.
        other.execute_batch("ROLLBACK").unwrap();
        let before = commits(&path);
        for _ in 0..2 {
            assert!(client.pending().await.unwrap().is_empty());
        }
        assert_eq!((commits(&path), server.seen().len()), (before, 0));
    }
}

#[tokio::test]
async fn a_refusal_that_a_locked_journal_cannot_record_ends_as_unknown() {
    let ((_folder, path), gate, events) = (place(), Default::default(), Events::default());
    let (server, cancel) = (Scripted::start([reply(400).after(&gate)]).await, Cancel::new());
    let on_reply = cancel.clone();
    let client = journalled(&server.url, &path)
        .options(Options::new().cancel(cancel))
        .on_event(events.listener())
        .on_event(move |event| {
            if matches!(event, surefoot::Event::AttemptEnded { .. }) {
                on_reply.cancel();
            }
        });
    let call = tokio::spawn(pay(&client.build().unwrap()).send());
    server.until_seen(1).await;
    let other = Connection::open(&path).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    gate.notify_one();

    let error = call.await.unwrap().unwrap_err();
    assert_eq!((error.status, error.outcome), (Some(400), Outcome::Unknown));
    assert_eq!(events.of("journal_failed")[0]["message"], "the journal did not answer in time");
}

#[cfg(unix)]
#[tokio::test]
async fn a_journal_that_is_moved_away_stops_writes_until_it_is_back() {
    let ((folder, path), server) = (place(), Scripted::start([]).await);
    let client = journalled(&server.url, &path).build().unwrap();
    let aside = folder.path().join("aside");
    fs::rename(&path, &aside).unwrap();
    assert_not_sent(&client, &server, "was moved or deleted").await;
    assert_not_sent(&client, &server, "does not exist").await;

    fs::rename(&aside, &path).unwrap();
    server.then([reply(201)]);
    pay(&client).await.unwrap();
}

#[cfg(unix)]
#[tokio::test]
#[expect(unsafe_code, reason = "it limits the size of files")]
async fn a_write_that_the_disk_refuses_is_not_sent_and_loses_nothing() {
    use crate::fixtures::{part, passed, rerun};
    if part().is_none() {
        let test = "journal_files::a_write_that_the_disk_refuses_is_not_sent_and_loses_nothing";
        passed(rerun(test, "limited")).await;
        return;
    }
    let limit = libc::rlimit { rlim_cur: 1 << 17, rlim_max: 1 << 17 };
    // SAFETY: plain system calls, in a process that runs only this test.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    }
    let ((_folder, path), server) = (place(), Scripted::start([lose(), reply(201)]).await);
    let client = journalled(&server.url, &path).build().unwrap();
    let earlier = pay(&client).await.unwrap_err();

    let error = pay(&client).json(&json!({ "note": "x".repeat(1 << 18) })).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Journal, Outcome::NotApplied));
    assert!(error.message.contains("check the disk"), "{error}");
    pay(&client).await.unwrap();
    let [pending] = &client.pending().await.unwrap()[..] else { panic!() };
    assert_eq!((pending.id(), server.seen().len()), (earlier.intent().unwrap().id(), 2));
}
