//! Time as tokio sees it, so that a test can pause it.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use crate::host::platform::{BoxFuture, Clock};

/// Tokio's timer rounds moments up, which overflows near the end of `Instant`'s range.
const NEVER: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

/// The clock of the surrounding tokio runtime.
#[derive(Clone, Copy, Debug)]
pub struct TokioClock {
    origin: Instant,
}

impl Default for TokioClock {
    fn default() -> Self {
        Self { origin: Instant::now() }
    }
}

impl Clock for TokioClock {
    fn now(&self) -> Duration {
        self.origin.elapsed()
    }

    fn wall(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn sleep_until(&self, moment: Duration) -> BoxFuture<'static, ()> {
        if moment >= NEVER {
            return Box::pin(std::future::pending());
        }
        let moment = self.origin + moment;
        // The timer is made on first poll, which unlike this call is sure to be in a runtime.
        Box::pin(async move { tokio::time::sleep_until(moment).await })
    }
}
