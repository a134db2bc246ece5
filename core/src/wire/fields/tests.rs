use std::time::{Duration, UNIX_EPOCH};

use http::{HeaderMap, HeaderName, HeaderValue};
use proptest::prelude::*;

use super::*;
use crate::contract::{Pacing, ResetUnit};
use crate::seeded;

/// Sun, 06 Nov 1994 08:49:37 GMT.
const NOW: Duration = Duration::from_secs(784_111_777);

fn headers(lines: &[&str]) -> HeaderMap {
    let field = |line: &&str| {
        let (name, value) = line.split_once(": ").unwrap();
        (HeaderName::try_from(name).unwrap(), HeaderValue::from_bytes(value.as_bytes()).unwrap())
    };
    lines.iter().map(field).collect()
}

fn secs(seconds: u64) -> Option<Duration> {
    Some(Duration::from_secs(seconds))
}

fn wait(value: &str) -> Option<Duration> {
    retry_after(&headers(&[&format!("Retry-After: {value}")]), NOW)
}

fn limits(lines: &[&str]) -> Vec<RateLimit> {
    rate_limits(&headers(lines), &Pacing::default(), NOW)
}

#[test]
fn a_wait_keeps_its_fraction_and_saturates() {
    assert_eq!(wait("1.25"), Some(Duration::from_millis(1250)));
    assert_eq!(wait(&"9".repeat(40)), secs(u64::MAX));
    for malformed in ["", "-1", "+1", "1e3", "soon", "1.", "Tue, 31 Feb 1995 08:49:37 GMT"] {
        assert_eq!(wait(malformed), None, "{malformed}");
    }
}

#[test]
fn every_date_form_is_read() {
    assert_eq!(wait("Sun, 06 Nov 1994 08:49:47 GMT"), secs(10));
    assert_eq!(wait("Sunday, 06-Nov-94 08:49:47 GMT"), secs(10));
    assert_eq!(wait("Sun Nov  6 08:49:47 1994"), secs(10));
    assert_eq!(wait("Mon, 6 Nov 1994 08:49:60 UTC"), secs(22));
    assert!(wait("Sunday, 06-Nov-44 08:49:47 GMT") > secs(0));
    assert_eq!(wait("Friday, 06-Nov-70 08:49:47 GMT"), secs(0));
}

#[test]
fn a_date_is_measured_by_the_servers_clock() {
    let skewed =
        ["Date: Fri, 01 Jan 2027 00:00:00 GMT", "Retry-After: Fri, 01 Jan 2027 00:00:03 GMT"];
    assert_eq!(retry_after(&headers(&skewed), NOW), secs(3));
}

#[test]
fn every_draft_gives_the_same_limit() {
    let unnamed = RateLimit {
        limit: Some(100),
        remaining: Some(50),
        reset: secs(30),
        window: secs(60),
        ..RateLimit::default()
    };
    let named = RateLimit { name: Some("api".into()), ..unnamed.clone() };
    for state in [r#"RateLimit: "api";a=50;w=30"#, "RateLimit: api; r=50; t=30; pk=:YQ==:"] {
        assert_eq!(
            limits(&[state, r#"RateLimit-Policy: "api";q=100;w=60"#]),
            std::slice::from_ref(&named)
        );
    }
    let (policy, remaining, reset) =
        ("RateLimit-Policy: 100;w=60", "RateLimit-Remaining: 50", "RateLimit-Reset: 30");
    for lines in [
        &["RateLimit: limit=100, remaining=50, reset=30", policy][..],
        &["RateLimit-Limit: 100", remaining, reset, policy],
        &["RateLimit-Limit: 100, 100;w=60", remaining, reset],
    ] {
        assert_eq!(limits(lines), std::slice::from_ref(&unnamed));
    }
}

#[test]
fn limits_span_lines_and_keep_their_units() {
    let found = limits(&[
        r#"RateLimit: "a,b";r=1, "bad";r=-1"#,
        r#"RateLimit: "w";a=780;c=400"#,
        r#"RateLimit-Policy: "w";q=5000;qu="work", "a,b";q=9;qu="requests""#,
    ]);
    let facts: Vec<_> = found.iter().map(|l| (l.limit, l.unit.as_deref(), l.cost)).collect();
    assert_eq!(facts, [(Some(9), None, None), (Some(5000), Some("work"), Some(400))]);
    assert_eq!(limits(&["RateLimit: a;r=0", "Age: 5"]), []);
}

#[test]
fn a_declared_reset_is_read_in_its_unit() {
    for (reset_unit, value) in [
        (ResetUnit::Seconds, "5"),
        (ResetUnit::Milliseconds, "5000"),
        (ResetUnit::EpochSeconds, "784111782"),
        (ResetUnit::Date, "Sun, 06 Nov 1994 08:49:42 GMT"),
        (ResetUnit::Date, "1994-11-06T10:19:42+01:30"),
    ] {
        let (remaining, reset) = (Some("X-Left".into()), Some("X-Reset".into()));
        let pacing = Pacing { remaining, reset, reset_unit, ..Pacing::default() };
        let found =
            rate_limits(&headers(&["X-Left: 0", &format!("X-Reset: {value}")]), &pacing, NOW);
        assert_eq!((found[0].remaining, found[0].reset), (Some(0), secs(5)), "{value}");
    }
}

#[test]
fn a_wait_in_milliseconds_is_read_and_shortens_no_other() {
    for (lines, millis) in [
        (&["retry-after-ms: 1500"][..], Some(1500)),
        (&["retry-after-ms: 1500.5", "Retry-After: 1"], Some(1500)),
        (&["retry-after-ms: 20", "Retry-After: 1"], Some(1000)),
        (&["retry-after-ms: -5"], None),
    ] {
        assert_eq!(retry_after(&headers(lines), NOW).map(|wait| wait.as_millis()), millis);
    }
}

/// 1,800,000,000 in Unix time.
const DATE: &str = "Date: Fri, 15 Jan 2027 08:00:00 GMT";

#[test]
fn an_undeclared_reset_is_read_by_its_size_and_ignored_beyond_an_hour() {
    for (value, reset) in [
        ("5", secs(5)),
        ("3600", secs(3600)),
        ("3601", None),
        ("1000000000", None),
        ("1000000001", secs(0)),
        ("1800000005", secs(5)),
        ("1800003601", None),
        ("1000000000000", None),
        ("1000000000001", secs(0)),
        ("1800000005000", secs(5)),
        ("2027-01-15T08:00:05Z", secs(5)),
        ("Fri, 15 Jan 2027 08:00:05 GMT", secs(5)),
    ] {
        for name in ["RateLimit", "X-RateLimit"] {
            let lines = [format!("{name}-Remaining: 0"), format!("{name}-Reset: {value}")];
            let expected = RateLimit { remaining: Some(0), reset, ..RateLimit::default() };
            assert_eq!(limits(&[DATE, &lines[0], &lines[1]]), [expected], "{lines:?}");
        }
    }
    assert_eq!(limits(&["X-RateLimit-Limit: 0", "X-RateLimit-Remaining: 0"]), []);
}

#[test]
fn a_reset_in_a_known_unit_may_be_far_off_but_is_never_decades() {
    for (value, reset) in [("86400", 86_400), ("1800000005", 5), ("1800086400000", 86_400)] {
        for state in [format!("a;r=0;t={value}"), format!("remaining=0, reset={value}")] {
            assert_eq!(limits(&[DATE, &format!("RateLimit: {state}")])[0].reset, secs(reset));
        }
        let pacing = Pacing { reset: Some("X-RateLimit-Reset".into()), ..Pacing::default() };
        let reply = headers(&[DATE, &format!("X-RateLimit-Reset: {value}")]);
        let found: Vec<_> = rate_limits(&reply, &pacing, NOW).iter().map(|l| l.reset).collect();
        assert_eq!(found, [secs(reset)]);
    }
}

#[test]
fn timings_allow_quoted_commas_and_the_first_parameter_wins() {
    let reply = headers(&[r#"Server-Timing: db;dur=1.5;dur=9;x;desc="a, \"b\"", work;desc="400""#]);
    let (duration, description) = (Some(Duration::from_micros(1500)), Some("a, \"b\"".into()));
    assert_eq!(server_timing(&reply)[0], Timing { name: "db".into(), duration, description });
    assert_eq!(cost(&reply), Some(400.0));
    assert_eq!(cost(&headers(&["Server-Timing: work;desc=NaN"])), None);
}

#[test]
fn a_deprecation_has_its_dates_and_link() {
    let reply = headers(&[
        "Deprecation: @1688169599",
        "Sunset: Sun, 06 Nov 1994 08:49:37 UTC",
        r#"Link: </a,b;c>; rel="last NEXT", <https://docs.example/old>; rel=deprecation"#,
    ]);
    let docs = Some("https://docs.example/old".into());
    let expected = Deprecation { since: secs(1_688_169_599), sunset: Some(NOW), link: docs };
    assert_eq!(deprecation(&reply), Some(expected));
    assert_eq!(link(&reply, "next").unwrap(), "/a,b;c");
    assert!(deprecation(&headers(&["Deprecation: true"])).is_some());
    assert_eq!(deprecation(&headers(&["Deprecation: false"])), None);
}

#[test]
fn client_support_is_an_open_set() {
    let read = |text| client_support(&HeaderValue::from_static(text)).unwrap();
    let (status, current) = (SupportStatus::Deprecated, Some("1.4.0".into()));
    let expected = ClientSupport { status, current, upgrade_required: true };
    assert_eq!(read(r#"deprecated;current="1.4.0";upgrade=required"#), expected);
    assert_eq!(read("preview").status, SupportStatus::Other("preview".into()));
}

#[test]
fn a_trace_parent_is_checked() {
    let text = TraceParent::new([0xab; 16], [1; 8], 1).to_string();
    assert_eq!(TraceParent::parse(&text).unwrap().with_span([2; 8]).span_id, [2; 8]);
    assert_eq!(TraceParent::parse(&format!("01{}-more", &text[2..])).unwrap().to_string(), text);
    let zero = TraceParent::new([0; 16], [1; 8], 1).to_string();
    for bad in [text.to_uppercase(), format!("{text}-more"), format!("ff{}", &text[2..]), zero] {
        assert_eq!(TraceParent::parse(&bad), None, "{bad}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_date_is_read_whatever_its_weekday(seconds in 0u64..250_000_000_000) {
        let text = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds));
        for text in [text.clone(), format!("Mon{}", text[3..].replace(", 0", ", "))] {
            prop_assert_eq!(time::http_date(&text), secs(seconds));
        }
    }

    #[test]
    fn no_value_makes_a_parser_panic(
        value in "([,;=\"\\\\<>@:. TZé+-]|[0-9]{1,22}|rel|r|q|w|dur|work|Nov|GMT|1994-11-06T(08:49:37)?){0,14}",
    ) {
        let names = ["Retry-After", "Date", "RateLimit", "RateLimit-Policy", "RateLimit-Limit", "Server-Timing", "Deprecation", "Sunset", "Link"];
        let lines = names.map(|name| format!("{name}: {value}"));
        let reply = headers(&lines.each_ref().map(String::as_str));
        let pacing = Pacing { reset: Some("Date".into()), reset_unit: ResetUnit::Date, ..Pacing::default() };
        let _ = (retry_after(&reply, NOW), rate_limits(&reply, &pacing, NOW), deprecation(&reply));
        let _ = (server_timing(&reply), client_support(&reply["link"]), TraceParent::parse(&value));
        prop_assert!(cost(&reply).is_none_or(f64::is_finite));
    }

    #[test]
    fn rfc_3339_agrees_with_another_implementation(millis in 0u64..250_000_000_000_000) {
        let moment = Duration::from_millis(millis);
        let text = humantime::format_rfc3339_millis(UNIX_EPOCH + moment).to_string();
        prop_assert_eq!(time::rfc3339(&text), Some(moment));
    }

    #[test]
    fn a_wait_is_read_to_the_nanosecond(whole: u64, nanos in 0u32..1_000_000_000) {
        prop_assert_eq!(wait(&format!("{whole}.{nanos:09}")), Some(Duration::new(whole, nanos)));
    }

    #[test]
    fn quoted_text_survives_in_any_list(
        written in prop::collection::btree_map("[ -~]{1,8}", any::<u64>(), 1..4),
    ) {
        let quote = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let member = |(text, count): (&String, _)| format!("{0};r={count};desc={0}", quote(text));
        let list = written.iter().map(member).collect::<Vec<_>>().join(", ");
        let reply = headers(&[&format!("RateLimit: {list}"), &format!("Server-Timing: {list}")]);

        let limits = rate_limits(&reply, &Pacing::default(), NOW);
        let read: Vec<_> = limits.iter().filter_map(|l| l.name.as_ref().zip(l.remaining.as_ref())).collect();
        prop_assert_eq!(read, written.iter().collect::<Vec<_>>());
        let described: Vec<_> = server_timing(&reply).into_iter().filter_map(|t| t.description).collect();
        prop_assert_eq!(described, written.into_keys().collect::<Vec<_>>());
    }

    #[test]
    fn a_link_is_found_among_others(target in "[!#-;=?-~]{0,16}", title in "[ -!#-\\[\\]-~]{0,8}") {
        let line = format!("Link: </a>; title=\"{title}\"; rel=prev, <{target}>; rel=\"next\"");
        prop_assert_eq!(link(&headers(&[&line]), "next"), Some(target));
    }

    #[test]
    fn a_trace_parent_survives_a_round_trip(trace in 1u128.., span in 1u64.., flags: u8) {
        let parent = TraceParent::new(trace.to_be_bytes(), span.to_be_bytes(), flags);
        prop_assert_eq!(parent.to_string(), format!("00-{trace:032x}-{span:016x}-{flags:02x}"));
        prop_assert_eq!(TraceParent::parse(&parent.to_string()), Some(parent));
    }
}
