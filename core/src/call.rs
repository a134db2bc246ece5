//! The one loop that makes a call. It waits and sends; `surefoot_rules` decides.

mod attempt;
mod attempt_end;
pub(crate) mod batch;
mod body_reader;
pub(crate) mod bootstrap;
mod client_parameters;
mod exchange_log;
mod in_flight;
mod journal_entry;
mod journal_wait;
mod ledgers;
#[cfg(target_family = "wasm")]
mod loading;
mod message;
mod outcome;
mod panics;
mod prepare;
mod redirect;
mod refusal;
mod reply;
pub(crate) mod request;
mod request_headers;
mod retry;
mod span;
mod state_tokens;
mod timeouts;
mod upload;
#[cfg(target_family = "wasm")]
pub mod writes;

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Method;
use surefoot_rules::{AttemptResult, Presented};

use self::attempt::Step;
use self::batch::ItemKey;
pub(crate) use self::body_reader::OpenReply;
use self::in_flight::OpenAttempts;
use self::journal_entry::Entry;
use self::ledgers::Ledgers;
use self::request::Mode;
use self::retry::{Next, Retries};
use crate::contract::Operation;
use crate::state::auth::{Remedy, ResolvedAuth};
use crate::state::context::Context;
use crate::state::region::Route;
use crate::util::parts::{Batches, Part};
use crate::values::intent::{Key, Message};
use crate::wire::fields::TraceParent;
use crate::{Error, ErrorKind, Failure, Intent, Response, Url};

pub(crate) struct Call {
    context: Context,
    operation: Arc<Operation>,
    method: Method,
    message: Arc<Message>,
    key: Option<Key>,
    mode: Mode,
    /// `None` for a transfer, which has an idle timeout.
    deadline: Option<Duration>,
    /// The request's body is sent in pieces, so that its progress can be followed.
    uploads: bool,
    /// By the wall clock, when the key was first used.
    first_sent: Duration,
    retries: Retries,
    /// The attempts and the redirects that they followed.
    requests: u32,
    /// The operation's path is a template from a document, so it holds no argument and is safe to
    /// trace.
    has_template: bool,
    ledgers: Ledgers,
    /// What `resume` was given.
    resumed: Option<Intent>,
    entry: Option<Entry>,
    /// The journal has been asked what it has under the key.
    journal_was_read: bool,
    /// The write, between the journal recording it as applied and the call returning. If the call
    /// is dropped then, the write is made pending again.
    undelivered: Option<Intent>,
    item_keys: Vec<ItemKey>,
}

/// What is worked out once, before the first attempt.
struct Setup {
    route: Arc<Route>,
    base_url: Url,
    url: Url,
    /// The fields of the envelope that every attempt shares.
    headers: request_headers::Fields,
    presented: Option<Presented>,
    trace: Option<TraceParent>,
    principal: Option<Arc<str>>,
    /// See [`ResolvedAuth::key_owner`].
    key_owner: Option<Arc<str>>,
    auth: Arc<ResolvedAuth>,
    auth_resolved_at: Duration,
}

/// An attempt that did not succeed.
struct AttemptError {
    result: AttemptResult,
    failure: Box<Failure>,
    remedy: Option<Remedy>,
}

impl AttemptError {
    fn new(result: AttemptResult, failure: Box<Failure>) -> Self {
        Self { result, failure, remedy: None }
    }
}

/// An attempt that succeeded.
struct Success {
    result: AttemptResult,
    reply: OpenReply,
    /// Empty if the call streams.
    body: Bytes,
}

impl Call {
    /// Makes the call and reads the whole reply.
    pub(crate) async fn respond(mut self) -> Result<Response, Error> {
        if self.ledgers.batch().is_some() {
            let batch = Batches::run_async(|| async { self.run_batch().await?.into_response() });
            return Box::pin(batch).await;
        }
        let Success { reply, body, .. } = self.run().await?;
        Ok(Response::new(reply.meta, body))
    }

    async fn run(&mut self) -> Result<Success, Error> {
        let result = self.drive().await;
        let intent = self.close_entry().await;
        let mut success = result.map_err(|failure| self.conclude(failure, intent))?;
        self.deliver(&mut success.reply.meta);
        Ok(success)
    }

    async fn drive(&mut self) -> Result<Success, Box<Failure>> {
        let panics = self.panics();
        let driven = panics.around(pin!(self.set_up_and_attempt())).await;
        self.ledgers.abandon_attempts(None);
        driven.unwrap_or_else(|| Err(Failure::new(ErrorKind::Internal, panics::MESSAGE)))
    }

    async fn set_up_and_attempt(&mut self) -> Result<Success, Box<Failure>> {
        let setup = &mut self.set_up().await?;
        let context = &self.context.clone();
        let mut open = OpenAttempts::default();
        let mut next = Some(Next::FIRST);
        let mut last: Option<Box<Failure>> = None;
        loop {
            let (attempt, reply) = match self.next_step(context, setup, next, &mut open).await {
                Step::Replied(attempt, reply) => (attempt, reply),
                Step::Ready(ready) => {
                    next = self.start_attempt(context, setup, ready, &mut open);
                    continue;
                }
                Step::Blocked(obstacle) if open.is_empty() => {
                    return Err(retry::failure_to_report(last, obstacle));
                }
                Step::Blocked(_) => {
                    next = None;
                    continue;
                }
            };
            let situation = self.ledgers.situation(attempt.overlapped);
            let mut error =
                match self.finish_attempt(context, setup, attempt, reply, &mut open).await {
                    Ok(Some(success)) => return Ok(success),
                    Ok(None) => continue,
                    Err(error) => error,
                };
            let planned = self.plan(&mut error, &situation, &open);
            let failure = error.failure;
            next = match planned {
                // This attempt got no reply, so the other one's failure is the more useful.
                Err(stop)
                    if open.is_empty() && situation.overlapped && failure.status.is_none() =>
                {
                    return Err(retry::failure_to_report(last, failure.stopped(stop)));
                }
                Err(stop) if open.is_empty() => return Err(failure.stopped(stop)),
                planned => planned.ok().flatten(),
            };
            last = Some(failure);
        }
    }

    /// Identifies the operation, for pacing and for notices that are reported once. Without a
    /// document it is the path with ids masked, which may still be secret and must not be shown.
    fn topic(&self) -> Cow<'_, str> {
        let Operation { name, method, .. } = &*self.operation;
        if name != method {
            return name.into();
        }
        let segments = self.message.target.split('?').next().unwrap_or_default().split('/');
        let is_id = |segment: &str| segment.bytes().any(|byte| byte.is_ascii_digit());
        let shape: Vec<_> = segments.map(|part| if is_id(part) { "*" } else { part }).collect();
        format!("{method} {}", shape.join("/")).into()
    }

    /// The moment by which any wait that starts now must end.
    fn limit(&self) -> Duration {
        let Context { shared, options, .. } = &self.context;
        self.deadline.unwrap_or_else(|| shared.moment_in(options.idle_limit()))
    }
}
