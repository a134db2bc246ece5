//! A client that contains panics still tells the outcome when one comes as the call ends.

use surefoot::contract::Contract;
use surefoot::journal::{Begun, Hold, Journal, JournalError};
use surefoot::platform::BoxFuture;
use surefoot::testing::{Mock, Reply};
use surefoot::{Client, ClientBuilder, Event, Intent, Outcome};

struct PanicsOnSettling;

impl Journal for PanicsOnSettling {
    fn begin(&self, _: Intent) -> BoxFuture<'_, Result<Begun, JournalError>> {
        Box::pin(async { Ok(Begun { hold: Box::new(Self), earlier: None }) })
    }

    fn pending(&self) -> BoxFuture<'_, Result<Vec<Intent>, JournalError>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    fn dismiss<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<bool, JournalError>> {
        Box::pin(async { Ok(false) })
    }
}

impl Hold for PanicsOnSettling {
    fn settle(self: Box<Self>, _: bool) -> BoxFuture<'static, Result<(), JournalError>> {
        panic!("the journal's own fault")
    }
}

fn answering(reply: Reply) -> ClientBuilder {
    let mock = Mock::new();
    mock.on("POST", "/payments", [reply]);
    let builder = Client::builder(Contract::standard()).base_url("http://127.0.0.1:9");
    builder.mock(&mock).contain_panics().on_event(|event| {
        let is_ending = matches!(event, Event::OutcomeUnknown { .. } | Event::JournalFailed { .. });
        assert!(!is_ending, "the listener's own fault");
    })
}

#[tokio::test]
async fn an_applied_write_succeeds_though_the_journal_panics() {
    let client = answering(Reply::json(201, "{}")).journal(PanicsOnSettling).build().unwrap();
    assert_eq!(client.request("POST", "/payments").send().await.unwrap().status(), 201);
}

#[tokio::test]
async fn a_refused_write_that_the_journal_may_still_hold_is_unknown() {
    let client = answering(Reply::json(400, "{}")).journal(PanicsOnSettling).build().unwrap();
    let error = client.request("POST", "/payments").send().await.unwrap_err();
    assert_eq!((error.outcome, error.status), (Outcome::Unknown, Some(400)));
}

#[tokio::test]
async fn a_lost_write_keeps_its_intent_though_a_listener_panics() {
    let client = answering(Reply::lost()).build().unwrap();
    let error = client.request("POST", "/payments").send().await.unwrap_err();
    let pending = client.pending().await.unwrap();
    assert_eq!(error.intent().map(Intent::id), Some(pending[0].id()));
}
