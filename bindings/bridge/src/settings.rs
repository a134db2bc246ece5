//! The settings of a new client.

use surefoot::contract::node::Node;
use surefoot::contract::{Api, Contract, from_json, record};
use surefoot::{BudgetPolicy, ClientBuilder, Error, Identity};

use crate::options::{self, Given, Millis};
use crate::record::{self, invalid};

struct Settings {
    base_url: Option<String>,
    region: Option<String>,
    token: Option<String>,
    /// The environment variables to fall back on. WebAssembly has none, so its host reads them.
    credential_variable: Option<String>,
    base_url_variable: Option<String>,
    principal: Option<String>,
    allow_plain_http: Option<bool>,
    budget: Option<Budget>,
    pacing: Option<bool>,
    /// The default is the environment's, where there is one.
    log_urls_and_bodies: Option<bool>,
    /// The SDK's name and version. The runtime's own are the default.
    name: Option<String>,
    version: Option<String>,
    /// The language and host, such as `python/3.12 linux-x86_64`.
    platform: Option<String>,
    options: Option<options::Record>,
    /// The path of a SQLite journal.
    #[cfg(feature = "native")]
    journal: Option<String>,
    #[cfg(feature = "native")]
    network: Option<native::Network>,
}

record! {
    Settings;
    required:;
    optional: base_url, region, token, credential_variable, base_url_variable, principal,
        allow_plain_http, budget, pacing, log_urls_and_bodies, name, version, platform, options,
        #[cfg(feature = "native")] journal, #[cfg(feature = "native")] network;
    others: Refused;
}

struct Budget {
    percent: Option<u32>,
    reserve: Option<u32>,
    window_ms: Option<Millis>,
}

record! {
    Budget;
    required:;
    optional: percent, reserve, window_ms;
    others: Refused;
}

/// A builder with the settings applied, to which a binding adds its host's objects.
///
/// `api` is a generated SDK's descriptor, a contract as JSON, or the word `standard` or `plain`.
pub fn builder(api: &str, settings: &str) -> Result<ClientBuilder, Error> {
    let settings: Settings = record::read(settings, "client's settings")?;
    let usual = Identity::default();
    let identity = Identity {
        name: settings.name.unwrap_or(usual.name),
        version: settings.version.unwrap_or(usual.version),
        platform: settings.platform.unwrap_or(usual.platform),
    };
    let budget = settings.budget.map(|budget| {
        let usual = BudgetPolicy::default();
        BudgetPolicy {
            percent: budget.percent.unwrap_or(usual.percent),
            reserve: budget.reserve.unwrap_or(usual.reserve),
            window: budget.window_ms.map_or(usual.window, |Millis(window)| window),
        }
    });
    let builder = surefoot::Client::builder(parse_api(api)?)
        .contain_panics()
        .identity(identity)
        .variables(settings.credential_variable.as_deref(), settings.base_url_variable.as_deref())
        .given(
            settings.options.map(options::Record::for_client).transpose()?,
            ClientBuilder::options,
        )
        .given(settings.base_url, ClientBuilder::base_url)
        .given(settings.region, ClientBuilder::region)
        .given(settings.token, ClientBuilder::token)
        .given(settings.principal, ClientBuilder::principal)
        .given(settings.allow_plain_http, ClientBuilder::allow_plain_http)
        .given(settings.pacing, ClientBuilder::pacing)
        .given(settings.log_urls_and_bodies, ClientBuilder::log_urls_and_bodies)
        .given(budget, ClientBuilder::budget);
    #[cfg(feature = "native")]
    let builder = builder.given(settings.network.map(Into::into), ClientBuilder::network).given(
        settings.journal.map(surefoot::journal::SqliteJournal::open).transpose()?,
        ClientBuilder::journal,
    );
    Ok(builder)
}

/// The built-in transport, for a binding to wrap. `network` is that member of a client's settings.
#[cfg(feature = "native")]
pub fn native_transport(network: &str) -> Result<surefoot::native::NativeTransport, Error> {
    let network: native::Network = record::read(network, "client's settings")?;
    Ok(surefoot::native::NativeTransport::new(network.into())?)
}

fn parse_api(api: &str) -> Result<Api, Error> {
    match (api, Node::parse(api.as_bytes())) {
        ("standard", _) => Ok(Contract::standard().into()),
        ("plain", _) => Ok(Contract::plain().into()),
        (_, Some(object @ Node::Object(_))) if object.child("format").is_some() => {
            Api::from_json(api).map_err(|error| invalid(error.to_string()))
        }
        // A contract's keys are the same in every language, so they get no other spelling.
        (_, Some(Node::Object(_))) => from_json::<Contract>(api.as_bytes())
            .map(Api::from)
            .map_err(|error| invalid(format!("the contract's settings are unusable: {error}"))),
        _ => Err(invalid("the contract must be `standard`, `plain` or a full contract")),
    }
}

#[cfg(feature = "native")]
mod native {
    use surefoot::contract::record;
    use surefoot::native::{NetworkSettings, Proxy};

    use crate::options::Millis;

    pub(super) struct Network {
        connect_timeout_ms: Option<Millis>,
        /// A URL, or empty for none. The default is the environment's.
        proxy: Option<String>,
        /// PEM text.
        root_certificates: Option<Vec<String>>,
        /// PEM text, with the private key.
        client_certificate: Option<String>,
        http2: Option<bool>,
        max_connections: Option<usize>,
        max_idle_connections: Option<usize>,
        idle_connection_timeout_ms: Option<Millis>,
    }

    record! {
        Network;
        required:;
        optional: connect_timeout_ms, proxy, root_certificates, client_certificate, http2,
            max_connections, max_idle_connections, idle_connection_timeout_ms;
        others: Refused;
    }

    impl From<Network> for NetworkSettings {
        fn from(network: Network) -> Self {
            let usual = Self::default();
            let roots = network.root_certificates.into_iter().flatten();
            Self {
                connect_timeout: network.connect_timeout_ms.map_or(usual.connect_timeout, |t| t.0),
                proxy: match network.proxy {
                    None => usual.proxy,
                    Some(url) if url.is_empty() => Proxy::Direct,
                    Some(url) => Proxy::Url(url),
                },
                root_certificates: roots.map(String::into_bytes).collect(),
                client_certificate: network.client_certificate.map(String::into_bytes),
                http2: network.http2.unwrap_or(usual.http2),
                max_connections: network.max_connections,
                max_idle_connections: network
                    .max_idle_connections
                    .unwrap_or(usual.max_idle_connections),
                idle_connection_timeout: network
                    .idle_connection_timeout_ms
                    .map_or(usual.idle_connection_timeout, |t| t.0),
            }
        }
    }
}
