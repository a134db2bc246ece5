//! Keeps a token, shares each fetch among the calls that need it, and renews before expiry.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;

use super::dpop::{Dpop, Server};
use super::{Answer, CredentialProvider, Need, Proving, Remedy, Token};
use crate::host::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::state::cancel::within;
use crate::util::parts::{self, Part, Tokens};
use crate::util::sync::{SingleFlight, lock};
use crate::{Error, ErrorKind, Event, Failure, Invalid, Url};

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

/// A source of tokens that expire: an OAuth server, or the application's callback.
pub(super) trait Issuer: MaybeSend + MaybeSync + 'static {
    /// The key that its tokens are bound to.
    fn key(&self) -> Option<&Dpop>;

    /// Where this client's tokens come from, if that differs between clients.
    fn endpoint(&self, _need: Need<'_>) -> Result<Option<Url>, Invalid> {
        Ok(None)
    }

    /// Starts a fetch. `rejected` says that the server refused the last token.
    fn fetch(self: Arc<Self>, need: Need<'_>, rejected: bool) -> Fetching;
}

pub(super) type Fetching = BoxFuture<'static, Result<Fetched, Error>>;

/// Provides an issuer's tokens from a cache.
pub(super) struct Provider {
    issuer: Arc<dyn Issuer>,
    /// One for each token endpoint, so that clients of different APIs never share a token.
    caches: Mutex<Vec<Arc<Cache>>>,
}

/// It uses the wall clock, because the monotonic one stops while a machine sleeps, and differs
/// between the clients that share a credential.
struct Cache {
    issuer: Arc<dyn Issuer>,
    endpoint: Option<Url>,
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

impl Provider {
    pub(super) fn new(issuer: impl Issuer) -> Self {
        // The first call will need the part, so its download starts now.
        drop(parts::load(Tokens::NAME));
        Self { issuer: Arc::new(issuer), caches: Mutex::default() }
    }

    fn cache_for(&self, need: Need<'_>) -> Result<Arc<Cache>, Invalid> {
        let (endpoint, mut caches) = (self.issuer.endpoint(need)?, lock(&self.caches));
        if let Some(known) = caches.iter().find(|cache| cache.endpoint == endpoint) {
            return Ok(known.clone());
        }
        let (state, fetching) = Default::default();
        let cache = Arc::new(Cache { issuer: self.issuer.clone(), endpoint, state, fetching });
        caches.push(cache.clone());
        Ok(cache)
    }
}

impl CredentialProvider for Provider {
    fn token<'a>(&'a self, need: Need<'a>) -> BoxFuture<'a, Result<Token, Error>> {
        in_part(move || async move {
            let cached = self.cache_for(need)?.current(need).await?;
            if need.names_region
                && let Some(reply) = &cached.reply
                && cached.is_reply_unread.swap(false, Ordering::Relaxed)
            {
                let (region, shared) = (need.caller.region(), need.caller.shared());
                region.confirm(shared, reply).map_err(Failure::of_no_write)?;
            }
            Ok(cached.token.clone())
        })
    }

    fn proof<'a>(&'a self, request: Proving<'a>) -> BoxFuture<'a, Result<Option<String>, Error>> {
        Tokens::run(|| {
            Box::pin(Dpop::prove(self.issuer.key(), Server::Resource, request)) as BoxFuture<_>
        })
    }

    fn observe(&self, reply: Answer<'_>) -> Option<Remedy> {
        let remedy = Dpop::observe(self.issuer.key(), Server::Resource, reply);
        if remedy.is_some() || reply.status != 401 {
            return remedy;
        }
        lock(&self.caches).iter().for_each(|cache| cache.reject(reply.token));
        Some(Remedy::Token)
    }

    fn discovery<'a>(
        &'a self,
        need: Need<'a>,
        renew: bool,
    ) -> BoxFuture<'a, Result<Option<Bytes>, Error>> {
        in_part(move || async move {
            let cache = self.cache_for(need)?;
            let cached = if renew { cache.fetch(need).await? } else { cache.current(need).await? };
            cached.is_reply_unread.store(false, Ordering::Relaxed);
            Ok(cached.reply.clone())
        })
    }
}

/// Runs `work` once the code for tokens is there. The rest is used only with a token from here.
pub(super) fn in_part<'a, T, F>(
    work: impl FnOnce() -> F + MaybeSend + 'a,
) -> BoxFuture<'a, Result<T, Error>>
where
    F: Future<Output = Result<T, Error>> + MaybeSend + 'a,
{
    let start = || Tokens::run(|| Box::pin(work()) as BoxFuture<'a, _>);
    let Some(loading) = parts::load(Tokens::NAME) else { return start() };
    Box::pin(async {
        loading.await.map_err(|why| Error::unsent(ErrorKind::Credentials, why))?;
        start().await
    })
}

impl Cache {
    /// Drops a token that the server refused, unless it has been replaced already.
    fn reject(&self, token: &Token) {
        let mut state = lock(&self.state);
        if state.cached.take_if(|cached| cached.token == *token).is_some() {
            state.rejected = true;
        }
    }

    async fn current(&self, need: Need<'_>) -> Result<Arc<Cached>, Error> {
        let (shared, options) = (need.caller.shared(), need.caller.options());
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
        let Some((old, spare)) = renewable else { return self.fetch(need).await };

        let share = options.deadline.map_or(MAX_RENEWAL_WAIT, |deadline| deadline / 4);
        let limit = Some(shared.moment_in(MAX_RENEWAL_WAIT.min(share).min(spare)));
        let renewed = within(&options.cancel, &*shared.clock, limit, self.fetch(need));
        let message = match renewed.await {
            Ok(Ok(new)) => return Ok(new),
            Ok(Err(error)) => error.message.clone(),
            Err(interrupt) => interrupt.failure("renewing the token").message,
        };
        shared.observers.emit(|| Event::RenewalFailed { message });
        Ok(old)
    }

    fn fetch(&self, need: Need<'_>) -> impl Future<Output = Result<Arc<Cached>, Error>> + use<> {
        self.fetching.join(|| {
            let (state, clock) = (self.state.clone(), need.caller.shared().clock.clone());
            let rejected = lock(&state).rejected;
            // The lifetime is counted from when the token was requested, since the reply may be
            // slow.
            let (asked_at, fetching) = (clock.wall(), self.issuer.clone().fetch(need, rejected));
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
