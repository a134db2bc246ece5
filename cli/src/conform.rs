//! `surefoot conform`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use indicatif::ProgressBar;
use surefoot_conformance::report::{junit, matrix};
use surefoot_conformance::{DriverCommand, OPENAPI, Report, Settings, Suite, case};

use crate::failure::{Failure, Result};
use crate::interrupt;
use crate::output::{self, Output, count};

#[derive(Args)]
#[command(group(ArgGroup::new("task").required(true).args(["driver", "list", "openapi", "schema"])))]
pub struct Options {
    /// The command that starts a driver; repeat it to compare SDKs
    #[arg(long, value_name = "CMD")]
    driver: Vec<DriverCommand>,
    /// Add the case files in this folder
    #[arg(long, value_name = "DIR")]
    cases: Vec<PathBuf>,
    /// Only cases with this in their name, or that check this requirement
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", requires = "driver")]
    junit: Option<PathBuf>,
    /// Write a Markdown table of requirements by driver
    #[arg(long, value_name = "FILE", requires = "driver")]
    matrix: Option<PathBuf>,
    /// How many driver processes run at once [default: 6]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long a step may take before the driver counts as hung [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    step_timeout: Option<Duration>,
    /// Print each case and what it checks
    #[arg(long)]
    list: bool,
    /// Print the OpenAPI document to generate the SDK under test from
    #[arg(long)]
    openapi: bool,
    /// Print the JSON Schema of a case file
    #[arg(long)]
    schema: bool,
}

pub async fn run(options: Options) -> Result {
    if options.openapi {
        return output::bytes(OPENAPI.as_bytes());
    }
    if options.schema {
        return output::line(format_args!("{:#}", case::schema()));
    }
    let mut suite = Suite::built_in();
    options.cases.iter().try_for_each(|folder| suite.add_folder(folder)).map_err(Failure::input)?;
    suite.select(&options.filter).map_err(Failure::input)?;
    if options.list {
        let line = |case: &case::Case| format!("{} ({})", case.name, case.checks.join(", "));
        return suite
            .cases()
            .iter()
            .try_for_each(|case| output::line(output::printable(&line(case))));
    }

    let open = |path: Option<&Path>| path.map(Output::file).transpose();
    let files = [open(options.junit.as_deref())?, open(options.matrix.as_deref())?];
    // Drivers are in process groups of their own, so it is dropping the run that ends them.
    let reports = tokio::select! {
        reports = run_drivers(&suite, &options) => reports?,
        () = interrupt::listen()? => return Err(Failure::failed("interrupted")),
    };
    for (file, text) in files.into_iter().zip([junit(&reports), matrix(&suite, &reports)]) {
        if let Some(mut file) = file {
            file.write(text.as_bytes())?;
            file.finish()?;
        }
    }
    match reports.iter().map(|report| report.totals().failed).sum::<usize>() {
        0 => Ok(()),
        failed => Err(Failure::failed(format!("{} failed", count(failed, "case")))),
    }
}

async fn run_drivers(suite: &Suite, options: &Options) -> Result<Vec<Report>> {
    let usual = Settings::default();
    let settings = Settings {
        jobs: options.jobs.map_or(usual.jobs, NonZeroUsize::get),
        step_timeout: options.step_timeout.unwrap_or(usual.step_timeout),
        ..usual
    };
    let mut reports = Vec::new();
    for driver in &options.driver {
        let bar = ProgressBar::new(suite.cases().len() as u64);
        let report = surefoot_conformance::run(suite, driver, &settings, |_| bar.inc(1)).await;
        bar.finish_and_clear();
        let report = report.map_err(Failure::input)?;
        output::line(&report)?;
        reports.push(report);
    }
    Ok(reports)
}
