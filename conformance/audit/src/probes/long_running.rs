//! Whether a long-running operation keeps to its declared states, and stays settled.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;
use surefoot::OperationStatus;
use surefoot::contract::{Lifecycle, LongRunning};
use tokio::time::Instant;

use super::new_call;
use crate::findings::{Checked, broken, held, unchecked};
use crate::mend::Mend;
use crate::operation::Operation;
use crate::session::Session;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

pub async fn follow<'s>(
    session: &'s Session<'s>,
    operation: Operation<'s>,
    declared: &LongRunning,
) -> Checked {
    let poll =
        session.plan.find(&declared.poll.operation.name).map_err(|error| error.to_string())?;
    if poll.writes() {
        return Err(format!("It is polled by `{}`, which is a write.", poll.name()).into());
    }
    session.plan.permit(poll)?;
    let (_, call) = new_call(session, operation).await?;
    let (request, pass) = session.request(&call)?;
    let started = request.start().await;
    let mut reply = session.latest(&pass, started.as_ref().err())?;
    let handle = started.map_err(|error| {
        unchecked(format!("It could not be followed: {}.", error.message), [&reply])
    })?;

    let (saved, polling) = (handle.save(), call.sending_to(poll));
    let end = Instant::now() + session.plan.settings.limits.wait;
    let (mut status, mut pause) = (handle.status(), FIRST_PAUSE);
    let mut states = Vec::from_iter(status.state.clone());
    loop {
        if !status.settled {
            session.sleep(pause).await?;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        // A handle does not ask again once it has seen the end, so each poll has a new one.
        let (request, pass) = session.request(&polling)?;
        let found = request.attach(&saved).await;
        let next_reply = session.latest(&pass, found.as_ref().err())?;
        let next = found
            .map_err(|error| {
                unchecked(format!("It could not be polled: {}.", error.message), [&next_reply])
            })?
            .status();
        let shown = [&reply, &next_reply];
        if let Some((evidence, mend)) = fault(operation, &declared.lifecycle, &status, &next) {
            return Ok(broken(evidence, shown).mended_by(mend));
        }
        states.extend(next.state.clone().filter(|state| states.last() != Some(state)));
        let path = if states.is_empty() {
            String::new()
        } else {
            format!(" Its states were {}.", states.join(", "))
        };
        if status.settled {
            return Ok(held(format!("It settled, and stayed so.{path}"), shown));
        }
        if !next.settled && Instant::now() >= end {
            return Err(unchecked(
                format!("It had not settled in time; raise `--wait`.{path}"),
                shown,
            ));
        }
        (status, reply) = (next, next_reply);
    }
}

/// What is wrong with one status following another, and how the document could allow it.
fn fault(
    operation: Operation<'_>,
    lifecycle: &Lifecycle,
    before: &OperationStatus,
    after: &OperationStatus,
) -> Option<(String, Option<Mend>)> {
    if before.settled && (!after.settled || before.succeeded != after.succeeded) {
        return Some(("It had settled, and then its result changed.".to_owned(), None));
    }
    let to = after.state.as_ref().filter(|_| !lifecycle.states.is_empty())?;
    let mend = |states| {
        Mend::merge(operation, json!({ "long_running": { "lifecycle": { "states": states } } }))
    };
    let from = before.state.as_ref().filter(|from| lifecycle.states.contains_key(*from));
    let edge = from.map(|from| mend(json!({ from: { "to": [to] } })));
    let Some(known) = lifecycle.states.get(to) else {
        let condition = "you have added where the state leads, or that it is terminal";
        let mend = mend(json!({ to: {} })).and(edge.unwrap_or_default()).only_if(condition);
        return Some((format!("It was in the state `{to}`, which is not declared."), Some(mend)));
    };
    if known.terminal != after.settled {
        let what = if after.settled { "settled in" } else { "not settled in the terminal state" };
        return Some((format!("It had {what} `{to}`, against the declared states."), None));
    }
    let from = from.filter(|from| !leads_to(lifecycle, from, to))?;
    Some((format!("It went from `{from}` to `{to}`, which no declared transitions allow."), edge))
}

/// Polling can miss states, so any way there will do. A state that lists none may lead anywhere.
fn leads_to(lifecycle: &Lifecycle, from: &str, to: &str) -> bool {
    let (mut open, mut seen) = (vec![from], BTreeSet::from([from]));
    while let Some(name) = open.pop() {
        let state = lifecycle.states.get(name);
        if name == to || state.is_some_and(|state| state.to.is_empty() && !state.terminal) {
            return true;
        }
        let next = state.into_iter().flat_map(|state| &state.to).map(String::as_str);
        open.extend(next.filter(|next| seen.insert(next)));
    }
    false
}
