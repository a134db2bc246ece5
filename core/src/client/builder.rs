//! Sets up a client.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Client;
use crate::contract::Api;
#[cfg(feature = "native")]
use crate::host::native::{NativeTransport, NetworkSettings, TokioClock};
use crate::host::platform::{Clock, Entropy, MaybeSend, MaybeSync, SystemEntropy};
use crate::host::transport::Transport;
use crate::observe::log::{self, Level};
use crate::observe::observers::Observers;
use crate::state::auth::Credentials;
use crate::state::context::Context;
use crate::state::journal::{Journal, MemoryJournal};
use crate::state::region::RegionState;
use crate::state::session::Session;
use crate::state::shared::Shared;
use crate::testing::Mock;
use crate::wire::envelope::{Envelope, Identity};
use crate::{BudgetPolicy, Credential, Error, Event, Invalid, Options, RetryPolicy, Url};

type Host = (Arc<dyn Transport>, Arc<dyn Clock>);

/// Sets up a [`Client`]. Nothing touches the network until the first call.
///
/// A generated SDK builds its own client, `C`.
#[must_use]
pub struct ClientBuilder<C = Client> {
    product: PhantomData<fn() -> C>,
    /// Why it cannot be built, if that is known from the start.
    invalid: Option<Invalid>,
    api: Api,
    base_url: Option<String>,
    region: Option<String>,
    identity: Identity,
    credentials: Credentials,
    allow_plain_http: bool,
    options: Options,
    budget: BudgetPolicy,
    paces: bool,
    contains_panics: bool,
    observers: Observers,
    has_logger: bool,
    logs_urls_and_bodies: Option<bool>,
    journal: Option<Arc<dyn Journal>>,
    transport: Option<Arc<dyn Transport>>,
    clock: Option<Arc<dyn Clock>>,
    entropy: Arc<dyn Entropy>,
    #[cfg(feature = "native")]
    network: NetworkSettings,
}

impl<C: From<Client>> ClientBuilder<C> {
    /// As [`Client::builder`], for an SDK that wraps the client in a type of its own.
    pub fn new(api: Api) -> Self {
        Self {
            product: PhantomData,
            invalid: None,
            api,
            base_url: None,
            region: None,
            identity: Identity::default(),
            credentials: Credentials::default(),
            allow_plain_http: false,
            options: Options::default(),
            budget: BudgetPolicy::default(),
            paces: true,
            contains_panics: false,
            observers: Observers::default(),
            has_logger: false,
            logs_urls_and_bodies: None,
            journal: None,
            transport: None,
            clock: None,
            entropy: Arc::new(SystemEntropy),
            #[cfg(feature = "native")]
            network: NetworkSettings::default(),
        }
    }

    /// Where calls go, in place of every server that the document names. Its path is kept.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = Some(url.into());
        self
    }

    /// For SDKs: takes a token and a base URL from the environment variables with these names,
    /// and the client's parameters from theirs. Space around a value is dropped, and a blank one counts as unset.
    #[doc(hidden)]
    pub fn variables(mut self, credential: Option<&str>, base_url: Option<&str>) -> Self {
        let read = |name: Option<&str>| {
            Some(std::env::var(name?).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
        };
        self.base_url = read(base_url).or(self.base_url);
        for parameter in &mut self.api.parameters {
            parameter.default = read(parameter.variable.as_deref()).or(parameter.default.take());
        }
        read(credential).into_iter().fold(self, Self::token)
    }

    /// The region to use among those that discovery offers, in place of its first choice.
    pub fn region(mut self, region: impl Into<String>) -> Self {
        self.region = Some(region.into());
        self
    }

    /// A bearer token or an API key, sent as the document says.
    #[doc(alias = "api_key")]
    pub fn token(self, token: impl Into<String>) -> Self {
        self.credential(Credential::token(token))
    }

    /// The credential for any security scheme that has none of its own.
    pub fn credential(mut self, credential: impl Into<Credential>) -> Self {
        self.credentials.default = Some(credential.into());
        self
    }

    /// The credential for one of the document's security schemes.
    pub fn credential_for(
        mut self,
        scheme: impl Into<String>,
        credential: impl Into<Credential>,
    ) -> Self {
        self.credentials.set_for_scheme(scheme.into(), credential.into());
        self
    }

    /// A name for who is calling. A write is resumed only by the principal that began it, which
    /// by default is told from the credential. Name it if opaque tokens change between runs.
    pub fn principal(mut self, name: impl Into<String>) -> Self {
        self.credentials.principal = Some(name.into().into());
        self
    }

    /// Lets credentials travel over plain HTTP to hosts other than this one.
    pub fn allow_plain_http(mut self, allow: bool) -> Self {
        self.allow_plain_http = allow;
        self
    }

    /// Settings for every call.
    pub fn options(mut self, options: Options) -> Self {
        self.options = options.over(&self.options);
        self
    }

    /// See [`Options::deadline`].
    #[doc(alias = "timeout")]
    pub fn deadline(self, deadline: Duration) -> Self {
        self.options(Options::new().deadline(deadline))
    }

    /// See [`Options::retry`].
    #[doc(alias = "max_retries")]
    pub fn retry(self, policy: RetryPolicy) -> Self {
        self.options(Options::new().retry(policy))
    }

    /// See [`Options::tenant`].
    pub fn tenant(self, tenant: impl Into<String>) -> Self {
        self.options(Options::new().tenant(tenant))
    }

    /// A header for every request.
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options(Options::new().header(name, value))
    }

    /// See [`Options::parameter`].
    pub fn parameter(self, name: impl Into<String>, value: impl fmt::Display) -> Self {
        self.options(Options::new().parameter(name, value))
    }

    /// Limits the retries of all the client's calls together.
    pub fn budget(mut self, budget: BudgetPolicy) -> Self {
        self.budget = budget;
        self
    }

    /// Whether to queue attempts when the server signals a limit, as is the default.
    pub fn pacing(mut self, paces: bool) -> Self {
        self.paces = paces;
        self
    }

    /// Adds a listener. It runs within calls, so it should return quickly.
    pub fn on_event(mut self, listener: impl Fn(&Event) + MaybeSend + MaybeSync + 'static) -> Self {
        self.observers.add(listener);
        self
    }

    /// Gives the log's lines at `level` and above to `write`, in place of what `SUREFOOT_LOG` would
    /// print.
    pub fn logger(
        mut self,
        level: Level,
        write: impl Fn(Level, &str) + MaybeSend + MaybeSync + 'static,
    ) -> Self {
        self.has_logger = true;
        self.observers.add_logger(level, write);
        self
    }

    /// Adds real URLs and bodies to the lines of level `trace`, without credentials and sensitive
    /// fields. What is left may be personal data. The default is the variable
    /// `SUREFOOT_LOG_URLS_AND_BODIES`.
    pub fn log_urls_and_bodies(mut self, reveals: bool) -> Self {
        self.logs_urls_and_bodies = Some(reveals);
        self
    }

    /// Stores each write before it is sent, so that it can be resolved after a crash.
    pub fn journal(mut self, journal: impl Journal) -> Self {
        self.journal = Some(Arc::new(journal));
        self
    }

    /// How the SDK names itself in `User-Agent` and the envelope.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.identity = identity;
        self
    }

    /// Proxies, certificates and the connect timeout of the built-in transport.
    #[cfg(feature = "native")]
    pub fn network(mut self, settings: NetworkSettings) -> Self {
        self.network = settings;
        self
    }

    /// Replaces the built-in transport.
    pub fn transport(mut self, transport: impl Transport) -> Self {
        self.transport = Some(Arc::new(transport));
        self
    }

    /// Answers every request from a script. There is no discovery and no backoff, and paths are
    /// as the document has them.
    pub fn mock(mut self, mock: &Mock) -> Self {
        self.api.contract.discovery = None;
        let at_once = RetryPolicy { base: Duration::ZERO, ..self.options.retry_policy() };
        self.base_url("https://mock.invalid").retry(at_once).transport(mock.clone())
    }

    /// Replaces the built-in clock, as for a test in virtual time.
    pub fn clock(mut self, clock: impl Clock) -> Self {
        self.clock = Some(Arc::new(clock));
        self
    }

    /// Replaces the operating system's randomness. Keys are only as unique as this is.
    pub fn entropy(mut self, entropy: impl Entropy) -> Self {
        self.entropy = Arc::new(entropy);
        self
    }

    /// Makes a panic within a call that call's error, with its outcome and intent. It is for
    /// bindings, whose languages cannot unwind Rust.
    pub fn contain_panics(mut self) -> Self {
        self.contains_panics = true;
        self
    }

    /// Makes [`build`](Self::build) fail with this message.
    pub fn refuse(mut self, message: String) -> Self {
        self.invalid = Some(Invalid(message));
        self
    }

    /// Fails if a setting is unusable, such as a missing base URL.
    pub fn build(self) -> Result<C, Error> {
        self.build_client().map(C::from)
    }

    fn build_client(mut self) -> Result<Client, Error> {
        if let Some(invalid) = self.invalid {
            return Err(invalid.into());
        }
        let base_url = self.parse_base_url()?;
        self.credentials.check(&self.api)?;
        if self.region.is_some() && self.api.contract.discovery.is_none() {
            let message = "the API declares no discovery; give the region's `base_url` instead";
            return Err(Invalid(message.into()).into());
        }
        let (transport, clock) = self.host()?;
        let mut observers = self.observers;
        if let Some(level) = Level::from_environment().filter(|_| !self.has_logger) {
            observers.add_logger(level, log::printer(clock.clone()));
        }
        observers.reveals_urls_and_bodies =
            self.logs_urls_and_bodies.unwrap_or_else(log::environment_reveals);
        let options = Arc::new(self.options);
        let region = RegionState::at_base(&base_url, &self.api.contract, self.budget);
        let session = Session::new(self.api.contract.state_tokens);
        let shared = Shared {
            envelope: Arc::new(Envelope::new(&self.api.contract, &self.identity)?),
            api: self.api,
            base_url,
            base_url_given: self.base_url.is_some(),
            wanted_region: self.region,
            allow_plain_http: self.allow_plain_http,
            paces: self.paces,
            contains_panics: self.contains_panics,
            options: options.clone(),
            transport,
            clock,
            entropy: self.entropy,
            journal: self
                .journal
                .unwrap_or_else(|| Arc::new(MemoryJournal::new(observers.clone()))),
            observers,
            reported_topics: Mutex::default(),
        };
        Ok(Client(Context {
            shared: Arc::new(shared),
            credentials: Arc::new(Mutex::new(Arc::new(self.credentials))),
            region: Arc::new(region),
            session: Arc::new(Mutex::new(session)),
            options,
        }))
    }

    fn parse_base_url(&self) -> Result<Url, Invalid> {
        let declared = self.api.base_url.as_deref().filter(|url| url.contains("://"));
        let text = self.base_url.as_deref().or(declared).ok_or_else(|| {
            Invalid("the API's document names no server; give the client a `base_url`".into())
        })?;
        Url::parse(text).map_err(|Invalid(why)| Invalid(format!("the base URL is unusable: {why}")))
    }

    #[cfg(feature = "native")]
    fn host(&mut self) -> Result<Host, Invalid> {
        let transport = match self.transport.take() {
            Some(transport) => transport,
            None => Arc::new(NativeTransport::new(std::mem::take(&mut self.network))?),
        };
        Ok((transport, self.clock.take().unwrap_or_else(|| Arc::new(TokioClock::default()))))
    }

    #[cfg(not(feature = "native"))]
    fn host(&mut self) -> Result<Host, Invalid> {
        self.transport.take().zip(self.clock.take()).ok_or_else(|| {
            Invalid("without the `native` feature, give the client a transport and a clock".into())
        })
    }
}

impl<C> fmt::Debug for ClientBuilder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder").field("options", &self.options).finish_non_exhaustive()
    }
}
