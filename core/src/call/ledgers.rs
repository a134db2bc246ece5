//! The evidence on a call's outcome. It is private, so that nothing can update the request's
//! ledger and forget those of a batch's items.

use surefoot_rules::{AttemptResult, Doubt, Ledger, RequestMatch, Situation, Verdict};

use super::batch::BatchLedger;
use crate::host::transport::Connecting;
use crate::{ErrorKind, Outcome};

pub(super) struct Ledgers {
    request: Ledger,
    batch: Option<Box<BatchLedger>>,
    /// The attempts whose results have not been recorded yet.
    open: Vec<Unrecorded>,
}

struct Unrecorded {
    number: u32,
    connecting: Connecting,
}

impl Ledgers {
    pub fn new(request: Ledger, batch: Option<Box<BatchLedger>>) -> Self {
        Self { request, batch, open: Vec::new() }
    }

    /// The ledger of the request as a whole.
    pub fn request(&self) -> &Ledger {
        &self.request
    }

    pub fn situation(&self, overlapped: bool) -> Situation {
        self.request.situation(overlapped)
    }

    pub fn batch(&self) -> Option<&BatchLedger> {
        self.batch.as_deref()
    }

    pub fn batch_mut(&mut self) -> Option<&mut BatchLedger> {
        self.batch.as_deref_mut()
    }

    pub fn take_batch(&mut self) -> Option<Box<BatchLedger>> {
        self.batch.take()
    }

    /// A batch's verdict is made up of its items'.
    pub fn verdict(&self) -> Verdict {
        self.batch().map_or_else(|| self.request.verdict(), BatchLedger::verdict)
    }

    pub fn outcome(&self) -> Outcome {
        self.verdict().outcome()
    }

    /// Making a batch again gives its items new keys unless the call's key is the same, so the
    /// request and every item must allow it.
    pub fn is_catchable_as(&self, kind: ErrorKind) -> bool {
        let items = self.batch.iter().flat_map(|batch| batch.ledgers());
        items.chain([&self.request]).all(|ledger| ledger.is_catchable_as(kind))
    }

    pub fn record(&mut self, result: &AttemptResult, overlapped: bool) {
        self.request.record(result, overlapped);
        self.batch.iter_mut().for_each(|batch| batch.record(result, overlapped));
    }

    pub fn record_redirect(&mut self) {
        self.request.record_redirect();
        self.batch.iter_mut().for_each(|batch| batch.record_redirect());
    }

    /// That an earlier batch was applied says nothing of any one item, so only the request's
    /// ledger hears of it.
    pub fn record_earlier_call(&mut self, request: RequestMatch, applied: bool) {
        self.request.record_earlier_call(request, applied);
        if request != RequestMatch::Different && self.request.outcome() != Outcome::Applied {
            self.doubt(Doubt::EarlierCall);
        }
    }

    pub fn doubt(&mut self, why: Doubt) {
        self.request.doubt(why);
        self.batch.iter_mut().for_each(|batch| batch.doubt(why));
    }

    /// An earlier call may have sent this item of the batch.
    pub fn doubt_item(&mut self, index: usize) {
        self.request.doubt(Doubt::EarlierCall);
        self.batch.iter_mut().for_each(|batch| batch.doubt_item(index));
    }

    /// See [`Ledger::begin_round`].
    pub fn begin_round(&mut self) {
        self.request.begin_round();
    }

    pub fn open_attempt(&mut self, number: u32, connecting: Connecting) {
        self.open.push(Unrecorded { number, connecting });
    }

    /// Call this once the attempt's result has been recorded.
    pub fn close_attempt(&mut self, number: u32) {
        self.open.retain(|attempt| attempt.number != number);
    }

    pub fn has_open_attempts(&self) -> bool {
        !self.open.is_empty()
    }

    /// Records the open attempts, apart from `except`, as unsent or lost. Their futures must have
    /// been dropped, so that they can send no more.
    pub fn abandon_attempts(&mut self, except: Option<u32>) {
        while let Some(index) = self.open.iter().rposition(|open| Some(open.number) != except) {
            let abandoned = self.open.remove(index);
            self.record(&AttemptResult::interrupted(abandoned.connecting.get(), false), false);
        }
    }
}
