//! Seeded properties of exported intents and sessions, whole and damaged.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use surefoot::contract::Contract;
use surefoot::testing::{Mock, Reply};
use surefoot::{Body, Client, ErrorKind, Intent, Outcome, RetryPolicy};

use crate::support::{pay, read};

fn run<T>(work: impl IntoFuture<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(work.into_future())
}

fn client(mock: &Mock) -> Client {
    Client::builder(Contract::standard()).retry(RetryPolicy::never()).mock(mock).build().unwrap()
}

fn losing_once() -> Mock {
    let mock = Mock::new();
    mock.on("POST", "/payments", [Reply::lost(), Reply::json(201, "{}")]);
    mock
}

fn with_token(token: &str) -> Mock {
    let mock = Mock::new();
    mock.on("GET", "/payments", [Reply::json(200, "{}").header("X-State-Token", token)]);
    mock
}

fn stray_value() -> impl Strategy<Value = Value> {
    prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        prop_oneof![Just(0), Just(u64::MAX)].prop_map(Value::from),
        "[a-zé/?.\n ]{0,6}".prop_map(|text| Value::from(format!("planted{text}"))),
        Just(json!("")),
        Just(json!([])),
        Just(json!({})),
    ]
}

fn pointers(value: &Value, at: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(name, v)| (name.clone(), v)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(n, v)| (n.to_string(), v)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(name, v)| pointers(v, format!("{at}/{name}")));
    below.chain([at.clone()]).collect()
}

/// The JSON with any one of its values replaced.
fn damaged(json: &[u8], place: Index, stray: Value) -> String {
    let mut whole: Value = serde_json::from_slice(json).unwrap();
    let places = pointers(&whole, String::new());
    *whole.pointer_mut(&places[place.index(places.len())]).unwrap() = stray;
    whole.to_string()
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn an_imported_intent_sends_what_the_first_attempt_did(
        body: Vec<u8>,
        query: String,
        header in "[!-~]{1,12}",
        key in prop::option::of("[!-~]{1,12}"),
    ) {
        let mock = losing_once();
        let write = client(&mock).request("POST", "/payments").body(Body::bytes(body));
        let mut write = write.query("q", &query).header("Account", &header);
        if let Some(key) = key {
            write = write.idempotency_key(key);
        }
        let exported = run(write).unwrap_err().intent().unwrap().export();
        let imported = Intent::import(&exported).unwrap();
        prop_assert_eq!(imported.export(), exported);
        run(client(&mock).resume(&imported)).unwrap();

        let [first, second] = &mock.requests()[..] else { panic!() };
        prop_assert_eq!((&first.query, &first.body), (&second.query, &second.body));
        for name in ["account", "content-type", "idempotency-key"] {
            prop_assert_eq!(&first.headers[name], &second.headers[name]);
        }
    }

    #[test]
    fn a_damaged_intent_is_never_called_not_applied(place: Index, stray in stray_value()) {
        let mock = losing_once();
        let exported = run(pay(&client(&mock))).unwrap_err().intent().unwrap().export();
        match Intent::import(&damaged(exported.as_bytes(), place, stray)) {
            Err(error) => prop_assert_eq!(error.kind, ErrorKind::InvalidInput),
            Ok(intent) => {
                if let Err(error) = run(client(&mock).resume(&intent)) {
                    prop_assert_eq!(error.outcome, Outcome::Unknown, "{}", error);
                }
            }
        }
    }

    #[test]
    fn a_cut_intent_is_refused_without_being_quoted(cut: Index) {
        let write = pay(&client(&losing_once())).json(&json!({ "note": "planted" }));
        let exported = run(write).unwrap_err().intent().unwrap().export();
        let error = Intent::import(&exported[..cut.index(exported.len())]).unwrap_err();
        prop_assert!(error.message.contains("is damaged") && !error.message.contains("planted"));
    }

    #[test]
    fn an_imported_session_presents_its_token(token in "[!-~]{1,40}") {
        let mock = with_token(&token);
        let first = client(&mock);
        run(read(&first)).unwrap();
        let second = client(&mock).with_session(&first.export_session()).unwrap();
        prop_assert_eq!(second.export_session(), first.export_session());
        run(read(&second)).unwrap();
        prop_assert_eq!(&mock.requests()[1].headers["x-state-token"], &token);
    }

    #[test]
    fn a_damaged_session_is_refused_or_usable(place: Index, stray in stray_value()) {
        let client = client(&with_token("t1"));
        run(read(&client)).unwrap();
        let json = BASE64_URL_SAFE_NO_PAD.decode(client.export_session()).unwrap();
        match client.with_session(&BASE64_URL_SAFE_NO_PAD.encode(damaged(&json, place, stray))) {
            Err(error) => prop_assert!(!error.to_string().contains("planted"), "{}", error),
            Ok(session) => prop_assert!(run(read(&session)).is_ok()),
        }
    }
}
