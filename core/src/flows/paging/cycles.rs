//! Detects a listing that loops, in constant memory.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

const RECENT: usize = 1024;

/// A loop within the recent steps is detected as it closes. A longer one is detected within three
/// laps by Brent's algorithm: it returns to a landmark that moves at each power of two.
#[derive(Default)]
pub(super) struct CycleDetector {
    recent: VecDeque<u64>,
    landmark: Option<u64>,
    steps: u64,
}

impl CycleDetector {
    pub fn has(&self, step: &impl Hash) -> bool {
        let step = digest(step);
        self.landmark == Some(step) || self.recent.contains(&step)
    }

    pub fn add(&mut self, step: &impl Hash) {
        let step = digest(step);
        if self.recent.len() == RECENT {
            self.recent.pop_front();
        }
        self.recent.push_back(step);
        self.steps += 1;
        if self.steps.is_power_of_two() {
            self.landmark = Some(step);
        }
    }
}

pub(super) fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps_until_noticed(circle: usize) -> Option<usize> {
        let mut cycles = CycleDetector::default();
        (0..3 * circle).find(|step| {
            let noticed = cycles.has(&(step % circle));
            cycles.add(&(step % circle));
            noticed
        })
    }

    #[test]
    fn a_short_circle_is_noticed_as_it_closes() {
        for circle in [1, 2, 7, RECENT] {
            assert_eq!(steps_until_noticed(circle), Some(circle));
        }
    }

    #[test]
    fn a_circle_longer_than_the_memory_is_noticed_too() {
        assert!(steps_until_noticed(RECENT + 100) > Some(RECENT + 100));
    }
}
