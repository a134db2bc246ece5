//! The one loop that makes a call. It waits and sends; `surefoot_rules` decides.

mod attempt;
mod attempt_end;
mod batch;
mod in_flight;
mod item_keys;
mod journal_entry;
mod journal_wait;
mod outcome;
mod panics;
mod prepare;
mod redirect;
mod reply;
pub(crate) mod request;
mod request_headers;
mod retry;
mod span;
mod state_tokens;
mod timeouts;
mod upload;

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Method;
use surefoot_rules::{Attempts, Ending, Ledger, Place, Presented, Remedies};

use self::attempt::Step;
use self::in_flight::Flights;
use self::item_keys::ItemKey;
use self::journal_entry::Entry;
pub(crate) use self::outcome::refuse;
use self::retry::Next;
use crate::contract::Operation;
use crate::flows::batch::Tally;
use crate::host::transport::Connecting;
use crate::state::auth::{Grants, Remedy};
use crate::state::region::Route;
use crate::values::intent::{Key, Message};
use crate::values::response::Opened;
use crate::wire::fields::TraceParent;
use crate::{Client, Credential, Error, ErrorKind, Failure, Intent, Response, Url};

/// What sets a call apart from an ordinary one.
#[derive(Clone, Default)]
pub(crate) struct Role {
    /// The reply's body is left for the caller to read.
    pub streams: bool,
    pub later_page: bool,
    /// The request's key was minted for it just now, so no earlier run has used it.
    pub key_is_new: bool,
    /// See [`Client::bootstrap`].
    pub bootstrap: bool,
    /// The place that a cursor or an id in the request came from.
    pub bound: Option<Arc<Place>>,
    /// Replaces the client's credentials.
    pub credential: Option<Credential>,
    /// Credentials in the body, which an error reply may echo.
    pub secrets: Vec<Box<str>>,
}

pub(crate) struct Call {
    client: Client,
    operation: Arc<Operation>,
    method: Method,
    message: Arc<Message>,
    key: Option<Key>,
    role: Role,
    /// `None` for a transfer, which has an idle timeout.
    deadline: Option<Duration>,
    /// The request's body is sent in pieces, so that its progress can be followed.
    uploads: bool,
    /// By the wall clock, when the key was first used.
    first_sent: Duration,
    attempts: Attempts,
    /// The attempts and the redirects that they followed.
    requests: u32,
    /// The operation's path is a document's template, and so holds nothing of the caller's.
    has_template: bool,
    remedies: Remedies,
    /// The end of the longest wait that the server has asked of this call.
    asked_until: Option<Duration>,
    ledger: Ledger,
    /// The attempts whose endings are not in the ledger yet, by their numbers.
    unrecorded: Vec<(u32, Connecting)>,
    /// What `resume` was given.
    resumed: Option<Intent>,
    entry: Option<Entry>,
    /// The journal has been asked what it has under the key.
    journal_was_read: bool,
    /// The write, from when it is settled as applied until the call returns.
    undelivered: Option<Intent>,
    /// The items of a batch, whose outcomes make up the call's.
    tally: Option<Box<Tally>>,
    item_keys: Vec<ItemKey>,
}

/// What is settled before the first attempt.
struct Setup {
    route: Arc<Route>,
    url: Url,
    /// The fields of the envelope that every attempt shares.
    headers: request_headers::Fields,
    presented: Option<Presented>,
    trace: Option<TraceParent>,
    principal: Option<Arc<str>>,
    /// See [`Grants::key_owner`].
    key_owner: Option<Arc<str>>,
    grants: Arc<Grants>,
    granted_at: Duration,
}

/// An attempt that did not succeed.
struct Setback {
    ending: Ending,
    failure: Box<Failure>,
    remedy: Option<Remedy>,
}

/// The reply that ends a call, and its body unless the call streams.
type Success = (Opened, Bytes);

impl Call {
    /// Makes the call and reads the whole reply.
    pub(crate) async fn respond(self) -> Result<Response, Error> {
        if self.tally.is_some() {
            return Box::pin(self.run_batch()).await?.into_response();
        }
        let (opened, body) = self.run().await?;
        Ok(Response::new(opened.meta, body))
    }

    pub(crate) async fn run(mut self) -> Result<Success, Error> {
        let result = self.drive().await;
        let intent = self.close_entry().await;
        let mut success = result.map_err(|failure| self.conclude(failure, intent))?;
        self.deliver(&mut success.0.meta);
        Ok(success)
    }

    async fn drive(&mut self) -> Result<Success, Box<Failure>> {
        let panics = self.panics();
        let driven = panics.around(pin!(self.set_up_and_attempt())).await;
        self.abandon_attempts();
        driven.unwrap_or_else(|| Err(Failure::new(ErrorKind::Internal, panics::MESSAGE)))
    }

    async fn set_up_and_attempt(&mut self) -> Result<Success, Box<Failure>> {
        let setup = &mut self.set_up().await?;
        let client = &self.client.clone();
        let mut flights = Flights::default();
        let mut next = Some(Next::FIRST);
        let mut last: Option<Box<Failure>> = None;
        loop {
            let (flight, reply) = match self.next_step(client, setup, next, &mut flights).await {
                Step::Answered(flight, reply) => (flight, reply),
                Step::Cleared(clearance) => {
                    next = self.launch(client, setup, clearance, &mut flights);
                    continue;
                }
                Step::Blocked(obstacle) if flights.is_empty() => {
                    return Err(retry::to_show(last, obstacle));
                }
                Step::Blocked(_) => {
                    next = None;
                    continue;
                }
            };
            let (setback, situation) =
                match self.land(client, setup, flight, reply, &mut flights).await {
                    None => continue,
                    Some(Ok(success)) => return Ok(success),
                    Some(Err(failed)) => failed,
                };
            let (planned, failure) = self.plan(setback, &situation, &flights);
            next = match planned {
                // What the other attempt was told says more than this one's silence.
                Err(stop)
                    if flights.is_empty() && situation.overlapped && failure.status.is_none() =>
                {
                    return Err(retry::to_show(last, failure.stopped(stop)));
                }
                Err(stop) if flights.is_empty() => return Err(failure.stopped(stop)),
                planned => planned.ok().flatten(),
            };
            last = Some(failure);
        }
    }

    /// Tells operations apart, for limits and notices. Without a document that takes the path,
    /// less the segments that look like ids, so it must not be shown.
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
        let idle = || self.client.now().saturating_add(self.client.options.idle_limit());
        self.deadline.unwrap_or_else(idle)
    }
}
