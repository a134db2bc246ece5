//! `RateLimit` and `RateLimit-Policy` in every form that the IETF draft has had, and the headers
//! that a contract names.

use std::borrow::Cow;
use std::time::Duration;

use http::header::{AGE, AsHeaderName};
use http::{HeaderMap, HeaderName};
use serde::Serialize;

use super::list::{Member, count, members, text};
use super::time::{http_date, rfc3339, seconds, until};
use crate::contract::{Pacing, ResetUnit};

static STATE: HeaderName = HeaderName::from_static("ratelimit");
static POLICY: HeaderName = HeaderName::from_static("ratelimit-policy");
static LIMIT: HeaderName = HeaderName::from_static("ratelimit-limit");
static REMAINING: HeaderName = HeaderName::from_static("ratelimit-remaining");
static RESET: HeaderName = HeaderName::from_static("ratelimit-reset");

/// One allowance, as a reply reported it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct RateLimit {
    /// The policy's name.
    pub name: Option<String>,
    /// The size of the allowance.
    pub limit: Option<u64>,
    pub remaining: Option<u64>,
    /// The time until the allowance returns.
    #[serde(rename = "reset_ms", serialize_with = "crate::millis::optional")]
    pub reset: Option<Duration>,
    /// The period that `limit` covers.
    #[serde(rename = "window_ms", serialize_with = "crate::millis::optional")]
    pub window: Option<Duration>,
    /// What is counted, such as `work`. `None` means requests.
    pub unit: Option<String>,
    /// What this request used.
    pub cost: Option<u64>,
}

pub(crate) fn rate_limits(headers: &HeaderMap, pacing: &Pacing, now: Duration) -> Vec<RateLimit> {
    // One pass over the names costs less than looking for each form.
    let declares = pacing.limit.is_some() || pacing.remaining.is_some() || pacing.reset.is_some();
    if !declares && !headers.keys().any(|name| name.as_str().starts_with("ratelimit")) {
        return Vec::new();
    }
    // A reply from a cache tells of an allowance as it was.
    if first(headers, &AGE).and_then(|age| count(&age)).is_some_and(|age| age > 0) {
        return Vec::new();
    }
    let mut limits: Vec<_> = members(headers, &STATE).filter_map(named).collect();
    let unnamed = [dictionary(headers), separate(headers), declared(headers, pacing, now)];
    for limit in unnamed {
        if limit != RateLimit::default() && !limits.contains(&limit) {
            limits.push(limit);
        }
    }
    for member in members(headers, &POLICY).chain(members(headers, &LIMIT).skip(1)) {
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

/// Up to draft 6: a header for each figure.
fn separate(headers: &HeaderMap) -> RateLimit {
    RateLimit {
        limit: first(headers, &LIMIT).and_then(|value| count(&value)),
        remaining: first(headers, &REMAINING).and_then(|value| count(&value)),
        reset: first(headers, &RESET).and_then(|value| seconds(&value)),
        ..RateLimit::default()
    }
}

fn declared(headers: &HeaderMap, pacing: &Pacing, now: Duration) -> RateLimit {
    let figure = |name: &Option<String>| Some(seconds(&first(headers, name.as_ref()?)?)?.as_secs());
    let reset = || {
        let value = text(headers.get(pacing.reset.as_ref()?)?)?;
        Some(match pacing.reset_unit {
            ResetUnit::Seconds => seconds(value)?,
            ResetUnit::Milliseconds => seconds(value)? / 1000,
            ResetUnit::EpochSeconds => until(seconds(value)?, headers, now),
            ResetUnit::Date => {
                until(http_date(value, now).or_else(|| rfc3339(value))?, headers, now)
            }
        })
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

fn first(headers: &HeaderMap, name: impl AsHeaderName) -> Option<Cow<'_, str>> {
    members(headers, name).next().map(Member::value)
}
