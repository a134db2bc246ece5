//! `cargo xtask test`.

mod compile;
mod conformance;
mod packages;
mod platforms;
mod release;
mod smoke;

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValue;

use crate::platform::Platform;
use crate::steps::Steps;
use crate::{breaks, languages};

#[derive(Args)]
pub struct Options {
    /// What to test [default: everything]
    #[arg(value_parser = languages::or([
        PossibleValue::new("release").help("The release workflow, and the licences of dependencies"),
        PossibleValue::new("platforms").help("Other systems: compile for them, and with --slow run on them"),
        PossibleValue::new("packages").help("With --slow, an API team's packages: built, checked and installed"),
    ]))]
    targets: Vec<String>,
    /// Add the slow tests: third-party servers, large files, real documents
    #[arg(long)]
    slow: bool,
    /// Run on this platform only, in the slow tests of `platforms`; repeat it for several
    #[arg(long = "platform", value_name = "NAME", default_value = "all")]
    platforms: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut steps = Steps::default();
    if languages::is_chosen(&options.targets, "release") {
        release::run(&mut steps);
    }
    if languages::is_chosen(&options.targets, "platforms") {
        compile::run(&mut steps, options.slow);
        if options.slow {
            platforms::run(&mut steps, &Platform::named(&options.platforms)?);
        }
    }
    if options.slow && languages::is_chosen(&options.targets, "packages") {
        packages::run(&mut steps);
    }
    let built: Vec<_> = languages::chosen(&options.targets)
        .filter_map(|language| Some((language, language.test(&mut steps, options.slow)?)))
        .collect();
    for (language, _) in built.iter().filter(|_| options.slow) {
        let title = format!("{}'s smoke test", language.hosts()[0]);
        steps.run(&title, || smoke::run(*language, &language.prepare_corpus()?));
    }
    breaks::test(&mut steps, &options.targets, options.slow, breaks::SEED);
    conformance::run(&mut steps, &built);
    steps.finish()
}
