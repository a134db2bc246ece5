//! The cases to run: those built into the program, and a team's own.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::case::{Case, CaseFile};
use crate::vector::Vectors;

const FORMAT: u32 = 1;

macro_rules! case_files {
    ($($topic:literal),* $(,)?) => {
        [$(($topic, include_str!(concat!("../cases/", $topic, ".yaml")))),*]
    };
}

/// Topics with long waits come first, so that a run does not end on one.
const BUILT_IN: &[(&str, &str)] = &case_files![
    "deadlines",
    "budget",
    "pacing",
    "retry-after",
    "operations",
    "intents",
    "journal",
    "credentials",
    "regions",
    "streams",
    "files",
    "keys",
    "retries",
    "outcomes",
    "errors",
    "envelope",
    "state-tokens",
    "paging",
    "feeds",
    "batches",
    "requests",
    "models",
    "bad-records",
];

/// Something that a client must do, by which cases are grouped in the matrix.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// The name by which cases refer to it.
    pub id: String,
    /// What it demands, in a line.
    pub summary: String,
}

/// A case file or folder that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct SuiteError {
    place: String,
    problem: String,
}

impl SuiteError {
    fn new(place: impl ToString, problem: impl ToString) -> Self {
        Self { place: place.to_string(), problem: problem.to_string() }
    }
}

/// Cases, and the requirements that they check.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    cases: Vec<Case>,
    requirements: Vec<Requirement>,
}

/// Reads YAML 1.2, in which `no` and `on` are text. An error is one line, which gives its place.
fn read_yaml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| error.to_string())
}

impl Suite {
    /// The cases that ship with Surefoot.
    pub fn built_in() -> Self {
        Self::read_built_in().expect("the tests read the built-in cases")
    }

    fn read_built_in() -> Result<Self, String> {
        let listed: Vec<(String, String)> = read_yaml(include_str!("../requirements.yaml"))?;
        let requirements = listed.into_iter().map(|(id, summary)| Requirement { id, summary });
        let mut suite = Self { cases: Vec::new(), requirements: requirements.collect() };
        for (topic, text) in BUILT_IN {
            suite.add(topic, text).map_err(|problem| format!("{topic}: {problem}"))?;
        }
        let vectors: Vectors = read_yaml(include_str!("../decoding.yaml"))?;
        suite.add_cases("decoding", vectors.into_cases()?)?;
        Ok(suite)
    }

    /// Adds every `.yaml`, `.yml` and `.json` file that is directly in a folder.
    pub fn add_folder(&mut self, folder: &Path) -> Result<(), SuiteError> {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.map_err(|error| SuiteError::new(folder.display(), error))?;
        let is_case_file = |path: &Path| {
            path.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
        };
        let paths: BTreeSet<_> =
            entries.iter().map(fs::DirEntry::path).filter(|path| is_case_file(path)).collect();
        if paths.is_empty() {
            let problem = "no case files here; they end in .yaml, .yml or .json";
            return Err(SuiteError::new(folder.display(), problem));
        }
        for path in paths {
            let text = fs::read_to_string(&path).map_err(|e| SuiteError::new(path.display(), e))?;
            let topic = path.file_stem().unwrap_or_default().to_string_lossy();
            self.add(&topic, &text).map_err(|problem| SuiteError::new(path.display(), problem))?;
        }
        Ok(())
    }

    /// Adds the cases of one file, each named `TOPIC/NAME`.
    pub fn add(&mut self, topic: &str, text: &str) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let Version { format } = read_yaml(text)?;
        if format != FORMAT {
            return Err(format!("it has format {format}, and this runner reads format {FORMAT}"));
        }
        let file: CaseFile = read_yaml(text)?;
        self.add_cases(topic, file.cases)
    }

    fn add_cases(&mut self, topic: &str, cases: Vec<Case>) -> Result<(), String> {
        for mut case in cases {
            case.validate().map_err(|problem| format!("case `{}`: {problem}", case.name))?;
            case.name = format!("{topic}/{}", case.name);
            if self.cases.iter().any(|other| other.name == case.name) {
                return Err(format!("there is already a case `{}`; rename one", case.name));
            }
            self.cases.push(case);
        }
        Ok(())
    }

    /// Keeps the cases whose name contains one of the filters, or that check a requirement named.
    pub fn select(&mut self, filters: &[impl AsRef<str>]) -> Result<(), SuiteError> {
        let selects = |filter: &str, case: &Case| {
            case.name.contains(filter) || case.checks.iter().any(|id| id == filter)
        };
        let filters = || filters.iter().map(AsRef::as_ref);
        if let Some(idle) = filters().find(|f| !self.cases.iter().any(|case| selects(f, case))) {
            let problem = "no case has this in its name or checks this requirement";
            return Err(SuiteError::new(format!("filter `{idle}`"), problem));
        }
        if filters().next().is_some() {
            self.cases.retain(|case| filters().any(|filter| selects(filter, case)));
        }
        Ok(())
    }

    /// Every case.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// The catalogue of built-in requirements.
    pub fn requirements(&self) -> &[Requirement] {
        &self.requirements
    }

    /// The requirements that the cases check: those in the catalogue, then a team's own.
    pub(crate) fn checked(&self) -> Vec<Requirement> {
        let mut ids: BTreeSet<_> = self.cases.iter().flat_map(|case| &case.checks).collect();
        let mut checked: Vec<_> =
            self.requirements.iter().filter(|known| ids.remove(&known.id)).cloned().collect();
        checked.extend(
            ids.into_iter().map(|id| Requirement { id: id.clone(), summary: String::new() }),
        );
        checked
    }
}
