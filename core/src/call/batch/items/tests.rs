use proptest::prelude::*;
use serde_json::json;

use super::*;

fn batch() -> Batch {
    serde_json::from_value(json!({
        "items": "/items", "key": "/key", "results": "/results", "status": "/status",
        "value": "/value", "error": "/error", "max_items": 3,
    }))
    .unwrap()
}

fn statuses(results: serde_json::Value, sent: &[&str]) -> Vec<Option<u16>> {
    let reply = json!({ "results": results }).to_string().into();
    answers(&batch(), &reply, sent).into_iter().map(|answer| Some(answer?.status)).collect()
}

#[test]
fn keys_follow_from_the_calls_key_in_every_release() {
    let body = r#"{"items":[{"n":1.10},{"key":"mine"},{"key":""}],"dry":false}"#.into();
    let items = keyed(&batch(), &body, "payroll-7").unwrap();
    assert_eq!(items.iter().map(|item| item.given).collect::<Vec<_>>(), [false, true, false]);
    let sent = with_list(&body, &batch().items, items.iter().map(|item| &item.json)).unwrap();
    let expected = r#"{"items":[{"n":1.10,"key":"a5fbb571-d02c-406b-92d9-e8e042fa5766"},{"key":"mine"},{"key":"dfcdd947-6960-43e0-aded-0f0ae8011764"}],"dry":false}"#;
    assert_eq!(sent, expected);
    assert_ne!(keyed(&batch(), &body, "payroll-8").unwrap()[0].key, items[0].key);
}

#[test]
fn a_bad_batch_is_refused_with_its_place() {
    for (body, fault) in [
        ("{", "not JSON"),
        ("{}", "list of items at `/items`"),
        (r#"{"items":[]}"#, "no items"),
        (r#"{"items":[{},{},{},{}]}"#, "at most 3"),
        (r#"{"items":[{},null]}"#, "`/items/1` cannot hold a key"),
        (r#"{"items":[{"key":[]}]}"#, "`/items/0` has a key that is not a string"),
        (r#"{"items":[{"key":"a"},{},{"key":"a"}]}"#, "`/items/2` has the key of item 0"),
    ] {
        let error = keyed(&batch(), &body.into(), "k").err().unwrap();
        assert!(error.0.contains(fault), "{error}");
    }
}

#[test]
fn position_counts_only_when_nothing_is_missing_or_moved() {
    let [first, hedge] = [201, 402].map(|status| json!({ "status": status }));
    assert_eq!(statuses(json!([first, hedge]), &["a", "b"]), [Some(201), Some(402)]);
    assert_eq!(statuses(json!([hedge]), &["a", "b"]), [None, None]);
    let moved = json!({ "status": 201, "key": "b" });
    assert_eq!(statuses(json!([moved, hedge]), &["a", "b"]), [None, Some(201)]);
    assert_eq!(statuses(json!([{ "status": 0 }, {}]), &["a", "b"]), [None, None]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_keyed_result_reaches_its_own_item_in_any_order(
        answered in prop::sample::subsequence(vec![0u16, 1, 2, 3, 4], 0..=5).prop_shuffle(),
    ) {
        let result = |n: &u16| json!({ "key": n.to_string(), "status": 200 + n });
        let found = statuses(answered.iter().map(result).collect(), &["0", "1", "2", "3"]);
        let expected: Vec<_> = (0..4).map(|n| answered.contains(&n).then_some(200 + n)).collect();
        prop_assert_eq!(found, expected);
    }
}
