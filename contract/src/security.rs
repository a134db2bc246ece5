use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One way to satisfy an operation: every scheme named, each with its scopes.
pub type Requirement = BTreeMap<String, Vec<String>>;

/// How a credential travels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", try_from = "Members")]
pub enum SecurityScheme {
    /// An access token in `Authorization`. OAuth 2, OpenID Connect and DPoP schemes are all this:
    /// the credential decides whether it is bound to a key.
    Bearer {
        /// The token endpoint for the client-credentials grant; may be relative to the base URL.
        #[serde(skip_serializing_if = "Option::is_none")]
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

/// A scheme as it is read. To find a tag itself, serde would compile a buffer for any value.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Members {
    r#type: String,
    token_url: Option<String>,
    r#in: Option<KeyLocation>,
    name: Option<String>,
}

impl TryFrom<Members> for SecurityScheme {
    type Error = &'static str;

    fn try_from(members: Members) -> Result<Self, Self::Error> {
        Ok(match (members.r#type.as_str(), members.token_url, members.r#in, members.name) {
            ("bearer", token_url, None, None) => Self::Bearer { token_url },
            ("basic", None, None, None) => Self::Basic,
            ("api-key", None, Some(location), Some(name)) => Self::ApiKey { location, name },
            ("mutual-tls", None, None, None) => Self::MutualTls,
            _ => {
                return Err("a scheme is `bearer` with an optional `token_url`, `api-key` with \
                    `in` and `name`, `basic` or `mutual-tls`");
            }
        })
    }
}
