//! The descriptors that a generated crate embeds.

use std::sync::{Arc, OnceLock};

use crate::contract::{Api, Contract, Operation};
use crate::{Client, ClientBuilder, Identity, Request};

/// What is true of a whole SDK.
#[derive(Debug)]
pub struct Sdk {
    /// The client's identity on the wire.
    pub name: &'static str,
    /// The SDK's version, which is sent with its name.
    pub version: &'static str,
    /// The environment variable with the credential to use if the application gives none.
    pub credential_variable: Option<&'static str>,
    /// The environment variable with the base URL to use if the application gives none.
    pub base_url_variable: Option<&'static str>,
    /// The JSON of its [`Api`].
    pub api: &'static str,
}

impl Sdk {
    /// Starts a client of this SDK, with what the environment variables give.
    pub fn builder<C: From<Client>>(&self) -> ClientBuilder<C> {
        let builder = match Api::from_json(self.api) {
            Ok(api) => ClientBuilder::new(api),
            Err(error) => ClientBuilder::new(Contract::plain().into()).refuse(error.to_string()),
        };
        builder
            .variables(self.credential_variable, self.base_url_variable)
            .identity(Identity::new(self.name, self.version))
    }
}

/// The JSON of an [`Operation`], which is parsed when it is first called.
#[derive(Debug)]
pub struct Descriptor {
    json: &'static str,
    parsed: OnceLock<Result<Arc<Operation>, String>>,
}

impl Descriptor {
    /// Holds the JSON without parsing it.
    pub const fn new(json: &'static str) -> Self {
        Self { json, parsed: OnceLock::new() }
    }

    pub(super) fn request(&self, client: &Client) -> Request {
        let parse = || Operation::from_json(self.json).map(Arc::new).map_err(|e| e.to_string());
        match self.parsed.get_or_init(parse) {
            Ok(operation) => client.call(operation.clone()),
            Err(problem) => client.request("GET", "/").refuse(problem),
        }
    }
}
