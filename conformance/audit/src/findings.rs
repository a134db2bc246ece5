//! Verdicts as probes give them, and the one finding that is kept for each operation and check.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use surefoot_generator::model::OperationId;

use crate::check::{self, Check};
use crate::exchange::Shared;
use crate::mend::Mend;
use crate::plan::Plan;
use crate::{Finding, Verdict};

/// The operation of a finding that is about the API as a whole.
const WHOLE_API: &str = "*";
/// A finding tells of no more faults, and shows no more exchanges.
const MAX_SHOWN: usize = 8;

/// A probe stops at the first thing that keeps it from a verdict, and says what that was.
pub type Checked<T = Judgement> = Result<T, Unchecked>;

pub struct Judgement {
    pub verdict: Verdict,
    evidence: String,
    exchanges: Vec<Shared>,
    mend: Option<Mend>,
}

#[derive(Clone)]
pub struct Unchecked {
    pub reason: String,
    exchanges: Vec<Shared>,
}

pub fn held<'a>(
    evidence: impl Into<String>,
    shown: impl IntoIterator<Item = &'a Shared>,
) -> Judgement {
    Judgement { verdict: Verdict::Held, ..unchecked(evidence, shown).into() }
}

pub fn broken<'a>(
    evidence: impl Into<String>,
    shown: impl IntoIterator<Item = &'a Shared>,
) -> Judgement {
    Judgement { verdict: Verdict::Broken, ..unchecked(evidence, shown).into() }
}

pub fn unchecked<'a>(
    reason: impl Into<String>,
    shown: impl IntoIterator<Item = &'a Shared>,
) -> Unchecked {
    Unchecked { reason: reason.into(), exchanges: shown.into_iter().cloned().collect() }
}

impl Judgement {
    #[must_use]
    pub fn mended_by(self, mend: impl Into<Option<Mend>>) -> Self {
        Self { mend: mend.into(), ..self }
    }

    /// What was seen, for a probe to which it is no verdict.
    pub fn into_unchecked(self) -> Unchecked {
        Unchecked { reason: self.evidence, exchanges: self.exchanges }
    }
}

impl Unchecked {
    /// Says what was being tried.
    #[must_use]
    pub fn during(self, context: &str) -> Self {
        Self { reason: format!("{context} {}", self.reason), ..self }
    }

    #[must_use]
    pub fn followed_by(self, advice: &str) -> Self {
        Self { reason: format!("{} {advice}", self.reason), ..self }
    }
}

impl From<String> for Unchecked {
    fn from(reason: String) -> Self {
        unchecked(reason, [])
    }
}

impl From<&str> for Unchecked {
    fn from(reason: &str) -> Self {
        unchecked(reason, [])
    }
}

impl From<Unchecked> for Judgement {
    fn from(Unchecked { reason, exchanges }: Unchecked) -> Self {
        Self { verdict: Verdict::NotChecked, evidence: reason, exchanges, mend: None }
    }
}

/// By operation, and then in the order of the checks.
#[derive(Default)]
pub struct Findings(BTreeMap<(Option<OperationId>, Option<usize>), Finding>);

impl Findings {
    /// One fault outweighs any number of replies that held, and one of those any that showed nothing.
    pub fn add(
        &mut self,
        plan: &Plan,
        operation: Option<OperationId>,
        check: Check,
        new: Judgement,
    ) {
        let weight = |verdict| {
            [Verdict::NotChecked, Verdict::Held, Verdict::Broken]
                .iter()
                .position(|one| *one == verdict)
        };
        match self.0.entry((operation, check::ALL.iter().position(|one| *one == check))) {
            Entry::Vacant(place) => drop(place.insert(finding(plan, operation, check, new))),
            Entry::Occupied(mut old) if weight(new.verdict) > weight(old.get().verdict) => {
                old.insert(finding(plan, operation, check, new));
            }
            // A second fault is told only if it needs another mend.
            Entry::Occupied(mut old) if new.verdict == Verdict::Broken && new.mend.is_some() => {
                let (old, mut new) = (old.get_mut(), finding(plan, operation, check, new));
                new.overlay.retain(|line| !old.overlay.contains(line));
                if !new.overlay.is_empty() && old.exchanges.len() < MAX_SHOWN {
                    old.evidence = format!("{} {}", old.evidence, new.evidence);
                    old.exchanges.extend(new.exchanges);
                }
                old.overlay.extend(new.overlay);
            }
            Entry::Occupied(_) => {}
        }
    }

    pub fn into_vec(self) -> Vec<Finding> {
        self.0.into_values().collect()
    }
}

fn finding(
    plan: &Plan,
    operation: Option<OperationId>,
    check: Check,
    judged: Judgement,
) -> Finding {
    let Judgement { verdict, evidence, exchanges, mend } = judged;
    let clean = |text: String| plan.secrets.text(text);
    let shown = exchanges.iter().take(MAX_SHOWN);
    Finding {
        operation: clean(operation.map_or(WHOLE_API, |id| plan.operation(id).name()).to_owned()),
        check: check.name,
        verdict,
        evidence: clean(evidence),
        requirement: check.requirement,
        exchanges: shown.map(|one| one.shown(plan, verdict == Verdict::Broken)).collect(),
        overlay: mend.into_iter().flat_map(Mend::into_lines).map(clean).collect(),
    }
}
