//! One run of an audit: what probes call, and what they have learnt.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use surefoot::contract::{self, Contract, EnvelopeField, Idempotency, Profile, RetryClass};
use surefoot::log::Level;
use surefoot::{Cancel, Client, Identity, Options, Request, RetryPolicy};
use surefoot_generator::model::OperationId;
use tokio::time::Instant;

use crate::arguments::{Arguments, Object};
use crate::check::Check;
use crate::exchange::{Caller, Shared};
use crate::findings::{Checked, Findings, Judgement, Unchecked, unchecked};
use crate::gate::{Gate, LONGEST_HOLD, Manner, Pass, Purpose};
use crate::identity::Ids;
use crate::ledger::Listener;
use crate::operation::Operation;
use crate::plan::Plan;
use crate::{Invalid, Progress, Report, observers, random};

/// How often a request is sent if it is throttled.
const MAX_ATTEMPTS: u32 = 3;

pub struct Session<'a> {
    pub plan: &'a Plan,
    pub gate: Arc<Gate>,
    listener: Listener,
    findings: RefCell<Findings>,
    /// Objects that the audit made or saw listed, whose ids other reads can take.
    pub known: RefCell<Vec<Object>>,
    /// The writes that have been seen to make a new object for each new key.
    pub makers: RefCell<BTreeSet<OperationId>>,
    /// The region that every reply should name.
    pub region: RefCell<Option<String>>,
    /// Where discovery says that the API is, if that is not the base URL.
    pub endpoint: RefCell<Option<String>>,
    /// The latest write's state token.
    state_token: RefCell<Option<String>>,
    /// Some operation has been answered with a success.
    has_succeeded: Cell<bool>,
}

/// A request to make.
#[derive(Clone)]
pub struct Call<'a> {
    operation: Operation<'a>,
    arguments: Arguments,
    keys: Option<Idempotency>,
    purpose: Purpose,
    options: Options,
}

impl<'a> Call<'a> {
    /// A write that takes a key gets a new one.
    pub fn new(operation: Operation<'a>, arguments: Arguments) -> Self {
        let purpose = Purpose { operation: Some(operation.id), ..Purpose::default() };
        let call = Self { operation, arguments, keys: None, purpose, options: Options::new() };
        match &operation.descriptor().idempotency {
            Some(keys) if operation.writes() => call.keyed_by(keys),
            _ => call,
        }
    }

    /// With a new key in this place, whether the document declares it or not.
    #[must_use]
    pub fn keyed_by(mut self, keys: &Idempotency) -> Self {
        (self.purpose.key, self.keys) = (Some(random::key(keys.max_length)), Some(keys.clone()));
        self
    }

    #[must_use]
    pub fn with_new_key(self) -> Self {
        self.keys.clone().iter().fold(self, Self::keyed_by)
    }

    #[must_use]
    pub fn with_arguments(self, arguments: Arguments) -> Self {
        Self { arguments, ..self }
    }

    #[must_use]
    pub fn by(mut self, caller: Caller) -> Self {
        self.purpose.caller = caller;
        self
    }

    #[must_use]
    pub fn in_manner(mut self, manner: Manner) -> Self {
        self.purpose.manner = manner;
        self
    }

    #[must_use]
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    #[must_use]
    pub fn provoking(mut self, failure: &str) -> Self {
        self.purpose.is_provoked = true;
        self.with_options(Options::new().provoke(failure))
    }

    /// For a flow of the core that begins at one operation and sends to another.
    #[must_use]
    pub fn sending_to(mut self, operation: Operation<'_>) -> Self {
        self.purpose = Purpose { operation: Some(operation.id), ..Purpose::default() };
        self
    }

    pub fn arguments(&self) -> &Arguments {
        &self.arguments
    }

    pub fn key(&self) -> &str {
        self.purpose.key.as_deref().unwrap_or_default()
    }
}

impl<'a> Session<'a> {
    pub fn open(plan: &'a Arc<Plan>, cancel: Cancel, listener: Listener) -> Result<Self, Invalid> {
        let session = Self {
            gate: Arc::new(Gate::new(plan.clone(), cancel, listener.clone())?),
            plan,
            listener,
            findings: RefCell::default(),
            known: RefCell::default(),
            makers: RefCell::default(),
            region: RefCell::default(),
            endpoint: RefCell::default(),
            state_token: RefCell::default(),
            has_succeeded: Cell::default(),
        };
        let given = &plan.settings.credentials;
        let is_exposed = !(plan.base_url.is_https() || plan.base_url.is_loopback());
        let tokens = [&given.token, &given.second_token, &given.other_token];
        let has_secrets = tokens.iter().any(|token| token.is_some()) || !given.headers.is_empty();
        if is_exposed && has_secrets && !plan.settings.allow_plain_http {
            let remedy = "use HTTPS, or give `--allow-plain-http`";
            return Err(Invalid(format!("credentials are not sent over plain HTTP; {remedy}")));
        }
        for caller in [Caller::First, Caller::Second, Caller::Other] {
            let client = session.client(Purpose { caller, ..Purpose::default() });
            client.map_err(|error| Invalid(plan.secrets.text(error.reason)))?;
        }
        Ok(session)
    }

    pub fn contract(&self) -> &'a Contract {
        &self.plan.spec.model.api.contract
    }

    /// Whether the document promises the whole contract.
    pub fn is_standard(&self) -> bool {
        self.contract().profile == Profile::Standard
    }

    /// A client for one call. It has no memory of other calls, never retries, and reaches the
    /// network only through the gate.
    pub fn client(&self, purpose: Purpose) -> Checked<(Client, Pass)> {
        let settings = &self.plan.settings;
        let given = &settings.credentials;
        let (token, headers) = match purpose.caller {
            Caller::First => (&given.token, &given.headers[..]),
            Caller::Second => (&given.second_token, &given.headers[..]),
            Caller::Other => (&given.other_token, &given.headers[..]),
            Caller::Anonymous => (&None, &[][..]),
        };
        let mut api = self.plan.spec.model.api.clone();
        api.contract.discovery = None;
        let pass = Pass::new(&self.gate, purpose);
        let mut builder = Client::builder(api)
            .variables(None, None)
            .base_url(&settings.base_url)
            .identity(Identity::new("surefoot-audit", env!("CARGO_PKG_VERSION")))
            .transport(pass.clone())
            .retry(RetryPolicy::never())
            .pacing(false)
            // In place of `SUREFOOT_LOG`'s lines, which repeat what a server says as its request id.
            .logger(Level::Info, |_, _| {})
            // The gate keeps the real deadline, which does not count the wait for a turn.
            .deadline(settings.limits.deadline + LONGEST_HOLD + self.gate.interval() * 5)
            .allow_plain_http(settings.allow_plain_http);
        for (name, value) in headers {
            builder = builder.header(name, value);
        }
        let client = token.iter().fold(builder, |builder, token| builder.token(token)).build();
        Ok((client.map_err(|error| error.message.clone())?, pass))
    }

    /// The core's request for a call, for probes that drive one of its flows.
    pub fn request(&self, call: &Call<'_>) -> Checked<(Request, Pass)> {
        self.gate.check_open()?;
        let mut descriptor =
            contract::Operation { batch: None, ..call.operation.descriptor().clone() };
        if let Some(keys) = &call.keys {
            (descriptor.idempotency, descriptor.retry) = (Some(keys.clone()), RetryClass::Keyed);
        }
        let (client, pass) = self.client(call.purpose.clone())?;
        let mut request = call.arguments.onto(call.operation, client.call(Arc::new(descriptor)));
        if let Some(key) = &call.purpose.key {
            request = request.idempotency_key(key);
        }
        // So that a read finds what the audit has made.
        let is_own_read = !call.operation.writes() && call.purpose.caller == Caller::First;
        if let Some(token) = self.state_token.borrow().as_ref().filter(|_| is_own_read) {
            request = request.options(Options::new().state_token(token));
        }
        Ok((request.options(call.options.clone()), pass))
    }

    /// Sends a request once. There may be no reply.
    pub async fn attempt(&self, call: &Call<'_>) -> Checked<Shared> {
        let (request, pass) = self.request(call)?;
        let error = match call.purpose.manner {
            Manner::Streaming => request.download().await.err(),
            _ => request.send().await.err(),
        };
        self.latest(&pass, error.as_ref())
    }

    /// The last exchange of a call, or else why there was none.
    pub fn latest(&self, pass: &Pass, error: Option<&surefoot::Error>) -> Checked<Shared> {
        self.observe();
        let latest = pass.take().pop();
        if let Some(refusal) = pass.refusal() {
            return Err(unchecked(refusal, &latest));
        }
        let why = error.map_or("", |error| &error.message);
        latest.ok_or_else(|| format!("The request could not be made: {why}.").into())
    }

    /// Sends a request, and gives its reply, whatever the status.
    pub async fn send(&self, call: &Call<'_>) -> Checked<Shared> {
        let may_wait = !call.purpose.is_provoked && call.purpose.manner != Manner::Together;
        let mut exchange = self.attempt(call).await?;
        for _ in 1..MAX_ATTEMPTS {
            if exchange.status == 429 && may_wait {
                exchange = self.attempt(call).await?;
            }
        }
        match &exchange.failure {
            Some(failure) => Err(unchecked(format!("The request failed: {failure}."), [&exchange])),
            None => Ok(exchange),
        }
    }

    /// Sends a request that must succeed for the probe to go on.
    pub async fn succeed(&self, call: &Call<'_>) -> Checked<Shared> {
        let exchange = self.send(call).await?;
        if exchange.succeeded() { Ok(exchange) } else { Err(self.refused(&exchange)) }
    }

    /// Says that a reply was not the one that the probe needs.
    pub fn refused(&self, exchange: &Shared) -> Unchecked {
        let advice = match exchange.status {
            0 => return unchecked("No reply came.", [exchange]),
            300..400 => " The audit follows no redirect.",
            400 | 422 => " If the arguments are at fault, give valid ones with `--inputs`.",
            401 | 403 => " Give a credential that may call it.",
            _ => "",
        };
        unchecked(format!("The server answered {}.{advice}", self.answer(exchange)), [exchange])
    }

    /// A reply's status, with its error code.
    pub fn answer(&self, exchange: &Shared) -> String {
        match exchange.code(self.contract()).filter(|code| code.len() <= 80) {
            Some(code) => format!("{} `{code}`", exchange.status),
            None => exchange.status.to_string(),
        }
    }

    pub fn ids(&self, operation: Operation<'_>, exchange: &Shared) -> Ids {
        Ids::of_reply(exchange, self.plan.input(operation).id.as_ref())
    }

    pub fn state_token_of<'e>(&self, exchange: &'e Shared) -> Option<&'e str> {
        exchange.header(self.contract().header(EnvelopeField::StateToken)?)
    }

    pub async fn sleep(&self, time: Duration) -> Checked<()> {
        Ok(self.gate.sleep_until(Instant::now() + time).await?)
    }

    pub fn wants(&self, check: Check) -> bool {
        !self.plan.settings.skip.iter().any(|name| name == check.name)
    }

    /// Runs a probe and files its verdict, unless the user has left the check out.
    pub async fn check(
        &self,
        operation: impl Into<Option<Operation<'_>>>,
        check: Check,
        probe: impl Future<Output = Checked>,
    ) {
        if self.wants(check) {
            self.record(operation, check, probe.await);
        }
    }

    /// Files a verdict. With no operation, it is about the whole API.
    pub fn record<'o>(
        &self,
        operation: impl Into<Option<Operation<'o>>>,
        check: Check,
        judged: Checked,
    ) {
        if self.wants(check) {
            let (id, judged) =
                (operation.into().map(|one| one.id), judged.unwrap_or_else(Judgement::from));
            self.findings.borrow_mut().add(self.plan, id, check, judged);
        }
    }

    fn observe(&self) {
        for exchange in self.gate.take_unobserved() {
            let Some(operation) = exchange.operation.map(|id| self.plan.operation(id)) else {
                continue;
            };
            if exchange.succeeded() {
                self.has_succeeded.set(true);
                let token =
                    self.state_token_of(&exchange).filter(|_| exchange.caller == Caller::First);
                if let Some(token) = token.filter(|_| operation.writes()) {
                    self.state_token.replace(Some(token.to_owned()));
                }
            }
            observers::observe(self, operation, &exchange);
        }
    }

    pub fn announce(&self, operation: Operation<'_>, done: usize) {
        let total = self.plan.writes.len() + self.plan.reads.len();
        (self.listener)(Progress::Operation { name: operation.name(), done, total });
    }

    pub fn report(self) -> Report {
        self.observe();
        let (requests, writes) = self.gate.counts();
        let vacuous = (!self.has_succeeded.get()).then(|| match self.endpoint.take() {
            Some(endpoint) => format!(
                "No operation succeeded. Discovery says that the API is at {endpoint}, and the \
                 audit goes only to the base URL, so give that as `--base-url`."
            ),
            None => "No operation succeeded. Check the base URL, the credential and the arguments."
                .to_owned(),
        });
        let clean = |text: String| self.plan.secrets.text(text);
        Report {
            base_url: clean(self.plan.base_url.without_query().to_owned()),
            incomplete: self.gate.shortfall().or(vacuous).map(clean),
            requests,
            writes,
            made: self.gate.ledger.made(),
            findings: self.findings.into_inner().into_vec(),
            caveat: Report::CAVEAT,
        }
    }
}
