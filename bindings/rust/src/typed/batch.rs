//! Several writes in one call, each with its own key and outcome.

use super::Output;
use super::content::{self, Content};
use crate::platform::BoxFuture;
use crate::{BatchResults, Client, Error, Intent, Outcome, Request, Response};

/// The results of a batch, in the order of its items.
#[derive(Clone, Debug)]
#[must_use = "some of its items may have failed"]
#[non_exhaustive]
pub struct Batch<T> {
    /// One result for each item that was sent.
    pub items: Vec<BatchItem<T>>,
    /// The items whose outcome is unknown, for [`Batch::resume`].
    pub intent: Option<Intent>,
    /// The reply that the results came in.
    pub response: Response,
}

/// The result of one item of a [`Batch`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BatchItem<T> {
    /// The item's own idempotency key.
    pub key: String,
    /// The server had executed it before.
    pub replayed: bool,
    /// What the item's write gave, or why it failed.
    pub result: Result<T, Error>,
}

impl<T: Content> Batch<T> {
    /// Resolves the items whose outcome was unknown.
    pub async fn resume(client: &Client, intent: &Intent) -> Result<Self, Error> {
        Ok(Self::read(client, client.resume_batch(intent).await?))
    }

    fn read(client: &Client, results: BatchResults) -> Self {
        let (intent, response) = (results.intent().cloned(), results.response().clone());
        let items = results.into_items().into_iter().map(|item| BatchItem {
            key: item.key,
            replayed: item.replayed,
            result: item.result.and_then(|json| content::read_part(client, response.meta(), &json)),
        });
        Self { items: items.collect(), intent, response }
    }
}

impl<T: Content> Output for Batch<T> {
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>> {
        Box::pin(async { Ok(Self::read(&request.client(), request.batch().await?)) })
    }
}

impl<T> IntoIterator for Batch<T> {
    type Item = BatchItem<T>;
    type IntoIter = std::vec::IntoIter<BatchItem<T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

impl<T> BatchItem<T> {
    /// Whether this item's write happened.
    pub fn outcome(&self) -> Outcome {
        self.result.as_ref().map_or_else(|error| error.outcome, |_| Outcome::Applied)
    }
}
