//! Keeps a token, shares each fetch among the calls that need it, and renews before expiry.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;

use super::{Caller, Need, Token};
use crate::host::platform::{BoxFuture, MaybeSync};
use crate::state::cancel::within;
use crate::util::sync::{SingleFlight, lock};
use crate::{Error, ErrorKind, Event, Failure, Invalid};

/// Renewal begins this long before expiry, or halfway there if that is later.
const RENEW_BEFORE_EXPIRY: Duration = Duration::from_secs(60);
/// A token is not sent this close to expiry, or within the last tenth of a short life.
const EXPIRY_MARGIN: Duration = Duration::from_secs(5);
/// The longest that a call waits for a renewal while the old token would do.
const MAX_RENEWAL_WAIT: Duration = Duration::from_secs(5);

/// What a fetch brings.
pub(super) struct Fetched {
    pub token: Token,
    pub lifetime: Option<Duration>,
    /// JSON that may name the region.
    pub reply: Option<Bytes>,
}

/// Starts a fetch. It is told whether the server rejected the last token.
type Fetch<'a> = &'a dyn Starter;
pub(super) trait Starter: Fn(bool) -> Fetching + MaybeSync {}
impl<F: Fn(bool) -> Fetching + MaybeSync> Starter for F {}
pub(super) type Fetching = BoxFuture<'static, Result<Fetched, Error>>;

/// It uses the wall clock, because the monotonic one stops while a machine sleeps, and differs
/// between the clients that share a credential.
#[derive(Default)]
pub(super) struct Cache {
    state: Arc<Mutex<State>>,
    fetching: SingleFlight<Result<Arc<Cached>, Error>>,
}

#[derive(Default)]
struct State {
    cached: Option<Arc<Cached>>,
    renew_at: Duration,
    rejected: bool,
}

struct Cached {
    token: Token,
    reply: Option<Bytes>,
    usable_until: Duration,
    /// No client has checked the region in `reply` yet.
    is_reply_unread: AtomicBool,
}

impl Cache {
    pub(super) async fn token(&self, need: Need<'_>, fetch: Fetch<'_>) -> Result<Token, Error> {
        let cached = self.current(need.caller, fetch).await?;
        if need.names_region
            && let Some(reply) = &cached.reply
            && cached.is_reply_unread.swap(false, Ordering::Relaxed)
        {
            need.caller
                .region()
                .confirm(need.caller.shared(), reply)
                .map_err(Failure::of_no_write)?;
        }
        Ok(cached.token.clone())
    }

    pub(super) async fn discovery(
        &self,
        caller: &dyn Caller,
        renew: bool,
        fetch: Fetch<'_>,
    ) -> Result<Option<Bytes>, Error> {
        let cached = match renew {
            true => self.fetch(caller, fetch).await?,
            false => self.current(caller, fetch).await?,
        };
        cached.is_reply_unread.store(false, Ordering::Relaxed);
        Ok(cached.reply.clone())
    }

    /// Drops a token that the server refused, unless it has been replaced already.
    pub(super) fn reject(&self, token: &Token) {
        let mut state = lock(&self.state);
        if state.cached.take_if(|cached| cached.token == *token).is_some() {
            state.rejected = true;
        }
    }

    async fn current(&self, caller: &dyn Caller, fetch: Fetch<'_>) -> Result<Arc<Cached>, Error> {
        let (shared, options) = (caller.shared(), caller.options());
        let now = shared.clock.wall();
        let renewable = {
            let mut state = lock(&self.state);
            match state.cached.clone().filter(|cached| now < cached.usable_until) {
                Some(cached) if now < state.renew_at => return Ok(cached),
                // This call renews. The others go on with the old token, and if this one fails,
                // the next try is halfway to expiry.
                Some(cached) => {
                    let half = (cached.usable_until - now) / 2;
                    state.renew_at = now + half;
                    Some((cached, half))
                }
                None => None,
            }
        };
        let Some((old, spare)) = renewable else { return self.fetch(caller, fetch).await };

        let share = options.deadline.map_or(MAX_RENEWAL_WAIT, |deadline| deadline / 4);
        let limit = Some(shared.moment_in(MAX_RENEWAL_WAIT.min(share).min(spare)));
        let renewed = within(&options.cancel, &*shared.clock, limit, self.fetch(caller, fetch));
        let message = match renewed.await {
            Ok(Ok(new)) => return Ok(new),
            Ok(Err(error)) => error.message.clone(),
            Err(interrupt) => interrupt.failure("renewing the token").message,
        };
        shared.observers.emit(|| Event::RenewalFailed { message });
        Ok(old)
    }

    fn fetch(
        &self,
        caller: &dyn Caller,
        fetch: Fetch<'_>,
    ) -> impl Future<Output = Result<Arc<Cached>, Error>> + use<> {
        self.fetching.join(|| {
            let (state, clock) = (self.state.clone(), caller.shared().clock.clone());
            let rejected = lock(&state).rejected;
            // The lifetime is counted from when the token was requested, since the reply may be
            // slow.
            let (asked_at, fetching) = (clock.wall(), fetch(rejected));
            Box::pin(async move {
                let Fetched { token, lifetime, reply } = fetching.await?;
                token.check().map_err(|Invalid(why)| Error::unsent(ErrorKind::Credentials, why))?;
                let by_claim = || Some(token.expiry()?.saturating_sub(asked_at));
                let life = lifetime.or_else(by_claim).unwrap_or(Duration::MAX);
                let before_end = |margin| asked_at.saturating_add(life - margin);
                let usable_until = before_end(EXPIRY_MARGIN.min(life / 10));
                let cached =
                    Arc::new(Cached { token, reply, usable_until, is_reply_unread: true.into() });
                let renew_at = before_end(RENEW_BEFORE_EXPIRY.min(life / 2));
                *lock(&state) = State { cached: Some(cached.clone()), renew_at, rejected: false };
                Ok(cached)
            })
        })
    }
}
