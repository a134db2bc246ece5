//! `surefoot generate`

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueHint};
use surefoot_generator::{Language, Lock, Project, Target, generate};

use crate::diff;
use crate::document::{Document, warn};
use crate::failure::{Failure, Result};
use crate::output::{self, count, note};

const ALL: &str = "all";

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    document: Document,
    /// The SDK's language. `all` writes each to a folder of its name under DIR [default: the
    /// project's]
    #[arg(long, value_name = "L", value_parser = languages())]
    lang: Option<String>,
    /// Where to write. Files that Surefoot did not write are left alone [default: the project's]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, requires = "lang")]
    out: Option<PathBuf>,
    /// The package's name [default: from the project or the document]
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// A kit or a checkout of Surefoot, whose runtime the package is to use
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    runtime: Option<PathBuf>,
    /// Copy the runtime into the package, which then installs alone. A kit's is always copied
    #[arg(long)]
    bundle: bool,
    /// Write nothing, and fail if an SDK or the project's lock is out of date
    #[arg(long)]
    check: bool,
}

pub fn languages() -> PossibleValuesParser {
    PossibleValuesParser::new(Language::ALL.iter().map(|language| language.name()).chain([ALL]))
}

/// The languages that a value of `--lang` stands for.
pub fn chosen(lang: &str) -> impl Iterator<Item = Language> {
    Language::ALL.into_iter().filter(move |language| lang == ALL || lang == language.name())
}

pub fn no_folder_for(project: &Project, lang: &str) -> Failure {
    let (name, what) = if lang == ALL { ("python", "any SDK") } else { (lang, lang) };
    let message = format!("{} has no folder for {what}", project.file().display());
    Failure::input(message).help(format!("add `{name} = \"sdks/{name}\"` under `[languages]`"))
}

pub fn run(options: Options) -> Result {
    let mut source = options.document.source()?;
    source.options.package.clone_from(&options.package);
    let targets = options.targets(source.project.as_ref())?;
    let released = source.project.as_ref().filter(|_| !options.check).and_then(diff::released);
    source.options.snapshot = released.is_some();
    let loaded = source.load()?;
    warn(&loaded.warnings);

    let mut plan = generate(&loaded.model, &targets)?;
    match source.project.as_ref().zip(loaded.lock.as_ref()) {
        // A further overlay makes an SDK for one occasion, whose names are not the project's.
        Some(_) if !options.document.reading.overlays.is_empty() => {}
        Some((project, lock)) => project.save_lock(lock, &mut plan)?,
        None => warn_of_project(&source.document),
    }
    for rename in loaded.lock.iter().flat_map(Lock::renames) {
        note!("note: {rename}");
    }
    let (out, files) = (options.folders(&targets), count(plan.file_count(), "file"));

    if options.check {
        let is = if options.out.is_none() && targets.len() > 1 { "are" } else { "is" };
        if plan.is_current() {
            return output::line(format!("{out} {is} up to date ({files})."));
        }
        let changes: String = plan.changes().map(|change| format!("\n  {change}")).collect();
        let what = if options.out.is_none() { "the project" } else { &out };
        let failure = Failure::failed(format!("{what} is out of date:{changes}"));
        return Err(failure.help("run the same command without `--check`"));
    }

    plan.apply()?;
    for warning in plan.warnings() {
        note!("warning: {warning}");
    }
    if let Some((project, released)) = source.project.as_ref().zip(released) {
        diff::warn_of_breaks(project, &released, &loaded);
    }
    let operations = count(loaded.model.primary_operations().count(), "operation");
    let news = if plan.is_current() { ", unchanged" } else { "" };
    let install = plan.instructions();
    output::line(format!(
        "Generated {operations} in {out} ({files}{news}).\n\n{}",
        install.trim_end()
    ))
}

impl Options {
    /// The project's SDKs, with whatever the arguments replace.
    fn targets(&self, project: Option<&Project>) -> Result<Vec<Target>> {
        let lang = self.lang.as_deref().unwrap_or(ALL);
        let mut targets = match (&self.out, project) {
            (Some(out), _) => {
                let target = |language: Language| {
                    let out = if lang == ALL { out.join(language.name()) } else { out.clone() };
                    let alone = Target { language, out: out.clone(), runtime: None, bundle: false };
                    project.map_or(alone, |project| project.target(language, out))
                };
                chosen(lang).map(target).collect()
            }
            (None, Some(project)) => project.targets(),
            (None, None) => {
                let help = "give both, or start a project with `surefoot init SPEC`";
                return Err(Failure::input("a document needs `--lang` and `--out`").help(help));
            }
        };
        targets.retain(|target| chosen(lang).any(|language| language == target.language));
        if let Some(project) = project.filter(|_| targets.is_empty()) {
            return Err(no_folder_for(project, lang));
        }
        for target in &mut targets {
            target.runtime = self.runtime.clone().or(target.runtime.take());
            target.bundle |= self.bundle;
        }
        Ok(targets)
    }

    fn folders(&self, targets: &[Target]) -> String {
        let own = targets.iter().map(|target| target.out.display().to_string());
        self.out
            .as_ref()
            .map_or(own.collect::<Vec<_>>().join(", "), |out| out.display().to_string())
    }
}

/// A script from before `init` would otherwise go on writing SDKs without their locked names.
fn warn_of_project(document: &Path) {
    let real = |path: &Path| path.canonicalize().ok();
    if let Ok(project) = Project::find(Path::new(""))
        && real(project.document()) == real(document)
    {
        note!(
            "warning: {} and its lock are not used, since a document was given; to keep the \
             project's names, leave it out",
            project.file().display()
        );
    }
}
