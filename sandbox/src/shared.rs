//! What every request and control can reach.

use std::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, watch};

use crate::api::Api;
use crate::archive::Archive;
use crate::identity::Proofs;
use crate::listener::Listener;
use crate::quota::Windows;
use crate::replica::Replica;
use crate::service::Service;
use crate::signing::Signer;
use crate::store::Store;
use crate::tasks::Tasks;
use crate::{Conditions, Error, Info, REGIONS, RegionUsage};

pub struct Shared {
    pub api: Arc<Api>,
    pub service: Box<dyn Service>,
    pub info: Info,
    pub front_door: String,
    pub conditions: Mutex<Arc<Conditions>>,
    pub regions: [RegionState; 2],
    pub store: Store,
    pub archive: Archive,
    pub signer: Signer,
    pub proofs: Proofs,
    /// Tokens from an earlier generation are revoked.
    pub token_generation: AtomicI64,
    pub tokens_issued: AtomicU64,
    /// Wakes event streams after a commit.
    pub commits: watch::Sender<()>,
    pub export_started: Notify,
    pub tasks: Tasks,
}

pub struct RegionState {
    pub listener: Listener,
    pub replica: Replica,
    pub quota: Windows,
    pub in_flight: AtomicUsize,
    pub usage: Mutex<RegionUsage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region(u8);

impl Region {
    pub const ALL: [Self; 2] = [Self(0), Self(1)];

    pub fn named(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|region| region.name() == name).ok_or_else(|| {
            Error::Invalid(format!("no region is `{name}`; use {}", REGIONS.join(" or ")))
        })
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn name(self) -> &'static str {
        REGIONS[self.index()]
    }

    pub fn other(self) -> Self {
        Self(1 - self.0)
    }
}

impl Shared {
    pub fn conditions(&self) -> Arc<Conditions> {
        lock(&self.conditions).clone()
    }

    pub fn region(&self, region: Region) -> &RegionState {
        &self.regions[region.index()]
    }

    /// Where a listener really is. No region means the front door.
    pub fn url(&self, region: Option<Region>) -> &str {
        region.map_or(&self.front_door, |region| &self.info.regions[region.index()].url)
    }

    /// Where clients are told that a region is.
    pub fn endpoint(&self, region: Region) -> String {
        let conditions = self.conditions();
        let advertised = conditions.advertise.get(region.name()).map(String::as_str);
        advertised.unwrap_or(self.url(Some(region))).trim_end_matches('/').to_owned()
    }

    /// The region that a listener sends new sessions to.
    pub fn home(&self, region: Option<Region>) -> Region {
        region.or_else(|| Region::named(&self.conditions().home_region).ok()).unwrap_or(Region(0))
    }

    pub fn committed(&self, region: Region, position: i64) {
        self.region(region).replica.committed(position);
        self.commits.send_replace(());
    }
}

/// One failed request must not take the rest with it, so poisoning is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
