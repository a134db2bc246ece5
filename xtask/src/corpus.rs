//! Generates and compiles an SDK for every document in a folder.

mod kotlin;
mod python;
mod rust;
mod swift;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, cargo, root, target_dir};

/// The least share of a document's schemas that must get a type.
const TYPED: f64 = 0.99;

#[derive(clap::Args)]
pub struct Options {
    /// A folder of OpenAPI documents
    folder: PathBuf,
    #[arg(long, value_enum, default_value_t = Language::Rust)]
    lang: Language,
    /// Only the documents whose file names contain this
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Also run the language's linter and documentation tool
    #[arg(long)]
    lint: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Rust,
    Python,
    #[value(alias = "wasm")]
    Typescript,
    Kotlin,
    Swift,
}

/// What the generator said of a document, as lines of `NAME=VALUE`.
struct Survey(String);

pub fn run(options: &Options) -> Result<()> {
    let documents = documents(options)?;
    let mut rows = Vec::new();
    let mut failures = 0;
    for document in &documents {
        let name = document.file_name().unwrap_or_default().to_string_lossy();
        eprintln!("{name}");
        let cells = examine(document, &name, options).unwrap_or_else(|error| {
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
fn examine(document: &Path, name: &str, options: &Options) -> Result<String> {
    let language = match options.lang {
        Language::Rust => "rust",
        Language::Typescript => "typescript",
        Language::Python => "python",
        Language::Kotlin => "kotlin",
        Language::Swift => "swift",
    };
    let out = target_dir().join("corpus").join(language).join(name);
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    let runtime = if matches!(options.lang, Language::Swift) { swift::runtime()? } else { root() };
    let mut survey = cargo("run --quiet --package surefoot-generator --example survey --");
    let survey = Survey(survey.arg(document).arg(language).arg(&out).arg(runtime).read()?);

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
    let compiled = match options.lang {
        Language::Rust => rust::compile(&out, has_examples, options.lint)?,
        Language::Typescript => crate::wasm::check_sdk(&out, options.lint)?,
        Language::Python => python::compile(&out)?,
        Language::Kotlin => kotlin::compile(&out, has_examples, options.lint)?,
        Language::Swift => swift::compile(&out, options.lint)?,
    };
    Ok(format!("{operations} | {} | {:.1}% | {compiled}", survey.get("types")?, typed * 100.0))
}

impl Survey {
    fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix('='))
    }

    fn get<'a>(&'a self, name: &'a str) -> Result<&'a str> {
        self.all(name).next().with_context(|| format!("the generator did not report `{name}`"))
    }
}
