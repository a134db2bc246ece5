//! One call, as the application describes it.

use std::fmt;
use std::future::IntoFuture;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use surefoot_rules::Place;

use super::{Call, OpenReply, client_parameters};
use crate::contract::{Location, Operation, RetryClass};
use crate::host::platform::BoxFuture;
use crate::state::context::Context;
use crate::values::cursor::Scope;
use crate::wire::encode::{self, Argument};
use crate::wire::json;
use crate::{Body, Credential, Error, Invalid, Options, Response, Url};

/// A call that has not been made yet. Await it, or [`send`](Self::send) it.
#[derive(Clone)]
#[must_use = "nothing is sent until the request is awaited"]
pub struct Request {
    pub(crate) context: Context,
    pub(crate) operation: Arc<Operation>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) body: Body,
    pub(crate) key: Option<String>,
    pub(crate) class: Option<RetryClass>,
    /// No document describes the operation, so the contract's defaults apply.
    pub(crate) undocumented: bool,
    /// The first mistake in building the request, reported when it is sent.
    pub(crate) invalid: Option<Invalid>,
    /// Goes here, in place of the operation's own path and query.
    pub(crate) url: Option<Url>,
    pub(crate) mode: Mode,
}

/// What sets a call apart from an ordinary one.
#[derive(Clone, Default)]
pub(crate) struct Mode {
    /// The reply's body is left for the caller to read.
    pub streams: bool,
    pub later_page: bool,
    /// The request's key was generated for it just now, so no earlier run has used it.
    pub key_is_new: bool,
    /// It is one of the calls in [`bootstrap`](super::bootstrap).
    pub bootstrap: bool,
    /// The place that a cursor or an id in the request came from.
    pub bound: Option<Arc<Place>>,
    /// Replaces the client's credentials.
    pub credential: Option<Credential>,
    /// Credentials in the body, which an error reply may echo.
    pub secrets: Vec<Box<str>>,
    /// The time that the request has waited for parts. It comes off the deadline of the first call
    /// that the request or a clone of it makes.
    #[cfg(target_family = "wasm")]
    pub waited: Option<std::rc::Rc<std::cell::Cell<Duration>>>,
}

impl Request {
    pub(crate) fn new(context: Context, operation: Arc<Operation>) -> Self {
        Self {
            context,
            operation,
            arguments: Vec::new(),
            body: Body::default(),
            key: None,
            class: None,
            undocumented: false,
            invalid: None,
            url: None,
            mode: Mode::default(),
        }
    }

    /// The descriptor of what is being called.
    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    /// A declared parameter. Where two share a name, write `query:id` or `path:id`.
    pub fn param(self, name: impl Into<String>, value: &(impl Serialize + ?Sized)) -> Self {
        self.serialized(name.into(), None, value)
    }

    /// A parameter as JSON text. With a location, it need not be declared.
    pub fn param_json(
        mut self,
        name: impl Into<String>,
        location: Option<Location>,
        json: impl Into<String>,
    ) -> Self {
        self.arguments.push(Argument { name: name.into(), location, json: json.into() });
        self
    }

    /// A query parameter, declared or not.
    pub fn query(self, name: impl Into<String>, value: &(impl Serialize + ?Sized)) -> Self {
        self.serialized(name.into(), Some(Location::Query), value)
    }

    /// A header, declared or not.
    pub fn header(self, name: impl Into<String>, value: &str) -> Self {
        self.param_json(name, Some(Location::Header), json::quote(value))
    }

    /// Any body, such as bytes, a file or multipart.
    pub fn body(mut self, body: Body) -> Self {
        self.body = body;
        self
    }

    /// The body, which is sent as JSON or as the form that the operation declares.
    pub fn json(self, value: &(impl Serialize + ?Sized)) -> Self {
        match serde_json::to_vec(value) {
            Ok(json) => self.body(Body::json(json)),
            Err(error) => self.refuse(format!("the body cannot be written as JSON: {error}")),
        }
    }

    /// The caller's own key, in place of a minted one. Derive it from the record that the write
    /// is for, so that a job that runs again uses the same.
    pub fn idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Says when this call may be sent again, where the caller knows more than the document.
    pub fn retry_class(mut self, class: RetryClass) -> Self {
        self.class = Some(class);
        self
    }

    /// Settings for this call alone, over the client's.
    pub fn options(mut self, options: Options) -> Self {
        self.context = self.context.with_options(options);
        self
    }

    /// See [`Options::deadline`].
    #[doc(alias = "timeout")]
    pub fn deadline(self, deadline: Duration) -> Self {
        self.options(Options::new().deadline(deadline))
    }

    /// Makes the call fail with this message, and send nothing. Under the caller's own key the
    /// outcome is still unknown, since an earlier run may have used it.
    pub fn refuse(mut self, message: impl Into<String>) -> Self {
        self.invalid.get_or_insert_with(|| Invalid(message.into()));
        self
    }

    /// Makes the call and reads the whole reply.
    #[allow(unused_mut, reason = "only WebAssembly changes it")]
    pub async fn send(mut self) -> Result<Response, Error> {
        #[cfg(target_family = "wasm")]
        self.load_encoders().await?;
        Call::new(self)?.respond().await
    }

    /// Makes the call, and returns once a successful reply's headers have arrived.
    pub(crate) async fn open(mut self) -> Result<OpenReply, Error> {
        self.mode.streams = true;
        #[cfg(target_family = "wasm")]
        self.load_encoders().await?;
        Ok(Call::new(self)?.run().await?.reply)
    }

    /// Goes to a URL that the server gave, which must be on the session's origin. Headers and
    /// the body are kept.
    pub(crate) fn follow(mut self, url: Url) -> Self {
        let in_url = |at| matches!(at, Location::Path | Location::Query | Location::Querystring);
        let operation = Arc::make_mut(&mut self.operation);
        operation.parameters.retain(|parameter| !in_url(parameter.location));
        self.arguments.retain(|argument| match argument.location {
            Some(location) => !in_url(location),
            None => operation.parameters.iter().any(|p| argument.is_for(&p.name, p.location)),
        });
        self.url = Some(url);
        self
    }

    /// Marks a page after the first, whose state token is as old as its snapshot.
    pub(crate) fn later_page(mut self) -> Self {
        self.mode.later_page = true;
        self
    }

    /// Refuses to send unless the session is in the place that a cursor or an id came from.
    pub(crate) fn bound_to(mut self, place: Arc<Place>) -> Self {
        self.mode.bound = Some(place);
        self
    }

    /// The arguments, each with its location, and those that only the body or the client gives.
    pub(crate) fn located_arguments(&self) -> Vec<Argument> {
        let mut arguments = self.arguments.clone();
        client_parameters::fill(&self.context, &self.operation, &mut arguments, &self.body);
        encode::located(&self.operation, &arguments, &self.body)
    }

    /// The client's own requests, for tokens and discovery, take none.
    pub(super) fn add_client_parameters(&mut self) {
        if !self.mode.bootstrap {
            client_parameters::fill(
                &self.context,
                &self.operation,
                &mut self.arguments,
                &self.body,
            );
        }
    }

    /// What a cursor or handle from this request is valid for.
    pub(crate) fn scope(&self) -> Scope {
        let tenant = self.context.options.tenant.clone();
        Scope { operation: self.operation.name.clone(), tenant, place: None }
    }

    /// As [`bound_to`](Self::bound_to), if the scope has a place yet.
    pub(crate) fn in_scope(self, scope: &Scope) -> Self {
        scope.place.clone().into_iter().fold(self, Self::bound_to)
    }

    fn serialized(
        self,
        name: String,
        location: Option<Location>,
        value: &(impl Serialize + ?Sized),
    ) -> Self {
        match serde_json::to_string(value) {
            Ok(json) => self.param_json(name, location, json),
            Err(error) => self.refuse(format!("`{name}` cannot be written as JSON: {error}")),
        }
    }
}

impl IntoFuture for Request {
    type Output = Result<Response, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}

/// Arguments are left out, because they may be secret.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").field("operation", &self.operation.name).finish_non_exhaustive()
    }
}
