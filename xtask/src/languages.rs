//! What the commands need of a language. To add one, write its module and put it in [`ALL`].

pub mod kotlin;
pub mod python;
pub mod rust;
pub mod swift;
pub mod typescript;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::bench::Section;
use crate::corpus::Sdk;
use crate::dist::Kit;
use crate::shell::root;
use crate::steps::Steps;

/// In the order of the conformance matrix and of the benchmark's chart.
pub const ALL: [&dyn Language; 5] =
    [&rust::Rust, &python::Python, &typescript::TypeScript, &kotlin::Kotlin, &swift::Swift];

pub trait Language {
    /// Its name in `surefoot generate --lang`, and then any others that the commands accept.
    fn names(&self) -> &'static [&'static str];
    /// Its columns in the conformance matrix. The first is also the title of its benchmark.
    fn hosts(&self) -> &'static [&'static str];
    /// Lints and tests. Returns a conformance driver for each host, if they could be built. The
    /// last hosts may be left to the slow tests.
    fn test(&self, steps: &mut Steps, slow: bool) -> Option<Vec<Driver>>;
    /// Puts what ships in the kit, for each of its platforms.
    fn dist(&self, kit: &Kit) -> Result<()>;
    /// Measures an SDK beside its peers. `corpus` is a folder of large documents.
    fn bench(&self, server: &str, corpus: Option<&Path>) -> Result<Section>;
    /// Builds the runtime for a corpus's SDKs, and returns the folder that `--runtime` takes.
    fn prepare_corpus(&self) -> Result<PathBuf> {
        Ok(root().to_owned())
    }
    /// Compiles an SDK and passes its document's examples through it. Returns its last two cells.
    fn corpus(&self, sdk: &Sdk) -> Result<String>;
    /// The command that runs the smoke test of an SDK on that runtime.
    fn smoke(&self, sdk: &Path) -> Result<Command>;
}

/// A conformance driver that has been built.
pub struct Driver {
    pub command: Command,
    /// How many may run at once, if that is not the runner's default.
    pub jobs: Option<u8>,
}

impl From<Command> for Driver {
    fn from(command: Command) -> Self {
        Self { command, jobs: None }
    }
}

/// Parses an argument that is a language or one of `others`, and gives an alias's first name.
pub fn or<const N: usize>(others: [PossibleValue; N]) -> impl TypedValueParser<Value = String> {
    let languages = ALL.map(|language| match language.names() {
        [name] => PossibleValue::new(name),
        all => PossibleValue::new(all[0]).aliases(all).help(format!("Or {}", all[1..].join(", "))),
    });
    let values = [&languages[..], &others].concat();
    PossibleValuesParser::new(values.clone()).map(move |given| {
        let value = values.iter().find(|value| value.matches(&given, false));
        value.map_or(given, |value| value.get_name().to_owned())
    })
}

/// Whether a command's `targets` ask for this one. No targets means all of them.
pub fn is_chosen(targets: &[String], name: &str) -> bool {
    targets.is_empty() || targets.iter().any(|target| target == name)
}

pub fn chosen(targets: &[String]) -> impl Iterator<Item = &'static dyn Language> {
    ALL.into_iter().filter(|language| is_chosen(targets, language.names()[0]))
}
