//! `surefoot generate`

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueHint};
use surefoot_generator::{Language, Target, generate};

use crate::document::{Document, warn};
use crate::failure::{Failure, Result};
use crate::output::{self, count, note};

const ALL: &str = "all";

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    document: Document,
    /// The SDK's language. `all` writes each to a folder of its name under DIR
    #[arg(long, value_name = "L", value_parser = languages())]
    lang: String,
    /// Where to write. Files that Surefoot did not write are left alone
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: PathBuf,
    /// The package's name [default: from the document]
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// A checkout of Surefoot, whose runtime the package is to use
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    runtime: Option<PathBuf>,
    /// Copy the runtime into the package, which then installs alone
    #[arg(long, requires = "runtime")]
    bundle: bool,
    /// Write nothing, and fail if DIR is out of date
    #[arg(long)]
    check: bool,
}

fn languages() -> PossibleValuesParser {
    PossibleValuesParser::new(Language::ALL.iter().map(|language| language.name()).chain([ALL]))
}

pub fn run(options: Options) -> Result {
    let Options { document, lang, out, package, runtime, bundle, check } = options;
    let loaded = document.load(package)?;
    warn(&loaded.warnings);

    let chosen = Language::ALL.iter().filter(|language| lang == ALL || lang == language.name());
    let targets = chosen.map(|&language| {
        let out = if lang == ALL { out.join(language.name()) } else { out.clone() };
        Target { language, out, runtime: runtime.clone(), bundle }
    });
    let plan = generate(&loaded.model, &targets.collect::<Vec<_>>()).map_err(Failure::input)?;
    let (out, files) = (out.display(), count(plan.file_count(), "file"));

    if check {
        if plan.is_current() {
            return output::line(format!("{out} is up to date ({files})."));
        }
        let changes: String = plan.changes().map(|change| format!("\n  {change}")).collect();
        let failure = Failure::failed(format!("{out} is out of date:{changes}"));
        return Err(failure.help("run the same command without `--check`"));
    }

    plan.apply().map_err(Failure::input)?;
    for warning in plan.warnings() {
        note!("warning: {warning}");
    }
    let operations = count(loaded.model.primary_operations().count(), "operation");
    let news = if plan.is_current() { ", unchanged" } else { "" };
    let install = plan.instructions();
    output::line(format!(
        "Generated {operations} in {out} ({files}{news}).\n\n{}",
        install.trim_end()
    ))
}
