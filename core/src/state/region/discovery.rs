//! Reads the reply that names the region: discovery's own, or the one that brings a token.

use std::sync::Arc;
use std::time::Duration;

use super::{RegionState, Route};
use crate::contract::{Discovery, Pointer};
use crate::state::shared::Shared;
use crate::util::sync::lock;
use crate::wire::json;
use crate::{ErrorKind, Failure, Invalid, Region, Url};

impl RegionState {
    /// With no reply to learn from, keeps the known route, or else takes the base URL for good.
    pub(crate) fn stay_at_base(&self, shared: &Shared) -> Arc<Route> {
        let (base, mut state) = (&shared.base_url, lock(&self.state));
        state.expires = None;
        state.route.get_or_insert_with(|| Route::new(base, base.clone(), None)).clone()
    }

    /// Reads the reply that brought a renewed token, which need not name the region again. If it
    /// names another, the route expires, so that every call runs discovery until the old one is
    /// back.
    pub(crate) fn confirm(&self, shared: &Shared, reply: &[u8]) -> Result<(), Box<Failure>> {
        match self.learn(shared, reply) {
            Err(failure) if failure.kind == ErrorKind::RegionChanged => {
                lock(&self.state).expires = Some(Duration::ZERO);
                Err(failure)
            }
            _ => Ok(()),
        }
    }

    /// Reads a reply that names the region. Another region than the pinned one is an error.
    pub(crate) fn learn(&self, shared: &Shared, reply: &[u8]) -> Result<Arc<Route>, Box<Failure>> {
        let default = Discovery::default();
        let at = &shared.api.contract.discovery.as_ref().unwrap_or(&default).at;
        let found = json::at(reply, at).map_or(&b""[..], |found| found.get().as_bytes());
        let text = |name: &str| json::text_at(found, &Pointer::to([name]));

        let endpoint = text("endpoint").ok_or_else(|| unusable("it names no `endpoint`"))?;
        let first = (text("region"), parse_endpoint(shared, &endpoint)?);
        let listed = json::at(found, &Pointer::to(["alternates"]));
        let listed: Vec<Region> = listed
            .and_then(|list| crate::contract::from_json(list.get().as_bytes()).ok())
            .unwrap_or_default();
        let mut offered = vec![first];
        offered.extend(listed.into_iter().filter_map(|region| {
            Some((Some(region.name), parse_endpoint(shared, &region.endpoint).ok()?))
        }));

        let position = match &shared.wanted_region {
            None => 0,
            Some(wanted) => (offered.iter().position(|(name, _)| name.as_ref() == Some(wanted)))
                .ok_or_else(|| unusable(&format!("it does not offer the region `{wanted}`")))?,
        };
        let (region, endpoint) = offered[position].clone();
        let mut route = Route::new(&shared.base_url, endpoint, region);
        let lifetime = json::number_at(found, &Pointer::to(["session_ttl_seconds"]))
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());

        let mut state = lock(&self.state);
        let pinned = state.route.clone();
        if let Some(pinned) = pinned.as_ref().filter(|_| self.chosen) {
            return Ok(pinned.clone());
        }
        let home = &pinned.as_ref().unwrap_or(&route).place;
        state.alternates = offered
            .into_iter()
            .filter(|(name, _)| *name != home.region)
            .filter_map(|(name, url)| Some(Region { name: name?, endpoint: url.as_str().into() }))
            .collect();
        match pinned {
            Some(pinned) if !pinned.place.is_same(&route.place) => {
                drop(state);
                let (from, to) = (pinned.place.region.clone(), route.place.region.clone());
                return Err(self.changed(shared, "discovery now names", from, to));
            }
            // A name that only `X-Region` gave is kept.
            Some(pinned) if route.place.region.is_none() => route = pinned,
            _ => {}
        }
        state.expires = lifetime.map(|lifetime| shared.moment_in(lifetime));
        state.route = Some(route.clone());
        Ok(route)
    }
}

pub(super) fn parse_endpoint(shared: &Shared, endpoint: &str) -> Result<Url, Box<Failure>> {
    let url = Url::parse(endpoint).map_err(|Invalid(why)| unusable(&why))?;
    if shared.base_url.is_https() && !url.is_https() {
        return Err(unusable("its endpoint would leave HTTPS"));
    }
    Ok(url)
}

fn unusable(why: &str) -> Box<Failure> {
    Failure::new(ErrorKind::Discovery, format!("discovery's answer is unusable: {why}"))
}
