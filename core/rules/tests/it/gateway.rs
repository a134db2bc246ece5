use surefoot_rules::ExpectedReply;

const JSON: ExpectedReply =
    ExpectedReply { writes: true, accept: Some("application/json"), is_machine_api: false };
const PAGE: &[u8] = b"<!DOCTYPE html><title>Back soon</title>";

#[test]
fn a_page_is_told_by_how_its_body_begins() {
    for (body, expected) in [
        ("<!doctype html>", true),
        ("\u{feff}\r\n  <HTML lang=en>", true),
        ("<htm", false),
        ("<?xml version=\"1.0\"?>", false),
        (r#"{"note":"<html>"}"#, false),
        ("", false),
    ] {
        assert_eq!(JSON.is_gateway_page("text/html", body.as_bytes(), true), expected, "{body}");
    }
    assert!(JSON.is_gateway_page("application/json", PAGE, false));
}

#[test]
fn a_body_that_was_not_seen_is_told_by_its_type() {
    assert!(JSON.is_gateway_page("Text/HTML; charset=utf-8", b"", false));
    assert!(!JSON.is_gateway_page("application/json", b"", false));
}

#[test]
fn html_is_the_apis_own_wherever_it_could_be() {
    for (accept, content_type, writes, is_page) in [
        ("application/json, text/html;q=0.5", "text/html", true, false),
        ("*/*", "text/html", true, false),
        ("text/plain", "text/plain; charset=utf-8", true, false),
        ("application/pdf", "text/html", false, false),
        ("application/pdf", "text/html", true, true),
        ("application/vnd.api+json", "text/html", false, true),
        ("text/event-stream", "text/html", false, true),
    ] {
        let expected = ExpectedReply { writes, accept: Some(accept), is_machine_api: true };
        assert_eq!(expected.is_gateway_page(content_type, PAGE, true), is_page, "{expected:?}");
    }
}

#[test]
fn with_no_type_declared_only_a_write_to_a_machine_api_is_doubted() {
    for (writes, is_machine_api) in [(true, true), (true, false), (false, true)] {
        let expected = ExpectedReply { writes, accept: None, is_machine_api };
        assert_eq!(expected.is_gateway_page("text/html", PAGE, true), writes && is_machine_api);
    }
}
