//! A region, as errors and events name it.

use serde::{Deserialize, Serialize};

use crate::contract::record;

/// One of the regions that discovery offers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// The API's name for it, such as `eu`.
    #[serde(rename = "region")]
    pub name: String,
    /// The base URL of calls to it.
    pub endpoint: String,
}

record! {
    Region;
    required: name = "region", endpoint;
    optional:;
    others: Ignored;
}
