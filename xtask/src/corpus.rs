//! Generates and compiles an SDK for every document in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files;
use crate::languages::{self, Language};
use crate::shell::{Run, cargo, target_dir};

/// The least share of a document's schemas that must get a type.
const TYPED: f64 = 0.99;

#[derive(clap::Args)]
pub struct Options {
    /// A folder of OpenAPI documents
    folder: PathBuf,
    #[arg(long, value_parser = languages::or([]), default_value = "rust")]
    lang: String,
    /// Only the documents whose file names contain this
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Also run the language's linter and documentation tool
    #[arg(long)]
    lint: bool,
}

/// A generated SDK that is to be checked.
pub struct Sdk {
    pub folder: PathBuf,
    pub has_examples: bool,
    pub lint: bool,
}

/// What the generator said of a document, as lines of `NAME=VALUE`.
struct Survey(String);

pub fn run(options: &Options) -> Result<()> {
    let documents = documents(options)?;
    let language = languages::ALL.into_iter().find(|it| it.names()[0] == options.lang);
    let language = language.context("no such language")?;
    let runtime = language.prepare_corpus()?;
    let mut rows = Vec::new();
    let mut failures = 0;
    for document in &documents {
        let name = document.file_name().unwrap_or_default().to_string_lossy();
        eprintln!("{name}");
        let cells = examine(document, language, &runtime, options).unwrap_or_else(|error| {
            failures += 1;
            format!("FAILED: {error:#}")
        });
        rows.push(format!("| {name} | {cells} |"));
    }
    println!("| Document | Operations | Types | Typed | Examples | Type check |");
    println!("|---|--:|--:|--:|---|--:|\n{}", rows.join("\n"));
    ensure!(failures == 0, "{failures} of {} documents failed", documents.len());
    Ok(())
}

fn documents(options: &Options) -> Result<Vec<PathBuf>> {
    let folder = options.folder.display();
    let entries = fs::read_dir(&options.folder).with_context(|| format!("cannot read {folder}"))?;
    let mut documents = Vec::new();
    for entry in entries {
        let path = std::path::absolute(entry?.path())?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_wanted =
            options.only.is_empty() || options.only.iter().any(|text| name.contains(text));
        if is_wanted && [".json", ".yaml", ".yml"].iter().any(|ending| name.ends_with(ending)) {
            documents.push(path);
        }
    }
    ensure!(!documents.is_empty(), "{folder} has no such .json or .yaml document");
    documents.sort();
    Ok(documents)
}

/// The cells of a document's row.
fn examine(
    document: &Path,
    language: &dyn Language,
    runtime: &Path,
    options: &Options,
) -> Result<String> {
    let name = document.file_name().unwrap_or_default();
    let folder = target_dir().join("corpus").join(&options.lang).join(name);
    files::empty(&folder)?;
    let mut survey = cargo("run --quiet --package surefoot-generator --example survey --");
    let survey = Survey(survey.arg(document).arg(&options.lang).args([&folder, runtime]).read()?);

    let mut operations = survey.get("operations")?.to_owned();
    let skipped: Vec<_> = survey.all("skipped").collect();
    for operation in &skipped {
        ensure!(operation.contains("WebSocket"), "an operation was dropped: {operation}");
    }
    if !skipped.is_empty() {
        operations += &format!(" (+{} WebSocket)", skipped.len());
    }
    let typed: f64 = survey.get("typed")?.parse()?;
    ensure!(typed >= TYPED, "only {:.1}% of its schemas are typed", typed * 100.0);

    let has_examples = survey.get("examples")? != "0";
    let compiled = language.corpus(&Sdk { folder, has_examples, lint: options.lint })?;
    Ok(format!("{operations} | {} | {:.1}% | {compiled}", survey.get("types")?, typed * 100.0))
}

impl Sdk {
    /// The cell for its examples. `try_them` gives a line for each, which starts with a verdict.
    pub fn tally(&self, try_them: impl FnOnce() -> Result<String>) -> Result<String> {
        if !self.has_examples {
            return Ok("none".into());
        }
        let (report, path) = (try_them()?, self.folder.join("examples.txt"));
        fs::write(&path, &report)?;
        let count = |verdict| report.lines().filter(|line| line.starts_with(verdict)).count();
        let changed = count("changed");
        ensure!(changed == 0, "{changed} examples came back changed; see {}", path.display());
        let counts = [("fits", "fit"), ("misfits", "misfit"), ("refused", "refused")];
        let counts = counts.map(|(verdict, word)| (count(verdict), word));
        let counts =
            counts.iter().filter(|(count, _)| *count > 0).map(|(n, word)| format!("{n} {word}"));
        Ok(counts.collect::<Vec<_>>().join(", "))
    }
}

impl Survey {
    fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix('='))
    }

    fn get<'a>(&'a self, name: &'a str) -> Result<&'a str> {
        self.all(name).next().with_context(|| format!("the generator did not report `{name}`"))
    }
}
