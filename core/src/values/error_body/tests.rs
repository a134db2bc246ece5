use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "[a-zé\n\u{1b}\u{85}.]{0,8}".prop_map(Value::from),
        "inf|NaN|-1|1e400|0\\.5".prop_map(Value::from),
        (0..2000usize).prop_map(|length| Value::from("é".repeat(length))),
        Just(json!({ "message": ["x"] })),
    ]
}

fn body() -> impl Strategy<Value = Value> {
    let name = "code|detail|title|message|error|fault|params|request_id|retryable|wait";
    prop::collection::btree_map(name, value(), 0..10).prop_map(|fields| json!(fields))
}

fn contract() -> Contract {
    let codes = json!({ "final": { "retryable": false } });
    serde_json::from_value(json!({ "errors": { "wait": "/wait", "codes": codes } })).unwrap()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_body_prints_as_one_short_line(status in 300..600u16, body in body()) {
        let problem = ErrorBody::read(&contract(), status, body.to_string().as_bytes(), &Scrubber::default());
        let line = problem.failure.to_string();
        let start = format!("the server answered {status}");
        prop_assert!(line.starts_with(&start));
        prop_assert!(line.chars().count() < 2 * MAX_MESSAGE_LENGTH, "{}", line);
        prop_assert!(!line.contains(char::is_control), "{:?}", line);
    }

    #[test]
    fn only_a_boolean_is_advice_and_only_a_listed_code_is_declared(mut body in body(), listed: bool) {
        if listed {
            body["code"] = "final".into();
        }
        let ErrorBody { refusal, .. } = ErrorBody::read(&contract(), 500, body.to_string().as_bytes(), &Scrubber::default());
        prop_assert_eq!(refusal.declared, listed);
        let advice = Advice { contract: listed.then_some(false), body: body["retryable"].as_bool(), header: None };
        prop_assert_eq!(refusal.advice, advice);
    }

    #[test]
    fn a_cut_body_says_only_its_status(body in body(), cut: prop::sample::Index) {
        let body = body.to_string().into_bytes();
        let ErrorBody { refusal, failure, .. } =
            ErrorBody::read(&contract(), 503, &body[..cut.index(body.len())], &Scrubber::default());
        prop_assert_eq!(refusal, Refusal { status: 503, ..Refusal::default() });
        prop_assert_eq!((failure.code, failure.retry_after), (None, None));
    }
}

#[test]
fn a_code_is_found_in_the_usual_places() {
    for (body, code) in [
        (json!({ "code": "a", "error": { "code": "b" }, "type": "c" }), Some("a")),
        (json!({ "error": { "code": "b" }, "type": "c" }), Some("b")),
        (json!({ "type": "/problems/no-credit" }), Some("/problems/no-credit")),
        (json!({ "type": "about:blank" }), None),
        (json!({ "type": "error", "error": { "message": "No." } }), None),
    ] {
        let text = body.to_string();
        let read = ErrorBody::read(&contract(), 400, text.as_bytes(), &Scrubber::default());
        assert_eq!(read.failure.code.as_deref(), code, "{body}");
    }
}

#[test]
fn a_profiles_code_has_its_role_only_where_the_profile_puts_it() {
    let role = |body: Value| {
        let text = body.to_string();
        ErrorBody::read(&Contract::standard(), 502, text.as_bytes(), &Scrubber::default())
            .refusal
            .role
    };
    assert!(role(json!({ "code": "quota_exceeded" })).is_some());
    assert_eq!(role(json!({ "error": { "code": "quota_exceeded" } })), None);
}
