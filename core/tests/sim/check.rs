//! The promises, checked against what crossed the wire and what the application was told.

use std::time::Duration;

use surefoot::{Error, ErrorKind, Meta, Outcome, StopReason};

use crate::counters::{Rule, Scenario};
use crate::history::{Call, Resender, Writes};
use crate::journal::SYNC_MS;
use crate::network::Sent;
use crate::plan::{Op, REGIONS};
use crate::runtime::{ms, now};
use crate::server::Reply;
use crate::world::World;

const MOST_ATTEMPTS: u32 = 5;
const BUDGET_WINDOW: Duration = ms(30_000);
/// The budget's window may slide in steps of this size.
const BUDGET_STEP: Duration = ms(1000);
/// After this long, a probe may go during a hold.
const PROBE_AFTER: Duration = ms(60_000);

#[macro_export]
macro_rules! require {
    ($world:ident, $rule:ident, $holds:expr, $($otherwise:tt)+) => {{
        let holds = $holds;
        $world.require(Rule::$rule, holds, format_args!($($otherwise)+))
    }};
}

/// What the network sees.
impl World {
    pub fn sent(&mut self, sent: &Sent) {
        let Sent { call, attempt, presented, .. } = *sent;
        let (region, items) = (REGIONS[sent.region], &sent.items);
        self.note(format_args!("  c{call}.{attempt} -> {region} {items:?} token {presented:?}"));
        self.history.calls[call].open += 1;
        if sent.redirected_to.is_some() {
            return self.check_region(sent);
        }
        self.saw(Scenario::Attempt);
        if self.history.calls[call].open > 1 {
            self.saw(Scenario::SentBeside);
        }
        if sent.tokens > 1 {
            self.saw(Scenario::SeveralTokensPresented);
        }
        self.check_region(sent);
        self.check_sameness(sent);
        self.check_timing(sent);
        if attempt > 1 {
            self.check_retry(sent);
        }
        let call = &mut self.history.calls[call];
        (call.attempts, call.last_sent) = (attempt, Some(sent.clone()));
        (call.last_status, call.last_was_progress, call.fetched_token) = (None, false, false);
    }

    fn check_region(&mut self, sent: &Sent) {
        let session = self.history.calls[sent.call].session;
        let home = *self.history.sessions[session].region.get_or_insert(sent.region);
        require!(self, OneRegion, home == sent.region, "the session moved by itself");
        require!(self, OneRegion, !sent.has_foreign_token, "a state token crossed");
        for &(id, _) in &sent.items {
            let write = &mut self.history.writes[id];
            let crossed = write.region.replace(sent.region).is_some_and(|was| was != sent.region);
            // A caller may take its own key elsewhere once it is known to have done nothing.
            let is_new_write = write.runs > 1 && write.executions.is_empty();
            require!(self, OneRegion, !crossed || is_new_write, "write {id} crossed");
        }
    }

    fn check_sameness(&mut self, sent: &Sent) {
        for (id, key) in &sent.items {
            let write = &mut self.history.writes[*id];
            write.sends += 1;
            if write.sends == 1 {
                write.key.clone_from(key);
            } else {
                require!(self, SameRequest, write.key == *key, "write {id} has a second key");
            }
        }
        let Call { last_sent: Some(last), done, .. } = &self.history.calls[sent.call] else {
            return;
        };
        let is_new = last.request_id != sent.request_id;
        if sent.op == Op::Batch {
            let is_open = sent.items.iter().all(|(id, _)| !done.covers(Writes::of(*id)));
            if sent.items.len() < last.items.len() {
                self.saw(Scenario::BatchPartlyResent);
            }
            require!(
                self,
                SameRequest,
                is_open && is_new,
                "an item that is done, or an old request id"
            );
        } else {
            let same = last.body == sent.body && last.presented == sent.presented;
            require!(
                self,
                SameRequest,
                same && is_new,
                "a new body or token, or an old request id"
            );
        }
    }

    fn check_timing(&mut self, sent: &Sent) {
        let Call { deadline, not_before, fetched_token, session, .. } =
            self.history.calls[sent.call];
        let left = deadline.saturating_sub(now());
        let is_honest = u128::from(sent.deadline_ms) == left.as_millis().max(1);
        require!(self, Deadline, !left.is_zero() && is_honest, "sent with {left:?} left");
        if let Some(moment) = not_before {
            require!(self, RetryAfter, now() >= moment, "asked to wait until {moment:?}");
        }
        let hold = self.history.sessions[session].holds[sent.op as usize].clone();
        if !hold.is_empty() && !fetched_token {
            require!(self, Hold, !hold.contains(&now()), "the operation is held for {hold:?}");
        }
    }

    fn check_retry(&mut self, sent: &Sent) {
        let call = &mut self.history.calls[sent.call];
        if call.last_status == Some(401) && !call.refreshed {
            call.refreshed = true;
            return;
        }
        if call.last_was_progress && std::mem::replace(&mut call.has_polled, true) {
            return self.saw(Scenario::PolledForFree);
        }
        call.retries += 1;
        let (counted, session) = (call.retries + 1, call.session);
        require!(self, AttemptLimit, counted <= MOST_ATTEMPTS, "{counted} attempts");

        let session = &mut self.history.sessions[session];
        session.retries.push(now());
        // Only a success moves the window.
        let end = session.successes.last().copied().unwrap_or_default();
        let within =
            |moments: &[Duration], span| moments.iter().filter(|&&at| at + span >= end).count();
        let allowed = within(&session.successes, BUDGET_WINDOW) / 5 + self.plan.reserve as usize;
        let retries = within(&session.retries, BUDGET_WINDOW - BUDGET_STEP);
        require!(self, Budget, retries <= allowed, "{retries} retries, of {allowed} allowed");
    }

    pub fn arrived(&mut self, sent: &Sent) {
        let newest = &mut self.history.calls[sent.call].newest_arrived;
        *newest = sent.attempt.max(*newest);
        if sent.attempt < *newest {
            self.saw(Scenario::OvertakenByRetry);
        }
    }

    pub fn executed(&mut self, sent: &Sent, id: usize) {
        self.note(format_args!("    the server executes write {id}"));
        self.history.writes[id].executions.push((sent.call, sent.attempt));
    }

    /// A reply has come all the way back, whether or not the client still waits for it.
    pub fn reply_is_ready(&mut self, sent: &Sent, reply: &Reply) {
        let call = &mut self.history.calls[sent.call];
        if reply.is_success() && now() < call.deadline {
            call.answered_in_time.push(sent.attempt);
        }
    }

    pub fn unanswered(&mut self, sent: &Sent) {
        self.note(format_args!("  c{}.{} <- nothing", sent.call, sent.attempt));
        let call = &mut self.history.calls[sent.call];
        (call.last_status, call.last_was_progress) = (None, false);
    }

    /// A reply's status and headers have reached the client.
    pub fn answered(&mut self, sent: &Sent, reply: &Reply, is_cut: bool, strays: bool) {
        self.note(format_args!("  c{}.{} <- {reply:?}", sent.call, sent.attempt));
        self.history.newest_answered = self.history.newest_answered.max(sent.call);
        if sent.call < self.history.newest_answered {
            self.saw(Scenario::RepliesReordered);
        }
        if reply.is_success() && sent.attempt < self.history.calls[sent.call].attempts {
            self.saw(Scenario::SlowAttemptWon);
        }
        let has_code = self.plan.codes && !is_cut;
        let is_progress = reply.code == Some("idempotency_in_progress");
        let call = &mut self.history.calls[sent.call];
        call.last_answered = sent.attempt;
        // The attempt goes on.
        if reply.location.is_some() {
            return;
        }
        call.last_status = Some(reply.status);
        call.last_was_progress = is_progress && (has_code || self.plan.declares_conflict);
        call.not_before = call.not_before.max(reply.retry_after.map(|wait| now() + wait));
        call.answered_in_time.retain(|attempt| *attempt != sent.attempt || !(is_cut || strays));

        let mut is_released = false;
        let says_progress = call.last_was_progress || (is_progress && reply.retry_after.is_some());
        for (place, &(id, _)) in sent.items.iter().enumerate() {
            let write = &mut self.history.writes[id];
            if sent.op != Op::Batch && matches!(reply.status, 200 | 404) && !reply.is_page {
                write.acknowledged_to.push(sent.call);
            }
            // Only these refusals of a second copy can be mistaken for a refusal of the only one.
            let own = reply.items.get(place).unwrap_or(reply);
            let misleads = match (reply.resent_by, own.status) {
                (Some(Resender::Proxy), 409) if sent.op == Op::Batch => !has_code,
                (Some(Resender::Proxy), 409) => !says_progress,
                (Some(Resender::Proxy), 401..=404 | 410 | 412 | 429 | 503) => true,
                (Some(Resender::Browser), 401..=403) => !sent.op.is_keyed(),
                _ => false,
            };
            let by = reply.resent_by.filter(|_| misleads);
            write.misleading.extend(by.map(|by| ((sent.call, sent.attempt), by)));
            // Under the caller's key, a marked replay is taken for that of an earlier run.
            write.looks_repeated |= write.caller_key
                && self.plan.marks_replays
                && reply.replayed
                && (reply.resent_by == Some(Resender::Proxy) || !write.misleading.is_empty());
            // Only a marked answer to the second run's only attempt is known to be old. Any other
            // may be to a write in doubt here, so its token is taken, and one token may go back.
            let is_plainly_old = self.plan.marks_replays
                && write.runs == 2
                && call.attempts == 1
                && sent.redirected_to.is_none()
                && !call.resumes
                && !self.plan.browser;
            let is_remembered = self.plan.durable || self.plan.token_list;
            if reply.replayed && write.runs > 1 && !is_plainly_old && !is_remembered {
                let session = &mut self.history.sessions[call.session];
                (session.promised, session.promised_by_name) = Default::default();
                is_released = true;
            }
            // A batch's token covers what it presented, but is taken to cover all earlier writes.
            if own.replayed && write.runs > 1 && sent.op == Op::Batch {
                self.history.sessions[call.session].promised_by_name = Writes::default();
                is_released = true;
            }
        }
        if is_released {
            let session = call.session;
            let running = self.history.calls.iter_mut().filter(|call| call.session == session);
            running.for_each(|call| call.must_see = Writes::default());
        }
    }

    /// The client has read a reply to its end.
    pub fn read_whole(&mut self, sent: &Sent, reply: &Reply) {
        let call = &mut self.history.calls[sent.call];
        for ((id, _), _) in sent.items.iter().zip(&reply.items).filter(|(_, r)| r.status == 200) {
            self.history.writes[*id].acknowledged_to.push(sent.call);
            call.done.add(Writes::of(*id));
        }
        if !reply.items.is_empty() {
            let mut open = reply.items.iter().filter(|item| matches!(item.status, 409 | 429 | 500));
            call.last_was_progress = self.plan.codes && open.all(|item| item.status == 409);
        }
        let session = &mut self.history.sessions[call.session];
        if reply.is_success() {
            session.successes.push(now());
        }
        if let Some(wait) = reply.retry_after.filter(|_| reply.status != 409) {
            session.holds[sent.op as usize] = now()..now() + wait.min(PROBE_AFTER);
        }
    }
}

/// What the application sees.
impl World {
    /// `verdicts` has the outcome that was reported for each of the call's writes.
    pub fn returned(
        &mut self,
        id: usize,
        result: Result<&Meta, &Error>,
        verdicts: &[(usize, Outcome)],
    ) {
        match result {
            Ok(_) => self.note(format_args!("c{id} succeeds {verdicts:?}")),
            Err(error) => self.note(format_args!("c{id} fails {verdicts:?} {error}")),
        }
        let Call { op, session, deadline, .. } = self.history.calls[id];
        // The journal is not interrupted, once before the first attempt and once after the last.
        let grace = if self.plan.durable { ms(2 * SYNC_MS) } else { Duration::ZERO };
        require!(self, Deadline, now() <= deadline + grace, "the deadline was {deadline:?}");

        self.history.calls[id].has_failed = result.is_err_and(|e| e.kind != ErrorKind::Cancelled);
        let meta = result.map_or_else(|error| error.meta.as_ref(), Some);
        match result {
            Ok(meta) => {
                let home = self.history.sessions[session].region.map(|region| REGIONS[region]);
                require!(self, OneRegion, meta.region() == home, "another region's reply passed");
            }
            Err(error) => self.count_stop(error),
        }
        if op == Op::Read
            && (result.is_ok() || result.is_err_and(|e| e.kind == ErrorKind::NotFound))
        {
            self.check_read(id, meta.unwrap());
        }
        let in_doubt = verdicts.iter().filter(|(_, outcome)| *outcome == Outcome::Unknown).count();
        if (1..verdicts.len()).contains(&in_doubt) {
            self.saw(Scenario::BatchPartlyInDoubt);
        }
        let has_token =
            meta.is_some_and(|meta| meta.status() == 200 && meta.state_token().is_some());
        for &(write, outcome) in verdicts {
            self.check_verdict(id, write, outcome);
            if outcome == Outcome::Applied && has_token && self.is_promised(id, write) {
                self.history.sessions[session].promised.add(Writes::of(write));
            }
            let made = &self.history.writes[write];
            let is_own = made.runs == 1 && !made.looks_repeated && !self.history.calls[id].resumes;
            // A later round's token covers what it presented, which may lack the round before.
            let is_one_reply = op != Op::Batch || self.history.calls[id].attempts == 1;
            if outcome == Outcome::Applied && has_token && result.is_ok() && is_own && is_one_reply
            {
                self.history.sessions[session].promised_by_name.add(Writes::of(write));
            }
        }
    }

    /// The read that is beginning has the id that this write returned in its path.
    pub fn read_names(&mut self, write: usize) {
        let (call, write) = (&mut self.history.calls[self.history.current], Writes::of(write));
        let session = &self.history.sessions[call.session];
        if session.promised_by_name.covers(write) && !call.must_see.covers(write) {
            call.must_see.add(write);
            self.saw(Scenario::OverlappedWriteReadBack);
        }
    }

    fn check_read(&mut self, id: usize, meta: &Meta) {
        // A gateway's page has no token, and shows no write.
        let view = meta.state_token().and_then(|token| token.split_once('.'));
        let seen = view.map(|(_, view)| Writes::from_hex(view)).unwrap_or_default();
        let call = &self.history.calls[id];
        let session = &self.history.sessions[call.session];
        let due = Writes(call.must_see.0 & (session.promised.0 | session.promised_by_name.0));
        if due != Writes::default() {
            require!(self, ReadsSeeWrites, seen.covers(due), "saw {seen:?}, and not all {due:?}");
        }
    }

    /// Whether later reads must see a write that this call has just acknowledged. With one token
    /// they must unless another write overlapped it, or its token may be an earlier session's.
    fn is_promised(&self, id: usize, write_id: usize) -> bool {
        let (call, write) = (&self.history.calls[id], &self.history.writes[write_id]);
        let overlaps = |other: &Call| {
            other.session == call.session
                && other.op != Op::Read
                && !write.batch.covers(other.writes)
                && other.ended.is_none_or(|ended| ended >= write.began)
        };
        let predates_import =
            self.history.sessions[call.session].imported && write.process != self.history.process;
        self.plan.token_list
            || (write.runs == 1
                && !write.looks_repeated
                && !predates_import
                && !self.history.calls.iter().any(overlaps))
    }

    fn check_verdict(&mut self, call: usize, id: usize, outcome: Outcome) {
        let write = &mut self.history.writes[id];
        write.told_not_applied |= outcome == Outcome::NotApplied;
        write.told_applied |= outcome == Outcome::Applied;
        let (executions, process) = (write.executions.len(), write.process);
        if outcome == Outcome::Unknown {
            return self.saw(Scenario::OutcomeUnknown);
        }
        if outcome == Outcome::Applied {
            require!(self, AppliedIsTrue, executions > 0, "write {id} never ran");
        }
        if self.history.calls[call].resumes {
            let crashed = process != self.history.process;
            self.saw(if crashed {
                Scenario::ResolvedAfterCrash
            } else {
                Scenario::ResolvedByResume
            });
        }
    }

    fn count_stop(&mut self, error: &Error) {
        let scene = match (error.stop, error.kind) {
            (StopReason::RetentionExpired, _) => Scenario::RefusedPastRetention,
            (StopReason::ContextChanged, _) => Scenario::RefusedElsewhere,
            (StopReason::Unprotected, _) => Scenario::RefusedUnprotected,
            (StopReason::BudgetExhausted, _) => Scenario::StoppedByBudget,
            (StopReason::AttemptsExhausted, _) => Scenario::StoppedByAttempts,
            (_, ErrorKind::RateLimited) if error.attempts == 0 => Scenario::StoppedByHold,
            (StopReason::Deadline, _) => Scenario::StoppedByDeadline,
            _ => return,
        };
        self.saw(scene);
    }
}
