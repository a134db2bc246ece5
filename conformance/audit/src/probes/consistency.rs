//! Whether a read that presents a write's state token sees the write.

use std::time::Duration;

use serde_json::json;
use surefoot::Options;
use surefoot::contract::{CodeRole, EnvelopeField};
use tokio::time::Instant;

use crate::arguments::{self, Object};
use crate::exchange::Shared;
use crate::findings::{broken, held, unchecked};
use crate::gate::Manner;
use crate::mend::Mend;
use crate::operation::Operation;
use crate::session::{Call, Session};
use crate::{check, random};

fn without_tokens() -> Mend {
    Mend::at_root(json!({ "envelope": { "state_token": false } }))
}

pub async fn read_your_writes(
    session: &Session<'_>,
    write: Operation<'_>,
    object: &Object,
    written: &Shared,
) {
    let reads = [write.read_of_item(), write.read_of_path()].into_iter().flatten();
    let Some((read, path)) =
        reads.into_iter().find_map(|read| Some((read, object.path_for(read)?)))
    else {
        return;
    };
    let probe = async {
        let call = Call::new(read, arguments::for_read_at(session, read, path)?);
        let is_streamed = read.descriptor.download || read.descriptor.stream.is_some();
        let call = call.in_manner(if is_streamed { Manner::Streaming } else { Manner::Ordinary });
        let first = session.send(&call).await?;
        let shown = [written, &first];
        match first.status {
            200..300 => return Ok(held("The new object could be read at once.", shown)),
            404 => {}
            _ => return Err(session.refused(&first)),
        }
        if session.contract().header(EnvelopeField::StateToken).is_none() {
            let why =
                "The new object could not be read at once, but the document does not promise that.";
            return Err(unchecked(why, shown));
        }
        if session.state_token_of(written).is_none() {
            return Err(unchecked("The write's reply had no state token to present.", shown));
        }

        // Only if it turns up later was the audit asking in the right place.
        let (end, mut pause) =
            (Instant::now() + session.plan.settings.limits.wait, Duration::from_millis(250));
        while Instant::now() < end {
            session.sleep(pause.min(end - Instant::now())).await?;
            pause *= 2;
            let later = session.send(&call).await?;
            if later.succeeded() {
                let evidence = "A read with the write's state token did not find the new object, \
                                and a later one did.";
                return Ok(broken(evidence, [written, &first, &later]).mended_by(without_tokens()));
            }
        }
        Err(unchecked(
            format!("`{}` never found the new object, so it may be the wrong read.", read.name()),
            shown,
        ))
    };
    session.check(write, check::READ_YOUR_WRITES, probe).await;
}

/// A server that accepts a token that it never gave cannot be honouring them.
pub async fn unknown_token(session: &Session<'_>, call: &Call<'_>) {
    let contract = session.contract();
    let rejects =
        contract.errors.codes.values().any(|code| code.role == Some(CodeRole::StateTokenRejected));
    if !rejects || contract.header(EnvelopeField::StateToken).is_none() {
        return;
    }
    let probe = async {
        let call = call.clone().with_options(Options::new().state_token(random::mark()));
        let reply = session.send(&call.in_manner(Manner::Streaming)).await?;
        if reply.succeeded() {
            Ok(broken("A read with a made-up state token was served.", [&reply])
                .mended_by(without_tokens()))
        } else if reply.is_refusal() || reply.role(contract) == Some(CodeRole::StateTokenRejected) {
            Ok(held("A made-up state token was refused.", [&reply]))
        } else {
            Err(session.refused(&reply))
        }
    };
    session.check(None, check::READ_YOUR_WRITES, probe).await;
}
