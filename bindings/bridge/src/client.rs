//! The client's handle.

use std::time::Duration;

use surefoot::{BatchItem, BatchResults, Credential, Error, Intent, Options, Outcome, Region};

use crate::options::Record;
use crate::{Call, Descriptor, Pending, Reply, record};

/// Make one with `Client::from(builder(api, settings)?.build()?)`.
#[derive(Clone, Debug)]
pub struct Client(surefoot::Client);

/// The result of [`Client::failover`].
pub struct Failover {
    /// A new session in the other region.
    pub client: Client,
    /// Writes that may have happened in the old region, which only the old client can resolve.
    pub unresolved: Vec<Intent>,
}

/// The results of a batch, in the order of its items.
pub struct Batch {
    /// Each item's key, and its value or error.
    pub items: Vec<BatchItem>,
    /// The items whose outcome is still unknown, to resume.
    pub intent: Option<Intent>,
    /// The last reply, with the latest result of every item.
    pub reply: Reply,
}

impl From<surefoot::Client> for Client {
    fn from(client: surefoot::Client) -> Self {
        Self(client)
    }
}

impl Client {
    /// `arguments` is a JSON object by the parameters' names in the document; where two share a
    /// name, write `query:id`. It and `options` may be empty.
    pub fn call(
        &self,
        descriptor: &Descriptor,
        arguments: &str,
        options: &str,
    ) -> Result<Call, Error> {
        Call::new(self.0.call(descriptor.0.clone()), arguments, options)
    }

    /// A call without a document.
    pub fn request(&self, method: &str, path: &str, options: &str) -> Result<Call, Error> {
        Call::new(self.0.request(method, path), "", options)
    }

    /// A copy with these options. One that belongs to a single call, such as a key, is an error.
    pub fn with_options(&self, options: &str) -> Result<Self, Error> {
        Ok(self.with_host_options(record::read::<Record>(options, "options")?.for_client()?))
    }

    /// A copy with a cancel handle, a progress callback or a tracer.
    #[must_use]
    pub fn with_host_options(&self, options: Options) -> Self {
        Self(self.0.with_options(options))
    }

    /// See [`surefoot::Client::resume`].
    pub fn resume(&self, intent: Intent) -> Pending<Reply> {
        let client = self.0.clone();
        Box::pin(async move { Ok(Reply::new(&client, client.resume(&intent).await?)) })
    }

    /// See [`surefoot::Client::resume_batch`].
    pub fn resume_batch(&self, intent: Intent) -> Pending<Batch> {
        let client = self.0.clone();
        Box::pin(async move { Ok(Batch::new(&client, client.resume_batch(&intent).await?)) })
    }

    /// See [`surefoot::Client::pending`].
    pub fn pending(&self) -> Pending<Vec<Intent>> {
        let client = self.0.clone();
        Box::pin(async move { client.pending().await })
    }

    /// See [`surefoot::Client::dismiss`].
    pub fn dismiss(&self, intent_id: String) -> Pending<bool> {
        let client = self.0.clone();
        Box::pin(async move { client.dismiss(&intent_id).await })
    }

    /// The reply that accepted a write which then failed, as when its body was cut off.
    pub fn accepting_reply(&self, error: &Error) -> Option<Reply> {
        let meta = error.meta.as_ref().filter(|_| error.outcome == Outcome::Applied)?;
        Some(Reply::bodiless(&self.0, meta))
    }

    /// See [`surefoot::Client::forget_settled`].
    pub fn forget_settled(&self, age: Duration) -> Pending<usize> {
        let client = self.0.clone();
        Box::pin(async move { client.forget_settled(age).await })
    }

    /// To the named region or the first alternate; with an `endpoint`, to a region that discovery
    /// need not have named.
    pub fn failover(&self, region: Option<String>, endpoint: Option<String>) -> Pending<Failover> {
        let client = self.0.clone();
        Box::pin(async move {
            let moved = match (region, endpoint) {
                (Some(name), Some(endpoint)) => {
                    client.failover_to(&Region { name, endpoint }).await?
                }
                (None, Some(_)) => return Err(record::invalid("name the region at that endpoint")),
                (region, None) => client.failover(region.as_deref()).await?,
            };
            Ok(Failover { client: Self(moved.client), unresolved: moved.unresolved })
        })
    }

    /// See [`surefoot::Client::region`].
    pub fn region(&self) -> Option<String> {
        self.0.region()
    }

    /// A list of `{ region, endpoint }`.
    pub fn alternates_json(&self) -> String {
        record::write(&self.0.alternates())
    }

    /// See [`surefoot::Client::retry_budget`].
    pub fn retry_budget(&self) -> u64 {
        self.0.retry_budget()
    }

    /// See [`surefoot::Client::new_session`].
    #[must_use]
    pub fn new_session(&self) -> Self {
        Self(self.0.new_session())
    }

    /// See [`surefoot::Client::export_session`].
    pub fn export_session(&self) -> String {
        self.0.export_session()
    }

    /// See [`surefoot::Client::with_session`].
    pub fn with_session(&self, exported: &str) -> Result<Self, Error> {
        self.0.with_session(exported).map(Self)
    }

    /// See [`surefoot::Client::reset_session`].
    pub fn reset_session(&self) {
        self.0.reset_session();
    }

    /// See [`surefoot::Client::rotate_credential`].
    pub fn rotate_credential(&self, scheme: Option<&str>, new: Credential) -> Result<(), Error> {
        self.0.rotate_credential(scheme, new)
    }
}

impl Batch {
    pub(crate) fn new(client: &surefoot::Client, results: BatchResults) -> Self {
        Self {
            intent: results.intent().cloned(),
            reply: Reply::new(client, results.response().clone()),
            items: results.into_items(),
        }
    }
}
