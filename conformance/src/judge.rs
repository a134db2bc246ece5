//! Compares what happened with what a case says must happen.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use serde_json::Value;

use crate::Failure;
use crate::case::{Case, Pattern, Route, RouteName, Tally};
use crate::pattern::number;
use crate::servers::{Log, Received};
use crate::variables::{Variables, field};

/// Judges one result. An error that the case did not foresee is the only thing worth reporting.
pub(crate) fn result(
    place: &str,
    expect: Option<&Pattern>,
    result: &Value,
    variables: &Variables,
) -> Vec<Failure> {
    match field(result, "error") {
        Some(error) if !expect.is_some_and(|pattern| pattern.mentions("error")) => {
            vec![Failure::new(place, "no error", error)]
        }
        _ => expect.map_or(Vec::new(), |pattern| pattern.compare(place, result, variables)),
    }
}

pub(crate) fn matching<'a>(
    tally: &Tally,
    values: &'a [Value],
    variables: &Variables,
) -> Vec<&'a Value> {
    values.iter().filter(|value| tally.pattern.compare("", value, variables).is_empty()).collect()
}

pub(crate) fn tally(
    place: &str,
    tally: &Tally,
    values: &[Value],
    variables: &Variables,
) -> Option<Failure> {
    // An unknown variable matches nothing, which a count of 0 would take for success.
    if let Err(failure) = variables.substitute(tally.pattern.as_json()) {
        return Some(failure.within(place));
    }
    let found = matching(tally, values, variables);
    if !tally.count.contains(found.len()) {
        let expected = format!("{} like {}", tally.count, tally.pattern.as_json());
        return Some(Failure::new(place, expected, format!("{} of {}", found.len(), list(values))));
    }
    let name = tally.varies.as_ref()?;
    let distinct: HashSet<_> = found.iter().filter_map(|value| field(value, name)).collect();
    (distinct.len() < 2)
        .then(|| Failure::new(format!("{place}: {name}"), "several values", list(distinct)))
}

/// Judges what the servers saw. Where the steps were cut short, requests may be missing.
pub(crate) fn requests(case: &Case, log: &Log, finished: bool) -> Vec<Failure> {
    let mut failures = log.failures.clone();
    for (name, seen) in log.requests.iter().filter(|(name, _)| !case.routes.contains_key(name)) {
        failures.push(Failure::new(format!("{name}: requests"), 0, seen.len()));
    }
    for (name, route) in &case.routes {
        let seen = log.requests.get(name).map_or(&[][..], Vec::as_slice);
        let expected = route.expected_attempts();
        if !expected.contains(seen.len()) && (finished || seen.len() > expected.min()) {
            failures.push(Failure::new(format!("{name}: requests"), expected, seen.len()));
        }
        failures.extend((0..seen.len()).flat_map(|index| request(name, route, seen, index, log)));
        failures.extend(across_requests(name, route, seen));
    }
    failures
}

fn request(
    name: &RouteName,
    route: &Route,
    all: &[Received],
    index: usize,
    log: &Log,
) -> Vec<Failure> {
    let (seen, reply) = (&all[index], route.reply(index));
    let place = format!("{name}, request {}", index + 1);
    let patterns = route.sees.iter().chain(&reply.sees);
    let mut failures: Vec<_> =
        patterns.flat_map(|sees| sees.compare(&place, &seen.request, &log.variables)).collect();
    if let Some(least) = reply.gap_ms.map(Duration::from_millis) {
        let earlier = match &reply.since {
            Some(named) => log.named.get(named).copied(),
            None => index.checked_sub(1).map(|previous| all[previous].arrived),
        };
        let gap = earlier.map(|earlier| seen.arrived.saturating_duration_since(earlier));
        if gap.is_none_or(|gap| gap < least) {
            let actual = gap.map_or("no earlier request".into(), |gap| format!("{gap:.0?}"));
            failures.push(Failure::new(
                format!("{place}: gap"),
                format!("{least:?} or more"),
                actual,
            ));
        }
    }
    if let Some(most) = reply.max_in_flight.filter(|most| seen.in_flight > *most) {
        let place = format!("{place}: in flight");
        failures.push(Failure::new(place, format!("at most {most}"), seen.in_flight));
    }
    failures
}

fn across_requests(name: &RouteName, route: &Route, seen: &[Received]) -> Vec<Failure> {
    type Rule = fn(&[&Value]) -> bool;
    let rules: [(&[String], &str, Rule); 3] = [
        (&route.same, "the same in every request", |values| {
            values.iter().all(|value| *value == values[0])
        }),
        (&route.differ, "different in every request", |values| {
            values.iter().collect::<HashSet<_>>().len() == values.len()
        }),
        (&route.falls, "lower in each request", |values| {
            values.is_sorted_by(|a, b| number(a).zip(number(b)).is_some_and(|(a, b)| a > b))
        }),
    ];
    let mut failures = Vec::new();
    for (paths, expected, holds) in rules {
        for path in paths {
            let values: Vec<_> = seen
                .iter()
                .map(|seen| field(&seen.request, path).unwrap_or(&Value::Null))
                .collect();
            if values.iter().any(|value| value.is_null()) || !holds(&values) {
                failures.push(Failure::new(format!("{name}: {path}"), expected, list(values)));
            }
        }
    }
    failures
}

/// Looks for forbidden text in every file under a folder.
pub(crate) fn stored(folder: &Path, forbidden: &[&str]) -> io::Result<Vec<Failure>> {
    let mut failures = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            failures.extend(stored(&entry.path(), forbidden)?);
            continue;
        }
        // A browser's profile has links to its sockets.
        if !entry.file_type()?.is_file() {
            continue;
        }
        let bytes = match fs::read(entry.path()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            read => read?,
        };
        for text in forbidden {
            if memchr::memmem::find(&bytes, text.as_bytes()).is_some() {
                let place = format!("file {}", entry.file_name().display());
                failures.push(Failure::new(place, format!("no `{text}`"), "it is stored"));
            }
        }
    }
    Ok(failures)
}

fn list<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
    values.into_iter().cloned().collect()
}
