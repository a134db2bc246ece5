//! Delays and dates in header fields.

use std::time::{Duration, UNIX_EPOCH};

use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, HeaderName};

use super::list::{count, text};
use crate::wire::json;

static RETRY_AFTER_MS: HeaderName = HeaderName::from_static("retry-after-ms");

/// The wait that a reply asks for; the longest, if it asks more than once.
pub(crate) fn retry_after(headers: &HeaderMap, now: Duration) -> Option<Duration> {
    let wait = |text| seconds(text).or_else(|| Some(until(http_date(text)?, headers, now)));
    let all = |name: &HeaderName| headers.get_all(name).into_iter().filter_map(text);
    let in_millis = all(&RETRY_AFTER_MS).filter_map(seconds).map(|wait| wait / 1000);
    all(&RETRY_AFTER).filter_map(wait).chain(in_millis).max()
}

/// The time left until a moment, by the server's own clock where the reply gives it.
pub(super) fn until(moment: Duration, headers: &HeaderMap, now: Duration) -> Duration {
    let sent = headers.get(DATE).and_then(|date| http_date(text(date)?));
    moment.saturating_sub(sent.unwrap_or(now))
}

/// Seconds with an optional fraction. It saturates.
pub(super) fn seconds(text: &str) -> Option<Duration> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    count(fraction)?;
    let digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(9);
    let nanos = digits.fold(0, |nanos, digit| nanos * 10 + u32::from(digit - b'0'));
    Some(Duration::new(count(whole)?, nanos))
}

/// Seconds from a body, where they may have an exponent. It saturates.
pub(crate) fn any_seconds(text: &str) -> Option<Duration> {
    seconds(text).or_else(|| {
        let seconds = json::number(text.as_bytes()).filter(|seconds| *seconds >= 0.0)?;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    })
}

/// Any of the three forms of RFC 9110.
pub(super) fn http_date(text: &str) -> Option<Duration> {
    let parse = |text: &str| httpdate::parse_http_date(text).ok()?.duration_since(UNIX_EPOCH).ok();
    parse(text).or_else(|| {
        // Servers also send a wrong weekday, a day of one digit, a leap second, or `UTC`.
        let date = text.split_once(", ")?.1.replace("UTC", "GMT").replace(":60 ", ":59 ");
        let weekdays = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
        weekdays.iter().find_map(|weekday| parse(&format!("{weekday}, {date:0>24}")))
    })
}

pub(super) fn rfc3339(text: &str) -> Option<Duration> {
    // humantime reads no offset. The crates that do would add much to every browser's download.
    let (local, zone) = text.split_at(text.rfind(['Z', 'z', '+', '-'])?);
    let local = humantime::parse_rfc3339_weak(&local.to_ascii_uppercase()).ok()?;
    let local = local.duration_since(UNIX_EPOCH).ok()?;
    let offset = || {
        let (hours, minutes) = zone[1..].split_once(':')?;
        let (hours, minutes) = (count(hours)?, count(minutes)?);
        (hours < 24 && minutes < 60).then(|| Duration::from_secs(hours * 3600 + minutes * 60))
    };
    match zone.as_bytes() {
        [b'Z' | b'z'] => Some(local),
        [b'+', ..] => Some(local.saturating_sub(offset()?)),
        [b'-', ..] => Some(local + offset()?),
        _ => None,
    }
}
