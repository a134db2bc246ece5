//! Fixes a call before its first attempt: key, bytes, deadline, route and credentials.

use std::sync::Arc;
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderMap, Method};
use surefoot_rules::{DeclaredKey, Doubt, KeyRequest, Keying, Ledger};

use super::{Call, Role, Setup, outcome};
use crate::contract::{BodyEncoding, Idempotency, KeyPlacement, Operation, RetryClass};
use crate::state::auth::{Grants, is_secret_header, sensitive_values};
use crate::state::region::Route;
use crate::util::sync::lock;
use crate::values::intent::{Key, Message};
use crate::wire::encode::{self, header_name, header_value};
use crate::{Client, Error, ErrorKind, Failure, Intent, Invalid, Request, Url};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(60);
/// A file of this size counts as a transfer even when it is in memory.
const LARGE_FILE: u64 = 1 << 20;

impl Call {
    pub(crate) fn new(mut request: Request) -> Result<Self, Error> {
        let started = request.client.now();
        let assembled = fix(&mut request).and_then(|(key, message)| {
            let (client, operation) = (request.client.clone(), request.operation.clone());
            let role = request.role.clone();
            Ok(Self::assemble(client, operation, Arc::new(message), key, role, started)?)
        });
        let mut call = match assembled {
            Ok(call) => call,
            Err(failure) => return Err(outcome::refuse(request, failure)),
        };
        call.has_template = !request.undocumented && request.url.is_none();
        Ok(call)
    }

    pub(crate) fn resuming(client: Client, intent: &Intent) -> Result<Self, Error> {
        let started = client.now();
        let data = &intent.0;
        let assembled = message_to_resend(&client, intent).and_then(|message| {
            let (operation, key) = (data.operation.clone(), data.key.clone());
            Self::assemble(client, operation, message, key, Role::default(), started)
        });
        let mut call = assembled.map_err(|invalid| {
            let failure = not_resumed(invalid);
            Error::not_resumed(intent, failure.kind, failure.message)
        })?;
        call.doubt(Doubt::EarlierCall);
        call.first_sent = data.first_sent;
        call.resumed = Some(intent.clone());
        Ok(call)
    }

    fn assemble(
        client: Client,
        operation: Arc<Operation>,
        message: Arc<Message>,
        key: Option<Key>,
        role: Role,
        started: Duration,
    ) -> Result<Self, Invalid> {
        let method = Method::from_bytes(operation.method.as_bytes()).map_err(|_| {
            Invalid(format!("`{}` is not an HTTP method", operation.method.escape_debug()))
        })?;
        let payload = &message.payload;
        let is_file = operation.body.as_ref().is_none_or(|body| {
            matches!(body.encoding, BodyEncoding::Raw | BodyEncoding::Multipart)
        });
        let sends_file = payload.as_bytes().is_none()
            || (is_file && payload.len().is_some_and(|length| length >= LARGE_FILE));
        let default = (!sends_file && !role.streams).then_some(DEFAULT_DEADLINE);
        let allowed = client.options.deadline.or(operation.deadline.map(|d| d.0)).or(default);
        let mut call = Self {
            uploads: sends_file
                || (client.options.on_progress.is_some() && payload.len() != Some(0)),
            deadline: allowed.map(|allowed| started.saturating_add(allowed)),
            first_sent: client.shared.clock.wall(),
            ledger: Ledger::new(outcome::situation(&client, &operation, key.as_ref())),
            client,
            operation,
            method,
            message,
            key,
            role,
            attempts: Default::default(),
            requests: 0,
            has_template: false,
            remedies: Default::default(),
            asked_until: None,
            unrecorded: Vec::new(),
            resumed: None,
            entry: None,
            journal_was_read: false,
            undelivered: None,
            tally: None,
            item_keys: Vec::new(),
        };
        call.open_tally()?;
        Ok(call)
    }

    pub(super) async fn set_up(&mut self) -> Result<Setup, Box<Failure>> {
        self.seal_body().await?;
        let route = self.find_route().await?;
        if self.role.bound.as_ref().is_some_and(|place| !place.is_same(&route.place)) {
            let message = "this cursor or handle belongs to another region or API; use it with \
                           the client that it came from, or start again";
            return Err(Failure::new(ErrorKind::ForeignRegion, message));
        }
        let url = self.locate(&route)?;
        if self.message.headers.contains_key(AUTHORIZATION)
            || self.client.secret_default_headers().next().is_some()
        {
            self.client.require_privacy(&url)?;
        }
        let given = self.client.options.state_token.as_deref();
        let read = Some(&url).filter(|_| !self.operation.kind.writes());
        let presented = match self.role.bootstrap {
            true => None,
            false => Some(lock(&self.client.session).present(&route.place, read, given)?),
        };
        let (headers, trace) = self.shared_headers(presented.as_ref(), &url)?;
        let grants = Arc::new(self.obtain_grants(&url).await?);
        let (principal, key_owner) = (grants.principal.clone(), grants.key_owner.clone());
        let granted_at = self.client.now();
        let setup = Setup {
            route,
            url,
            headers,
            presented,
            trace,
            principal,
            key_owner,
            grants,
            granted_at,
        };
        if self.operation.kind.writes() {
            self.open_entry(&setup).await?;
            #[cfg(target_family = "wasm")]
            self.entry
                .iter()
                .for_each(|entry| crate::host::platform::writes::announce(&entry.intent));
        }
        Ok(setup)
    }

    /// Hashes what is not in memory. What a resumed write has hashed already must not have changed.
    async fn seal_body(&mut self) -> Result<(), Box<Failure>> {
        if self.message.payload.as_bytes().is_some() {
            return Ok(());
        }
        let payload = &mut Arc::make_mut(&mut self.message).payload;
        let sealing = async {
            payload.verify().await.map_err(not_resumed)?;
            payload.seal().await.map_err(Box::<Failure>::from)
        };
        let sealed = self.client.within(self.deadline, sealing).await;
        sealed.map_err(|interrupt| interrupt.failure("reading the body"))?
    }

    pub(super) async fn obtain_grants(&self, url: &Url) -> Result<Grants, Box<Failure>> {
        let grants =
            Grants::obtain(&self.client, &self.operation, self.role.credential.as_ref(), url);
        let grants = self.client.within(Some(self.limit()), grants).await;
        grants.map_err(|interrupt| interrupt.failure("getting a credential"))?
    }

    async fn find_route(&self) -> Result<Arc<Route>, Box<Failure>> {
        let base = &self.client.shared.base_url;
        if self.role.bootstrap {
            return Ok(Route::new(base, base.clone(), None));
        }
        // A write is resolved where it was sent, even if discovery has moved on since.
        if let Some(route) = self.resumed.as_ref().and_then(|_| self.client.regional.known_route())
        {
            return Ok(route);
        }
        let route = self.client.within(Some(self.limit()), self.client.route()).await;
        route.map_err(|interrupt| interrupt.failure("discovering the region"))?
    }

    fn locate(&self, route: &Route) -> Result<Url, Box<Failure>> {
        let shared = &self.client.shared;
        let declared = self.operation.server.as_ref().filter(|_| !shared.base_url_given);
        let declared = declared.map(|server| shared.base_url.join(server)).transpose()?;
        let root = declared.as_ref().unwrap_or(&route.endpoint);

        let target = &self.message.target;
        if !target.starts_with("https://") && !target.starts_with("http://") {
            return Ok(root.append(target)?);
        }
        let url = Url::parse(target)?;
        if self.role.bootstrap || [root, &route.endpoint].iter().any(|r| r.origin() == url.origin())
        {
            return Ok(url);
        }
        let (there, here) = (url.origin(), root.origin());
        let message = format!("the URL leads to {there}, and credentials go only to {here}");
        Err(Failure::new(ErrorKind::Protocol, message))
    }
}

fn fix(request: &mut Request) -> Result<(Option<Key>, Message), Box<Failure>> {
    if let Some(mistake) = request.mistake.take() {
        return Err(mistake.into());
    }
    settle_class(request);
    let Request { client, operation, arguments, body, .. } = &*request;
    let key = match given_key(request) {
        Some(key) if key.text.trim().is_empty() => {
            return Err(
                Invalid("the idempotency key is empty; give one, or leave it out".into()).into()
            );
        }
        Some(key) => Some(key),
        None if operation.idempotency.is_none() && operation.batch.is_none() => None,
        None => Some(Key { text: client.mint_key(operation)?.into(), from_caller: false }),
    };

    let encoded = encode::request(operation, arguments, body, key.as_ref().map(|key| &*key.text))?;
    let (mut headers, payload) = (encoded.headers, encoded.payload);
    add_default_headers(client, operation, &mut headers)?;
    let target = request.url.as_ref().map_or(encoded.target, |url| url.as_str().to_owned());
    let secrets = sensitive_values(operation, arguments, body);
    Ok((key, Message { target, headers, withheld: Vec::new(), payload, secrets }))
}

/// The key that the request comes with, as an option or among its arguments.
pub(super) fn given_key(request: &Request) -> Option<Key> {
    let Request { operation, arguments, body, .. } = request;
    let text = request.key.clone().or_else(|| encode::given_key(operation, arguments, body))?;
    Some(Key { text: text.into(), from_caller: !request.role.key_is_new })
}

/// Gives the operation the class and key placement that the contract or the caller asks for.
pub(super) fn settle_class(request: &mut Request) {
    let wanted = request.key.is_some() || request.class == Some(RetryClass::Keyed);
    let by_contract = request.undocumented && request.operation.kind.writes();
    if request.operation.idempotency.is_none()
        && request.operation.batch.is_none()
        && (wanted || by_contract)
    {
        let operation = Arc::make_mut(&mut request.operation);
        operation.idempotency = request.client.contract().default_idempotency();
        let declared = match operation.idempotency.as_ref().map(Idempotency::placement) {
            None => DeclaredKey::Nowhere,
            Some(KeyPlacement::Header(_)) => DeclaredKey::Header,
            Some(KeyPlacement::Body(_)) => {
                let given = encode::given_key(operation, &request.arguments, &request.body);
                DeclaredKey::Body { is_filled: given.is_some() }
            }
        };
        match (KeyRequest { wanted, by_contract, declared }).keying() {
            Keying::Honoured => operation.retry = RetryClass::Keyed,
            Keying::DeclaredHeader => {}
            Keying::UsualHeader => operation.idempotency = Some(Idempotency::default()),
            Keying::Unkeyed => operation.idempotency = None,
        }
    }
    if let Some(class) = request.class {
        Arc::make_mut(&mut request.operation).retry = class;
    }
}

/// Default headers belong to the intent, since one such as an account id can change its meaning.
fn add_default_headers(
    client: &Client,
    operation: &Operation,
    headers: &mut HeaderMap,
) -> Result<(), Invalid> {
    let key_header = match operation.idempotency.as_ref().map(Idempotency::placement) {
        Some(KeyPlacement::Header(name)) => name,
        _ => "",
    };
    encode::check_header_count(headers.len() + client.options.headers.len())?;
    for (name, text) in &client.options.headers {
        if name.eq_ignore_ascii_case(key_header) {
            return Err(Invalid(format!(
                "`{name}` as a default header would give every write one key; give the call an \
                 `idempotency_key` instead"
            )));
        }
        headers.entry(header_name(name)?).or_insert(header_value(name, text)?);
    }
    for (name, value) in headers.iter_mut() {
        if !name.as_str().eq_ignore_ascii_case(key_header) && is_secret_header(name) {
            value.set_sensitive(true);
        }
    }
    Ok(())
}

fn not_resumed(Invalid(why): Invalid) -> Box<Failure> {
    Failure::new(ErrorKind::ResendRefused, format!("not resumed: {why}"))
}

/// The intent's own message, unless sending that again is unsafe or impossible.
fn message_to_resend(client: &Client, intent: &Intent) -> Result<Arc<Message>, Invalid> {
    let refuse = |why: &str| Err(Invalid(why.to_owned()));
    if intent.retry_class() == RetryClass::Unprotected {
        return refuse(
            "the write has no key, so ask the server whether it happened, then dismiss it",
        );
    }
    let Some(mut message) = intent.0.message.clone() else {
        return refuse("its URL and body were not kept; make the call again with its key");
    };
    if !message.payload.is_replayable() {
        return refuse("its body could be read only once; make the call again with its key");
    }
    let shared = &client.shared;
    let server = intent.0.operation.server.as_ref().filter(|_| !shared.base_url_given);
    if server.is_some_and(|server| !shared.api.servers.contains(server)) {
        return refuse("it names a server that the API's document does not");
    }

    for name in message.withheld.clone() {
        let given =
            client.options.headers.iter().find(|(given, _)| given.eq_ignore_ascii_case(&name));
        let Some((_, text)) = given else {
            return refuse(&format!("its `{name}` header was not stored; set it on the client"));
        };
        let mut value = header_value(&name, text)?;
        value.set_sensitive(true);
        let message = Arc::make_mut(&mut message);
        message.headers.insert(header_name(&name)?, value);
        message.withheld.clear();
    }
    Ok(message)
}
