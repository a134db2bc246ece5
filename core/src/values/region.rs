//! A region, as errors and events name it.

use serde::{Deserialize, Serialize};

/// One of the regions that discovery offers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// The API's name for it, such as `eu`.
    #[serde(rename = "region")]
    pub name: String,
    /// The base URL of calls to it.
    pub endpoint: String,
}
