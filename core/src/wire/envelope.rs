//! The header fields that an API's contract names, resolved once for each client.

use http::header::USER_AGENT;
use http::{HeaderMap, HeaderName};

use crate::Invalid;
use crate::contract::{Contract, EnvelopeField, Pacing};
use crate::wire::encode::{header_name, header_value};

/// How an SDK names itself to servers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The SDK's package name.
    pub name: String,
    /// The SDK's own version, not the API's.
    pub version: String,
    /// The language and host, such as `rust/linux-x86_64`.
    pub platform: String,
}

impl Identity {
    /// A Rust SDK on this host.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        use std::env::consts::{ARCH, OS};
        Self { name: name.into(), version: version.into(), platform: format!("rust/{OS}-{ARCH}") }
    }
}

impl Default for Identity {
    fn default() -> Self {
        Self::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"))
    }
}

#[derive(Debug)]
pub(crate) struct Envelope {
    pub request_id: Option<HeaderName>,
    pub deadline: Option<HeaderName>,
    pub state_token: Option<HeaderName>,
    pub region: Option<HeaderName>,
    pub client_support: Option<HeaderName>,
    pub tenant: Option<HeaderName>,
    pub traceparent: Option<HeaderName>,
    pub tracestate: Option<HeaderName>,
    pub test_mode: Option<HeaderName>,
    /// What every request says of the client.
    pub identity: HeaderMap,
    pub pacing: Pacing,
}

impl Envelope {
    pub(crate) fn new(contract: &Contract, identity: &Identity) -> Result<Self, Invalid> {
        let name = |field| contract.header(field).map(header_name).transpose();
        let mut fixed = HeaderMap::new();
        let agent = format!("{}/{} ({})", identity.name, identity.version, identity.platform);
        fixed.insert(USER_AGENT, header_value("User-Agent", &agent)?);
        for (field, text) in [
            (EnvelopeField::ClientName, &identity.name),
            (EnvelopeField::ClientVersion, &identity.version),
            (EnvelopeField::ClientPlatform, &identity.platform),
        ] {
            if let Some(name) = name(field)? {
                let value = header_value(name.as_str(), text)?;
                fixed.insert(name, value);
            }
        }
        let test_mode = contract.test_mode.as_ref().map(|mode| header_name(&mode.header));
        Ok(Self {
            request_id: name(EnvelopeField::RequestId)?,
            deadline: name(EnvelopeField::Deadline)?,
            state_token: name(EnvelopeField::StateToken)?,
            region: name(EnvelopeField::Region)?,
            client_support: name(EnvelopeField::ClientSupport)?,
            tenant: name(EnvelopeField::Tenant)?,
            traceparent: name(EnvelopeField::Traceparent)?,
            tracestate: name(EnvelopeField::Tracestate)?,
            test_mode: test_mode.transpose()?,
            identity: fixed,
            pacing: contract.pacing.clone(),
        })
    }
}
