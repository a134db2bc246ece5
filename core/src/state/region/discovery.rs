//! Learns the region: from its own operation, or from the reply that brings a token.

use std::sync::Arc;
use std::time::Duration;

use super::{Region, Route};
use crate::contract::{Discovery, Pointer};
use crate::host::platform::BoxFuture;
use crate::util::sync::lock;
use crate::wire::json;
use crate::{Client, Error, ErrorKind, Failure, Invalid, Url};

impl Client {
    /// Where calls go now. Concurrent calls share one discovery.
    pub(crate) async fn route(&self) -> Result<Arc<Route>, Box<Failure>> {
        {
            let state = lock(&self.regional.state);
            if let Some(route) = &state.route
                && state.expires.is_none_or(|expires| self.now() < expires)
            {
                return Ok(route.clone());
            }
        }
        self.regional.discovery.join(|| self.clone().discover()).await
    }

    fn discover(self) -> BoxFuture<'static, Result<Arc<Route>, Box<Failure>>> {
        Box::pin(async move {
            let base = &self.shared.base_url;
            let reply = match self.contract().discovery.as_ref().and_then(|d| d.path.as_ref()) {
                Some(path) => {
                    let mut request = self.bootstrap("discovery", "GET", base.append(path)?);
                    // It goes to the API itself, which may choose the region by these.
                    let options = Arc::make_mut(&mut request.client.options);
                    options.tenant.clone_from(&self.shared.options.tenant);
                    options.headers.clone_from(&self.shared.options.headers);
                    Some(request.send().await.map_err(failed)?.body)
                }
                None => self.discovery_with_token(self.regional.known_route().is_some()).await?,
            };
            match reply {
                Some(reply) => self.learn_region(&reply),
                // A fixed token brings no region, so the base URL is taken to be one.
                None => {
                    let mut state = lock(&self.regional.state);
                    state.expires = None;
                    let at_base = || Route::new(base, base.clone(), None);
                    Ok(state.route.get_or_insert_with(at_base).clone())
                }
            }
        })
    }

    /// Takes in the reply that brought a later token, which need not name the region again. If it
    /// names another, the route has ended, and each call asks anew until the old one is back.
    pub(crate) fn confirm_region(&self, reply: &[u8]) -> Result<(), Box<Failure>> {
        match self.learn_region(reply) {
            Err(failure) if failure.kind == ErrorKind::RegionChanged => {
                lock(&self.regional.state).expires = Some(Duration::ZERO);
                Err(failure)
            }
            _ => Ok(()),
        }
    }

    /// Takes in a reply that names the region. Another region than the pinned one is an error.
    pub(crate) fn learn_region(&self, reply: &[u8]) -> Result<Arc<Route>, Box<Failure>> {
        let default = Discovery::default();
        let at = &self.contract().discovery.as_ref().unwrap_or(&default).at;
        let found = json::at(reply, at).map_or(&b""[..], |found| found.get().as_bytes());
        let text = |name: &str| json::text_at(found, &Pointer::to([name]));

        let endpoint = text("endpoint").ok_or_else(|| unusable("it names no `endpoint`"))?;
        let first = (text("region"), self.regional_endpoint(&endpoint)?);
        let listed = json::at(found, &Pointer::to(["alternates"]));
        let listed: Vec<Region> = listed
            .and_then(|list| crate::contract::from_json(list.get().as_bytes()).ok())
            .unwrap_or_default();
        let mut offered = vec![first];
        offered.extend(listed.into_iter().filter_map(|region| {
            Some((Some(region.name), self.regional_endpoint(&region.endpoint).ok()?))
        }));

        let position = match &self.shared.wanted_region {
            None => 0,
            Some(wanted) => (offered.iter().position(|(name, _)| name.as_ref() == Some(wanted)))
                .ok_or_else(|| unusable(&format!("it does not offer the region `{wanted}`")))?,
        };
        let (region, endpoint) = offered[position].clone();
        let mut route = Route::new(&self.shared.base_url, endpoint, region);
        let lifetime = json::number_at(found, &Pointer::to(["session_ttl_seconds"]))
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());

        let mut state = lock(&self.regional.state);
        let pinned = state.route.clone();
        if let Some(pinned) = pinned.as_ref().filter(|_| self.regional.chosen) {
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
                return Err(self.region_changed("discovery now names", from, to));
            }
            // A name that only `X-Region` gave is kept.
            Some(pinned) if route.place.region.is_none() => route = pinned,
            _ => {}
        }
        state.expires = lifetime.map(|lifetime| self.now().saturating_add(lifetime));
        state.route = Some(route.clone());
        Ok(route)
    }

    pub(super) fn regional_endpoint(&self, endpoint: &str) -> Result<Url, Box<Failure>> {
        let url = Url::parse(endpoint).map_err(|Invalid(why)| unusable(&why))?;
        if self.shared.base_url.is_https() && !url.is_https() {
            return Err(unusable("its endpoint would leave HTTPS"));
        }
        Ok(url)
    }
}

fn unusable(why: &str) -> Box<Failure> {
    Failure::new(ErrorKind::Discovery, format!("discovery's answer is unusable: {why}"))
}

/// A 404 from discovery must not read as the caller's own resource being missing.
fn failed(error: Error) -> Box<Failure> {
    let mut failure = error.into_failure();
    if failure.status.is_some_and(|status| !matches!(status, 401 | 403 | 429))
        && failure.kind != ErrorKind::Credentials
    {
        failure.kind = ErrorKind::Discovery;
    }
    failure.message = format!("discovery failed: {}", failure.message);
    failure
}
