//! The region that a client is pinned to, and all that failover leaves behind with it.

mod discovery;
mod failover;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use surefoot_rules::{BudgetPolicy, Place};

pub use self::failover::Failover;
use crate::contract::Contract;
use crate::state::budget::SharedBudget;
use crate::state::pacing::Lanes;
use crate::util::sync::{SingleFlight, lock};
use crate::{Client, ErrorKind, Event, Failure, Url};

/// This many attempts in a row that look like an outage make a region unavailable.
const OUTAGE_AFTER: u32 = 5;

/// A region, as discovery names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    #[serde(rename = "region")]
    pub name: String,
    pub endpoint: String,
}

/// Where calls go.
pub(crate) struct Route {
    pub endpoint: Url,
    pub place: Arc<Place>,
}

pub(crate) struct Regional {
    pub budget: SharedBudget,
    pub lanes: Lanes,
    policy: BudgetPolicy,
    /// The application chose this region by failover, so discovery has no more say.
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
        let text = |url: &Url| url.without_query().trim_end_matches('/').to_owned();
        let place = Place { api: text(api), endpoint: text(&endpoint), region };
        Arc::new(Self { endpoint, place: Arc::new(place) })
    }
}

impl Regional {
    pub(crate) fn at_base(base: &Url, contract: &Contract, policy: BudgetPolicy) -> Self {
        let route = contract.discovery.is_none().then(|| Route::new(base, base.clone(), None));
        Self::new(State { route, ..State::default() }, policy, false)
    }

    fn new(state: State, policy: BudgetPolicy, chosen: bool) -> Self {
        Self {
            budget: SharedBudget::new(policy),
            lanes: Lanes::default(),
            policy,
            chosen,
            state: Mutex::new(state),
            discovery: SingleFlight::default(),
        }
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
}

impl Client {
    /// The region that the session is pinned to, once that is known.
    pub fn region(&self) -> Option<String> {
        self.regional.place()?.region.clone()
    }

    /// The other regions that discovery has named.
    pub fn alternates(&self) -> Vec<Region> {
        lock(&self.regional.state).alternates.clone()
    }

    /// Checks the region that a reply names. The first to be named pins the session.
    pub(crate) fn check_region(&self, answered: &str) -> Result<(), Box<Failure>> {
        let mut state = lock(&self.regional.state);
        let Some(route) = &mut state.route else { return Ok(()) };
        match &route.place.region {
            Some(pinned) if pinned == answered => Ok(()),
            Some(pinned) => {
                let pinned = Some(pinned.clone());
                drop(state);
                Err(self.region_changed("the reply came from", pinned, Some(answered.to_owned())))
            }
            None => {
                let endpoint = route.endpoint.clone();
                *route = Route::new(&self.shared.base_url, endpoint, Some(answered.to_owned()));
                Ok(())
            }
        }
    }

    /// Counts an attempt towards, or against, the region being down. Returns the alternates if it
    /// now seems to be.
    pub(crate) fn note_health(&self, suggests_outage: bool) -> Option<Vec<Region>> {
        let mut state = lock(&self.regional.state);
        state.failures = if suggests_outage { state.failures.saturating_add(1) } else { 0 };
        if state.failures < OUTAGE_AFTER || state.alternates.is_empty() {
            return None;
        }
        let (alternates, is_news) = (state.alternates.clone(), state.failures == OUTAGE_AFTER);
        drop(state);
        if is_news {
            let (region, alternates) = (self.region(), alternates.clone());
            self.emit(|| Event::RegionUnavailable { region, alternates });
        }
        Some(alternates)
    }

    fn region_changed(&self, how: &str, from: Option<String>, to: Option<String>) -> Box<Failure> {
        let name = |region: &Option<String>| match region {
            Some(region) => format!("`{}`", region.escape_debug()),
            None => "an unnamed region".to_owned(),
        };
        let message = format!(
            "{how} {}, and the session is pinned to {}; fail over to move",
            name(&to),
            name(&from)
        );
        self.emit(|| Event::RegionChanged { from, to });
        let mut failure = Failure::new(ErrorKind::RegionChanged, message);
        failure.alternates = self.alternates();
        failure
    }
}
