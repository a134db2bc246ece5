//! `Deprecation` (RFC 9745 and its drafts) and `Sunset` (RFC 8594).

use std::time::Duration;

use http::{HeaderMap, HeaderName};
use serde::Serialize;

use super::list::{count, link, text};
use super::time::{http_date, rfc3339};

static DEPRECATION: HeaderName = HeaderName::from_static("deprecation");
static SUNSET: HeaderName = HeaderName::from_static("sunset");

/// A server's notice that an operation is on its way out. Moments are since the Unix epoch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Deprecation {
    /// When it was, or will be, deprecated.
    #[serde(rename = "since_ms", serialize_with = "crate::util::millis::optional")]
    pub since: Option<Duration>,
    /// When it will stop working.
    #[serde(rename = "sunset_ms", serialize_with = "crate::util::millis::optional")]
    pub sunset: Option<Duration>,
    /// A page that says more.
    pub link: Option<String>,
}

pub(crate) fn deprecation(headers: &HeaderMap) -> Option<Deprecation> {
    let [notice, sunset] = [&DEPRECATION, &SUNSET].map(|name| headers.get(name).and_then(text));
    let (since, sunset) = (notice.and_then(moment), sunset.and_then(moment));
    (since.is_some() || sunset.is_some() || matches!(notice, Some("true" | "?1"))).then(|| {
        let link = link(headers, "deprecation").or_else(|| link(headers, "sunset"));
        Deprecation { since, sunset, link }
    })
}

fn moment(text: &str) -> Option<Duration> {
    match text.strip_prefix('@') {
        Some(seconds) => count(seconds.split(';').next()?).map(Duration::from_secs),
        None => http_date(text).or_else(|| rfc3339(text)),
    }
}
