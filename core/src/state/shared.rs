//! The settings and services that are fixed when a client is built, and that all its copies share.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::journal::Journal;
use super::options::Options;
use crate::contract::{Api, Idempotency, KeyLocation, Operation, SecurityScheme};
use crate::host::platform::{Clock, Entropy};
use crate::host::transport::Transport;
use crate::observe::observers::Observers;
use crate::util::sync::lock;
use crate::wire::envelope::Envelope;
use crate::{ErrorKind, Event, Failure, Intent, Invalid, Url};

/// Calls without a document can have any number of paths, so the set of topics needs a bound.
const MAX_REPORTED_TOPICS: usize = 1024;

pub(crate) struct Shared {
    pub api: Api,
    pub envelope: Arc<Envelope>,
    pub base_url: Url,
    /// The application chose the base URL, so it replaces operations' own servers too.
    pub base_url_given: bool,
    /// The region that the application asked for, in place of discovery's choice.
    pub wanted_region: Option<String>,
    pub allow_plain_http: bool,
    pub paces: bool,
    pub contains_panics: bool,
    /// As the client was built, before any copy changed them.
    pub options: Arc<Options>,
    pub transport: Arc<dyn Transport>,
    pub clock: Arc<dyn Clock>,
    pub entropy: Arc<dyn Entropy>,
    pub journal: Arc<dyn Journal>,
    pub observers: Observers,
    /// See [`emit_once`](Self::emit_once). They are in order.
    pub reported_topics: Mutex<Vec<String>>,
}

impl Shared {
    /// How the server treats an operation's keys. Those of a batch's items follow the contract.
    pub(crate) fn idempotency_of<'a>(
        &'a self,
        operation: &'a Operation,
    ) -> Option<&'a Idempotency> {
        let of_items =
            || operation.batch.as_ref().and(self.api.contract.idempotency.as_ref()?.value());
        operation.idempotency.as_ref().or_else(of_items)
    }

    /// The server that an operation declares for itself, unless the application chose another.
    pub(crate) fn own_server(&self, operation: &Operation) -> Result<Option<Url>, Invalid> {
        let declared = operation.server.as_ref().filter(|_| !self.base_url_given);
        declared.map(|server| self.base_url.join(server)).transpose()
    }

    /// Refuses to send a credential to this URL unencrypted.
    pub(crate) fn require_https(&self, url: &Url) -> Result<(), Invalid> {
        if url.is_https() || url.is_loopback() || self.allow_plain_http {
            return Ok(());
        }
        Err(Invalid(format!(
            "credentials are not sent over plain HTTP to {}; use HTTPS, or set `allow_plain_http`",
            url.host()
        )))
    }

    /// Makes a URL from a server safe to store. Servers echo an API key that came in the query.
    pub(crate) fn without_credentials(&self, url: &Url) -> Url {
        self.api.security.values().fold(url.clone(), |url, scheme| match scheme {
            SecurityScheme::ApiKey { location: KeyLocation::Query, name } => url.without_pair(name),
            _ => url,
        })
    }

    /// The part of an intent that the journal may keep.
    pub(crate) fn for_journal(&self, intent: &Intent) -> Intent {
        if self.journal.is_durable() { intent.storable() } else { intent.clone() }
    }

    /// Emits an event only the first time that its topic comes up.
    pub(crate) fn emit_once(&self, topic: &str, event: impl FnOnce() -> Event) {
        let mut reported = lock(&self.reported_topics);
        if reported.len() < MAX_REPORTED_TOPICS
            && let Err(at) = reported.binary_search_by_key(&topic, String::as_str)
        {
            reported.insert(at, topic.to_owned());
            drop(reported);
            self.observers.emit(event);
        }
    }

    /// The moment that is `wait` from now, on the clock that never goes back.
    pub(crate) fn moment_in(&self, wait: Duration) -> Duration {
        self.clock.now().saturating_add(wait)
    }

    pub(crate) fn random<const N: usize>(&self) -> Result<[u8; N], Box<Failure>> {
        let mut bytes = [0; N];
        self.entropy.fill(&mut bytes).map_err(|error| {
            Failure::new(ErrorKind::InvalidInput, format!("the system gave no randomness: {error}"))
        })?;
        Ok(bytes)
    }

    /// Uniform in `0..1`.
    pub(crate) fn jitter(&self) -> f64 {
        self.random().map_or(0.5, |bytes| f64::from(u32::from_le_bytes(bytes)) / 2f64.powi(32))
    }

    pub(crate) fn new_uuid(&self) -> Result<String, Box<Failure>> {
        self.random().map(uuid)
    }

    /// A random idempotency key that is within the operation's limit on length.
    pub(crate) fn new_key(&self, operation: &Operation) -> Result<String, Box<Failure>> {
        const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        match operation.idempotency.as_ref().and_then(|keys| keys.max_length) {
            None | Some(Idempotency::USUAL_LENGTH..) => self.new_uuid(),
            Some(32..) => Ok(self.new_uuid()?.replace('-', "")),
            Some(_) => {
                let number = u128::from_le_bytes(self.random()?);
                let digit = |place| DIGITS[(number / 62_u128.pow(place) % 62) as usize] as char;
                Ok((0..Idempotency::SHORTEST).map(digit).collect())
            }
        }
    }
}

/// A version 4 UUID, which keeps 122 of the bits.
pub(crate) fn uuid(random: [u8; 16]) -> String {
    let uuid = uuid::Builder::from_random_bytes(random).into_uuid();
    uuid.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()).to_owned()
}
