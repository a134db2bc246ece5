//! What a run found, and the three ways to print it.

mod junit;
mod matrix;
mod terminal;

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::time::Duration;

use crate::protocol::Feature;
pub use junit::junit;
pub use matrix::matrix;

/// One driver's run. It displays as the terminal summary.
#[derive(Clone, Debug)]
pub struct Report {
    /// The name that the driver gave.
    pub driver: String,
    /// A result for each case.
    pub cases: Vec<CaseResult>,
    /// How long the run took.
    pub elapsed: Duration,
}

/// What came of one case.
#[derive(Clone, Debug)]
pub struct CaseResult {
    /// The case's name.
    pub name: String,
    /// The ids of the requirements that it checks.
    pub checks: Vec<String>,
    /// Whether it passed.
    pub verdict: Verdict,
    /// How long it took.
    pub elapsed: Duration,
}

/// Whether a case passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Both sides saw what the case says.
    Passed,
    /// One side saw something else.
    Failed {
        /// Each difference.
        failures: Vec<Failure>,
        /// The last lines of the driver's standard error.
        stderr: Vec<String>,
    },
    /// The case was not run, because the driver lacks these features.
    Unsupported(BTreeSet<Feature>),
}

/// One difference between what a case says and what happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The step, request or member that differs.
    pub place: String,
    /// What the case says.
    pub expected: String,
    /// What happened.
    pub actual: String,
}

/// How many cases had each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// The cases that passed.
    pub passed: usize,
    /// The cases that failed.
    pub failed: usize,
    /// The cases that need a feature which the driver lacks.
    pub unsupported: usize,
}

impl Report {
    /// Counts the verdicts.
    pub fn totals(&self) -> Totals {
        Totals::of(&self.cases)
    }
}

impl Totals {
    fn of<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Self {
        let mut totals = Self::default();
        for case in cases {
            match case.verdict {
                Verdict::Passed => totals.passed += 1,
                Verdict::Failed { .. } => totals.failed += 1,
                Verdict::Unsupported(_) => totals.unsupported += 1,
            }
        }
        totals
    }

    fn all(self) -> usize {
        self.passed + self.failed + self.unsupported
    }
}

impl Failure {
    /// A difference at a place.
    pub fn new(place: impl Display, expected: impl Display, actual: impl Display) -> Self {
        Self {
            place: place.to_string(),
            expected: expected.to_string(),
            actual: actual.to_string(),
        }
    }

    pub(crate) fn within(mut self, outer: &str) -> Self {
        self.place = match self.place.as_str() {
            "" => outer.to_owned(),
            inner => format!("{outer}: {inner}"),
        };
        self
    }
}

impl From<Failure> for Vec<Failure> {
    fn from(failure: Failure) -> Self {
        vec![failure]
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [place, expected, actual] =
            [&self.place, &self.expected, &self.actual].map(|t| line(t));
        write!(f, "{place}\n  expected: {expected}\n  actual:   {actual}")
    }
}

/// A driver's text as one short line that can do nothing to a terminal or an XML parser.
fn line(text: &str) -> String {
    const LONGEST: usize = 1000;
    let harmful = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut characters = text.chars().map(|c| if harmful(c) { ' ' } else { c });
    let mut line: String = characters.by_ref().take(LONGEST).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

fn features(lacking: &BTreeSet<Feature>) -> String {
    lacking.iter().map(Feature::to_string).collect::<Vec<_>>().join(", ")
}
