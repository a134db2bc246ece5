//! `surefoot init`

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use surefoot_generator::{Init, Initialised, Lock, Project, Workflow, import};

use crate::document::{Reading, warn};
use crate::failure::Result;
use crate::generate::{chosen, languages};
use crate::output::{self, count, note};

const WORKFLOW_NEEDS: &str = "A workflow's comments say which variables and secrets to set.";

#[derive(Args)]
pub struct Options {
    /// The OpenAPI document: a JSON or YAML file
    #[arg(value_hint = ValueHint::FilePath, required_unless_present_any = ["workflow", "release_workflow"])]
    spec: Option<PathBuf>,
    /// Another generator's configuration: stainless.yml, Speakeasy's gen.yaml or workflow.yaml, or
    /// Fern's generators.yml
    #[arg(long, value_name = "CONFIG", value_hint = ValueHint::FilePath, requires = "spec")]
    from: Option<PathBuf>,
    /// The names of an existing SDK's methods, in the form that `inspect --json` prints
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// A language to generate; repeat it for several [default: all]
    #[arg(long, value_name = "L", value_parser = languages(), value_delimiter = ',')]
    lang: Vec<String>,
    /// The package's name [default: from the document]
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// A kit or a checkout of Surefoot, whose runtime the packages are to use
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    runtime: Option<PathBuf>,
    /// Also write a GitHub workflow that checks the SDKs and posts their changes on each pull
    /// request. With no document, write only that, for the project that is here
    #[arg(long)]
    workflow: bool,
    /// Also write one that builds and publishes the packages when a version is tagged. It too can
    /// be written alone
    #[arg(long)]
    release_workflow: bool,
    /// Copy the runtime into each package, which then installs alone. A kit's is always copied
    #[arg(long, requires = "runtime")]
    bundle: bool,
}

pub fn run(options: Options) -> Result {
    let wanted =
        [(options.workflow, Workflow::Check), (options.release_workflow, Workflow::Release)];
    let workflows: Vec<_> = wanted.into_iter().filter_map(|(is, it)| is.then_some(it)).collect();
    let write_workflows = |project: &Project| -> Result<Vec<_>> {
        workflows.iter().map(|workflow| Ok(workflow.write(project)?)).collect()
    };
    let Some(document) = options.spec else {
        let files = write_workflows(&Project::find(Path::new(""))?)?;
        return output::line(format!("Wrote {}. {WORKFLOW_NEEDS}", list(&files)));
    };
    let mut init = Init {
        document,
        overlays: options.reading.overlays,
        allowed_folders: options.reading.allow_refs,
        package: options.package,
        languages: options.lang.iter().flat_map(|lang| chosen(lang)).collect(),
        runtime: options.runtime,
        bundle: options.bundle,
        names: options.names,
        ..Init::default()
    };
    if let Some(config) = &options.from {
        init.imported = import(config, &init)?;
    }
    let Initialised { project, loaded, mut files, names_taken, .. } = init.run()?;
    files.extend(write_workflows(&project)?);
    warn(&loaded.warnings);
    for rename in loaded.lock.iter().flat_map(Lock::renames) {
        note!("note: {rename}");
    }

    let operations = count(loaded.model.primary_operations().count(), "operation");
    let mut text = format!("Wrote {}, for {operations}.\n", list(&files));
    if !workflows.is_empty() {
        text += &format!("{WORKFLOW_NEEDS}\n");
    }
    if init.names.is_some() || !init.imported.names.is_empty() {
        text += &format!("Kept the existing SDK's names for {}.\n", count(names_taken, "method"));
    }
    if !init.imported.left_over.is_empty() {
        text += "\nNot carried over:\n";
        text.extend(init.imported.left_over.iter().map(|line| format!("  - {line}\n")));
    }
    text += "\nNext, `surefoot inspect` shows what is unprotected, and `surefoot generate` writes the SDKs.";
    output::line(output::printable(&text))
}

fn list(files: &[PathBuf]) -> String {
    files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(", ")
}
