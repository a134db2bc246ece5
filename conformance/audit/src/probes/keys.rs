//! Whether a write runs once for each idempotency key.
//!
//! An equal reply does not show that nothing ran twice. So a replay is judged beside a *control*,
//! the same request under a new key, which must come out differently.

mod conflict;
mod lock;
mod lost_reply;
mod replay;
mod reuse;
mod scope;

use std::cell::RefCell;
use std::time::Duration;

use surefoot::contract::{CodeRole, Conflict, Idempotency, KeyPlacement, RetryClass};

use super::Written;
use crate::Verdict;
use crate::check::{self, Check};
use crate::exchange::Shared;
use crate::findings::{Checked, unchecked};
use crate::gate::retry_after;
use crate::identity::Likeness;
use crate::mend::Mend;
use crate::operation::Operation;
use crate::session::{Call, Session};

/// How often a key that is in progress is sent again.
const MAX_RESENDS: u32 = 5;
/// The checks that mean nothing unless a plain replay works.
const AFTER_REPLAY: [Check; 3] = [check::KEY_REUSE, check::KEY_LOCK, check::LOST_REPLY];

/// A write that takes a key, and what has been learnt of it.
struct Keyed<'s> {
    session: &'s Session<'s>,
    operation: Operation<'s>,
    keys: &'s Idempotency,
    /// Refusals, each with what it turned out to mean.
    conflicts: RefCell<Vec<(Conflict, Shared)>>,
    /// The declaration with every mend so far, since each replaces the whole of it.
    mended: RefCell<Idempotency>,
}

/// The key that the user wants tried on this write.
pub fn on_trial<'s>(session: &Session<'s>, operation: Operation<'_>) -> Option<&'s Idempotency> {
    let is_unprotected = operation.descriptor.retry == RetryClass::Unprotected
        && operation.descriptor.batch.is_none();
    session.plan.try_key.as_ref().filter(|_| is_unprotected)
}

pub async fn audit<'s>(
    session: &'s Session<'s>,
    operation: Operation<'s>,
    mut written: Written<'s>,
) {
    let descriptor = operation.descriptor();
    let keyed = |keys: &'s Idempotency| Keyed {
        session,
        operation,
        keys,
        conflicts: RefCell::default(),
        mended: keys.clone().into(),
    };
    if let Some(keys) = on_trial(session, operation) {
        return session
            .check(operation, check::UNDECLARED_KEY, keyed(keys).try_key(&written))
            .await;
    }
    let Some(keyed) = descriptor
        .idempotency
        .as_ref()
        .filter(|_| descriptor.retry == RetryClass::Keyed)
        .map(keyed)
    else {
        let why = match descriptor.retry {
            RetryClass::Unprotected => "It declares no key. To try one, give `--try-key`.",
            _ => "It declares no key, and is taken to be safe to repeat.",
        };
        return session.record(operation, check::REPLAY, Err(why.into()));
    };

    let trial = keyed.trial(&written).await;
    let replay = trial.as_ref().map_err(Clone::clone).and_then(|trial| keyed.judge_replay(trial));
    let verdict = replay.as_ref().map_or(Verdict::NotChecked, |judged| judged.verdict);
    session.record(operation, check::REPLAY, replay);
    if let Some(trial) = trial.as_ref().ok().filter(|_| verdict != Verdict::Broken) {
        if let Some(marker) = &keyed.keys.replay_marker {
            session.record(operation, check::REPLAY_MARKER, keyed.judge_marker(trial, marker));
        }
        keyed.reordered(&written).await;
        session.check(operation, check::KEY_REUSE, keyed.changed_body(&mut written)).await;
    }
    if verdict == Verdict::Held {
        let lock =
            if session.wants(check::KEY_LOCK) { keyed.at_once().await } else { Err("".into()) };
        let is_locked = !matches!(&lock, Ok(judged) if judged.verdict == Verdict::Broken);
        session.record(operation, check::KEY_LOCK, lock);
        session.check(operation, check::KEY_SCOPE, keyed.second_credential(&written)).await;
        session.check(operation, check::KEY_ISOLATION, keyed.other_caller(&written)).await;
        session.record(operation, check::CONFLICT, keyed.judge_conflicts());
        let latency = trial.iter().flat_map(replay::Trial::executions).map(|one| one.elapsed).min();
        session
            .check(
                operation,
                check::LOST_REPLY,
                keyed.lost_reply(latency.unwrap_or_default(), is_locked),
            )
            .await;
    } else {
        for check in AFTER_REPLAY {
            session.record(operation, check, Err("A plain replay must hold first.".into()));
        }
    }
    if verdict != Verdict::Broken && !session.plan.input(operation).between.is_empty() {
        session.check(operation, check::LATE_REPLAY, keyed.late_replay()).await;
    }
}

impl<'s> Keyed<'s> {
    /// Whether the document promises a record of each request, as the IETF's `Idempotency-Key`
    /// does. Some servers only keep the key in the object that it made.
    fn promises_records(&self) -> bool {
        let codes = &self.session.contract().errors.codes;
        self.session.is_standard()
            || self.keys.conflict == Some(Conflict::KeyReused)
            || codes.values().any(|code| code.role == Some(CodeRole::KeyReused))
            || matches!(self.keys.placement(), KeyPlacement::Header(name) if name.eq_ignore_ascii_case("Idempotency-Key"))
    }

    fn is_marked(&self, reply: &Shared) -> bool {
        reply.is_marked(self.keys.replay_marker.as_deref())
    }

    fn compare(&self, one: &Shared, other: &Shared) -> Likeness {
        let ids = |reply| self.session.ids(self.operation, reply);
        ids(one).compare(&ids(other))
    }

    /// Both ids, for a message.
    fn both(&self, one: &Shared, other: &Shared) -> String {
        let id = |reply| self.session.ids(self.operation, reply).describe();
        format!("{}, then {}", id(one), id(other))
    }

    /// Whether `later` has the result of `first`.
    fn repeats(&self, first: &Shared, later: &Shared) -> Checked<bool> {
        if later.is_refusal() {
            return Ok(false);
        }
        if !later.succeeded() {
            return Err(self.session.refused(later));
        }
        match self.compare(first, later) {
            Likeness::Unknown if has_same_body(first, later) => Ok(true),
            Likeness::Unknown => Err(unchecked(
                "The replies differ, but have no id that tells one execution from another. If \
                 there is one, point at it with `id` in `--inputs`.",
                [first, later],
            )),
            likeness => Ok(likeness == Likeness::Same),
        }
    }

    /// Sends a key again, as an SDK would, until it is no longer in progress. `may_run` says that
    /// an earlier copy may really be running. Otherwise a bare 409 is asked only once more.
    async fn resend(&self, call: &Call<'_>, may_run: bool) -> Checked<Shared> {
        let session = self.session;
        for resends in 0.. {
            let reply = session.send(call).await?;
            let says_so = reply.role(session.contract()) == Some(CodeRole::InProgress)
                || (reply.status == 409 && retry_after(&reply).is_some());
            if !(says_so || (reply.status == 409 && (may_run || resends == 0))) {
                return Ok(reply);
            }
            let pause =
                retry_after(&reply).unwrap_or(Duration::from_millis(200) * 2u32.pow(resends));
            if resends == MAX_RESENDS || pause > session.plan.settings.limits.wait {
                return Err(unchecked(
                    "The key was still in progress when the audit gave up.",
                    [&reply],
                ));
            }
            session.sleep(pause).await?;
        }
        unreachable!("the loop ends at its limit")
    }

    /// Changes the declaration of the key.
    fn mend(&self, change: impl FnOnce(&mut Idempotency)) -> Mend {
        let mut mended = self.mended.borrow_mut();
        change(&mut mended);
        Mend::replace(self.operation, "idempotency", &*mended)
    }

    async fn new_call(&self) -> Checked<(crate::arguments::Series<'s>, Call<'s>)> {
        super::new_call(self.session, self.operation).await
    }
}

fn has_same_body(one: &Shared, other: &Shared) -> bool {
    one.body == other.body || (!one.json.is_null() && one.json == other.json)
}
