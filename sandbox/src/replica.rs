//! How far a region's replica has got through the region's history.
//!
//! Rows carry the position of the write that made them, so a view is a position, and a read at the
//! replica's position cannot see anything later.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::shared::lock;

pub struct Replica(Mutex<Log>);

struct Log {
    applied: i64,
    on_the_way: VecDeque<(Instant, i64)>,
}

impl Replica {
    pub fn at(position: i64) -> Self {
        Self(Mutex::new(Log { applied: position, on_the_way: VecDeque::new() }))
    }

    pub fn committed(&self, position: i64) {
        lock(&self.0).on_the_way.push_back((Instant::now(), position));
    }

    pub fn catch_up(&self, position: i64) {
        let mut log = lock(&self.0);
        log.applied = log.applied.max(position);
    }

    /// Never goes back, even when the lag is raised.
    pub fn position(&self, lag_ms: u64) -> i64 {
        let lag = Duration::from_millis(lag_ms);
        let mut log = lock(&self.0);
        while let Some((_, position)) = log.on_the_way.pop_front_if(|(at, _)| at.elapsed() >= lag) {
            log.applied = log.applied.max(position);
        }
        log.applied
    }
}
