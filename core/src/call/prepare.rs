//! Prepares a call for its first attempt: its deadline, route and credentials.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use http::header::AUTHORIZATION;
use surefoot_rules::{Doubt, Ledger};

use super::ledgers::Ledgers;
use super::message::{self, not_resumed};
use super::request::{Mode, Request};
use super::{Call, Setup, batch, bootstrap, refusal};
use crate::contract::{BodyEncoding, Operation};
use crate::state::auth::ResolvedAuth;
use crate::state::context::Context;
use crate::state::region::Route;
use crate::util::parts::{Part, Uploads};
use crate::util::sync::lock;
use crate::values::intent::{Key, Message};
use crate::{Error, ErrorKind, Failure, Intent, Invalid, Url};

pub(super) const DEFAULT_DEADLINE: Duration = Duration::from_secs(60);
/// A file of this size counts as a transfer even when it is in memory.
const LARGE_FILE: u64 = 1 << 20;

impl Call {
    pub(crate) fn new(mut request: Request) -> Result<Self, Error> {
        let started = request.context.now();
        #[cfg(target_family = "wasm")]
        let started = started
            .saturating_sub(request.mode.waited.take().map_or(Duration::ZERO, |it| it.take()));
        let assembled = message::encode_request(&mut request).and_then(|(key, message)| {
            let (context, operation) = (request.context.clone(), request.operation.clone());
            let mode = request.mode.clone();
            Ok(Self::assemble(context, operation, Arc::new(message), key, mode, started)?)
        });
        let mut call = match assembled {
            Ok(call) => call,
            Err(failure) => return Err(refusal::refuse(request, failure)),
        };
        call.has_template = !request.undocumented && request.url.is_none();
        Ok(call)
    }

    pub(crate) async fn resuming(context: Context, intent: &Intent) -> Result<Self, Error> {
        let started = context.now();
        let data = &intent.0;
        let base_url = context.base_url(&data.operation);
        let message = message::to_resend(&context, intent).map_err(not_resumed);
        #[cfg(target_family = "wasm")]
        let message = match message {
            Ok(message) => Self::load_to_resume(&context, intent).await.map(|()| message),
            refused => refused,
        };
        let assembled = message.and_then(|message| {
            let (operation, key) = (data.operation.clone(), data.key.clone());
            Self::assemble(context, operation, message, key, Mode::default(), started)
                .map_err(not_resumed)
        });
        let mut call = assembled.map_err(|failure| {
            let mut failure =
                Error::not_resumed(intent, failure.kind, failure.message).into_failure();
            failure.name_call(&data.operation, Some(base_url.as_base()));
            failure.in_doubt(intent.clone())
        })?;
        call.ledgers.doubt(Doubt::EarlierCall);
        call.first_sent = data.first_sent;
        call.resumed = Some(intent.clone());
        Ok(call)
    }

    fn assemble(
        context: Context,
        operation: Arc<Operation>,
        mut message: Arc<Message>,
        key: Option<Key>,
        mode: Mode,
        started: Duration,
    ) -> Result<Self, Invalid> {
        let method = Method::from_bytes(operation.method.as_bytes()).map_err(|_| {
            Invalid(format!("`{}` is not an HTTP method", operation.method.escape_default()))
        })?;
        let payload = &message.payload;
        let is_file = operation.body.as_ref().is_none_or(|body| {
            matches!(body.encoding, BodyEncoding::Raw | BodyEncoding::Multipart)
        });
        let sends_file = payload.as_bytes().is_none()
            || (is_file && payload.len().is_some_and(|length| length >= LARGE_FILE));
        let default = (!sends_file && !mode.streams).then_some(DEFAULT_DEADLINE);
        let allowed = context.options.deadline.or(operation.deadline.map(|d| d.0)).or(default);
        let uploads =
            sends_file || (context.options.on_progress.is_some() && payload.len() != Some(0));
        let situation = refusal::situation(&context, &operation, key.as_ref());
        let ledger = Ledger::new(situation);
        let batch = batch::open(&operation, &mut message, key.as_ref(), mode.streams, &ledger)?;
        Ok(Self {
            uploads,
            deadline: allowed.map(|allowed| started.saturating_add(allowed)),
            first_sent: context.shared.clock.wall(),
            ledgers: Ledgers::new(ledger, batch),
            context,
            operation,
            method,
            message,
            key,
            mode,
            retries: Default::default(),
            requests: 0,
            has_template: false,
            resumed: None,
            entry: None,
            journal_was_read: false,
            undelivered: None,
            item_keys: Vec::new(),
        })
    }

    pub(super) async fn set_up(&mut self) -> Result<Setup, Box<Failure>> {
        #[cfg(target_family = "wasm")]
        self.load_parts().await?;
        if self.message.payload.as_bytes().is_none() {
            Uploads::run_async(|| self.seal_body()).await?;
        }
        let route = self.find_route().await?;
        if self.mode.bound.as_ref().is_some_and(|place| !place.is_same(&route.place)) {
            let message = "this cursor or handle belongs to another region or API; use it with \
                           the client that it came from, or start again";
            return Err(Failure::new(ErrorKind::ForeignRegion, message));
        }
        let (base_url, url) = self.locate(&route)?;
        if self.message.headers.contains_key(AUTHORIZATION)
            || self.context.options.secret_headers().next().is_some()
        {
            self.context.shared.require_https(&url)?;
        }
        let given = self.context.options.state_token.as_deref();
        let read = Some(&url).filter(|_| !self.operation.kind.writes());
        let presented = match self.mode.bootstrap {
            true => None,
            false => Some(lock(&self.context.session).present(&route.place, read, given)?),
        };
        let (headers, trace) = self.shared_headers(presented.as_ref(), &url)?;
        let auth = Arc::new(self.resolve_auth(&url).await?);
        let (principal, key_owner) = (auth.principal.clone(), auth.key_owner.clone());
        let auth_resolved_at = self.context.now();
        let setup = Setup {
            route,
            base_url,
            url,
            headers,
            presented,
            trace,
            principal,
            key_owner,
            auth,
            auth_resolved_at,
        };
        if self.operation.kind.writes() {
            self.open_entry(&setup).await?;
            #[cfg(target_family = "wasm")]
            self.entry.iter().for_each(|entry| super::writes::announce(&entry.intent));
        }
        Ok(setup)
    }

    /// Hashes what is not in memory. What a resumed write has hashed already must not have changed.
    async fn seal_body(&mut self) -> Result<(), Box<Failure>> {
        let payload = &mut Arc::make_mut(&mut self.message).payload;
        let sealing = async {
            payload.verify().await.map_err(not_resumed)?;
            payload.seal().await.map_err(Box::<Failure>::from)
        };
        let sealed = self.context.within(self.deadline, sealing).await;
        sealed.map_err(|interrupt| interrupt.failure("reading the body"))?
    }

    pub(super) async fn resolve_auth(&self, url: &Url) -> Result<ResolvedAuth, Box<Failure>> {
        let (credentials, own) = (lock(&self.context.credentials).clone(), &self.mode.credential);
        let auth =
            ResolvedAuth::obtain(&self.context, &credentials, &self.operation, own.as_ref(), url);
        let auth = self.context.within(Some(self.limit()), auth).await;
        auth.map_err(|interrupt| interrupt.failure("getting a credential"))?
    }

    async fn find_route(&self) -> Result<Arc<Route>, Box<Failure>> {
        let base = &self.context.shared.base_url;
        if self.mode.bootstrap {
            return Ok(Route::new(base, base.clone(), None));
        }
        // A write is resolved where it was sent, even if discovery has moved on since.
        if let Some(route) = self.resumed.as_ref().and_then(|_| self.context.region.known_route()) {
            return Ok(route);
        }
        let route = self.context.within(Some(self.limit()), bootstrap::route(&self.context)).await;
        route.map_err(|interrupt| interrupt.failure("discovering the region"))?
    }

    /// The call's base URL, and its own.
    fn locate(&self, route: &Route) -> Result<(Url, Url), Box<Failure>> {
        let declared = self.context.shared.own_server(&self.operation)?;
        let root = declared.as_ref().unwrap_or(&route.endpoint);

        let target = &self.message.target;
        if !target.starts_with("https://") && !target.starts_with("http://") {
            return Ok((root.clone(), root.append(target)?));
        }
        let url = Url::parse(target)?;
        if self.mode.bootstrap {
            return Ok((url.join("/")?, url));
        }
        if let Some(base) = [root, &route.endpoint].into_iter().find(|r| r.origin() == url.origin())
        {
            return Ok((base.clone(), url));
        }
        let (there, here) = (url.origin(), root.origin());
        let message = format!("the URL leads to {there}, and credentials go only to {here}");
        Err(Failure::new(ErrorKind::Protocol, message))
    }
}
