//! What a durable journal holds of a batch.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use surefoot::Outcome::{Applied, NotApplied, Unknown};
use surefoot::contract::{Contract, Pointer};
use surefoot::journal::{Begun, Journal, JournalError, SqliteJournal};
use surefoot::platform::BoxFuture;
use surefoot::{Client, Intent, Request, StopReason};

use crate::batches::{batch, once, outcomes, results, sent};
use crate::rig::create_payments;
use crate::support::{Scripted, SkippingClock, lose, quick, reply, stall};

fn client(server: &Scripted, folder: &Path) -> Client {
    let journal = SqliteJournal::open(folder.join("journal")).unwrap();
    quick(Contract::standard(), &server.url).journal(journal).build().unwrap()
}

async fn only_pending(client: &Client) -> Intent {
    let pending: [Intent; 1] = client.pending().await.unwrap().try_into().unwrap();
    pending[0].clone()
}

#[tokio::test]
async fn after_a_restart_only_the_items_in_doubt_are_resumed() {
    let server =
        Scripted::start([results(&[201, 429, 500, 500]), results(&[201, 500]), results(&[201])])
            .await;
    let folder = tempfile::tempdir().unwrap();
    let first = once(batch(&client(&server, folder.path()), 4)).batch().await.unwrap();
    assert_eq!(outcomes(&first), [Applied, NotApplied, Unknown, Unknown]);

    let restarted = client(&server, folder.path());
    restarted.resume(&only_pending(&restarted).await).await.unwrap();
    assert_eq!(sent(&server, "n"), serde_json::json!([[0, 1, 2, 3], [2, 3], [3]]));
    assert!(restarted.pending().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_second_run_of_a_settled_batch_is_pending_if_its_reply_is_lost() {
    let server = Scripted::start([results(&[201, 400]), lose()]).await;
    let folder = tempfile::tempdir().unwrap();
    let client = client(&server, folder.path());
    let run = async || once(batch(&client, 2)).idempotency_key("payroll-7").batch().await;
    assert_eq!(outcomes(&run().await.unwrap()), [Applied, NotApplied]);
    let error = run().await.unwrap_err();
    assert_eq!(error.intent().map(Intent::id), Some(only_pending(&client).await.id()));
}

#[tokio::test]
async fn a_sensitive_batch_is_not_stored_and_is_resolved_by_its_key() {
    let server = Scripted::start([results(&[201, 500]), results(&[201, 201])]).await;
    let folder = tempfile::tempdir().unwrap();
    let client = client(&server, folder.path());
    let mut operation = create_payments();
    Arc::make_mut(&mut operation).sensitive = vec![Pointer::to(["items"])];
    let request = once(client.call(operation).json(&serde_json::json!({ "items": [{}, {}] })));
    assert_eq!(outcomes(&request.clone().batch().await.unwrap()), [Applied, Unknown]);

    let intent = only_pending(&client).await;
    assert!(intent.is_redacted());
    request.idempotency_key(intent.key().unwrap()).await.unwrap();
    assert_eq!(server.seen()[0].body, server.seen()[1].body);
    assert!(client.pending().await.unwrap().is_empty());
}

fn with_keys(client: &Client, keys: &[&str]) -> Request {
    let items: Vec<_> =
        keys.iter().map(|key| serde_json::json!({ "idempotency_key": key })).collect();
    once(client.call(create_payments()).json(&serde_json::json!({ "items": items })))
}

#[tokio::test]
async fn an_items_own_key_is_refused_once_the_server_may_have_forgotten_it() {
    let server = Scripted::start([results(&[201, 400, 500]), stall(), results(&[201, 201])]).await;
    let (folder, clock) = (tempfile::tempdir().unwrap(), SkippingClock::default());
    let journal = SqliteJournal::open(folder.path().join("journal")).unwrap();
    let client = quick(Contract::standard(), &server.url).journal(journal.clone());
    let client = client.clock(clock.clone()).build().unwrap();
    let first = with_keys(&client, &["paid", "declined", "doubtful"]).batch().await.unwrap();
    assert_eq!(outcomes(&first), [Applied, NotApplied, Unknown]);
    tokio::select! {
        _ = with_keys(&client, &["dropped"]).batch() => panic!("the server stalls"),
        () = server.until_seen(2) => {}
    }

    clock.skip(Duration::from_secs(3600));
    for old in ["paid", "doubtful", "dropped"] {
        let error = with_keys(&client, &["new", old]).batch().await.unwrap_err();
        assert_eq!((error.stop, error.outcome), (StopReason::RetentionExpired, Unknown));
        assert!(error.message.contains(&format!("`{old}`")), "{error}");
        let resumed = client.resume(error.intent().unwrap()).await.unwrap_err();
        assert_eq!(resumed.stop, StopReason::RetentionExpired);
    }
    assert_eq!((server.seen().len(), journal.pending().await.unwrap().len()), (2, 2));

    clock.skip(Duration::from_secs(3600));
    let last = with_keys(&client, &["new", "declined"]).batch().await.unwrap();
    assert_eq!(outcomes(&last), [Applied, Applied]);
}

#[tokio::test]
async fn a_refused_batch_says_nothing_of_an_item_that_an_earlier_one_had() {
    let server = Scripted::start([results(&[201]), reply(400)]).await;
    let folder = tempfile::tempdir().unwrap();
    let client = client(&server, folder.path());
    with_keys(&client, &["paid"]).await.unwrap();
    assert_eq!(with_keys(&client, &["paid", "new"]).await.unwrap_err().outcome, Unknown);
}

/// Has room for one entry.
struct Full(SqliteJournal, AtomicBool);

impl Journal for Full {
    fn begin(&self, intent: Intent) -> BoxFuture<'_, Result<Begun, JournalError>> {
        match self.1.swap(true, Ordering::SeqCst) {
            false => self.0.begin(intent),
            true => Box::pin(async { Err(JournalError("the disk is full".into())) }),
        }
    }

    fn pending(&self) -> BoxFuture<'_, Result<Vec<Intent>, JournalError>> {
        self.0.pending()
    }

    fn dismiss<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<bool, JournalError>> {
        self.0.dismiss(id)
    }
}

#[tokio::test]
async fn an_item_that_stays_in_the_journal_is_not_called_not_applied() {
    let server = Scripted::start([results(&[201, 429, 500])]).await;
    let folder = tempfile::tempdir().unwrap();
    let journal = Full(SqliteJournal::open(folder.path().join("journal")).unwrap(), false.into());
    let client = quick(Contract::standard(), &server.url).journal(journal).build().unwrap();
    let results = once(batch(&client, 3)).batch().await.unwrap();
    assert_eq!(outcomes(&results), [Applied, Unknown, Unknown]);
    assert_eq!(results.intent().map(Intent::id), Some(only_pending(&client).await.id()));
}
