//! Whether a server would still recognise a key, a cursor or an operation id.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use surefoot_contract::record;

const ASSUMED_RETENTION: Duration = Duration::from_secs(600);

/// For how much longer a key first sent at one wall-clock time may be sent at another, if at all.
///
/// The last tenth of the retention is left for time in flight and for clocks that disagree. A
/// first send that lies far in the future means that a clock is wrong, so its age is not known.
pub fn retention_left(
    first_sent: Duration,
    now: Duration,
    retention: Option<Duration>,
) -> Option<Duration> {
    let usable = retention.unwrap_or(ASSUMED_RETENTION) / 10 * 9;
    usable.checked_sub(now.abs_diff(first_sent)).filter(|left| !left.is_zero())
}

/// Where a call went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The base URL that the client was built with. Failover keeps it.
    pub api: String,
    /// The base URL that the call used.
    pub endpoint: String,
    /// `None` if the API has no regions, or none is known yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

record! {
    Place;
    required: api, endpoint;
    optional: region;
    others: Ignored;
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
