use std::collections::BTreeMap;

use crate::read::{self, FromJson, Json};
use crate::{record, words};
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
    /// A user name and password in `Authorization` (RFC 7617).
    Basic,
    /// A secret under a name of the API's choosing.
    ApiKey {
        /// The part of the request that carries it.
        #[serde(rename = "in")]
        location: KeyLocation,
        /// The name of the header, query parameter or cookie.
        name: String,
    },
    /// A client certificate, which the transport presents.
    MutualTls,
}

/// The part of a request that carries an API key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum KeyLocation {
    Header,
    Query,
    Cookie,
}

/// A scheme as it is read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Members {
    r#type: String,
    token_url: Option<String>,
    r#in: Option<KeyLocation>,
    name: Option<String>,
}

record! {
    Members;
    required: r#type = "type";
    optional: token_url, r#in = "in", name;
    others: Refused;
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

impl FromJson for SecurityScheme {
    fn blank() -> Self {
        Self::Basic
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        *self = json.parse::<Members>()?.try_into().map_err(read::refuse)?;
        Ok(())
    }
}

words!(KeyLocation::Header);
