//! Named, timed steps. A failed check does not hide the checks after it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

#[derive(Default)]
pub struct Steps {
    done: Vec<Step>,
}

struct Step {
    name: String,
    took: Duration,
    passed: bool,
}

impl Steps {
    /// Does `work` and records how it went. `None` means that it failed, so that steps which need
    /// its result can be left out; the run as a whole then fails in [`Steps::finish`].
    pub fn run<T>(&mut self, name: &str, work: impl FnOnce() -> Result<T>) -> Option<T> {
        eprintln!("\n==> {name}");
        let start = Instant::now();
        let result = work().inspect_err(|error| eprintln!("error: {error:#}"));
        let step = Step { name: name.to_owned(), took: start.elapsed(), passed: result.is_ok() };
        eprintln!("{}", step.line());
        self.done.push(step);
        result.ok()
    }

    /// Prints every step's time, and fails if any step did.
    pub fn finish(self) -> Result<()> {
        eprintln!();
        for step in &self.done {
            eprintln!("{}", step.line());
        }
        let failed: Vec<_> =
            self.done.iter().filter(|step| !step.passed).map(|step| step.name.as_str()).collect();
        let took = self.done.iter().map(|step| step.took).sum();
        eprintln!("{}", Step { name: "in all".into(), took, passed: failed.is_empty() }.line());
        ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
        Ok(())
    }
}

impl Step {
    fn line(&self) -> String {
        let verdict = if self.passed { "ok" } else { "FAILED" };
        format!("{verdict:>6} {:>7.1} s  {}", self.took.as_secs_f64(), self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_step_fails_the_run_and_later_steps_still_happen() {
        let mut steps = Steps::default();
        assert_eq!(steps.run("lint", || Err::<u8, _>(anyhow::anyhow!("no linter"))), None);
        assert_eq!(steps.run("tests", || Ok(7)), Some(7));
        assert_eq!(steps.finish().unwrap_err().to_string(), "failed: lint");
    }
}
