//! The order of the probes. Writes come first, so that reads have something to find.

mod access;
mod batch;
mod consistency;
mod discovery;
mod keys;
mod listing;
mod long_running;
mod paging;
mod streams;
mod test_mode;

use surefoot_generator::model::Reply;

use crate::arguments::{self, Series};
use crate::check;
use crate::exchange::Shared;
use crate::findings::Checked;
use crate::gate::Manner;
use crate::operation::Operation;
use crate::session::{Call, Session};

/// A write that has succeeded.
struct Written<'s> {
    series: Series<'s>,
    call: Call<'s>,
    reply: Shared,
}

pub async fn run<'s>(session: &'s Session<'s>) {
    let plan = session.plan;
    discovery::find_region(session).await;
    let mut subscriptions = streams::subscribe_before_writes(session).await;

    let mut working_write = None;
    for (done, id) in plan.writes.iter().enumerate() {
        let operation = plan.operation(*id);
        session.announce(operation, done);
        // A batch answers 200 even when its items fail, so no failure is provoked on one.
        if write(session, operation).await && operation.descriptor.batch.is_none() {
            working_write = working_write.or(Some(operation));
        }
    }
    if session.contract().test_mode.is_some() {
        session.check(None, check::TEST_FAILURES, test_mode::provoke(session, working_write)).await;
    }

    let mut working_read = None;
    for (done, id) in plan.reads.iter().enumerate() {
        let operation = plan.operation(*id);
        session.announce(operation, plan.writes.len() + done);
        let called = match operation.reply {
            Reply::Stream { .. } => {
                streams::audit(session, operation, subscriptions.remove(id)).await
            }
            _ => read(session, operation).await,
        };
        match called {
            Ok(call) => {
                access::authentication(session, operation, &call).await;
                working_read = working_read.or(Some(call));
            }
            Err(why) => {
                session.record(operation, check::REPLY_SCHEMA, Err(why.clone()));
                if operation.descriptor.paging.is_some() {
                    session.record(operation, check::PAGING, Err(why));
                }
            }
        }
        provoke_not_found(session, operation).await;
    }
    if let Some(call) = working_read {
        access::tenant(session, &call).await;
        consistency::unknown_token(session, &call).await;
    }
}

/// Says whether the write succeeded at all.
async fn write<'s>(session: &'s Session<'s>, operation: Operation<'s>) -> bool {
    let is_batch = operation.descriptor.batch.is_some();
    let mut written = match first_write(session, operation).await {
        Ok(written) => written,
        Err(why) => {
            let of_keys = if is_batch { check::BATCH_KEYS } else { check::REPLAY };
            for check in [check::REPLY_SCHEMA, of_keys] {
                session.record(operation, check, Err(why.clone()));
            }
            return false;
        }
    };
    if is_batch {
        session
            .check(operation, check::BATCH_KEYS, batch::resend(session, operation, written))
            .await;
        return true;
    }
    if written.series.makes_object(operation)
        && let Ok(object) = written.series.adopt(operation, &written.call, &written.reply)
    {
        consistency::read_your_writes(session, operation, &object, &written.reply).await;
        session.known.borrow_mut().push(object);
    }
    keys::audit(session, operation, written).await;
    if let Some(declared) = &operation.descriptor().long_running {
        let following = long_running::follow(session, operation, declared);
        session.check(operation, check::OPERATION_STATES, following).await;
    }
    true
}

/// A call of the write with new arguments, and a new key if it takes one or one is being tried.
async fn new_call<'s>(
    session: &'s Session<'s>,
    operation: Operation<'s>,
) -> Checked<(Series<'s>, Call<'s>)> {
    let mut series = Series::new(session);
    let call = series.call(operation).await?;
    Ok((series, keys::on_trial(session, operation).into_iter().fold(call, Call::keyed_by)))
}

async fn first_write<'s>(
    session: &'s Session<'s>,
    operation: Operation<'s>,
) -> Checked<Written<'s>> {
    let (series, call) = new_call(session, operation).await?;
    let call = batch::with_item_keys(operation, call);
    let reply = session.succeed(&call).await?;
    Ok(Written { series, call, reply })
}

/// Gives a call of the read that succeeds. The observers judge its reply.
async fn read<'s>(session: &'s Session<'s>, operation: Operation<'s>) -> Checked<Call<'s>> {
    let call = Call::new(operation, arguments::for_read(session, operation)?);
    if operation.descriptor.download {
        session.succeed(&call.clone().in_manner(Manner::Streaming)).await?;
        let why = "It is a file, which the audit does not download.";
        session.record(operation, check::REPLY_SCHEMA, Err(why.into()));
        return Ok(call);
    }
    let reply = session.succeed(&call).await?;
    listing::remember_item(session, operation, &call, &reply);
    if let Some(declared) = &operation.descriptor().paging {
        session
            .check(
                operation,
                check::PAGING,
                paging::to_the_end(session, operation, &call, declared),
            )
            .await;
        if let Some(most) = operation.cost.page.max {
            session
                .check(
                    operation,
                    check::PAGE_LIMIT,
                    paging::over_the_limit(session, operation, &call, most),
                )
                .await;
        }
    }
    Ok(call)
}

/// Asks for an object that does not exist, to give the observers an error.
async fn provoke_not_found<'s>(session: &'s Session<'s>, operation: Operation<'s>) {
    if let Some(arguments) = arguments::with_unknown_id(session, operation) {
        let call = Call::new(operation, arguments).in_manner(Manner::Streaming);
        drop(session.attempt(&call).await);
    }
}
