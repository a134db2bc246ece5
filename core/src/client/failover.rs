//! Moving to another region, which only the application decides, and which starts a new session.

use std::sync::Arc;

use crate::call::bootstrap;
use crate::{Client, Error, Event, Failure, Intent, Invalid, Region};

/// The result of [`Client::failover`].
#[derive(Debug)]
pub struct Failover<C = Client> {
    /// A new session in the other region.
    pub client: C,
    /// Writes that may have happened in the old region. Only the old client can resolve them,
    /// when that region is back.
    pub unresolved: Vec<Intent>,
}

impl Failover {
    /// With the new client as a generated SDK's.
    pub fn convert<C: From<Client>>(self) -> Failover<C> {
        Failover { client: self.client.into(), unresolved: self.unresolved }
    }
}

impl Client {
    /// The region that the session is pinned to, once that is known.
    pub fn region(&self) -> Option<String> {
        self.0.region.name()
    }

    /// The other regions that discovery has named.
    pub fn alternates(&self) -> Vec<Region> {
        self.0.region.alternates()
    }

    /// Starts a new session in the named region, or else in discovery's first alternate.
    ///
    /// No state token, key, cursor or operation id crosses. This client stays as it is.
    pub async fn failover(&self, region: Option<&str>) -> Result<Failover, Error> {
        if self.0.region.known_route().is_none() {
            bootstrap::route(&self.0).await.map_err(Failure::of_no_write)?;
        }
        let alternates = self.alternates();
        match alternates.iter().find(|other| region.is_none_or(|name| other.name == name)) {
            Some(target) => self.failover_to(target).await,
            None if alternates.is_empty() => {
                Err(Invalid("no other region is known; give its name and endpoint".into()).into())
            }
            None => {
                let names: Vec<_> = alternates.iter().map(|other| other.name.as_str()).collect();
                Err(Invalid(format!("the other regions are {}", names.join(", "))).into())
            }
        }
    }

    /// Like [`failover`](Self::failover), to a region that the application knows of by itself.
    pub async fn failover_to(&self, target: &Region) -> Result<Failover, Error> {
        let region =
            self.0.region.failover(&self.0.shared, target).map_err(Failure::of_no_write)?;
        let mut unresolved = self.pending().await?;
        if let Some(there) = region.place() {
            unresolved.retain(|intent| intent.place().is_none_or(|place| !place.is_same(&there)));
        }
        let mut client = self.new_session();
        client.0.region = Arc::new(region);
        Arc::make_mut(&mut client.0.options).state_token = None;
        self.0.emit(|| Event::Failover { from: self.region(), to: Some(target.name.clone()) });
        Ok(Failover { client, unresolved })
    }
}
