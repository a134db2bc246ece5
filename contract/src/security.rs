use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One way to satisfy an operation: every scheme named, each with its scopes.
pub type Requirement = BTreeMap<String, Vec<String>>;

/// How a credential travels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
pub enum SecurityScheme {
    /// An access token in `Authorization`. OAuth 2, OpenID Connect and DPoP schemes are all this:
    /// the credential decides whether it is bound to a key.
    Bearer {
        /// The token endpoint for the client-credentials grant; may be relative to the base URL.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        token_url: Option<String>,
    },
    Basic,
    ApiKey {
        #[serde(rename = "in")]
        location: KeyLocation,
        name: String,
    },
    /// A client certificate, which the transport presents.
    MutualTls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeyLocation {
    Header,
    Query,
    Cookie,
}
