use http::HeaderMap;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::Url;

fn paging(mut declared: Value) -> Paging {
    declared.as_object_mut().unwrap().entry("items").or_insert(json!("/data"));
    serde_json::from_value(declared).unwrap()
}

fn parsed(paging: &Paging, asked: Option<&str>, body: &str) -> Result<ParsedPage, PageError> {
    let url = Url::parse("https://a.example/v1/things?limit=2").unwrap();
    let headers = HeaderMap::new();
    let (body, headers, url) = (body.as_bytes(), &headers, &url);
    let at = &Position::Page { number: 0, seen: 2, first: None, opening: None, beyond: None };
    read(paging, &PageReply { body, headers, url, asked, size: None, at, is_backward: false })
}

fn next(paging: &Paging, asked: Option<&str>, body: &str) -> Position {
    parsed(paging, asked, body).unwrap().next
}

fn value(json: &str) -> Position {
    Position::Value(json.into())
}

#[test]
fn only_the_end_marker_ends_a_listing() {
    let cursor = paging(json!({ "style": "cursor", "next": "/next", "has_more": "/more" }));
    for body in [r#"{"data":[],"next":"a"}"#, r#"{"next":"a"}"#, r#"{"data":null,"next":"a"}"#] {
        assert_eq!(next(&cursor, None, body), value("\"a\""), "{body}");
    }
    for body in [r#"{"data":[1]}"#, r#"{"next":null}"#, r#"{"next":""}"#, " "] {
        assert_eq!(next(&cursor, None, body), Position::End, "{body}");
    }
    assert_eq!(next(&cursor, None, r#"{"next":"a","more":false}"#), Position::End);
    assert_eq!(next(&cursor, None, r#"{"next":0}"#), value("0"));
    let inferred = paging(json!({ "style": "cursor", "next": "/next", "inferred": {} }));
    assert_eq!(next(&inferred, None, r#"{"next":0}"#), Position::End);
    let done = paging(json!({ "style": "cursor", "next": "/next", "done": "/done" }));
    assert_eq!(next(&done, None, r#"{"next":"a","done":true}"#), Position::End);
}

#[test]
fn a_cursor_keeps_its_type_and_digits() {
    let cursor = paging(json!({ "style": "cursor", "next": "/next" }));
    for json in ["9007199254740993", r#"{"key":[1.0]}"#] {
        assert_eq!(next(&cursor, None, &format!(r#"{{"next":{json}}}"#)), value(json));
    }
}

#[test]
fn what_is_not_a_page_is_never_an_empty_one() {
    let cursor = paging(json!({ "style": "cursor", "next": "/next" }));
    for body in ["<html>", r#"{"data":[1"#, r#"{"data":{}}"#, "[1]", "true"] {
        assert!(matches!(parsed(&cursor, None, body), Err(PageError::Shape(_))), "{body}");
    }
}

#[test]
fn a_page_whose_braces_balance_must_still_be_json() {
    let cursor = paging(json!({ "style": "cursor", "next": "/next" }));
    for body in [r#"{"data":[{"a":}]}"#, r#"{"data":[{}],"next":}"#, r#"{"data":[{}]}}"#] {
        assert!(matches!(parsed(&cursor, None, body), Err(PageError::Shape(_))), "{body}");
    }
}

#[test]
fn of_two_lists_with_one_name_the_last_counts() {
    let cursor = paging(json!({ "style": "cursor", "next": "/next" }));
    for body in [r#"{"data":[{}],"data":[{"a":1}]}"#, r#"{"data":[{}],"d\u0061ta":[{"a":1}]}"#] {
        let items = parsed(&cursor, None, body).unwrap().items;
        assert_eq!(Vec::from_iter(items.into_iter().map(|item| &body[item])), [r#"{"a":1}"#]);
    }
}

#[test]
fn more_with_no_way_on_is_not_the_end() {
    for style in ["cursor", "last-item", "next-url", "link", "offset", "feed"] {
        let paging = paging(json!({ "style": style, "next": "/next", "has_more": "/more" }));
        let result = parsed(&paging, None, r#"{"data":[],"more":true}"#);
        assert!(matches!(result, Err(PageError::DeadEnd(_))), "{style}");
    }
}

#[test]
fn the_last_item_names_the_next_page() {
    let last_item = paging(json!({ "style": "last-item", "items": "" }));
    assert_eq!(next(&last_item, None, r#" [{"id":1},{"id":"b"}] "#), value("\"b\""));
    assert_eq!(next(&last_item, None, "[]"), Position::End);
    assert!(matches!(parsed(&last_item, None, "[{}]"), Err(PageError::Shape(_))));
}

#[test]
fn a_link_is_resolved_against_its_page() {
    let next_url = paging(json!({ "style": "next-url", "next": "/next" }));
    let expected = Position::Url(Url::parse("https://a.example/v1/things?p=2").unwrap());
    assert_eq!(next(&next_url, None, r#"{"next":"?p=2"}"#), expected);
    assert!(matches!(parsed(&next_url, None, r#"{"next":"ftp://b"}"#), Err(PageError::DeadEnd(_))));
}

#[test]
fn an_offset_counts_from_what_was_asked() {
    let offset = paging(json!({ "style": "offset", "total": "/total" }));
    assert_eq!(next(&offset, Some("\"10\""), r#"{"data":[1]}"#), value("11"));
    assert_eq!(next(&offset, Some("10"), r#"{"data":[1],"total":12}"#), value("11"));
    assert_eq!(next(&offset, Some("10"), r#"{"data":[1],"total":11}"#), Position::End);
    assert_eq!(next(&offset, None, r#"{"data":[]}"#), Position::End);
}

#[test]
fn page_numbers_end_by_the_best_evidence() {
    let page = paging(json!({ "style": "page", "first": 0, "total": "/total", "pages": "/pages" }));
    let to =
        |number, seen| Position::Page { number, seen, first: None, opening: None, beyond: None };
    assert_eq!(next(&page, None, r#"{"data":[1]}"#), to(1, 3));
    assert_eq!(next(&page, Some("1"), r#"{"data":[],"pages":3}"#), to(2, 2));
    assert_eq!(next(&page, Some("2"), r#"{"data":[1],"pages":3}"#), Position::End);
    assert_eq!(next(&page, Some("1"), r#"{"data":[1],"total":4}"#), to(2, 3));
    assert_eq!(next(&page, Some("1"), r#"{"data":[1],"total":3}"#), Position::End);
    assert_eq!(next(&page, Some("1"), r#"{"data":[]}"#), Position::End);
}

#[test]
fn a_feed_keeps_its_checkpoint_when_a_pass_ends() {
    let feed = paging(json!({ "style": "feed", "next": "/at", "has_more": "/more" }));
    let read = |body| parsed(&feed, Some("1"), body).map(|parsed| (parsed.next, parsed.last));
    assert_eq!(read(r#"{"data":[],"at":2}"#), Ok((value("2"), false)));
    assert_eq!(read(r#"{"data":[0],"at":2,"more":false}"#), Ok((value("2"), true)));
    assert_eq!(read(r#"{"data":[],"at":1}"#), Ok((value("1"), true)));
    assert_eq!(read(r#"{"data":[]}"#), Ok((value("1"), true)));
    assert!(matches!(read(r#"{"data":[0],"at":1,"more":false}"#), Err(PageError::DeadEnd(_))));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn items_are_cut_out_as_written(
        items in prop::collection::vec(r#"1\.10|null|"[\],é]{0,3}"|\{"data": ?\[\]\}"#, 0..5),
        gap in "[ \n]{0,2}",
    ) {
        let list = format!("[{gap}{}{gap}]", items.join(&format!("{gap},{gap}")));
        let body = format!("{gap}{{\"data\":{gap}{list}}}");
        let parsed = parsed(&paging(json!({ "style": "cursor" })), None, &body).unwrap();
        prop_assert_eq!(&body[parsed.list.unwrap()], list);
        prop_assert_eq!(parsed.items.into_iter().map(|item| &body[item]).collect::<Vec<_>>(), items);
    }

    #[test]
    fn objects_are_cut_out_as_written_in_one_scan(
        items in prop::collection::vec(
            r#"\{[ \n]?"[{,é]{0,2}" ?: ?(1|"\},\{\\""|\[\{"a":\{\}\}\])(,"\\n":null)? ?\}"#,
            1..5,
        ),
        gap in "[ \t\r\n]{0,2}",
    ) {
        let list = format!("[{gap}{}{gap}]", items.join(&format!("{gap},{gap}")));
        let body = format!(r#"{gap}{{"data":[{{"a":1}}],"data":{gap}{list}{gap},"z":{{}}}}"#);
        let (_, found) = in_one_pass(body.as_bytes(), &Pointer::to(["data"])).unwrap();
        prop_assert_eq!(&body[found.list.unwrap()], list);
        prop_assert_eq!(found.items.into_iter().map(|item| &body[item]).collect::<Vec<_>>(), items);
    }
}
