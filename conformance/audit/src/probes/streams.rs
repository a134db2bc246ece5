//! Whether a subscription's events fit their schema, and it continues after `Last-Event-ID`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;
use surefoot::contract::{Delivery, Stream};
use surefoot::{Cursor, EventStream, StreamEvent};
use surefoot_generator::model::{OperationId, Reply};
use surefoot_schema::Direction;
use tokio::time::Instant;

use crate::exchange::Shared;
use crate::findings::{Checked, broken, held, unchecked};
use crate::gate::Manner;
use crate::mend::Mend;
use crate::observers::schemas;
use crate::operation::Operation;
use crate::session::{Call, Session};
use crate::{arguments, check};

/// The longest that a stream is listened to.
const LISTENING: Duration = Duration::from_secs(5);
/// The most subscriptions that stay open through the writes.
const MAX_EARLY: usize = 4;
/// The most events that are read in search of one.
const MAX_EVENTS: usize = 50;

pub struct Subscription<'s> {
    call: Call<'s>,
    stream: EventStream,
    opening: Shared,
    /// Each event, with the cursor that continues after it.
    events: Vec<(StreamEvent, Cursor)>,
}

impl<'s> Subscription<'s> {
    async fn open(session: &Session<'_>, call: Call<'s>, after: Option<&Cursor>) -> Checked<Self> {
        let (request, pass) = session.request(&call)?;
        let opened = match after {
            Some(cursor) => request.stream_from(cursor).await,
            None => request.stream().await,
        };
        let opening = session.latest(&pass, opened.as_ref().err())?;
        match opened {
            Ok(stream) => Ok(Self { call, stream, opening, events: Vec::new() }),
            Err(error) if opening.succeeded() => {
                Err(unchecked(format!("It is not a stream: {}.", error.message), [&opening]))
            }
            Err(_) => Err(session.refused(&opening)),
        }
    }

    async fn new(session: &Session<'_>, operation: Operation<'s>) -> Checked<Self> {
        let call = Call::new(operation, arguments::for_read(session, operation)?);
        Self::open(session, call.in_manner(Manner::Streaming), None).await
    }

    /// Reads until it has enough, or the time is up. Says whether the stream was cut.
    async fn listen(
        &mut self,
        session: &Session<'_>,
        is_enough: impl Fn(&Self) -> bool,
    ) -> Checked<bool> {
        let end = Instant::now() + session.plan.settings.limits.wait.min(LISTENING);
        while !is_enough(self) && self.events.len() < MAX_EVENTS {
            match session.gate.until(end, self.stream.next()).await? {
                Some(Ok(Some(event))) => self.events.push((event, self.stream.cursor())),
                Some(Err(_)) => return Ok(true),
                Some(Ok(None)) | None => break,
            }
        }
        Ok(false)
    }
}

/// A stream that sends only what is new would otherwise be silent.
pub async fn subscribe_before_writes<'s>(
    session: &'s Session<'s>,
) -> BTreeMap<OperationId, Subscription<'s>> {
    let (plan, mut open) = (session.plan, BTreeMap::new());
    let streams = plan.reads.iter().map(|id| plan.operation(*id));
    for operation in
        streams.filter(|one| matches!(one.reply, Reply::Stream { .. }) && !plan.writes.is_empty())
    {
        if open.len() < MAX_EARLY {
            open.extend(
                Subscription::new(session, operation).await.ok().map(|one| (operation.id, one)),
            );
        }
    }
    open
}

/// Gives a call of the subscription that succeeds.
pub async fn audit<'s>(
    session: &'s Session<'s>,
    operation: Operation<'s>,
    early: Option<Subscription<'s>>,
) -> Checked<Call<'s>> {
    let has_three = |one: &Subscription<'_>| one.events.len() >= 3;
    let mut heard = None;
    if let Some(mut early) = early {
        let was_cut = early.listen(session, has_three).await?;
        heard = Some(early).filter(|_| !was_cut);
    }
    let Subscription { call, opening, events, .. } = match heard {
        Some(heard) => heard,
        None => {
            let mut new = Subscription::new(session, operation).await?;
            new.listen(session, has_three).await?;
            new
        }
    };
    session.record(operation, check::REPLY_SCHEMA, fit(operation, &opening, &events));
    if let Some(declared) = operation.descriptor().stream.as_ref().filter(|stream| stream.resume) {
        let resuming = resume(session, operation, declared, &call, &opening, &events);
        session.check(operation, check::STREAM_RESUME, resuming).await;
    }
    Ok(call)
}

fn fit(operation: Operation<'_>, opening: &Shared, events: &[(StreamEvent, Cursor)]) -> Checked {
    let contents = operation.endpoint().success().into_iter().flat_map(|reply| &reply.contents);
    let schema = contents
        .into_iter()
        .find_map(|content| content.item)
        .ok_or("The document gives its events no schema.")?;
    // An event that is not JSON may be a keep-alive, which the schema of the data does not cover.
    let values: Vec<_> =
        events.iter().filter_map(|(event, _)| serde_json::from_str(&event.data).ok()).collect();
    let misfits: Vec<_> = values
        .iter()
        .flat_map(|value| operation.spec.check(schema, Direction::Reply, value))
        .collect();
    match (values.len(), &misfits[..]) {
        (0, _) => Err(unchecked("No event came while the audit listened.", [opening])),
        (_, []) => Ok(held("Its first events fit their schema.", [opening])),
        _ => Ok(broken(
            format!("An event does not fit its schema: {}.", schemas::describe(&misfits)),
            [opening],
        )),
    }
}

async fn resume(
    session: &Session<'_>,
    operation: Operation<'_>,
    declared: &Stream,
    call: &Call<'_>,
    opening: &Shared,
    events: &[(StreamEvent, Cursor)],
) -> Checked {
    let [(first, _), (second, cursor), (third, _), ..] = events else {
        return Err(unchecked("Fewer than three events came while the audit listened.", [opening]));
    };
    let mend = || Mend::merge(operation, json!({ "stream": { "resume": false } }));
    if third.id.is_none() {
        return Ok(broken("Its events have no ids to resume from.", [opening]).mended_by(mend()));
    }
    if first.id == second.id || second.id == third.id || second.id.is_none() {
        return Err(unchecked("Its first events do not each have an id.", [opening]));
    }
    let mut resumed = Subscription::open(session, call.clone(), Some(cursor)).await?;
    let has = |one: &Subscription<'_>, wanted: &StreamEvent| {
        one.events.iter().any(|(event, _)| (&event.id, &event.data) == (&wanted.id, &wanted.data))
    };
    resumed.listen(session, |one| has(one, third)).await?;

    let (shown, after) = ([opening, &resumed.opening], second.id.as_deref().unwrap_or_default());
    let may_repeat = declared.delivery == Some(Delivery::AtLeastOnce);
    let is_exact = matches!(declared.delivery, None | Some(Delivery::ExactlyOnce))
        && declared.ordered != Some(false);
    if !may_repeat && (has(&resumed, first) || has(&resumed, second)) {
        Ok(broken(
            format!("Resumed after the event `{after}`, it sent earlier events again."),
            shown,
        )
        .mended_by(mend()))
    } else if has(&resumed, third) {
        Ok(held(format!("Resumed after the event `{after}`, it went on with the next."), shown))
    } else if is_exact
        && resumed.events.iter().any(|(event, _)| event.id != second.id && event.id != third.id)
    {
        Ok(broken(format!("Resumed after the event `{after}`, it left out the next."), shown)
            .mended_by(mend()))
    } else {
        Err(unchecked(
            format!(
                "Resumed after the event `{after}`, it did not send the next while the audit listened."
            ),
            shown,
        ))
    }
}
