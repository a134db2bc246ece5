//! One exit status for several writes, as in a batch or a journal.

use surefoot::{Error, Outcome};

use crate::failure::{Failure, Result, Verdict};
use crate::output::count;

#[derive(Default)]
pub struct Tally {
    applied: usize,
    not_applied: usize,
    unknown: usize,
    errors: usize,
}

impl Tally {
    /// Counts a write by its error, if it has one, and returns its outcome.
    pub fn add(&mut self, error: Option<&Error>) -> Outcome {
        let outcome = error.map_or(Outcome::Applied, |error| error.outcome);
        self.errors += usize::from(error.is_some());
        *match outcome {
            Outcome::Applied => &mut self.applied,
            Outcome::NotApplied => &mut self.not_applied,
            Outcome::Unknown => &mut self.unknown,
        } += 1;
        outcome
    }

    /// Any doubt makes the whole unknown, and "nothing was written" is said only of all.
    pub fn verdict(&self) -> Result {
        let Self { applied, not_applied, unknown, errors } = *self;
        let verdict = match (errors, unknown, applied) {
            (0, ..) => return Ok(()),
            (_, 1.., _) => Verdict::new(Outcome::Unknown, "a write is in doubt"),
            (_, _, 1..) => Verdict::new(Outcome::Applied, "a write was applied"),
            _ => Verdict::new(Outcome::NotApplied, "no write was applied"),
        };
        let writes = count(applied + not_applied + unknown, "write");
        let message =
            format!("of {writes}: {applied} applied, {not_applied} not applied, {unknown} unknown");
        Err(Failure::incomplete(verdict, message))
    }
}
