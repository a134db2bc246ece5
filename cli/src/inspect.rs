//! `surefoot inspect`

use clap::Args;
use surefoot_generator::Inspection;

use crate::document::{Document, warn};
use crate::failure::Result;
use crate::output;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    document: Document,
    /// Print the report, or the error, as one JSON object
    #[arg(long)]
    pub json: bool,
}

pub fn run(options: &Options) -> Result {
    let loaded = options.document.load(None)?;
    warn(&loaded.warnings);
    let report = Inspection::new(&loaded.model);
    if options.json { output::json(&report) } else { output::line(report.to_string().trim_end()) }
}
