//! Delays and dates.
//!
//! The `httpdate` crate is not used: it refuses dates that servers do send (a leap second, a wrong
//! weekday, `UTC`) and reads two-digit years against a fixed pivot.

use std::time::Duration;

use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, HeaderName};

use super::list::{count, text};

static RETRY_AFTER_MS: HeaderName = HeaderName::from_static("retry-after-ms");

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const SECONDS_A_YEAR: u64 = 31_556_952;

/// The wait that a reply asks for; the longest, if it asks more than once.
pub(crate) fn retry_after(headers: &HeaderMap, now: Duration) -> Option<Duration> {
    let wait = |text| seconds(text).or_else(|| Some(until(http_date(text, now)?, headers, now)));
    let all = |name: &HeaderName| headers.get_all(name).into_iter().filter_map(text);
    let in_millis = all(&RETRY_AFTER_MS).filter_map(seconds).map(|wait| wait / 1000);
    all(&RETRY_AFTER).filter_map(wait).chain(in_millis).max()
}

/// The time left until a moment, by the server's own clock where the reply gives it.
pub(super) fn until(moment: Duration, headers: &HeaderMap, now: Duration) -> Duration {
    let sent = headers.get(DATE).and_then(|date| http_date(text(date)?, now));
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

/// Any of the three forms of RFC 9110. `now` settles the century of a two-digit year.
pub(super) fn http_date(text: &str, now: Duration) -> Option<Duration> {
    let words: Vec<_> = text.split([' ', '-']).filter(|word| !word.is_empty()).collect();
    let ([_, day, month, year, time, "GMT" | "UTC"] | [_, month, day, time, year]) = words[..]
    else {
        return None;
    };
    let month = MONTHS.iter().position(|name| *name == month)? as u64 + 1;
    let year = match (count(year)?, year.len()) {
        (year, 4) => year,
        (year, 2) => {
            let latest = 1970 + now.as_secs() / SECONDS_A_YEAR + 50;
            latest - (latest - year) % 100
        }
        _ => return None,
    };
    moment(year, month, count(day)?, time)
}

pub(super) fn rfc3339(text: &str) -> Option<Duration> {
    let (date, time) = text.split_once(['T', 't', ' '])?;
    let (time, zone) = time.split_at(time.find(['Z', 'z', '+', '-'])?);
    let mut date = date.split('-').map(count);
    let local = moment(date.next()??, date.next()??, date.next()??, time)?;
    let offset = || time_of_day(&format!("{}:00", &zone[1..]));
    match zone.as_bytes() {
        [b'Z' | b'z'] => Some(local),
        [b'+', ..] => Some(local.saturating_sub(offset()?)),
        [b'-', ..] => Some(local + offset()?),
        _ => None,
    }
}

/// Anything before 1970 is the epoch itself.
fn moment(year: u64, month: u64, day: u64, time: &str) -> Option<Duration> {
    if !(1..=9999).contains(&year) || !(1..=12).contains(&month) || !(1..=31).contains(&day) {
        return None;
    }
    // A year counted from March has its leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (month * 153 + 2) / 5 + day - 1;
    let epoch = Duration::from_secs(719_468 * 86_400);
    Some((Duration::from_secs(days * 86_400) + time_of_day(time)?).saturating_sub(epoch))
}

fn time_of_day(time: &str) -> Option<Duration> {
    let (hour, rest) = time.split_once(':')?;
    let (minute, second) = rest.split_once(':')?;
    let (hour, minute, second) = (count(hour)?, count(minute)?, seconds(second)?);
    let valid = hour < 24 && minute < 60 && second.as_secs() <= 60;
    valid.then(|| Duration::from_secs(hour * 3600 + minute * 60) + second)
}
