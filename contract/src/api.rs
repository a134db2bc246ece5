use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::record;
use crate::{Contract, FORMAT_VERSION, FormatError, Location, SecurityScheme, format, is_default};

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
    /// The names of all secret fields and parameters, of replies too, which a log leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitive: Vec<String>,
    /// What a client may assume of every operation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub contract: Contract,
    /// The security schemes, by the names that operations use for them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub security: BTreeMap<String, SecurityScheme>,
    /// The parameters that the client gives to calls which have none of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<ClientParameter>,
}

record! {
    Api;
    required: format;
    optional: base_url, servers, sensitive, contract, security, parameters;
    others: Refused;
}

/// A parameter that is set once for all of a client's calls, such as a version or an account id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientParameter {
    /// As it is on the wire; unique among the API's.
    pub name: String,
    /// The part of the request that carries it.
    #[serde(rename = "in")]
    pub location: Location,
    /// Its value unless the application or the environment gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// The environment variable that holds its value unless the application gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// It goes with every call, and not only with the operations that declare it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub everywhere: bool,
}

record! {
    ClientParameter;
    required: name, location = "in";
    optional: default, variable, everywhere;
    others: Refused;
}

impl ClientParameter {
    /// Whether this is the parameter with that name and place.
    pub fn is(&self, name: &str, location: Location) -> bool {
        let ignores_case = location == Location::Header;
        self.location == location
            && (self.name == name || (ignores_case && self.name.eq_ignore_ascii_case(name)))
    }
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
            sensitive: Vec::new(),
            contract,
            security: BTreeMap::new(),
            parameters: Vec::new(),
        }
    }
}
