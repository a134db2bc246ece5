//! Awkward names and text reach the wire as the document has them.

use awkward::{Client, ErrorCode, types};

use crate::{answering_json, last_body, last_request};

#[tokio::test]
#[allow(deprecated)]
async fn awkward_names_and_values_are_sent_unchanged() {
    let server = answering_json(r#"{"type":"t","crate":"\"); panic!(\""}"#).await;
    let client = Client::builder().base_url(server.uri()).build().unwrap();
    let call = client.types().r#match("me").r#type("t").deadline_("d").send_(true).a_b("x");
    let reply = call.await.unwrap();
    assert!(!matches!(reply.crate_, None | Some(types::Option::Unrecognised(_))));
    assert_eq!(reply.quote, None, "the document makes replies' fields optional");
    let query = last_request(&server).await.url.query().unwrap().to_owned();
    assert_eq!(query, "type=t&deadline=d&send=true&a%22b%5C=x");

    let body = types::Self_::new("t", types::Option::Self_).extra("e").new_(true).from("f");
    client.call().call(body).await.unwrap();
    let sent: serde_json::Value = serde_json::from_str(&last_body(&server).await).unwrap();
    let expected = serde_json::json!({
        "type": "t", "crate": "self", "quote": "\"#\\\n\u{202e}", "extra": "e", "new": true, "from": "f",
    });
    assert_eq!(sent, expected);
}

#[test]
fn error_codes_that_are_spelt_alike_stay_apart() {
    let codes = ["404", "not-found", "not_found", "self"].map(ErrorCode::from);
    assert_eq!(
        codes,
        [ErrorCode::Code404, ErrorCode::NotFound, ErrorCode::NotFound_, ErrorCode::Self_]
    );
}

#[test]
fn a_long_ring_of_types_stays_within_the_compilers_recursion_limit() {
    let part: crowded::types::TypePart0 = serde_json::from_str(r#"{"next":{"text":"a"}}"#).unwrap();
    let copy = part.clone();
    assert_eq!(std::thread::spawn(move || copy).join().unwrap(), part);
    assert_eq!(part.next.unwrap().text.as_deref(), Some("a"));
}
