//! The client: what its copies share, and how calls begin.

mod builder;
mod pending;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use self::builder::ClientBuilder;
use crate::contract::{Api, Contract, Idempotency, Kind, Operation, RetryClass};
use crate::host::platform::{Callback, Clock, Entropy};
use crate::host::transport::Transport;
use crate::state::auth::Credentials;
use crate::state::journal::Journal;
use crate::state::region::Regional;
use crate::state::session::Session;
use crate::util::sync::lock;
use crate::wire::envelope::Envelope;
use crate::{Credential, ErrorKind, Event, Failure, Options, Request, Url};

/// Bounds the memory of what has been reported once, since paths without a document are endless.
const MOST_NOTICES: usize = 1024;

/// Makes calls to one API. Clones are cheap, and share connections, the session and the budget.
#[derive(Clone)]
pub struct Client {
    pub(crate) shared: Arc<Shared>,
    /// Replaced by failover.
    pub(crate) regional: Arc<Regional>,
    pub(crate) session: Arc<Mutex<Session>>,
    pub(crate) options: Arc<Options>,
}

pub(crate) struct Shared {
    pub api: Arc<Api>,
    pub envelope: Arc<Envelope>,
    pub base_url: Url,
    /// The application chose the base URL, so it replaces operations' own servers too.
    pub base_url_given: bool,
    /// The region that the application asked for, in place of discovery's choice.
    pub wanted_region: Option<String>,
    pub credentials: Mutex<Arc<Credentials>>,
    pub allow_plain_http: bool,
    pub paces: bool,
    pub contains_panics: bool,
    /// As the client was built, before any copy changed them.
    pub options: Arc<Options>,
    pub transport: Arc<dyn Transport>,
    pub clock: Arc<dyn Clock>,
    pub entropy: Arc<dyn Entropy>,
    pub journal: Arc<dyn Journal>,
    observers: Observers,
    noticed: Mutex<BTreeSet<String>>,
}

#[derive(Clone, Default)]
pub(crate) struct Observers(Vec<Arc<dyn Callback<Event>>>);

impl Observers {
    /// The event is made only if somebody listens.
    pub(crate) fn emit(&self, event: impl FnOnce() -> Event) {
        if self.listen() {
            let event = event();
            #[cfg(feature = "tracing")]
            crate::observe::trace::tracing::emit(&event);
            self.0.iter().for_each(|observer| observer(&event));
        }
    }

    fn listen(&self) -> bool {
        #[cfg(feature = "tracing")]
        if crate::observe::trace::tracing::wants_events() {
            return true;
        }
        !self.0.is_empty()
    }
}

impl Client {
    /// Starts from an API's descriptor, or from a bare [`Contract`].
    pub fn builder(api: impl Into<Api>) -> ClientBuilder {
        ClientBuilder::new(api.into())
    }

    /// A call to an operation that a document describes.
    pub fn call(&self, operation: Arc<Operation>) -> Request {
        Request::new(self.clone(), operation)
    }

    /// A call without a document. `path` is under the base URL, and may have a query. Since it
    /// may hold secrets, errors and events name the call by its method alone.
    pub fn request(&self, method: &str, path: &str) -> Request {
        let mut request = self.call(Arc::new(Operation::new(method, path)));
        request.undocumented = true;
        request
    }

    /// A copy with other settings. It shares everything else.
    #[must_use]
    pub fn with_options(&self, options: Options) -> Self {
        Self { options: Arc::new(options.over(&self.options)), ..self.clone() }
    }

    /// Replaces the credential with another for the same principal, here and in every copy.
    /// Calls in progress use it from their next attempt. With a `scheme`, replaces only that one.
    pub fn rotate_credential(
        &self,
        scheme: Option<&str>,
        new: impl Into<Credential>,
    ) -> Result<(), crate::Error> {
        let mut credentials = lock(&self.shared.credentials);
        *credentials = Arc::new(credentials.rotated(&self.shared.api, scheme, new.into())?);
        Ok(())
    }

    pub fn contract(&self) -> &Contract {
        &self.shared.api.contract
    }

    /// How many retries the budget would allow now.
    pub fn retry_budget(&self) -> u64 {
        self.regional.budget.available()
    }

    /// How the server treats an operation's keys. Those of a batch's items follow the contract.
    pub(crate) fn key_terms<'a>(&'a self, operation: &'a Operation) -> Option<&'a Idempotency> {
        let of_items =
            || operation.batch.as_ref().and(self.contract().idempotency.as_ref()?.value());
        operation.idempotency.as_ref().or_else(of_items)
    }

    /// A call that the client makes for itself, for discovery or a token. It may be retried, needs
    /// no region, carries no state token and earns no budget.
    pub(crate) fn bootstrap(&self, name: &str, method: &str, url: Url) -> Request {
        let operation = Operation {
            name: name.to_owned(),
            kind: Kind::Query,
            retry: RetryClass::Safe,
            accept: Some("application/json".into()),
            ..Operation::new(method, "/")
        };
        let mut request = self.for_itself().call(Arc::new(operation));
        request.url = Some(url);
        request.role.bootstrap = true;
        request
    }

    /// A copy without any one caller's settings, for work that calls share.
    pub(crate) fn for_itself(&self) -> Self {
        Self { options: Arc::new(self.shared.options.for_bootstrap()), ..self.clone() }
    }

    /// Takes one retry from the budget, or reports that there is none.
    pub(crate) fn spend_retry(&self, operation: &str) -> bool {
        let spent = self.regional.budget.spend(self.now());
        if !spent {
            self.report_budget_exhausted(operation);
        }
        spent
    }

    pub(crate) fn report_budget_exhausted(&self, operation: &str) {
        self.emit(|| Event::BudgetExhausted { operation: operation.to_owned() });
    }

    pub(crate) fn emit(&self, event: impl FnOnce() -> Event) {
        self.shared.observers.emit(event);
    }

    pub(crate) fn is_observed(&self) -> bool {
        self.shared.observers.listen()
    }

    /// Emits an event unless one on this topic has been.
    pub(crate) fn emit_once(&self, topic: &str, event: impl FnOnce() -> Event) {
        let mut noticed = lock(&self.shared.noticed);
        if noticed.len() < MOST_NOTICES && noticed.insert(topic.to_owned()) {
            drop(noticed);
            self.emit(event);
        }
    }

    pub(crate) fn now(&self) -> Duration {
        self.shared.clock.now()
    }

    pub(crate) fn random<const N: usize>(&self) -> Result<[u8; N], Box<Failure>> {
        let mut bytes = [0; N];
        self.shared.entropy.fill(&mut bytes).map_err(|error| {
            Failure::new(ErrorKind::InvalidInput, format!("the system gave no randomness: {error}"))
        })?;
        Ok(bytes)
    }

    pub(crate) fn mint(&self) -> Result<String, Box<Failure>> {
        self.random().map(uuid)
    }

    /// A key that the operation has room for.
    pub(crate) fn mint_key(&self, operation: &Operation) -> Result<String, Box<Failure>> {
        const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        match operation.idempotency.as_ref().and_then(|keys| keys.max_length) {
            None | Some(Idempotency::USUAL_LENGTH..) => self.mint(),
            Some(32..) => Ok(self.mint()?.replace('-', "")),
            Some(_) => {
                let number = u128::from_le_bytes(self.random()?);
                let digit = |place| DIGITS[(number / 62_u128.pow(place) % 62) as usize] as char;
                Ok((0..Idempotency::SHORTEST).map(digit).collect())
            }
        }
    }

    /// Uniform in `0..1`, for jitter.
    pub(crate) fn chance(&self) -> f64 {
        self.random().map_or(0.5, |bytes| f64::from(u32::from_le_bytes(bytes)) / 2f64.powi(32))
    }
}

/// A version 4 UUID, which keeps 122 of the bits.
pub(crate) fn uuid(random: [u8; 16]) -> String {
    let uuid = uuid::Builder::from_random_bytes(random).into_uuid();
    uuid.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()).to_owned()
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("base_url", &self.shared.base_url)
            .field("region", &self.region())
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
