//! Keeps a token, shares each fetch among the calls that need it, and renews before expiry.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;

use super::{Need, Token};
use crate::host::platform::{BoxFuture, MaybeSync};
use crate::util::sync::{SingleFlight, lock};
use crate::{Client, Error, ErrorKind, Event, Failure, Invalid};

/// Renewal begins this long before expiry, or halfway there if that is later.
const EARLY: Duration = Duration::from_secs(60);
/// A token is not sent this close to expiry, or within the last tenth of a short life.
const IN_TRANSIT: Duration = Duration::from_secs(5);
/// The longest that a call waits for a renewal while the old token would do.
const PATIENCE: Duration = Duration::from_secs(5);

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

/// Its times are by the wall clock, which unlike the other runs on while a machine sleeps, and is
/// the same for every client that shares the credential.
#[derive(Default)]
pub(super) struct Cache {
    state: Arc<Mutex<State>>,
    fetching: SingleFlight<Result<Arc<Held>, Error>>,
}

#[derive(Default)]
struct State {
    held: Option<Arc<Held>>,
    renew_at: Duration,
    rejected: bool,
}

struct Held {
    token: Token,
    reply: Option<Bytes>,
    usable_until: Duration,
    /// No client has been shown the reply yet.
    is_news: AtomicBool,
}

impl Cache {
    pub(super) async fn token(&self, need: Need<'_>, fetch: Fetch<'_>) -> Result<Token, Error> {
        let held = self.current(need.client, fetch).await?;
        if need.names_region
            && let Some(reply) = &held.reply
            && held.is_news.swap(false, Ordering::Relaxed)
        {
            need.client.confirm_region(reply).map_err(Failure::of_no_write)?;
        }
        Ok(held.token.clone())
    }

    pub(super) async fn discovery(
        &self,
        client: &Client,
        renew: bool,
        fetch: Fetch<'_>,
    ) -> Result<Option<Bytes>, Error> {
        let held = match renew {
            true => self.fetch(client, fetch).await?,
            false => self.current(client, fetch).await?,
        };
        held.is_news.store(false, Ordering::Relaxed);
        Ok(held.reply.clone())
    }

    /// Drops a token that the server refused, unless it has been replaced already.
    pub(super) fn reject(&self, token: &Token) {
        let mut state = lock(&self.state);
        if state.held.take_if(|held| held.token == *token).is_some() {
            state.rejected = true;
        }
    }

    async fn current(&self, client: &Client, fetch: Fetch<'_>) -> Result<Arc<Held>, Error> {
        let now = client.shared.clock.wall();
        let renewable = {
            let mut state = lock(&self.state);
            match state.held.clone().filter(|held| now < held.usable_until) {
                Some(held) if now < state.renew_at => return Ok(held),
                // This call renews. The others go on with the old token, and if this one fails,
                // the next try is halfway to expiry.
                Some(held) => {
                    let half = (held.usable_until - now) / 2;
                    state.renew_at = now + half;
                    Some((held, half))
                }
                None => None,
            }
        };
        let Some((old, spare)) = renewable else { return self.fetch(client, fetch).await };

        let share = client.options.deadline.map_or(PATIENCE, |deadline| deadline / 4);
        let limit = client.now().saturating_add(PATIENCE.min(share).min(spare));
        let message = match client.within(Some(limit), self.fetch(client, fetch)).await {
            Ok(Ok(new)) => return Ok(new),
            Ok(Err(error)) => error.message.clone(),
            Err(interrupt) => interrupt.failure("renewing the token").message,
        };
        client.emit(|| Event::RenewalFailed { message });
        Ok(old)
    }

    fn fetch(
        &self,
        client: &Client,
        fetch: Fetch<'_>,
    ) -> impl Future<Output = Result<Arc<Held>, Error>> + use<> {
        self.fetching.join(|| {
            let (state, clock) = (self.state.clone(), client.shared.clock.clone());
            let rejected = lock(&state).rejected;
            // A life is counted from the asking, since the answer may be slow.
            let (asked_at, fetching) = (clock.wall(), fetch(rejected));
            Box::pin(async move {
                let Fetched { token, lifetime, reply } = fetching.await?;
                token.check().map_err(|Invalid(why)| Error::unsent(ErrorKind::Credentials, why))?;
                let by_claim = || Some(token.expiry()?.saturating_sub(asked_at));
                let life = lifetime.or_else(by_claim).unwrap_or(Duration::MAX);
                let before_end = |margin| asked_at.saturating_add(life - margin);
                let usable_until = before_end(IN_TRANSIT.min(life / 10));
                let held = Arc::new(Held { token, reply, usable_until, is_news: true.into() });
                let renew_at = before_end(EARLY.min(life / 2));
                *lock(&state) = State { held: Some(held.clone()), renew_at, rejected: false };
                Ok(held)
            })
        })
    }
}
