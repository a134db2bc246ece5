//! Several writes in one request, each with its own key and outcome.
//!
//! A batch is one call, with one deadline, budget and intent. The call's loop keeps a [`Tally`],
//! and sends again only the items that it leaves open.

mod items;
mod tally;

use bytes::Bytes;

pub(crate) use self::items::first_given_key;
pub(crate) use self::tally::Tally;
use crate::call::Call;
use crate::{Client, Error, ErrorKind, Intent, Outcome, Request, Response};

/// What became of each item of a batch.
#[derive(Clone, Debug)]
#[must_use = "items may have failed"]
pub struct BatchResults {
    pub(crate) items: Vec<BatchItem>,
    pub(crate) response: Response,
}

/// What became of one item.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BatchItem {
    pub key: String,
    /// The server marked the result as that of an earlier attempt.
    pub replayed: bool,
    /// The JSON of the item's value, or `null` where the result has none.
    pub result: Result<Bytes, Error>,
}

impl Request {
    /// Sends a batch. This is an error only if no item's result was ever read.
    pub async fn batch(self) -> Result<BatchResults, Error> {
        if self.operation.batch.is_none() {
            return Err(self.undeclared("batch"));
        }
        Call::new(self)?.run_batch().await
    }
}

impl Client {
    /// As [`resume`](Self::resume), with a result for each item of the intent.
    pub async fn resume_batch(&self, intent: &Intent) -> Result<BatchResults, Error> {
        if !intent.is_batch() {
            let message = "the intent is not of a batch; use `resume`";
            return Err(Error::not_resumed(intent, ErrorKind::InvalidInput, message));
        }
        Call::resuming(self.clone(), intent)?.run_batch().await
    }
}

impl Intent {
    /// Whether [`Client::resume_batch`] can give a result for each item.
    pub fn is_batch(&self) -> bool {
        self.0.operation.batch.is_some()
    }
}

impl BatchResults {
    /// In the order of the request.
    pub fn items(&self) -> &[BatchItem] {
        &self.items
    }

    pub fn into_items(self) -> Vec<BatchItem> {
        self.items
    }

    /// The items whose outcome is unknown, as one write to resume. Each of their errors has it too.
    pub fn intent(&self) -> Option<&Intent> {
        self.items.iter().find_map(|item| item.result.as_ref().err()?.intent())
    }

    /// The last reply, with the latest result of every item in its list.
    pub fn response(&self) -> &Response {
        &self.response
    }

    /// A caller who takes a batch for one write must not miss an item that is in doubt.
    pub(crate) fn into_response(self) -> Result<Response, Error> {
        let mut errors = self.items.into_iter().filter_map(|item| item.result.err());
        match errors.find(|error| error.outcome == Outcome::Unknown) {
            Some(Error::UnknownOutcome(mut unknown)) => {
                unknown.failure.body = self.response.meta.excerpt(&self.response.body);
                unknown.failure.idempotency_key = unknown.intent.key().map(str::to_owned);
                Err(Error::UnknownOutcome(unknown))
            }
            _ => Ok(self.response),
        }
    }
}

impl BatchItem {
    pub fn outcome(&self) -> Outcome {
        self.result.as_ref().map_or_else(|error| error.outcome, |_| Outcome::Applied)
    }
}
