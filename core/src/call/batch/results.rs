//! What the caller of a batch gets back.

use bytes::Bytes;

use crate::call::Call;
use crate::{Error, Intent, Outcome, Request, Response};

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
    /// The item's idempotency key: the caller's, or one derived from the call's.
    pub key: String,
    /// The server marked the result as that of an earlier attempt.
    pub replayed: bool,
    /// The JSON of the item's value, or `null` where the result has none.
    pub result: Result<Bytes, Error>,
}

impl Request {
    /// Sends a batch. This is an error only if no item's result was ever read.
    #[allow(unused_mut, reason = "only WebAssembly changes it")]
    pub async fn batch(mut self) -> Result<BatchResults, Error> {
        if self.operation.batch.is_none() {
            return Err(self.undeclared("batch"));
        }
        #[cfg(target_family = "wasm")]
        self.load_encoders().await?;
        Call::new(self)?.run_batch().await
    }
}

impl BatchResults {
    /// In the order of the request.
    pub fn items(&self) -> &[BatchItem] {
        &self.items
    }

    /// As [`items`](Self::items), without a copy.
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

    /// For a caller who sent the batch as a plain call. An item in doubt makes it an error, so that
    /// it cannot be missed.
    pub(crate) fn into_response(self) -> Result<Response, Error> {
        let mut errors = self.items.into_iter().filter_map(|item| item.result.err());
        match errors.find(|error| error.outcome == Outcome::Unknown) {
            Some(Error::UnknownOutcome(mut unknown)) => {
                unknown.failure.body = self.response.meta.excerpt(self.response.body());
                unknown.failure.idempotency_key = unknown.intent.key().map(str::to_owned);
                Err(Error::UnknownOutcome(unknown))
            }
            _ => Ok(self.response),
        }
    }
}

impl BatchItem {
    /// Whether this item's write happened.
    pub fn outcome(&self) -> Outcome {
        self.result.as_ref().map_or_else(|error| error.outcome, |_| Outcome::Applied)
    }
}
