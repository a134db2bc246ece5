//! A write, recorded before its first attempt so that it can be sent again unchanged.

mod compare;
mod export;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use surefoot_rules::Place;

use self::compare::Fingerprints;
use crate::contract::{Operation, RetryClass};
use crate::util::digest;
use crate::wire::payload::Payload;

/// Starts the id of a journal's entry that only remembers the key of a batch's item.
pub(crate) const ITEM_KEY: &str = "item:";

/// One write: its key, its bytes, and where and by whom it was sent. It holds no credential, and
/// printing it shows neither URL nor body.
#[derive(Clone)]
pub struct Intent(pub(crate) Arc<Data>);

#[derive(Clone)]
pub(crate) struct Data {
    pub id: Arc<str>,
    pub operation: Arc<Operation>,
    pub key: Option<Key>,
    pub tenant: Option<Arc<str>>,
    /// `None` when the call failed before it had a region and a credential.
    pub origin: Option<Origin>,
    /// By the wall clock.
    pub first_sent: Duration,
    /// `None` when redacted.
    pub message: Option<Arc<Message>>,
    /// Hashes of a redacted message, by which a different request under the same key is noticed.
    pub fingerprints: Fingerprints,
}

#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub text: Arc<str>,
    pub from_caller: bool,
}

/// What a server scopes a key by, beside the tenant.
#[derive(Clone)]
pub(crate) struct Origin {
    pub place: Arc<Place>,
    pub principal: Option<Arc<str>>,
}

/// What every attempt of a call sends.
#[derive(Clone)]
pub(crate) struct Message {
    /// A path and query under the endpoint, or an absolute URL.
    pub target: String,
    /// Those that may hold a credential are marked as sensitive.
    pub headers: HeaderMap,
    /// The names of sensitive headers that an export left out.
    pub withheld: Vec<String>,
    pub payload: Payload,
    /// The values of its sensitive fields and parameters, which an error reply may echo.
    pub secrets: Vec<Box<str>>,
}

impl Intent {
    /// Names the intent in a journal. Calls that use one key for one resource share it.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The operation's name, such as `payments.create`.
    pub fn operation(&self) -> &str {
        &self.0.operation.name
    }

    /// The HTTP method, in upper case.
    pub fn method(&self) -> &str {
        &self.0.operation.method
    }

    /// When the call may be sent again.
    pub fn retry_class(&self) -> RetryClass {
        self.0.operation.retry
    }

    /// The key that the call carried, whether the caller's or a generated one.
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_ref().map(|key| &*key.text)
    }

    /// Whether the key is the caller's own, which a later run may use again.
    pub fn has_caller_key(&self) -> bool {
        self.0.key.as_ref().is_some_and(|key| key.from_caller)
    }

    /// The tenant that the write was for, if one was set.
    pub fn tenant(&self) -> Option<&str> {
        self.0.tenant.as_deref()
    }

    /// The base URL of the client that made the call.
    pub fn api(&self) -> Option<&str> {
        self.place().map(|place| place.api.as_str())
    }

    /// The region that the write went to, which alone can resolve it.
    pub fn region(&self) -> Option<&str> {
        self.place()?.region.as_deref()
    }

    /// When it was first sent, since the Unix epoch.
    pub fn first_sent(&self) -> Duration {
        self.0.first_sent
    }

    /// Whether the URL and body are gone, so that only calling again with the key resolves it.
    pub fn is_redacted(&self) -> bool {
        self.0.message.is_none()
    }

    /// The same intent without its URL, headers and body.
    #[must_use]
    pub fn redacted(&self) -> Self {
        Self(Arc::new(Data {
            message: None,
            fingerprints: self.fingerprints(),
            ..Data::clone(&self.0)
        }))
    }

    /// Whether [`Client::resume_batch`](crate::Client::resume_batch) can give a result for each
    /// item.
    pub fn is_batch(&self) -> bool {
        self.0.operation.batch.is_some()
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.origin.as_ref().map(|origin| &*origin.place)
    }

    /// The same intent, with a key that was first used at that time.
    #[must_use]
    pub fn sent_since(&self, first_sent: Duration) -> Self {
        match first_sent == self.0.first_sent {
            true => self.clone(),
            false => Self(Arc::new(Data { first_sent, ..Data::clone(&self.0) })),
        }
    }

    /// What a durable journal may keep.
    pub(crate) fn storable(&self) -> Self {
        let exportable = self.0.message.as_ref().is_none_or(|m| m.payload.is_exportable());
        if exportable && !self.0.operation.is_sensitive() { self.clone() } else { self.redacted() }
    }

    pub(crate) fn bytes_held(&self) -> usize {
        self.0.message.as_ref().and_then(|m| m.payload.as_bytes()).map_or(0, |bytes| bytes.len())
    }
}

/// The id of the intent for a key. It leaves out the region and the principal, so that reusing the
/// key under another finds the same entry and is refused.
pub(crate) fn id_for_key(api: &str, method: &str, target: &str, tenant: &str, key: &str) -> String {
    let path = target.split('?').next().unwrap_or(target);
    digest::of(&[api, method, path, tenant, key])
}

impl fmt::Debug for Intent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Intent")
            .field("id", &self.id())
            .field("operation", &self.operation())
            .field("key", &self.key())
            .field("region", &self.region())
            .finish_non_exhaustive()
    }
}
