//! What becomes of replies, including those that depart from their document.

use std::sync::{Arc, Mutex};

use shapes::types::{Cat, Everything, Level, Limit, Missing, Pet, Size};
use shapes::{Client, ErrorKind, Event, Json, Options, Outcome};

use crate::{answering, answering_json, client, last_body};

#[tokio::test]
async fn what_is_not_understood_is_kept_reported_and_sent_back() {
    let json = r#"{"id":1,"name":"Tom","size":"huge","friend":{"kind":"fox"},"kind":"cat","lives":"nine","new":1.10}"#;
    let server = answering_json(json).await;
    let misfits = Arc::new(Mutex::new(Vec::new()));
    let noted = misfits.clone();
    let client = Client::builder().base_url(server.uri()).on_event(move |event| {
        if let Event::Misfit { operation, path, .. } = event {
            noted.lock().unwrap().push(format!("{operation} {path}"));
        }
    });
    let client = client.build().unwrap();

    let pet = client.pets().get(1).await.unwrap();
    let Pet::Cat(cat) = &pet else { panic!("{pet:?}") };
    assert_eq!((&cat.size, cat.lives), (&Some(Size::Unrecognised("huge".into())), None));
    assert!(matches!(cat.friend, Some(Pet::Unrecognised(_))));
    assert_eq!(*misfits.lock().unwrap(), ["pets.get /lives"]);
    client.pets().create(pet).await.unwrap();
    // All of it but the read-only id.
    assert_eq!(last_body(&server).await, json.replace(r#""id":1,"#, ""));

    let strict = client.pets().get(1).options(Options::new().strict(true)).await.unwrap_err();
    assert!(strict.kind == ErrorKind::Decode && strict.message.contains("/lives"), "{strict}");
}

#[tokio::test]
async fn a_missing_required_field_is_an_error_with_its_path_outcome_and_body() {
    let json = r#"{"kind":"cat"}"#;
    let server = answering_json(json).await;
    let error = client(&server).pets().create(Cat::new("Tom")).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Decode, Outcome::Applied));
    assert!(error.message.contains("/name") && error.body == json, "{error}");
}

#[tokio::test]
async fn a_cursor_passes_an_item_that_does_not_fit_only_when_the_caller_reads_on() {
    let server = answering_json(r#"{"data":[{"id":"p"}],"next_cursor":"c2"}"#).await;
    let discovery = serde_json::json!({ "endpoint": server.uri(), "region": "here" });
    let discovery = wiremock::ResponseTemplate::new(200).set_body_json(discovery);
    let path = wiremock::matchers::path("/discovery");
    wiremock::Mock::given(path).respond_with(discovery).with_priority(1).mount(&server).await;
    let client = payments::Client::builder().base_url(server.uri()).token("t").build().unwrap();

    let mut pages = client.payments().list().pages();
    let error = pages.try_next().await.unwrap_err();
    assert_eq!((error.kind, &error.body[..]), (ErrorKind::Decode, &br#"{"id":"p"}"#[..]));
    assert_eq!(Some(pages.cursor()), error.cursor_before.as_ref());
    assert_eq!(pages.cursor().value(), None);

    assert!(pages.try_next().await.unwrap().unwrap().items.is_empty());
    assert_eq!(pages.cursor().value().as_deref(), Some("c2"));
    assert_eq!(crate::last_request(&server).await.url.query(), None);
}

#[tokio::test]
async fn a_raw_reply_is_decoded_on_demand() {
    let server = answering_json(r#"[{"name":"Tom","kind":"cat"},null]"#).await;
    let response = client(&server).request("GET", "/").await.unwrap();
    assert!(matches!(
        response.decode::<Vec<Option<Pet>>>().unwrap()[..],
        [Some(Pet::Cat(_)), None]
    ));
    assert_eq!(response.decode::<Cat>().unwrap_err().kind, ErrorKind::Decode);
}

#[tokio::test]
async fn an_error_body_is_decoded_on_demand() {
    let server = answering(404, "application/json", r#"{"looked_in":"kennel"}"#).await;
    let error: shapes::ShapesError = client(&server).pets().get(1).await.unwrap_err();
    assert_eq!(error.decode::<Missing>().unwrap().looked_in, "kennel");
}

#[test]
fn every_kind_of_type_round_trips_through_serde() {
    let json = r#"{
        "day": "2030-01-31", "moment": "2030-01-31T09:30:00.50+01:00", "bytes": "AQI=",
        "big": 123456789012345678901234, "exact": 0.10000000000000000000001, "ratio": 0.5,
        "level": 7, "limit": 3, "tree": ["a", ["b", []]], "counts": { "total": 3, "red": 1 },
        "any": { "a": [null] }, "labels": { "a": "b" }, "grid": [[1, null]], "maybe": null,
        "version": 3, "endless": { "next": {} }
    }"#;
    let all: Everything = serde_json::from_str(json).unwrap();
    assert_eq!(all.big.as_str(), "123456789012345678901234");
    assert_eq!((&all.level, &all.limit), (&Level::Unrecognised(7.into()), &Limit::from(3)));
    assert_eq!((all.bytes.decode().unwrap(), all.counts.additional["red"]), (vec![1, 2], 1));
    assert!(all.extra.is_empty());
    assert_eq!(Json::new(&all).unwrap(), json.parse().unwrap());
}
