//! Slows a listing whose pages keep coming back empty.
//!
//! A filter may empty any number of pages in a row, so such a listing is never ended. But a server
//! that gives new cursors for ever must not be asked as fast as it can answer.

use std::time::Duration;

const FREE_PAGES: u32 = 500;
const STEP: Duration = Duration::from_micros(100);
const MAX_INTERVAL: Duration = Duration::from_secs(1);

/// A run of empty pages.
#[derive(Clone, Copy, Debug, Default)]
pub struct EmptyPages {
    run: u32,
    last_asked: Duration,
}

impl EmptyPages {
    /// Notes a page that was asked for at this moment. One that has items, or ends a pass over a
    /// feed, is progress.
    pub fn note(&mut self, asked: Duration, is_progress: bool) {
        self.run = if is_progress { 0 } else { self.run.saturating_add(1) };
        self.last_asked = asked;
    }

    /// How long to wait before asking for the next page. The time that the last one took counts,
    /// so a server that is far away or at work is not slowed further.
    pub fn pause(&self, now: Duration) -> Option<Duration> {
        let interval = (STEP * self.run.saturating_sub(FREE_PAGES)).min(MAX_INTERVAL);
        (self.last_asked + interval).checked_sub(now).filter(|pause| !pause.is_zero())
    }
}
