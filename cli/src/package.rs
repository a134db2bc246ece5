//! `surefoot package`

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use serde_json::json;
use surefoot_generator::{Packaged, Packager, Project};

use crate::document::warn;
use crate::failure::Result;
use crate::generate::{languages, no_folder_for};
use crate::output::{self, note};

#[derive(Args)]
pub struct Options {
    /// A project's folder or surefoot.toml [default: the project in this folder or one above]
    #[arg(value_hint = ValueHint::AnyPath)]
    project: Option<PathBuf>,
    /// Surefoot's kit, or the checkout that built one [default: the project's]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    runtime: Option<PathBuf>,
    /// Where to write, in a folder for each language [default: `dist` in the project]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
    /// A language to package; repeat it for several [default: all of the project's]
    #[arg(long, value_name = "L", value_parser = languages(), value_delimiter = ',', default_value = "all", hide_default_value = true)]
    lang: Vec<String>,
    /// Print the packages, or the error, as one JSON object
    #[arg(long)]
    pub json: bool,
}

pub fn run(options: &Options) -> Result {
    let find = || Project::find(Path::new(""));
    let project = options.project.as_deref().map_or_else(find, Project::open)?;
    let mut targets = project.targets();
    let is_among = |lang: &String, name| lang == "all" || lang == name;
    let has_none = |lang: &&String| !targets.iter().any(|it| is_among(lang, it.language.name()));
    if let Some(lang) = options.lang.iter().find(has_none) {
        return Err(no_folder_for(&project, lang));
    }
    targets.retain(|it| options.lang.iter().any(|lang| is_among(lang, it.language.name())));
    let loaded = project.load()?;
    warn(&loaded.warnings);

    let out = options.out.clone().unwrap_or_else(|| project.file().with_file_name("dist"));
    let mut packager =
        Packager::new(&project, &loaded, &targets, options.runtime.as_deref(), &out)?;
    let mut packages = Vec::new();
    for target in &targets {
        note!("Packaging {}", target.out.display());
        let package = packager.build(target)?;
        package.warnings.iter().for_each(|warning| note!("warning: {warning}"));
        packages.push(package);
    }
    packager.write()?;

    if options.json {
        return output::json(&json!({ "packages": packages }));
    }
    output::line(output::printable(&packages.iter().map(listing).collect::<Vec<_>>().join("\n")))
}

fn listing(Packaged { language, name, version, paths, .. }: &Packaged) -> String {
    let is_checksum = |path: &Path| path.extension().is_some_and(|it| it == "md5" || it == "sha1");
    let paths = paths.iter().filter(|path| !is_checksum(path));
    let lines: String = paths.map(|path| format!("\n  {}", path.display())).collect();
    format!("{name} {version}, for {language}:{lines}")
}
