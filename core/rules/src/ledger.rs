//! The one owner of a write's outcome.

use surefoot_contract::{CodeRole, RetryClass};

use crate::verdict::Proof;
use crate::{AttemptResult, Doubt, ErrorKind, Outcome, Refusal, RequestMatch, Situation, Verdict};

/// All that is known of one write. Evidence goes in, and a [`Verdict`] comes out.
///
/// `Applied` is final. A doubt is sticky, because a later refusal says nothing of an earlier
/// attempt unless it comes from the key's own record.
#[derive(Clone, Copy, Debug)]
pub struct Ledger {
    situation: Situation,
    /// The verdict, unless something puts it in doubt.
    proof: Proof,
    /// Why the write may have run all the same.
    doubt: Option<Doubt>,
    /// A weaker doubt, which nothing in this call points to: the key may have been used before, or
    /// the host may have resent the request.
    caveat: Option<Doubt>,
    /// An earlier call is known to have used the key.
    has_earlier: bool,
    /// An attempt of this call's own may have been executed.
    may_have_run: bool,
    /// One of two overlapping attempts was told "in progress".
    saw_in_progress: bool,
    /// One of two overlapping attempts was refused by the handler, which is then what the other saw
    /// in progress.
    saw_handler_refusal: bool,
}

impl Ledger {
    /// For a write that this call has not sent yet.
    pub fn new(situation: Situation) -> Self {
        Self {
            situation,
            proof: Proof::NeverSent,
            doubt: None,
            caveat: None,
            has_earlier: false,
            may_have_run: false,
            saw_in_progress: false,
            saw_handler_refusal: false,
        }
    }

    /// What the evidence so far shows, and why.
    pub fn verdict(&self) -> Verdict {
        let proved = Verdict::from(self.proof);
        if !self.situation.writes {
            return Verdict::NO_WRITE;
        }
        if self.is_applied() {
            return proved;
        }
        let is_untried = self.situation.caller_key && self.proof == Proof::NeverSent;
        let caveat = self.caveat.or(is_untried.then_some(Doubt::CallersKey));
        self.serious_doubt().or(caveat).map_or(proved, Verdict::from)
    }

    /// The outcome alone, without its reason.
    pub fn outcome(&self) -> Outcome {
        self.verdict().outcome()
    }

    /// The facts by which to interpret an attempt's reply.
    pub fn situation(&self, overlapped: bool) -> Situation {
        let Situation { caller_key, resent_unseen, .. } = self.situation;
        let is_own = overlapped || self.may_have_run || self.is_applied();
        let sent_before = is_own || caller_key || resent_unseen || self.doubt.is_some();
        Situation { sent_before, overlapped, ..self.situation }
    }

    /// Whether an attempt of this call's own may have been executed, whatever earlier calls did.
    pub fn may_have_run(&self) -> bool {
        self.may_have_run
    }

    /// Whether the call's class lets it be sent again, given all that may have happened.
    pub fn may_resend(&self) -> bool {
        self.situation.class != RetryClass::Unprotected
            || (self.outcome() == Outcome::NotApplied && !self.may_have_run)
    }

    /// Whether an unknown outcome may also reach the application's handler for this kind of
    /// error. Such a handler may make the call again, which must then do no harm.
    pub fn is_catchable_as(&self, kind: ErrorKind) -> bool {
        is_refusal(kind)
            && self.outcome() == Outcome::Unknown
            && self.serious_doubt().is_none()
            && !self.has_earlier
    }

    /// The kind to report for the last failure. Once a write has been accepted, a later refusal
    /// must not reach a handler that would make the call again.
    pub fn reported_kind(&self, kind: ErrorKind) -> ErrorKind {
        let is_accepted = self.situation.writes && matches!(self.proof, Proof::Accepted(_));
        if is_accepted && is_refusal(kind) { ErrorKind::Protocol } else { kind }
    }

    /// Records an attempt's result. It `overlapped` if another of the call's attempts was open at
    /// the same time.
    pub fn record(&mut self, result: &AttemptResult, overlapped: bool) {
        match *result {
            AttemptResult::Unsent { .. } if self.situation.caller_key => {
                self.caveat = Some(Doubt::CallersKey);
            }
            AttemptResult::Unsent { .. } => {}
            // The refusal is stored under the key, so the lost copy would get it too.
            AttemptResult::Lost { .. }
                if overlapped && matches!(self.proof, Proof::Recorded(_)) => {}
            AttemptResult::Lost { .. } => self.suspect(Doubt::NoReply),
            AttemptResult::GatewayPage => self.suspect(Doubt::GatewayPage),
            AttemptResult::Accepted { status } | AttemptResult::UnusableReply { status, .. } => {
                self.may_have_run = true;
                self.prove(Proof::Accepted(status));
            }
            AttemptResult::NotModified => self.prove(Proof::NotModified),
            AttemptResult::Refused(refusal) => {
                self.record_refusal(&refusal, &self.situation(overlapped))
            }
        }
    }

    /// The write has followed a redirect, which does not show that the first request did nothing.
    pub fn record_redirect(&mut self) {
        self.suspect(Doubt::Redirected);
    }

    /// A batch goes on with some of its items, as a request that nothing has executed yet.
    pub fn begin_round(&mut self) {
        self.may_have_run = false;
    }

    /// Records the journal's entry for an earlier call with this key.
    pub fn record_earlier_call(&mut self, request: RequestMatch, applied: bool) {
        self.has_earlier = true;
        match request {
            // That another request was applied under this key does not mean that this one was.
            RequestMatch::Same if applied => self.prove(Proof::Journalled),
            RequestMatch::Same | RequestMatch::Uncertain => self.doubt(Doubt::EarlierCall),
            RequestMatch::Different => {}
        }
    }

    /// Puts the write in doubt for a reason outside this call's attempts, unless it was applied.
    pub fn doubt(&mut self, why: Doubt) {
        self.doubt.get_or_insert(why);
    }

    fn suspect(&mut self, why: Doubt) {
        self.may_have_run = true;
        self.doubt(why);
    }

    fn prove(&mut self, proof: Proof) {
        if !self.is_applied() {
            self.proof = proof;
        }
    }

    fn is_applied(&self) -> bool {
        Verdict::from(self.proof).outcome() == Outcome::Applied
    }

    fn serious_doubt(&self) -> Option<Doubt> {
        self.doubt
            .or((self.saw_in_progress && !self.saw_handler_refusal).then_some(Doubt::InProgress))
    }

    fn record_refusal(&mut self, refusal: &Refusal, situation: &Situation) {
        let (role, status) = (refusal.role_in(situation), refusal.status);
        let is_throttled = matches!(role, Some(CodeRole::Quota | CodeRole::Overload));
        let client_error = matches!(status, 400..=499) && !matches!(status, 408 | 499);
        let keyed = situation.class == RetryClass::Keyed;

        match role {
            Some(CodeRole::InProgress) if situation.overlapped => {
                (self.saw_in_progress, self.may_have_run) = (true, true);
                return;
            }
            Some(CodeRole::InProgress) => return self.suspect(Doubt::InProgress),
            Some(CodeRole::ReplayExpired | CodeRole::PeriodChanged) => {
                return self.suspect(Doubt::EarlierCall);
            }
            _ => {}
        }
        // After a redirect the reply is another resource's, with a record of its own.
        let is_about_this = !refusal.redirected && !refusal.from_other_region;
        let from_the_record = keyed && (refusal.replayed || role == Some(CodeRole::Stored));
        if is_about_this && from_the_record && client_error && !is_throttled && status != 429 {
            (self.doubt, self.caveat, self.saw_handler_refusal) = (None, None, true);
            return self.prove(Proof::Recorded(status));
        }
        let is_gone = situation.deletes && matches!(status, 404 | 410) && refusal.is_api_error;
        if is_about_this && is_gone && self.doubt.is_some() {
            return self.prove(Proof::Gone(status));
        }
        if !(client_error || is_throttled || role == Some(CodeRole::Refused)) {
            return self.suspect(Doubt::Inconclusive(status));
        }

        self.prove(Proof::Refused(status));
        let is_before_handler = is_throttled
            || refusal.from_other_region
            || role == Some(CodeRole::StateTokenRejected)
            || matches!(status, 401 | 403 | 408 | 409 | 425 | 429 | 499..);
        // A gateway's own 404 means that the request never reached the API.
        let is_unrouted = status == 404 && !refusal.is_api_error;
        // Some servers report "in progress" with a 422. Not this one, if it has already reported
        // that in the usual way.
        let may_be_progress = status == 422 && role.is_none() && !refusal.declared;
        let is_from_handler =
            !is_before_handler && !is_unrouted && (!may_be_progress || self.saw_in_progress);
        self.saw_handler_refusal |= situation.overlapped && is_from_handler;

        if situation.caller_key {
            if is_before_handler || is_unrouted || may_be_progress {
                self.caveat = Some(Doubt::CallersKey);
            }
        } else if situation.resent_unseen {
            let unseen = Doubt::UnseenResend(status);
            if keyed {
                if is_before_handler {
                    self.suspect(unseen);
                }
            } else if is_throttled || status == 429 || refusal.retryable(situation) {
                self.suspect(unseen);
            } else if matches!(status, 404 | 409 | 410 | 412) {
                self.caveat = Some(unseen);
            }
        }
    }
}

/// Whether a handler for this kind would take it that the request was turned down.
fn is_refusal(kind: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(
        kind,
        InvalidInput
            | BadRequest
            | Unauthenticated
            | PermissionDenied
            | NotFound
            | Conflict
            | RateLimited
            | Overloaded
            | Server
            | StateTokenRejected
    )
}
