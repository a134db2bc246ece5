use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::api::Api;
use crate::archive::{self, Archive};
use crate::identity::{Claims, TENANT};
use crate::listener::Listener;
use crate::payments::{self, Payments, exporter};
use crate::replica::Replica;
use crate::service::Service;
use crate::shared::{Region, RegionState, Shared};
use crate::signing::Signer;
use crate::store::{self, Store};
use crate::tasks::{Tasks, Threads};
use crate::{Client, Conditions, Controls, Error, routes};

/// What is fixed when the sandbox starts, and the conditions that it starts in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The address to listen on. The default is loopback.
    pub host: IpAddr,
    /// The front door's port; the regions take the next two. Zero takes any three that are free.
    pub port: u16,
    /// A SQLite file to keep the data in. Without one, the data goes when the sandbox does.
    pub data: Option<PathBuf>,
    /// How it behaves at first.
    pub conditions: Conditions,
}

impl Default for Settings {
    fn default() -> Self {
        let host = Ipv4Addr::LOCALHOST.into();
        Self { host, port: 0, data: None, conditions: Conditions::default() }
    }
}

/// A sandbox's addresses and credentials. With a data file, the credentials outlast a restart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Info {
    /// The front door, which serves discovery, tokens and the document, and never stops.
    pub url: String,
    /// Where the API itself is served.
    pub regions: Vec<RegionInfo>,
    /// The tenant that the ready tokens belong to.
    pub tenant: String,
    /// A bearer token with every scope.
    pub token: String,
    /// The same in test mode, which has its own data and can provoke failures.
    pub test_token: String,
    /// The OAuth token endpoint.
    pub token_url: String,
    /// The OAuth clients, as they were at the start.
    pub clients: BTreeMap<String, Client>,
    /// The controls over HTTP. The path holds a secret, since any web page can reach loopback.
    pub control: String,
}

/// One region of a sandbox.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegionInfo {
    /// Its name, as replies give it.
    pub name: String,
    /// Its base URL.
    pub url: String,
}

/// A running sandbox, with its [`Controls`]. It stops when dropped.
///
/// It runs on threads of its own, so it works alike from synchronous code and from any runtime.
pub struct Sandbox {
    controls: Controls,
    front_door: Listener,
    _threads: Threads,
}

impl Sandbox {
    /// Listens, and serves until it is dropped.
    pub fn start(settings: Settings) -> Result<Self, Error> {
        let sandbox = Self::serve(payments::API.clone(), Payments, settings)?;
        let shared = &sandbox.controls.0;
        shared.tasks.spawn(exporter::run(shared.clone()));
        Ok(sandbox)
    }

    /// Serves another API through the same middleware. Start from its own [`Conditions::of`].
    ///
    /// If it has no discovery path, its base URL is the first region's, which takes the first port.
    pub fn serve(api: Arc<Api>, service: impl Service, settings: Settings) -> Result<Self, Error> {
        settings.conditions.check(&api)?;
        let [door, first] = if api.discovery_path().is_some() { [0, 1] } else { [1, 0] };
        let front_door = reserve(&settings, door)?;
        let listeners = [reserve(&settings, first)?, reserve(&settings, 2)?];
        let threads = Threads::start()?;
        let (url, tasks) = (front_door.url(), threads.tasks.clone());
        let shared = Arc::new(assemble(api, Box::new(service), settings, url, listeners, tasks)?);
        front_door.start(&shared.tasks.runtime, routes::router(&shared, None))?;
        shared.tasks.spawn(archive::run(shared.clone()));
        let sandbox = Self { controls: Controls(shared), front_door, _threads: threads };
        for region in Region::ALL {
            sandbox.restore_region(region.name())?;
        }
        Ok(sandbox)
    }
}

impl Drop for Sandbox {
    /// Connections end first, so that nothing starts a task while the threads are stopping.
    fn drop(&mut self) {
        self.front_door.stop();
        for region in &self.controls.0.regions {
            region.listener.stop();
        }
    }
}

impl Deref for Sandbox {
    type Target = Controls;

    fn deref(&self) -> &Controls {
        &self.controls
    }
}

impl std::fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sandbox").field("url", &self.info().url).finish_non_exhaustive()
    }
}

fn reserve(settings: &Settings, offset: u16) -> Result<Listener, Error> {
    let port = match settings.port {
        0 => 0,
        first => first.checked_add(offset).ok_or_else(|| {
            Error::Invalid(format!("port {first} is too high; the regions need the next two"))
        })?,
    };
    Listener::reserve(SocketAddr::new(settings.host, port))
}

fn assemble(
    api: Arc<Api>,
    service: Box<dyn Service>,
    Settings { data, mut conditions, .. }: Settings,
    front_door: String,
    listeners: [Listener; 2],
    tasks: Tasks,
) -> Result<Shared, Error> {
    let store = Store::open(data.as_deref())?;
    let (secret, token_generation, heads) = store.transact(|db| {
        service.prepare(db)?;
        let (secret, generation): (Vec<u8>, i64) =
            db.query_row("SELECT secret, token_generation FROM sandbox", [], |row| row.try_into())?;
        let [first, second] = Region::ALL.map(|region| store::head(db, region));
        Ok::<_, Error>((secret, generation, [first?, second?]))
    })?;
    let signer = Signer::new(&secret);
    for (id, client) in &mut conditions.clients {
        if client.secrets.is_empty() {
            client.secrets = [1, 2].map(|n| signer.derive(&format!("client {id} {n}"))).into();
        }
    }
    let locate = |(region, listener): (Region, &Listener)| RegionInfo {
        name: region.name().into(),
        url: listener.url(),
    };
    let url = if api.discovery_path().is_some() { front_door.clone() } else { listeners[0].url() };
    let ready = |id| api.clients.get(id).map(|client| Claims::ready(id, client).sign(&signer));
    let info = Info {
        regions: Region::ALL.into_iter().zip(&listeners).map(locate).collect(),
        tenant: TENANT.into(),
        token: ready("merchant").unwrap_or_default(),
        test_token: ready("merchant-test").unwrap_or_default(),
        token_url: format!("{url}{}", routes::token_paths(&api)[0]),
        clients: conditions.clients.clone(),
        control: format!("{front_door}{}", routes::control_path(&signer)),
        url,
    };
    let state = |listener, head| RegionState {
        listener,
        replica: Replica::at(head),
        quota: Default::default(),
        in_flight: Default::default(),
        usage: Default::default(),
    };
    let [first, second] = listeners;
    Ok(Shared {
        info,
        front_door,
        service,
        conditions: Mutex::new(Arc::new(conditions)),
        regions: [state(first, heads[0]), state(second, heads[1])],
        archive: Archive::open(data.as_deref(), api.limits.archive_retention)?,
        api,
        store,
        signer,
        proofs: Default::default(),
        token_generation: token_generation.into(),
        tokens_issued: Default::default(),
        commits: Default::default(),
        export_started: Default::default(),
        tasks,
    })
}
