//! `Server-Timing`, which also carries what a request cost.

use std::borrow::Cow;
use std::time::Duration;

use http::{HeaderMap, HeaderName};
use serde::Serialize;

use super::list::members;
use super::time::seconds;
use crate::wire::json;

static SERVER_TIMING: HeaderName = HeaderName::from_static("server-timing");

/// One metric of `Server-Timing`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Timing {
    /// The server's name for it, such as `db`.
    pub name: String,
    /// Its `dur` parameter.
    #[serde(rename = "duration_ms", serialize_with = "crate::util::millis::optional")]
    pub duration: Option<Duration>,
    /// Its `desc` parameter.
    pub description: Option<String>,
}

pub(crate) fn server_timing(headers: &HeaderMap) -> Vec<Timing> {
    let timings = members(headers, &SERVER_TIMING).map(|member| Timing {
        name: member.value().into_owned(),
        duration: member.parameter("dur").and_then(|millis| Some(seconds(&millis)? / 1000)),
        description: member.parameter("desc").map(Cow::into_owned),
    });
    timings.filter(|timing| !timing.name.is_empty()).collect()
}

/// The units of work in `work;desc="400"`.
pub(crate) fn cost(headers: &HeaderMap) -> Option<f64> {
    let work = members(headers, &SERVER_TIMING).find(|member| member.value() == "work")?;
    json::number(work.parameter("desc")?.as_bytes()).filter(|cost| *cost >= 0.0)
}
