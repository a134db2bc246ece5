//! Whether replies have the header fields that the document declares.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use surefoot::contract::{EnvelopeField, Pacing};

use crate::check;
use crate::exchange::Shared;
use crate::findings::{Judgement, broken, held};
use crate::mend::Mend;
use crate::operation::Operation;
use crate::session::Session;

pub fn observe(session: &Session<'_>, operation: Operation<'_>, reply: &Shared) {
    let mut judged = vec![(None, check::REQUEST_ID, request_id(session, reply))];
    // The rest may need a caller, whom an error need not have.
    if reply.succeeded() {
        judged.extend([
            (
                None,
                check::STATE_TOKEN,
                field(session, reply, EnvelopeField::StateToken).map(|(_, judged)| judged),
            ),
            (None, check::REGION, region(session, reply)),
            (None, check::COST, cost(session, operation, reply)),
            (None, check::QUOTA, quota(session, reply)),
            (Some(operation), check::DEPRECATION, deprecation(session, operation, reply)),
        ]);
    }
    for (operation, check, judged) in judged {
        judged.into_iter().for_each(|judged| session.record(operation, check, Ok(judged)));
    }
}

/// The value of a field that the document declares, and the verdict on its presence.
fn field<'r>(
    session: &Session<'_>,
    reply: &'r Shared,
    field: EnvelopeField,
) -> Option<(Option<&'r str>, Judgement)> {
    let name = session.contract().header(field)?;
    let value = reply.header(name).filter(|value| !value.is_empty());
    let key = json!(field).as_str()?.to_owned();
    let judged = match value {
        Some(_) => held(format!("Each reply had `{name}`."), [reply]),
        None => broken(format!("A reply had no `{name}`."), [reply])
            .mended_by(Mend::at_root(json!({ "envelope": { key: false } }))),
    };
    Some((value, judged))
}

fn request_id(session: &Session<'_>, reply: &Shared) -> Option<Judgement> {
    let (id, judged) = field(session, reply, EnvelopeField::RequestId)?;
    let in_body =
        reply.fact(&session.contract().errors.request_id, &["/request_id"]).and_then(Value::as_str);
    // A stored error keeps the id of the request that caused it.
    let is_replay = reply.headers.keys().any(|name| name.as_str().contains("replay"));
    match id.zip(in_body).filter(|_| session.is_standard() && reply.status >= 400 && !is_replay) {
        Some((id, in_body)) if id != in_body => Some(broken(
            "An error has one request id in its header and another in its body.",
            [reply],
        )),
        _ => Some(judged),
    }
}

fn region(session: &Session<'_>, reply: &Shared) -> Option<Judgement> {
    let (Some(named), judged) = field(session, reply, EnvelopeField::Region)? else {
        return field(session, reply, EnvelopeField::Region).map(|(_, judged)| judged);
    };
    let mut region = session.region.borrow_mut();
    let expected = region.get_or_insert_with(|| named.to_owned());
    Some(match named == expected {
        true => judged,
        false => broken(
            format!(
                "A reply named the region `{named}`, but discovery or an earlier reply named `{expected}`."
            ),
            [reply],
        ),
    })
}

fn cost(session: &Session<'_>, operation: Operation<'_>, reply: &Shared) -> Option<Judgement> {
    let most = operation.cost.work.max.filter(|_| session.is_standard())?;
    let metrics =
        reply.headers.get_all("server-timing").into_iter().filter_map(|value| value.to_str().ok());
    let work = metrics.flat_map(|metrics| metrics.split(',')).find_map(|metric| {
        let (_, rest) = metric.trim().strip_prefix("work;")?.split_once("desc=")?;
        rest.split(';').next()?.trim_matches(['"', ' ']).parse::<f64>().ok()
    });
    let name = operation.name();
    Some(match work {
        None => broken(
            format!("A reply of `{name}` did not report its work in `Server-Timing`."),
            [reply],
        ),
        Some(work) if work > most as f64 => {
            let mend = Mend::merge(
                operation,
                json!({ "server": { "work": { "max": work.ceil() as u64 } } }),
            );
            broken(format!("`{name}` cost {work}, and its declared maximum is {most}."), [reply])
                .mended_by(mend)
        }
        Some(_) => held("Each reply reported work within its declared maximum.", [reply]),
    })
}

fn quota(session: &Session<'_>, reply: &Shared) -> Option<Judgement> {
    let pacing = &session.contract().pacing;
    let mut names: Vec<_> = [&pacing.limit, &pacing.remaining, &pacing.reset]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    if names.is_empty() && session.is_standard() && *pacing != Pacing::default() {
        let usual = ["RateLimit", "RateLimit-Remaining", "X-RateLimit-Remaining"];
        names.push(usual.into_iter().find(|name| reply.header(name).is_some()).unwrap_or(usual[0]));
    }
    match names.iter().find(|name| reply.header(name).is_none()) {
        Some(name) => Some(broken(format!("A reply had no `{name}`."), [reply])),
        None => (!names.is_empty()).then(|| held("Each reply reported the quota.", [reply])),
    }
}

fn deprecation(
    session: &Session<'_>,
    operation: Operation<'_>,
    reply: &Shared,
) -> Option<Judgement> {
    let declared = operation.deprecation.as_ref()?;
    let mut judged = None;
    for (name, key, declared) in
        [("Deprecation", "since", declared.since), ("Sunset", "sunset", declared.sunset)]
    {
        let Some(declared) = declared else { continue };
        match reply.header(name).map(moment) {
            None if session.is_standard() => {
                return Some(broken(
                    format!("It is deprecated, but a reply had no `{name}`."),
                    [reply],
                ));
            }
            Some(Some(given)) if day(given) != day(declared) => {
                let (given, declared) = (day(given), day(declared));
                let mend =
                    Mend::merge(operation, json!({ "server": { "deprecation": { key: given } } }));
                return Some(
                    broken(format!("`{name}` says {given}, and the document {declared}."), [reply])
                        .mended_by(mend),
                );
            }
            Some(Some(_)) => judged = Some(held("Its replies give the declared dates.", [reply])),
            _ => {}
        }
    }
    judged
}

fn moment(text: &str) -> Option<SystemTime> {
    match text.strip_prefix('@') {
        Some(seconds) => {
            Some(UNIX_EPOCH + Duration::from_secs(seconds.parse::<u32>().ok()?.into()))
        }
        None => httpdate::parse_http_date(text).ok(),
    }
}

fn day(moment: SystemTime) -> String {
    humantime::format_rfc3339_seconds(moment.max(UNIX_EPOCH)).to_string()[..10].to_owned()
}
