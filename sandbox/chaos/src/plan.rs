//! The state that connections share: which fault comes next, and the counts.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Counts, Error, Fault, Faults};

/// What is to happen to one request.
pub(crate) struct Decision {
    pub fault: Option<Fault>,
    /// How far into the body a cut falls, from 0 up to but not including 1.
    pub depth: f64,
    pub settings: Faults,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    random: fastrand::Rng,
    faults: Faults,
    script: VecDeque<Option<Fault>>,
    spared: Vec<String>,
    counts: Counts,
}

impl Plan {
    pub fn new(seed: u64, faults: Faults, spared: Vec<String>) -> Result<Self, Error> {
        faults.check()?;
        let random = fastrand::Rng::with_seed(seed);
        let state =
            State { random, faults, script: VecDeque::new(), spared, counts: Counts::default() };
        Ok(Self(Arc::new(Mutex::new(state))))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a request and decides what happens to it.
    pub fn admit(&self, path: &str) -> Decision {
        let mut state = self.state();
        state.counts.requests += 1;
        let settings = state.faults;
        if state.spared.iter().any(|prefix| path.starts_with(prefix)) {
            return Decision { fault: None, depth: 0.0, settings };
        }
        // Always two draws, so that a change of rates does not shift the sequence.
        let (draw, depth) = (state.random.f64(), state.random.f64());
        let fault = state.script.pop_front().unwrap_or_else(|| settings.pick(draw));
        Decision { fault, depth, settings }
    }

    pub fn set_faults(&self, faults: Faults) -> Result<(), Error> {
        faults.check()?;
        self.state().faults = faults;
        Ok(())
    }

    pub fn script(&self, fates: impl IntoIterator<Item = Option<Fault>>) {
        self.state().script.extend(fates);
    }

    pub fn count(&self, change: impl FnOnce(&mut Counts)) {
        change(&mut self.state().counts);
    }

    pub fn record(&self, fault: Fault) {
        self.count(|counts| counts.record(fault));
    }

    pub fn counts(&self) -> Counts {
        self.state().counts
    }
}
