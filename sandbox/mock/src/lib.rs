//! Serves any OpenAPI document through the sandbox's middleware.
//!
//! The middleware keeps the declared contract: credentials, keys, limits and the envelope. This
//! crate supplies the handlers, which it works out from the document's paths and schemas. Like the
//! sandbox, it shares no decision with the client runtime.
//!
//! ```no_run
//! use surefoot_mock::{Mock, Promise, Settings, Spec};
//!
//! let spec = Spec::load("openapi.yaml".as_ref(), &[], &Default::default()).expect("it is valid");
//! let mock = Mock::start(spec, Settings::default())?;
//! mock.configure(|conditions| conditions.broken = vec![Promise::Replay.into()])?;
//! // Call `mock.info().url`, then see what really happened:
//! assert!(mock.ledger()?.executions.is_empty());
//! # Ok::<(), surefoot_mock::Error>(())
//! ```

#![warn(missing_docs)]

mod describe;
mod errors;
mod handlers;
mod ids;
mod job;
mod objects;
mod plan;
mod request;
mod values;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::ops::Deref;
use std::sync::Arc;

use serde_json::{Map, Value};
pub use surefoot_sandbox::{Broken, Conditions, Controls, Error, Promise};
use surefoot_sandbox::{Sandbox, Settings as Listening};
pub use surefoot_schema::Spec;

use self::handlers::Handlers;
use self::plan::Plan;

/// The most objects that a collection can start with.
const MAX_ITEMS: u32 = 10_000;

/// What is fixed when the mock starts, and the conditions that it starts in.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The address to listen on. The default is loopback.
    pub host: IpAddr,
    /// The base URL's port; the next two are taken as well. Zero takes any three that are free.
    pub port: u16,
    /// The same seed and the same requests give the same values.
    pub seed: u64,
    /// How many objects each listing starts with.
    pub items: u32,
    /// An id that the mock has never seen is not found. Otherwise its object is made up.
    pub strict_ids: bool,
    /// Only the mock's own credentials are accepted. Otherwise any is a caller of its own.
    pub strict_credentials: bool,
    /// A JSON Merge Patch of the [`Conditions`] in which the API behaves as it declares.
    pub conditions: Map<String, Value>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            host: Listening::default().host,
            port: 0,
            seed: 0,
            items: 25,
            strict_ids: false,
            strict_credentials: false,
            conditions: Map::new(),
        }
    }
}

/// A running mock, with the sandbox's [`Controls`]. It stops when dropped.
#[derive(Debug)]
pub struct Mock(Sandbox);

impl Mock {
    /// Listens, and serves the document until it is dropped.
    pub fn start(spec: impl Into<Arc<Spec>>, settings: Settings) -> Result<Self, Error> {
        if settings.items > MAX_ITEMS {
            return Err(Error::Invalid(format!(
                "a listing can start with at most {MAX_ITEMS} items"
            )));
        }
        let spec = spec.into();
        let api = Arc::new(describe::api(&spec, &settings));
        let mut conditions = Conditions::of(&api);
        conditions
            .patch(&api, settings.conditions.clone())
            .map_err(|error| Error::Invalid(format!("cannot use the conditions: {error}")))?;
        let listening =
            Listening { host: settings.host, port: settings.port, data: None, conditions };
        let handlers = Handlers::new(Plan::new(spec, api.clone(), settings));
        Sandbox::serve(api, handlers, listening).map(Self)
    }

    /// A bearer token for each OAuth client, by the client's id.
    pub fn tokens(&self) -> BTreeMap<String, String> {
        let clients = self.conditions().clients.into_keys();
        clients.filter_map(|id| Some((id.clone(), self.token_of(&id)?))).collect()
    }
}

impl Deref for Mock {
    type Target = Controls;

    fn deref(&self) -> &Controls {
        &self.0
    }
}
