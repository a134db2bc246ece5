use futures_util::{StreamExt, TryStreamExt};
use payments::runtime::testing::{Mock, Reply};
use payments::types::{ChangeType, Payment};
use payments::{Cursor, ErrorCode, ErrorKind};
use surefoot_sandbox::Switch;

use crate::{client, dollars, sandbox};

#[tokio::test]
async fn a_listing_is_read_lazily_by_item_or_by_page() {
    let sandbox = sandbox();
    sandbox.seed_payments("eu-west", 25).unwrap();
    let list = client(&sandbox).payments().list().limit(10);
    let pages_fetched = || {
        let requests = sandbox.requests().unwrap();
        requests.iter().filter(|request| request.path.starts_with("/payments")).count()
    };

    assert_eq!(list.clone().items().take(11).count().await, 11);
    assert_eq!(pages_fetched(), 2);
    let all: Vec<Payment> = list.clone().items().try_collect().await.unwrap();
    assert_eq!(all.len(), 25);

    let first = list.clone().await.unwrap();
    assert!(first.decode().unwrap().next_cursor.is_some());
    let rest = list.pages().starting_at(first.cursor().clone()).items();
    assert_eq!([first.items, rest.try_collect().await.unwrap()].concat(), all);
}

#[tokio::test]
async fn a_failed_page_ends_the_stream_and_can_be_asked_for_again() {
    let sandbox = sandbox();
    sandbox.seed_payments("eu-west", 2).unwrap();
    let mut items = client(&sandbox).payments().list().limit(1).items();
    let first = items.try_next().await.unwrap().unwrap();

    let off = Switch { operation: Some("payments.list".into()), ..Switch::default() };
    sandbox.configure(|conditions| conditions.switches = vec![off]).unwrap();
    let rest: Vec<_> = items.by_ref().collect().await;
    let [Err(error)] = rest.as_slice() else { panic!("{rest:?}") };
    assert_eq!(ErrorCode::of(error), Some(ErrorCode::OperationUnavailable));

    sandbox.configure(|conditions| conditions.switches.clear()).unwrap();
    assert_ne!(items.try_next().await.unwrap().unwrap(), first);
    assert_eq!(items.try_next().await.unwrap(), None);
}

#[tokio::test]
async fn a_feed_continues_from_a_stored_checkpoint() {
    let sandbox = sandbox();
    let client = client(&sandbox);
    let payment = client.payments().create(dollars(1)).await.unwrap();
    let page = client.changes().list().await.unwrap();
    assert_eq!(page.items[0].payment, payment);
    let stored = page.cursor().export();

    client.payments().refund(&payment.id).await.unwrap();
    let later = client.changes().list().pages().starting_at(Cursor::import(&stored).unwrap());
    let kinds: Vec<_> = later.items().map_ok(|change| change.r#type).try_collect().await.unwrap();
    assert_eq!(kinds, [ChangeType::PaymentRefunded]);
}

#[tokio::test]
async fn a_subscription_continues_from_its_cursor() {
    let sandbox = sandbox();
    sandbox.seed_payments("eu-west", 2).unwrap();
    let subscribe = client(&sandbox).changes().subscribe().r#type(ChangeType::PaymentCreated);
    let mut events = subscribe.clone().await.unwrap();
    assert_eq!(events.try_next().await.unwrap().unwrap().sequence, 1);
    let mut again = subscribe.starting_at(events.cursor()).await.unwrap();
    assert_eq!(again.try_next().await.unwrap().unwrap().sequence, 2);
}

#[tokio::test]
async fn a_checkpoint_never_passes_a_page_that_is_not_json() {
    let mock = Mock::new();
    let page = |item: &str| Reply::json(200, format!(r#"{{"data":[{item}],"next_cursor":"c2"}}"#));
    mock.on("GET", "/payments", [page(r#"{"id":}"#), page(r#"{"id" "x"}"#), page("")]);
    let client = payments::Client::builder().base_url("http://127.0.0.1:9").token("t").mock(&mock);
    let mut pages = client.build().unwrap().payments().list().pages();

    for _ in 0..2 {
        assert_eq!(pages.try_next().await.unwrap_err().kind, ErrorKind::Decode);
        assert_eq!(pages.cursor().value(), None);
    }
    assert_eq!(pages.try_next().await.unwrap().unwrap().cursor().value().unwrap(), "c2");
    assert!(mock.requests().iter().all(|request| request.query.is_empty()));
}
