//! Makes the same calls as stripe.py, with the generated SDK.

use serde_json::Value;
use stripe::runtime::model::{Model, decode};
use stripe::types::CustomersListCreated;
use stripe::{Client, Error, ErrorKind};

fn main() -> Result<(), Error> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(run())
}

async fn run() -> Result<(), Error> {
    let [_, url, fixture] = std::env::args().collect::<Vec<_>>().try_into().unwrap();
    let calls: Value = serde_json::from_slice(&std::fs::read(fixture).unwrap()).unwrap();
    let api = Client::builder().base_url(url).token("sk_test_example").build()?;

    sent(api.customers().create().body(typed(&calls["customer"])).await)?;
    sent(api.customers().update("cus_1").body(typed(&calls["cleared"])).await)?;
    sent(api.checkout().sessions().create(typed(&calls["session"])).await)?;
    sent(api.subscriptions().create(typed(&calls["subscription"])).await)?;
    sent(api.payment_intents().create(typed(&calls["intent"])).await)?;
    let listing = &calls["listing"];
    let list = api.customers().list().limit(typed(&listing["limit"]));
    let list = list.expand(typed::<Vec<String>>(&listing["expand"]));
    sent(list.created(typed::<CustomersListCreated>(&listing["created"])).await)
}

/// A value that did not fit would be sent back raw, and its type never tried.
fn typed<T: Model>(json: &Value) -> T {
    let decoded = decode(json.to_string().as_bytes()).unwrap();
    assert!(decoded.misfits.is_empty(), "{:?}", decoded.misfits);
    decoded.value
}

/// The server only records requests, so its replies need not fit.
fn sent<T>(result: Result<T, Error>) -> Result<(), Error> {
    match result {
        Err(error) if error.kind != ErrorKind::Decode => Err(error),
        _ => Ok(()),
    }
}
