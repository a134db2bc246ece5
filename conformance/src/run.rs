//! Runs a suite: several driver processes, each playing one case at a time.
//!
//! A process never has two cases at once, so a hang or a crash is blamed on the right one.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::driver::Driver;
use crate::runner::{Runner, unanswered};
use crate::{Case, CaseResult, DriverCommand, DriverError, Report, Suite, Verdict};

/// How a suite is run.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How many driver processes run at once. Cases mostly wait, so this may exceed the cores.
    pub jobs: usize,
    /// How long a step may take before the driver counts as hung.
    pub step_timeout: Duration,
    /// How long a driver may take to answer `hello`.
    pub start_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            jobs: 6,
            step_timeout: Duration::from_secs(30),
            start_timeout: Duration::from_secs(120),
        }
    }
}

/// Plays every case against a driver, calling `progress` as each ends.
///
/// It fails only if the driver cannot be started at all. It must run on a Tokio runtime.
pub async fn run(
    suite: &Suite,
    command: &DriverCommand,
    settings: &Settings,
    progress: impl Fn(&CaseResult),
) -> Result<Report, DriverError> {
    let started = Instant::now();
    let (first, hello) = Driver::start(command, settings.start_timeout).await?;
    let runner = Runner { command, settings, lacks: &hello.lacks };
    let queue = RefCell::new(suite.cases().iter().enumerate());
    let next = || queue.borrow_mut().next();

    let mut first = Some(first);
    let workers = (0..settings.jobs.max(1)).map(|_| {
        let mut driver = first.take();
        let (runner, next, progress) = (&runner, &next, &progress);
        async move {
            let mut results = Vec::new();
            while let Some((index, case)) = next() {
                let result = run_case(runner, case, &mut driver).await;
                progress(&result);
                results.push((index, result));
            }
            if let Some(driver) = driver {
                driver.finish().await;
            }
            results
        }
    });
    let mut results: Vec<_> = join_all(workers).await.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    let cases = results.into_iter().map(|(_, result)| result).collect();
    Ok(Report { driver: hello.name, cases, elapsed: started.elapsed() })
}

async fn run_case(runner: &Runner<'_>, case: &Case, slot: &mut Option<Driver>) -> CaseResult {
    let started = Instant::now();
    let mut lacking = case.features();
    lacking.retain(|feature| runner.lacks.contains(feature));
    let verdict = if lacking.is_empty() {
        run_supported(runner, case, slot).await
    } else {
        Verdict::Unsupported(lacking)
    };
    CaseResult {
        name: case.name.clone(),
        checks: case.checks.clone(),
        verdict,
        elapsed: started.elapsed(),
    }
}

/// Plays a case, and leaves the slot empty if the driver is of no further use.
async fn run_supported(runner: &Runner<'_>, case: &Case, slot: &mut Option<Driver>) -> Verdict {
    let mut driver = match slot.take() {
        Some(driver) => driver,
        None => match Driver::start(runner.command, runner.settings.start_timeout).await {
            Ok((driver, _)) => driver,
            Err(error) => {
                let failures = vec![unanswered("starting the driver", error.to_string())];
                return Verdict::Failed { failures, stderr: Vec::new() };
            }
        },
    };
    driver.clear();
    let failures = runner.run(case, &mut driver).await;
    let broken = driver.output().broken.is_some();
    if broken {
        driver.kill().await;
    }
    let stderr = driver.output().stderr.iter().cloned().collect();
    *slot = (!broken).then_some(driver);
    if failures.is_empty() { Verdict::Passed } else { Verdict::Failed { failures, stderr } }
}
