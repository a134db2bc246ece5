//! The region that a client is pinned to, with its retry budget and pacing. Failover replaces all
//! three.

mod discovery;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use surefoot_rules::{BudgetPolicy, Place};

use super::shared::Shared;
use crate::contract::Contract;
use crate::host::platform::BoxFuture;
use crate::state::budget::SharedBudget;
use crate::state::pacing::Queues;
use crate::util::sync::{SingleFlight, lock};
use crate::{ErrorKind, Event, Failure, Region, Url};

/// This many attempts in a row that look like an outage make a region unavailable.
const OUTAGE_AFTER: u32 = 5;

/// Where calls go.
pub(crate) struct Route {
    pub endpoint: Url,
    pub place: Arc<Place>,
}

pub(crate) struct RegionState {
    pub budget: SharedBudget,
    pub queues: Queues,
    policy: BudgetPolicy,
    /// The application chose this region by failover, so discovery no longer changes it.
    chosen: bool,
    state: Mutex<State>,
    discovery: SingleFlight<Result<Arc<Route>, Box<Failure>>>,
}

#[derive(Default)]
struct State {
    /// `None` until discovery has answered.
    route: Option<Arc<Route>>,
    expires: Option<Duration>,
    alternates: Vec<Region>,
    failures: u32,
}

impl Route {
    pub(crate) fn new(api: &Url, endpoint: Url, region: Option<String>) -> Arc<Self> {
        let text = |url: &Url| url.as_base().to_owned();
        let place = Place { api: text(api), endpoint: text(&endpoint), region };
        Arc::new(Self { endpoint, place: Arc::new(place) })
    }
}

impl RegionState {
    pub(crate) fn at_base(base: &Url, contract: &Contract, policy: BudgetPolicy) -> Self {
        let route = contract.discovery.is_none().then(|| Route::new(base, base.clone(), None));
        Self::new(State { route, ..State::default() }, policy, false)
    }

    fn new(state: State, policy: BudgetPolicy, chosen: bool) -> Self {
        Self {
            budget: SharedBudget::new(policy),
            queues: Queues::default(),
            policy,
            chosen,
            state: Mutex::new(state),
            discovery: SingleFlight::default(),
        }
    }

    /// The state of a client that has failed over from this region to `target`.
    pub(crate) fn failover(&self, shared: &Shared, target: &Region) -> Result<Self, Box<Failure>> {
        let endpoint = discovery::parse_endpoint(shared, &target.endpoint)?;
        let route = Route::new(&shared.base_url, endpoint, Some(target.name.clone()));
        let mut alternates = self.alternates();
        alternates.extend(self.place().and_then(|old| {
            Some(Region { name: old.region.clone()?, endpoint: old.endpoint.clone() })
        }));
        alternates.retain(|other| other.name != target.name);
        Ok(Self::new(
            State { route: Some(route), alternates, ..State::default() },
            self.policy,
            true,
        ))
    }

    /// The route, if it has not expired. Otherwise concurrent calls share one run of `discover`.
    pub(crate) async fn route(
        &self,
        shared: &Shared,
        discover: impl FnOnce() -> BoxFuture<'static, Result<Arc<Route>, Box<Failure>>>,
    ) -> Result<Arc<Route>, Box<Failure>> {
        {
            let state = lock(&self.state);
            if let Some(route) = &state.route
                && state.expires.is_none_or(|expires| shared.clock.now() < expires)
            {
                return Ok(route.clone());
            }
        }
        self.discovery.join(discover).await
    }

    /// The route as last known, even if its lifetime has ended.
    pub(crate) fn known_route(&self) -> Option<Arc<Route>> {
        lock(&self.state).route.clone()
    }

    pub(crate) fn place(&self) -> Option<Arc<Place>> {
        self.known_route().map(|route| route.place.clone())
    }

    pub(crate) fn chosen_place(&self) -> Option<Arc<Place>> {
        self.place().filter(|_| self.chosen)
    }

    /// The name of the region that the session is pinned to, once that is known.
    pub(crate) fn name(&self) -> Option<String> {
        self.place()?.region.clone()
    }

    pub(crate) fn alternates(&self) -> Vec<Region> {
        lock(&self.state).alternates.clone()
    }

    /// Checks the region that a reply names. The first to be named pins the session.
    pub(crate) fn check(&self, shared: &Shared, answered: &str) -> Result<(), Box<Failure>> {
        let mut state = lock(&self.state);
        let Some(route) = &mut state.route else { return Ok(()) };
        match &route.place.region {
            Some(pinned) if pinned == answered => Ok(()),
            Some(pinned) => {
                let pinned = Some(pinned.clone());
                drop(state);
                Err(self.changed(shared, "the reply came from", pinned, Some(answered.to_owned())))
            }
            None => {
                let endpoint = route.endpoint.clone();
                *route = Route::new(&shared.base_url, endpoint, Some(answered.to_owned()));
                Ok(())
            }
        }
    }

    /// Counts an attempt towards, or against, the region being down. Returns the alternates if it
    /// now seems to be.
    pub(crate) fn note_health(
        &self,
        shared: &Shared,
        suggests_outage: bool,
    ) -> Option<Vec<Region>> {
        let mut state = lock(&self.state);
        state.failures = if suggests_outage { state.failures.saturating_add(1) } else { 0 };
        if state.failures < OUTAGE_AFTER || state.alternates.is_empty() {
            return None;
        }
        let (alternates, has_just_begun) =
            (state.alternates.clone(), state.failures == OUTAGE_AFTER);
        drop(state);
        if has_just_begun {
            let (region, alternates) = (self.name(), alternates.clone());
            shared.observers.emit(|| Event::RegionUnavailable { region, alternates });
        }
        Some(alternates)
    }

    fn changed(
        &self,
        shared: &Shared,
        how: &str,
        from: Option<String>,
        to: Option<String>,
    ) -> Box<Failure> {
        let name = |region: &Option<String>| match region {
            Some(region) => format!("`{}`", region.escape_default()),
            None => "an unnamed region".to_owned(),
        };
        let message = format!(
            "{how} {}, and the session is pinned to {}; fail over to move",
            name(&to),
            name(&from)
        );
        shared.observers.emit(|| Event::RegionChanged { from, to });
        let mut failure = Failure::new(ErrorKind::RegionChanged, message);
        failure.alternates = self.alternates();
        failure
    }
}
