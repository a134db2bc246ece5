//! No header field fails a reply, dates agree with `httpdate`, and what is quoted reads back.
//!
//! Each line of the input is a field: one byte that picks its name, and its value.

#![no_main]

use std::time::{Duration, UNIX_EPOCH};

use http::{HeaderMap, HeaderName, HeaderValue};
use surefoot::Meta;
use surefoot::fields::TraceParent;
use surefoot_fuzz::{NOW, client, run};

const NAMES: [&str; 16] = [
    "age",
    "date",
    "deprecation",
    "link",
    "ratelimit",
    "ratelimit-limit",
    "ratelimit-policy",
    "ratelimit-reset",
    "retry-after",
    "retry-after-ms",
    "server-timing",
    "sunset",
    "traceparent",
    "x-client-support",
    "x-ratelimit-remaining",
    "x-ratelimit-reset",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let fields = input.split(|byte| *byte == b'\n').filter_map(|line| {
        let (name, value) = line.split_first()?;
        Some((NAMES[usize::from(*name) % NAMES.len()], HeaderValue::from_bytes(value).ok()?))
    });
    let fields = Vec::from_iter(fields.take(100));
    // Serialising parses every field. The order of fields with different names means nothing.
    let parsed = |fields: &[_]| {
        let mut all = serde_json::to_value(meta(fields)).unwrap();
        (all["request_id"].take(), all).1
    };
    let mut sorted = fields.clone();
    sorted.sort_by_key(|(name, _)| *name);
    assert_eq!(parsed(&fields), parsed(&sorted));
    if let Some(text) = fields.first().and_then(|(_, value)| value.to_str().ok()) {
        check_one(text);
    }
});

fn check_one(text: &str) {
    let quoted = text.replace('\\', "\\\\").replace('"', "\\\"");
    let timings = format!("a;desc=\"{quoted}\";dur=2, b");
    let fields = [("retry-after", text), ("server-timing", &timings)];
    let meta = meta(&fields.map(|(name, value)| (name, value.parse().unwrap())));

    let [first, second] = &meta.server_timing()[..] else { panic!("two timings were sent") };
    assert_eq!((first.description.as_deref(), &*second.name), (Some(text), "b"));
    assert_eq!(first.duration, Some(Duration::from_millis(2)));

    if let Ok(seconds) = text.parse()
        && !text.starts_with('+')
    {
        assert_eq!(meta.retry_after(), Some(Duration::from_secs(seconds)));
    }
    // The century of a two-digit year, which comes between dashes, is a matter of choice.
    if let Ok(date) = httpdate::parse_http_date(text)
        && !text.contains('-')
    {
        let wait = date.duration_since(UNIX_EPOCH + NOW).unwrap_or_default();
        assert_eq!(meta.retry_after(), Some(wait));
    }
    if let Some(parent) = TraceParent::parse(text) {
        assert_eq!(TraceParent::parse(&parent.to_string()), Some(parent));
        assert!(parent.to_string()[2..53].eq_ignore_ascii_case(&text.trim()[2..53]));
    }
}

fn meta(fields: &[(&'static str, HeaderValue)]) -> Meta {
    let headers = fields.iter().map(|(name, value)| (HeaderName::from_static(name), value.clone()));
    run(client(HeaderMap::from_iter(headers), Vec::new()).request("GET", "/"))
        .unwrap()
        .into_parts()
        .0
}
