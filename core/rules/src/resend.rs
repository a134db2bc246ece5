//! Whether a server would still recognise a key, a cursor or an operation id.

use std::time::Duration;

use serde::{Deserialize, Serialize};

const ASSUMED_RETENTION: Duration = Duration::from_secs(600);

/// Whether a key first sent at one wall-clock time may be sent at another.
///
/// The last tenth of the retention is left for time in flight and for clocks that disagree. A
/// first send that lies far in the future means that a clock is wrong, so its age is not known.
pub fn within_retention(first_sent: Duration, now: Duration, retention: Option<Duration>) -> bool {
    now.abs_diff(first_sent) < retention.unwrap_or(ASSUMED_RETENTION) / 10 * 9
}

/// Where a call went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The base URL that the client was built with. Failover keeps it.
    pub api: String,
    /// The base URL that the call used.
    pub endpoint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

impl Place {
    /// Whether both are served from the same state. A region may move to another endpoint.
    pub fn is_same(&self, other: &Self) -> bool {
        let same_endpoint = self.endpoint == other.endpoint;
        match (&self.region, &other.region) {
            (Some(here), Some(there)) => here == there && (same_endpoint || self.api == other.api),
            _ => same_endpoint,
        }
    }
}
