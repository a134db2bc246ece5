//! Whether each reply fits the schema that the document gives for its status.

mod loosen;

use surefoot_generator::model::Status;
use surefoot_schema::{Direction, Format, Misfit, Part};

use crate::check;
use crate::exchange::Shared;
use crate::findings::{Checked, broken, held, unchecked};
use crate::operation::Operation;
use crate::session::Session;

const MAX_DESCRIBED: usize = 3;

pub fn observe(session: &Session<'_>, operation: Operation<'_>, reply: &Shared) {
    if reply.is_whole {
        let check = if reply.succeeded() { check::REPLY_SCHEMA } else { check::ERROR_SCHEMA };
        session.record(operation, check, judge(operation, reply));
    }
}

/// The status whose declaration a reply is held to. A document need not list every status, and an
/// SDK reads any success as the declared one.
fn declared_status(operation: Operation<'_>, reply: &Shared) -> Option<u16> {
    let endpoint = operation.endpoint();
    let own = endpoint.reply(reply.status).map(|declared| declared.status);
    match (own, endpoint.success().map(|success| success.status)) {
        (None | Some(Status::Default), Some(Status::Exact(success)))
            if reply.succeeded() && !reply.body.is_empty() =>
        {
            Some(success)
        }
        (Some(Status::Default), Some(Status::Exact(_))) if reply.succeeded() => None,
        _ => own.map(|_| reply.status),
    }
}

pub fn misfits(operation: Operation<'_>, reply: &Shared) -> Vec<Misfit> {
    let Some(status) = declared_status(operation, reply) else { return Vec::new() };
    let endpoint = operation.endpoint();
    let mut misfits = operation.spec.check_reply(endpoint, status, &reply.headers, &reply.body);
    // An SDK reads JSON whatever its label, so the body is judged and the label is not.
    let mut contents = endpoint.reply(status).into_iter().flat_map(|declared| &declared.contents);
    let json = contents.find(|content| content.format == Format::Json);
    if let Some(json) = json.filter(|_| !reply.json.is_null())
        && let Some(label) = misfits.iter().position(|misfit| misfit.part == Part::MediaType)
    {
        misfits.remove(label);
        misfits.extend(operation.spec.check(json.schema, Direction::Reply, &reply.json));
    }
    misfits
}

fn judge(operation: Operation<'_>, reply: &Shared) -> Checked {
    let status = reply.status;
    let declared =
        declared_status(operation, reply).and_then(|status| operation.endpoint().reply(status));
    let undescribed =
        || unchecked(format!("The document has no schema for a reply of {status}."), [reply]);
    let declared = declared.ok_or_else(undescribed)?;
    let misfits = misfits(operation, reply);
    let json = declared.contents.iter().find(|content| content.format == Format::Json);
    if let Some(unusable) =
        misfits.iter().find(|misfit| misfit.reason.starts_with("cannot be checked"))
    {
        Err(unchecked(format!("In a reply of {status}, {unusable}."), [reply]))
    } else if !misfits.is_empty() {
        let in_body = misfits.iter().filter(|misfit| misfit.part == Part::Body);
        let mends = in_body.filter_map(|misfit| {
            loosen::mend(operation.spec, json?.schema, &reply.json, &misfit.pointer)
        });
        let evidence = format!("In a reply of {status}, {}.", describe(&misfits));
        Ok(broken(evidence, [reply]).mended_by(mends.reduce(crate::mend::Mend::and)))
    } else if json.is_some() || (reply.succeeded() && reply.body.is_empty()) {
        Ok(held("Each reply fitted the document.", [reply]))
    } else {
        Err(undescribed())
    }
}

pub fn describe(misfits: &[Misfit]) -> String {
    let mut told: Vec<_> = misfits.iter().take(MAX_DESCRIBED).map(Misfit::to_string).collect();
    let more = misfits.len() - told.len();
    told.extend((more > 0).then(|| format!("and {more} more")));
    told.join("; ")
}
