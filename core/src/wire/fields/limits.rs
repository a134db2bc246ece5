//! `RateLimit` and `RateLimit-Policy` in every form that the IETF draft has had, the customary
//! `X-RateLimit-*`, and the headers that a contract names.

use std::borrow::Cow;
use std::time::Duration;

use http::{HeaderMap, HeaderName};
use serde::Serialize;

use super::list::{Member, count, members, text};
use super::time::{http_date, rfc3339, seconds, until};
use crate::contract::{Pacing, ResetUnit};

static STATE: HeaderName = HeaderName::from_static("ratelimit");
static POLICY: HeaderName = HeaderName::from_static("ratelimit-policy");
const DRAFT_6: [&str; 3] = ["ratelimit-limit", "ratelimit-remaining", "ratelimit-reset"];
const CUSTOMARY: [&str; 3] = ["x-ratelimit-limit", "x-ratelimit-remaining", "x-ratelimit-reset"];

/// As a delay this is 31 years, and as Unix time it is in 2001.
const UNIX_TIME_FROM: Duration = Duration::from_secs(1_000_000_000);
/// Where the unit of a reset is a guess, a longer wait more likely means a wrong guess.
const MAX_GUESS: Duration = Duration::from_secs(3600);

/// One allowance, as a reply reported it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct RateLimit {
    /// The policy's name.
    pub name: Option<String>,
    /// The size of the allowance.
    pub limit: Option<u64>,
    /// How much of it is left.
    pub remaining: Option<u64>,
    /// The time until the allowance returns.
    #[serde(rename = "reset_ms", serialize_with = "crate::util::millis::optional")]
    pub reset: Option<Duration>,
    /// The period that `limit` covers.
    #[serde(rename = "window_ms", serialize_with = "crate::util::millis::optional")]
    pub window: Option<Duration>,
    /// What is counted, such as `work`. `None` means requests.
    pub unit: Option<String>,
    /// What this request used.
    pub cost: Option<u64>,
}

pub(crate) fn rate_limits(headers: &HeaderMap, pacing: &Pacing, now: Duration) -> Vec<RateLimit> {
    // One pass over the names costs less than looking for each form.
    let declares = pacing.limit.is_some() || pacing.remaining.is_some() || pacing.reset.is_some();
    let tells = |name: &HeaderName| name.as_str().trim_start_matches("x-").starts_with("ratelimit");
    if !declares && !headers.keys().any(tells) {
        return Vec::new();
    }
    // A reply from a cache tells of an allowance as it was.
    if first(headers, "age").and_then(|age| count(&age)).is_some_and(|age| age > 0) {
        return Vec::new();
    }
    let mut limits: Vec<_> = members(headers, &STATE).filter_map(named).collect();
    limits.push(dictionary(headers));
    limits.retain(|limit| *limit != RateLimit::default());
    for limit in &mut limits {
        limit.reset = limit.reset.map(|reset| unix_time(reset, headers, now).unwrap_or(reset));
    }
    let own = match declares {
        true => declared(headers, pacing, now),
        // Some servers report a limit of zero where there is none.
        false => Some(separate(headers, CUSTOMARY, now))
            .filter(|found| found.limit != Some(0))
            .unwrap_or_default(),
    };
    for limit in [separate(headers, DRAFT_6, now), own] {
        if limit != RateLimit::default() && !limits.contains(&limit) {
            limits.push(limit);
        }
    }
    for member in members(headers, &POLICY).chain(members(headers, DRAFT_6[0]).skip(1)) {
        add_policy(member, &mut limits);
    }
    limits
}

/// `"api";r=50;t=30`, or from draft 12, `"api";a=50;w=30`.
fn named(member: Member) -> Option<RateLimit> {
    let remaining = Some(member.count("a").or_else(|| member.count("r"))?);
    let reset = member.parameter("t").or_else(|| member.parameter("w"));
    Some(RateLimit {
        name: Some(member.value().into_owned()),
        remaining,
        reset: reset.and_then(|reset| seconds(&reset)),
        cost: member.count("c"),
        ..RateLimit::default()
    })
}

/// Draft 7: `limit=100, remaining=50, reset=30`.
fn dictionary(headers: &HeaderMap) -> RateLimit {
    let mut limit = RateLimit::default();
    for member in members(headers, &STATE) {
        match member.value().split_once('=') {
            Some(("limit", value)) => limit.limit = count(value),
            Some(("remaining", value)) => limit.remaining = count(value),
            Some(("reset", value)) => limit.reset = seconds(value),
            _ => {}
        }
    }
    limit
}

/// A header for each figure. Servers disagree on the unit of the reset.
fn separate(headers: &HeaderMap, [limit, remaining, reset]: [&str; 3], now: Duration) -> RateLimit {
    let wait = || match first(headers, reset).and_then(|value| seconds(&value)) {
        Some(number) => unix_time(number, headers, now).or(Some(number)),
        None => date(text(headers.get(reset)?)?, headers, now),
    };
    let figure = |name| Some(seconds(&first(headers, name)?)?.as_secs());
    RateLimit {
        limit: figure(limit),
        remaining: figure(remaining),
        reset: wait().filter(|wait| *wait <= MAX_GUESS),
        ..RateLimit::default()
    }
}

/// The time until a reset whose number, read as seconds, is too large to be a delay.
fn unix_time(number: Duration, headers: &HeaderMap, now: Duration) -> Option<Duration> {
    let moment = if number > UNIX_TIME_FROM * 1000 { number / 1000 } else { number };
    (number > UNIX_TIME_FROM).then(|| until(moment, headers, now))
}

fn date(value: &str, headers: &HeaderMap, now: Duration) -> Option<Duration> {
    Some(until(http_date(value).or_else(|| rfc3339(value))?, headers, now))
}

fn declared(headers: &HeaderMap, pacing: &Pacing, now: Duration) -> RateLimit {
    let figure = |name: &Option<String>| Some(seconds(&first(headers, name.as_ref()?)?)?.as_secs());
    let reset = || {
        let value = text(headers.get(pacing.reset.as_deref()?)?)?;
        let in_unit = match pacing.reset_unit {
            ResetUnit::Seconds => seconds(value)?,
            ResetUnit::Milliseconds => seconds(value)? / 1000,
            ResetUnit::EpochSeconds => until(seconds(value)?, headers, now),
            ResetUnit::Date => return date(value, headers, now),
        };
        unix_time(seconds(value)?, headers, now).or(Some(in_unit))
    };
    let (limit, remaining) = (figure(&pacing.limit), figure(&pacing.remaining));
    RateLimit { limit, remaining, reset: reset(), ..RateLimit::default() }
}

/// `"api";q=100;w=60` belongs to the limit of that name, and the older `100;w=60` to the limit of
/// that size. A policy without a limit is listed by itself.
fn add_policy(member: Member, limits: &mut Vec<RateLimit>) {
    let (name, quota) = match (member.count("q"), count(&member.value())) {
        (Some(quota), _) => (Some(member.value().into_owned()), quota),
        (None, Some(quota)) => (None, quota),
        (None, None) => return,
    };
    let belongs = |limit: &RateLimit| {
        limit.name == name && limit.window.is_none() && limit.limit.is_none_or(|size| size == quota)
    };
    let index = limits.iter().position(belongs).unwrap_or_else(|| {
        limits.push(RateLimit { name: name.clone(), ..RateLimit::default() });
        limits.len() - 1
    });
    let limit = &mut limits[index];
    limit.limit = Some(quota);
    limit.window = member.parameter("w").and_then(|window| seconds(&window));
    let unit = member.parameter("qu").filter(|unit| !matches!(&**unit, "request" | "requests"));
    limit.unit = unit.map(Cow::into_owned);
}

fn first<'a>(headers: &'a HeaderMap, name: &str) -> Option<Cow<'a, str>> {
    members(headers, name).next().map(Member::value)
}
