use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Contract, FORMAT_VERSION, FormatError, SecurityScheme, format, is_default};

/// What is true of every operation of an API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Api {
    /// The version of the descriptor's format; see [`FORMAT_VERSION`].
    pub format: u32,
    /// Where calls go unless the application says otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The servers that operations declare for themselves. A saved intent is sent to no other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
    /// What a client may assume of every operation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub contract: Contract,
    /// The security schemes, by the names that operations use for them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub security: BTreeMap<String, SecurityScheme>,
}

impl Api {
    /// Reads a descriptor. One of an unsupported format is refused, with the side to upgrade.
    pub fn from_json(json: &str) -> Result<Self, FormatError> {
        format::parse(json)
    }
}

impl From<Contract> for Api {
    fn from(contract: Contract) -> Self {
        Self {
            format: FORMAT_VERSION,
            base_url: None,
            servers: Vec::new(),
            contract,
            security: BTreeMap::new(),
        }
    }
}
