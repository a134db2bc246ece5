use std::collections::BTreeMap;
use std::fmt;

use super::{Report, Totals, Verdict, features, line};

/// A fault that repeats in every request need not be shown for every request.
const FAILURES_SHOWN: usize = 6;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut skipped = BTreeMap::<String, usize>::new();
        for case in &self.cases {
            match &case.verdict {
                Verdict::Passed => {}
                Verdict::Unsupported(lacking) => {
                    *skipped.entry(features(lacking)).or_default() += 1
                }
                Verdict::Failed { failures, stderr } => {
                    writeln!(f, "FAILED {} ({})", case.name, case.checks.join(", "))?;
                    for failure in failures.iter().take(FAILURES_SHOWN) {
                        writeln!(f, "  {}", failure.to_string().replace('\n', "\n  "))?;
                    }
                    if failures.len() > FAILURES_SHOWN {
                        writeln!(f, "  and {} more", failures.len() - FAILURES_SHOWN)?;
                    }
                    for text in stderr {
                        writeln!(f, "  | {}", line(text))?;
                    }
                    writeln!(f)?;
                }
            }
        }
        for (lacking, count) in skipped {
            writeln!(f, "unsupported without {lacking}: {count}")?;
        }
        let Totals { passed, failed, unsupported } = self.totals();
        write!(
            f,
            "{}: {passed} passed, {failed} failed, {unsupported} unsupported in {:.1} s",
            line(&self.driver),
            self.elapsed.as_secs_f64()
        )
    }
}
